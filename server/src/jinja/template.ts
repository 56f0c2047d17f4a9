import { type Expression, parseExpression } from "./expressions";

/** Of blocks. The tags of deeper ones are passed over. */
const MAX_NESTING = 50;

export interface Range {
  readonly start: number;
  readonly end: number;
}

export interface Branch {
  /** Absent for `else`. */
  readonly test: Expression | undefined;
  readonly body: readonly Node[];
}

export interface MacroNode extends Range {
  readonly kind: "macro";
  /** As a call, whose keywords are the parameters with defaults. */
  readonly signature: Expression;
  readonly body: readonly Node[];
}

export type Node =
  | MacroNode
  | (Range &
      (
        | { readonly kind: "text" }
        | { readonly kind: "output" | "do"; readonly value: Expression }
        | { readonly kind: "set"; readonly target: Expression; readonly value: Expression }
        | { readonly kind: "if"; readonly branches: readonly Branch[] }
        | {
            readonly kind: "for";
            readonly names: readonly string[];
            /** With the loop's filter, it is an `if` with no `else`. */
            readonly items: Expression;
            readonly body: readonly Node[];
            readonly otherwise: readonly Node[];
          }
        /** Any other tag with a body. `head` is what follows the tag's name. */
        | { readonly kind: "block"; readonly tag: string; readonly head: string; readonly body: readonly Node[] }
      ));

export interface Template {
  readonly text: string;
  readonly nodes: readonly Node[];
}

interface Piece extends Range {
  /** A statement's first word, `{{` for an output, and empty for text. */
  readonly tag: string;
  readonly rest: string;
}

const BLOCKS = new Set(["set", "call", "snapshot", "test", "data_test", "materialization", "docs", "filter"]);
const STATEMENT = new RegExp(
  `^(?:(?:end)?(?:if|for|macro|raw|with|block|${[...BLOCKS].join("|")})|elif|else|do|include|import|from|extends|break|continue)$`,
);
const OPENER = /\{[{%#]/g;
const WITHIN_TAG = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|%\}|\{[{%]?|\}/gs;
const END_RAW = /\{%[-+]?\s*endraw\s*[-+]?%\}/g;

function matchFrom(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

/** The end of the tag that opens at `start`. It has none if another tag opens first, as while it is being typed. */
function tagEnd(text: string, start: number): number | undefined {
  let depth = 0;
  for (let mark = matchFrom(WITHIN_TAG, text, start + 2); mark; mark = WITHIN_TAG.exec(text)) {
    const { 0: found, index } = mark;
    if (found === "{{" || found === "{%") return undefined;
    if (found === "%}") return text[start + 1] === "%" ? index + 2 : undefined;
    if (found === "{") depth++;
    else if (found === "}" && depth-- === 0)
      return text[start + 1] === "{" && text[index + 1] === "}" ? index + 2 : undefined;
  }
  return undefined;
}

/** Text and tags in order, without comments and the blanks that `-` strips. */
function piecesOf(text: string): Piece[] {
  const pieces: Piece[] = [];
  const lastCommentEnd = text.lastIndexOf("#}");
  let from = 0;
  const addText = (upTo: number): void => {
    const end = text[upTo + 2] === "-" ? from + text.slice(from, upTo).trimEnd().length : upTo;
    if (end > from) pieces.push({ tag: "", rest: "", start: from, end });
  };
  for (let opener = matchFrom(OPENER, text, 0); opener; opener = OPENER.exec(text)) {
    const { 0: mark, index: start } = opener;
    const commentEnd = (): number | undefined =>
      start + 2 <= lastCommentEnd ? text.indexOf("#}", start + 2) + 2 : undefined;
    const end = mark === "{#" ? commentEnd() : tagEnd(text, start);
    if (end === undefined) continue;
    const inside = text.slice(start + 2, end - 2).replace(/^[-+]|[-+]$/g, "");
    const [, tag = "", rest = ""] = /^\s*([a-z_]+)([\s(].*|)$/s.exec(inside) ?? [];
    // As in `LIKE '{%"id"%}'`.
    if (mark === "{%" && !STATEMENT.test(tag)) continue;
    addText(start);
    if (mark !== "{#") pieces.push(mark === "{{" ? { tag: mark, rest: inside, start, end } : { tag, rest, start, end });
    from = end;
    if (text[end - 3] === "-") while (/\s/.test(text[from] ?? "")) from++;
    OPENER.lastIndex = mark === "{%" && tag === "raw" ? (matchFrom(END_RAW, text, end)?.index ?? text.length) : from;
  }
  addText(text.length);
  return pieces;
}

class Parser {
  private index = 0;
  /** The tags that would end each open block, innermost last. */
  private readonly open: (readonly string[])[] = [];

  constructor(private readonly pieces: readonly Piece[]) {}

  /** A block that lacks its end tag ends with the block around it. */
  body(...closers: string[]): Node[] {
    const nodes: Node[] = [];
    this.open.push(closers);
    for (let piece = this.pieces[this.index]; piece; piece = this.pieces[this.index]) {
      const { tag } = piece;
      if (this.open.some((tags) => tags.includes(tag))) break;
      this.index++;
      const node = this.node(piece);
      if (node) nodes.push(node);
    }
    this.open.pop();
    return nodes;
  }

  private accept(tag: string): Piece | undefined {
    return this.pieces[this.index]?.tag === tag ? this.pieces[this.index++] : undefined;
  }

  private closed({ tag, start }: Piece): Range {
    this.accept(`end${tag}`);
    return { start, end: (this.pieces[this.index - 1] as Piece).end };
  }

  private node(piece: Piece): Node | undefined {
    const { tag, rest, start, end } = piece;
    if (tag === "") return { kind: "text", start, end };
    if (tag === "{{" || tag === "do")
      return { kind: tag === "do" ? tag : "output", value: parseExpression(rest), start, end };
    const [, target, value] = (tag === "set" && /^([\w\s.,()]+)=(.*)/s.exec(rest)) || [];
    if (target)
      return { kind: "set", target: parseExpression(target), value: parseExpression(value ?? ""), start, end };
    if (this.open.length > MAX_NESTING) return undefined;
    if (tag === "if") return { kind: "if", branches: this.branches(rest), ...this.closed(piece) };
    if (tag === "for") {
      const [, names = "", items = ""] = /^(.*?)\bin\b(.*)/s.exec(rest) ?? [];
      const body = this.body("else", "endfor");
      const otherwise = this.accept("else") ? this.body("endfor") : [];
      const loop = { names: names.match(/\w+/g) ?? [], items: parseExpression(items), body, otherwise };
      return { kind: "for", ...loop, ...this.closed(piece) };
    }
    if (tag === "macro")
      return { kind: "macro", signature: parseExpression(rest), body: this.body("endmacro"), ...this.closed(piece) };
    if (!BLOCKS.has(tag)) return undefined;
    return { kind: "block", tag, head: rest.trim(), body: this.body(`end${tag}`), ...this.closed(piece) };
  }

  private branches(first: string): Branch[] {
    const branches: Branch[] = [];
    for (let test: string | undefined = first; test !== undefined; test = this.accept("elif")?.rest)
      branches.push({ test: parseExpression(test), body: this.body("elif", "else", "endif") });
    return [...branches, { test: undefined, body: this.accept("else") ? this.body("endif") : [] }];
  }
}

export const hasTags = (text: string): boolean => text.includes("{{") || text.includes("{%");

/** Reads any text. A tag that is not closed is text, and one that is not known is passed over. */
export const parseTemplate = (text: string): Template => ({ text, nodes: new Parser(piecesOf(text)).body() });
