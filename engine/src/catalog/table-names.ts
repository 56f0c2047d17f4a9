import { HOLES, holeLabel, withoutCredentials } from "../base";

const isPath = (name: string): boolean => name.includes("/");

/** Two keys of the config differ only if these do: names lose their case and backticks, and paths their credentials and spare slashes. */
export function normalName(name: string): string {
  const trimmed = withoutCredentials(name.trim());
  if (!isPath(trimmed)) return trimmed.replaceAll("`", "").toLowerCase();
  return trimmed
    .replace(/^s3[an]:/, "s3:")
    .replace(/(?<=[^:/])\/+/g, "/")
    .replace(/(?<=.)\/$/, "");
}

/** The last part of a file source's glob that only picks all the data files of a folder. */
const ALL_FILES = /(?<=[^/])\/\*(?:\.(?:parquet|orc|avro))?$/;

/**
 * Equal for spellings of one table that an ordinary cluster reads alike: with or without the session's own catalog or
 * the default file system, and by either of a store's schemes.
 */
export function tableId(name: string): string {
  const normal = normalName(name);
  if (!isPath(normal))
    return normal.replace(/^(?:spark_catalog|hive_metastore)\.(?=.*\.)/, "").replace(/^default\.(?!.*\.)/, "");
  return pathId(normal).replace(ALL_FILES, "");
}

function pathId(normal: string): string {
  return normal
    .replace(/^[a-z\d]+:/i, (scheme) => scheme.toLowerCase())
    .replace(/^(abfs|wasb)s:/, "$1:")
    .replace(/^(?:dbfs:\/*|hdfs:\/(?:\/\/)?(?!\/))/, "/")
    .replace(/^file:\/+/, "file:/")
    .replace(/(?<=^|\/)(?:\.\/)+/g, "");
}

const partsOf = (name: string): string[] => name.split(/\.(?![^${]*\})/);

/** A catalog table's name as the session resolves it. `namespace` is what `USE` chose: a database, perhaps after its catalog. */
export function qualifiedName(name: string, namespace: string | undefined): string {
  // A name that starts with an unknown part may hold its own database.
  if (namespace === undefined || isPath(name) || holeLabel(name) !== undefined) return name;
  if (isGlobalView(name)) return name;
  const { length } = partsOf(name);
  return [...partsOf(namespace).slice(0, length === 1 ? undefined : length === 2 ? -1 : 0), name].join(".");
}

/** The namespace after `USE CATALOG used`, or after `USE used`, which stays in the current catalog. */
export function namespaceAfter(current: string | undefined, used: string, of: "catalog" | "database"): string {
  if (of === "catalog") return `${used}.default`;
  return partsOf(used).length > 1 ? used : [...partsOf(current ?? "").slice(0, -1), used].join(".");
}

/**
 * Gives each name the one that stands for its table. `sales.orders` is `main.sales.orders` where no other catalog's is
 * among them, which is also how the config's entry is found.
 */
export function oneNameEach(names: Iterable<string>): Map<string, string> {
  const byId = new Map<string, string>();
  const ids = new Map([...names].map((name) => [name, tableId(name)]));
  for (const [name, id] of ids) if (!byId.has(id)) byId.set(id, name);
  const longer = new Map<string, string[]>();
  for (const id of byId.keys()) {
    const [, ...rest] = isPath(id) ? [] : partsOf(id);
    if (rest.length === 2) longer.set(rest.join("."), [...(longer.get(rest.join(".")) ?? []), id]);
  }
  const fullest = (id: string): string => {
    const [only = id, another] = longer.get(id) ?? [];
    return another === undefined ? only : id;
  };
  return new Map([...ids].map(([name, id]) => [name, byId.get(fullest(id)) as string]));
}

/** Whether `text` is the `pieces` in order, with anything between them. */
function fitsPieces(text: string, pieces: readonly string[]): boolean {
  const [first = "", ...others] = pieces;
  const last = others.pop() ?? "";
  let position = text.startsWith(first) ? first.length : -1;
  for (const piece of others) {
    const found = position < 0 ? -1 : text.indexOf(piece, position);
    position = found < 0 ? -1 : found + piece.length;
  }
  return position >= 0 && text.endsWith(last) && text.length - last.length >= position;
}

/** Whether a config key with `*` in it covers this path. */
export const globCovers = (key: string, name: string): boolean =>
  key.includes("*") && fitsPieces(name, key.split(/\*+/));

/** Whether `name` could be the table `key`, once its unknown parts or its catalog and database are filled in. */
export function couldBe(key: string, name: string): boolean {
  const pieces = name.split(HOLES);
  if (pieces.length === 1)
    return !isPath(name) && !isPath(key) && (key.endsWith(`.${name}`) || name.endsWith(`.${key}`));
  if (!pieces.some((piece) => /[\p{L}\p{N}]/u.test(piece))) return false;
  // `${catalog}.sales.orders` may be listed without its catalog, and `${root}/orders` without its root.
  return fitsPieces(key, pieces) || (pieces[0] === "" && fitsPieces(`${isPath(name) ? "/" : "."}${key}`, pieces));
}

/** Spark resolves a path against the default file system, and a relative one against a folder of the user's. */
const onDefaultFileSystem = (path: string): string => pathId(normalName(path)).replace(/^(?:file:|hdfs:\/\/[^/]*)/, "");

/** `/day=2026-06-01` and all that follows it. */
const PARTITION_FOLDERS = /\/[^/=]+=.*$/;

/** Stands for any partition folders of a path. */
export const partitionsOf = (path: string): string => `${path}/*=*`;

/** A glob's `*`, `?`, `[0-9]` and `{a,b}`, and an unknown part of a name. */
const WILDCARDS = /\$?\{[^}]*\}|\[[^\]]*\]|[*?]+/;

/**
 * Whether code that reads `name` may be what a run recorded. Spark records a path in full, and a glob by the first path
 * that it found.
 */
export function mayRead(name: string, recorded: string): boolean {
  if (!isPath(recorded)) return couldBe(normalName(recorded), name);
  const inFolders = PARTITION_FOLDERS.test(recorded);
  const [path = "", full = ""] = [name, recorded]
    .map(onDefaultFileSystem)
    .map((it) => (inFolders ? it.replace(PARTITION_FOLDERS, "") : it));
  const [own = "", ...others] = path.replace(/^(?:\.\.\/)+/, "").split(WILDCARDS);
  if (![own, ...others].some((piece) => /[\p{L}\p{N}]/u.test(piece))) return false;
  const isRelative = own !== "" && !/^(?:\/|[a-z\d]+:)/i.test(own);
  const pieces = isRelative ? ["", `/${own}`, ...others] : [own, ...others];
  return pieces.length === 1 ? own === full : fitsPieces(full, pieces);
}

/** The database of the global temp views. It belongs to a running application, and to no catalog. */
export const GLOBAL_TEMP = "global_temp";

export const isGlobalView = (name: string): boolean => name.toLowerCase().startsWith(`${GLOBAL_TEMP}.`);
