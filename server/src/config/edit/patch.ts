import { type Form, fieldUnder, foldKey, type Shape } from "../shapes";
import { type Entry, emptyAt, isNull, type MapNode, type ScalarNode, type YamlNode } from "../yaml-node";

// A patch is YAML that stands nowhere yet. Its maps add to the config's, its other values replace them, and `REMOVED` removes.

const NOWHERE = { start: 0, end: 0 };

export const REMOVED: ScalarNode = emptyAt(0);

/** A field for the user to fill in. It leaves an existing value alone. */
export const BLANK: ScalarNode = emptyAt(0);

/** A name or a number. It gets quotes only where YAML needs them. */
export const word = (text: string | number | bigint | boolean): ScalarNode => {
  const node = { ...REMOVED, text: String(text) };
  return isNull(node) ? quoted(node.text) : node;
};

export const quoted = (text: string): ScalarNode => ({ ...REMOVED, text, quoted: true });

export const list = (items: readonly YamlNode[]): YamlNode => ({
  kind: "list",
  flow: items.every((item) => item.kind === "scalar"),
  items,
  ...NOWHERE,
});

function mapOfEntries(entries: readonly Entry[], flow: boolean): MapNode {
  return { kind: "map", flow, entries, own: entries, ...NOWHERE };
}

type Pairs = readonly (readonly [string, YamlNode | undefined])[];

/** Leaves out what is `undefined`. `flow` asks for one line between braces. */
export function map(pairs: Pairs | Readonly<Record<string, YamlNode | undefined>>, flow = false): MapNode {
  const all: Pairs = Array.isArray(pairs) ? pairs : Object.entries(pairs);
  return mapOfEntries(
    all.flatMap(([key, value]) => (value ? [{ key: word(key), value, end: 0 }] : [])),
    flow,
  );
}

const formUnder = (form: Form | undefined, key: string): Form | undefined => fieldUnder(form, key)?.shape?.form;

/** A node's entries by folded key. The first of a name counts, and a short form stands for its field. */
export function entriesOf(node: YamlNode | undefined, form: Form | undefined): Map<string, Entry> {
  const isShort = node?.kind === "scalar" && !isNull(node) && form?.kind === "record" && form.shortFor;
  const entries = node?.kind === "map" ? node.entries : isShort ? map({ [isShort]: node }).entries : [];
  const byKey = new Map<string, Entry>();
  for (const entry of entries) {
    const key = foldKey(form, entry.key.text);
    if (!byKey.has(key)) byKey.set(key, entry);
  }
  return byKey;
}

export function entryAt(
  node: YamlNode,
  form: Form | undefined,
  [key = "", ...rest]: readonly string[],
): Entry | undefined {
  const entry = entriesOf(node, form).get(foldKey(form, key));
  return entry && rest.length > 0 ? entryAt(entry.value, formUnder(form, key), rest) : entry;
}

/**
 * Where each new entry goes, as an index into `existing`: after the entry that the patch has before it, else before the
 * one that it has next, else last. New columns so fall into the table's own order.
 */
export function placeNew(existing: readonly Entry[], patch: MapNode, form: Form | undefined): Map<Entry, number> {
  const indices = new Map(existing.map(({ key }, index) => [foldKey(form, key.text), index]));
  const found = patch.entries.map(({ key }) => indices.get(foldKey(form, key.text)));
  let place = found.find((index) => index !== undefined) ?? existing.length;
  const places = new Map<Entry, number>();
  for (const [position, entry] of patch.entries.entries()) {
    const index = found[position];
    if (index === undefined) places.set(entry, place);
    else place = index + 1;
  }
  return places;
}

/** What stands in a place once the patch is applied to it. */
export function patched(old: YamlNode | undefined, patch: YamlNode, form: Form | undefined): YamlNode {
  if (patch.kind !== "map") return patch === BLANK ? (old ?? patch) : patch;
  const wanted = entriesOf(patch, form);
  const existing = [...entriesOf(old, form).values()];
  const placed = [
    ...[...placeNew(existing, patch, form)].map(([entry, index]) => ({ key: entry.key, old: undefined, index })),
    ...existing.map(({ key, value }, index) => ({ key, old: value, index: index + 0.5 })),
  ].sort((a, b) => a.index - b.index);
  const entries = placed.flatMap(({ key, old: value }): Entry[] => {
    const change = wanted.get(foldKey(form, key.text))?.value;
    if (change === REMOVED) return [];
    return [{ key, value: change ? patched(value, change, formUnder(form, key.text)) : (value ?? BLANK), end: 0 }];
  });
  const [only, ...others] = entries;
  if (form?.kind === "record" && only && only.key.text === form.shortFor && others.length === 0) return only.value;
  return mapOfEntries(entries, patch.flow && entries.every(({ value }) => value.kind === "scalar" || value.flow));
}

const PLACES = new Set(["at", "node", "start", "end", "quoted"]);

/** Equal for two spellings of one value, such as `1.2B` and `1200000000`. */
function meaning(node: YamlNode, shape: Shape<unknown> | undefined): string | undefined {
  const read = shape ? shape.read(node, "", () => {}) : node;
  return JSON.stringify(read, (name, value) => {
    if (PLACES.has(name)) return undefined;
    return typeof value === "bigint" ? String(value) : value;
  });
}

export interface Change {
  readonly path: readonly string[];
  readonly before: YamlNode | undefined;
  readonly after: YamlNode | undefined;
}

/** The values that the patch would change. */
export function changesOf(
  old: YamlNode | undefined,
  patch: YamlNode,
  shape: Shape<unknown> | undefined,
  path: readonly string[] = [],
): Change[] {
  const before = old && !isNull(old) ? old : undefined;
  if (patch === BLANK) return old ? [] : [{ path, before, after: patch }];
  if (patch === REMOVED) return before ? [{ path, before, after: undefined }] : [];
  if (patch.kind !== "map")
    return before && meaning(before, shape) === meaning(patch, shape) ? [] : [{ path, before, after: patch }];
  if (!old && patch.entries.length === 0) return [{ path, before, after: patch }];
  const existing = entriesOf(before, shape?.form);
  return patch.entries.flatMap(({ key, value }) => {
    const entry = existing.get(foldKey(shape?.form, key.text));
    return changesOf(entry?.value, value, fieldUnder(shape?.form, key.text)?.shape, [...path, key.text]);
  });
}
