import { beforeAll, describe, expect, test } from "vitest";
import { applyEdits } from "../../../server/src/documents/apply-edits";
import { ignoreFix } from "../../../server/src/service/fixing";
import { applyFix, open, sql } from "../../fixes/program";
import { SPARK_VERSIONS } from "../harness";
import { type Job, joinsOf, rowsOf, runAll } from "./run";

const script = (source: string) => ({ file: "job.py", source });
const QUERY = "SELECT id, label\nFROM fact f\nJOIN small s ON f.k = s.k\nWHERE s.region = 'eu'";
/** A program that reads a file of SQL, and runs what `flatten` makes of it. */
const loader = (text: string, flatten: string) => script(`spark.sql(${JSON.stringify(text)}${flatten}).collect()`);
const IS_SET = 'assert spark.conf.get("spark.sql.adaptive.skewJoin.enabled") == "true"\n';
const FRAMES = 'a, b = spark.table("fact"), spark.table("dim")\n';

async function fixed(program: Job, fix: string, version: string) {
  const { text, refused } = await applyFix(program, fix, version);
  expect(refused).toBeUndefined();
  return text;
}

async function ignored(program: Job) {
  const { document, diagnostics } = (await open(program)).report(program.file);
  return applyEdits(document, ignoreFix(diagnostics[0], diagnostics).edits);
}

const before = (source: string, change: (program: Job) => Promise<string>) => async () => [
  script(source),
  script(await change(script(source))),
];

describe.each(SPARK_VERSIONS)("on Spark %s", (version) => {
  const flattened = (query: string, flatten: string, change: (program: Job) => Promise<string>) => async () => [
    loader(query, flatten),
    loader(await change(sql(query)), flatten),
  ];
  const by = (fix: string) => (program: Job) => fixed(program, fix, version);
  const setting = (source: string) => before(source, async (program) => (await by("set-conf")(program)) + IS_SET);
  const UNEQUAL = QUERY.replace("f.k = s.k", "f.k < s.k").replace("small", "dim");
  const SKEWED = QUERY.replace("small", "dim").replace("JOIN", "LEFT JOIN").replace("s.region", "f.region");

  const PAIRS = {
    "a hint's comment in a file whose lines are joined": flattened(QUERY, '.replace("\\n", " ")', by("broadcast")),
    "a salt in a file whose line breaks are deleted": flattened(
      SKEWED.replaceAll("\n", " \n"),
      '.replace("\\n", "")',
      by("salt"),
    ),
    "Ignore in a file whose lines are joined": flattened(UNEQUAL, '.replace("\\n", " ")', ignored),
    "Ignore in a string that is split and joined": before(
      `q = """${UNEQUAL}"""\nspark.sql(" ".join(q.split())).collect()\n`,
      ignored,
    ),
    "a broadcast after a star that brings another": before(
      `import sys, types
sys.modules["arrays"] = types.ModuleType("arrays")
sys.modules["arrays"].broadcast = object
from pyspark.sql.functions import *
from arrays import *
spark.table("fact").join(spark.table("small"), "k", "left").collect()\n`,
      by("broadcast"),
    ),
    "a broadcast above a local named F": before(
      `from pyspark.sql import functions as F
def run():
    spark.table("fact").join(spark.table("small"), "k", "left").collect()
    if False:
        F = 1
run()\n`,
      by("broadcast"),
    ),
    "a setting, where the transform has a local named spark": setting(
      `${FRAMES}def go(a, b):\n    j = a.join(b, "k", "left")\n    spark = j.sparkSession\n    return j\ngo(a, b).collect()\n`,
    ),
    "a setting, where the join is in a helper": setting(
      `def enrich(a, b):\n    return a.join(b, "k", "left")\n\nspark.conf.set("spark.sql.shuffle.partitions", "400")\n${FRAMES}enrich(a, b).collect()\n`,
    ),
  };
  const hinted = (hint: string, how: string, step = "") => ({
    ...script(`${FRAMES}a.join(b${hint}, "k", "${how}")${step}.collect()`),
    reads: "plan" as const,
  });
  const HINTED = [["full"], ["left"], ["full", '.where("id > 1")']].map(([how, step]) =>
    ['.hint("broadcast")', ""].map((hint) => hinted(hint, how, step)),
  );

  const jobs: Record<string, Job[]> = {};
  let outcomeOf: Awaited<ReturnType<typeof runAll>>;
  beforeAll(async () => {
    for (const [name, make] of Object.entries(PAIRS)) jobs[name] = await make();
    outcomeOf = await runAll(version, [...Object.values(jobs), ...HINTED].flat());
  });

  test.each(Object.keys(PAIRS))("the rows stay the same: %s", (name) => {
    const [old, now] = jobs[name];
    expect(now.source).not.toBe(old.source);
    expect(rowsOf(outcomeOf(now)), now.source).toEqual(rowsOf(outcomeOf(old)));
  });

  test("Spark ignores a broadcast in a full join, but not in another type or under a filter, as Fix All assumes", () => {
    expect(HINTED.map((pair) => pair.map((job) => joinsOf(outcomeOf(job))[0].strategy))).toEqual([
      ["SortMergeJoin", "SortMergeJoin"],
      ["BroadcastHashJoin", "SortMergeJoin"],
      ["BroadcastHashJoin", "SortMergeJoin"],
    ]);
  });
});
