import { HOLES, hasHole } from "@joinlens/engine/base";
import { attributeOf } from "../interpreter";
import { entryOf, itemsOf, keywordsOf, list, someItem, tuple } from "../values/collections";
import type { Invocation } from "../values/invocation";
import { MAX_ITEMS } from "../values/limits";
import { methods } from "../values/native";
import { formatBraces, formatDollars, formatJinja, outsideHoles, replaced } from "../values/templates";
import {
  ANY_FILE,
  appended,
  certainText,
  concat,
  constantOf,
  hole,
  inEachForm,
  isWhollyUnknown,
  likelyText,
  mappedOf,
  slicer,
  text,
  textOf,
} from "../values/text";
import { given, NONE, numberOf, type Text, truthValue, type Value } from "../values/value";
import { awaitedBy } from "../values/variables";
import { openFile, readFile } from "./files";

function fieldOf(call: Invocation, keywords: ReadonlyMap<string, Value>, [first = "", ...members]: string[]) {
  const start = /^\d+$/.test(first) ? call.args[Number(first)] : keywords.get(first);
  return members.reduce((object: Value | undefined, name) => {
    if (object?.kind === "dict") return entryOf(object, text(name));
    return object?.kind === "list" ? object.items[Number(name)] : object && attributeOf(object, name, call);
  }, start);
}

function stripped(value: Text, characters: Value | undefined, sides: { left: boolean; right: boolean }): Text {
  const set = given(characters) ? (likelyText(characters) ?? "") : " \t\r\n";
  return inEachForm(value, (form) => {
    let [start, end] = [0, form.text.length];
    while (sides.left && start < end && set.includes(form.text[start] as string)) start++;
    while (sides.right && start < end && set.includes(form.text[end - 1] as string)) end--;
    return slicer(form)(start, end);
  });
}

function recased(value: Text, change: (content: string) => string): Text {
  return inEachForm(value, (form) => {
    const labels = form.hasHoles ? (form.text.match(HOLES) ?? []) : [];
    const content = change(form.text).replace(HOLES, (label) => labels.shift() ?? label);
    const source = () => ({
      text: content,
      segments: mappedOf(form).segments.map((one) => ({ ...one, encode: undefined })),
    });
    return { ...form, text: content, source: content.length === form.text.length ? source : undefined };
  });
}

function split(value: Text, separator: Value | undefined, most: Value | undefined): Value {
  const mark = given(separator) ? likelyText(separator) : undefined;
  if (given(separator) && !mark) return list([], true);
  if (isWhollyUnknown(value)) return list([{ ...hole("item", [value]), oneOfMany: true }], true);
  const slice = slicer(value);
  const parts: Value[] = [];
  const limit = Math.min(numberOf(most) ?? MAX_ITEMS, MAX_ITEMS);
  let position = 0;
  for (const found of value.text.matchAll(mark ? outsideHoles(value, mark) : /(\s+)/g)) {
    if (found[1] === undefined) continue;
    if (parts.length === limit) break;
    if (mark || found.index > position) parts.push(slice(position, found.index));
    position = found.index + found[0].length;
  }
  if (mark || position < value.text.length) parts.push(slice(position));
  // A hole may hold a comma, but hardly a second statement.
  return list(parts, constantOf(value) === undefined && mark !== ";");
}

/** `partition` and `rpartition`. A hole may hold the separator, and then neither part can be told. */
function partitioned(value: Text, separator: Value | undefined, fromEnd: boolean): Value {
  const mark = likelyText(separator);
  if (!mark || value.hasHoles) return tuple(["head", "separator", "tail"].map((part) => hole(part, [value])));
  const at = fromEnd ? value.text.lastIndexOf(mark) : value.text.indexOf(mark);
  const slice = slicer(value);
  if (at >= 0) return tuple([slice(0, at), slice(at, at + mark.length), slice(at + mark.length)]);
  return tuple(fromEnd ? [slice(0, 0), slice(0, 0), value] : [value, slice(0, 0), slice(0, 0)]);
}

function splitFromEnd(value: Text, separator: Value | undefined, most: Value | undefined): Value {
  const { items, open } = itemsOf(split(value, separator, undefined));
  const [mark, kept] = [likelyText(separator), numberOf(most) ?? -1];
  if (kept < 0 || kept >= items.length - 1) return list([...items], open);
  if (mark === undefined) return list([], true);
  const tail = items.slice(items.length - kept);
  const length = tail.reduce((sum, part) => sum + textOf(part).text.length + mark.length, 0);
  return list([slicer(value)(0, value.text.length - length), ...tail], open);
}

function joined(separator: Text, source: Value | undefined, call: Invocation): Text {
  const { items, open } = itemsOf(source);
  const parts = [...items, ...(open && items.length === 0 ? [someItem(source, "items")] : [])].map((item) =>
    appended(textOf(item), call.span),
  );
  const between = appended(separator, call.span);
  const whole = concat(parts.flatMap((part, index) => (index === 0 ? part : [between, part])));
  return open && !whole.hasHoles ? concat([whole, between, hole("items")]) : whole;
}

function hasEnd(value: Text, ends: Value | undefined, test: (content: string, end: string) => boolean): Value {
  const content = certainText(value);
  const choices = (ends?.kind === "list" ? ends.items : [ends]).map(certainText);
  const isKnown = content !== undefined && !choices.includes(undefined);
  return truthValue(isKnown ? choices.some((end) => test(content, end as string)) : undefined);
}

/** A `Path` is kept as its text. */
export const joinedPath = (parts: readonly Value[]): Text =>
  parts
    .map((part) => textOf(part))
    .reduce((path, part) => {
      if (part.text.startsWith("/") || path.text === "") return part;
      return concat(path.text.endsWith("/") ? [path, part] : [path, text("/"), part]);
    }, text(""));

/** The paths that a pattern matches. The disk is not asked, so each wildcard is an unknown part. */
export function filesLike(pattern: Text): Value {
  const form = pattern.text.replace(/\$\{[^}]*\}|(?:\*\*\/|[*?]|\[[^\]]+\])+/g, (wild) =>
    hasHole(wild) ? wild : (wild.includes("**") ? hole("", [], "**") : ANY_FILE).text,
  );
  return list([{ ...text(form), hasHoles: hasHole(form), guess: pattern.guess, oneOfMany: true }], true);
}

export const parentPath = (path: Text): Text => slicer(path)(0, Math.max(path.text.search(/[\\/][^\\/]*$/), 0));

export function lastPart(path: Text): Text {
  const last = slicer(path)(path.text.lastIndexOf("/") + 1);
  // A variable may hold a whole path, so it must not fill the file's name as it is.
  return last.hasHoles && awaitedBy([last]).length > 0 ? hole("name", [last]) : last;
}

export function splitEnding(path: Text): [Text, Text] {
  const dot = path.text.search(/(?<=[^/])\.\w+$/);
  const end = dot < 0 ? path.text.length : dot;
  return [slicer(path)(0, end), slicer(path)(end)];
}

/** The attributes of a `Path`. */
export function pathAttribute(path: Text, name: string): Text | undefined {
  if (name === "parent") return parentPath(path);
  return name === "name" ? lastPart(path) : name === "stem" ? splitEnding(lastPart(path))[0] : undefined;
}

export const TEXT_METHODS = methods<Text>({
  "format()": (value, call) => formatBraces(value, (path) => fieldOf(call, call.keywords, path)),
  "format_map(mapping)": (value, call, mapping) =>
    formatBraces(value, (path) => fieldOf(call, new Map(mapping?.kind === "dict" ? keywordsOf(mapping) : []), path)),
  "substitute safe_substitute(mapping)": (value, call, mapping) =>
    formatDollars(
      value,
      (name) => call.keywords.get(name) ?? (mapping?.kind === "dict" ? entryOf(mapping, text(name)) : undefined),
    ),
  "render(context)": (value, call, context) => {
    const names = new Map([...(context?.kind === "dict" ? keywordsOf(context) : []), ...call.keywords]);
    return formatJinja(value, (path) => fieldOf(call, names, path));
  },
  "join(iterable)": (value, call, items) => joined(value, items, call),
  "strip(chars)": (value, _, chars) => stripped(value, chars, { left: true, right: true }),
  "lstrip(chars)": (value, _, chars) => stripped(value, chars, { left: true, right: false }),
  "rstrip(chars)": (value, _, chars) => stripped(value, chars, { left: false, right: true }),
  "lower casefold()": (value) => recased(value, (content) => content.toLowerCase()),
  "upper()": (value) => recased(value, (content) => content.toUpperCase()),
  "replace(old, new)": (value, _, old, replacement) => {
    const target = likelyText(old);
    return target && replacement
      ? replaced(value, target, textOf(replacement))
      : hole("replaced", [value, old ?? NONE]);
  },
  "removeprefix(prefix)": (value, _, prefix) => {
    const start = likelyText(prefix);
    return start && value.text.startsWith(start) ? slicer(value)(start.length) : value;
  },
  "removesuffix(suffix)": (value, _, suffix) => {
    const end = likelyText(suffix);
    return end && value.text.endsWith(end) ? slicer(value)(0, value.text.length - end.length) : value;
  },
  "split(sep, maxsplit)": (value, _, separator, most) => split(value, separator, most),
  "rsplit(sep, maxsplit)": (value, _, separator, most) => splitFromEnd(value, separator, most),
  "partition(sep)": (value, _, separator) => partitioned(value, separator, false),
  "rpartition(sep)": (value, _, separator) => partitioned(value, separator, true),
  "splitlines()": (value) => split(value, text("\n"), undefined),
  "startswith(prefix)": (value, _, ends) => hasEnd(value, ends, (content, end) => content.startsWith(end)),
  "endswith(suffix)": (value, _, ends) => hasEnd(value, ends, (content, end) => content.endsWith(end)),
  "encode decode resolve absolute as_posix as_uri expanduser()": (value) => value,
  "read_text()": (path, call) => readFile(path, call),
  "open()": (path) => openFile(path),
  "glob(pattern)": (folder, _, pattern = NONE) => filesLike(joinedPath([folder, pattern])),
  "rglob(pattern)": (folder, _, pattern = NONE) => filesLike(joinedPath([folder, text("**"), pattern])),
  "iterdir()": (folder) => filesLike(joinedPath([folder, text("*")])),
  "joinpath()": (value, call) => joinedPath([value, ...call.args]),
  "zfill(width)": (value, _, width) =>
    value.hasHoles || /^[-+]/.test(value.text) || numberOf(width) === undefined
      ? hole("padded", [value])
      : concat([
          text("0".repeat(Math.max(Math.min(numberOf(width) as number, MAX_ITEMS) - value.text.length, 0))),
          value,
        ]),
  "capitalize()": (value) =>
    recased(value, (content) => content.slice(0, 1).toUpperCase() + content.slice(1).toLowerCase()),
  "title()": (value) =>
    recased(value, (content) => content.toLowerCase().replace(/(?<!\p{L})\p{L}/gu, (first) => first.toUpperCase())),
});
