import {
  appendFileSync,
  cpSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { fixturePath, merged } from "../testing";
import { scanParquet } from "./scan-parquet";

const scratch = mkdtempSync(join(tmpdir(), "joinlens-scan-"));
afterAll(() => rmSync(scratch, { recursive: true }));

const ARROW = readFileSync(fixturePath("arrow.parquet"));
const scanned = async (path) => (await scanParquet(path, "t")).tables[0];

function folderWith(files, copyOf = undefined) {
  const folder = mkdtempSync(join(scratch, "table-"));
  if (copyOf) cpSync(fixturePath(copyOf), folder, { recursive: true });
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

test("a partitioned folder that Spark wrote gives only what its footers tell", async () => {
  const table = await scanned(fixturePath("spark/orders"));
  expect(table).toMatchObject({ rows: 100, files: 4, format: "parquet", partitionedBy: ["day", "region"] });
  const nulls = (rows) => ({ nulls: { rows } });
  expect(table.columns).toEqual([
    { name: "order_id", type: "bigint", ...nulls(0), min: "0", max: "99" },
    { name: "shop", type: "int", ...nulls(10), min: "-2", max: "4" },
    { name: "label", type: "string", ...nulls(0), avgLength: 7 },
    { name: "total", type: "decimal(12,2)", ...nulls(0) },
    { name: "due", type: "date", ...nulls(0), min: "2024-01-30", max: "2024-02-01" },
    { name: "address", type: "struct<city:string,`zip code`:array<bigint>>" },
    { name: "extras", type: "map<string,double>" },
    { name: "at", type: "timestamp", ...nulls(0) },
    { name: "day", type: "date", ...nulls(0), distinct: 2, min: "2024-06-01", max: "2024-06-02" },
    {
      name: "region",
      type: "string",
      ...nulls(10),
      distinct: 1,
      avgLength: "north/east".length,
      hot: [{ value: "north/east", share: 0.9 }],
    },
  ]);
  expect(merged("", { tables: [table] }).problems).toEqual([]);
});

test("another writer's file gets Spark's types, added up over its row groups", async () => {
  const table = await scanned(fixturePath("arrow.parquet"));
  expect(table).toMatchObject({ rows: 4, files: 1, bytes: ARROW.length });
  expect(table.columns).toMatchObject([
    { type: "tinyint", nulls: { rows: 1 }, min: "-3", max: "2" },
    { type: "bigint", max: "4000000000" },
    { type: "bigint", min: "-9223372036854775808", max: "9223372036854775807" },
    { type: "string", nulls: { rows: 2 }, avgLength: 3 },
    { type: "decimal(9,2)" },
    { type: "timestamp_ntz" },
    { type: "array<string>" },
    { type: "struct<x:double>" },
    { type: "map<string,int>" },
  ]);
});

test("what Spark passes over is passed over, and so is a loop of links", async () => {
  const folder = folderWith({
    "n=9/a": ARROW,
    "n=10/a": ARROW,
    "n=9/.a.crc": "x",
    "_temporary/0/a": ARROW,
    "n=9/empty": "",
  });
  symlinkSync(folder, join(folder, "n=9", "again"), "junction");
  const table = await scanned(folder);
  expect(table).toMatchObject({ rows: 8, files: 2, bytes: 2 * ARROW.length });
  expect(table.columns.at(-1)).toMatchObject({ name: "n", type: "int", min: "9", max: "10" });
});

test.each([
  [{ "a.parquet": ARROW.subarray(0, 2000) }, /a\.parquet is not a Parquet file, or is cut off/],
  [{ "a.csv": "x" }, /a\.csv is not a Parquet file/],
  [{ _SUCCESS: "" }, /holds no Parquet file/],
  [{ "a.parquet": ARROW, "day=1/a.parquet": ARROW }, /not partitioned alike/],
  [{ "data/a.parquet": ARROW, "metadata/v1.metadata.json": "{}" }, /Iceberg table.*stats script/],
  [{ "a.parquet": ARROW, ".hoodie/hoodie.properties": "" }, /Hudi table/],
])("a folder is refused with the cause (%#)", async (files, message) => {
  await expect(scanned(folderWith(files))).rejects.toThrow(message);
});

describe("a Delta table", () => {
  const commit = (version) => `_delta_log/${String(version).padStart(20, "0")}`;

  // 1,000 rows were overwritten by 25, before a checkpoint. Then 7 were added and 5 deleted.
  test.each([
    ["its checkpoint", [`${commit(0)}.json`, `${commit(1)}.json`]],
    ["its commits", [`${commit(1)}.checkpoint.parquet`]],
  ])("counts only its live files, from %s", async (_, removed) => {
    const folder = folderWith({}, "delta");
    for (const name of removed) rmSync(join(folder, name));
    const table = await scanned(folder);
    expect(table).toMatchObject({ rows: 27, files: 2, format: "delta", partitionedBy: ["zone"] });
    expect(table.columns).toMatchObject([
      { name: "id", min: "10", max: "46" },
      { name: "zone", distinct: 2 },
    ]);
    expect(table.bytes).toBe(593 + 524);
  });

  test.each([
    [{ add: { path: "a.parquet", deletionVector: { cardinality: 1 } } }, /deleted rows/],
    [{ add: { path: "s3://elsewhere/a.parquet" } }, /outside its folder/],
    [{ add: { path: "vacuumed.parquet" } }, /Cannot read .*vacuumed/],
    [{ add: { size: 1 } }, /log file that cannot be read/],
    [{ protocol: { readerFeatures: ["v2Checkpoint"] } }, /v2Checkpoint.*stats script/],
  ])("is refused where its files do not tell (%#)", async (action, message) => {
    await expect(scanned(folderWith({ [`${commit(4)}.json`]: JSON.stringify(action) }, "delta"))).rejects.toThrow(
      message,
    );
  });

  test("is refused with a gap or a cut in its log, and in part", async () => {
    await expect(scanned(folderWith({ [`${commit(9)}.json`]: "" }, "delta"))).rejects.toThrow(/gap/);
    const folder = folderWith({}, "delta");
    await expect(scanned(join(folder, "zone=old"))).rejects.toThrow(/is a Delta table/);
    appendFileSync(join(folder, `${commit(3)}.json`), '\n{"add": {"pa');
    await expect(scanned(folder)).rejects.toThrow(/cannot be read/);
  });
});
