import {
  type Alias,
  isAlias,
  isMap,
  isScalar,
  type ParsedNode,
  parseDocument,
  type YAMLError,
  type YAMLMap,
} from "yaml";
import { parseSimpleYaml } from "./simple-yaml";
import { LACKS_COLON, parseByTable } from "./table-blocks";
import { type AliasUse, type Entry, emptyAt, isNull, type Range, YamlError, type YamlNode } from "./yaml-node";

/** The values that aliases may add to a file, beyond those that are written out. */
const MAX_ALIASED_VALUES = 500_000;
const MAX_YAML_DEPTH = 50;
/** In characters: some 4,000 measured tables of 30 columns. */
const MAX_YAML_LENGTH = 16_000_000;

/** From this length on, each table is parsed by itself. */
const LONG_YAML_LENGTH = 100_000;

const QUOTED_OR_NO_BREAK_SPACE = /"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|(\u00A0)/g;

const PLAINER_ERRORS: Readonly<Partial<Record<YAMLError["code"], string>>> = {
  TAB_AS_INDENT: "This line is indented with a tab. YAML needs spaces",
  BLOCK_AS_IMPLICIT_KEY: "The indentation is off here, or a value that holds `: ` needs quotes",
  MULTILINE_IMPLICIT_KEY: LACKS_COLON,
  MULTIPLE_DOCS: "A second `---` starts another document, and only one is read",
  RESOURCE_EXHAUSTION: `Values are nested past the limit of ${MAX_YAML_DEPTH} levels`,
};

/** Without the blank lines and comments that follow a block. */
function endOf(node: ParsedNode): number {
  if (isAlias(node) || isScalar(node) || node.flow) return node.range[1];
  const last = node.items.at(-1);
  return last ? endOf("key" in last ? (last.value ?? last.key) : last) : node.range[1];
}

const rangeOf = (node: ParsedNode): Range => ({ start: node.range[0], end: endOf(node) });

const isOpenType = (text: string): boolean =>
  /^\w+ ?[(<]/.test(text) && text.split(/[(<]/).length > text.split(/[)>]/).length;

/** Between braces, YAML cuts `1,200,000` and `decimal(12,2)` at each comma, and takes the pieces for keys. */
function rejoined(last: Entry | undefined, { key, value }: Entry): Entry | undefined {
  const head = last?.value;
  if (!last || head?.kind !== "scalar" || head.quoted || !isNull(value)) return undefined;
  const isNumber = head.end + 1 === key.start && /\d$/.test(head.text) && /^\d/.test(key.text);
  if (!isNumber && !isOpenType(head.text)) return undefined;
  return { key: last.key, value: { ...head, text: `${head.text},${key.text}`, end: key.end }, end: key.end };
}

function merged(entries: readonly Entry[]): readonly Entry[] {
  const isMerge = ({ key }: Entry): boolean => key.text === "<<" && !key.quoted;
  if (!entries.some(isMerge)) return entries;
  const seen = new Set(entries.map(({ key }) => key.text));
  return entries.flatMap((entry) => {
    if (!isMerge(entry)) return [entry];
    return (entry.value.kind === "list" ? entry.value.items : [entry.value])
      .flatMap((source) => (source.kind === "map" ? source.entries : []))
      .filter(({ key }) => !seen.has(key.text) && seen.add(key.text));
  });
}

class Converter {
  private readonly anchors = new Map<string, { node: YamlNode; values: number }>();
  private values = 0;
  private aliased = 0;

  constructor(private readonly aliases: AliasUse[]) {}

  convert(node: ParsedNode, depth: number): YamlNode {
    if (isAlias(node)) return this.follow(node);
    // YAML reads `!jobs/**` as a tag with no value.
    if (isScalar(node) && node.source === "" && node.tag?.startsWith("!"))
      throw new YamlError("A value that starts with `!` needs quotes.", rangeOf(node));
    if (depth > MAX_YAML_DEPTH) throw new YamlError(`${PLAINER_ERRORS.RESOURCE_EXHAUSTION}.`, rangeOf(node));
    const before = this.values++;
    const converted = this.contents(node, depth + 1);
    if (node.anchor) this.anchors.set(node.anchor, { node: converted, values: this.values - before });
    return converted;
  }

  private contents(node: Exclude<ParsedNode, Alias.Parsed>, depth: number): YamlNode {
    const range = rangeOf(node);
    if (isScalar(node)) return { kind: "scalar", text: node.source, quoted: node.type !== "PLAIN", ...range };
    const flow = node.flow === true;
    if (isMap(node)) {
      const own = this.entries(node, depth);
      return { kind: "map", flow, own, entries: merged(own), ...range };
    }
    return { kind: "list", flow, items: node.items.map((item) => this.convert(item, depth)), ...range };
  }

  private entries(map: YAMLMap.Parsed, depth: number): Entry[] {
    const entries: Entry[] = [];
    for (const pair of map.items) {
      const key = this.convert(pair.key, depth);
      if (key.kind !== "scalar") throw new YamlError("A name that starts with a bracket or a brace needs quotes.", key);
      const value = pair.value ? this.convert(pair.value, depth) : emptyAt(key.end);
      const entry = { key, value, end: endOf(pair.value ?? pair.key) };
      const whole = rejoined(entries.at(-1), entry);
      if (whole) entries.pop();
      entries.push(whole ?? entry);
    }
    return entries;
  }

  private follow(alias: Alias.Parsed): YamlNode {
    const anchor = this.anchors.get(alias.source);
    if (!anchor)
      throw new YamlError(
        `\`*${alias.source}\` names no anchor above it. A value that starts with \`*\` needs quotes.`,
        rangeOf(alias),
      );
    this.aliases.push({ ...rangeOf(alias), target: anchor.node });
    this.values += anchor.values;
    this.aliased += anchor.values;
    if (this.aliased <= MAX_ALIASED_VALUES) return anchor.node;
    const limit = MAX_ALIASED_VALUES.toLocaleString("en-US");
    throw new YamlError(`The aliases multiply past the limit of ${limit} values.`, rangeOf(alias));
  }
}

export function parseAnyYaml(text: string, aliases: AliasUse[] = []): YamlNode {
  const { contents, errors } = parseDocument(text, { schema: "failsafe", uniqueKeys: false, prettyErrors: false });
  const [error] = errors;
  if (!error) return contents ? new Converter(aliases).convert(contents, 0) : emptyAt(0);
  const fence = text.search(/^```/m);
  if (fence >= 0) throw new YamlError("This line is a Markdown fence. Remove it.", { start: fence, end: fence + 3 });
  const start = Math.min(error.pos[0], text.trimEnd().length);
  const end = Math.max(start, Math.min(error.pos[1], text.length));
  throw new YamlError(`This is not valid YAML. ${PLAINER_ERRORS[error.code] ?? error.message}.`, { start, end });
}

/** Throws `YamlError`, and in a long config so may the `value` of a table. The uses of anchors are added to `aliases`. */
export function parseYaml(written: string, aliases: AliasUse[] = []): YamlNode {
  if (written.length > MAX_YAML_LENGTH) {
    const advice = "Give each folder of jobs a config of its own.";
    throw new YamlError(
      `The config is longer than the limit of ${MAX_YAML_LENGTH / 1e6} million characters. ${advice}`,
      emptyAt(0),
    );
  }
  // Text that is copied from a web page or a chat may be laid out with no-break spaces.
  const text = written.includes("\u00A0")
    ? written.replace(QUOTED_OR_NO_BREAK_SPACE, (all, space) => (space ? " " : all))
    : written;
  const parse = (part: string): YamlNode => parseSimpleYaml(part) ?? parseAnyYaml(part, aliases);
  return (text.length >= LONG_YAML_LENGTH && parseByTable(text, parse)) || parse(text);
}
