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
  const written = ignoreFix(diagnostics.at(-1), diagnostics);
  const text = applyEdits(document, "edits" in written ? written.edits : []);
  expect(text).toBe(marked.replace(/[«»]/g, ""));
  files.write(name, text);
  expect(files.diagnostics(name)).toHaveLength(diagnostics.length - 1);
});

const TWO = "SELECT * FROM a JOIN b USING (k) JOIN c USING (k)";

/** The findings, each told by the text that follows it. */
const findingsIn = (files, name: string, rule: string): string[] =>
  files
    .report(name)
    .diagnostics.filter(({ finding }) => finding.rule === rule)
    .map(({ span }) => span.unit.text.slice(span.start).split("\n")[0]);

test.each([
  ["one line", "job.py", `${READS}x = a.join(b, "k").join(c, "k")\n`],
  ["a chain in brackets", "job.py", `${READS}x = (a.join(b, "k")\n  .join(c, "k"))\n`],
  ["a line for each", "job.py", `${READS}x = (\n  a\n  .join(b, "k")\n  .join(c, "k")\n)\n`],
  ["one line in brackets", "job.py", `${READS}x = (\n  a.join(b, "k").join(c, "k")\n)\n`],
  ["backslashes", "job.py", `${READS}x = a \\\n  .join(b, "k") \\\n  .join(c, "k")\n`],
  ["a join inside another", "job.py", `${READS}x = a.join(b.join(c, "k"), "-".join("k"))\n`],
  ["a helper's", "job.py", `${READS}def f():\n  return a.join(b, "k")\nx = f().join(c, "k")\n`],
  ["one line of SQL", "job.sql", TWO],
  ["lines of SQL", "job.sql", "SELECT * FROM a JOIN b USING (k)\nLEFT JOIN c USING (k)"],
  ["commas", "job.sql", "SELECT * FROM a, b, c WHERE a.k = b.k AND a.k = c.k"],
  ["a string", "job.py", `x = spark.sql("${TWO}")\n`],
  ["a string in a variable", "job.py", `q = "${TWO}"\nx = spark.sql(q)\n`],
  ["a long string", "job.py", `x = spark.sql("""\n  ${TWO}\n""")\n`],
  ["a cell", "job.py", `# Databricks notebook source\n# MAGIC %sql\n# MAGIC ${TWO}\n`],
  ["two hints", "job.py", `${READS}x = a.hint("mrege").join(b, "k").join(c.hint("mrege"), "k")\n`, "ignored-hint"],
  [
    "two settings",
    "job.py",
    `from pyspark.sql import SparkSession\ns = (\n  SparkSession.builder\n  .config("spark.sql.shuffle.partition", 1)\n  .config("spark.sql.adaptive.enable", True)\n)\n`,
    "invalid-conf",
  ],
])("ignoring one of two findings leaves the other: %s", async (_, name, source, rule = "missing-stats") => {
  const files = await workspace({ [name]: source });
  const ignore = (index: number) => {
    const { diagnostics, document } = files.report(name);
    const diagnostic = diagnostics.filter(({ finding }) => finding.rule === rule)[index];
    files.write(name, applyEdits(document, ignoreFix(diagnostic, diagnostics).edits));
    expect(files.report(name).problems).toEqual([]);
  };
  const both = findingsIn(files, name, rule);
  expect(both).toHaveLength(2);
  for (const index of [0, 1]) {
    files.write(name, source);
    ignore(index);
    expect(findingsIn(files, name, rule)).toEqual([both[1 - index]]);
    ignore(0);
    expect(findingsIn(files, name, rule)).toEqual([]);
  }
});

test("a comment that names its join still means it once a formatter has broken the line", async () => {
  const source = `${READS}# joinlens: ignore[missing-stats@join-2]\nx = (\n  a.join(b, "k")\n  .join(c, "k")\n)\n`;
  expect(findingsIn(await workspace({ "job.py": source }), "job.py", "missing-stats")).toEqual(['join(b, "k")']);
});

test.each([
  ["job.py", `${READS}${PY}\nx = (a.join(b, "k")\n  .join(c, "k"))\n`],
  ["job.py", `${READS}x = a.join(b, "k").join(c, "k")  ${PY} not measured @join-1\n`],
  ["job.sql", "-- joinlens: ignore[missing-stats]\nSELECT * FROM a JOIN b USING (k)\nJOIN c USING (k)"],
])("a plain comment silences its whole statement: %s %j", async (name, source) => {
  expect(findingsIn(await workspace({ [name]: source }), name, "missing-stats")).toEqual([]);
});
