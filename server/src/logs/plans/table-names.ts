// The forms in which a table's name may be kept. What does not fit them is left out, whatever it is.
import { withoutCredentials } from "@joinlens/engine/base";
import type { RunTable } from "../../runs";

const MAX_NAME = 1024;

const PART = String.raw`(?:[\p{L}\p{N}_$-]+|\x60[\p{L}\p{N}_$ -]+\x60|"[\p{L}\p{N}_$-]+"|\[[\p{L}\p{N}_$-]+\])`;
const DOTTED = new RegExp(String.raw`^${PART}(?:\.${PART}){0,4}$`, "u");

const FORMATS = new Set(
  "parquet orc csv json text avro xml binaryfile delta iceberg hudi hive jdbc kafka bigquery snowflake".split(" "),
);

export const formatOf = (word: string | undefined): string | undefined =>
  FORMATS.has(word?.toLowerCase() ?? "") ? word?.toLowerCase() : undefined;

const isDotted = (text: string): boolean => text.length <= MAX_NAME && DOTTED.test(text);

/** Code names the session's own catalog only rarely. */
export function catalogTable(text: string, format: string | undefined): RunTable | undefined {
  const name = text.replaceAll("`", "").replace(/^spark_catalog\./, "");
  return isDotted(text) ? { name, access: "catalog", format } : undefined;
}

/** A query in the place of a table has no name. */
export const jdbcTable = (name: string): RunTable | undefined =>
  isDotted(name) ? { name, access: "jdbc", format: "jdbc" } : undefined;

const URL_PARTS = /^(?:([a-z][a-z\d+.-]{0,20}):(?:\/\/([^/]*))?)?(\/.*)?$/is;
const HOST = /^[\w.-]*$/;
/** Elsewhere, what looks like a port may be the start of a password. */
const WITH_PORT = /^(?:hdfs|s?webhdfs|viewfs|alluxio|o3fs|ofs|maprfs)$/i;
/** Azure's container stands where others have a login. */
const CONTAINER = /^(?:abfs|wasb)s?$/i;
const FOLDER = /^(?:[\p{L}\p{M}\p{N}_.+~$* -]|%20)*$/u;
const PARTITION = /=|%3D/i;

/** Stands for a folder whose name is withheld or cut short. */
const ANY = "*";

/** A path without its login, query and partition folders. An odd folder, such as an e-mail address, is `*`. */
export function pathTable(printed: string, format: string | undefined, isOneOfSeveral = false): RunTable | undefined {
  if (printed.length > MAX_NAME) return undefined;
  const isCut = printed.endsWith("...");
  const url = withoutCredentials(printed);
  const [, scheme = "file", authority = "", path = ""] = URL_PARTS.exec(url.replace(/\?.*/s, "")) ?? [];
  const host = authority.replace(CONTAINER.test(scheme) ? /^[\w$-]+@/ : WITH_PORT.test(scheme) ? /:\d{1,5}$/ : "", "");
  // A login that is cut short has lost the `@` that tells it from a host.
  if (!HOST.test(host) || (path === "" && (isCut || host === ""))) return undefined;
  const folders = path.replace(/(?<=.)\/$/, "").split("/");
  const partition = folders.findIndex((folder) => PARTITION.test(folder));
  const kept = folders
    .slice(0, partition < 0 ? undefined : partition)
    .map((folder, at) => (FOLDER.test(folder) && !(isCut && at === folders.length - 1) ? folder : ANY));
  const root = scheme === "file" ? "" : `${scheme}:${authority ? `//${authority}` : ""}`;
  const name = root + kept.join("/").replaceAll("%20", " ");
  const isDoubtful = isOneOfSeveral || kept.includes(ANY) || url.includes("?");
  const isInexact = isDoubtful || partition >= 0;
  const isPart = partition >= 0 && !isDoubtful;
  const doubts = { ...(isInexact && { isInexact }), ...(isPart && { isPart }) };
  return name === "" ? undefined : { name, access: "path", format, ...doubts };
}
