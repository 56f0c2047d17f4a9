import { Catalog } from "@joinlens/engine/catalog";
import { describe, expect, test } from "vitest";
import { readConfig } from "../config/read-config";
import { contentsWithRun } from "./run-contents";
import { fileScan, partitionsWith, RunBuilder, type ScanOptions } from "./testing";

const contentsOf = (text: string) => readConfig("joinlens.yaml", text).contents;
const reading = (name: string, options?: ScanOptions) =>
  new RunBuilder().read({ scan: fileScan(name, options), rows: [200] }).run();

test("equal arguments give the same object", () => {
  const [contents, run] = [contentsOf(""), reading("shop.t")];
  expect(contentsWithRun(contents, run)).toBe(contentsWithRun(contents, run));
});

describe("settings", () => {
  const [THRESHOLD, PARTITIONS] = ["spark.sql.autoBroadcastJoinThreshold", "spark.sql.shuffle.partitions"];
  const config = contentsOf(`spark: { version: 3.5, conf: { ${THRESHOLD}: 1g, ${PARTITIONS}: 7 } }`);
  const events = partitionsWith(4);

  test("are the run's, and what its log does not list had Spark's default", () => {
    const run = new RunBuilder({ version: "4.1.2", conf: { [THRESHOLD]: "20m" } }).join({ events }).run();
    const { version, conf } = contentsWithRun(config, run);
    expect([version, conf.get(THRESHOLD), conf.get(PARTITIONS)]).toEqual(["4.1", "20m", undefined]);
  });

  test("include what the code had set for every join", () => {
    const run = new RunBuilder()
      .read({ scan: fileScan("shop.t"), rows: [1] })
      .join({ events, conf: { [PARTITIONS]: "4", [THRESHOLD]: "-1" } })
      .join({ events, conf: { [PARTITIONS]: "4" } });
    const { conf } = contentsWithRun(config, run.run());
    expect([conf.get(PARTITIONS), conf.get(THRESHOLD)]).toEqual(["4", undefined]);
  });
});

describe("the code finds a run's table", () => {
  const rowsOf = (written: string, recorded: string, options?: ScanOptions) => {
    const catalog = new Catalog(contentsWithRun(contentsOf(""), reading(recorded, options)));
    return catalog.findTable(written, undefined)?.columns.length;
  };

  test.each([
    ["shop.t", "spark_catalog.shop.t"],
    ["shop.t", "hive_metastore.shop.t"],
    ["shop.t", "main.shop.t"],
    ["hive_metastore.shop.t", "spark_catalog.shop.t"],
    ["t", "spark_catalog.default.t"],
    ["s3a://lake/t/", "shop.t", { location: "s3://lake/t" }],
    ["shop.t", "s3://lake/shop.db/t"],
    ["file:///data/t", "file:/data/t"],
    ["data/t", "file:/home/app/data/t"],
    ["../data/t/", "file:/home/data/t"],
    ["/mnt/t", "dbfs:/mnt/t"],
    ["/data/t", "hdfs://head:8020/data/t"],
    ["hdfs://head:8020/data/t", "hdfs://head:8020/data/t"],
    ["s3://lake/t/*.parquet", "s3://lake/t/part-0.parquet", { paths: 9 }],
    ["s3://lake/2026-0[1-6]/t", "s3://lake/2026-01/t", { paths: 6 }],
    ["s3://lake/t/day=${day}", "s3://lake/t/day=2026-06-01"],
    ["s3://lake/t/day=2026-*", "s3://lake/t/day=2026-06-01", { paths: 30 }],
  ])("%s as %s", (written, recorded, options = undefined) => {
    expect(rowsOf(written, recorded, options)).toBe(2);
  });

  test.each([
    ["web.t", "shop.t"],
    ["ata/t", "file:/data/t"],
    ["/t", "file:/data/t"],
    ["/lake/t", "s3://lake/t"],
    ["s3://lake/t/day=1", "s3://lake/t"],
    ["${path}", "s3://lake/t"],
  ])("but not %s as %s", (written, recorded) => {
    expect(rowsOf(written, recorded)).toBeUndefined();
  });
});

describe("a table that the config lists", () => {
  const listed = (rows: number) =>
    contentsOf(`tables:
  Shop.T: { rows: ${rows}, bytes: 9GB, columns: { k: { distinct: 80, hot: [{ value: 7, rows: ${rows / 2} }] }, v: string } }`);

  test("takes the run's whole figures, and keeps its shares and its whole schema", () => {
    expect(contentsWithRun(listed(100_000), reading("shop.t")).tables).toMatchObject([
      {
        key: "Shop.T",
        rows: 200,
        bytes: 5_000_000n,
        partial: undefined,
        columns: [{ type: { kind: "bigint" }, distinct: 80, hot: [{ value: 7n, portion: { rows: 100 } }] }, {}],
      },
    ]);
  });

  test("gives way to a bound only where that is larger", () => {
    const filtered = reading("shop.t", { dataFilters: "(k#1L > 5)" });
    expect(contentsWithRun(listed(100_000), filtered).tables).toMatchObject([{ rows: 100_000 }]);
    expect(contentsWithRun(listed(100), filtered).tables).toMatchObject([{ rows: undefined, atLeast: { rows: 200 } }]);
  });

  test("has an open schema once the run reads a column that it lacks", () => {
    const { tables } = contentsWithRun(listed(200), reading("shop.t", { columns: "w#5" }));
    expect(tables).toMatchObject([{ partial: true, columns: [{ name: "k" }, { name: "v" }, { name: "w" }] }]);
  });
});
