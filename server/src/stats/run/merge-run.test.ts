import { isMeasured } from "@joinlens/engine/catalog";
import { describe, expect, test } from "vitest";
import { node } from "../../logs/testing/event-log";
import { fileScan, type JoinOptions, partitionsWith, RunBuilder } from "../../runs/testing";
import { workspace } from "../../testing/workspace";
import { tablesToMeasure } from "../script/tables-to-measure";
import { imported, merged } from "../testing";

const THRESHOLD = "spark.sql.autoBroadcastJoinThreshold";

const whole = (rows: number, days = 0) =>
  new RunBuilder({ days }).read({ scan: fileScan("shop.t"), rows: [rows], bytes: rows * 10 }).run();

function pruned(rows: number, days = 0) {
  const scan = fileScan("shop.t", { partitionColumn: "p#3", partitionFilters: "(p#3 = 1)" });
  return new RunBuilder({ days }).read({ scan, rows: [rows], bytes: rows * 10 }).run();
}

/** 32 partitions of 1,000 events, and 48,000 more in one of them. */
const skewed = (options: Partial<JoinOptions> = {}, days = 0) =>
  new RunBuilder({ days }).join({ events: partitionsWith(32, { 3: 49_000 }), ...options }).run();

const inTurn = (text: string, ...all) => all.reduce((sofar, next) => merged(sofar.text, next), { text });

const measuredTable = (fields) => ({ tables: [{ key: "shop.t", columns: [], date: "2026-01-01", ...fields }] });

describe("sizes", () => {
  test("a pruned scan is recorded as a lower bound", () => {
    expect(merged("", pruned(200)).text).toBe(`version: 1
spark:
  version: "3.5"
tables:
  shop.t:
    atLeast: { rows: 200, bytes: 2000, files: 1 }
    partial: true
    partitionedBy: [p]
    fromRun: { date: 2026-06-01 }
    columns:
      k: bigint
      v: string
      p: {}
`);
  });

  test.each([
    ["a larger bound replaces a smaller", [pruned(200, 1), pruned(300)], undefined, 300],
    ["a smaller bound does not", [pruned(300), pruned(200, 1)], undefined, 300],
    ["a whole figure replaces a bound", [pruned(200, 1), whole(900)], 900, undefined],
    ["a bound does not replace a whole figure", [whole(900), pruned(200, 1)], 900, undefined],
    ["a later run's figure replaces an earlier one's", [whole(900), whole(700, 1)], 700, undefined],
    ["an earlier run's does not", [whole(700, 1), whole(900)], 700, undefined],
    ["a later bound shows that the table has grown", [whole(200), pruned(900, 1)], undefined, 900],
    ["a later figure shows that it has shrunk", [pruned(900), whole(200, 1)], 200, undefined],
    ["an earlier figure does not undo a bound", [pruned(900, 1), whole(200)], undefined, 900],
  ])("%s", (_, runs, rows, bound) => {
    const { tables, problems } = inTurn("", ...runs);
    expect([tables[0].rows, tables[0].atLeast?.rows, problems]).toEqual([rows, bound, []]);
  });

  test("a figure that the user typed stays, even over one from a run, and the summary says so", () => {
    const typed = merged("", whole(900)).text.replace("rows: 900\n", "rows: 5M\n");
    const { tables, changes } = merged(typed, whole(700, 1));
    expect([tables[0].rows, tables[0].bytes]).toEqual([5e6, 7000n]);
    expect(changes).toContain("  rows: kept 5M, which was measured or typed. The run has 700.");
  });

  test("a measurement clears the marks, and no later run replaces it", () => {
    const columns = ["k", "v", "p"].map((name) => ({ name, type: "string" }));
    const measurement = measuredTable({ rows: 900, bytes: 9000, files: 1, wholeSchema: true, columns });
    for (const run of [pruned(200), whole(900)]) {
      const { text } = inTurn("", run, measurement);
      expect(text).not.toMatch(/atLeast|fromRun|partial: true/);
      expect(merged(text, whole(700, 1)).text).toBe(text);
    }
  });

  test("a measurement of some figures clears only their marks", () => {
    const [table] = inTurn("", pruned(200), measuredTable({ bytes: 9000 })).tables;
    expect([table.bytes, table.atLeast]).toEqual([9000n, { rows: 200, files: 1 }]);
  });
});

describe("columns", () => {
  test("a whole schema stays whole", () => {
    const text = "tables:\n  shop.t:\n    partial: false\n    columns: { k: int }\n";
    const { tables, changes } = merged(text, whole(9));
    expect(tables).toMatchObject([{ partial: false, columns: [{ name: "k", type: { kind: "int" } }] }]);
    expect(changes.at(-1)).toBe("  columns: kept the list, which is whole. The run has `v` too.");
  });

  test("a later whole schema puts a run's columns in the table's order", () => {
    const columns = ["a", "v", "k"].map((name) => ({ name, type: "string" }));
    const { tables, notes } = inTurn("", whole(9), measuredTable({ wholeSchema: true, columns }));
    expect([tables[0].columns.map(({ name }) => name), notes]).toEqual([["a", "v", "k"], []]);
  });
});

describe("hot keys", () => {
  const keyOf = ({ tables }, table = 0) => tables[table].columns.find(({ name }) => name === "k");

  test("a whole table's are shares, and an even key is stated to be even", () => {
    const result = merged("", skewed());
    expect([keyOf(result).hot, keyOf(result, 1).hot]).toEqual([[{ portion: { share: 0.6 } }], []]);
    expect(result.tables.map(isMeasured)).toEqual([false, false]);
  });

  test("after a filter they are rows, and an even key tells nothing", () => {
    const filter = "(v#2 = a)";
    expect(keyOf(merged("", skewed({ filter }))).hot).toEqual([{ portion: { rows: 48_000 } }]);
    expect(keyOf(merged("", skewed({ filter, events: partitionsWith(32) }))).hot).toBeUndefined();
  });

  test("one where NULLs land is NULL, unless NULLs were dropped", () => {
    const events = partitionsWith(32, { 10: 49_000 });
    expect(keyOf(merged("", skewed({ events })))).toMatchObject({ nulls: { share: 0.6 }, hot: [] });
    const inner = skewed({ events, type: "Inner", filter: "isnotnull(k#1L)" });
    expect(keyOf(merged("", inner))).toMatchObject({ nulls: undefined, hot: [{ portion: { rows: 48_000 } }] });
  });

  test("NULLs that a later run no longer sees are taken out", () => {
    const result = inTurn("", skewed({ events: partitionsWith(32, { 10: 49_000 }) }), skewed({}, 1));
    expect([keyOf(result).nulls, keyOf(result).hot.length, result.problems]).toEqual([undefined, 1, []]);
  });

  test("one that may be either is left out, with a note", () => {
    const run = skewed({ events: [21_000, 21_000, 91_000, 21_000], accounts: [2100, 2100, 100, 2100], partitions: 64 });
    const result = merged("", run);
    expect(keyOf(result)).toMatchObject({ hot: undefined, nulls: undefined });
    expect(result.notes.join()).toMatch(/shop.events: `k` has a hot key that is left out/);
  });

  test("a later run renews an earlier one's, but not once the user has named the value", () => {
    const later = skewed({ events: partitionsWith(32, { 3: 9000 }) }, 1);
    const { text } = merged("", skewed());
    expect(keyOf(merged(text, later)).hot).toEqual([{ portion: { share: 0.2 } }]);
    const named = merged(text.replace("{ share: 60% }", "{ value: 17, share: 60% }"), later);
    expect(keyOf(named).hot).toEqual([{ value: 17n, portion: { share: 0.6 } }]);
    expect(named.changes.join("\n")).toContain("k.hot: kept what is stated");
  });

  test("give the job its warning", async () => {
    const conf = { [THRESHOLD]: "-1", "spark.sql.adaptive.enabled": "false" };
    const events = partitionsWith(32, { 3: 49_000 }).map((rows) => rows * 1000);
    const files = await workspace({
      "joinlens.yaml": merged("", new RunBuilder({ conf }).join({ events }).run()).text,
      "job.py": `spark.table("shop.events").join(spark.table("shop.accounts"), "k", "left").write.parquet("out")\n`,
    });
    expect(files.diagnostics("job.py")).toMatchObject([{ rule: "skewed-join", message: expect.stringMatching(/48M/) }]);
  });
});

describe("Spark", () => {
  const run = (version: string) =>
    new RunBuilder({ version, conf: { [THRESHOLD]: "20m", "spark.executor.memory": "8g", "my.key": "PLANTED" } })
      .join({ events: partitionsWith(4), conf: { "spark.sql.shuffle.partitions": "4" } })
      .run();

  test("the cluster's settings are taken, and the job's own are left to its code", () => {
    const { version, conf, notes, text } = merged("", run("4.1.2"));
    expect([version, ...conf.keys()]).toEqual(["4.1", THRESHOLD, "spark.executor.memory"]);
    expect(notes).toContain("Left to the job's code, which sets them: spark.sql.shuffle.partitions.");
    expect(text).not.toContain("PLANTED");
  });

  test("a stated setting stays", () => {
    const { conf, changes } = merged(`spark:\n  version: 4.1.0\n  conf: { ${THRESHOLD}: 1g }\n`, run("4.1.2"));
    expect([...conf.values()]).toEqual(["1g", "8g"]);
    expect(changes[0]).toBe(`${THRESHOLD}: kept 1g, which is stated. The run has 20m.`);
  });

  test("another version's run gives no settings", () => {
    expect(merged("spark: { version: 3.5 }\n", run("4.1.2"))).toMatchObject({ version: "3.5", conf: new Map() });
  });

  test("an old version ran without AQE unless it was turned on", () => {
    const scan = fileScan("shop.t");
    const plan = node("Exchange hashpartitioning(k#1L, 200)", [scan]);
    const confOf = (version: string) =>
      merged("", new RunBuilder({ version }).read({ scan, plan, rows: [1] }).run()).conf;
    expect([[...confOf("3.1.2")], [...confOf("3.5.3")]]).toEqual([[["spark.sql.adaptive.enabled", "false"]], []]);
  });
});

test("comments and layout stay, and a second import changes nothing", () => {
  const text =
    "# ours\r\ntables:\r\n    Shop.Events:   # big\r\n        format: delta\r\nrules: { skewed-join: error }\r\n";
  const once = merged(text, skewed());
  for (const line of text.split("\r\n")) expect(once.text.split("\r\n")).toContain(line);
  expect(once.tables.map(({ key, format }) => [key, format])).toEqual([
    ["Shop.Events", "delta"],
    ["shop.accounts", undefined],
  ]);
  const twice = merged(once.text, skewed());
  expect([twice.text, twice.changes.filter((line) => !line.includes(": unchanged"))]).toEqual([once.text, []]);
});

test("names that YAML could misread stay text", () => {
  const scan = fileScan("null", { columns: "true#1,null#2,1e3#3" });
  const { tables, problems } = merged("", new RunBuilder().read({ scan, rows: [1] }).run());
  expect([tables[0].key, tables[0].columns.map(({ name }) => name), problems]).toEqual([
    "null",
    ["true", "null", "1e3"],
    [],
  ]);
});

test("an entry for a glob is not hidden by one of its tables", () => {
  const text = "spark: { version: 3.5 }\ntables:\n  /data/2026-*: { rows: 5M }\n";
  expect(merged(text, new RunBuilder().read({ scan: fileScan("file:/data/2026-06"), rows: [9] }).run()).text).toBe(
    text,
  );
});

describe("a pasted plan", () => {
  const scanLine = (path: string) =>
    `FileScan parquet [k#1L] Batched: true, DataFilters: [], Format: Parquet, Location: InMemoryFileIndex(1 paths)[${path}, PartitionFilters: [], PushedFilters: [], ReadSchema: struct<k:bigint>`;
  const plan = (path: string) => `== Physical Plan ==\n*(1) ColumnarToRow\n+- ${scanLine(path)}\n`;

  test("gives its columns, which the code finds by a relative path", async () => {
    const { text, tables } = imported(plan("file:/home/app/data/t]"));
    expect(tables).toMatchObject([{ key: "/home/app/data/t", partial: true, columns: [{ name: "k" }] }]);
    const job = `spark.read.parquet("data/t").join(spark.range(9), "id").show()\n`;
    const [{ left }] = (await workspace({ "joinlens.yaml": text, "job.py": job })).predictions("job.py");
    expect(left.tables).toEqual(["/home/app/data/t"]);
  });

  test("is refused where its paths are cut short, or with a table's name", () => {
    expect(() => imported(plan("file:/home/app/da..."))).toThrow(/names its tables only in part/);
    expect(() => imported(plan("file:/t]"), "", "shop.t")).toThrow(/names its own tables/);
  });
});

test("a run's figures leave a written table to its writer, which tells the hot key's value", async () => {
  const source = `spark: { conf: { ${THRESHOLD}: -1 } }
tables:
  shop.raw:
    rows: 80000
    bytes: 5MB
    columns: { k: { type: bigint, distinct: 900, hot: [{ value: 17, share: 60% }] }, v: string }
`;
  const job = `spark.table("shop.raw").write.mode("overwrite").saveAsTable("shop.events")
spark.table("shop.events").join(spark.table("shop.accounts"), "k", "left").write.parquet("out")
`;
  for (const run of [skewed(), skewed({ filter: "(v#2 = a)", events: partitionsWith(32, { 3: 5000 }) })]) {
    const [{ left }] = (await workspace({ "joinlens.yaml": merged(source, run).text, "job.py": job })).predictions(
      "job.py",
    );
    expect([left.rows.likely, left.hotKeys[0].values]).toEqual([80_000, [17n]]);
  }
});

test("the cell still measures a run's tables, under the code's own name for each", async () => {
  const { text } = merged("", new RunBuilder().read({ scan: fileScan("s3://lake/t/day=1"), rows: [9] }).run());
  const job = `spark.read.parquet("s3://lake/t/day=2").join(spark.range(9), "id").show()\n`;
  const { analysis } = (await workspace({ "joinlens.yaml": text, "job.py": job })).report("job.py");
  expect(analysis.simulations[0].joins[0].left.tables).toEqual(["s3://lake/t"]);
  expect(tablesToMeasure([analysis]).tables.map(({ scan }) => scan.table)).toEqual(["s3://lake/t/day=2"]);
});
