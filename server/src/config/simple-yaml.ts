import { type Entry, emptyAt, type ScalarNode, type YamlNode } from "./yaml-node";

const MAX_SIMPLE_DEPTH = 20;
const MAX_SIMPLE_KEY_LENGTH = 1000;

const UNUSUAL_CHARACTER = /[^\n\r -~\u00A1-\u167F\u1681-\u1FFF\u2010-\u2027\u3001-\uFEFE]|\r(?!\n)/;
const FIRST = String.raw`(?:[\w/\u00C0-\uFEFE]|-\d)`;
const PLAIN_IN_BLOCK = new RegExp(String.raw`${FIRST}(?:[^\s:#]|:(?=\S)| +(?=[^\s:#]))*`, "y");
const PLAIN_IN_FLOW = new RegExp(String.raw`${FIRST}(?:[^\s:#,[\]{}]|:(?=[\w/])| +(?=[^\s:#,[\]{}]))*`, "y");
const QUOTED = /"[^"\\\r\n]*"|'[^'\r\n]*'/y;
const COLON = /:(?: +|(?=\r?\n))/y;
const DASH = /- +/y;
const LINE_END = /(?: +#.*| *)(?:\r?\n|$)/y;
const BLANK_LINE = / *(?:#.*)?\r?\n| *(?:#.*)?$/y;
const SPACES = / */y;
const WHITESPACE = /[ \r\n]*/y;

const NOT_SIMPLE = Symbol("not simple");

class SimpleReader {
  private position = 0;
  private lineStart = 0;
  /** Of the line at `position`, and -1 at the end. */
  private indent = 0;

  constructor(private readonly text: string) {}

  file(): YamlNode {
    this.skipBlankLines();
    const isJson = this.text[this.position] === "{";
    const root = isJson ? this.inline(0, WHITESPACE) : this.block(0);
    if (isJson) this.finishLine();
    this.expect(this.indent < 0);
    return root;
  }

  private block(depth: number): YamlNode {
    this.expect(depth < MAX_SIMPLE_DEPTH);
    return this.sees(DASH) ? this.blockList(depth + 1) : this.blockMap(depth + 1);
  }

  private blockMap(depth: number): YamlNode {
    const { indent, position: start } = this;
    const entries: Entry[] = [];
    do {
      const key = this.key(PLAIN_IN_BLOCK);
      let value: YamlNode;
      if (this.sees(BLANK_LINE)) {
        const blank = emptyAt(this.position);
        this.skipBlankLines();
        value = this.indent > indent || (this.indent === indent && this.sees(DASH)) ? this.block(depth) : blank;
      } else {
        value = this.inline(depth);
        this.finishLine();
      }
      entries.push({ key, value, end: value.end });
    } while (this.indent === indent);
    this.expect(this.indent < indent);
    return { kind: "map", flow: false, own: entries, entries, start, end: (entries.at(-1) as Entry).end };
  }

  private blockList(depth: number): YamlNode {
    const { indent, position: start } = this;
    const items: YamlNode[] = [];
    while (this.indent === indent && this.accept(DASH)) {
      const item = this.inline(depth);
      if (this.sees(COLON)) {
        this.position = item.start;
        this.indent = item.start - this.lineStart;
        items.push(this.blockMap(depth));
      } else {
        items.push(item);
        this.finishLine();
      }
    }
    this.expect(this.indent <= indent);
    return { kind: "list", flow: false, items, start, end: (items.at(-1) as YamlNode).end };
  }

  /** `gap` is what may stand between the items of a collection. */
  private inline(depth: number, gap = SPACES, plain = PLAIN_IN_BLOCK): YamlNode {
    const start = this.position;
    const opener = this.text[start];
    if (opener !== "{" && opener !== "[") return this.scalar(plain);
    this.expect(depth < MAX_SIMPLE_DEPTH);
    const closer = opener === "{" ? "}" : "]";
    const entries: Entry[] = [];
    const items: YamlNode[] = [];
    this.position++;
    for (this.accept(gap); this.text[this.position] !== closer; this.accept(gap)) {
      const key = opener === "{" ? this.key(PLAIN_IN_FLOW) : undefined;
      const value = this.inline(depth + 1, gap, PLAIN_IN_FLOW);
      if (key) entries.push({ key, value, end: value.end });
      else items.push(value);
      this.accept(gap);
      if (this.text[this.position] !== closer) this.expect(this.text[this.position++] === ",");
    }
    const end = ++this.position;
    return opener === "{"
      ? { kind: "map", flow: true, own: entries, entries, start, end }
      : { kind: "list", flow: true, items, start, end };
  }

  private key(plain: RegExp): ScalarNode {
    const key = this.scalar(plain);
    this.expect(key.text.length < MAX_SIMPLE_KEY_LENGTH && this.accept(COLON));
    return key;
  }

  private scalar(plain: RegExp): ScalarNode {
    const start = this.position;
    const quoted = !this.accept(plain);
    this.expect(!quoted || this.accept(QUOTED));
    const end = this.position;
    return { kind: "scalar", text: this.text.slice(start + Number(quoted), end - Number(quoted)), quoted, start, end };
  }

  private finishLine(): void {
    this.expect(this.accept(LINE_END));
    this.skipBlankLines();
  }

  private skipBlankLines(): void {
    while (this.position < this.text.length && this.accept(BLANK_LINE));
    this.lineStart = this.position;
    this.accept(SPACES);
    this.indent = this.position < this.text.length ? this.position - this.lineStart : -1;
  }

  private sees(pattern: RegExp): boolean {
    pattern.lastIndex = this.position;
    return pattern.test(this.text);
  }

  private accept(pattern: RegExp): boolean {
    const found = this.sees(pattern);
    if (found) this.position = pattern.lastIndex;
    return found;
  }

  private expect(isSimple: boolean): void {
    if (!isSimple) throw NOT_SIMPLE;
  }
}

/**
 * Reads the plain blocks and one-line braces that nearly every config consists of, since the library takes longer over
 * a few hundred tables than all the rest of a cold `check`. Anything else, and every mistake, gives nothing.
 */
export function parseSimpleYaml(text: string): YamlNode | undefined {
  try {
    return UNUSUAL_CHARACTER.test(text) ? undefined : new SimpleReader(text).file();
  } catch (error) {
    if (error === NOT_SIMPLE || error instanceof RangeError) return undefined;
    throw error;
  }
}
