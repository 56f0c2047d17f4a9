// Spark's operators as it prints them, before anything is taken out. Nothing here may leave this folder.
import { type OperatorMetrics, type RunOperator, UnreadableRun } from "../../runs";

/** One operator of an event log's tree or of a pasted plan. A reused one is one object with several parents. */
export interface PrintedNode {
  readonly name: OperatorName;
  /** What follows the name in Spark's one-line form. */
  readonly text: string;
  /** What is given apart from the text, and whole: a scan's metadata, or the fields of the formatted mode. */
  readonly fields: Readonly<Record<string, string | undefined>>;
  readonly children: PrintedNode[];
  readonly subqueries: PrintedNode[];
  readonly metrics: OperatorMetrics;
}

export interface OperatorName {
  readonly kind: RunOperator["kind"];
  /** As it is printed, but only where it is a listed name. */
  readonly shown: string;
  /** Without the vendor's prefix and suffix. */
  readonly base: string;
}

const NAMES: Readonly<Record<RunOperator["kind"], string>> = {
  scan: `Scan FileScan FileGpuScan BatchScan MicroBatchScan ScanV2 DataSourceV2Scan HiveTableScan NativeScan JsonScan
    FileSourceScan LocalTableScan Range`,
  join: `SortMergeJoin ShuffledHashJoin ShuffledSymmetricHashJoin ShuffledAsymmetricHashJoin HashJoin BroadcastHashJoin
    BroadcastNestedLoopJoin CartesianProduct`,
  exchange: "Exchange ShuffleExchange ShuffleExchangeSink",
  broadcast: "BroadcastExchange",
  "shuffle-read": "AQEShuffleRead CustomShuffleReader",
  project: "Project",
  filter: "Filter",
  aggregate:
    "HashAggregate ObjectHashAggregate SortAggregate FlushableHashAggregate RegularHashAggregate Agg GroupingAgg",
  window: `Window RunningWindowFunction RunningWindow BatchedBoundedWindow CachedDoublePassWindow WindowInPandas
    ArrowWindowPython`,
  sort: "Sort",
  "map-groups": `FlatMapGroupsInPandas FlatMapGroupsInArrow FlatMapCoGroupsInPandas FlatMapCoGroupsInArrow
    AggregateInPandas ArrowAggregatePython`,
  coalesce: "Coalesce",
  write: `InsertIntoHadoopFsRelationCommand InsertIntoHiveTable InsertIntoHiveDirCommand InsertIntoDataSourceCommand
    InsertIntoDataSourceDirCommand SaveIntoDataSourceCommand SaveAsV1TableCommand CreateDataSourceTableAsSelectCommand
    CreateHiveTableAsSelectCommand OptimizedCreateHiveTableAsSelectCommand CreateTableAsSelect ReplaceTableAsSelect
    AtomicCreateTableAsSelect AtomicReplaceTableAsSelect AppendData AppendDataExecV1 OverwriteByExpression
    OverwriteByExpressionExecV1 OverwritePartitionsDynamic ReplaceData WriteDelta WriteToDataSourceV2
    WriteIntoDeltaCommand MergeIntoCommand MergeIntoCommandEdge`,
  cache: "InMemoryTableScan",
  reuse: "ReusedExchange",
  union: "Union",
  limit: "CollectLimit CollectTail GlobalLimit LocalLimit Limit TakeOrderedAndProject TopK TopN",
  generate: "Generate",
  expand: "Expand",
  sample: "Sample",
  python:
    "BatchEvalPython ArrowEvalPython BatchEvalPythonUDTF ArrowEvalPythonUDTF MapInPandas MapInArrow PythonMapInArrow",
  empty: "EmptyRelation",
  wrapper: `AdaptiveSparkPlan WholeStageCodegen InputAdapter InputIterator ShuffleQueryStage BroadcastQueryStage
    ResultQueryStage TableCacheQueryStage LogicalQueryStage InMemoryRelation ColumnarToRow RowToColumnar ToRow
    SparkToColumnar SparkRowToColumnar Subquery SubqueryBroadcast SubqueryAdaptiveBroadcast ReusedSubquery WriteFiles
    CollectMetrics ResultStage ShuffleMapStage ShuffleExchangeSource Adapter CoalesceBatches ResizeBatches AppendBatches
    ShuffleCoalesce SinkPlaceHolder ParquetWriter WriteStage GenerateBloomFilter DeltaInvariantChecker CommandResult`,
  other: `WindowGroupLimit SerializeFromObject DeserializeToObject MapElements MapPartitions MapGroups CoGroup
    AppendColumns AppendColumnsWithObject MergeRows Join CreateViewCommand`,
};

const KINDS = new Map(
  Object.entries(NAMES).flatMap(([kind, names]) =>
    names.split(/\s+/).map((name) => [name, kind as RunOperator["kind"]] as const),
  ),
);

/** Photon, RAPIDS, Comet and Gluten put their own names around Spark's. */
const VENDOR = /^(?:Photon|Gpu(?:File(?=Gpu))?)?(?:Gpu|Comet|Velox)?(?:Columnar(?!ToRow))?|(?:Exec)?(?:Transformer)?$/g;

const UNKNOWN: OperatorName = { kind: "other", shown: "Unknown", base: "Unknown" };

/** Spark marks an operator that lacks an input with `!`, and one that is not resolved with `'`. */
const HEAD = /^[!']?(?:Execute )?([A-Za-z][A-Za-z\d]{0,60})/;

/** RAPIDS ends a line with an id for its debugging, and Comet starts a scan's with the kind of reader. */
function withoutVendorParts(text: string, shown: string): string {
  if (shown.startsWith("Gpu")) return text.replace(/,? \[loreId=\d+\]$/, "");
  return shown.startsWith("Comet") ? text.replace(/^: ?|^\[native_\w+\] /, "") : text;
}

/** A cache with a name, as `CACHE TABLE` makes, is printed under that. */
const NAMED_CACHE = /^Scan In-memory table (?:`[^`]*`|[^\s`])*/;

/** Splits an operator's line. In a pasted plan a literal can pass for a line, so only a listed name is kept. */
export function splitName(printed: string): { readonly name: OperatorName; readonly text: string } {
  const line = printed.replace(NAMED_CACHE, "InMemoryTableScan");
  const [head = "", shown = ""] = HEAD.exec(line) ?? [];
  const base = KINDS.has(shown) ? shown : shown.replace(VENDOR, "");
  const kind = KINDS.get(base);
  return {
    name: kind ? { kind, shown, base } : UNKNOWN,
    text: withoutVendorParts(line.slice(head.length).trim(), shown),
  };
}

/** EMR builds its Bloom filters in a subquery of another name. */
export const isSubquery = ({ base }: OperatorName): boolean =>
  base.includes("Subquery") || base === "GenerateBloomFilter";

export const inputsOfNode = (node: PrintedNode): readonly PrintedNode[] =>
  node.subqueries.length > 0 ? [...node.children, ...node.subqueries] : node.children;

/** The inputs that an operator must have. A command may have none. */
export function fewestInputs({ kind, base }: OperatorName): number {
  if (kind === "join" || kind === "union") return 2;
  const mayBeLeaf = ["scan", "reuse", "cache", "empty", "write", "other"].includes(kind);
  return mayBeLeaf || ["ReusedSubquery", "CommandResult", "InMemoryRelation"].includes(base) ? 0 : 1;
}

/** Photon's reused exchange lies beneath six. */
const MAX_WRAPPERS = 20;

/** The exchange or broadcast whose rows a node hands on unchanged. */
export function exchangeNodeAt(start: PrintedNode | undefined): PrintedNode | undefined {
  let node = start;
  for (let step = 0; node && step < MAX_WRAPPERS; step++, node = node.children[0]) {
    const { kind } = node.name;
    if (kind === "exchange" || kind === "broadcast") return node;
    if (kind !== "wrapper" && kind !== "reuse" && kind !== "shuffle-read") break;
  }
  return undefined;
}

/** Spark itself takes minutes to plan a tenth of this. */
const MAX_OPERATORS = 200_000;

export function checkOperatorCount(count: number): void {
  if (count > MAX_OPERATORS) throw new UnreadableRun("It has more than the limit of 200,000 operators for a plan.");
}
