// What Spark learns from a table's connector as it plans a scan: its size, which filters lower that size, how the
// scan is split into tasks, and how its rows are partitioned. The rest of the engine asks a `TableSource`, and so a
// kind of table that differs in any of these is one class here.
import { type Assumption, assumed, code, MB, phrase, sameName } from "../base";
import type { Attribute, Scan } from "../logical";
import type { Settings } from "../spark";
import { tableFormat } from "./table-formats";
import type { TableStats } from "./table-stats";

/** What a source tells Spark's planner of its size. */
export type SourceSize =
  | { readonly kind: "bytes"; readonly bytes: bigint }
  /** The planner multiplies these by the nominal width of a row. */
  | { readonly kind: "rows"; readonly rows: bigint }
  /** Spark has no size for it, and takes `spark.sql.defaultSizeInBytes`. */
  | { readonly kind: "default"; readonly bytes: bigint; readonly cause: "not-analyzed" | "jdbc" }
  /** Spark has a size, which the config does not give. */
  | { readonly kind: "missing"; readonly field: "table" | "bytes"; readonly atLeast?: bigint };

/** A filter on `columns` is pushed into the scan, and leaves the share of `size` that its partitions hold. */
export interface Prunable {
  readonly columns: readonly Attribute[];
  readonly size: Extract<SourceSize, { kind: "bytes" | "missing" }>;
}

export interface Splits {
  /** The tasks that get rows. */
  readonly tasks: number | undefined;
  /** Where the tasks differ: how many of them are full, and the share of the rows that each of those reads. */
  readonly full?: { readonly tasks: number; readonly share: number };
  readonly assumptions?: readonly Assumption[];
}

/** Some files of one size, with their share of all the table's rows. */
export interface FileGroup {
  readonly files: number;
  readonly share: number;
}

export interface Buckets {
  readonly keys: readonly Attribute[];
  readonly count: number;
}

/** One scan's table under one action's settings. */
export interface TableSource {
  /** The size with no filter. */
  size(): SourceSize;
  /** The size of all its files, whatever Spark's catalog holds. */
  fileSize(): SourceSize;
  /** The scan's columns that choose a table partition. Another side's keys can prune by these at run time. */
  partitionColumns(): readonly Attribute[];
  /** Nothing where no filter lowers the planner's size. */
  prunable(): Prunable | undefined;
  /**
   * `parallelism` is the number of tasks that the cluster runs at once, and `share` what partition filters leave.
   * `groups` are the files that they leave, where the statistics count those.
   */
  splits(parallelism: number, share: number, groups?: readonly FileGroup[]): Splits;
  /** The hash partitioning that the scan's rows arrive in, if any. */
  buckets(): Buckets | undefined;
}

const MAX_LONG = 2n ** 63n - 1n;
/** Writers make a row group this large. */
const ROW_GROUP_BYTES = 128 * MB;

/** Files that are no more than this many times the mean are taken to be of one size. */
const UNEVEN_FILES = 1.1;

/** Spark packs the largest files first. `longest` is the most that one task reads of a file. */
function unevenSplits(
  groups: readonly { files: number; size: number }[],
  split: number,
  longest: number,
  openCost: number,
): Splits {
  const loads: { tasks: number; bytes: number }[] = [];
  let open = { tasks: 0, bytes: 0, cost: Infinity };
  let [counted, whole] = [0, 0];
  for (const group of groups.toSorted((a, b) => b.size - a.size)) {
    const { size } = group;
    let files = Math.round(counted + group.files) - Math.round(counted);
    counted += group.files;
    whole += files * size;
    if (size > split) loads.push({ tasks: files * Math.ceil(size / longest), bytes: Math.min(size, longest) });
    while (size <= split && files > 0) {
      if (open.cost + size > split) {
        open = { tasks: 1, bytes: 0, cost: 0 };
        loads.push(open);
      }
      const added = Math.min(files, 1 + Math.floor((split - open.cost - size) / (size + openCost || 1)));
      // Full tasks of these files are all alike, and so are counted in one step.
      const alike = open.cost === 0 ? Math.max(0, Math.floor(files / added) - 1) : 0;
      loads.push({ tasks: alike, bytes: added * size });
      open.bytes += added * size;
      open.cost += added * (size + openCost);
      files -= added * (alike + 1);
    }
  }
  const tasksWith = (least: number): number =>
    loads.reduce((sofar, { tasks, bytes }) => sofar + (bytes >= least ? tasks : 0), 0);
  const most = loads.reduce((sofar, { tasks, bytes }) => Math.max(sofar, tasks > 0 ? bytes : 0), 0);
  const full = Math.min(tasksWith(most / UNEVEN_FILES), Math.floor(whole / most));
  return { tasks: Math.max(1, tasksWith(0)), full: { tasks: full, share: most / whole } };
}

/** Files in a folder, read by their path or through Spark's catalog. */
class FileSource implements TableSource {
  constructor(
    protected readonly scan: Scan,
    protected readonly stats: TableStats | undefined,
    protected readonly settings: Settings,
  ) {}

  /** With the cost-based optimizer on, Spark counts an analysed table by its rows. */
  size(): SourceSize {
    const { scan, stats, settings } = this;
    const isCounted = scan.access === "catalog" && stats?.analyzed && settings.get("spark.sql.cbo.enabled");
    return isCounted && stats.rows !== undefined
      ? { kind: "rows", rows: BigInt(Math.round(stats.rows)) }
      : this.sizeInBytes();
  }

  /** Spark does not list the files of a partitioned table in its catalog, so only `ANALYZE TABLE` gives it a size. */
  protected sizeInBytes(): SourceSize {
    const { scan, stats } = this;
    if (scan.access !== "catalog" || !stats) return this.fileSize();
    const isPartitioned = (stats.partitionedBy?.length ?? 0) > 0;
    if (isPartitioned && stats.analyzed === false)
      return { kind: "default", bytes: this.decompressed(this.defaultBytes()), cause: "not-analyzed" };
    return (isPartitioned || stats.analyzed) && stats.bytes !== undefined
      ? { kind: "bytes", bytes: stats.bytes }
      : this.fileSize();
  }

  fileSize(): SourceSize {
    const { stats } = this;
    if (stats?.bytes !== undefined) return { kind: "bytes", bytes: this.decompressed(stats.bytes) };
    const atLeast = stats?.atLeast?.bytes;
    return { kind: "missing", field: stats ? "bytes" : "table", atLeast: atLeast && this.decompressed(atLeast) };
  }

  protected defaultBytes(): bigint {
    return this.settings.get("spark.sql.defaultSizeInBytes");
  }

  private decompressed(bytes: bigint): bigint {
    const factor = this.settings.get("spark.sql.sources.fileCompressionFactor");
    const result = factor === 1 ? bytes : BigInt(Math.floor(Math.min(Number(bytes) * factor, Number(MAX_LONG))));
    return result < MAX_LONG ? result : MAX_LONG;
  }

  partitionColumns(): readonly Attribute[] {
    const names = this.stats?.partitionedBy;
    return names ? this.scan.columns.filter((column) => names.some((name) => sameName(name, column.name))) : [];
  }

  /** A folder that is read by its path keeps its whole size under any filter. */
  prunable(): Prunable | undefined {
    return this.scan.access === "catalog" ? this.byPartitions() : undefined;
  }

  protected byPartitions(): Prunable | undefined {
    const [columns, bytes, atLeast] = [this.partitionColumns(), this.stats?.bytes, this.stats?.atLeast?.bytes];
    if (columns.length === 0 || (bytes ?? atLeast) === undefined) return undefined;
    return {
      columns,
      size: bytes === undefined ? { kind: "missing", field: "bytes", atLeast } : { kind: "bytes", bytes },
    };
  }

  /** Spark's `FilePartition` cuts large files at the split size, and packs small ones together up to it. */
  splits(parallelism: number, share: number, groups: readonly FileGroup[] = []): Splits {
    const { scan, settings } = this;
    const stats = this.stats?.bytes === undefined ? this.stats?.atLeast : this.stats;
    if (stats?.bytes === undefined) return { tasks: undefined };
    const bytes = Number(stats.bytes) * share;
    const counted = groups.reduce((sofar, { files }) => sofar + files, 0);
    const files = stats.files && Math.max(1, Math.round(counted || stats.files * share));
    const openCost = Number(settings.get("spark.sql.files.openCostInBytes"));
    const perCore = (bytes + (files ?? 1) * openCost) / parallelism;
    const split = Math.max(
      1,
      Math.min(Number(settings.get("spark.sql.files.maxPartitionBytes")), Math.max(openCost, perCore)),
    );
    if (!files) {
      const assumptions =
        bytes < 2 * ROW_GROUP_BYTES ? [assumed("background", phrase`${code(scan.table)} is in several files`)] : [];
      return { tasks: Math.max(1, Math.ceil(bytes / split)), assumptions };
    }
    const size = bytes / files;
    const longest = tableFormat(scan.format).splitsAnywhere ? split : Math.max(split, ROW_GROUP_BYTES);
    const sizes = groups.map((group) => ({
      files: group.files,
      size: (Number(stats.bytes) * group.share) / group.files,
    }));
    if (sizes.some((group) => group.size > size * UNEVEN_FILES)) return unevenSplits(sizes, split, longest, openCost);
    if (size <= split) {
      const each = Math.min(files, 1 + Math.floor((split - size) / (size + openCost || 1)));
      return { tasks: Math.ceil(files / each), full: { tasks: Math.floor(files / each), share: each / files } };
    }
    const piece = Math.min(size, longest);
    const full = { tasks: files * Math.floor(size / piece), share: piece / bytes };
    return { tasks: files * Math.ceil(size / piece), full };
  }

  /** Only the catalog knows of buckets. */
  buckets(): Buckets | undefined {
    const { scan, stats, settings } = this;
    const stated = stats?.bucketedBy;
    if (!stated || scan.access !== "catalog" || !settings.get("spark.sql.sources.bucketing.enabled")) return undefined;
    const keys = stated.columns.map((name) => scan.columns.find((column) => sameName(column.name, name)));
    return keys.length > 0 && keys.every((key) => key !== undefined) ? { keys, count: stated.buckets } : undefined;
  }
}

/** Delta, Iceberg and Hudi list their own files. So they have a size, and prune it, with or without the catalog. */
class ManifestSource extends FileSource {
  protected override sizeInBytes(): SourceSize {
    return this.fileSize();
  }

  override prunable(): Prunable | undefined {
    return this.byPartitions();
  }
}

class JdbcSource extends FileSource {
  protected override sizeInBytes(): SourceSize {
    return { kind: "default", bytes: this.defaultBytes(), cause: "jdbc" };
  }

  /** A JDBC reader's options choose its tasks, and those are not followed. */
  override splits(parallelism: number, share: number, groups?: readonly FileGroup[]): Splits {
    return this.scan.access === "jdbc" ? { tasks: undefined } : super.splits(parallelism, share, groups);
  }
}

const SOURCES = { files: FileSource, manifests: ManifestSource, jdbc: JdbcSource };

export const tableSource = (scan: Scan, stats: TableStats | undefined, settings: Settings): TableSource =>
  new SOURCES[scan.access === "jdbc" ? "jdbc" : tableFormat(scan.format).source](scan, stats, settings);
