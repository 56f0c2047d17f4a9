import { describe, expect, test } from "vitest";
import { MAX_USERS } from "../../server/src/service/users";
import { workspace } from "../../server/src/testing/workspace";
import { EVEN } from "./mends";
import { fixHelper, SECOND_CALLERS } from "./second-caller";
import { configFor } from "./tables";

const TABLES = `spark.table("fact"), spark.table("dim")`;
const helper = (body: string, parameters = "", passed = "") => `from pyspark.sql import functions as F
def enrich(rows, lookup${parameters}):
    return ${body}
if __name__ == "__main__":
    enrich(${TABLES}${passed}).write.parquet("out")
`;
const TYPED = helper(`rows.join(lookup, "k", how)`, ", how", `, "left"`);
const ALIASED = helper(`rows.alias("f").join(lookup.alias("d"), "n", "left")`);
const FULL = `enrich(${TABLES}, "full").write.parquet("audit")\n`;

const project = (files: object, config = {}) => workspace({ "joinlens.yaml": { ...configFor(), ...config }, ...files });
const refusal = async (files: object, fix: string, file = "job.py", config = {}) =>
  (await project(files, config)).fix(file, fix).refused;

const notebook = (...cells: string[]) => ({
  nbformat: 4,
  metadata: {},
  cells: cells.map((source) => ({ cell_type: "code", metadata: {}, outputs: [], source: [source] })),
});

describe("a salt is refused for a full join that comes", () => {
  const WAYS = {
    "from an import": { "audit.py": `from job import enrich\n${FULL}` },
    "from a module's attribute": { "audit.py": `import os, job as j\nj.${FULL}` },
    "from import *": { "audit.py": `from job import *\n${FULL}` },
    "from an import in a function": { "audit.py": `def main():\n    from job import (\n  enrich,\n)\n    ${FULL}` },
    "through a package's re-export": {
      "api/__init__.py": `from job import enrich\n__all__ = ["enrich"]\n`,
      "audit.py": `from api import enrich\n${FULL}`,
    },
    "through two other modules": {
      "a.py": "from job import enrich as step\ndef twice(*args):\n    return step(*args)\n",
      "b.py": "from a import twice as enrich\n",
      "audit.py": `from b import enrich\n${FULL}`,
    },
    "from a test": { "tests/test_audit.py": `from job import enrich\ndef test_it(spark):\n    ${FULL}` },
    "from a notebook's %run": { "audit.ipynb": notebook("%run ./job", FULL) },
    "from a file that the config excludes": { "old/audit.py": `from job import enrich\n${FULL}` },
  };

  test("from nowhere else", async () => expect(await refusal({ "job.py": TYPED }, "salt")).toBeUndefined());

  test.each(Object.entries(WAYS))("%s", async (_, files) => {
    const refused = await refusal({ "job.py": TYPED, ...files }, "salt", "job.py", { exclude: ["old/"] });
    expect(refused).toMatch(/^`[\w/.]+` also runs this code\. .*(full outer|another caller|type is chosen when)/);
  });

  test("from a relative import", async () => {
    const files = { "pkg/job.py": TYPED, "pkg/sub/audit.py": `from ..job import enrich\n${FULL}` };
    expect(await refusal(files, "salt", "pkg/job.py")).toMatch(/^`sub\/audit.py` also runs this code\. .*full outer/);
  });

  test("from a subclass", async () => {
    const job = `class Job:\n    how = "left"\n    def run(self):\n        spark.table("fact").join(spark.table("dim"), "k", self.how).write.parquet("o")\nif __name__ == "__main__":\n    Job().run()\n`;
    const audit = `from job import Job\nclass Audit(Job):\n    how = "full"\n`;
    expect(await refusal({ "job.py": job }, "salt")).toBeUndefined();
    for (const use of ["Audit().run()\n", ""])
      expect(await refusal({ "job.py": job, "audit.py": audit + use }, "salt")).toMatch(
        /^`audit.py` .*(full outer|another caller)/,
      );
  });

  test("from another use of the query's text", async () => {
    const job = `QUERY = "SELECT f.id, d.label FROM fact f LEFT JOIN dim d ON f.k = d.k"\nif __name__ == "__main__":\n    spark.sql(QUERY).write.parquet("o")\n`;
    const audit = `from job import QUERY\nspark.sql(QUERY.replace("LEFT", "FULL")).write.parquet("a")\n`;
    expect(await refusal({ "job.py": job }, "salt")).toBeUndefined();
    expect(await refusal({ "job.py": job, "audit.py": audit }, "salt")).toMatch(/^`audit.py` /);
  });
});

test("a namesake in another folder is no user", async () => {
  const files = { "a/job.py": TYPED, "b/job.py": TYPED, "b/audit.py": `from job import enrich\n${FULL}` };
  expect(await refusal(files, "salt", "a/job.py")).toBeUndefined();
  expect(await refusal(files, "salt", "b/job.py")).toMatch(/^`audit.py` also runs/);
});

test("a caller counts from when it is written until it is changed", async () => {
  const files = await project({ "job.py": TYPED });
  expect(files.fix("job.py", "salt").refused).toBeUndefined();
  files.write("audit.py", "");
  expect(files.fix("job.py", "salt").refused).toBeUndefined();
  files.write("audit.py", `from job import enrich\n${FULL}`);
  expect(files.fix("job.py", "salt").refused).toMatch(/^`audit.py` also runs/);
  files.write("audit.py", FULL);
  expect(files.fix("job.py", "salt").refused).toBeUndefined();
});

test("a split is refused where another file reads the key that a union would hide", async () => {
  const audit = (read) => `from job import *\nout = enrich(${TABLES}).where("${read} is null")\n`;
  expect(await refusal({ "job.py": ALIASED, "r.py": audit("n") }, "split-null-keys")).toBeUndefined();
  expect(await refusal({ "job.py": ALIASED, "r.py": audit("d.n") }, "split-null-keys")).toMatch(
    /^`r.py` also runs this code\. Later code reads `d.n`/,
  );
});

test("a broadcast is refused where another file passes a large table", async () => {
  const job = helper(`rows.join(lookup, "k", how)`, ", how", `, "left"`).replace('"dim"', '"small"');
  const audit = (table) =>
    `import sys\nfrom job import enrich\nenrich(spark.table("fact"), spark.table("${table}"), sys.argv[1]).show()\n`;
  expect(await refusal({ "job.py": job, "audit.py": audit("small") }, "broadcast")).toBeUndefined();
  expect(await refusal({ "job.py": job, "audit.py": audit("dim") }, "broadcast")).toMatch(/^`audit.py` .*too large/);
});

test("pruning is refused where another file takes the module's DataFrame", async () => {
  const job = `small = spark.table("small")\nj = spark.table("fact").join(small, "k", "left")\nj.select("id", "label").count()\n`;
  expect(await refusal({ "job.py": job, "report.py": "from job import small\n" }, "prune-columns")).toBeUndefined();
  for (const report of ["from job import j\nout = j\n", "from job import *\nprint(j.columns)\n"])
    expect(await refusal({ "job.py": job, "report.py": report }, "prune-columns")).toMatch(
      /columns of `j` that would go: `report.py` uses it/,
    );
  // What an unknown function is given runs with all its columns.
  expect(await refusal({ "job.py": job, "report.py": "import job\npublish(job.j)\n" }, "prune-columns")).toMatch(
    /One of them uses `n` too/,
  );
});

test("a salt is not removed from a step whose rows another file reads", async () => {
  const job = `from pyspark.sql import functions as F
def copies():
    return spark.table("dim").withColumn("b", F.explode(F.sequence(F.lit(0), F.lit(7))))
if __name__ == "__main__":
    left = spark.table("fact").withColumn("b", F.pmod(F.hash("id"), F.lit(8)))
    left.join(copies(), ["k", "b"]).drop("b").write.parquet("o")
`;
  const config = configFor("4.1", EVEN.conf, EVEN.tables);
  expect(await refusal({ "job.py": job }, "remove-salt", "job.py", config)).toBeUndefined();
  const audit = `from job import copies\ncopies().write.parquet("a")\n`;
  expect(await refusal({ "job.py": job, "audit.py": audit }, "remove-salt", "job.py", config)).toMatch(
    /^`audit.py` also runs this code\. It reads the salted rows/,
  );
});

describe("a user that cannot be followed", () => {
  const USERS = {
    "has a syntax error": { "audit.py": `from job import enrich\nenrich(a, b, "full"\nif x = :\n` },
    "loads modules by name": { "audit.py": `import importlib, sys\nimportlib.import_module(sys.argv[1]).${FULL}` },
    "in a way that cannot be followed": { "audit.py": `from job import enrich\nframework.tasks["audit"] = enrich\n` },
    "cannot be read": { "audit.ipynb": "{ not JSON" },
    [`than the limit of ${MAX_USERS}`]: Object.fromEntries(
      Array.from({ length: MAX_USERS + 1 }, (_, index) => [`user${index}.py`, "import job\n"]),
    ),
  };
  const CLOSED = `def enrich():\n    spark.table("fact").join(spark.table("dim"), "n", "left").write.parquet("o")\nenrich()\n`;

  test.each(Object.entries(USERS))("rules out what depends on it: %s", async (why, files) => {
    expect(await refusal({ "job.py": TYPED, ...files }, "salt")).toContain(why);
    expect(await refusal({ "job.py": ALIASED, ...files }, "split-null-keys")).toContain(why);
    expect(await refusal({ "job.py": TYPED, ...files }, "merge-hint")).toBeUndefined();
    expect(await refusal({ "job.py": CLOSED, ...files }, "split-null-keys")).toBeUndefined();
  });

  test("may pass any type", async () => {
    const audit = `from job import enrich\ndef audit(how):\n    return enrich(${TABLES}, how)\n`;
    expect(await refusal({ "job.py": TYPED, "audit.py": audit }, "salt")).toMatch(/^`audit.py` .*type is chosen when/);
  });
});

test.each(SECOND_CALLERS)("$name", async (example) => {
  const { fix, helper, caller, typed } = example;
  const { refused } = await fixHelper(example);
  const isSplit = fix.startsWith("split");
  if (typed && caller === "a full join" && fix !== "split-null-keys")
    expect(refused).toMatch(/^`audit.py` .*full outer/);
  else if (isSplit && helper.startsWith("a function") && caller === "a later read of the right key")
    expect(refused).toMatch(/^`audit.py` .*Later code reads/);
  else if (!typed && /same call|full join/.test(caller)) expect(refused).toBeUndefined();
  else expect(refused ?? "`audit.py` ").toMatch(/^`audit.py` /);
});

test("a function that is also handed to a scheduler may get any arguments", async () => {
  const job = `def run(how):\n    spark.table("fact").join(spark.table("dim"), "k", how).show()\nrun("left")\n`;
  expect(await refusal({ "job.py": job }, "salt")).toBeUndefined();
  expect(await refusal({ "job.py": `${job}schedule(run, how="full")\n` }, "salt")).toMatch(
    /other arguments.*type is chosen when/,
  );
});

test("a SQL file takes a salt unless the Python that reads it changes its join", async () => {
  const files = (change) => ({
    "q.sql": "SELECT f.id, d.label FROM fact f LEFT JOIN dim d ON f.k = d.k\n",
    "run.py": `spark.sql(open("q.sql").read()${change}).show()\n`,
  });
  expect(await refusal(files(""), "salt", "q.sql")).toBeUndefined();
  expect(await refusal(files('.replace("LEFT", "FULL")'), "salt", "q.sql")).toMatch(/^`run.py` .*full outer/);
});

test("an import that only the search path resolves is a user that cannot be followed", async () => {
  const files = { "billing/etl/job.py": TYPED, "reports/audit.py": `from job import enrich\n${FULL}` };
  expect(await refusal(files, "salt", "billing/etl/job.py")).toMatch(
    /audit.py` may use this code, and its import cannot be followed/,
  );
});

test.each(["salt", "salt-hot-keys", "split-hot-keys"])(
  "%s is refused where another file overrides the type's default",
  async (fix) => {
    const job = helper(`rows.join(lookup, "k", how)`, ', how="left"');
    const audit = `from job import enrich\nout = enrich(${TABLES}, how="full")\n`;
    expect(await refusal({ "job.py": job, "audit.py": audit }, fix)).toMatch(
      /^`audit.py` also runs this code\. .*full outer/,
    );
  },
);

describe("a new name replaces none of a file that takes all the module's names", () => {
  const JOB = `rows = spark.table("fact").join(spark.table("dim"), "k", "left")\nrows.write.parquet("out")\n`;
  const salted = async (files: object) => (await project({ "job.py": JOB, ...files })).fix("job.py", "salt").text;

  test.each([
    ["its own", { "report.py": "SALT_FACTOR = 2\nfrom job import *\nprint(SALT_FACTOR)\n" }],
    [
      "another module's",
      { "report.py": "from tuning import *\nfrom job import *\n", "tuning.py": "SALT_FACTOR = 2\n" },
    ],
    ["a notebook's", { "report.ipynb": notebook("SALT_FACTOR = 2", "%run ./job", "print(SALT_FACTOR)") }],
  ])("%s constant", async (_, files) => {
    expect(await salted(files)).toMatch(/^SALT_FACTOR_?2 = \d+$/m);
  });

  test("an import, unless that is PySpark's too", async () => {
    const importing = (line: string) => salted({ "report.py": `${line}\nfrom job import *\nprint(F)\n` });
    expect(await importing("import torch.nn.functional as F")).toContain("import functions as sf");
    expect(await importing("from pyspark.sql import functions as F")).toContain("import functions as F");
  });

  test("a plain import shares no name", async () => {
    expect(await salted({ "report.py": "import job\nSALT_FACTOR = 2\n" })).toMatch(/^SALT_FACTOR = \d+$/m);
  });
});

test.each(["split-hot-keys", "split-null-keys", "prune-columns"])(
  "%s is refused where another file filters a query by a column that it leaves out",
  async (fix) => {
    const job = `def rows():\n    return spark.sql("SELECT f.id, d.label FROM fact f LEFT JOIN dim d ON f.k = d.k")\nrows().show()\n`;
    expect(await refusal({ "job.py": job }, fix)).toBeUndefined();
    const report = `from job import rows\nrows().where("unlisted = 1").show()\n`;
    expect(await refusal({ "job.py": job, "report.py": report }, fix)).toMatch(
      /Later code reads `unlisted` from inside/,
    );
  },
);
