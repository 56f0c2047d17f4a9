import { describe, expect, test } from "vitest";
import { RefusedStatistics } from "../measurement";
import { describeOutput, imported } from "../testing";

describe("the cell's output", () => {
  const records = [
    { begin: 1, date: "2024-06-01", spark: "4.0.1" },
    { setting: "spark.sql.shuffle.partitions", value: "64" },
    { table: "t", rows: 1000, bytes: 9000, read: 100, sample: 0.1 },
    { column: "k", type: "bigint", nulls: 5, distinct: 40, hot: [{ value: "9007199254740993", rows: 30 }] },
    { column: "s", type: "string", hot: [{ value: null, rows: 50 }] },
    { note: "u: could not be read." },
    { end: 6 },
  ];
  const lines = records.map((record) => `joinlens-stats ${JSON.stringify(record)}`);
  const output = `Measuring table 1 of 1: "t"\n${lines.join("\n")}\n`;

  test("gives shares of the rows that were read, with 64-bit values exact", () => {
    const { tables, version, conf, notes } = imported(output);
    expect([version, [...conf], notes]).toEqual(["4.0", [["spark.sql.shuffle.partitions", "64"]], [records[5].note]]);
    expect(tables[0]).toMatchObject({ rows: 1000, measured: { date: "2024-06-01", sample: 0.1 } });
    expect(tables[0].columns).toMatchObject([
      { nulls: { share: 0.05 }, hot: [{ value: 9007199254740993n, portion: { share: 0.3 } }] },
      { hot: [{ value: undefined, portion: { share: 0.5 } }] },
    ]);
  });

  test.each([
    ["log lines between", lines.join("\n24/06/01 10:00:00 INFO BlockManager: {stopped}\n")],
    ["a time before each line", lines.map((line) => `2024-06-01T10:00:00Z  ${line}`).join("\n")],
    [
      "progress bars and colour",
      lines.map((line) => `[Stage 3:=>  (1 + 1) / 2]\r\u001b[0m${line}\u001b[0m`).join("\n"),
    ],
    ["CRLF and a byte-order mark", `\uFEFF${lines.join("\r\n")}`],
    ["an earlier run that was cut off", `${lines.slice(0, 3).join("\n").slice(0, -9)}\n${output}`],
  ])("is read with %s", (_, pasted) => {
    expect(imported(pasted).text).toBe(imported(output).text);
  });

  test.each([
    [lines.slice(1).join("\n"), /start of the cell's output is cut off/],
    [lines.slice(0, -1).join("\n"), /end of the cell's output is cut off/],
    [lines.toSpliced(3, 1).join("\n"), /printed 7 lines of statistics, but 6 are here/],
    [output.replace('"distinct"', '\n"distinct"'), /Line 5 .* wrapped/],
    [output.replace("1000", '"many"'), /Line 4 .* altered/],
    [output.replace('"begin":1', '"begin":2'), /another JoinLens version/],
    ['Measuring table 1 of 1: "t"\n  rows\n', /cut off before its statistics/],
    ["def measure_all(session):", /the cell itself/],
    ["Dear all,\nplease find attached", /not the output of/],
    [" \n", /empty/],
  ])("is refused with the cause (%#)", (pasted, message) => {
    expect(() => imported(pasted)).toThrow(message);
  });
});

describe("DESCRIBE, as Spark printed it", () => {
  const grid = describeOutput("table");

  test("gives a table's size, layout and columns", () => {
    const { tables, problems } = imported(grid);
    expect(problems).toEqual([]);
    expect(tables).toMatchObject([
      {
        key: "shop.orders",
        rows: 100,
        bytes: BigInt(/(\d+) bytes/.exec(grid)[1]),
        format: "parquet",
        partitionedBy: ["day"],
        bucketedBy: { columns: ["shop", "label"], buckets: 2 },
      },
    ]);
    expect(tables[0].columns.map(({ name }) => name).join()).toBe(
      "order_id,shop,label,total,due,address,extras,at,day",
    );
    expect(tables[0].columns[3].type).toEqual({ kind: "decimal", precision: 12, scale: 2 });
  });

  test.each([
    ["with tabs", describeOutput("table-tabs")],
    [
      "with tabs and a header",
      `col_name\tdata_type\tcomment\n${describeOutput("table-tabs").replace(/ +(?=\t|$)/gm, "")}`,
    ],
    ["with the ends of its lines stripped", describeOutput("table-tabs").replace(/[ \t]+$/gm, "")],
    [
      "double-spaced, under a log line with a tab",
      `10:00\tstarting\n${describeOutput("table-tabs").replaceAll("\n", "\n\n")}`,
    ],
    ["with quoted cells", describeOutput("table-tabs").replace(/[^\t\n]+/g, '"$&"')],
    ["among a shell's lines", `>>> df.show()\nWARN x\n\tat org.apache.X\n${grid}\nTime taken: 0.1 seconds\n>>> `],
    ["indented, with CRLF", grid.replace(/^/gm, "    ").replaceAll("\n", "\r\n")],
    ["with a time before each line", grid.replace(/^(?=.)/gm, "2024-06-01T10:00:00Z ")],
  ])("is the same %s", (_, pasted) => {
    expect(imported(pasted).text).toBe(imported(grid).text);
  });

  test("tells that Spark has no size for a partitioned table that was never analysed", () => {
    const { tables, notes } = imported(describeOutput("unanalyzed") + describeOutput("column-unanalyzed"));
    expect(tables).toMatchObject([{ analyzed: false, rows: undefined, bytes: undefined }]);
    expect(notes).toEqual([expect.stringContaining("ANALYZE TABLE")]);
    expect(imported(describeOutput("view")).tables).toMatchObject([
      { key: "shop.recent", columns: [{ name: "order_id" }] },
    ]);
  });

  test("gives columns' statistics to the table before them", () => {
    const [{ columns }] = imported(grid + describeOutput("columns")).tables;
    expect(columns[1]).toMatchObject({
      name: "shop",
      distinct: 7,
      nulls: { rows: 10 },
      min: -4n,
      max: 6n,
      avgLength: undefined,
    });
    expect(columns[2]).toMatchObject({ name: "label", avgLength: 7 });
    expect(columns[7]).toMatchObject({ min: "2023-11-14 22:13:15", max: "2023-11-14 22:15:00" });
  });

  test("tells outputs apart that follow each other with nothing between", () => {
    const [table, column] = ["table-tabs", "column-tabs"].map(describeOutput);
    const other = table
      .replace("order_id", "id")
      .replace(/\torders */, "\tdate")
      .replace("100 rows", "9 rows");
    const { tables } = imported(table + other + column + table.replace(/\torders */, "\tlast"));
    expect(tables.map(({ key, rows, columns }) => [key, rows, columns[0].name, columns[1].distinct])).toEqual([
      ["shop.orders", 100, "order_id", undefined],
      ["shop.date", 9, "id", 7],
      ["shop.last", 100, "order_id", undefined],
    ]);
  });

  test("finds a lone column's table by the option, the statement or the config, or asks", () => {
    const column = describeOutput("column-tabs");
    const shop = { name: "shop", distinct: 7 };
    expect(imported(column, "", "a.b").tables).toMatchObject([{ key: "a.b", partial: true, columns: [shop] }]);
    expect(imported(`spark-sql> desc extended a.b shop;\n${column}`).tables).toMatchObject([{ key: "a.b" }]);
    expect(imported(column, "tables: { x: { columns: { shop: int } }, y: {} }").tables[0].columns).toMatchObject([
      shop,
    ]);
    expect(() => imported(column)).toThrow(/which table/);
  });

  test("updates the entry that the config has under a shorter name", () => {
    expect(imported(grid, "tables:\n  orders: { rows: 1 }\n").tables).toMatchObject([{ key: "orders", rows: 100 }]);
  });

  test.each([
    describeOutput("detail"),
    describeOutput("detail-vertical"),
    'format\tid\tname\tlocation\tpartitionColumns\tnumFiles\tsizeInBytes\tproperties\ndelta\t5b\tshop.returns\ts3://x\t["day","shop"]\t1400\t193273528320\t{}',
  ])("DETAIL gives a Delta table's files (%#)", (pasted) => {
    expect(imported(pasted).tables).toMatchObject([
      { key: "shop.returns", format: "delta", files: 1400, bytes: 180n << 30n, partitionedBy: ["day", "shop"] },
    ]);
  });

  test.each(["table-top-20", "table-shortened"])("is refused where show() cut it (%s)", (name) => {
    expect(() => imported(describeOutput(name))).toThrow(/cut off.*truncate=False/);
  });

  test.each(["table", "table-tabs", "column-tabs", "detail", "detail-vertical"])(
    "%s, cut off at any character, is refused or gives the whole result",
    (name) => {
      const whole = describeOutput(name);
      const expected = imported(whole, "", "t").text;
      for (let length = 0; length < whole.length; length++) {
        let text = expected;
        try {
          text = imported(whole.slice(0, length), "", "t").text;
        } catch (error) {
          expect(error).toBeInstanceOf(RefusedStatistics);
        }
        expect(text, `cut at ${length}`).toBe(expected);
      }
    },
  );
});
