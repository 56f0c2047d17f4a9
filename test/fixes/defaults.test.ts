import { describe, expect, test } from "vitest";
import { applyFix, open, python } from "./program";
import { configFor, TABLES } from "./tables";

/** Each gives `value` a default, and runs a statement with it. */
const SOURCES = {
  "an environment variable": (value, use) => `import os\nvalue = os.environ.get("V", ${value})\n${use}`,
  "a parameter": (value, use) => `def run(value=${value}):\n    ${use}\nrun()`,
  "an outer function's parameter": (value, use) =>
    `def run(value):\n    ${use}\ndef main(v=${value}):\n    run(v)\nmain()`,
  "a switch": (value, use) => `def run(other=False):\n    value = input() if other else ${value}\n    ${use}\nrun()`,
  "a None": (value, use) => `def run(value=None):\n    value = value or ${value}\n    ${use}\nrun()`,
  "**keywords": (value, use) => `def run(**options):\n    value = options.get("v", ${value})\n    ${use}\nrun()`,
  "a dataclass's field": (value, use) =>
    `from dataclasses import dataclass\n@dataclass\nclass Options:\n    v: str = ${value}\nvalue = Options().v\n${use}`,
  argparse: (value, use) =>
    `import argparse\nparser = argparse.ArgumentParser()\nparser.add_argument("--v", default=${value})\nvalue = parser.parse_args().v\n${use}`,
  Click: (value, use) =>
    `import click\n@click.command()\n@click.option("--value", default=${value})\ndef run(value):\n    ${use}\nrun()`,
  "a widget": (value, use) => `dbutils.widgets.text("v", ${value})\nvalue = dbutils.widgets.get("v")\n${use}`,
  "a Spark setting": (value, use) => `value = spark.conf.get("job.v", ${value})\n${use}`,
  "a lookup by a default": (value, use) =>
    `import os\nvalue = {"dev": ${value}, "prod": input()}[os.getenv("ENV", "dev")]\n${use}`,
};
const LITERAL = (value, use) => `value = ${value}\n${use}`;

const query = (text) => `spark.sql(f"${text}").write.parquet("o")`;
const JOIN = "FROM fact f LEFT JOIN dim d ON f.k = d.k";

const SHAPING = [
  ["salt", "the select list", '"f.id, d.label"', query(`SELECT {value} ${JOIN}`), /placeholder/],
  ["prune-columns", "the select list", '"f.id, d.label"', query(`SELECT {value} ${JOIN}`), /without naming/],
  [
    "prune-columns",
    "a SQL filter",
    '"d.label > f.s"',
    query(`SELECT f.id ${JOIN} WHERE {value.strip()}`),
    /without naming/,
  ],
  [
    "split-hot-keys",
    "a later filter",
    '"f.id > 0"',
    `fact.alias("f").join(dim.alias("d"), "k", "left").where(value).write.parquet("o")`,
    /may read a side's key by its alias/,
  ],
  ["salt", "the type", '"left"', `fact.join(dim, "k", value).write.parquet("o")`, /type is chosen when/],
  [
    "salt-hot-keys",
    "the key",
    '"k"',
    `fact.join(dim, value, "left").write.parquet("o")`,
    /keys on line \d+ are chosen|does not join on|no column/,
  ],
  [
    "prune-columns",
    "a column",
    '"label"',
    `fact.join(dim, "k").select("id", value).write.parquet("o")`,
    /without naming/,
  ],
  [
    "prune-columns",
    "a column",
    '"label"',
    `fact.join(dim, "k").groupBy("id").agg(F.max(value)).show()`,
    /without naming/,
  ],
] as const;

const HARMLESS = [
  ["a table", '"fact"', `spark.table(value).join(dim, "k", "left").select("id", "label").write.parquet("o")`],
  ["a table in SQL", '"fact"', query("SELECT f.id, d.label FROM {value} f LEFT JOIN dim d ON f.k = d.k")],
  [
    "a filter's literal",
    '"eu"',
    `fact.where(F.col("region") == value).join(dim, "k", "left").select("id", "label").show()`,
  ],
  ["a literal in SQL", '"eu"', query(`SELECT f.id, d.label ${JOIN} WHERE f.region = '{value}'`)],
  ["a number in SQL", '"5"', query(`SELECT f.id, d.label ${JOIN} WHERE f.id > {value}`)],
];

const program = (body) => python(`${body}\nresult = fact`);
const refusal = async (body, fix, more = {}) => (await applyFix({ ...program(body), ...more }, fix)).refused;

describe.each(SHAPING)("%s, where %s is %s", (fix, _, value, use, reason) => {
  test("is written for a literal", async () => expect(await refusal(LITERAL(value, use), fix)).toBeUndefined());
  test.each(Object.entries(SOURCES))("is refused for %s", async (_, source) => {
    expect(await refusal(source(value, use), fix)).toMatch(reason);
  });
});

describe.each(HARMLESS)("%s from a default", (_, value, use) => {
  test.each(Object.entries(SOURCES))("refuses nothing: %s", async (_, source) => {
    for (const fix of ["salt", "salt-hot-keys", "prune-columns"])
      expect(await refusal(source(value, use), fix), fix).toBeUndefined();
  });
});

test("a list's default is not the list", async () => {
  const body = (parameter, passed) =>
    `def run(${parameter}):\n    fact.join(dim, "k").select(*columns).write.parquet("o")\nrun(${passed})`;
  expect(await refusal(body("columns", '["id", "label"]'), "prune-columns")).toBeUndefined();
  expect(await refusal(body('columns=["id", "label"]', ""), "prune-columns")).toMatch(
    /default is overridden.*without naming/,
  );
});

test("a prediction keeps the default", async () => {
  const files = await open(program(SOURCES["a parameter"]('"left"', `fact.join(dim, "k", value).write.parquet("o")`)));
  expect(files.fix("job.py", "salt").refused).toMatch(/default is overridden/);
  expect(files.predictions("job.py").map(({ type, planned }) => [type, planned.choice?.strategy])).toEqual([
    ["left_outer", "SortMergeJoin"],
  ]);
});

describe("pruning", () => {
  const { small } = TABLES;
  const tables = { small: { ...small, columns: { k: small.columns.k, label: small.columns.label, notes: "string" } } };
  const pruned = (use) =>
    refusal(`j = fact.select("id", "k").join(spark.table("small"), "k", "left")\n${use}`, "prune-columns", { tables });

  test("is written where the code names what it uses", async () => {
    expect(await pruned(`j.drop("notes").select("id", "label").write.parquet("o")`)).toBeUndefined();
  });

  test.each([
    `write.parquet("o")`,
    "show()",
    "collect()",
    "toPandas()",
    `select("*").collect()`,
    `select(F.hash("*")).collect()`,
    "distinct().count()",
    "dropna().count()",
    `groupBy("label").sum().collect()`,
    `groupBy("label").max().collect()`,
    `union(spark.table("x")).select("id").collect()`,
    `mapInPandas(f, "id long").count()`,
  ])("is refused before %s, which takes the columns that are not listed too", async (use) => {
    expect(await pruned(`j.drop("notes").${use}`)).toMatch(/without naming them|Every column of .* is used/);
  });

  test.each([
    `sampleBy("notes", {"a": 1.0})`,
    `stat.sampleBy(F.col("notes"), {"a": 1.0})`,
    `observe("m", F.count("notes"))`,
    `withMetadata("notes", {"pii": True})`,
    `withWatermark("notes", "1 hour")`,
  ])("keeps the column of %s", async (step) => {
    const source = `j = fact.select("id", "k").join(spark.table("small"), "k", "left")\nresult = j.${step}.select("id")`;
    expect((await applyFix({ ...python(source), tables }, "prune-columns")).text).toContain('.drop("label")');
  });

  test("keeps a column that is selected, and then left out", async () => {
    const wide = `j = fact.select("k").join(spark.table("small"), "k")\nj.select("k", "label", "notes").select("label").show()`;
    expect(await refusal(wide, "prune-columns", { tables })).toMatch(/uses `notes` too|Every column/);
  });

  test.each([
    ["SELECT f.id, label FROM fact f JOIN small s USING (k)", /which table has `label`/],
    [
      "SELECT (SELECT max(p.cost) FROM prices p WHERE p.region = label) FROM fact f JOIN small s USING (k)",
      /which table has `label`/,
    ],
    ["SELECT f.id, s.label FROM fact f NATURAL JOIN small s", /NATURAL|without naming/],
  ])("is refused where only the config places a name: %s", async (text, reason) => {
    expect(await refusal(query(text), "prune-columns", { tables })).toMatch(reason);
  });
});

test("a default counts from the edit that brings it to the edit that takes it away", async () => {
  const select = (parameter, passed) =>
    `def run(${parameter}):\n    ${query(`SELECT {value} ${JOIN}`)}\ndef tag(name="x"):\n    return name\nprint(tag())\nrun(${passed})\n`;
  const [passed, defaulted] = [select("value", '"f.id"'), select('value="f.id"', "")];
  const files = await open({ file: "job.py", source: passed });
  for (const [round, source] of [passed, passed, passed, defaulted, defaulted, defaulted, passed].entries()) {
    files.write("job.py", `${"\n".repeat(round)}${source}`);
    expect(files.fix("job.py", "salt").refused ?? "written").toMatch(source === passed ? /^written$/ : /placeholder/);
  }
});

test.each([
  ['"id"', "f.{value}"],
  ['""', "f.id{value}"],
])("a default of %s in %s may become a star", async (value, items) => {
  const use = query(`SELECT ${items} ${JOIN}`);
  expect(await refusal(LITERAL(value, use), "salt")).toBeUndefined();
  expect(await refusal(SOURCES["a parameter"](value, use), "salt")).toMatch(/placeholder in the select list/);
});

test("a settings file's select list is a default, and its table is only a name", async () => {
  const refusedFor = async (text) => {
    const files = await open(program(`import json\nsettings = json.load(open("job.json"))\n${query(text)}`));
    files.write("job.json", { columns: "f.id", table: "fact" });
    return files.fix("job.py", "salt-hot-keys").refused;
  };
  expect(await refusedFor("SELECT f.id FROM {settings['table']} f LEFT JOIN dim d ON f.k = d.k")).toBeUndefined();
  expect(await refusedFor(`SELECT {settings['columns']} ${JOIN}`)).toMatch(/placeholder in the select list/);
});

describe.each([{}, { wide: "true" }, { wide: "false" }])(
  "a Jinja branch that another run takes, with %o",
  (variables) => {
    const written = async (tail) => {
      const files = await open({ file: "job.sql", source: `SELECT f.id, d.label ${JOIN}\n${tail}` });
      files.write("joinlens.yaml", { ...configFor(), variables });
      return (["salt", "split-hot-keys", "prune-columns"] as const).filter((fix) => files.fix("job.sql", fix).text);
    };

    test.each([
      ["", ["salt", "split-hot-keys", "prune-columns"]],
      ["{% if wide %} WHERE f.id > 0 {% else %} WHERE d.notes <> '' {% endif %}", ["salt"]],
      ["{# why #} {% if wide %}{% else %} OR f.id = d.k {% endif %}", []],
      ["{% if wide %} OR f.id = d.k {% endif %}", []],
    ])("%s", async (tail, fixes) => expect(await written(tail)).toEqual(fixes));

    test("may group the rows that a split would part", async () =>
      expect(await written("{% if wide %}{% else %} GROUP BY 1, 2 {% endif %}")).not.toContain("split-hot-keys"));
  },
);

test("a member that a default names may be another", async () => {
  const use = `class How:\n    a = "left"\n    b = "full"\nfact.join(dim, "k", getattr(How, value)).write.parquet("o")`;
  expect(await refusal(LITERAL('"a"', use), "salt")).toBeUndefined();
  expect(await refusal(SOURCES["an environment variable"]('"a"', use), "salt")).toMatch(/type is chosen when/);
});

describe("a branch that is not followed", () => {
  const inElse = (statement) => `if input():\n    pass\nelse:\n    ${statement}\n`;

  test.each([
    ["split-hot-keys", "k"],
    ["split-null-keys", "n"],
  ])("may give %s other rows the second time", async (fix, key) => {
    const body = (test) => `${inElse(`fact = fact.where(${test})`)}fact.join(dim, "${key}", "left").show()`;
    expect(await refusal(body("F.col('id') > 5"), fix)).toBeUndefined();
    expect(await refusal(body("F.rand() < 0.5"), fix)).toMatch(/another branch/);
  });

  test("may read a column that pruning would drop", async () => {
    const pruned = (branch) =>
      refusal(`j = fact.join(dim, "k", "left")\n${branch}j.select("id", "label").show()`, "prune-columns");
    expect(await pruned(`if input():\n    j = j.where("id > 5")\n`)).toBeUndefined();
    expect(await pruned(inElse(`j = j.where("notes <> ''")`))).toBeDefined();
    expect(await pruned(`if input():\n    j = j.withColumn("label", F.col("notes"))\n`)).toMatch(/each branch/);
  });
});

test("IDENTIFIER may name any column", async () => {
  const files = await open({ file: "job.sql", source: `SELECT f.id, IDENTIFIER('d.' || :c) ${JOIN}` });
  expect(files.fix("job.sql", "prune-columns").refused).toMatch(/may name any column/);
});
