import { expect, test } from "vitest";
import { workspace } from "../../testing/workspace";
import { AB, evaluated, SPARK, sidesIn } from "../testing";

const HELPER = 'def add(x, y):\n    return x.join(y, "k")\n';

test.each([
  ["from lib.steps import add", "add", "lib/steps.py"],
  ["import lib.steps", "lib.steps.add", "lib/steps.py"],
  ["import lib.steps as s", "s.add", "lib/steps.py"],
  ["from lib import steps", "steps.add", "lib/steps.py"],
  ["from lib import *", "add", "lib/__init__.py"],
  ["from .steps import add as put", "put", "jobs/steps.py"],
  ["from . import steps", "steps.add", "jobs/steps.py"],
  ["from ..lib.steps import add", "add", "lib/steps.py"],
  ["from pkg.steps import add", "add", "src/pkg/steps.py"],
  ['import sys\nsys.path.append("../shared")\nfrom steps import add', "add", "shared/steps.py"],
  ["%run ../lib/steps", "add", "lib/steps.py"],
  ["%run /Repos/me/project/lib/steps", "add", "lib/steps.py"],
])("%s", async (line, name, path) => {
  const cells = ["# Databricks notebook source", line.replace("%run", "# MAGIC %run"), `${AB}${name}(a, b)`];
  const { joins } = await evaluated({ "jobs/job.py": cells.join("\n\n# COMMAND ----------\n\n"), [path]: HELPER });
  expect(joins.map(({ sides, line, site }) => [sides, line, site.span.unit.text, site.calls.length])).toEqual([
    ["a | b", 2, HELPER, 1],
  ]);
});

test("modules that import each other, and notebooks that run each other, end", async () => {
  const run = (name) => `# Databricks notebook source\n# MAGIC %run ./${name}\n\n# COMMAND ----------\n\n`;
  const files = {
    "job.py": `${run("other")}${AB}from one import NAME, LOOP\na.join(spark.table(NAME), LOOP)`,
    "other.py": run("job"),
    "one.py": "from two import NAME, LOOP",
    "two.py": 'from one import LOOP\nNAME = "b"',
  };
  expect(await sidesIn(files)).toEqual(["a | b"]);
});

test("a base class of another file runs the methods of this one", async () => {
  const files = {
    "job.py": `${SPARK}from base import Job\nclass J(Job):\n  def change(self, x): return x.join(spark.table("b"), "k")\n  def read(self): return spark.table("a")`,
    "base.py": "class Job:\n  def run(self): self.change(self.read())",
  };
  expect(await sidesIn(files)).toEqual(["a | b"]);
});

test("editing a helper updates the file that uses it", async () => {
  const files = await workspace({
    "job.py": `${AB}from names import T\na.join(spark.table(T), "k")`,
    "names.py": 'T = "x"',
  });
  expect(files.predictions("job.py")[0].right.tables).toEqual(["x"]);
  files.write("names.py", 'T = "y"');
  expect(files.predictions("job.py")[0].right.tables).toEqual(["y"]);
});

test.each([
  'with open("sql/q.sql") as f: q = f.read()',
  'from pathlib import Path\nq = (Path(__file__).parent / "sql" / "q.sql").read_text()',
])("a query is read from its file: %s", async (code) => {
  const query = "SELECT * FROM {left}\nJOIN b USING (k)";
  const { joins } = await evaluated({ "job.py": `${code}\nspark.sql(q.format(left="a"))`, "sql/q.sql": query });
  expect(joins.map(({ sides, line, site }) => [sides, line, site.span.unit.text])).toEqual([["a | b", 2, query]]);
});
