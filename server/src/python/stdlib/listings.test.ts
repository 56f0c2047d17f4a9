import { expect, test } from "vitest";
import { AB, evaluated, sidesIn } from "../testing";

const START = `${AB}import fsspec, glob, os, subprocess\nfrom cloudpathlib import AnyPath\nfrom upath import UPath\nfrom functools import reduce\nfrom pathlib import Path\n`;
const EACH = "reduce(DataFrame.union, [spark.read.csv(f) for f in files])";

test.each([
  ['glob.glob("logs/*.csv")', "spark.read.csv(files)", "logs/${*}.csv"],
  ['sorted(glob.glob("logs/day=0?/**/*.csv"))', EACH, "logs/day=0${*}/${**}.csv"],
  ['[str(p) for p in Path("logs").glob("*.csv")]', EACH, "logs/${*}.csv"],
  ['list(Path("logs").iterdir())', EACH, "logs/${*}"],
  ['[e.path for e in dbutils.fs.ls("logs/") if e.size > 0]', EACH, "logs/${*}"],
  ['[os.path.join("logs", n) for n in os.listdir("logs")]', EACH, "logs/${*}"],
  ['[f"logs/day={d}" for d in days]', EACH, "logs/day=${d←days}"],
  ['os.popen("hdfs dfs -ls -C %s" % "/logs").read().splitlines()', EACH, "/logs/${*}"],
  [`[l.strip() for l in os.popen("hadoop fs -ls /logs/*.avro | awk '{print $8}'")]`, EACH, "/logs/${*}.avro"],
  ['subprocess.check_output(["gsutil", "ls", "gs://b/logs/"]).decode().split()', EACH, "gs://b/logs/${*}"],
  ['["logs/" + n for n in subprocess.run("ls logs", shell=True).stdout.splitlines()]', EACH, "logs/${*}"],
  ['[s.getPath().toString() for s in fs.listStatus(sc._jvm.Path("/logs"))]', EACH, "/logs/${*}"],
  ['[str(s.getPath()) for s in fs.globStatus(jvm.Path("/logs", "part-*"))]', EACH, "/logs/part-${*}"],
  ['["s3://" + p for p in fsspec.filesystem("s3").glob("s3://b/logs/*.csv")]', EACH, "s3://b/logs/${*}.csv"],
  [
    `["s3://b/" + o["Key"] for o in s3.list_objects_v2(Bucket="b", Prefix="logs/")["Contents"]]`,
    EACH,
    "s3://b/logs/${*}",
  ],
  ['[str(p) for p in (AnyPath("s3://b/") / "logs").glob("*.csv")]', EACH, "s3://b/logs/${*}.csv"],
  ['[str(p) for d in UPath("gs://b").iterdir() for p in d.glob("*.csv")]', EACH, "gs://b/${*}/${*}.csv"],
  ['["logs/" + n for _, n in enumerate(os.listdir("logs"))]', EACH, "logs/${*}"],
  ['[k for k, v in {p: 1 for p in glob.glob("logs/*")}.items()]', EACH, "logs/${*}"],
])("the files of %s keep their folder", async (files, read, path) => {
  expect(await sidesIn(`${START}files = ${files}\n${read}.join(b, "k")`)).toEqual([`${path} | b`]);
});

test("a loop over a listing has an unknown number of rounds", async () => {
  const code = `${START}for f in glob.glob("logs/*"):\n  a = a.union(spark.read.csv(f))\na.join(b, "k")`;
  const { joins, operators } = await evaluated(code);
  expect(joins.map(({ sides }) => sides)).toEqual(["a+logs/${*} | b"]);
  expect(operators.filter(({ kind }) => kind === "opaque").map(({ label }) => label)).toEqual(["loop"]);
});

test("a list with other, unknown paths is not taken for its known one", async () => {
  const [sides] = await sidesIn(`${START}files = [f"{root}/x", *more]\n${EACH}.join(b, "k")`);
  expect(sides).toContain("?");
});

test.each(["hdfs dfs -ls /logs | sed s/logs/copy/", "hdfs dfs -ls /logs /more", "hdfs dfs -cat /logs"])(
  "the lines of %s are not taken for that folder's files",
  async (command) => {
    const [sides] = await sidesIn(`${START}files = os.popen("${command}").readlines()\n${EACH}.join(b, "k")`);
    expect(sides).not.toContain("logs");
  },
);
