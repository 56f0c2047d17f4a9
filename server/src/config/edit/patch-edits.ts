import { fieldUnder, foldKey, type Shape } from "../shapes";
import type { Entry, MapNode, Range, YamlNode } from "../yaml-node";
import type { Comment, Layout } from "./layout";
import { changesOf, entriesOf, patched, placeNew, REMOVED } from "./patch";
import { blockText, entryLines, inlineText } from "./write-yaml";

export interface Edit extends Range {
  readonly text: string;
  /** The map whose entries it changes. */
  readonly within: Range;
}

/** What tells a list's items apart: a hot value's `value` or `hash`, or the item itself. */
function identityOf(item: YamlNode): string | undefined {
  const fields = entriesOf(item, undefined);
  const node = item.kind === "map" ? (fields.get("value") ?? fields.get("hash"))?.value : item;
  return node?.kind === "scalar" ? node.text : undefined;
}

/** Puts each comment back beside its item of a list, and the rest on lines of their own. */
function withComments(lines: string[], comments: readonly Comment[], old: YamlNode, next: YamlNode, step: string) {
  const [oldItems = [], newItems = []] = [old, next].map((node) => (node.kind === "list" ? node.items : []));
  const slots = lines.map((line) => ({ above: [] as string[], line, commented: false }));
  const loose: string[] = [];
  for (const { start, text, ownLine } of comments) {
    const item = ownLine ? oldItems.find((one) => one.start > start) : oldItems.findLast((one) => one.start < start);
    const identity = item && identityOf(item);
    const slot = identity === undefined ? undefined : slots[newItems.findIndex((one) => identityOf(one) === identity)];
    if (slot && !ownLine && !slot.commented) Object.assign(slot, { line: slot.line + text, commented: true });
    else (slot?.above ?? loose).push(step + text.trim());
  }
  return [...loose, ...slots.flatMap(({ above, line }) => [...above, line])];
}

/** Works out the edits that make a config's text say what a patch says. All other text stays as it is. */
export class PatchEdits {
  readonly edits: Edit[] = [];

  constructor(private readonly layout: Layout) {}

  patchMap(node: MapNode, patch: MapNode, shape: Shape<unknown> | undefined): void {
    const form = shape?.form;
    const existing = entriesOf(node, form);
    const own = new Set(node.own);
    const places = placeNew(node.own, patch, form);
    const inherits = node.entries !== node.own;
    const added: [number, Entry][] = [];
    for (const wanted of patch.entries) {
      const entry = existing.get(foldKey(form, wanted.key.text));
      const inner = fieldUnder(form, wanted.key.text)?.shape;
      if (changesOf(entry?.value, wanted.value, inner).length === 0) continue;
      const next = (): YamlNode => patched(entry?.value, wanted.value, inner?.form);
      if (!entry || !own.has(entry)) {
        // What `<<` brings is overridden, and so must come after it.
        added.push([inherits ? node.own.length : (places.get(wanted) ?? 0), { ...wanted, value: next() }]);
      } else if (wanted.value === REMOVED && !node.flow && !inherits) this.remove(node, entry);
      else if (entry.value.kind === "map" && wanted.value.kind === "map" && canEditInPlace(entry, wanted.value, inner))
        this.patchMap(entry.value, wanted.value, inner);
      else this.replace(node, entry, next());
    }
    // Last, so that they follow whatever was added inside the entry before them.
    for (const [index, entry] of added) this.insert(node, index, entry);
  }

  private insert(node: MapNode, index: number, { key, value }: Entry): void {
    const { layout } = this;
    const [before, first] = [node.own[index - 1], node.own[0] as Entry];
    const indent = layout.indentAt(first.key.start);
    const add = (offset: number, text: string): void =>
      void this.edits.push({ start: offset, end: offset, text, within: node });
    if (node.flow) {
      const comma = layout.lineEnd(node.start) < first.key.start ? `,${layout.newline}${indent}` : ", ";
      const text = `${inlineText(key)}: ${inlineText(value)}`;
      if (before) add(before.end, comma + text);
      else add(first.key.start, text + comma);
      return;
    }
    const lines = entryLines(key, value, layout.step).map((line) => indent + line);
    const top = layout.startWithComments(first.key.start);
    // At the end of the line above, where it cannot fall inside an entry that is removed.
    if (!before && top === 0) add(0, lines.join(layout.newline) + layout.newline);
    else
      add(
        before ? layout.endWithComments(before) : layout.lineEnd(top - 1),
        layout.newline + lines.join(layout.newline),
      );
  }

  private remove(node: MapNode, entry: Entry): void {
    const { layout } = this;
    const [lineStart, end] = [layout.lineStart(entry.key.start), layout.entryEnd(entry)];
    const indent = layout.newline + layout.indentAt(entry.key.start);
    const text = layout.commentsIn(entry, end).map((comment) => indent + comment.text.trim());
    this.edits.push({ start: layout.lineEnd(lineStart - 1), end, text: text.join(""), within: node });
  }

  private replace(node: MapNode, entry: Entry, next: YamlNode): void {
    const { layout } = this;
    const start = entry.key.end;
    const end = node.flow ? entry.end : layout.entryEnd(entry);
    const comments = layout.commentsIn(entry, end);
    const newline = layout.newline + layout.indentAt(entry.key.start);
    if (node.flow) {
      const text = `: ${inlineText(next)}${comments.map((comment) => ` ${comment.text.trim()}${newline}`).join("")}`;
      this.edits.push({ start, end, text, within: node });
      return;
    }
    const beside = comments[0] && comments[0].start < layout.lineEnd(start) ? comments.shift()?.text : undefined;
    const { rest, lines } = blockText(next, layout.step);
    const below = withComments(lines, comments, entry.value, next, lines.length > 0 ? layout.step : "");
    this.edits.push({ start, end, text: [`:${rest}${beside ?? ""}`, ...below].join(newline), within: node });
  }
}

/** An alias and an empty map are written anew, and so is a line between braces that loses an entry or gains a block. */
function canEditInPlace({ key, value }: Entry, patch: MapNode, shape: Shape<unknown> | undefined): boolean {
  if (value.kind !== "map" || value.start < key.end || value.own.length === 0) return false;
  if (!value.flow) return true;
  return changesOf(value, patch, shape).every(
    ({ path, after }) => path.length > 1 || (after && (after.kind === "scalar" || after.flow)),
  );
}
