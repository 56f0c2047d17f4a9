import { dirname, relative, sep } from "node:path";
import { HOLES, memoize, variableKey } from "@joinlens/engine/base";
import type { Config } from "../config/config";
import { entryAt } from "../config/edit/patch";
import { CONFIG } from "../config/fields";
import { matchesGlobs } from "../config/globs";
import { parseYaml } from "../config/parse-yaml";
import { emptyAt, type YamlNode } from "../config/yaml-node";
import { withoutByteOrderMark } from "../documents/saved-text";

/** Where a variable stands in the config. */
export interface Placement {
  readonly name: string;
  /** Its key under `jobs`. Without one, it holds for all jobs. */
  readonly job?: string;
}

export const keysOf = ({ name, job }: Placement): string[] =>
  job === undefined ? ["variables", name] : ["jobs", job, "variables", name];

/** Words that say what part a table plays in a job, and not which table it is. */
const ROLE_WORDS = new Set(
  `a b base bucket catalog csv current data dataset delta dest destination df dim dir directory dst fact file filename
  filepath first folder from gcs hdfs in input inputs json key left location lookup main name new old out output parquet
  path paths prefix previous raw read right s3 second sink source sources src table tablename target tbl tgt to uri url
  view`.split(/\s+/),
);

/** These alone name what holds many tables. */
const CONTAINER = /^(?:\w+_)?(?:bucket|catalog)(?:_name)?$/;

const wordsOf = (name: string): string[] =>
  name
    .replace(/(?<=[a-z])(?=[A-Z])/g, "_")
    .toLowerCase()
    .split(/[_.-]+|(?<=[a-z]{2})\d+/)
    .filter((word) => !/^\d*$/.test(word));

/** A table's name around the variable's last place in it, or nothing where it has none. */
export function splitAtHole(name: string, table: string): { before: string; hole: string; after: string } | undefined {
  const found = [...table.matchAll(HOLES)].findLast(([hole]) => variableKey(hole.slice(2, -1)) === variableKey(name));
  if (!found) return undefined;
  const { 0: hole, index } = found;
  return { before: table.slice(0, index), hole, after: table.slice(index + hole.length) };
}

/** `argv.1` is another thing in each job, wherever it is used. */
export const isPositional = (name: string): boolean => /^argv\.\d+$/.test(name);

/** Partitions, wildcards and an extension do not tell which table a path is. */
const SAME_TABLE = /^(?:\/\w+=[^/]*|[/*])*(?:\.(?:parquet|csv|tsv|jsonl?|orc|avro|txt|gz))*$/;

/** Whether a name such as `source` or `input_path` picks this table. Another job would then mean another table by it. */
export function isRole(name: string, table: string): boolean {
  const rest = splitAtHole(name, table)?.after;
  const isGeneric = wordsOf(name).every((word) => ROLE_WORDS.has(word)) && !CONTAINER.test(variableKey(name));
  return isGeneric && rest !== undefined && SAME_TABLE.test(rest);
}

/** Whether it is a key of a parameter such as `source` or `inputs`, which each job is given for itself. */
export const isKeyOfRole = (name: string): boolean =>
  name.includes(".") && wordsOf(name.slice(0, name.indexOf("."))).every((word) => ROLE_WORDS.has(word));

const rootOf = memoize(
  ({ text, problems }: Config): YamlNode =>
    problems.some(({ fatal }) => fatal) ? emptyAt(0) : parseYaml(withoutByteOrderMark(text)),
);

/** Whether the config has the variable there, even as a blank. */
export const isListed = (placement: Placement, config: Config): boolean =>
  entryAt(rootOf(config), CONFIG.form, keysOf(placement)) !== undefined;

/** A file's path from the config's folder, with forward slashes. */
export const pathFrom = (config: Config, path: string): string =>
  relative(dirname(config.path), path).split(sep).join("/");

/** The glob of exactly one file. There is none for a file that no glob can reach. */
function globOf(entry: string, config: Config): string | undefined {
  const escaped = pathFrom(config, entry).replace(/[\\*?[\]]|^[!#]/g, "\\$&");
  // A bare name would also match in every folder below.
  const anchored = escaped.includes("/") ? escaped : `./${escaped}`;
  const spellings = [anchored, escaped, `./${escaped}`, `/${escaped}`];
  const glob = config.jobs.findLast((job) => spellings.includes(job.glob))?.glob ?? anchored;
  return matchesGlobs(entry, [glob], config) ? glob : undefined;
}

/** Where a job's variable goes: into a blank that `jobs` has for it, else under the job if it is its own, else to all. */
export function placementOf(name: string, entry: string, isOwn: boolean, config: Config): Placement {
  const listed = config.jobs.findLast(
    ({ glob }) => matchesGlobs(entry, [glob], config) && isListed({ name, job: glob }, config),
  );
  return { name, job: listed?.glob ?? (isOwn ? globOf(entry, config) : undefined) };
}
