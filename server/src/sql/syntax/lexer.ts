import { holeLabel } from "@joinlens/engine/base";
import type { Range } from "./nodes";
import { markedRelation, PLACEHOLDER, stringWithHoles, withHoles } from "./placeholders";
import { Closers, unescaped } from "./quoted";

export interface Token extends Range {
  /** A `model` is dbt's `ref` or `source`, a `directive` is a Jinja tag, and `broken` is an unclosed quote or comment. */
  readonly kind:
    | "word"
    | "quoted"
    | "hole"
    | "model"
    | "string"
    | "number"
    | "symbol"
    | "hint"
    | "directive"
    | "broken"
    | "end";
  /** Without quotes and escapes. */
  readonly value: string;
  /** What the parser matches: a symbol, or a word in upper case. Empty for a word that touches a dot, as in `left.id`. */
  readonly key: string;
}

const WORD_CHARACTER = String.raw`[\p{L}\p{N}\p{M}_]`;
/** Notebooks continue a line magic with a backslash. */
const SPACE = /[\s\u200b]+|\\\r?\n/y;
const PLAIN_WORD = /[A-Za-z_]\w*(?![\w${\u0080-\uffff]|#\{)/y;
const WORD = new RegExp(`(?:${WORD_CHARACTER}+|${PLACEHOLDER})+`, "uy");
const NUMBER = /(?:\d+\.\d*|\d+|\.\d+)(?:e[+-]?\d+)?(?:bd|[lsydf])?(?![\w${])/iy;
const SYMBOL = /<=>|>>>|\?::|<<|>>|<=|>=|<>|!=|!<|!>|==|\|\||\|>|->|=>|::|./suy;
const LINE_COMMENT = /--[^\r\n]*/y;
const CONFIG = /\{\{-?\s*config\s*\(/y;

class Lexer {
  readonly tokens: Token[] = [];
  readonly comments: Range[] = [];
  private readonly closers: Closers;

  constructor(
    private readonly text: string,
    private at: number,
  ) {
    this.closers = new Closers(text);
  }

  run(): void {
    while (this.at < this.text.length) {
      const space = this.match(SPACE);
      if (space) this.at += space.length;
      else if (!this.enclosed()) this.plain();
    }
  }

  private match(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.at;
    return pattern.test(this.text) ? this.text.slice(this.at, pattern.lastIndex) : undefined;
  }

  private add(kind: Token["kind"], end: number, value: string, key = ""): true {
    this.tokens.push({ kind, value, key, start: this.at, end });
    this.at = end;
    return true;
  }

  private broken(): true {
    return this.add("broken", this.closers.lineEnd(this.at), "");
  }

  private comment(end: number | undefined): true {
    if (end === undefined) return this.broken();
    this.comments.push({ start: this.at, end });
    this.at = end;
    return true;
  }

  private quoted(open: number, raw: boolean): true {
    const close = this.closers.quote(open, raw);
    if (close === undefined) return this.broken();
    const body = this.text.slice(open + 1, close);
    if (this.text[open] === "`") return this.add("quoted", close + 1, stringWithHoles(body.replaceAll("``", "`")));
    // Other dialects, and Spark under a setting, quote names so. Next to a dot it can be nothing else.
    const isName = this.text[open] === '"' && (this.text[open - 1] === "." || this.text[close + 1] === ".");
    if (isName) return this.add("quoted", close + 1, withHoles(body));
    return this.add("string", close + 1, raw ? stringWithHoles(body) : unescaped(stringWithHoles(body)));
  }

  /** Reads whatever runs from an opening mark to a closing one. */
  private enclosed(): boolean {
    const { text, at, closers } = this;
    const [char, next] = [text[at], text[at + 1]];
    if (char === "'" || char === '"' || char === "`") return this.quoted(at, char === "`");
    if ((char === "r" || char === "R") && (next === "'" || next === '"')) return this.quoted(at + 1, true);
    if (char === "-" && next === "-") return this.comment(at + (this.match(LINE_COMMENT) as string).length);
    if (char === "/" && next === "*")
      return text[at + 2] === "+" ? this.upTo("*/", "hint") : this.comment(closers.comment(at));
    if (char === "$" && next === "$") return this.upTo("$$", "string");
    if (char !== "{") return false;
    if (next === "%") return this.upTo("%}", "directive");
    if (next === "#") return this.comment(closers.after("#}", at + 2));
    return this.match(CONFIG) !== undefined && this.comment(closers.after("}}", at + 2));
  }

  private upTo(closer: string, kind: Token["kind"]): true {
    const end = this.closers.after(closer, this.at + 2);
    return end === undefined ? this.broken() : this.add(kind, end, this.text.slice(this.at + 2, end - 2));
  }

  private plain(): true {
    const { text, at } = this;
    const plain = this.match(PLAIN_WORD);
    if (plain) return this.word(plain);
    const previous = this.tokens.at(-1);
    const inName = previous?.end === at && (text[at] === "." ? previous.kind !== "symbol" : previous.key === ".");
    const number = inName ? undefined : this.match(NUMBER);
    if (number) return this.add("number", at + number.length, number);
    const word = this.match(WORD);
    if (word) return /[{$]/.test(word) ? this.templated(word) : this.word(word);
    const symbol = this.match(SYMBOL) as string;
    return this.add("symbol", at + symbol.length, symbol, symbol);
  }

  private word(word: string): true {
    const end = this.at + word.length;
    const dotted = this.text[end] === "." || this.text[this.at - 1] === ".";
    return this.add("word", end, word, dotted ? "" : word.toUpperCase());
  }

  private templated(word: string): true {
    const end = this.at + word.length;
    const relation = markedRelation(word);
    if (relation) return this.add("model", end, relation);
    const value = withHoles(word);
    return this.add(holeLabel(value) === undefined || this.text[end] === "." ? "quoted" : "hole", end, value);
  }
}

/** Splits `text` from `start` on. Any text can be split. */
export function tokenize(text: string, start = 0): { tokens: Token[]; comments: Range[] } {
  const lexer = new Lexer(text, start);
  lexer.run();
  return lexer;
}
