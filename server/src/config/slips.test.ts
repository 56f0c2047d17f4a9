import { describe, expect, test } from "vitest";
import { readConfig } from "./read-config";

/** What is underlined, with the message. */
const underlined = (text: string) =>
  readConfig("joinlens.yaml", text).problems.map(({ span, message, fatal }) => {
    expect(fatal).toBe(false);
    return [text.slice(span.start, span.end), message];
  });
const setting = (line: string) => `spark:\n  conf:\n    ${line}\n`;
const table = (fields: string) => `tables:\n  t: { ${fields} }\n`;

describe("a setting", () => {
  test.each([
    ["spark.sql.adaptive.enabled: flase", "flase", /is not true or false/],
    ["spark.sql.autoBroadcastJoinThreshold: lots", "lots", /is not a whole number with an optional unit/],
    ["spark.sql.shuffle.partitions: many", "many", /is not a whole number above 0/],
    ["spark.memory.fraction: half", "half", /is not a number/],
    ["spark.sql.shuffle.partition: 400", "spark.sql.shuffle.partition", /mean `spark.sql.shuffle.partitions`/],
    ["shuffle.partition: 400", "shuffle.partition", /mean `spark.sql.shuffle.partitions`/],
    ["spark.shuffle.partitions: 400", "spark.shuffle.partitions", /mean `spark.sql.shuffle.partitions`/],
    ["spark.sql.adaptive.skewJoin.enable: true", "spark.sql.adaptive.skewJoin.enable", /skewJoin.enabled`/],
    ["spark.sql.driver.memory: 8g", "spark.sql.driver.memory", /mean `spark.driver.memory`/],
  ])("%s is underlined", (line, place, message) => {
    expect(underlined(setting(line))).toEqual([[place, expect.stringMatching(message)]]);
  });

  test.each([
    "spark.sql.shuffle.partitions: auto",
    "spark.sql.shuffle.partitions: ${PARTITIONS}",
    'spark.driver.memory: "{{ memory }}"',
    "spark.sql.session.timeZone: Europe/Oslo",
    "spark.files.maxPartitionBytes: 1g",
    "spark.driver.cores: 4",
    "spark.executor.memoryOverhead: 2g",
    "spark.ssl.enabled: true",
    "spark.sql.adaptive.coalescePartitions.minPartitionNum: 4",
    "spark.databricks.adaptive.autoBroadcastJoinThreshold: 30m",
    "spark.rapids.sql.enabled: true",
  ])("%s is not", (line) => {
    expect(underlined(setting(line))).toEqual([]);
  });
});

describe("a table", () => {
  const measured = "measured: 2024-06-01, files: 3, columns: { event_id: bigint, day: date }";
  const hot = "rows: 1M, primaryKey: [k], columns: { k: { hot: [{ value: 1, share: 5% }] } }";

  test.each([
    ["format: parqet", "parqet", /mean `parquet`/],
    ["format: Detla", "Detla", /mean `delta`/],
    ["primaryKey: [acount_id], columns: { account_id: bigint }", "acount_id", /mean `account_id`/],
    ["primaryKey: accountId, columns: { account_id: bigint }", "accountId", /mean `account_id`/],
    [`primaryKey: [day, uuid], ${measured}`, "uuid", /lists no column `uuid`\.$/],
    [`partitionedBy: [dya], ${measured}`, "dya", /mean `day`/],
    [`bucketedBy: { columns: [eventid], buckets: 4 }, ${measured}`, "eventid", /mean `event_id`/],
    [hot, "[k]", /`k` is no primary key: it has a hot value/],
    ["rows: 1M, primaryKey: [k], columns: { k: { distinct: 8000 } }", "[k]", /far fewer distinct values/],
    ["rows: 1M, primaryKey: [a, b], columns: { a: { distinct: 90 }, b: { distinct: 7 } }", "[a, b]", /far fewer/],
  ])("%s is underlined", (fields, place, message) => {
    expect(underlined(table(fields))).toEqual([[place, expect.stringMatching(message)]]);
  });

  test.each([
    ...["hudi", "xml", "text", "tsv", "jsonl", "bigquery", "snowflake", "com.example.Source"].map(
      (it) => `format: ${it}`,
    ),
    "primaryKey: [id]",
    "primaryKey: [order_id], columns: { user_id: bigint }",
    "primaryKey: [line2], columns: { line1: string }",
    "primaryKey: [ID], columns: { id: bigint }",
    `primaryKey: [uuid], partial: true, ${measured}`,
    "rows: 1M, primaryKey: [k], columns: { k: { distinct: 930k, hot: [] } }",
    "rows: 1M, primaryKey: [k, line], columns: { k: { distinct: 9, hot: [{ value: 1, share: 50% }] } }",
  ])("%s is not", (fields) => {
    expect(underlined(table(fields))).toEqual([]);
  });

  test("loses a primary key that its figures contradict, and keeps the figures", () => {
    const [read] = readConfig("joinlens.yaml", table(hot)).contents.tables;
    expect(read).toMatchObject({ primaryKey: undefined, columns: [{ hot: [{ value: 1n }] }] });
  });
});

test("a variable that is written as a list is told how the job takes one", () => {
  expect(underlined("variables:\n  tables: [a, b]\n")).toEqual([["[a, b]", expect.stringContaining("like `a,b` or")]]);
});

test.each(["2026-06-01", "20260601", "2026/06/01", "2026-06-01T08:00:00Z"])("today may be written %s", (day) => {
  expect(readConfig("joinlens.yaml", `today: ${day}`).contents.today).toBe("2026-06-01");
});
