import type { Range } from "./nodes";

/** Python itself refuses deeper brackets. */
export const MAX_BRACKET_DEPTH = 200;
/** Each unclosed bracket is followed to the end of the cell. After this many, indentation alone ends a statement. */
const MAX_UNCLOSED = 50;

/** A simple statement or the header of a block, from its first character to its last, over any number of lines. */
export interface LogicalLine extends Range {
  readonly indent: number;
  readonly fault?: "unfinished" | "too-deep";
  /** Its comments, line breaks and backslashes. The parser gets spaces there, as it misreads some continued lines. */
  readonly gaps: readonly Range[];
}

export interface Lines {
  readonly lines: readonly LogicalLine[];
  readonly comments: readonly Range[];
}

const SPECIAL = /[#'"\\\n()[\]{}]/g;
const CLOSERS: Readonly<Record<string, string>> = { "(": ")", "[": "]", "{": "}" };
const STRING_STOPS: Readonly<Record<string, RegExp>> = {
  "'": /\\[\s\S]|['\n]/g,
  '"': /\\[\s\S]|["\n]/g,
  "'''": /\\[\s\S]|'''/g,
  '"""': /\\[\s\S]|"""/g,
};
/** The parser would continue a line that ends like this on the next one, and report no error. */
const DANGLING = /(?:[=+\-/&|%<>~^@]|(?<!import\s*)\*|(?<!\.\.|\b\d+)\.|\b(?:and|or|not|in|is|if|else|import|as))$/;
export const BLOCK_HEADER = /^(?:async\s+)?(?:def|class|if|elif|else|for|while|with|try|except|finally)\b/;

function lineEnd(text: string, from: number): number {
  const end = text.indexOf("\n", from);
  return end < 0 ? text.length : end;
}

/** Returns the offset just past the closing quote, or nothing where there is none. */
function stringEnd(text: string, quote: string, from: number): number | undefined {
  const stops = STRING_STOPS[quote] as RegExp;
  stops.lastIndex = from;
  for (let stop = stops.exec(text); stop && stop[0] !== "\n"; stop = stops.exec(text)) {
    if (stop[0] === quote) return stops.lastIndex;
  }
  return undefined;
}

/** Whether the triple quote that ends at `end` stands where strings begin: after `(` or `=`, or as a docstring. */
const looksLikeOpening = (text: string, end: number): boolean =>
  /(?:[(=] ?|:\n\s+)[rfb]{0,2}$/i.test(text.slice(Math.max(0, end - 40), end - 3)) || /\w/.test(text[end] ?? "");

class Scanner {
  readonly lines: LogicalLine[] = [];
  readonly comments: Range[] = [];
  /** A triple quote has no partner, so an earlier one may have been paired with the wrong one. */
  strayTripleQuote = false;
  private unclosed = 0;

  constructor(
    private readonly text: string,
    private readonly doubtsTripleQuotes: boolean,
  ) {
    const blank = /\s*/y;
    for (let position = 0; position < text.length; ) {
      blank.lastIndex = position;
      blank.test(text);
      const start = blank.lastIndex;
      if (start === text.length) break;
      position = text[start] === "#" ? this.comment(start).end : this.line(start);
    }
  }

  private comment(start: number): Range {
    const comment = { start, end: lineEnd(this.text, start) };
    this.comments.push(comment);
    return comment;
  }

  private line(start: number): number {
    const { text } = this;
    const indent = start === 0 ? 0 : start - text.lastIndexOf("\n", start - 1) - 1;
    const commentCount = this.comments.length;
    const gaps: Range[] = [];
    const limit = this.unclosed < MAX_UNCLOSED ? text.length : this.endByIndentation(start, indent);
    const stop = this.follow(start, limit, gaps);
    if (typeof stop === "number") {
      const end = start + text.slice(start, stop).trimEnd().length;
      const fault = DANGLING.test(text.slice(Math.max(start, end - 24), end)) ? "unfinished" : undefined;
      this.lines.push({ start, end, indent, gaps, fault });
      return stop;
    }
    this.unclosed++;
    this.comments.length = commentCount;
    const end = this.endByIndentation(start, indent);
    this.lines.push({ start, end, indent, gaps: [], fault: stop });
    return end;
  }

  /** Where the statement's code stops. */
  private follow(start: number, limit: number, gaps: Range[]): number | "unfinished" | "too-deep" {
    const { text } = this;
    const open: string[] = [];
    for (let position = start; ; ) {
      SPECIAL.lastIndex = position;
      const at = SPECIAL.test(text) ? SPECIAL.lastIndex - 1 : text.length;
      const char = text[at] as string;
      if (at >= limit) return open.length === 0 ? limit : "unfinished";
      position = at + 1;
      if (char === "\n" || char === "#") {
        if (open.length === 0) return at;
        if (char === "#") position = this.comment(at).end;
        gaps.push({ start: at, end: position });
      } else if (char === "\\") {
        const end = lineEnd(text, at);
        if (text.slice(position, end).trim() !== "") return "unfinished";
        // A backslash before an empty line or a comment continues nothing.
        const continues = open.length > 0 || !/^\s*(#|$)/.test(text.slice(end + 1, lineEnd(text, end + 1)));
        if (!continues) return this.withoutBackslash(at, end, gaps);
        position = end + 1;
        gaps.push({ start: at, end: position });
      } else if (char === '"' || char === "'") {
        const end = this.string(at, char);
        if (end === undefined) return "unfinished";
        position = end;
      } else if (char in CLOSERS) {
        if (open.push(CLOSERS[char] as string) > MAX_BRACKET_DEPTH) return "too-deep";
      } else if (open.pop() !== char) return "unfinished";
    }
  }

  private withoutBackslash(at: number, end: number, gaps: Range[]): number {
    gaps.push({ start: at, end: at + 1 });
    return end;
  }

  private string(at: number, mark: string): number | undefined {
    const triple = mark === '"' ? '"""' : "'''";
    if (!this.text.startsWith(triple, at)) return stringEnd(this.text, mark, at + 1);
    const end = stringEnd(this.text, triple, at + 3);
    if (end === undefined) this.strayTripleQuote = true;
    return end !== undefined && this.doubtsTripleQuotes && looksLikeOpening(this.text, end) ? undefined : end;
  }

  /** A broken statement takes the lines that are indented under it. A broken header leaves them to its block. */
  private endByIndentation(start: number, indent: number): number {
    const { text } = this;
    const isHeader = BLOCK_HEADER.test(text.slice(start, start + 16));
    const first = lineEnd(text, start);
    for (let from = start, end = first; ; ) {
      if (isHeader && /:\s*(#.*)?$/.test(text.slice(from, end))) return end;
      from = end + 1;
      const next = text.slice(from, lineEnd(text, from));
      const depth = next.search(/\S/);
      const belongs = depth < 0 || depth > indent || /[.)\]}#]/.test(next[depth] as string);
      if (from >= text.length || !belongs) return isHeader ? first : end;
      end = from + next.length;
    }
  }
}

/** Splits a cell into logical lines. An unclosed bracket or string costs only the statement that holds it. */
export function scanLines(text: string): Lines {
  const scanner = new Scanner(text, false);
  return scanner.strayTripleQuote ? new Scanner(text, true) : scanner;
}
