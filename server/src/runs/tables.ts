// What a run's scans tell of its tables. A scan's figure is the table's only where nothing was skipped, and is else a
// lower bound. One that may count a row twice, or rows of other paths, is neither and is left out.
import { groupBy, memoize, sameName } from "@joinlens/engine/base";
import { type TableSize, tableFormat, tableId } from "@joinlens/engine/catalog";
import { type DataType, parseDataType } from "@joinlens/engine/spark";
import { sum } from "./figures";
import type { RunExpr, RunOperator, RunPlan, RunTable, ScanOperator } from "./plan";
import type { ExecutedStage, Execution, SparkRun } from "./run";

export interface LearntColumn {
  readonly name: string;
  readonly type: DataType | undefined;
}

/** Its `rows`, `bytes` and `files` are those of the whole table. */
export interface LearntTable extends Pick<RunTable, "name" | "access" | "format" | "location">, TableSize {
  /** Each of its scans read other paths too, or has a name that is cut short. So there are no figures. */
  readonly isInexact: boolean;
  /** One of its scans named partition folders, or several paths. */
  readonly hasPartScans: boolean;
  /** Only those that the run names. */
  readonly columns: readonly LearntColumn[];
  readonly partitionedBy: readonly string[];
  /** For the figures that no scan saw whole. */
  readonly atLeast: TableSize;
  /** The run wrote it between two of its scans. The figures are those of the later. */
  readonly isRewritten: boolean;
  /** The scans of the table as the figures describe it. One beneath a cache has no count that tells if it gave every row. */
  readonly scans: ReadonlyMap<ScanOperator, { readonly mayGiveAll: boolean }>;
}

interface Figure {
  readonly amount: number;
  readonly isWhole: boolean;
}

/** One scan, and what it counted. */
interface Reading {
  readonly scan: ScanOperator;
  readonly table: RunTable;
  /** Rises with each write to the table. A scan that tells no figures has -1. */
  readonly version: number;
  /** It stands beneath a cache that an earlier query has filled. */
  readonly isRepeated?: boolean;
  readonly rows?: Figure;
  readonly bytes?: Figure;
  readonly files?: Figure;
}

/** The operators above each, as far as they run in its tasks. The exchange that takes their rows is the last. */
function pipelinesOf({ operators }: RunPlan): Map<RunOperator, readonly RunOperator[]> {
  const readers = new Map(operators.flatMap((reader) => reader.children.map((child) => [child, reader] as const)));
  const above = (scan: RunOperator): RunOperator[] => {
    const pipeline: RunOperator[] = [];
    for (let reader = readers.get(scan); reader; reader = readers.get(reader)) {
      pipeline.push(reader);
      if (reader.kind === "exchange" || reader.kind === "broadcast") break;
    }
    return pipeline;
  };
  return new Map(operators.flatMap((operator) => (operator.kind === "scan" ? [[operator, above(operator)]] : [])));
}

/** Dynamic pruning that Spark has given up is left as a filter on no column. */
const selecting = (filters: readonly RunExpr[]): RunExpr[] =>
  filters.filter(({ columns, functions }) => columns.length > 0 || functions[0] !== "dynamicpruningexpression");

export const isNullCheck = ({ functions }: RunExpr): boolean => functions.length === 1 && functions[0] === "isnotnull";

const isPhoton = ({ name }: RunOperator): boolean => name.startsWith("Photon");

/** Tasks that are packed with equally many files have at least this share of the largest one's rows, on average. */
const EVEN_FILES = 0.8;

/** A file of nothing but NULLs is skipped whole, which leaves its task empty or short of rows. */
function readsEveryFile({ metrics: { filesRead = Infinity } }: ScanOperator, tasks: readonly number[]): boolean {
  if (tasks.filter(Boolean).length >= filesRead) return true;
  const perFile = tasks.reduce((most, rows) => Math.max(most, rows), 0) / Math.ceil(filesRead / tasks.length);
  return perFile > 0 && sum(tasks) >= EVEN_FILES * perFile * filesRead;
}

/**
 * Whether no data filter has skipped a file or a row group. `IS NOT NULL` skips only those that hold nothing but NULLs.
 * Within a file, some of those NULLs would reach the filter above the scan. Photon and the formats that are read row by
 * row filter within the scan, so there that shows nothing.
 */
function skipsNothing(scan: ScanOperator, pipeline: readonly RunOperator[], tasks: readonly number[]): boolean {
  const filters = selecting(scan.dataFilters);
  if (filters.length === 0) return true;
  if (!filters.every(isNullCheck) || isPhoton(scan) || !isColumnar(scan)) return false;
  const next = pipeline.find(({ kind }) => kind !== "wrapper");
  const kept = next?.kind === "filter" ? next.metrics.outputRows : undefined;
  return kept !== undefined && kept === scan.metrics.outputRows && readsEveryFile(scan, tasks);
}

const isColumnar = ({ table }: ScanOperator): boolean => !!table?.format && tableFormat(table.format).prunesFields;

const readsAllFirst = ({ kind, name }: RunOperator): boolean =>
  kind === "sort" || kind === "exchange" || kind === "broadcast" || /^TakeOrdered|Top[KN]$/.test(name);

/** A limit stops its input, and so does a merge join whose other side has ended. */
function mayStopEarly(pipeline: readonly RunOperator[], { call }: Execution): boolean {
  const stops = (operator: RunOperator): boolean =>
    !readsAllFirst(operator) &&
    (operator.kind === "limit" || (operator.kind === "join" && operator.strategy === "SortMergeJoin"));
  const first = pipeline.find((operator) => stops(operator) || readsAllFirst(operator));
  if (first && stops(first)) return true;
  const isLastStage = !pipeline.some(({ kind }) => kind === "exchange" || kind === "broadcast");
  const isLimited = pipeline.some((it) => it.kind === "limit" && stops(it));
  // These run only some of the last stage's tasks, as a stage of their own.
  return isLastStage && (isLimited || call?.method === "tail" || call?.method === "toLocalIterator");
}

const isComplete = ({ status, tasks, taskCount }: ExecutedStage): boolean =>
  status === "succeeded" && tasks.rows.length === taskCount;

/**
 * The rows are counted stage by stage, since the scan's own total counts a row again where a sort samples its input,
 * or where a stage is run again.
 */
function rowsRead(scan: ScanOperator, pipeline: readonly RunOperator[], execution: Execution) {
  // Each task of a cartesian product reads a partition of either side again.
  if (pipeline.some((operator) => operator.kind === "join" && operator.strategy === "CartesianProduct"))
    return undefined;
  const counts = execution.stages.flatMap((stage) =>
    stage.inputs
      .filter(({ operator }) => operator === scan)
      .map(({ rows }) => ({ amount: sum(rows), isWhole: isComplete(stage), tasks: rows })),
  );
  const most = largest(counts);
  return most && { ...most, isWhole: most.isWhole && !mayStopEarly(pipeline, execution) };
}

/** What the planner prints where it has no size is the largest long, or a product of such. */
const NO_SIZE = 2 ** 60;

/** A database, a connector or a V2 source may filter, limit or aggregate for itself. */
function isOpaque({ name, table, metrics }: ScanOperator): boolean {
  const readsFiles = table?.access === "path" || !!table?.location || table?.format === "hive" || !!metrics.fileBytes;
  return !readsFiles || name.includes("BatchScan");
}

/** A test of `_metadata` drops files as they are listed. Its fields are the columns of a scan that have no name. */
function testsFiles({ columns, dataFilters }: ScanOperator): boolean {
  const ofFiles = new Set(columns.flatMap(({ name, id }) => (name === undefined || isGenerated(name) ? id : [])));
  return dataFilters.some((test) => test.columns.some(({ id }) => ofFiles.has(id)));
}

function figuresOf(scan: ScanOperator, pipeline: readonly RunOperator[], execution: Execution) {
  const { fileBytes, filesRead, plannerBytes = NO_SIZE } = scan.metrics;
  const isPruned =
    isOpaque(scan) || !!scan.table?.isPart || selecting(scan.partitionFilters).length > 0 || testsFiles(scan);
  const rows = rowsRead(scan, pipeline, execution);
  const isFiltered = !skipsNothing(scan, pipeline, rows?.tasks ?? []);
  // A table that lists its own files leaves out those that a filter or a limit does not need.
  const choosesFiles = tableFormat(scan.table?.format).source === "manifests";
  const hasAllFiles = !isPruned && !(choosesFiles && (isFiltered || mayStopEarly(pipeline, execution)));
  const ofFiles = (amount: number | undefined): Figure | undefined =>
    amount ? { amount, isWhole: hasAllFiles } : undefined;
  return {
    rows: rows && { amount: rows.amount, isWhole: rows.isWhole && !isPruned && !isFiltered },
    bytes: ofFiles(fileBytes ?? (plannerBytes < NO_SIZE ? plannerBytes : undefined)),
    files: ofFiles(filesRead),
  };
}

/** A whole count that another scan has passed was not whole, as where a reader's option picks some files. */
function largest<Kind extends Figure>(figures: readonly (Kind | undefined)[]): Kind | undefined {
  const known = figures.filter((figure) => figure !== undefined);
  return known.sort((a, b) => b.amount - a.amount || Number(b.isWhole) - Number(a.isWhole))[0];
}

/** Delta reads its own log with Spark. */
const isMetadata = ({ name }: RunTable): boolean => /\/_(?:delta_log|spark_metadata)(?:\/|$)/.test(name);

const isTold = ({ isInexact, isPart }: RunTable): boolean => !isInexact || !!isPart;

const idsOf = ({ name, location }: RunTable): string[] => [name, location ?? []].flat().map(tableId);

function readingsOf({ executions }: SparkRun): Reading[] {
  const writes = new Map<string, number>();
  const readings: Reading[] = [];
  for (const execution of executions) {
    const { plan } = execution;
    if (!plan) continue;
    for (const [scan, pipeline] of pipelinesOf(plan)) {
      if (scan.kind !== "scan" || !scan.table || isMetadata(scan.table)) continue;
      const { table } = scan;
      const figures = figuresOf(scan, pipeline, execution);
      // A cache shows the scan that filled it again, however the table has changed since.
      const isRepeated = !figures.rows && pipeline.some(({ kind }) => kind === "cache");
      const version = Math.max(...idsOf(table).map((id) => writes.get(id) ?? 0));
      if (!isTold(table)) readings.push({ scan, table, version: -1 });
      else readings.push(isRepeated ? { scan, table, version: -1, isRepeated } : { scan, table, version, ...figures });
    }
    const written = plan.operators.flatMap((it) => (it.kind === "write" && it.table ? idsOf(it.table) : []));
    for (const id of written) writes.set(id, readings.length);
  }
  return readings;
}

/** To infer a schema, Spark first reads the files of a CSV or JSON table as lines of text. */
function withoutInference(readings: readonly Reading[]): Reading[] {
  const parsed = new Set(
    readings.flatMap(({ table }) => (/^(?:csv|json)$/.test(table.format ?? "") ? table.name : [])),
  );
  const isParsed = (name: string): boolean => parsed.has(name) || parsed.has(name.replace(/\/[^/]*$/, ""));
  return readings.filter(({ table }) => table.format !== "text" || !isParsed(table.name));
}

/** A scan reads only the fields of a struct that the query needs, and prints its type without the others. */
function wholeType(text: string | undefined): DataType | undefined {
  return text === undefined || /\bstruct</i.test(text) ? undefined : parseDataType(text);
}

function columnsOf(scans: readonly ScanOperator[]): LearntColumn[] {
  const named = scans.flatMap(({ allColumns = [], columns }) => [
    ...allColumns.map((name) => ({ name, type: undefined })),
    ...columns.flatMap(({ name, type }) => (name === undefined || isGenerated(name) ? [] : { name, type })),
  ]);
  return groupBy<{ name: string; type: string | undefined }>(named, ({ name }) => name.toLowerCase()).map((same) => ({
    name: same[0].name,
    type: wholeType(same.findLast(({ type }) => type !== undefined)?.type),
  }));
}

/** Spark and Delta add these to a scan for their own use. */
const isGenerated = (name: string): boolean =>
  /^(?:_metadata|_tmp_metadata_\w+|_{1,2}(?:delta|databricks)_internal_\w+)$/.test(name);

function learntFrom(readings: readonly Reading[]): LearntTable {
  const version = readings.reduce((latest, reading) => Math.max(latest, reading.version), -1);
  const latest = readings.filter((reading) => reading.version === version);
  const [rows, bytes, files] = (["rows", "bytes", "files"] as const).map((field) =>
    largest(latest.map((reading) => reading[field])),
  );
  const sizeOf = (isWhole: boolean): TableSize => {
    // A zero may only mean that the metric was not recorded.
    const amountOf = (figure: Figure | undefined): number | undefined =>
      figure?.isWhole === isWhole && figure.amount > 0 ? Math.round(figure.amount) : undefined;
    const size = amountOf(bytes);
    return { rows: amountOf(rows), bytes: size === undefined ? undefined : BigInt(size), files: amountOf(files) };
  };
  const scans = readings.map(({ scan }) => scan);
  const columns = columnsOf(scans);
  const partitions = scans.flatMap((scan) => scan.columns.filter(({ isPartition }) => isPartition));
  const isRewritten = readings.some((reading) => reading.version >= 0 && reading.version < version);
  const current = readings.filter((reading) => reading.version === version || (reading.isRepeated && !isRewritten));
  const mayGiveAll = ({ rows: own, isRepeated }: Reading): boolean =>
    !!rows?.isWhole && (isRepeated || own?.amount === rows.amount);
  const { name, access, format, location } = (latest.at(-1) as Reading).table;
  return {
    name,
    access,
    format,
    location,
    isInexact: !readings.some(({ table }) => isTold(table)),
    hasPartScans: readings.some(({ table }) => table.isInexact),
    columns,
    partitionedBy: columns.flatMap(({ name }) => (partitions.some((it) => sameName(it.name ?? "", name)) ? name : [])),
    ...sizeOf(true),
    atLeast: sizeOf(false),
    isRewritten,
    scans: new Map(current.map((reading) => [reading.scan, { mayGiveAll: mayGiveAll(reading) }])),
  };
}

/** The tables that a run reads, in the order of their first scans. */
export const tablesOf = memoize((run: SparkRun): readonly LearntTable[] =>
  groupBy(withoutInference(readingsOf(run)), ({ table }) => tableId(table.name)).map(learntFrom),
);
