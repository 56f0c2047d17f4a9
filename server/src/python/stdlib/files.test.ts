import { expect, test } from "vitest";
import { AB, evaluated, sidesIn } from "../testing";

const START = `${AB}import glob, os\nfrom functools import reduce\nfrom pathlib import Path\n`;
const EACH = "reduce(DataFrame.union, [spark.read.csv(f) for f in files])";

test.each([
  ['glob.glob("logs/*.csv")', "spark.read.csv(files)", "logs/${*}.csv"],
  ['sorted(glob.glob("logs/day=0?/**/*.csv"))', EACH, "logs/day=0${*}/${**}.csv"],
  ['[str(p) for p in Path("logs").glob("*.csv")]', EACH, "logs/${*}.csv"],
  ['list(Path("logs").iterdir())', EACH, "logs/${*}"],
  ['[e.path for e in dbutils.fs.ls("logs/") if e.size > 0]', EACH, "logs/${*}"],
  ['[os.path.join("logs", n) for n in os.listdir("logs")]', EACH, "logs/${*}"],
  ['[f"logs/day={d}" for d in days]', EACH, "logs/day=${d←days}"],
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
