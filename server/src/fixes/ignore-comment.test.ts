import { expect, test } from "vitest";
import { applyEdits } from "../documents/apply-edits";
import { ignoreFix } from "../service/fixing";
import { workspace } from "../testing/workspace";

const PY = "# joinlens: ignore[missing-stats]";
const SQL = "/* joinlens: ignore[missing-stats] */";
const READS = 'a, b, c = spark.table("a"), spark.table("b"), spark.table("c")\n';

/** Each text is as it should be afterwards. The part between « and » is what gets added. */
test.each([
  ["job.py", `${READS}def run():\n    «${PY}\n    »a.join(b, "k").count()\n`],
  ["job.py", `${READS}x = (\n  a.join(b, "k")\n  «${PY}\n  ».join(c, "k")\n)\n`],
  ["job.py", `${READS}«${PY}\n»x = a \\\n  .join(b, "k")\n`],
  ["job.py", `${READS}if flag:\n  pass\n«${PY}\n»elif a.join(b, "k").count():\n  pass\n`],
  ["job.py", `${READS}«${PY}\n»x = a.where("""\n  k > 1""").join(b, "k")\n`],
  ["job.py", `${READS}# joinlens: ignore[skewed-join«, missing-stats»]\nx = a.join(b, "k")\n`],
  ["job.py", `«${PY}\n»x = spark.sql("SELECT * FROM a JOIN b USING (k)")\n`],
  ["job.py", `x = spark.sql(\n  "SELECT * FROM a\\n"\n  «${PY}\n  »"JOIN b USING (k)"\n)\n`],
  ["job.py", `x = spark.sql(f"""\n  SELECT * FROM a\n  «${SQL}\n  »JOIN b USING (k)\n""")\n`],
  [
    "job.py",
    `# Databricks notebook source\r\n# MAGIC %sql\r\n# MAGIC SELECT * FROM a\r\n# MAGIC «${SQL}\r\n# MAGIC »JOIN b USING (k)\r\n`,
  ],
  [
    "job.py",
    `# Databricks notebook source\n# MAGIC %sql «\n# MAGIC ${SQL}\n# MAGIC »SELECT * FROM a JOIN b USING (k)\n`,
  ],
  ["job.sql", "SELECT * FROM a\n/* joinlens: ignore[skewed-join«, missing-stats»] */\nJOIN b USING (k)"],
  ["job.sql", "SELECT * FROM a\n-- joinlens: ignore[skewed-join«, missing-stats»]\nJOIN b USING (k)"],
  ["job.py", `q = """SELECT * FROM a\nJOIN b USING (k)"""\n«${PY}\n»spark.sql(" ".join(q.split())).show()\n`],
  ["job.sql", `SELECT 1;\n«${SQL}\n»SELECT * FROM a /* two\nlines */ JOIN b USING (k);\n`],
])("%s: %j", async (name, marked) => {
  const files = await workspace({ [name]: marked.replace(/«[^»]*»/, "") });
  const { diagnostics, document } = files.report(name);
  const written = ignoreFix(diagnostics.at(-1));
  const text = applyEdits(document, "edits" in written ? written.edits : []);
  expect(text).toBe(marked.replace(/[«»]/g, ""));
  files.write(name, text);
  expect(files.diagnostics(name)).toHaveLength(diagnostics.length - 1);
});
