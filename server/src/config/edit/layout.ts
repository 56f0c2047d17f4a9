import type { Entry, Range, YamlNode } from "../yaml-node";

export interface Comment {
  readonly start: number;
  /** With the spaces before it. */
  readonly text: string;
  readonly ownLine: boolean;
}

function scalarsOf(node: YamlNode): Range[] {
  if (node.kind === "scalar") return [node];
  return node.kind === "list"
    ? node.items.flatMap(scalarsOf)
    : node.own.flatMap(({ key, value }) => [key, ...scalarsOf(value)]);
}

/** The lines, indentation and comments of a YAML text. */
export class Layout {
  readonly newline: string;
  /** One level of indentation. */
  readonly step: string;

  constructor(readonly text: string) {
    this.newline = /\r?\n/.exec(text)?.[0] ?? "\n";
    this.step = /^ +(?=[^\s#-])/m.exec(text)?.[0] ?? "  ";
  }

  lineStart(offset: number): number {
    return offset === 0 ? 0 : this.text.lastIndexOf("\n", offset - 1) + 1;
  }

  /** Before the line break. */
  lineEnd(offset: number): number {
    const next = this.text.indexOf("\n", offset);
    return next < 0 ? this.text.length : next - Number(this.text[next - 1] === "\r");
  }

  /** The end of an entry's last line. A block scalar's range takes in the line break, and this does not. */
  entryEnd({ end }: Entry): number {
    return this.lineEnd(this.text[end - 1] === "\n" ? end - 1 : end);
  }

  /** The same, past the comment lines that are indented under the entry, such as items that are commented out. */
  endWithComments(entry: Entry): number {
    const end = this.entryEnd(entry);
    const under = new RegExp(String.raw`(?:\r?\n${this.indentAt(entry.key.start)} +#[^\r\n]*)*`, "y");
    under.lastIndex = end;
    return end + (under.exec(this.text)?.[0].length ?? 0);
  }

  /** As many spaces as there are characters before the offset on its line. */
  indentAt(offset: number): string {
    return " ".repeat(offset - this.lineStart(offset));
  }

  /** The start of the comment lines right above a line. Those that open the file are about all of it. */
  startWithComments(offset: number): number {
    const own = this.lineStart(offset);
    let start = own;
    while (start > 0 && /^\s*#/.test(this.text.slice(this.lineStart(start - 1), start)))
      start = this.lineStart(start - 1);
    return start === 0 ? own : start;
  }

  /** The comments between an entry's key and `end`. */
  commentsIn({ key, value }: Entry, end: number): Comment[] {
    if (!this.text.slice(key.end, end).includes("#")) return [];
    const scalars = scalarsOf(value).filter((scalar) => scalar.start >= key.end && scalar.end > scalar.start);
    const comments: Comment[] = [];
    let from = key.end;
    for (const next of [...scalars, { start: end, end }]) {
      for (const { 0: text, index } of this.text.slice(from, next.start).matchAll(/(?<![ \t])[ \t]*#.*/g))
        comments.push({ start: from + index, text, ownLine: this.lineStart(from + index) === from + index });
      from = next.end;
    }
    return comments;
  }
}
