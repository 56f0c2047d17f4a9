import { describe, expect, test } from "vitest";
import { workspace } from "../testing/workspace";

const CONFIG = {
  tables: {
    events: { rows: "2B", bytes: "300GB", columns: { k: "bigint", v: { type: "double", min: 0, max: 100 } } },
    kinds: { rows: 1000, bytes: "20MB", columns: { k: "bigint", name: "string" } },
  },
};

const IMPORT = "from pyspark.sql import functions as F";
const PYTHON = 'é = "😀"; out = spark.table("events").join(spark.table("kinds"), "k", "left")';
const SQL = "SELECT * FROM events e LEFT JOIN kinds d ON e.k = d.k";
const HINTED_PYTHON = ['join(spark.table("kinds")', 'join(F.broadcast(spark.table("kinds"))'];
const HINTED_SQL = ["SELECT *", "SELECT /*+ BROADCAST(d) */ *"];

/** The one comment that a fix adds: inside a line, or as a line of the file or of a JSON cell. */
const REASON = /\/\* Broadcast[^*]*\*\/ |^.*(#|--|\/\*) Broadcast[^*\n]*(\*\/(\\n",)?)?\r?\n/m;

const databricks = (mark, ...cells) =>
  `${mark} Databricks notebook source\n${cells.join(`\n\n${mark} COMMAND ----------\n\n`)}\n`;
const fabric = (...cells) =>
  `# Fabric notebook source\n${cells.map((cell) => `\n# CELL ********************\n\n${cell}\n\n# METADATA ********************\n\n# META {}\n`).join("")}`;
const cellsOf = (...sources) => [
  { cell_type: "markdown", metadata: {}, source: ["a.join(b)"] },
  ...sources.map((source) => ({
    cell_type: "code",
    metadata: { tag: 1 },
    outputs: [{ text: "kept" }],
    source: source.split(/(?<=\n)/),
  })),
];
const jupyter = (...sources) => JSON.stringify({ cells: cellsOf(...sources), metadata: {}, nbformat: 4 }, null, 1);
const synapse = (...sources) =>
  JSON.stringify({ name: "n", properties: { nbformat: 4, cells: cellsOf(...sources) } }, null, "\t");

/** Each has its join on the line that holds `PYTHON` or `SQL`. A JSON notebook gives that line's cell, number and text. */
const CASES = [
  ["a script", "job.py", `${IMPORT}\n${PYTHON}\n`],
  ["a script with CRLF and a byte-order mark", "my jobs/job.py", `\uFEFF${IMPORT}\r\n\r\n${PYTHON}\r\n`],
  ["a string", "job.py", `spark.sql("${SQL}")\n`],
  ["a string after escapes and holes", "job.py", `n = 1\nspark.sql(f"-- \\u00e9 {n} {{x}}\\n\\t${SQL}")\n`],
  ["a template in a variable", "job.py", `q = """\n  ${SQL}\n  WHERE v > {}\n"""\nspark.sql(q.strip().format(1))\n`],
  ["strings that are added", "job.py", `spark.sql("${SQL} "\n  "WHERE v > " + str(1))\n`],
  ["Databricks, Python", "job.py", databricks("#", IMPORT, "# MAGIC %md a.join(b)", `!ls\n${PYTHON}`)],
  ["Databricks, %sql", "job.py", databricks("#", IMPORT, `# MAGIC %sql\n# MAGIC ${SQL}`)],
  ["Databricks, SQL", "job.sql", databricks("--", "USE x", SQL)],
  ["Databricks, %python", "job.sql", databricks("--", `-- MAGIC %python\n-- MAGIC ${IMPORT}\n-- MAGIC ${PYTHON}`)],
  [
    "Databricks, a string in %python",
    "job.sql",
    databricks("--", `-- MAGIC %python\n-- MAGIC spark.sql("""\n-- MAGIC ${SQL}""")`),
  ],
  ["Jupytext", "job.py", `# %%\n${IMPORT}\n# %% [markdown]\n# a.join(b)\n# %%\n# %%time\n${PYTHON}\n`],
  ["Fabric, Python", "n.Notebook/notebook-content.py", fabric(IMPORT, PYTHON)],
  ["Fabric, SQL", "n.Notebook/notebook-content.py", fabric(`# MAGIC %%sql\n# MAGIC ${SQL}`)],
  ["Jupyter, Python", "job.ipynb", jupyter(IMPORT, `%pip install x\n${PYTHON}`), [3, 2, PYTHON]],
  ["Jupyter, SQL", "job.ipynb", jupyter(`%%sql\n${SQL}`), [2, 2, SQL]],
  ["Synapse, Python", "notebook/n.json", synapse(IMPORT, `%%pyspark\n${PYTHON}`), [3, 2, PYTHON]],
  ["Synapse, SQL", "notebook/n.json", synapse(`%%sql\n${SQL}`), [2, 2, SQL]],
  ["SQL", "job.sql", `-- é\r\n\t${SQL};\r\n`],
  ["Hive", "job.hql", `SET hive.x=1; SET hivevar:least=1;\n${SQL} WHERE v > \${least};\n`],
  ["dbt", "models/m.sql", `{{ config(materialized="table") }}\n${SQL.replace("kinds", '{{ ref("kinds") }}')}\n`],
];

describe.each(CASES)("%s", (_, name, text, inCell = undefined) => {
  const isSql = text.includes("SELECT");
  const word = isSql ? "JOIN" : "join";

  test("has its diagnostic on the join", async () => {
    const lines = text.split("\n");
    const index = lines.findIndex((line) => /LEFT JOIN|"events"\)\.join/.test(line));
    const [cell, line, code] = inCell ?? [undefined, index + 1, lines[index]];
    const files = await workspace({ [name]: text, "joinlens.yaml": CONFIG });
    expect(files.diagnostics(name).filter(({ rule }) => rule === "missed-broadcast")).toMatchObject([
      { cell, line, column: code.indexOf(word) + 1, text: word },
    ]);
  });

  test("gets the fix, and no other change", async () => {
    const saved = (code) => (inCell ? JSON.stringify(code).slice(1, -1) : code);
    const [before, after] = (isSql ? HINTED_SQL : HINTED_PYTHON).map(saved);
    const files = await workspace({ [name]: text, "joinlens.yaml": CONFIG });
    expect(files.fix(name, "broadcast").text.replace(REASON, "")).toBe(text.replace(before, after));
  });
});
