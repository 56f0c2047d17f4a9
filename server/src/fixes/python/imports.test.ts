import { expect, test } from "vitest";
import { workspace } from "../../testing/workspace";

const STAR = "from pyspark.sql.functions import *\n";
const F = "from pyspark.sql import functions as F\n";
const NUMPY = "from numpy import *\n";
const JOIN = 'spark.table("a").join(spark.table("b"), "k").count()\n';
const inRun = (head: string, rest = "") => `def run(${head}):\n    ${JOIN}${rest}`;

async function fixed(source: string, others = {}) {
  const { text } = (await workspace({ "job.py": source, ...others })).fix("job.py", "broadcast");
  return { text, name: /([\w.]+)\(spark.table\("b"\)/.exec(text)?.[1] };
}

test.each([
  ["NumPy's star", STAR + NUMPY + JOIN, "F", `${NUMPY}${F}`],
  ["an unknown star", `${STAR}from toolbox import *\n${JOIN}`, "F", `toolbox import *\n${F}`],
  ["a star after the name", `from pyspark.sql.functions import broadcast\n${NUMPY}${JOIN}`, "F", `${NUMPY}${F}`],
  ["a star after a list", `from pyspark.sql.functions import col\n${NUMPY}${JOIN}`, "F", `${NUMPY}${F}`],
  ["a star after the module", `${F}from sympy.abc import *\n${JOIN}`, "sf", "abc import *\nfrom pyspark"],
  ["a star below the function", `${STAR}${inRun("")}${NUMPY}run()\n`, "spark_functions", "as spark_functions"],
  ["a later local", F + inRun("", "    F = 1.5\n"), "sf", "as sf"],
  ["a local in a branch that is not taken", `${F}${inRun("", "    if False:\n        F = 1\n")}run()\n`, "sf", "as sf"],
  ["a parameter", F + inRun("F"), "sf", "as sf"],
  ["a parameter under a star", STAR + inRun("broadcast=True"), "F", F],
  ["a local import further down", F + inRun("", `    ${F}`), "sf", "as sf"],
  ["a loop's variable", `${F}for F in []:\n    pass\n${JOIN}`, "sf", "as sf"],
  ["a function that sets it", `${F}def other():\n    global F\n    F = 1\n${JOIN}`, "sf", "as sf"],
  ["another import in a branch", `${F}if gpu:\n    import torch.nn.functional as F\n${JOIN}`, "sf", "as sf"],
  ["a definition", `${STAR}${inRun("")}run()\ndef broadcast(message): pass\n`, "F", F],
])("a name is not trusted after %s", async (_, source, module, imported) => {
  const { text, name } = await fixed(source);
  expect(name).toBe(`${module}.broadcast`);
  expect(text).toContain(imported);
});

test.each([
  ["PySpark's star comes last", NUMPY + STAR + JOIN, "broadcast"],
  ["only types follow", `${STAR}from pyspark.sql.types import *\n${JOIN}`, "broadcast"],
  ["the file shows what F is", `${F}from toolbox import *\nc = F.col("k")\n${JOIN}`, "F.broadcast"],
  ["it is imported twice", F + F + JOIN, "F.broadcast"],
  ["another function has a local", `${F}def other():\n    F = 1\n${JOIN}`, "F.broadcast"],
])("the file's own name is kept where %s", async (_, source, expected) => {
  const { text, name } = await fixed(source);
  expect(name).toBe(expected);
  expect(text.match(/import/g)).toEqual(source.match(/import/g));
});

test("a new import does not take a name that another notebook brings", async () => {
  const head = "# Databricks notebook source\n";
  const source = `${head}# MAGIC %run ./units\n\n# COMMAND ----------\n\n${JOIN}`;
  expect((await fixed(source, { "units.py": `${head}F = 96485\n` })).name).toBe("sf.broadcast");
});

test("a star in the user's own module counts", async () => {
  const { name } = await fixed(`from common import *\n${JOIN}`, { "common.py": STAR + NUMPY });
  expect(name).toBe("F.broadcast");
});

test("a hint and its import keep to the line length", async () => {
  const list = "from pyspark.sql.functions import array_contains, coalesce, col, date_format, lit, when\n";
  const line = `number_of_joined_rows_in_all = ${JOIN}`;
  expect([list, line].map(({ length }) => length - 1)).toEqual([87, 83]);
  const { text } = await fixed(list + line);
  expect(text).toContain("import (\n    array_contains,\n    broadcast,\n    coalesce,\n");
  expect(text.split("\n").filter(({ length }) => length > 88)).toEqual([]);
});
