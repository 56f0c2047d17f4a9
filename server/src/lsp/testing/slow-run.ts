// A job and the event logs of its runs, for the server's tests and the editor's.
import {
  EventLog,
  exchange,
  join,
  node,
  type PlanNode,
  ROWS,
  scan,
  type Task,
  type Update,
} from "../../logs/testing/event-log";

export const JOB = `from pyspark.sql import SparkSession
from pyspark.sql import functions as F

spark = SparkSession.builder.getOrCreate()
orders = spark.table("shop.orders")
buyers = spark.table("shop.buyers")

named = orders.join(buyers, "buyer_id", "left")
spend = named.groupBy("buyer_id", "name").agg(F.sum("cents"))
spend.write.saveAsTable("reports.spend")
`;

export const WINDOW_JOB = `from pyspark.sql import Window
from pyspark.sql import functions as F

orders = spark.table("shop.orders")
ranked = orders.withColumn("place", F.rank().over(Window.partitionBy("buyer_id").orderBy("cents")))
ranked.write.saveAsTable("reports.ranked")
`;

const PARTITIONS = 200;
const HOT_PARTITION = 17;
const BUYERS = 400_000;
/** Each partition has so many orders, give or take a tenth. One has the hot buyer's besides. */
const USUAL_ORDERS = 2e6;

const secondsFor = (rows: number) => rows / 200_000;

const ordersByTask = (hot: number) =>
  Array.from({ length: PARTITIONS }, (_, at) => USUAL_ORDERS + ((at % 5) - 2) * 1e5 + (at === HOT_PARTITION ? hot : 0));

const sorted = (key: string, child: PlanNode) => node(`Sort [${key} ASC NULLS FIRST], false, 0`, [child]);

/** The whole plan of a `saveAsTable`, under AQE. */
function saving(table: string, columns: string, query: PlanNode): PlanNode {
  const path = `file:/warehouse/reports.db/${table}`;
  const target = `\`spark_catalog\`.\`reports\`.\`${table}\`, org.apache.spark.sql.execution.datasources.InMemoryFileIndex(${path})`;
  const name = "Execute InsertIntoHadoopFsRelationCommand";
  const write = node(`${name} ${path}, false, Parquet, [path=${path}], Append, ${target}, [${columns}]`, [
    node("WriteFiles", [query]),
  ]);
  return node("AdaptiveSparkPlan isFinalPlan=true", [{ ...write, nodeName: name }]);
}

/** Reads a table into its shuffle in even tasks. A row takes 40 bytes in files and in memory, and 10 in the shuffle. */
function read(log: EventLog, execution: number, id: number, shuffle: PlanNode, rows: number, tasks: number) {
  const [table] = shuffle.children[0].nodeName.startsWith("Scan") ? shuffle.children : shuffle.children[0].children;
  const updates: Update[] = [
    [table, ROWS, rows / tasks],
    [shuffle, "shuffle records written", rows / tasks],
    [shuffle, "shuffle bytes written", (rows / tasks) * 10],
    [shuffle, "data size", (rows / tasks) * 40],
  ];
  log.driverUpdates(execution, [table, "number of files read", tasks], [table, "size of files read", rows * 40]);
  log.stage({ id, execution, tasks: Array(tasks).fill({ updates, seconds: secondsFor(rows / tasks) }) });
}

const sum = (amounts: number[]) => amounts.reduce((a, b) => a + b);

interface JoinRun {
  /** The hot buyer's orders, for each time that the join runs. */
  hot?: number[];
  /** The error of the hot buyer's task. */
  error?: string;
}

/** `JOB`'s run. By default its largest task joins 60M orders in 5 minutes, and the median one 2M. */
export function joinLog({ hot = [58e6], error }: JoinRun = {}): string {
  const log = new EventLog();
  for (const [execution, hotOrders] of hot.entries()) {
    const [left, right] = ["buyer_id#1L", "buyer_id#3L"];
    const orders = exchange(left, scan("shop.orders", `${left},cents#2L`));
    const buyers = exchange(right, node(`Filter isnotnull(${right})`, [scan("shop.buyers", `${right},name#4`)]));
    const joined = join(`SortMergeJoin [${left}], [${right}], LeftOuter`, sorted(left, orders), sorted(right, buyers));
    const aggregate = (sum: string, child: PlanNode) =>
      node(`HashAggregate(keys=[${left}, name#4], functions=[${sum}(cents#2L)])`, [child]);
    const plan = aggregate("sum", aggregate("partial_sum", node(`Project [${left}, cents#2L, name#4]`, [joined])));
    const byTask = ordersByTask(hotOrders);
    const tasks = byTask.map(
      (rows, at): Task => ({
        seconds: secondsFor(rows),
        bytes: rows * 10,
        end:
          error && at === HOT_PARTITION
            ? { Reason: "ExceptionFailure", "Class Name": error, Description: "" }
            : undefined,
        updates: [
          [orders, "records read", rows],
          [buyers, "records read", BUYERS / PARTITIONS],
          [joined, ROWS, rows],
        ],
      }),
    );
    log.start(execution, saving("spend", "buyer_id, name, sum(cents)", plan));
    read(log, execution, 3 * execution, orders, sum(byTask), 100);
    read(log, execution, 3 * execution + 1, buyers, BUYERS, 1);
    log.stage({ id: 3 * execution + 2, execution, tasks, failure: error }).end(execution, error);
  }
  return log.stop().text();
}

/** `WINDOW_JOB`'s run, with the same tasks. */
export function windowLog(): string {
  const orders = exchange("buyer_id#1L", scan("shop.orders", "buyer_id#1L,cents#2L"));
  const frame = "specifiedwindowframe(RowFrame, unboundedpreceding$(), currentrow$())";
  const plan = node(
    `Window [rank(cents#2L) windowspecdefinition(buyer_id#1L, cents#2L ASC NULLS FIRST, ${frame}) AS place#5], [buyer_id#1L], [cents#2L ASC NULLS FIRST]`,
    [sorted("buyer_id#1L ASC NULLS FIRST, cents#2L", orders)],
  );
  const byTask = ordersByTask(58e6);
  const log = new EventLog().start(0, saving("ranked", "buyer_id, cents, place", plan));
  read(log, 0, 0, orders, sum(byTask), 100);
  const tasks = byTask.map(
    (rows): Task => ({ seconds: secondsFor(rows), bytes: rows * 10, updates: [[orders, "records read", rows]] }),
  );
  return log.stage({ id: 1, execution: 0, tasks }).end(0).stop().text();
}

/** What `spend.explain()` prints before the job has run. */
export const PLAN = `== Physical Plan ==
AdaptiveSparkPlan isFinalPlan=false
+- HashAggregate(keys=[buyer_id#1L, name#4], functions=[sum(cents#2L)])
   +- HashAggregate(keys=[buyer_id#1L, name#4], functions=[partial_sum(cents#2L)])
      +- Project [buyer_id#1L, cents#2L, name#4]
         +- SortMergeJoin [buyer_id#1L], [buyer_id#3L], LeftOuter
            :- Sort [buyer_id#1L ASC NULLS FIRST], false, 0
            :  +- Exchange hashpartitioning(buyer_id#1L, 200), ENSURE_REQUIREMENTS, [plan_id=20]
            :     +- FileScan parquet spark_catalog.shop.orders[buyer_id#1L,cents#2L] Batched: true, DataFilters: [], Format: Parquet, Location: InMemoryFileIndex(1 paths)[file:/warehouse/orders], PartitionFilters: [], PushedFilters: [], ReadSchema: struct<buyer_id:bigint,cents:bigint>
            +- Sort [buyer_id#3L ASC NULLS FIRST], false, 0
               +- Exchange hashpartitioning(buyer_id#3L, 200), ENSURE_REQUIREMENTS, [plan_id=21]
                  +- Filter isnotnull(buyer_id#3L)
                     +- FileScan parquet spark_catalog.shop.buyers[buyer_id#3L,name#4] Batched: true, DataFilters: [isnotnull(buyer_id#3L)], Format: Parquet, Location: InMemoryFileIndex(1 paths)[file:/warehouse/buyers], PartitionFilters: [], PushedFilters: [IsNotNull(buyer_id)], ReadSchema: struct<buyer_id:bigint,name:string>
`;

/** Statistics of the job's tables. With no `hotShare` they know nothing of the hot buyer. */
export const configOf = ({ buyersBytes = "16MB", hotShare = "" } = {}) => `version: 1
spark:
  version: "3.5"
tables:
  shop.orders:
    rows: 458M
    bytes: 17GB
    columns:
      buyer_id: { type: bigint, distinct: 400K, nulls: 0, hot: [${hotShare && `{ value: 7, share: ${hotShare} }`}] }
      cents: bigint
  shop.buyers:
    rows: 400K
    bytes: ${buyersBytes}
    primaryKey: [buyer_id]
    columns:
      buyer_id: { type: bigint, distinct: 400K, nulls: 0 }
      name: { type: string, avgLength: 120 }
`;
