import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { RefusedStatistics } from "../measurement";

const MAX_SCANNED_FILES = 1_000_000;

/** One Parquet file of a table. */
export interface DataFile {
  readonly path: string;
  /** The partition columns' values, outermost first. */
  readonly partition: ReadonlyMap<string, string | null>;
}

export const USE_THE_CELL = "Measure it with `joinlens stats script`.";
export const DELTA_LOG = "_delta_log";

const NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__";

/** The kind of table whose folder this is, where its own metadata and not the folder says which files are in it. */
function managedKind(folder: string): string | undefined {
  const has = (name: string): boolean => existsSync(join(folder, name));
  if (has(DELTA_LOG)) return "a Delta table";
  if (has(".hoodie")) return "a Hudi table";
  if (has("_spark_metadata")) return "a stream's output";
  const metadata = join(folder, "metadata");
  const isIceberg =
    has("metadata") &&
    statSync(metadata).isDirectory() &&
    readdirSync(metadata).some((name) => name.includes(".metadata.json"));
  return isIceberg ? "an Iceberg table" : undefined;
}

function refuseManaged(folder: string): void {
  const kind = managedKind(folder);
  if (!kind) return;
  const advice = existsSync(join(folder, DELTA_LOG)) ? "Scan that folder itself." : USE_THE_CELL;
  throw new RefusedStatistics(`${folder} is ${kind}, whose folder may hold files that are no longer in it. ${advice}`);
}

/** Spark's own rule for the files and folders that are no data. */
const isHidden = (name: string): boolean =>
  name.startsWith(".") || (name.startsWith("_") && !name.includes("=")) || name.endsWith("._COPYING_");

const unescaped = (text: string): string =>
  text.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));

function withFolder(partition: DataFile["partition"], name: string): DataFile["partition"] {
  const [, column, value] = /^([^=]+)=(.+)$/.exec(name) ?? [];
  if (column === undefined || value === undefined) return partition;
  return new Map([...partition, [unescaped(column), value === NULL_PARTITION ? null : unescaped(value)]]);
}

/** A file, or the data files below a folder. Each real folder is visited once. */
export function dataFiles(root: string): DataFile[] {
  const isFolder = statSync(root).isDirectory();
  // A single file is what it is, but part of a managed table is not.
  for (let folder = root; isFolder && /=|^data$/.test(basename(folder)); folder = dirname(folder))
    refuseManaged(dirname(folder));
  const files: DataFile[] = [];
  const visited = new Set<string>();
  const search = (folder: string, partition: DataFile["partition"]): void => {
    const real = realpathSync(folder);
    if (visited.has(real)) return;
    visited.add(real);
    refuseManaged(folder);
    for (const name of readdirSync(folder).sort()) {
      const path = join(folder, name);
      const entry = isHidden(name) ? undefined : statSync(path);
      if (entry?.isDirectory()) search(path, withFolder(partition, name));
      else if (entry?.isFile() && entry.size > 0 && files.push({ path, partition }) > MAX_SCANNED_FILES) {
        const limit = MAX_SCANNED_FILES.toLocaleString("en-US");
        throw new RefusedStatistics(`The folder holds more than the limit of ${limit} files. ${USE_THE_CELL}`);
      }
    }
  };
  if (!isFolder) return [{ path: root, partition: new Map() }];
  search(root, new Map());
  return files;
}
