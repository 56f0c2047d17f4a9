import { describe, expect, it } from "vitest";
import { describeOutput } from "../../stats/testing";
import { COMMANDS } from "../protocol";
import { session, VS_CODE } from "../testing/session";

const JOB = `from pyspark.sql import functions as F
ORDERS = "shop.orders"
orders = spark.table(ORDERS)
orders.join(spark.read.parquet("s3://lake/stores/"), "shop").show()
`;

const CREATING = {
  ...VS_CODE,
  capabilities: {
    ...VS_CODE.capabilities,
    workspace: { workspaceEdit: { documentChanges: true, resourceOperations: ["create"] } },
  },
};

async function editing(files, client: object = CREATING) {
  const editor = await session(files, client);
  for (const name of Object.keys(files)) await editor.open(name);
  return editor;
}

const titled = (actions, start) => actions.find(({ title }) => title.startsWith(start));

describe("a missing-stats hint", () => {
  it("offers the cell, the import, and a new config with an entry to fill in", async () => {
    const editor = await editing({ "jobs/job.py": JOB });
    const actions = await editor.actions("jobs/job.py", "join", { only: ["quickfix"] });
    expect(titled(actions, "Copy a cell that measures these tables").command).toMatchObject({
      command: COMMANDS.copyCell,
      arguments: [expect.stringContaining('"table": "shop.orders", "keys": [["shop"]]'), editor.uriOf("jobs/job.py")],
    });
    expect(titled(actions, "Import statistics").command.command).toBe(COMMANDS.importStatistics);
    const { edit, command } = titled(actions, "Add this table to joinlens.yaml: s3://lake/stores/");
    const [create, { edits }] = edit.documentChanges;
    expect(create).toEqual({ kind: "create", uri: editor.uriOf("joinlens.yaml") });
    expect(edits[0].newText).toBe(
      "version: 1\ntables:\n  s3://lake/stores/:\n    rows: \n    bytes: \n    columns:\n      shop:\n        type: \n        distinct: \n        hot: \n",
    );
    expect(command.arguments[0].range.start).toEqual({ line: 3, character: 10 });
  });

  it("adds only what a listed table lacks", async () => {
    const config =
      "tables:\r\n  shop.orders:\r\n    rows: 5B # counted\r\n  s3://lake/stores/: { rows: 1B, bytes: 9GB }\r\n";
    const editor = await editing({ "job.py": JOB, "joinlens.yaml": config });
    const actions = await editor.actions("job.py", "join", { only: ["quickfix"] });
    const { edit } = titled(actions, "Add this table's missing fields");
    expect(editor.edited("joinlens.yaml", edit)).toContain("    rows: 5B # counted\r\n    bytes: \r\n");
  });

  it.each([
    ["a new table", "tables:\n  other: { rows: 1 }\n", "  shop.orders:\n    rows: 5M\n"],
    ["an entry between braces", "tables:\n  shop.orders: { rows: 9B }\n", "bytes: 5M"],
    ["a file between braces", '{ "tables": { "other": { "rows": 1 } } }', "rows: 5M,"],
    ["an entry with a comment", "tables:\r\n  shop.orders: # ours\r\n", "# ours\r\n    rows: 5M\r\n"],
  ])("leaves the cursor where typing fills the first blank of %s", async (_, config, filled) => {
    const job = 'spark.table("shop.orders").join(spark.range(5).toDF("shop"), "shop").show()\nimport pyspark\n';
    const editor = await editing({ "job.py": job, "joinlens.yaml": config });
    const { edit, command } = titled(await editor.actions("job.py", "join", { only: ["quickfix"] }), "Add this table");
    await editor.type("joinlens.yaml", editor.edited("joinlens.yaml", edit));
    const document = editor.document("joinlens.yaml");
    const [start, end] = ["start", "end"].map((side) => document.offsetAt(command.arguments[0].range[side]));
    const typed = `${document.getText().slice(0, start)}5M${document.getText().slice(end)}`;
    await editor.type("joinlens.yaml", typed);
    expect(typed).toContain(filled);
    expect(await editor.diagnostics("joinlens.yaml")).toEqual([]);
  });

  it("says what to do in an editor that lacks the commands", async () => {
    const editor = await editing({ "job.py": JOB }, {});
    const actions = await editor.actions("job.py", "join", { only: ["quickfix"] });
    expect(titled(actions, "Copy a cell").disabled.reason).toContain("joinlens stats script");
    expect(titled(actions, "Add this table").disabled.reason).toContain("Create it first");
  });

  it.each([
    [
      "a parameter",
      "class Job:\n    @staticmethod\n    def run(orders_df: DataFrame):\n        return orders_df.join(spark.range(5), 'id')\n",
    ],
    [
      "a parameter on its own line",
      "def run(\n    orders: DataFrame,\n):\n    return orders.join(spark.range(5), 'id')\n",
    ],
    ["a call's result", "import lake\norders = lake.load()\norders.join(spark.range(5), 'id').show()\n"],
    [
      "a placeholder in a string",
      "def run(orders):\n    spark.sql(f'select * from {orders} join range(5) using (id)').show()\n",
    ],
    [
      "a placeholder in a cell",
      "# COMMAND ----------\n# MAGIC %sql\n# MAGIC select * from ${orders} join range(5) using (id)\n",
    ],
    ["a variable from elsewhere", "orders.join(spark.range(5), 'id').show()\n"],
    ["an attribute", "class Job:\n    def run(self):\n        return self.orders.join(spark.range(5), 'id')\n"],
  ])("binds %s to the table that it is named after", async (_, code) => {
    const config = {
      tables: { "shop.orders": { rows: 10, bytes: 100, columns: { id: { type: "bigint", distinct: 10 } } } },
    };
    const editor = await editing({ "job.py": `from pyspark.sql import DataFrame\n${code}`, "joinlens.yaml": config });
    const { edit, command } = titled(await editor.actions("job.py", "join"), "Bind this variable to a table");
    await editor.type("job.py", editor.edited("job.py", edit));
    expect(await editor.diagnostics("job.py")).toEqual([]);
    expect(editor.document("job.py").getText(command.arguments[0].range)).toBe("shop.orders");
  });
});

describe("an import", () => {
  const paste = (editor, pasted, table = undefined) =>
    editor.request("joinlens/import", { uri: editor.uriOf("job.py"), pasted, table });

  it("is one edit of the config as it stands in the editor", async () => {
    const editor = await editing({ "job.py": JOB, "joinlens.yaml": "" });
    await editor.type("joinlens.yaml", "# unsaved\ntables:\n  other: { rows: 1 }\nexclude: [x]\n");
    const { edit, changes } = await paste(editor, describeOutput("table"));
    expect(edit.documentChanges).toMatchObject([{ edits: [{ range: { start: { line: 3 }, end: { line: 3 } } }] }]);
    expect(editor.edited("joinlens.yaml", edit)).toMatch(
      /^# unsaved\n.*\n.*\n {2}shop.orders:\n {4}rows: 100\n[\s\S]*\nexclude/,
    );
    expect(changes).toEqual([expect.stringContaining("shop.orders: added")]);
  });

  it("goes to the workspace while a log from elsewhere is the active file", async () => {
    const editor = await editing({ "job.py": JOB });
    const uri = new URL("../elsewhere/output.txt", editor.uriOf("job.py")).href;
    const { config } = await editor.request("joinlens/import", { uri, pasted: describeOutput("table") });
    expect(config).toBe(editor.uriOf("joinlens.yaml"));
  });

  it("is refused with the cause, or asks which table is meant", async () => {
    const editor = await editing({ "job.py": JOB, "joinlens.yaml": "tables: { a: {} }" });
    expect(await paste(editor, "hello")).toEqual({ refused: expect.stringContaining("not the output") });
    expect(await paste(editor, describeOutput("column-tabs"))).toMatchObject({ unnamed: ["a"] });
    expect(await paste(editor, describeOutput("column-tabs"), "a")).toHaveProperty("edit");
  });
});

describe("a table in the code", () => {
  const config = "tables:\n  Shop.Orders:\n    rows: 1.2B\n    measured: { date: 2024-06-01, sample: 5% }\n";

  it.each([
    ["job.py", JOB, "shop.or‸ders"],
    ["job.py", JOB, "spark.ta‸ble"],
    [
      "job.py",
      'from pyspark.sql import DataFrame\n# joinlens: o = shop.orders\ndef f(o: DataFrame): return o.join(o, "k")',
      "shop.or‸ders",
    ],
    ["q.sql", "SELECT * FROM shop.orders JOIN b USING (k)", "shop.or‸ders"],
  ])("leads to its entry, and shows its size and date (%#)", async (name, code, place) => {
    const editor = await editing({ [name]: code, "joinlens.yaml": config });
    const [{ uri, range }] = await editor.request("textDocument/definition", editor.at(name, place));
    expect([uri, editor.document("joinlens.yaml").getText(range)]).toEqual([
      editor.uriOf("joinlens.yaml"),
      "Shop.Orders",
    ]);
    expect(await editor.hover(name, place)).toContain("1.2B rows, measured on 2024-06-01 from a 5% sample");
  });

  it("leaves variables to the Python extension, and dates a join's hover", async () => {
    const editor = await editing({ "job.py": JOB, "joinlens.yaml": config });
    expect(await editor.request("textDocument/definition", editor.at("job.py", "ord‸ers.join"))).toEqual([]);
    expect(await editor.hover("job.py", "join")).toContain("measured on 2024-06-01");
  });
});

describe("in joinlens.yaml", () => {
  async function configAt(marked: string) {
    const editor = await session({ "jobs/job.py": JOB, "joinlens.yaml": marked.replace("‸", "") }, VS_CODE);
    await editor.open("joinlens.yaml");
    return editor;
  }

  it.each([
    ["‸", "tables: ", "rows: "],
    ["tables:\n  t:\n    rows: 1\n    by‸", "bytes: ", "rows: "],
    ["tables:\n  shop.orders: {}\n  ‸", "s3://lake/stores/: ", "shop.orders: "],
    ["tables:\n  shop.orders:\n    columns:\n      ‸", "shop: ", "type: "],
    ["tables:\n  t:\n    columns:\n      k: { type: ‸ }", '"decimal(12,2)"', "type: "],
    ["tables:\n  t:\n    columns:\n      k: big‸", "bigint", "type: "],
    ["tables:\n  t:\n    columns: { a: int }\n    primaryKey: [‸]", "a", "rows: "],
    ["spark:\n  conf:\n    spark.sql.‸", "spark.sql.shuffle.partitions: ", "version: "],
    ["spark:\n  conf:\n    spark.sql.adaptive.enabled: ‸", "false", "off"],
    ["rules:\n  skewed-join: ‸", "off", "false"],
  ])("%j completes to %j and not %j", async (marked, offered, withheld) => {
    const editor = await configAt(marked);
    const items = await editor.request("textDocument/completion", editor.at("joinlens.yaml", marked));
    const texts = items.map(({ textEdit }) => textEdit.newText);
    expect(texts).toContain(offered);
    expect(texts).not.toContain(withheld);
  });

  it.each([
    ["tables:\n  t:\n    columns:\n      k: { dist‸inct: 5 }", "not counting NULL"],
    ["tables:\n  t:\n    bytes: 983‸04m", "103,079,215,104 bytes (96 GB)"],
    ['spark:\n  version: "3.5"\n  conf:\n    spark.sql.an‸si.enabled: true', "Spark 3.5 defaults to `false`"],
  ])("%j is explained", async (marked, words) => {
    expect(await (await configAt(marked)).hover("joinlens.yaml", marked)).toContain(words);
  });
});
