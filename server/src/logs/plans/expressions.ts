// Reads printed expressions. They have no grammar to rely on, since a literal may hold any text. So they are cut into
// tokens, of which only defined columns and listed functions are kept.
import { isBuiltIn } from "@joinlens/engine/analyzer";
import type { RunColumn, RunExpr } from "../../runs";
import type { Columns } from "./columns";

interface Token {
  readonly kind: "column" | "function" | "infix" | "open" | "close" | "comma" | "text";
  readonly start: number;
  readonly end: number;
  readonly column?: RunColumn;
  readonly name?: string;
  /** Of an opening bracket, the index of the one that closes it. */
  closedAt?: number;
}

/** Catalyst's own expressions, and those that it prints under another name than SQL's. */
const INTERNAL = new Set(
  `cast try_cast ansi_cast if isnull isnotnull dynamicpruningexpression might_contain bloom_filter_agg xxhash64
  knownfloatingpointnormalized normalizenanandzero knownnotnull checkoverflow promote_precision unscaledvalue
  makedecimal windowspecdefinition specifiedwindowframe pivotfirst staticinvoke static_invoke lambdafunction
  atleastnnonnulls gettimestamp collation_aware_hash date_diff toprettystring empty2null collationkey shiftleft
  shiftright contains startswith endswith`.split(/\s+/),
);

const INFIX = new Map([
  ...["=", "<=>", "<", "<=", ">", ">=", "+", "-", "*", "/", "%", "&", "|", "^"].map((sign) => [sign, sign] as const),
  ...Object.entries({ AND: "and", "&&": "and", OR: "or", "||": "or", IN: "in", INSET: "in", LIKE: "like" }),
]);
const PREFIX = new Map(Object.entries({ NOT: "not", CASE: "case", distinct: "distinct", if: "if" }));

/** These have no brackets around them, so they may end in a literal or a word. */
const ENDS_IN_TEXT = new Set<string | undefined>(["in", "like", "case", "if"]);

/** Stands for a function that is not listed, such as a UDF. */
export const UNKNOWN_FUNCTION = "unknown";

/** What an aggregate's phase or RAPIDS puts before a function's name. */
const PHASE = /^(?:partial_|merge_|finalmerge_)?(?:gpu)?/;

function functionName(word: string): string {
  const name = word.toLowerCase().replace(PHASE, "");
  return INTERNAL.has(name) || isBuiltIn(name) ? name : UNKNOWN_FUNCTION;
}

export const callsBuiltIn = (text: string): boolean =>
  [...text.matchAll(/\b\w+(?=\()/g)].some(([word]) => functionName(word) !== UNKNOWN_FUNCTION);

const LEXEME =
  /(?<subquery>(?:ReusedSubquery )?Subquery [\w-]{1,30}#\d+(?:, \[id=#\d+\])?)| (?:ASC|DESC) NULLS (?:FIRST|LAST)|[()[\],]|[^\s()[\],]+/g;
const ID = /#(\d{1,15})L?/g;

/** From the right, so that `sum(x#1)#2` is one column. */
function columnTokens(text: string, columns: Columns): Token[] {
  const tokens: Token[] = [];
  for (const { 0: suffix, 1: id, index } of [...text.matchAll(ID)].reverse()) {
    const found = index < (tokens.at(-1)?.start ?? text.length) ? columns.at(text, index, Number(id)) : undefined;
    if (found) tokens.push({ kind: "column", start: found.start, end: index + suffix.length, column: found.column });
  }
  return tokens.reverse();
}

function wordToken(text: string, word: string, start: number): Token {
  const end = start + word.length;
  if (word === "(" || word === "[") return { kind: "open", start, end };
  if (word === ")" || word === "]") return { kind: "close", start, end };
  if (word === ",") return { kind: "comma", start, end };
  // A cast's type may have brackets too.
  if (text[end] === "(" && !text.endsWith(" as ", start))
    return { kind: "function", start, end, name: functionName(word) };
  const isSpaced = text[end] === " ";
  if (isSpaced && text[start - 1] === " " && INFIX.has(word))
    return { kind: "infix", start, end, name: INFIX.get(word) };
  if (isSpaced && PREFIX.has(word)) return { kind: "function", start, end, name: PREFIX.get(word) };
  return { kind: "text", start, end };
}

function tokenize(text: string, columns: Columns): { tokens: Token[]; isBalanced: boolean } {
  const tokens: Token[] = [];
  const open: Token[] = [];
  let strays = 0;
  const addWords = (from: number, to: number) => {
    for (const { 0: word, 1: subquery, index } of text.slice(from, to).matchAll(LEXEME)) {
      const start = from + index;
      const end = start + word.length;
      if (word[0] === " ") continue;
      const isField = index === 0 && from > 0 && word[0] === ".";
      const name = subquery ? "subquery" : isField ? "getfield" : undefined;
      const token: Token = name ? { kind: "function", start, end, name } : wordToken(text, word, start);
      const opener = open.at(-1);
      if (token.kind === "open") open.push(token);
      if (token.kind !== "close") tokens.push(token);
      else if (opener && text[opener.start] === (word === ")" ? "(" : "[")) {
        opener.closedAt = tokens.push(token) - 1;
        open.pop();
      } else {
        strays++;
        tokens.push({ kind: "text", start, end });
      }
    }
  };
  let from = 0;
  for (const token of columnTokens(text, columns)) {
    addWords(from, token.start);
    tokens.push(token);
    from = token.end;
  }
  addWords(from, text.length);
  return { tokens, isBalanced: strays + open.length === 0 };
}

/** A stretch of a printed line: an expression, or a list of them. */
export class Fragment {
  private constructor(
    private readonly line: string,
    private readonly tokens: readonly Token[],
    private readonly from: number,
    private readonly to: number,
    /** False where a literal has left a bracket of the line open, or closed one too many. */
    readonly isBalanced: boolean,
  ) {}

  static of(text: string, columns: Columns): Fragment {
    const { tokens, isBalanced } = tokenize(text, columns);
    return new Fragment(text, tokens, 0, tokens.length, isBalanced);
  }

  get text(): string {
    return this.from < this.to ? this.line.slice(this.tokens[this.from]?.start, this.tokens[this.to - 1]?.end) : "";
  }

  /** Cut at the commas outside brackets, without Spark's `... 3 more fields`. */
  items(): Fragment[] {
    const items = this.splitAt(({ kind }) => kind === "comma");
    return items.filter(({ text }) => text !== "" && !text.startsWith("... "));
  }

  /** What the brackets hold that close at its end: the list of `[a, b]`, or the arguments of `f(a, b)`. */
  inside(): Fragment | undefined {
    const open = this.tokens[this.from]?.kind === "open" ? this.from : this.from + 1;
    return open < this.to && this.tokens[open]?.closedAt === this.to - 1
      ? this.slice(open + 1, this.to - 1)
      : undefined;
  }

  /** What stands before this word outside brackets. */
  before(word: string): Fragment {
    const isWord = ({ kind, start, end }: Token) => kind === "text" && this.line.slice(start, end) === word;
    return this.splitAt(isWord)[0] ?? this;
  }

  /** The operands of its `AND`s. */
  conjuncts(): RunExpr[] {
    const conjuncts: RunExpr[] = [];
    const pending: Fragment[] = this.from < this.to ? [this] : [];
    for (let next = pending.pop(); next; next = pending.pop()) {
      const inside = next.isBalanced && next.tokens[next.from]?.kind === "open" ? next.inside() : undefined;
      const operands = inside?.splitAt(({ name }) => name === "and") ?? [];
      // Spark brackets each AND. More operands than two are the words of a literal.
      if (operands.length === 2 && operands.every((operand) => operand.isPredicate()))
        pending.push(...operands.reverse());
      else conjuncts.push(next.expr());
    }
    return conjuncts;
  }

  expr(): RunExpr {
    const columns = new Set<RunColumn>();
    const depths = new Map<string, number>();
    let depth = 0;
    for (let at = this.from; at < this.to; at++) {
      const { kind, column, name } = this.tokens[at] as Token;
      if (kind === "open") depth++;
      else if (kind === "close") depth--;
      else if (column) columns.add(column);
      else if (name) {
        // An infix operator stands inside its own brackets, and outside its operands. `IN` and `LIKE` have no brackets.
        const own = depth - (kind !== "infix" ? 0 : name === "in" || name === "like" ? 0.25 : 0.5);
        depths.set(name, Math.min(own, depths.get(name) ?? own));
      }
    }
    const functions = [...depths].sort((a, b) => a[1] - b[1]).map(([name]) => name);
    const isBare = columns.size === 0 || this.to - this.from === 1;
    return { columns: [...columns], functions: functions.length > 0 || isBare ? functions : [UNKNOWN_FUNCTION] };
  }

  /** Tells an operand of `AND` from a piece of a literal, as in `(s#1 = this AND that)`. */
  private isPredicate(): boolean {
    if (this.from === this.to) return false;
    return this.tokens[this.to - 1]?.kind !== "text" || this.splitAt(({ name }) => ENDS_IN_TEXT.has(name)).length > 1;
  }

  private slice(from: number, to: number): Fragment {
    return new Fragment(this.line, this.tokens, from, to, this.isBalanced);
  }

  private splitAt(isSeparator: (token: Token) => boolean): Fragment[] {
    const parts: Fragment[] = [];
    let from = this.from;
    for (let at = from; at < this.to; at++) {
      const token = this.tokens[at] as Token;
      if (token.closedAt !== undefined) at = token.closedAt;
      else if (isSeparator(token)) {
        parts.push(this.slice(from, at));
        from = at + 1;
      }
    }
    parts.push(this.slice(from, this.to));
    return parts;
  }
}

/** The expressions of a list without its brackets. */
export const exprsIn = (list: Fragment | undefined): RunExpr[] => list?.items().map((item) => item.expr()) ?? [];
