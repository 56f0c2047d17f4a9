import { describe, expect, test } from "vitest";
import { project } from "../testing";

const BUNDLE = `
bundle: { name: shop }
include: [resources/*.yml]
variables:
  catalog: { default: sandbox }
  schema: { default: "\${bundle.name}_\${bundle.target}" }
  unset: { description: Given on deployment }
targets:
  prod:
    variables: { catalog: main }
  dev:
    default: true
    variables: { catalog: lab }
`;
const NOTEBOOK = `# Databricks notebook source
dbutils.widgets.text("db", "fallback")
db = dbutils.widgets.get("db")
spark.table(f"{db}.a").join(spark.table("z.z"), "k").show()
`;
const script = (value) => `import argparse, os, sys
from pyspark.sql import SparkSession
spark = SparkSession.builder.getOrCreate()
parser = argparse.ArgumentParser()
parser.add_argument("--db")
spark.table(${value} + ".a").join(spark.table("z.z"), "k").show()
`;
const jobs = (tasks, more = {}) => ({ resources: { jobs: { daily: { tasks, ...more } } } });
const notebookTask = (db, task_key = "load", notebook_path = "../src/job.py") => ({
  task_key,
  notebook_task: { notebook_path, base_parameters: { db } },
});
const bundle = (resources, more = {}) =>
  project({ "databricks.yml": BUNDLE, "resources/jobs.yml": resources, "src/job.py": NOTEBOOK, ...more });
const tableOf = async (resources, more = {}, name = "src/job.py") => (await bundle(resources, more)).tables(name)[0];
const config = (variables) => ({ "joinlens.yaml": { version: 1, variables } });

describe("a task's parameters", () => {
  const TASK = jobs([notebookTask("${var.catalog}.${var.schema}")]);

  test("take the default target's variables, as an assumption that names its file", async () => {
    const files = await bundle(TASK);
    expect(files.tables("src/job.py")[0]).toBe("lab.shop_dev.a");
    expect(files.assumptions("src/job.py")).toEqual([
      "`db` has the value that the task `load` in `resources/jobs.yml` gives it for the target `dev`",
    ]);
  });

  test.each([
    [{ "bundle.target": "prod" }, "main.shop_prod.a"],
    [{ catalog: "mine" }, "mine.shop_dev.a"],
    [{ db: "own" }, "own.a"],
  ])("give way to %j", async (variables, expected) => expect(await tableOf(TASK, config(variables))).toBe(expected));

  test.each([
    ["a path with no extension", jobs([notebookTask("d", "t", "../src/job")]), "d.a"],
    ["a deployed path", jobs([notebookTask("d", "t", "${workspace.file_path}/src/job")]), "d.a"],
    ["a path in the workspace", jobs([notebookTask("d", "t", "/Repos/team/shop/src/job")]), "d.a"],
    ["a path in a repository", jobs([notebookTask("d", "t", "src/job")], { git_source: {} }), "d.a"],
    ["a task in a loop", jobs([{ task_key: "each", for_each_task: { task: notebookTask("d") } }]), "d.a"],
    ["the job's parameter", jobs([notebookTask("d")], { parameters: [{ name: "db", default: "j" }] }), "j.a"],
    [
      "a reference to one",
      jobs([notebookTask("{{job.parameters.env}}_x")], { parameters: [{ name: "env", default: "j" }] }),
      "j_x.a",
    ],
    ["a variable with no value", jobs([notebookTask("${var.unset}_x")]), "${unset}_x.a"],
    ["a value that only a run has", jobs([notebookTask("{{tasks.a.values.db}}")]), "${db}.a"],
    ["another file's task", jobs([notebookTask("d", "t", "../src/other.py")]), "fallback.a"],
    [
      "the target's override",
      {
        ...jobs([notebookTask("d")]),
        targets: { dev: jobs([{ task_key: "load", notebook_task: { base_parameters: { db: "o" } } }]) },
      },
      "o.a",
    ],
  ])("with %s", async (_, resources, expected) => expect(await tableOf(resources)).toBe(expected));

  test("where tasks disagree, the first is taken and both are named", async () => {
    const files = await bundle(jobs([notebookTask("d", "one"), notebookTask("e", "two")]));
    expect(files.tables("src/job.py")[0]).toBe("d.a");
    expect(files.assumptions("src/job.py")[0]).toMatch(/task `one`.*though the task `two`.*gives another/);
  });

  const run = (parameters) => ({ spark_python_task: { python_file: "../src/job.py", parameters } });
  const wheel = (more) => ({ python_wheel_task: { package_name: "shop", entry_point: "load", ...more } });
  const cluster = { job_clusters: [{ job_cluster_key: "c", new_cluster: { spark_env_vars: { DB: "d" } } }] };

  test.each([
    ["parser.parse_args().db", jobs([run(["--db", "d"])])],
    ["parser.parse_args().db", jobs([run(["--db=d"])])],
    ["sys.argv[2]", jobs([run(["x", "d"])])],
    ["parser.parse_args().db", jobs([wheel({ named_parameters: { db: "d" } })])],
    ["sys.argv[1]", jobs([wheel({ parameters: ["d"] })])],
    ['os.environ["DB"]', jobs([{ ...run([]), job_cluster_key: "c" }], cluster)],
  ])("reach a script's %s", async (value, resources) => {
    const more = { "src/job.py": script(value), "pyproject.toml": '[project.scripts]\nload = "job:main"\n' };
    expect(await tableOf(resources, more)).toBe("d.a");
  });

  test("reach a SQL file", async () => {
    const task = { sql_task: { file: { path: "../q.sql" }, parameters: { db: "${var.catalog}" } } };
    expect(await tableOf(jobs([task]), { "q.sql": "FROM IDENTIFIER(:db || '.a'), z.z" }, "q.sql")).toBe("lab.a");
  });

  test("give a dbt project its target", async () => {
    const task = { dbt_task: { project_directory: "../dbt", catalog: "${var.catalog}", schema: "dw" } };
    const more = { "dbt/dbt_project.yml": "name: p", "dbt/models/m.sql": "select * from {{ this }}, z.z" };
    expect(await tableOf(jobs([task]), more, "dbt/models/m.sql")).toBe("lab.dw.m");
  });
});

test.each([{ file: { path: "../src/p.sql" } }, { glob: { include: "../src/**" } }])(
  "a pipeline's catalog and schema qualify its tables: %j",
  async (library) => {
    const pipeline = {
      catalog: "${var.catalog}",
      schema: "silver",
      configuration: { raw: "landing" },
      libraries: [library],
    };
    const sql = "CREATE MATERIALIZED VIEW v AS SELECT * FROM LIVE.a JOIN ${raw}.b USING (k) JOIN c.d.e USING (k)";
    const files = await bundle({ resources: { pipelines: { etl: pipeline } } }, { "src/p.sql": sql });
    expect(files.tables("src/p.sql")).toEqual(["c.d.e", "lab.landing.b", "lab.silver.a"]);
    expect(files.assumptions("src/p.sql")[0]).toContain("the pipeline `etl` in `resources/jobs.yml`");
  },
);

test("a file that no task runs gets the bundle's variables", async () => {
  expect(await tableOf({}, { "q.sql": "FROM ${catalog}.s.a, z.z" }, "q.sql")).toBe("lab.s.a");
});

test("an included file that comes, breaks or goes reaches the job", async () => {
  const files = await bundle({});
  const table = () => files.tables("src/job.py")[0];
  expect(table()).toBe("fallback.a");
  files.write("resources/new.yml", jobs([notebookTask("d")]));
  expect(table()).toBe("d.a");
  files.write("resources/new.yml", "resources: [");
  expect(table()).toBe("fallback.a");
  expect(files.service.projectProblems()).toMatchObject([{ path: files.pathOf("resources/new.yml"), fatal: false }]);
  files.remove("resources/new.yml");
  expect(table()).toBe("fallback.a");
  expect(files.service.projectProblems()).toEqual([]);
});

test("variables that name each other, and fields of the wrong shape, end in unknown", async () => {
  const more = {
    "databricks.yml": {
      include: 3,
      variables: { db: { default: "${var.db}${var.db}" } },
      resources: { jobs: { a: { tasks: 1 }, b: [] } },
    },
  };
  expect(await tableOf({}, more)).toContain("${");
});
