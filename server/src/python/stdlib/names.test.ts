import { expect, test } from "vitest";
import { AB, sidesIn } from "../testing";

const JOIN = 'spark.table(name).join(b, "k")';
const PARSER = "import argparse\np = argparse.ArgumentParser()\n";

test.each([
  `${PARSER}p.add_argument_group("in").add_argument("--name", "-n", default="t")\nname = p.parse_args().name`,
  `${PARSER}p.add_argument("--name")\np.set_defaults(name="t")\nname = vars(p.parse_args())["name"]`,
  'import optparse\np = optparse.OptionParser()\np.add_option("-n", dest="name", default="t")\nname = p.parse_args()[0].name',
  'name = dbutils.jobs.taskValues.get(taskKey="load", key="name", default="t")',
  'name = getattr(settings, "name", "t")',
  'name = {**settings}.get("name", "t")',
  'name = settings.get("tables", "name", fallback="t")',
  'from pydantic import BaseModel, Field\nclass C(BaseModel):\n  name: str = Field(default="t")\nname = C().name',
  'from attrs import define\n@define\nclass C:\n  name: str\nname = C("t").name',
  'from typing import TypedDict\nclass C(TypedDict):\n  name: str\nname = C(name="t")["name"]',
  'from dataclasses import *\n@dataclass\nclass C:\n  name: str\nname = asdict(replace(C("x"), name="t"))["name"]',
  "from enum import StrEnum, auto\nclass Tables(StrEnum):\n  T = auto()\nname = Tables.T",
  'import os\nname = os.path.splitext(os.path.basename("/x.y/t.csv"))[0]',
  'from pathlib import Path\nname = Path("/x/t.csv").stem',
  'which = "t"\nname = "{which}".format(**locals())',
])("a table's name: %s", async (code) => {
  expect(await sidesIn(`${AB}${code}\n${JOIN}`)).toEqual(["t | b"]);
});

test.each([
  'import click\n@click.command()\n@click.option("-n", "--table", "name", default="t")\ndef main(name):',
  'import typer\ndef main(name: str = typer.Option("t", "--name")):',
  'def main(**options):\n  name = options.get("name", "t")',
])("a command's default: %s", async (head) => {
  expect(await sidesIn(`${AB}${head}\n  ${JOIN}`)).toEqual(["t | b"]);
});

test("the second argument of an unknown `get` may be a key, so it is no default", async () => {
  expect(await sidesIn(`${AB}name = settings.get("tables", "t")\n${JOIN}`)).toEqual(["${tables.t} | b"]);
});

const BASE = `${AB}class Job:\n  name = None\n  def run(self):\n    spark.table(self.name).join(b, "k")\n`;

test("a base class's method is read for each subclass", async () => {
  const code = `${BASE}class One(Job):\n  name = "t"\nclass Two(Job):\n  name = "u"`;
  expect(await sidesIn(code)).toEqual(["t | b", "u | b"]);
});

test("no table is called None", async () => {
  expect(await sidesIn(BASE)).toEqual([expect.stringMatching(/^\?/)]);
});

test.each([
  'from jinja2 import Template\nq = Template("SELECT * FROM {{ job.left }} JOIN b USING (k)").render(job={"left": "a"})',
  'from importlib import resources\nq = resources.files("pkg.sql").joinpath("q.sql").read_text()',
  'import importlib.resources\nq = importlib.resources.read_text("pkg.sql", "q.sql")',
  'import pkgutil\nq = pkgutil.get_data(__name__, "sql/q.sql").decode()',
])("a query's text: %s", async (code) => {
  const files = { "pkg/job.py": `${code}\nspark.sql(q)`, "pkg/sql/q.sql": "SELECT * FROM a JOIN b USING (k)" };
  expect(await sidesIn(files)).toEqual(["a | b"]);
});

test("a call that cannot be followed names a listed table, though part of the path is unknown", async () => {
  const config = { tables: { "/lake/orders": { rows: 10 } } };
  expect(await sidesIn(`${AB}lake.load(f"{root}/orders").join(b, "k")`, config)).toEqual(["/lake/orders | b"]);
});
