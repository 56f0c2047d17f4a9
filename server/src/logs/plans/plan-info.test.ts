import { describe, expect, test } from "vitest";
import { sourceOf, tablesBeneath } from "../../runs";
import { readPlanInfo } from "./plan-info";
import { printOperator, printRunPlan } from "./testing/print-run-plan";

const node = (simpleString: string, children: object[] = [], metrics: Record<string, number> = {}) => ({
  simpleString,
  children,
  metrics: Object.entries(metrics).map(([name, accumulatorId]) => ({ name, accumulatorId })),
});
const scan = (table: string, columns: string) => node(`FileScan parquet ${table}[${columns}] Format: Parquet`);
const [T, U] = [scan("db.t", "a#1,s#2"), scan("db.u", "b#3,c#4")];
const over = (line: string, children: object[] = [T, U]) => printOperator(readPlanInfo(node(line, children)).plan.root);

test.each([
  ["SortMergeJoin(skew=true) [a#1], [b#3], FullOuter", "SortMergeJoin full_outer [a#1] [b#3] skew"],
  ["SortMergeJoin(isSkew=true) [a#1], [b#3], Inner", "SortMergeJoin inner [a#1] [b#3] skew"],
  ["BroadcastHashJoin [a#1], [b#3], LeftAnti, BuildRight, true", "BroadcastHashJoin left_anti right [a#1] [b#3]"],
  [
    "GpuShuffledHashJoin [a#1], [b#3], Inner, GpuBuildLeft, false, [loreId=4]",
    "ShuffledHashJoin inner left [a#1] [b#3]",
  ],
  ["CometHashJoin [a#1], [b#3], LeftOuter, BuildRight", "ShuffledHashJoin left_outer right [a#1] [b#3]"],
  [
    "BroadcastHashJoinExecTransformer [a#1], [b#3], Inner, BuildLeft, false",
    "BroadcastHashJoin inner left [a#1] [b#3]",
  ],
  ["PhotonBroadcastNestedLoopJoin Cross, BuildRight", "BroadcastNestedLoopJoin cross right [] []"],
  ["CartesianProduct (a#1 < b#3)", "CartesianProduct inner [] [] [<(a#1,b#3)]"],
  // A literal that spells a join's end is harmless where it can only be part of the condition.
  ["SortMergeJoin [a#1], [b#3], LeftOuter, (s#2 = x], Inner, y)", "SortMergeJoin left_outer [a#1] [b#3] [=(s#2)]"],
  ["SortMergeJoin [concat(s#2, ()], [b#3], Inner", "SortMergeJoin inner [] []"],
  ["SortMergeJoin [concat(s#2, a), pw#9, concat(b)], [b#3], Inner", "SortMergeJoin inner [] []"],
  ["SortMergeJoin [(week#9 - 53), max(c)#8], [b#3, c#4], Inner", "SortMergeJoin inner [-(?#9), ?#8] [b#3, c#4]"],
  [
    "SortMergeJoin [coalesce(s#2, ), isnull(s#2)], [coalesce(total#9, ), isnull(total#9)], Inner",
    "SortMergeJoin inner [coalesce(s#2), isnull(s#2)] [coalesce(?#9), isnull(?#9)]",
  ],
])("the join %s", (line, expected) => {
  expect(over(line)).toBe(expected);
});

test.each([
  ["Filter ((s#2 = this AND that) AND (a#1 IN (1,2) OR isnull(a#1)))", "filter [=.and(s#2), or.in.isnull(a#1)]"],
  ["Filter (s#2 = pw#1)", "filter [=(s#2)]"],
  ["Filter (hunter(s#2) > 1)", "filter [>.unknown(s#2)]"],
  [
    "Project [s#2.city AS city#7, CASE WHEN (a#1 > 1) THEN x END AS CASE WHEN y THEN x END#8]",
    "project city#7=getfield(s#2), ?#8=case.>(a#1)",
  ],
  ["Project [a#1, pw#12, x AS y#9]", "project a#1, y#9=literal"],
  [
    "Exchange hashpartitioning(round(a#1, 2), ... 9 more fields), REPARTITION_BY_COL, [plan_id=3]",
    "exchange hash [round(a#1)] undefined repartition",
  ],
  ["Exchange hashpartitioning(a#1, 8), false, [id=#3]", "exchange hash [a#1] 8 repartition"],
  [
    "Exchange hashpartitioning(a#1, 8), REBALANCE_PARTITIONS_BY_COL, 402653184, [plan_id=3]",
    "exchange hash [a#1] 8 rebalance",
  ],
  ["Exchange SinglePartition, EXECUTOR_BROADCAST, [plan_id=3]", "broadcast"],
  ["FlatMapGroupsInPandas [a#1], fit(a#1, s#2)#6, [a#7, score#8]", "map-groups [a#1]"],
  [
    "RunningWindowFunction [a#1, rank(s#2) windowspecdefinition(a#1, s#2 ASC NULLS FIRST) AS r#5], [a#1], [s#2 ASC NULLS FIRST], false",
    "window [a#1] [s#2] r#5",
  ],
  ["CometProject [x#5], [(a#1 + 1) AS x#5]", "project x#5=+(a#1)"],
  [
    "AppendData Strategy$$Lambda$1/0x1@1b, IcebergWrite(table=lake.db.t, format=PARQUET)",
    "write catalog:iceberg:lake.db.t []",
  ],
  ["AtomicReplaceTableAsSelect org.x.Catalog@4a02, db.t, TableSpec(Map(password -> x))", "write catalog:?:db.t []"],
  ["Execute CreateDataSourceTableAsSelectCommand `db`.`t`, Overwrite, [a]", "write catalog:?:db.t []"],
  ["Execute SaveIntoDataSourceCommand org.x.JdbcRelationProvider@1, Map(user -> me), Append", "write ? []"],
  ["Hunter2 [a#1]", "Unknown"],
])("the operator %s", (line, expected) => {
  expect(over(line, [T])).toBe(expected);
});

test.each([
  [
    "BatchScan lake.db.t[a#1] lake.db.t (branch=null) [filters=a IS NOT NULL, a > 5, z = 'x', groupedBy=] RuntimeFilters: []",
    "scan catalog:iceberg:lake.db.t [a#1:?] [isnotnull(a#1), >(a#1), unknown()]",
  ],
  ["BatchScan[a#1] lake.db.t [filters=]", "scan catalog:iceberg:lake.db.t [a#1:?]"],
  [
    "FileScan parquet [a#1] DataFilters: [isnotnull(a#1), (a#1 >..., Format: Parquet, Location: TahoeLogFileIndex[dbfs:/mnt/t]",
    "scan path:delta:dbfs:/mnt/t [a#1:?] [isnotnull(a#1), unknown(a#1)]",
  ],
  [
    "FileScan json [a#1] Format: JSON, Location: DeltaLogFileIndex(1 paths)[s3://b/t/_delta_log/0.json]",
    "scan ? [a#1:?]",
  ],
  [
    "FileScan csv [a#1] DataFilters: [(a#1 = , Location: X[/pw])], Location: X[/t]",
    "scan path:csv:/t [a#1:?] [=(a#1)]",
  ],
  [
    "FileScan csv db.t[Price(USD)#1,upper(pw)#2,f(a, pw)#3,m[pw]#4,file_name#5] Location: X[/t], ReadSchema: struct<Price(USD):int,upper(pw):int,f(a, pw):int,m[pw]:int>",
    "scan catalog:csv:db.t [Price(USD)#1:int, ?#2:int, ?#3:int, ?#4:int, ?#5:?]",
  ],
  ["Scan JDBCRelation([dbo].[t]) [numPartitions=1] [a#1] PushedFilters: []", "scan jdbc:jdbc:[dbo].[t] [a#1:?]"],
  ["Scan ExistingRDD Delta Table State #1 - abfss://c@a/t/_delta_log[add#1]", "scan rdd [?#1:?]"],
])("the scan %s", (line, expected) => {
  expect(over(line, [])).toBe(expected);
});

test.each([
  ["[s3a://AKIA1:ab/c+d@bucket/t]", "s3a://bucket/t"],
  ["[wasbs://box@acct.blob.core.windows.net/t?sv=1&sig=abc]", "wasbs://box@acct.blob.core.windows.net/t"],
  ["[https://host/t?ticket=abc]", "https://host/t~"],
  ["[file:/data/my%20table/]", "/data/my table"],
  ["[s3://bucket/t/day=2026-06-01/part]", "s3://bucket/t~"],
  ["[dbfs:/Users/jo@example.com/t]", "dbfs:/Users/*/t~"],
  ["[dbfs:/Users/jo%40example.com/t]", "dbfs:/Users/*/t~"],
  ["[dbfs:/Users/jo.smi..., PartitionFilters: []", "dbfs:/Users/*~"],
  ["(2 paths)[gs://bucket/a, ...]", "gs://bucket/a~"],
  ["[s3a://AKIA1:123/abcdef..., PartitionFilters: []", undefined],
  ["[ftp://jo:123?x@host/t]", undefined],
  ["[s3a://AKIA1abc...", undefined],
])("the location %s is %s", (location, expected) => {
  const [table] = tablesBeneath(
    readPlanInfo(node(`FileScan orc [a#1] Location: InMemoryFileIndex${location}`)).plan.root,
  );
  expect(table && table.name + (table.isInexact ? "~" : "")).toBe(expected);
});

test.each(["recent", "spark_catalog.db.t", "`my [big] view`"])("the cache with the name %s is a cache", (name) => {
  const { root } = readPlanInfo(node(`Scan In-memory table ${name} [a#7, s#8], [isnotnull(a#7)]`, [T])).plan;
  expect(root).toMatchObject({ kind: "cache", columns: [{ id: 7 }, { id: 8 }], children: [{ kind: "scan" }] });
});

describe("metrics", () => {
  const totals = (id: number) => (id === 99 ? undefined : id * 10);

  test("are the totals of their accumulators, and absent where there is none", () => {
    const metrics = { "data size": 1, "shuffle records written": 2, "records read": 3, "spill size": 99, duration: 4 };
    const { plan, accumulators, fillMetrics } = readPlanInfo(node("Exchange SinglePartition", [T], metrics));
    fillMetrics(totals);
    expect(plan.root.metrics).toEqual({ dataBytes: 10, shuffledRows: 20 });
    expect(accumulators.get(plan.root)).toMatchObject({ all: [1, 2, 3, 99, 4], byMetric: { recordsRead: [3] } });
  });

  test("of Photon's shuffle are its sink's, which a broadcast join makes a broadcast", () => {
    const rows = (id: number) => ({ "number of output rows": id });
    const sink = node("PhotonShuffleExchangeSink SinglePartition", [U], rows(1));
    const source = node("PhotonShuffleExchangeSource", [node("PhotonShuffleMapStage", [sink], rows(2))], rows(3));
    const join = node("PhotonBroadcastHashJoin [a#1], [b#3], Inner, BuildRight, false, true", [T, source]);
    const { plan, accumulators, fillMetrics } = readPlanInfo(join);
    fillMetrics(totals);
    const broadcast = plan.operators.find(({ kind }) => kind === "broadcast");
    expect(broadcast.metrics).toEqual({ shuffledRows: 10 });
    expect(accumulators.get(broadcast).byMetric.recordsRead).toEqual([3]);
    expect(plan.root.children[1].metrics).toEqual({});
    expect(printRunPlan(readPlanInfo(source).plan).at(-1)).toBe("exchange single [] 1 requirement");
  });
});

describe("a key whose definition the plan does not print", () => {
  const keysOver = (left: string, right: string) => {
    const [local, rdd] = [node(`LocalTableScan [${left}]`), node(`Scan ExistingRDD[${right}]`)];
    const { root } = readPlanInfo(node(`SortMergeJoin [${left}], [${right}], Inner`, [local, rdd])).plan;
    return [...root.keys.left, ...root.keys.right].flatMap(({ columns }) => columns);
  };

  test.each([
    ["hunter#1", "other#2", [undefined, undefined]],
    ["4111222233334444#1L", "card#2L", [undefined, "card"]],
    ["Smith#1L", "n#2L", [undefined, "n"]],
    ["user_id#1", "user_id#2", ["user_id", "user_id"]],
    ["AKIA7Q2X#1", "AKIA7Q2X#2", [undefined, undefined]],
  ])("has a name only where it is no literal's: %s = %s", (left, right, names) => {
    expect(keysOver(left, right).map(({ name }) => name)).toEqual(names);
  });

  test("keeps its spelling apart, for comparing with the code", () => {
    expect(keysOver("code#1", "iso#2").map(({ doubtfulName }) => doubtfulName)).toEqual(["code", "iso"]);
  });
});

test("a literal that spells an alias defines no name", () => {
  expect(over("Project [f() AS hunter#8, y AS x#9, rand(7) AS r#10]", [T])).toBe(
    "project ?#8=unknown(), ?#9=literal, r#10=rand()",
  );
});

test("a filter's further child is a subquery, whatever its name", () => {
  const { root } = readPlanInfo(node("Filter isnotnull(a#1)", [T, node("BuildSomeFilter", [U])])).plan;
  expect([root.children.length, root.subqueries.length]).toEqual([1, 1]);
  expect(tablesBeneath(root).map(({ name }) => name)).toEqual(["db.t"]);
});

test("a column is traced through renames and casts, and not through a sum or a union", () => {
  const project = node("Project [cast(a#1 as bigint) AS x#5L, (a#1 + 1) AS y#6]", [T]);
  const traced = (info: object, id: number) =>
    sourceOf(readPlanInfo(info).plan.root, { name: undefined, id })?.column.name;
  expect(traced(node("Project [x#5L AS z#7L]", [project]), 7)).toBe("a");
  expect(traced(project, 6)).toBeUndefined();
  expect(traced(node("Union", [T, U]), 1)).toBeUndefined();
});

test.each([undefined, null, 7, { children: [1, null], metrics: "x", metadata: 3 }])(
  "%j is one unknown operator",
  (info) => {
    expect(printRunPlan(readPlanInfo(info).plan)).toEqual(["Unknown"]);
  },
);

test("a plan of 20,000 levels and a line of a megabyte are read", { tags: ["slow"] }, () => {
  let info: object = node(`Filter ${"(".repeat(50_000)}isnull(s#2)${" AND isnotnull(a#1))".repeat(50_000)}`, [T]);
  for (let level = 0; level < 20_000; level++) info = node("Project [a#1]", [info]);
  const { operators, root } = readPlanInfo(info).plan;
  expect(operators).toHaveLength(20_002);
  expect(operators[1].condition).toHaveLength(50_001);
  expect(sourceOf(root, { name: "a", id: 1 }).scan).toBe(operators[0]);
});
