import { applyToText } from "../../documents/mapping";
import { byteOrderMarkOf, withoutByteOrderMark } from "../../documents/saved-text";
import { CONFIG, CONFIG_VERSION } from "../fields";
import { parseYaml } from "../parse-yaml";
import { type AliasUse, type MapNode, type Range, YamlError, type YamlNode } from "../yaml-node";
import { Layout } from "./layout";
import { type Change, changesOf, entryAt, patched } from "./patch";
import { type Edit, PatchEdits } from "./patch-edits";
import { entryLines, inlineText } from "./write-yaml";

export interface Patched {
  readonly text: string;
  readonly changes: readonly Change[];
  /** The number of aliases that were written out, so that they keep their values although their anchor changes. */
  readonly aliasesWrittenOut: number;
}

const contains = (outer: Range, inner: Range): boolean => outer.start <= inner.start && inner.end <= outer.end;

function editsOf(layout: Layout, root: YamlNode, patch: MapNode): Edit[] {
  if (root.kind === "map" && root.own.length > 0) {
    const editor = new PatchEdits(layout);
    editor.patchMap(root, patch, CONFIG);
    return editor.edits;
  }
  const { text, newline, step } = layout;
  const whole = patched(undefined, patch, CONFIG.form) as MapNode;
  const lines = [
    `version: ${CONFIG_VERSION}`,
    ...whole.entries.flatMap(({ key, value }) => entryLines(key, value, step)),
  ];
  const gap = /(?:^|\n)$/.test(text.slice(0, root.start) + text.slice(root.end)) ? "" : newline;
  return [
    { start: root.start, end: root.end, text: "", within: root },
    { start: text.length, end: text.length, text: gap + lines.join(newline) + newline, within: root },
  ];
}

/** What typing must replace to fill in a blank field: nothing after its colon's space, or the `null` between braces. */
export function blankRange(text: string, path: readonly string[]): Range | undefined {
  const entry = entryAt(parseYaml(text), CONFIG.form, path);
  if (entry?.value.kind !== "scalar") return undefined;
  const start = entry.key.end + ": ".length;
  return { start, end: start + entry.value.text.length };
}

/** Keeps the config's comments, order, spellings and line endings. Throws `YamlError` where it cannot be edited. */
export function applyPatch(saved: string, patch: MapNode): Patched {
  let text = withoutByteOrderMark(saved);
  let aliasesWrittenOut = 0;
  for (;;) {
    const aliases: AliasUse[] = [];
    const root = parseYaml(text, aliases);
    const changes = changesOf(root, patch, CONFIG);
    if (changes.length === 0) return { text: saved, changes, aliasesWrittenOut: 0 };
    const edits = editsOf(new Layout(text), root, patch);
    const affected = aliases.filter(
      (alias) =>
        !edits.some((edit) => contains(edit, alias)) &&
        edits.some((edit) => contains(alias.target, edit.within) || contains(edit, alias.target)),
    );
    if (affected.length === 0) {
      text = applyToText(text, edits);
      if (changesOf(parseYaml(text), patch, CONFIG).length > 0)
        throw new YamlError("It is laid out in a way that JoinLens cannot edit. Write it as plain blocks.", root);
      return { text: byteOrderMarkOf(saved) + text, changes, aliasesWrittenOut };
    }
    aliasesWrittenOut += affected.length;
    text = applyToText(
      text,
      affected.map((alias) => ({ ...alias, text: inlineText(alias.target) })),
    );
  }
}
