import { describe, expect, it } from "vitest";
import { positionOf } from "../documents/mapping";
import { readConfig, readTableEntry } from "./read-config";

const read = (text) => readConfig("/joinlens.yaml", text);
const problemsOf = (text) =>
  read(text).problems.map(({ span, message, fatal }) => ({
    line: positionOf(span.unit, span.start).line,
    at: span.unit.text.slice(span.start, span.end),
    message,
    fatal,
  }));

function clean(text) {
  expect(problemsOf(text)).toEqual([]);
  return read(text).contents;
}

const table = (entry) => clean(`tables:\n  t: ${entry}\n`).tables[0];
const column = (entry) => table(`{ columns: { c: ${entry} } }`).columns[0];

const FULL = `version: 1
spark:
  version: "4.1"
  conf:
    spark.sql.shuffle.partitions: 400
    vendor.mode: Fast
tables:
  sales.events:
    rows: 1200000000
    bytes: 180GB
    format: delta
    files: 1400
    analyzed: true
    partial: false
    partitionedBy: [day]
    bucketedBy: { columns: [account_id], buckets: 64 }
    measured: { date: 2026-01-31, sample: 1% }
    columns:
      account_id:
        type: bigint
        distinct: 8000
        nulls: 2%
        min: 1
        max: 8000
        hot:
          - { value: 17, share: 20% }
          - { rows: 150000000 }
      payload: { type: string, avgLength: 120 }
      day: date
  s3://lake/accounts/:
    primaryKey: [company_id, account_id]
rules:
  missed-broadcast: off
  skewed-join: error
exclude: ["legacy/**"]
`;

describe("a clean config", () => {
  it("is read in full", () => {
    expect(clean(FULL)).toEqual({
      version: "4.1",
      versionIsDefault: false,
      conf: new Map([
        ["spark.sql.shuffle.partitions", "400"],
        ["vendor.mode", "Fast"],
      ]),
      tables: [
        {
          key: "sales.events",
          rows: 1.2e9,
          bytes: 180n << 30n,
          format: "delta",
          files: 1400,
          analyzed: true,
          partial: false,
          partitionedBy: ["day"],
          bucketedBy: { columns: ["account_id"], buckets: 64 },
          measured: { date: "2026-01-31", sample: 0.01 },
          columns: [
            {
              name: "account_id",
              type: { kind: "bigint" },
              distinct: 8000,
              nulls: { share: 0.02 },
              min: 1n,
              max: 8000n,
              hot: [{ value: 17n, portion: { share: 0.2 } }, { portion: { rows: 1.5e8 } }],
            },
            { name: "payload", type: { kind: "string" }, avgLength: 120 },
            { name: "day", type: { kind: "date" } },
          ],
        },
        { key: "s3://lake/accounts/", primaryKey: ["company_id", "account_id"], columns: [] },
      ],
    });
    const { rules, exclude, tableSpans } = read(FULL);
    expect(Object.fromEntries(rules)).toEqual({ "missed-broadcast": "off", "skewed-join": "error" });
    expect(exclude).toEqual(["legacy/**"]);
    expect(tableSpans.get("sales.events").start).toBe(FULL.indexOf("sales.events"));
  });

  it.each(["", "# nothing yet\n", "tables:\n", "{}"])("may be as empty as %j", (text) => {
    expect(clean(text).tables).toEqual([]);
  });

  it("may be JSON, with 64-bit values kept exact", () => {
    const json = '{"tables":{"t":{"columns":{"c":{"type":"long","hot":[{"value":9007199254740993,"rows":5}]}}}}}';
    expect(clean(json).tables[0].columns[0].hot).toEqual([{ value: 9007199254740993n, portion: { rows: 5 } }]);
  });

  it("may share entries through anchors and merge keys", () => {
    const { tables } = clean("tables:\n  a: &a { rows: 1, files: 2 }\n  b: *a\n  c: { <<: *a, rows: 3 }\n");
    expect(tables.map(({ rows, files }) => [rows, files])).toEqual([
      [1, 2],
      [1, 2],
      [3, 2],
    ]);
  });
});

describe("a config as people type it", () => {
  it("may have CRLF and a byte-order mark", () => {
    expect(clean(`\uFEFF${FULL.replaceAll("\n", "\r\n")}`)).toEqual(clean(FULL));
  });

  it.each(["96GB", "96 gb", "96GiB", "98304m", "98,304 MB", "0.09375TB", "'96g'", "103079215104"])(
    "bytes: %s",
    (text) => {
      expect(table(`{ bytes: ${text} }`).bytes).toBe(96n << 30n);
    },
  );

  it.each([
    "1.2B",
    "1200m",
    "1200000k",
    "1.2e9",
    "1.2E+09",
    "1,200,000,000",
    "1_200_000_000",
    "1 200 000 000",
    '"1200000000"',
    "1.2 billion",
    "1200000000.0",
  ])("rows: %s", (text) => {
    expect(table(`{ rows: ${text}, files: 3 }`)).toMatchObject({ rows: 1.2e9, files: 3 });
    expect(table(`\n    rows: ${text}`).rows).toBe(1.2e9);
  });

  it("reads shares, flags, names and types in any spelling", () => {
    expect(column("{ Type: LONG, NULLS: 40 %, avg_length: '7.125' }")).toEqual(
      column("{ type: bigint, nulls: 40%, avgLength: 7.125 }"),
    );
    expect(table("{ analyzed: 'False', partial: yes, format: Delta, primarykey: id }")).toMatchObject({
      analyzed: false,
      partial: true,
      format: "delta",
      primaryKey: ["id"],
    });
    expect(column("decimal(12,2)").type).toEqual({ kind: "decimal", precision: 12, scale: 2 });
    expect(column("{ type: map<string,array<int>>, distinct: 3 }")).toMatchObject({
      type: { kind: "map" },
      distinct: 3,
    });
  });

  it("reads values as their column's type", () => {
    const hot = (type, value) => column(`{ type: ${type}, hot: [{ value: ${value}, share: 5% }] }`).hot[0].value;
    expect([hot("string", "007"), hot("string", "1.50"), hot("string", '""'), hot("string", "no")]).toEqual([
      "007",
      "1.50",
      "",
      "no",
    ]);
    expect([hot("int", '"-7"'), hot("decimal(5,2)", "1.5"), hot("", "17"), hot("", "007")]).toEqual([
      -7n,
      "1.50",
      17n,
      "007",
    ]);
  });

  it.each([
    ["4.0", "4.0", false],
    ["4", "4.0", false],
    ["3.5.5", "3.5", false],
    ["3.3.2", "3.5", true],
    ["4.10", "4.1", true],
  ])("takes Spark %s as %s", (written, version, assumed) => {
    const contents = clean(`spark: { version: ${written} }`);
    expect([contents.version, contents.versionAssumption !== undefined]).toEqual([version, assumed]);
  });

  it("respells settings for Spark, and keeps a vendor's words", () => {
    const { conf } = clean(`spark:
  conf:
    spark.driver.memory: 1.5 GiB
    spark.sql.adaptive.enabled: no
    spark.default.parallelism: 2,000
    spark.sql.shuffle.partitions: auto
    spark.sql.autobroadcastjointhreshold: -1`);
    expect(Object.fromEntries(conf)).toEqual({
      "spark.driver.memory": "1610612736b",
      "spark.sql.adaptive.enabled": "false",
      "spark.default.parallelism": "2000",
      "spark.sql.shuffle.partitions": "auto",
      "spark.sql.autoBroadcastJoinThreshold": "-1",
    });
  });
});

describe("one bad field", () => {
  it.each([
    ["nulls: 0.2", "0.2", /ambiguous: write 20% or 0.2%/],
    ["nulls: 140%", "140%", /over 100%/],
    ["nulls: 2000", "2000", /more NULLs than/],
    ["distinct: 2k", "2k", /more distinct values \(2,000\) than the table has rows \(1,000\)/],
    ["distinct: 1.000", "1.000", /ambiguous/],
    ["distinct: 1,5k", "1,5k", /ambiguous/],
    ["distinct: -3", "-3", /negative/],
    ["distinct: [1]", "[1]", /takes one value/],
    ["distnct: 5", "distnct", /Did you mean `distinct`/],
    ["hot: [{ value: 1, share: 60% }, { value: 2, rows: 600 }]", "hot", /add up to 120%/],
    ["hot: [{ value: 1, share: 20 }]", "20", /write 20%/],
    ["hot: [{ value: 1 }]", "{ value: 1 }", /needs a `share`/],
    ["hot: [{ value: null, share: 5% }]", "value", /`nulls`/],
    ["max: 3000000000", "3000000000", /not a value of the column's type, int/],
    ["type: bigint", "type", /twice/],
  ])("%s is reported, and the rest applies", (line, at, message) => {
    const text = `tables:\n  t:\n    rows: 1000\n    columns:\n      c:\n        type: int\n        ${line}\n`;
    expect(problemsOf(text)).toEqual([{ line: 7, at, message: expect.stringMatching(message), fatal: false }]);
    expect(read(text).contents.tables).toEqual([
      { key: "t", rows: 1000, columns: [{ name: "c", type: { kind: "int" } }] },
    ]);
  });

  it.each([
    ["version: 2", /newer than this JoinLens/],
    ["version: 3.5", /goes under `spark:`/],
    ["rules: { skewed-joins: off }", /Did you mean `skewed-join`/],
    ["rules: { skewed-join: loud }", /none of off, hint/],
    ["spark: { conf: { spark.sql.shuffle.partitions: 0 } }", /whole number above 0/],
  ])("%s is reported", (line, message) => {
    const text = `${line}\ntables: { t: { rows: 5 } }`;
    expect(problemsOf(text)).toMatchObject([{ line: 1, message: expect.stringMatching(message), fatal: false }]);
    expect(read(text).contents.tables[0].rows).toBe(5);
  });

  it("keeps a column whose type is unknown", () => {
    const { table, problems } = readTableEntry("t", "{ rows: 2B, columns: { c: strng } }");
    expect(table).toEqual({ key: "t", rows: 2e9, columns: [{ name: "c" }] });
    expect(problems).toEqual([expect.stringContaining("`string`")]);
  });
});

it("takes no-break spaces as spaces, except between quotes", () => {
  const text = 'tables:\n~~"a~b":\n~~~~rows:~1~200\n'.replaceAll("~", "\u00A0");
  expect(read(text).contents.tables).toMatchObject([{ key: "a\u00A0b", rows: 1200 }]);
});

describe("a malformed file", () => {
  it.each([
    ["tables:\n  t:\n\trows: 5\n", 3, /tab/],
    ["tables:\n  t:\n    rows: 5\n      bytes: 1GB\n", 3, /indentation/],
    ["tables:\n  t: { rows: 5\n", 2, /not valid YAML/],
    ["exclude:\n  - **/old\n", 2, /needs quotes/],
    ["```yaml\ntables:\n```\n", 1, /Markdown fence/],
    ["# note\n".repeat(2_300_000), 1, /limit of 16 million characters/],
    ["- a\n", 1, /must hold fields/],
    [`a: ${"[".repeat(100_000)}`, 1, /limit of 50 levels/],
  ])("is refused with its line (%#)", (text, line, message) => {
    expect(problemsOf(text)).toMatchObject([{ line, message: expect.stringMatching(message), fatal: true }]);
  });

  it("is refused where aliases multiply", () => {
    const levels = Array.from(
      { length: 30 },
      (_, n) => `a${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`).join(", ")}]`,
    );
    expect(problemsOf(`a0: &a0 x\n${levels.join("\n")}`)).toMatchObject([
      { message: expect.stringMatching(/aliases multiply/), fatal: true },
    ]);
  });
});
