import { closestTo, maskCredentials, variableKey, withoutCredentials } from "@joinlens/engine/base";
import type { TableStats } from "@joinlens/engine/catalog";
import { RULE_IDS, type RuleId, type Severity } from "@joinlens/engine/rules";
import type { Problem } from "../documents/document";
import type { Span } from "../documents/mapped-text";
import { withoutByteOrderMark } from "../documents/saved-text";
import { CONFIG_FILE, type Config, type Variables } from "./config";
import { CONFIG, TABLE, type WrittenConfig } from "./fields";
import { parseYaml } from "./parse-yaml";
import { readSpark } from "./read-spark";
import { readTable } from "./read-table";
import { type Complain, foldName, quote } from "./shapes";
import { type Entry, isNull, moved, type Range, YamlError } from "./yaml-node";

function readRules(written: WrittenConfig["rules"], complain: Complain): Config["rules"] {
  const rules = new Map<RuleId, Severity | "off">();
  for (const { key, value } of written ?? []) {
    const id = RULE_IDS.find((rule) => foldName(rule) === foldName(key.text));
    const nearest = id ?? closestTo(key.text, RULE_IDS);
    if (!id) complain(key, `There is no rule ${quote(key.text)}.${nearest ? ` Did you mean \`${nearest}\`?` : ""}`);
    else if (value) rules.set(id, value);
  }
  return rules;
}

const readVariables = (written: WrittenConfig["variables"]): Variables =>
  new Map(
    (written ?? []).flatMap(({ key, value }) => (typeof value === "string" ? [[variableKey(key.text), value]] : [])),
  );

function readFields(text: string, complain: Complain): WrittenConfig | undefined {
  const root = parseYaml(text);
  if (root.kind === "map" || isNull(root)) return CONFIG.read(root, CONFIG_FILE, complain);
  throw new YamlError("The file must hold fields such as `tables:` and `spark:`.", root);
}

interface ReadTable {
  readonly table: TableStats;
  /** Their ranges count from the table's key. */
  readonly complaints: readonly Parameters<Complain>[];
}

/** The tables of the long config that was read last, by their text. An edit changes only one of them. */
let lastRead = new Map<string, ReadTable>();

function readEntry({ key, value }: Entry): ReadTable {
  const complaints: Parameters<Complain>[] = [];
  const complain: Complain = (range, message) => complaints.push([moved(range, -key.start), message]);
  // A copy, since a slice would keep this version of the whole file alive.
  const name = structuredClone(withoutCredentials(key.text));
  return { table: readTable(name, TABLE.read(value, key.text, complain), complain), complaints };
}

function readTables(entries: readonly Entry[], complain: Complain): TableStats[] {
  const kept = new Map<string, ReadTable>();
  const tables = entries.map((entry) => {
    const { key, source } = entry;
    const read = (source && lastRead.get(source)) || readEntry(entry);
    if (source) kept.set(source, read);
    for (const [range, message] of read.complaints) complain(moved(range, key.start), message);
    return read.table;
  });
  if (kept.size > 0) lastRead = kept;
  return tables;
}

/** Never throws. A file that is not YAML gives a fatal problem and no contents; a bad field costs only itself. */
export function readConfig(path: string, saved: string): Config {
  const unit = { path, text: withoutByteOrderMark(saved) };
  const spanOf = ({ start, end }: Range): Span => ({ unit, start, end });
  const problems = new Map<string, Problem & { span: Span }>();
  // What an alias repeats is reported once.
  const complain: Complain = (range, message) =>
    problems.set(`${range.start} ${message}`, { path, message, span: spanOf(range), fatal: false });
  try {
    const written = readFields(unit.text, complain);
    const entries = written?.tables ?? [];
    const tables = readTables(entries, complain);
    for (const { key } of entries.filter(({ key }, index) => key.text !== tables[index]?.key))
      complain(key, "This name holds a credential. Remove it: the table is matched without it.");
    return {
      path,
      text: saved,
      contents: { ...readSpark(written?.spark, complain), tables, today: written?.today },
      variables: readVariables(written?.variables),
      jobs: (written?.jobs ?? []).map(({ key, value }) => ({
        glob: key.text,
        variables: readVariables(value?.variables),
      })),
      keepsRows: written?.keepsRows ?? [],
      rules: readRules(written?.rules, complain),
      exclude: written?.exclude ?? [],
      tests: written?.tests ?? [],
      tableSpans: new Map(entries.map(({ key }) => [withoutCredentials(key.text), spanOf(key)])),
      problems: [...problems.values()].sort((a, b) => a.span.start - b.span.start),
    };
  } catch (error) {
    if (!(error instanceof YamlError)) throw error;
    const problem = { path, message: maskCredentials(error.message), span: spanOf(error.range), fatal: true };
    return { ...readConfig(path, ""), text: saved, problems: [problem] };
  }
}

/** Reads a table's entry that is written in place, such as `{ rows: 2B, bytes: 300GB }`. */
export function readTableEntry(key: string, text: string): { table: TableStats; problems: string[] } {
  const problems: string[] = [];
  const complain: Complain = (_, message) => problems.push(message);
  try {
    return { table: readTable(key, TABLE.read(parseYaml(text), key, complain), complain), problems };
  } catch (error) {
    if (!(error instanceof YamlError)) throw error;
    return { table: { key, columns: [] }, problems: [error.message] };
  }
}
