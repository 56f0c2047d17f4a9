import { describe, expect, test } from "vitest";
import { exchange, join, node, ROWS } from "../logs/testing/event-log";
import { tablesOf } from "./tables";
import { fileScan, type Read, RunBuilder } from "./testing";

const BYTES = 5_000_000n;
const learnt = (...reads: Read[]) => tablesOf(reads.reduce((run, read) => run.read(read), new RunBuilder()).run());

/** The whole figures, and then the lower bounds. */
function figures(...reads: Read[]) {
  const [{ rows, bytes, atLeast }] = learnt(...reads);
  return [
    { rows, bytes },
    { rows: atLeast.rows, bytes: atLeast.bytes },
  ];
}

const WHOLE = [{ rows: 200, bytes: BYTES }, {}];
const ROWS_BOUND = [{ bytes: BYTES }, { rows: 200 }];
const BOTH_BOUND = [{}, { rows: 200, bytes: BYTES }];

const under = (text: string, scan = fileScan("shop.t")): Read => ({ scan, plan: node(text, [scan]), rows: [100, 100] });

test("a plain scan gives the whole table, with its columns", () => {
  const scan = fileScan("shop.t", { format: "orc", partitionColumn: "day#3" });
  expect(learnt({ scan, rows: [100, 100] })).toMatchObject([
    {
      name: "shop.t",
      format: "orc",
      rows: 200,
      bytes: BYTES,
      files: 2,
      partitionedBy: ["day"],
      columns: [
        { name: "k", type: { kind: "bigint" } },
        { name: "v", type: { kind: "string" } },
        { name: "day", type: undefined },
      ],
    },
  ]);
});

test.each([
  ["a pushed filter", { dataFilters: "(k#1L > 5)" }, ROWS_BOUND],
  ["a partition filter", { partitionColumn: "p#3", partitionFilters: "(p#3 = 1)" }, BOTH_BOUND],
  ["the NULL partition's filter", { partitionColumn: "p#3", partitionFilters: "isnotnull(p#3)" }, BOTH_BOUND],
  ["a filter on `_metadata`", { partitionColumn: "file_name#3", dataFilters: "(file_name#3 < part-2)" }, BOTH_BOUND],
  ["dynamic pruning", { partitionFilters: "dynamicpruningexpression(k#1L IN dynamicpruning#9)" }, BOTH_BOUND],
  ["dynamic pruning that was given up", { partitionFilters: "dynamicpruningexpression(true)" }, WHOLE],
  ["the files that Delta chose for a MERGE", { index: "TahoeBatchFileIndex" }, BOTH_BOUND],
  ["a filter on Delta, which skips files", { index: "PreparedDeltaFileIndex", dataFilters: "(k#1L > 5)" }, BOTH_BOUND],
])("%s", (_, options, expected) => {
  expect(figures({ scan: fileScan("shop.t", options), rows: [100, 100] })).toEqual(expected);
});

describe("IS NOT NULL", () => {
  function checked(rows: number[], kept: number, { format = "parquet", files = rows.length } = {}): Read {
    const scan = fileScan("shop.t", { format, dataFilters: "isnotnull(k#1L)" });
    const plan = node("Filter isnotnull(k#1L)", [scan], [ROWS]);
    return { scan, plan, rows, files, updates: [[plan, ROWS, kept]] };
  }

  test("leaves the count whole where it met no NULL", () => {
    expect(figures(checked([100, 100], 200))).toEqual(WHOLE);
    expect(figures(checked([100, 100], 200, { files: 4 }))).toEqual(WHOLE);
  });

  test.each([
    ["it met some, so a row group may hold nothing else", checked([100, 100], 190)],
    ["a file gave no row", checked([100, 100, 0], 200)],
    ["a task is short of a file", checked([134, 66], 200, { files: 4 })],
    ["the reader itself drops them", checked([100, 100], 200, { format: "json" })],
  ])("gives a bound where %s", (_, read) => {
    expect(figures(read)).toEqual(ROWS_BOUND);
  });
});

describe("a scan that may have stopped early", () => {
  test.each([
    ["a limit", under("CollectLimit 5")],
    ["tail", { ...under("Project [k#1L]"), call: "tail at job.py:3" }],
    ["an iterator", { ...under("Project [k#1L]"), call: "toLocalIterator at job.py:3" }],
    ["an unfinished stage", { ...under("Project [k#1L]"), unfinished: 3 }],
  ])("under %s gives a bound", (_, read) => {
    expect(figures(read)).toEqual(ROWS_BOUND);
  });

  test("is whole where a shuffle or a top-k has read it all first", () => {
    const scan = fileScan("shop.t");
    expect(figures({ scan, plan: node("CollectLimit 5", [exchange("k#1L", scan)]), rows: [100, 100] })).toEqual(WHOLE);
    expect(figures(under("TakeOrderedAndProject(limit=3, orderBy=[k#1L ASC NULLS FIRST], output=[k#1L])"))).toEqual(
      WHOLE,
    );
  });
});

test("a cartesian product reads its rows again and again, so they are not counted", () => {
  const scan = fileScan("shop.t");
  const plan = join("CartesianProduct", scan, node("Range (0, 3, step=1, splits=3)"));
  expect(figures({ scan, plan, rows: [100, 100, 100] })).toEqual([{ bytes: BYTES }, {}]);
});

test("a database may filter for itself", () => {
  const scan = node(
    "Scan JDBCRelation(orders) [numPartitions=1] [k#1L] PushedFilters: [*GreaterThan(k,5)]",
    [],
    [ROWS],
  );
  const run = new RunBuilder();
  run.log.start(0, scan).stage({ id: 0, execution: 0, tasks: [{ updates: [[scan, ROWS, 200]] }] });
  expect(tablesOf(run.run())).toMatchObject([{ name: "orders", rows: undefined, atLeast: { rows: 200 } }]);
});

describe("several scans of one table", () => {
  const filtered = (rows: number): Read => ({ scan: fileScan("shop.t", { dataFilters: "(k#1L > 5)" }), rows: [rows] });
  const plain = (rows: number, columns?: string): Read => ({ scan: fileScan("shop.t", { columns }), rows: [rows] });

  test("give the best of each figure, and all their columns", () => {
    expect(figures(filtered(50), plain(200), filtered(70))).toEqual(WHOLE);
    expect(figures(filtered(50), filtered(200))).toEqual(ROWS_BOUND);
    expect(learnt(plain(200), plain(200, "K#1L,w#5"))[0].columns.map(({ name }) => name)).toEqual(["k", "v", "w"]);
  });

  test("show that a count was not whole, where another passes it", () => {
    expect(figures(plain(50), filtered(200))).toEqual(ROWS_BOUND);
  });

  test("count only from the table's last write", () => {
    const run = new RunBuilder().read(plain(900)).write("shop.t").read(plain(200)).run();
    expect(tablesOf(run)).toMatchObject([{ rows: 200, isRewritten: true }]);
  });

  test("leave out the lines from which a schema is inferred", () => {
    const lines = (path: string): Read => ({
      scan: fileScan(path, { format: "text", columns: "value#7" }),
      rows: [201],
    });
    const csv = { scan: fileScan("file:/in/t", { format: "csv" }), rows: [200] };
    expect(learnt(lines("file:/in/t/part-0.csv"), lines("file:/in/t"), csv)).toMatchObject([
      { name: "/in/t", format: "csv", rows: 200, columns: [{ name: "k" }, { name: "v" }] },
    ]);
  });
});

test("one partition's folder bounds its table, and several paths tell nothing of the first", () => {
  expect(figures({ scan: fileScan("s3://lake/t/day=1"), rows: [200] })).toEqual(BOTH_BOUND);
  expect(figures({ scan: fileScan("s3://lake/t", { paths: 2 }), rows: [200] })).toEqual([{}, {}]);
});

test("a struct has no type, as a scan prints only the fields that it reads", () => {
  const scan = fileScan("shop.t", { columns: "s#1" });
  const pruned = { ...scan, metadata: { ...scan.metadata, ReadSchema: "struct<s:struct<a:int>>" } };
  expect(learnt({ scan: pruned, rows: [1] })[0].columns).toEqual([{ name: "s", type: undefined }]);
});
