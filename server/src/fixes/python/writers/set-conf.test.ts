import { describe, expect, test } from "vitest";
import { workspace } from "../../../testing/workspace";

const KEY = "spark.sql.adaptive.skewJoin.enabled";
const CONFIG = {
  spark: { conf: { [KEY]: false } },
  tables: {
    a: {
      rows: 2e9,
      bytes: "200GB",
      columns: { id: "bigint", k: { type: "bigint", distinct: 1e8, nulls: 0, hot: [{ value: 17, share: "40%" }] } },
    },
    b: { rows: 2e8, bytes: "30GB", primaryKey: ["k"], columns: { k: "bigint", name: "string" } },
  },
};

async function fixed(source: string, name = "job.py", others = {}) {
  const files = await workspace({ "joinlens.yaml": CONFIG, [name]: source, ...others });
  for (const other of Object.keys(others)) files.report(other);
  const { text, refused } = files.fix(name, "set-conf");
  if (text) {
    files.write(name, text);
    expect(files.diagnostics(name).map(({ rule }) => rule)).not.toContain("skewed-join");
  }
  return text ?? refused;
}

const START = "SparkSession.builder.getOrCreate()";
const HEAD = "from pyspark.sql import SparkSession\n";
const ENRICH = 'def enrich(x, y):\n    return x.join(y, "k", "left")\n';
const run = (spark = "spark") => `enrich(${spark}.table("a"), ${spark}.table("b")).write.save("out")\n`;
const JOIN = 'spark.table("a").join(spark.table("b"), "k", "left").write.save("out")\n';
const OTHER = 'spark.conf.set("spark.sql.session.timeZone", "UTC")\n';
const QUERY = "SELECT * FROM a LEFT JOIN b USING (k)";
const NOTEBOOK = "# Databricks notebook source\n";
const CELL = "\n# COMMAND ----------\n\n";
const BY_HAND = `Set \`${KEY}\` to \`true\` by hand, where the session is set up.`;

describe("in Python", () => {
  /** `«spark»` stands for the lines that are added, on the session of that name. */
  test.each([
    ["below the session, not in a transform", `${HEAD}spark = ${START}\n«spark»${ENRICH}${run()}`],
    ["with the other settings", `${HEAD}spark = ${START}\n${ENRICH}${OTHER}«spark»${run()}${OTHER}`],
    ["below a session that is made after the transform", `${HEAD}${ENRICH}ss = ${START}  # ours\n«ss»${run("ss")}`],
    ["in main", `${HEAD}${ENRICH}def main():\n    ss = ${START}\n    «ss»    ${run("ss")}    return 0\nmain()\n`],
    ["in a main that nothing calls", `${HEAD}def main():\n    spark = ${START}\n    «spark»    ${JOIN}`],
    ["under the guard", `${HEAD}${ENRICH}if __name__ == "__main__":\n    spark = ${START}\n    «spark»    ${run()}`],
    ["below a factory's call", `${HEAD}def get_spark():\n    return ${START}\nspark = get_spark()\n«spark»${JOIN}`],
    [
      "below both branches",
      `${HEAD}if local:\n    spark = ${START}\nelse:\n    spark = make_session()\n«spark»${JOIN}`,
    ],
    ["below a fallback", `${HEAD}try:\n    spark\nexcept NameError:\n    spark = ${START}\n«spark»${JOIN}`],
    ["on the second of two sessions", `${HEAD}spark = ${START}\nspark.stop()\nspark = ${START}\n«spark»${JOIN}`],
    [
      "on the session, and no other thing that is built",
      `${HEAD}spark = ${START}\n«spark»m = ModelBuilder().create()\nspark_session = SparkJob()\n${JOIN}`,
    ],
    [
      "on a session from a builder's variable",
      `${HEAD}b = SparkSession.builder\nspark = b.getOrCreate()\n«spark»row = Session.create()\n${JOIN}`,
    ],
    ["above a script's own comment", `#!/usr/bin/env python\nfrom lib import spark\n\n«spark»# Load\n${JOIN}`],
    ["inside a with", `${HEAD}with ${START} as spark:\n    «spark»    ${JOIN}`],
    ["on Glue", `from awsglue.context import GlueContext\nspark = GlueContext(sc).spark_session\n«spark»${JOIN}`],
    [
      "in a constructor",
      `${HEAD}${ENRICH}class Job:\n  def __init__(self):\n    self.spark = ${START}\n    «self.spark»  def run(self):\n    ${run("self.spark")}Job().run()\n`,
    ],
    [
      "not at a transform's own lookup of the session",
      `${HEAD}spark = ${START}\n«spark»def go(x):\n    spark = ${START}\n    x.join(spark.table("b"), "k", "left").write.save("o")\ngo(spark.table("a"))\n`,
    ],
    [
      "not above a local of the session's name",
      `«spark»x = spark.table("a")\ndef go(x, y):\n    j = x.join(y, "k", "left")\n    spark = j.sparkSession\n    return j\nout = go(x, spark.table("b"))\n`,
    ],
    ["outside a loop", `«spark»spark.sql("USE default")\nfor day in days:\n    ${JOIN}`],
    ["above the call, where only functions use the session", `def job():\n    ${JOIN}«spark»job()\njob()\n`],
    ["above the comments of its statement", `import os\n«spark»# joinlens: ignore[row-explosion]\n${JOIN}`],
    ["for a query in a string", `${HEAD}spark = ${START}\n«spark»def load():\n    return spark.sql("${QUERY}")\n`],
    ["below a cell's title", `${NOTEBOOK}${ENRICH}${CELL}# DBTITLE 1,Run\n«spark»${run()}`],
    ["in the cell of the other settings", `${NOTEBOOK}${OTHER}«spark»${CELL}${JOIN}`],
  ])("a new setting goes %s", async (_, marked) => {
    const expected = marked.replace(
      /( *)«(.*)»/,
      `$1# Let AQE split the skewed partitions of joins.\n$1$2.conf.set("${KEY}", "true")\n`,
    );
    expect(await fixed(marked.replace(/ *«.*»/, ""))).toBe(expected);
  });

  const BOUND = "# joinlens: x = a\n# joinlens: y = b\n";
  test.each([
    ["a lone transform", `${HEAD}${BOUND}${ENRICH}`, "No code of this file sets the session up"],
    [
      "a function that is handed its session",
      `def job(spark):\n    ${JOIN}`,
      "No code of this file sets the session up",
    ],
    ["a session with no name", `${HEAD}def job(spark):\n    ${JOIN}job(${START})\n`, "No code of this file"],
    [
      "a package named spark",
      `import spark.utils\nspark.utils.start()\n${JOIN.replaceAll("spark", "sqlContext")}`,
      "No code of this file",
    ],
    ["a second session", `spark = spark.newSession()\n${JOIN}`, "several sessions"],
    [
      "two entry points",
      `${HEAD}${ENRICH}${["p", "q"].map((f) => `def ${f}():\n    s = ${START}\n    ${run("s")}${f}()\n`).join("")}`,
      "several places",
    ],
    ["a setting that is unset", `spark.conf.set("${KEY}", True)\nspark.conf.unset("${KEY}")\n${JOIN}`, "resets"],
    ["a shared line", `${HEAD}spark = ${START}; ${JOIN}`, "shares with other code"],
    ["a branch", `if cheap:\n    spark.conf.set("${KEY}", False)\n${JOIN}`, "only in some runs"],
    ["a computed value", `spark.conf.set("${KEY}", wanted())\n${JOIN}`, "computes this setting"],
    [
      "a line that sets other values too",
      `def tune(on):\n    spark.conf.set("${KEY}", on)\ntune(False)\n${JOIN}tune(True)\n`,
      "other values",
    ],
  ])("it is refused for %s", async (_, source, reason) => {
    const refusal = await fixed(source);
    expect(refusal).toContain(reason);
    expect(refusal).toContain(BY_HAND);
  });

  test("a helper's own session is not that of the job which imports it", async () => {
    const job = `from lib import enrich\n${run()}`;
    expect(await fixed(`${HEAD}spark = ${START}\n${ENRICH}`, "lib.py", { "job.py": job })).toContain(BY_HAND);
  });

  test("the setting and its comment keep to the line length", async () => {
    const indent = " ".repeat(44);
    const short = `${indent}j = x.join(y, "k", "left")\n${indent}j.write.save("out")\n`;
    const reads = `${indent}x, y = s.table("a"), s.table("b")\n`;
    const text = await fixed(`${HEAD}def other():\n  pass\ndef main():\n${indent}s = ${START}\n${reads}${short}`);
    expect(text).toContain(`"${KEY}"`);
    expect(text.split("\n").filter(({ length }) => length > 88)).toEqual([]);
  });

  test("the value in force at the action is the one that changes", async () => {
    const source = (value: string) => `spark.conf.set("${KEY}", True)\nspark.conf.set("${KEY}", ${value})\n${JOIN}`;
    expect(await fixed(source("False"))).toBe(source("True"));
  });
});

describe("in SQL", () => {
  const SET = `/* Let AQE split the skewed partitions of joins. */\nSET ${KEY} = true;\n`;

  test.each([
    `«»DROP TABLE IF EXISTS t;\nCREATE TABLE t AS ${QUERY};`,
    `SET a.b = 1;\n«»DROP TABLE t;\n${QUERY};\nSET a.b = 2;`,
    `DROP TABLE t;\nRESET;\n«»${QUERY};`,
    `SET a.b = 1;\n«»-- joinlens: ignore[row-explosion]\n${QUERY};`,
    `-- Databricks notebook source\n«»${QUERY}`,
  ])("a script gets it with its other settings: %j", async (marked) => {
    expect(await fixed(marked.replace("«»", ""), "job.sql")).toBe(marked.replace("«»", SET));
  });

  test.each([QUERY, `-- Daily\n${QUERY};\n`, `BEGIN\nDROP TABLE t;\n${QUERY};\nEND`])(
    "one query is refused: %j",
    async (source) => {
      expect(await fixed(source, "job.sql")).toBe(
        `This is one query, and a program that runs it would fail on a second statement. ${BY_HAND}`,
      );
    },
  );
});
