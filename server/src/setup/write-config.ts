import { groupBy, withoutCredentials } from "@joinlens/engine/base";
import type { Config } from "../config/config";
import { Layout } from "../config/edit/layout";
import { BLANK, entryAt, list, map, word } from "../config/edit/patch";
import { inlineText } from "../config/edit/write-yaml";
import { CONFIG } from "../config/fields";
import { parseYaml } from "../config/parse-yaml";
import { readConfig } from "../config/read-config";
import { type Entry, isNull, type MapNode, type YamlNode } from "../config/yaml-node";
import { applyToText, positionOf } from "../documents/mapping";
import { byteOrderMarkOf, withoutByteOrderMark } from "../documents/saved-text";
import { counted } from "../present/text";
import { RefusedStatistics } from "../stats/measurement";
import { editConfig } from "../stats/merge/merge";
import type { ConfigNeeds, NeededVariable, UnknownHelper } from "./needs";
import { isListed, keysOf, type Placement } from "./placement";

// Each function here gives the config's new text, and throws `RefusedStatistics` where the old one cannot be edited.

const NEW_CONFIG = `# What JoinLens cannot tell from the code. A blank value is not set yet, and changes nothing.
# A variable that differs between jobs goes under jobs > PATH > variables.
version: 1
spark:
  version:   # As on your cluster
`;

const HELPERS_NOTE = "# JoinLens cannot read these. Remove the # from those that give back their input's rows.";

/** A config stays short by these. The variables that something waits on are all written. */
const MAX_OVERRIDES = 20;
const MAX_HELPERS = 10;

/** Notes stand in one column, unless a name is longer than this. */
const MAX_ALIGNED_WIDTH = 32;
/** Leaves room to type a value, with the space that must come before a comment. */
const NOTE_GAP = "   ";

const entryIn = (root: YamlNode, keys: readonly string[]): Entry | undefined => entryAt(root, CONFIG.form, keys);

/** A patch would write over what cannot be read, such as variables that are written as a list. */
function refuseIfDamaged({ text, problems }: Config, field: string): void {
  if (problems.length === 0 || problems.some(({ fatal }) => fatal)) return;
  const entry = entryIn(parseYaml(withoutByteOrderMark(text)), [field]);
  for (const { span, message } of problems) {
    if (!entry || !span || span.start < entry.key.end || span.start > entry.end) continue;
    throw new RefusedStatistics(`Mend the config first on line ${positionOf(span.unit, span.start).line}. ${message}`);
  }
}

/** New fields go above `tables`, which can run to thousands of lines. */
function patchedText(config: Config, fields: Readonly<Record<string, YamlNode | undefined>>): string {
  for (const [field, value] of Object.entries(fields)) if (value) refuseIfDamaged(config, field);
  return editConfig(config, map({ ...fields, tables: config.contents.tables.length > 0 ? BLANK : undefined })).text;
}

function withVariables(config: Config, values: readonly (Placement & { readonly value: YamlNode })[]): string {
  const mapOf = (some: typeof values): MapNode => map(some.map(({ name, value }) => [name, value] as const));
  const shared = values.filter(({ job }) => job === undefined);
  const jobs = groupBy(
    values.filter(({ job }) => job !== undefined),
    ({ job = "" }) => job,
  ).map((own) => [own[0].job as string, map({ variables: mapOf(own) })] as const);
  return patchedText(config, {
    variables: shared.length > 0 ? mapOf(shared) : undefined,
    jobs: jobs.length > 0 ? map(jobs) : undefined,
  });
}

/** Edits a text whose offsets count from after its byte order mark. */
function edited(saved: string, edit: (layout: Layout, root: YamlNode) => Parameters<typeof applyToText>[1]): string {
  const text = withoutByteOrderMark(saved);
  return byteOrderMarkOf(saved) + applyToText(text, edit(new Layout(text), parseYaml(text)));
}

/** Puts each variable's note beside it. One between braces has no line of its own, and gets none. */
const withNotes = (saved: string, variables: readonly NeededVariable[]): string =>
  edited(saved, (layout, root) =>
    groupBy(variables, ({ job }) => job ?? "").flatMap((neighbours) => {
      const blanks = neighbours.flatMap(({ note, ...placement }) => {
        const key = entryIn(root, keysOf(placement))?.key;
        const end = key && layout.lineEnd(key.end);
        if (!key || !end || !/^: *$/.test(layout.text.slice(key.end, end))) return [];
        return { start: key.end + 1, end, width: key.end - key.start, note };
      });
      const column = Math.max(0, ...blanks.map(({ width }) => width).filter((width) => width <= MAX_ALIGNED_WIDTH));
      return blanks.map(({ start, end, width, note }) => {
        return { start, end, text: `${" ".repeat(Math.max(0, column - width))}${NOTE_GAP}# ${note}` };
      });
    }),
  );

/** Adds a blank for each variable that the config does not list. */
export function withBlanks(config: Config, variables: readonly NeededVariable[]): string {
  const lacking = variables.filter((variable) => !isListed(variable, config));
  const blanks = lacking.map((variable) => ({ ...variable, value: BLANK }));
  return withNotes(withVariables(config, blanks), lacking);
}

/** Sets variables to what the user typed. A table is matched without its credentials, so they stay out of the file. */
export const withValues = (config: Config, values: readonly (Placement & { readonly value: string })[]): string =>
  withVariables(
    config,
    values.map(({ value, ...placement }) => {
      return { ...placement, value: word(withoutCredentials(value.trim().replace(/^(["'])(.*)\1$/s, "$2"))) };
    }),
  );

const itemText = (name: string): string => `- ${inlineText(word(name), false)}`;

/** Where the `#` stands that comments out the helper's item. */
function offerOf(text: string, name: string): { start: number; end: number } | undefined {
  const item = itemText(name);
  for (const { 0: line, 1: indent = "", 2: rest = "", index } of text.matchAll(/^( *)# *(- .*)/gm)) {
    const start = index + indent.length;
    if (rest === item || rest.startsWith(`${item} `)) return { start, end: index + line.length - rest.length };
  }
  return undefined;
}

const takesLines = ({ value }: Entry): boolean => (value.kind === "list" ? !value.flow : value.start === value.end);

/** Adds lines at the end of `keepsRows`, indented as its items. */
const withKeeperLines = (saved: string, lines: readonly string[]): string =>
  edited(saved, (layout, root) => {
    const entry = entryIn(root, ["keepsRows"]) as Entry;
    const { key, value } = entry;
    const isBlock = value.kind === "list" && !value.flow;
    const indent = isBlock ? layout.indentAt(value.start) : layout.indentAt(key.start) + layout.step;
    const end = isNull(value) ? layout.lineEnd(key.end) : layout.entryEnd(entry);
    return [{ start: end, end, text: lines.map((line) => layout.newline + indent + line).join("") }];
  });

const keepersIn = (saved: string): Entry | undefined => entryIn(parseYaml(withoutByteOrderMark(saved)), ["keepsRows"]);

/** Adds the field if need be. Its items go on lines of their own, so no space is left for typing after its colon. */
function withKeepers(config: Config): string {
  const text = patchedText(config, { keepsRows: BLANK });
  return text === config.text ? text : text.replace(/^(keepsRows:) $/m, "$1");
}

function withOffers(config: Config, helpers: readonly UnknownHelper[]): string {
  if (helpers.length === 0) return config.text;
  const text = withKeepers(config);
  const note = takesLines(keepersIn(text) as Entry)
    ? HELPERS_NOTE
    : "# JoinLens cannot read these. List those that give back their input's rows.";
  const items = helpers.map(({ name, note }) => `# ${itemText(name)}${NOTE_GAP}# ${note}`);
  const lines = text.includes(note) ? items : [note, ...items];
  return withKeeperLines(text, lines);
}

/** Lists a helper under `keepsRows`. Where `init` has offered it there, that line is taken into use. */
export function withRowKeeper(config: Config, name: string): string {
  if (config.keepsRows.includes(name)) return config.text;
  const wanted = [...config.keepsRows, name];
  const text = withKeepers(config);
  if (!takesLines(keepersIn(text) as Entry)) return patchedText(config, { keepsRows: list(wanted.map(word)) });
  const offer = offerOf(withoutByteOrderMark(text), name);
  const uncommented = offer && edited(text, () => [{ ...offer, text: "" }]);
  // The user may have moved that line elsewhere.
  const isListedNow = uncommented && readConfig(config.path, uncommented).keepsRows.length === wanted.length;
  return isListedNow ? uncommented : withKeeperLines(text, [itemText(name)]);
}

export interface SetUpConfig {
  readonly text: string;
  /** What the old text lacked. */
  readonly added: Omit<ConfigNeeds, "config">;
}

/** Adds what the config lacks, none of which changes a prediction until the user fills it in. `saved` is absent for a new one. */
export function setUpConfig(saved: string | undefined, needs: ConfigNeeds): SetUpConfig {
  const config = readConfig(needs.config, saved ?? NEW_CONFIG);
  const isLacking = (variable: NeededVariable): boolean => !isListed(variable, config);
  const variables = needs.variables.filter(isLacking);
  const overrides = needs.overrides.slice(0, MAX_OVERRIDES).filter(isLacking);
  const helpers = needs.helpers.slice(0, MAX_HELPERS).filter(({ name }) => !offerOf(config.text, name));
  const withAll = readConfig(config.path, withBlanks(config, [...variables, ...overrides]));
  return { text: withOffers(withAll, helpers), added: { variables, overrides, helpers } };
}

/** "3 variables to fill in, 1 value that you can override". It is empty where nothing was added. */
export function additionsText(additions: readonly SetUpConfig["added"][]): string {
  const part = (field: keyof SetUpConfig["added"], noun: string, purpose: string): string[] => {
    const count = additions.flatMap((added): readonly unknown[] => added[field]).length;
    return count > 0 ? [`${counted(count, noun)} ${purpose}`] : [];
  };
  return [
    ...part("variables", "variable", "to fill in"),
    ...part("overrides", "value", "that you can override"),
    ...part("helpers", "function", "to look at under keepsRows"),
  ].join(", ");
}
