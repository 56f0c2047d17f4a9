import { type Entry, moved, type Range, type ScalarNode, YamlError, type YamlNode } from "./yaml-node";

// A config of thousands of tables takes a second to parse, and ten if one line is half typed. An edit touches one
// table, so each table's block is parsed by itself, and only when its value is asked for.

type Parse = (text: string) => YamlNode;

/** An alias ties one block to another. */
const ANCHOR = /[\s[{,]&\S/;
const TABLES = /^tables: *(?:#.*)?\r?\n(?: *(?:#.*)?\r?\n)*(?=( +)[^\s#-])/m;
const PLAIN_KEY = /^ +([\w/][\w./=*%+:-]*)(?=:\s)/;

export const LACKS_COLON = "This line lacks the colon and the space after its name";

/** Every field is spelt out, as spreading takes longer here than parsing does. */
function movedNode(node: YamlNode, by: number): YamlNode {
  const [start, end] = [node.start + by, node.end + by];
  if (node.kind === "scalar") return { kind: "scalar", text: node.text, quoted: node.quoted, start, end };
  const { flow } = node;
  if (node.kind === "list")
    return { kind: "list", flow, items: node.items.map((item) => movedNode(item, by)), start, end };
  const movedAll = (entries: readonly Entry[]): Entry[] =>
    entries.map(({ key, value, end }) => ({
      key: movedNode(key, by) as ScalarNode,
      value: movedNode(value, by),
      end: end + by,
    }));
  const own = movedAll(node.own);
  return { kind: "map", flow, own, entries: node.entries === node.own ? own : movedAll(node.entries), start, end };
}

/** The one entry of a block that starts at `offset` of the file. */
function parseBlock(block: string, offset: number, parse: Parse): Entry {
  let root: YamlNode;
  try {
    // A copy, since a slice would keep this version of the whole file alive in the names that are read from it.
    root = movedNode(parse(structuredClone(block)), offset);
  } catch (error) {
    throw error instanceof YamlError ? new YamlError(error.message, moved(error.range, offset)) : error;
  }
  const entry = root.kind === "map" && root.own.length === 1 ? root.own[0] : undefined;
  if (!entry) throw new YamlError(`This is not valid YAML. ${LACKS_COLON}.`, root);
  return entry;
}

/** A name that needs no parser, as nearly all are. */
function plainKey(source: string, offset: number): ScalarNode | undefined {
  const [line = "", text] = PLAIN_KEY.exec(source) ?? [];
  const end = offset + line.length;
  return text === undefined ? undefined : { kind: "scalar", text, quoted: false, start: end - text.length, end };
}

function lazyEntry(text: string, { start, end }: Range, parse: Parse): Entry {
  const source = text.slice(start, end);
  // Not kept, so that reading every table never holds all their trees at once.
  const entry = (): Entry => parseBlock(source, start, parse);
  return {
    key: plainKey(source, start) ?? entry().key,
    get value() {
      return entry().value;
    },
    end,
    source,
  };
}

/** Without the blank lines and comments that follow. */
function contentEnd(text: string, end: number): number {
  for (let at = end; ; ) {
    const lineStart = text.lastIndexOf("\n", at - 1) + 1;
    const line = text.slice(lineStart, at).replace(/\r$/, "");
    if (!/^\s*(?:#|$)/.test(line)) return lineStart + line.length;
    at = lineStart - 1;
  }
}

function tableBlocks(text: string, from: number, indent: string): Range[] {
  const boundary = new RegExp(String.raw`\n(?:${indent}(?![\s#\]}]|-\s|$)|(?=[^\s#]))`, "g");
  const blocks: Range[] = [];
  boundary.lastIndex = from;
  for (let start = from; ; ) {
    const next = boundary.exec(text);
    blocks.push({ start, end: contentEnd(text, next?.index ?? text.length) });
    if (!next || next[0] === "\n") return blocks;
    start = next.index + 1;
  }
}

/** Nothing where the tables are not blocks that stand alone. Reading a table's `value` may throw `YamlError`. */
export function parseByTable(text: string, parse: Parse): YamlNode | undefined {
  const heading = TABLES.exec(text);
  if (!heading || ANCHOR.test(text)) return undefined;
  const [start, indent = ""] = [heading.index + heading[0].length, heading[1]];
  const blocks = tableBlocks(text, start, indent);
  const { end } = blocks.at(-1) as Range;
  // One table and a long comment stand in for them, so that the rest of the file keeps its offsets.
  const standIn = `${indent}t: x #`.padEnd(end - start, "#");
  const root = standIn.length === end - start ? parse(text.slice(0, start) + standIn + text.slice(end)) : undefined;
  const place = root?.kind === "map" ? root.own.findIndex(({ key }) => key.start === heading.index) : -1;
  if (root?.kind !== "map" || place < 0 || root.entries !== root.own) return undefined;
  const tables = blocks.map((block) => lazyEntry(text, block, parse));
  const value: YamlNode = { kind: "map", flow: false, own: tables, entries: tables, start: start + indent.length, end };
  const own = root.own.with(place, { key: (root.own[place] as Entry).key, value, end });
  return { ...root, own, entries: own, end: Math.max(root.end, end) };
}
