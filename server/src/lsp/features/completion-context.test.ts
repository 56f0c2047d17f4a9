import { expect, it } from "vitest";
import { opened, script } from "../testing/session";

async function labels(name: string, marked: string) {
  const editor = await opened(name, marked.replace("‸", ""));
  const items = await editor.request("textDocument/completion", editor.at(name, marked));
  return items.map(({ label }) => label);
}

const HEADER = "# Databricks notebook source\n";
const NEXT_CELL = "\n\n# COMMAND ----------\n\n";

it.each([
  "left = spark.sql('SELECT * FROM t')\nresult = left‸",
  "left = spark.sql('''SELECT * FROM t''')\nresult = left‸",
  'query = "SELECT * FROM t"\nresult = right‸',
  'a = spark.sql("SELECT * FROM t WHERE_ x = :x", args=1)\nreturn full‸',
  "a = events.select('a')\nfrom lib import left‸",
  "spark.sql(f'SELECT * FROM t {a if b else left‸}')",
  "spark.sql('SELECT * FROM t')\nprint('rows on the left‸')",
  'def f():\n    """Select the rows from the left‸"""',
  'def f():\n    """SELECT rows FROM the left‸"""',
  'log.info("Select rows from the left‸")',
  "# SELECT * FROM t left‸",
  "# SELECT /*+ BRO‸",
  '# accounts.hint("‸',
  '# spark.conf.set("‸',
  'spark.sql("SELECT * FROM t -- the left‸")',
  'spark.sql("SELECT * FROM t /* the left‸ */")',
  `spark.sql("SELECT * FROM t JOIN u ON t.side = 'the left‸'")`,
])("offers nothing outside SQL's code: %s", async (lines) => {
  expect(await labels("job.py", script(lines))).toEqual([]);
});

it.each([
  "SELECT * FROM t JOIN u ON t.k in‸",
  "SELECT * FROM credit cr‸",
  "SELECT * FROM t JOIN full‸",
  "SELECT * FROM t JOIN u ON t.k = left‸",
  "SELECT * FROM t GROUP BY a, b right‸",
  "SELECT * FROM t -- /*+ BRO‸",
  "SELECT '/*+ BRO‸",
  "-- SET spark.sql.‸",
])("offers no join where none can stand: %s", async (text) => {
  expect(await labels("job.sql", text)).toEqual([]);
});

it("does not carry a SQL cell on into the cells after it", async () => {
  const query = `${HEADER}# MAGIC %sql\n# MAGIC SELECT * FROM t`;
  expect(await labels("job.py", `${query} rig‸`)).toEqual(["right join"]);
  expect(await labels("job.py", `${query}${NEXT_CELL}a = rig‸`)).toEqual([]);
  expect(await labels("job.py", `${query}${NEXT_CELL}# MAGIC %md\n# MAGIC Select from the rig‸`)).toEqual([]);
});

it.each([
  "spark.sql('select * from t rig‸')",
  "spark.sql('select * from t rig‸",
  `spark.sql("""\n  -- it's daily\n  SELECT * FROM t JOIN u ON t.k = 'a;b'\n  rig‸\n""")`,
  'spark.sql(\n  "SELECT * "  # all\n  "FROM t\\n"\n  "rig‸"\n)',
  "spark.sql(f'SELECT * FROM {table} rig‸')",
  'daily_query = """select * from t rig‸"""',
  'DAILY = """\nSELECT * FROM t rig‸"""',
])("still completes a join in %s", async (lines) => {
  expect(await labels("job.py", script(lines))).toEqual(["right join"]);
});

it("completes in the JSON of a Synapse notebook", async () => {
  const cells = [{ cell_type: "code", source: ['a = "é"\n', 'spark.sql("SELECT * FROM t rig‸")'] }];
  const text = JSON.stringify({ properties: { nbformat: 4, cells } });
  expect(await labels("notebook/job.json", text)).toEqual(["right join"]);
});

it.each([
  ["job.py", script("join-‸"), /F\.broadcast/],
  ["job.py", script('spark.sql("""join-br‸""")'), /^SELECT/],
  ["job.sql", "join-‸", /^SELECT/],
  ["job.py", script("total = j‸"), /^$/],
  ["job.py", script("# join-‸"), /^$/],
  ["job.py", script('name = "join-‸"'), /^$/],
  ["job.sql", "SELECT * FROM a JOIN‸", /^$/],
])("offers its language's snippets in %s only after join- in code: %s", async (name, marked, body) => {
  const capabilities = { textDocument: { completion: { completionItem: { snippetSupport: true } } } };
  const editor = await opened(name, marked.replace("‸", ""), { capabilities });
  const items = await editor.request("textDocument/completion", editor.at(name, marked));
  const broadcasts = items.filter(({ label }) => label === "join-broadcast");
  expect(broadcasts.map(({ textEdit }) => textEdit.newText).join()).toMatch(body);
});
