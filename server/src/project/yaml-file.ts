import { dirname, join, relative, sep } from "node:path";
import { type Document, isNode, parseDocument, visit } from "yaml";
import type { Reader } from "./project-files";

/** In characters. */
const MAX_YAML_LENGTH = 4_000_000;
/** The library weighs each alias by those within it. */
const MAX_ALIASES = 10_000;
/** Of the folders under one that is searched. */
const MAX_FOLDERS = 5_000;
const MAX_FOLDER_DEPTH = 20;

export type Fields = Readonly<Record<string, unknown>>;

export const isFields = (data: unknown): data is Fields =>
  typeof data === "object" && data !== null && !Array.isArray(data);

// A project's files may hold anything, so each of these gives nothing for data of another shape.
export const fieldsOf = (data: unknown): Fields => (isFields(data) ? data : {});
export const listOf = (data: unknown): readonly unknown[] => (Array.isArray(data) ? data : []);
export const scalarOf = (data: unknown): string | undefined =>
  /^(?:string|number|boolean|bigint)$/.test(typeof data) ? String(data) : undefined;
export const scalarsOf = (data: unknown): string[] => listOf(data).flatMap((item) => scalarOf(item) ?? []);

/** The value at a path of keys. */
export const at = (data: unknown, ...keys: readonly string[]): unknown =>
  keys.reduce((inner, key) => (isFields(inner) && Object.hasOwn(inner, key) ? inner[key] : undefined), data);

/** With forward slashes on every system. */
export const pathFrom = (folder: string, path: string): string => relative(folder, path).split(sep).join("/");

/** The library's message may go on to quote the text, which may be a password that lacks its quotes. */
const causeOf = ({ message }: Error): string => `It is not valid YAML: ${message.replace(/: .*/s, "")}`;

/** Whether an alias stands within its own anchor. Such data has no end. */
function holdsItself(document: Document): boolean {
  let found = false;
  visit(document, {
    Alias(_, { source }, path) {
      found ||= path.some((outer) => isNode(outer) && outer.anchor === source);
    },
  });
  return found;
}

function parsed(path: string, text: string, reader: Reader): Fields {
  const fail = (cause: string, start = 0, end = start): Fields => {
    const span = { unit: { path, text }, start: Math.min(start, text.length), end: Math.min(end, text.length) };
    reader.problems.push({ path, message: `JoinLens takes no values from this file. ${cause}.`, span, fatal: false });
    return {};
  };
  if (text.length > MAX_YAML_LENGTH)
    return fail(`It is longer than the limit of ${MAX_YAML_LENGTH / 1e6} million characters`);
  const document = parseDocument(text, { merge: true, uniqueKeys: false, prettyErrors: false, logLevel: "silent" });
  const [error] = document.errors;
  if (error) return fail(causeOf(error), ...error.pos);
  if (text.includes("*") && holdsItself(document)) return fail("An alias stands within its own anchor");
  try {
    const data: unknown = document.toJS({ maxAliasCount: MAX_ALIASES });
    return data === null || isFields(data) ? fieldsOf(data) : fail("It must hold fields, as in `name: value`");
  } catch (thrown) {
    return fail(causeOf(thrown as Error));
  }
}

/** Nothing where there is no such file. One that is broken has no fields, and gives a problem. */
export const readYaml = (reader: Reader, path: string): Fields | undefined =>
  reader.derive(`yaml ${path}`, (own) => {
    const text = own.text(path);
    return text === undefined ? undefined : parsed(path, text, own);
  });

/** The nearest file of one of these names, in a folder or above it. */
export function fileAbove(reader: Reader, folder: string, names: readonly string[]): string | undefined {
  return reader.derive(`above ${names} ${folder}`, (own) => {
    const here = names.map((name) => join(folder, name)).find((path) => own.text(path) !== undefined);
    return here ?? (dirname(folder) === folder ? undefined : fileAbove(own, dirname(folder), names));
  });
}

/** The files beneath a folder, without hidden ones. */
export function filesUnder(reader: Reader, root: string): string[] {
  const files: string[] = [];
  const folders = [{ folder: root, depth: 0 }];
  for (const { folder, depth } of folders) {
    for (const { name, isFolder } of reader.entries(folder)) {
      if (name.startsWith(".")) continue;
      if (!isFolder) files.push(join(folder, name));
      else if (depth < MAX_FOLDER_DEPTH && folders.length < MAX_FOLDERS)
        folders.push({ folder: join(folder, name), depth: depth + 1 });
    }
  }
  return files;
}
