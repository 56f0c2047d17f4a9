import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { readConfig } from "../../config/read-config";
import { merged } from "../testing";

const table = (fields) => ({ key: "t", columns: [], wholeSchema: false, date: "2024-06-01", ...fields });
const withTable = (text, fields) => merged(text, { tables: [table(fields)] });

const EVENTS = table({
  key: "sales.events",
  rows: 1200,
  bytes: 2048,
  wholeSchema: true,
  unique: [["id"]],
  columns: [
    { name: "id", type: "bigint" },
    { name: "account", type: "bigint", distinct: 80, nulls: { rows: 3 }, hot: [{ value: "17", share: 0.2 }] },
    { name: "total", type: "decimal(12,2)" },
    { name: "note", type: "string", avgLength: 7.5 },
  ],
});

test("a new config is written as a person would", () => {
  const conf = new Map([
    ["spark.sql.shuffle.partitions", "400"],
    ["spark.sql.autoBroadcastJoinThreshold", "10485760b"],
    ["spark.sql.ansi.enabled", "false"],
  ]);
  const { text, changes } = merged("", { spark: { version: "3.5.5-amzn-1", conf }, tables: [EVENTS] });
  expect(text).toBe(`version: 1
spark:
  version: "3.5"
  conf:
    spark.sql.shuffle.partitions: 400
tables:
  sales.events:
    rows: 1200
    bytes: 2048
    primaryKey: [id]
    measured: 2024-06-01
    columns:
      id: bigint
      account:
        type: bigint
        distinct: 80
        nulls: 3
        hot:
          - { value: 17, share: 20% }
      total: decimal(12,2)
      note: { type: string, avgLength: 7.5 }
`);
  expect(changes).toEqual([
    "spark.version: 3.5",
    "spark.sql.shuffle.partitions: 400",
    "sales.events: added (1.2K rows, 2 KB, 4 columns, hot values in account)",
  ]);
});

describe("an existing config", () => {
  const before = `# Our tables.
tables:
    # The big one.
    Sales.Events:   # owned by growth
        rows: 1.2k
        bytes: 1KB  # a guess
        partial: true
        columns:
            ACCOUNT:
                type: long
                hot:
                - value: 4      # Initech
                  share: 5%
                # Our largest.
                - { value: 17, share: 10% }  # Acme
            note: string # free text

    other: { rows: 5 }
rules: { missed-broadcast: off }`;
  const after = `# Our tables.
tables:
    # The big one.
    Sales.Events:   # owned by growth
        rows: 1.2k
        bytes: 2048  # a guess
        partial: false
        primaryKey: [id]
        measured: 2024-06-01
        columns:
            id: bigint
            ACCOUNT:
                type: long
                distinct: 80
                nulls: 3
                hot:
                    # Initech
                    # Our largest.
                    - { value: 17, share: 20% }  # Acme
            total: decimal(12,2)
            note: { type: string, avgLength: 7.5 } # free text

    other: { rows: 5 }
rules: { missed-broadcast: off }`;

  test("keeps its comments, order, spellings and other entries, and says what changed", () => {
    const { text, changes } = merged(before, { tables: [EVENTS] });
    expect(text).toBe(after);
    expect(changes).toContain("  bytes: 1KB → 2048");
    expect(changes).toContain("  new columns: id, total");
    expect(changes.join()).not.toContain("rows:");
  });

  test("keeps its line endings and byte-order mark", () => {
    const saved = (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;
    expect(merged(saved(before), { tables: [EVENTS] }).text).toBe(saved(after));
  });

  test("is left alone by the same figures again", () => {
    expect(merged(after, { tables: [EVENTS] })).toMatchObject({
      text: after,
      changes: [expect.stringContaining("unchanged")],
    });
  });

  test("that is not YAML is refused with its line", () => {
    expect(() => withTable("tables:\n\tt: 1\n", { rows: 1 })).toThrow(/on line 2.*tab/);
  });
});

test.each([
  ["only a comment", "# later"],
  ["a document marker", "---\n"],
  ["an empty map", "{}\n"],
  ["blank tables", "tables:   # none yet\nrules:\n"],
  ["empty tables", "tables: {}\n"],
  ["a blank entry", "tables:\n  t:\n    rows:\n    bytes: # ask\n    columns:\n      k:\n"],
  ["an entry between braces", "tables:\n  t: { rows: 1,200, columns: { k: bigint } }\n"],
  ["JSON", JSON.stringify({ tables: { t: { rows: 1, columns: { k: { hot: [{ share: "1%" }] } } } } }, null, 2)],
  ["a wrong value", "tables:\n  t: 5\n"],
  ["a block scalar", "tables:\n  t:\n    format: |\n      csv\n  u: {}\n"],
  ["an end marker", "tables:\n  u: {}\n...\n"],
])("a config with %s takes the figures", (_, text) => {
  const column = { name: "k", type: "int", hot: [{ value: "7", share: 0.5 }] };
  const result = withTable(text, { rows: 10, bytes: 99, format: "orc", columns: [column] });
  expect(result.problems).toEqual([]);
  expect(result.tables.find(({ key }) => key === "t")).toMatchObject({
    rows: 10,
    bytes: 99n,
    format: "orc",
    columns: [{ name: "k", hot: [{ value: 7n, portion: { share: 0.5 } }] }],
  });
  for (const [comment] of text.matchAll(/#.*/g)) expect(result.text).toContain(comment);
});

test.each([
  ["an anchor", "tables:\n  t: &shared\n    rows: 5\n    columns: { k: int }\n  u: *shared\n"],
  ["an alias", "tables:\n  u: &shared\n    rows: 5\n    columns: { k: int }\n  t: *shared\n"],
  ["a merge key", "tables:\n  u: &shared\n    rows: 5\n    columns: { k: int }\n  t:\n    <<: *shared\n"],
  ["anchored values", "tables:\n  t: { rows: &n 5, columns: &c { k: int } }\n  u: { rows: *n, columns: *c }\n"],
])("changing a table with %s leaves the other table as it was", (_, text) => {
  const { tables } = withTable(text, { rows: 9, columns: [{ name: "k", distinct: 2 }] });
  const named = (list, name) => list.find(({ key }) => key === name);
  expect(named(tables, "t")).toMatchObject({ rows: 9, columns: [{ type: { kind: "int" }, distinct: 2 }] });
  expect(named(tables, "u")).toEqual(named(readConfig("", text).contents.tables, "u"));
});

test("what a measurement disproves goes, and what it cannot tell stays", () => {
  const text = `tables:
  t:
    analyzed: false
    primaryKey: [a]  # said the wiki
    bucketedBy: { columns: [a], buckets: 4 }
    measured: { date: 2020-01-01, sample: 5% }
`;
  const [kept] = withTable(text, { repeated: [["b"]], unique: [["c"]] }).tables;
  expect(kept).toMatchObject({ analyzed: false, primaryKey: ["a"], measured: { date: "2024-06-01", sample: 0.05 } });
  const renewed = withTable(text, { analyzed: true, repeated: [["A", "b"]], bucketedBy: null, read: {} });
  expect(renewed.text).toBe("tables:\n  t:\n    analyzed: true\n    # said the wiki\n    measured: 2024-06-01\n");
});

test("the figures go in whatever fields an entry has, in whatever order", () => {
  const fields = [
    "    primaryKey: [note]",
    "    partitionedBy:\n    - day",
    "    bytes: 1",
    "    measured:\n      sample: 5%",
    "    columns:\n      note:\n        type: string\n      account:\n        hot: []",
  ];
  const measured = { ...EVENTS, key: "t", repeated: [["note"]], unique: [], partitionedBy: [], read: {} };
  const byName = ([{ columns, ...rest }]) => [rest, Object.fromEntries(columns.map((column) => [column.name, column]))];
  const expected = byName(merged("", { tables: [measured] }).tables);
  fc.assert(
    fc.property(fc.shuffledSubarray(fields), (chosen) => {
      const { tables } = merged(["tables:", "  t:", ...chosen, "  u: {}"].join("\n"), { tables: [measured] });
      expect(byName(tables)).toEqual(expected);
    }),
    { seed: 1, numRuns: 60 },
  );
});

test("a setting goes back to its default where the config states another", () => {
  const conf = new Map([
    ["spark.sql.shuffle.partitions", "200"],
    ["spark.driver.memory", "8192m"],
  ]);
  const text = "spark:\n  version: 4.1\n  conf:\n    spark.sql.shuffle.partitions: 64\n    spark.driver.memory: 8g\n";
  expect(merged(text, { spark: { version: "4.1.2", conf }, tables: [EVENTS] }).text).toContain(
    text.replace("64", "200"),
  );
});

test("listed columns that the table lacks, and figures that now contradict, are noted", () => {
  const text = "tables:\n  t:\n    columns:\n      b: { distinct: 50 }\n      a: int\n      gone: int\n";
  const { notes } = withTable(text, { rows: 9, wholeSchema: true, columns: [{ name: "a" }, { name: "b" }] });
  expect(notes).toEqual(
    [/`gone`, which the table lacks/, /another order/, /line 6.*more distinct/].map((note) =>
      expect.stringMatching(note),
    ),
  );
});

test("any name and any value comes back as it went in, for other YAML readers too", () => {
  const tricky = [
    "null",
    "~",
    "<<",
    "a: b",
    " #x",
    "*a",
    "-",
    "007",
    "true",
    "a\r\nb",
    "\u2028\u0085",
    "1,2",
    "a:",
    "__proto__",
  ];
  const anyText = fc.oneof(
    fc.constantFrom(...tricky),
    fc.string({ unit: "binary", minLength: 1 }),
    fc.string({ minLength: 1 }),
  );
  const starts = fc.constantFrom("", "tables:\n  zzz: { rows: 1 }\n", '{"tables": {"zzz": {}}}');
  fc.assert(
    fc.property(starts, anyText, anyText, anyText, (text, key, name, value) => {
      const columns = [{ name, type: "string", hot: [{ value, share: 0.25 }] }];
      const result = withTable(text, { key, columns, partitionedBy: [name] });
      expect(result.tables.at(-1)).toMatchObject({ key, columns: [{ name, hot: [{ value }] }] });
      expect(JSON.stringify(parse(result.text))).toContain(JSON.stringify(value));
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("the first tables go below the variables and the helpers that are offered", () => {
  const before = 'version: 1\nspark:\n  version: "3.5"\nvariables:\n  db: x\nkeepsRows:\n  # - stamp   # 1 join\n';
  const { text } = merged(before, { tables: [EVENTS], spark: { version: "3.5.5", conf: new Map() } });
  expect(text.slice(0, before.length + "tables:".length)).toBe(`${before}tables:`);
});

test("the cap on a written file's rows is kept, since the tasks that read a written table follow from it", () => {
  const key = "spark.sql.files.maxRecordsPerFile";
  const confAfter = (value) =>
    merged("", { spark: { version: "4.1.2", conf: new Map([[key, value]]) }, tables: [] }).conf;
  expect([confAfter("20000").get(key), confAfter("0").get(key)]).toEqual(["20000", undefined]);
});
