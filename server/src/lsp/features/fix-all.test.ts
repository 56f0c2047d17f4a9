import { expect, test } from "vitest";
import { workspace } from "../../testing/workspace";
import { opened } from "../testing/session";

const HEAD = 'import os\nfrom pyspark.sql import functions as F\na = spark.table("x.a")\nb = spark.table("x.b")\n';
const FULL = 'a.join(F.broadcast(b), "k", "full")';
const HELPER = 'def j(l, r, how):\n    return l.join(F.broadcast(r), "k", how)\n';
const inSql = (hint: string, rest = "FULL JOIN x.b b USING (k)") =>
  `-- joinlens: ignore-file[missing-stats]\nINSERT INTO t SELECT /*+ ${hint} */ * FROM x.a a ${rest}`;

async function afterFixAll(body: string, isReported = true) {
  const [name, text] = body.startsWith("--") ? ["job.sql", body] : ["job.py", `${HEAD}${body}\n`];
  const editor = await opened(name, text);
  expect((await editor.diagnostics(name)).some(({ code }) => code === "ignored-hint")).toBe(isReported);
  const [all] = await editor.actions(name, "join", { only: ["source.fixAll"] });
  return all && editor.edited(name, all.edit).replace(HEAD, "").trimEnd();
}

test.each([
  [`${FULL}.show()`, 'a.join(b, "k", "full").show()'],
  ['def f():\n    return a.hint("broadcast").join(b, "k", "anti")', 'def f():\n    return a.join(b, "k", "anti")'],
  [inSql("BROADCAST(b)"), inSql("").replace("/*+  */ ", "")],
  [inSql("BROADCAST(a, b)", "LEFT JOIN x.b b USING (k)"), inSql("BROADCAST(b)", "LEFT JOIN x.b b USING (k)")],
])("Fix All removes a hint that the join's type rules out: %j", async (before, after) => {
  expect(await afterFixAll(before)).toBe(after);
});

test.each([
  ["another call follows", `${HELPER}j(a, b, "full").show()\nj(a, b, "left").show()`],
  ["another turn of a loop follows", 'for how in ["full", "left"]:\n    a.join(F.broadcast(b), "k", how).show()'],
  ["a caller that is not in sight may follow", `${HELPER}j(a, b, "full").show()`],
  ["a later join follows", 'small = F.broadcast(b)\na.join(small, "k", "full").show()\na.join(small, "k").show()'],
  ["an importer's join may follow", 'small = F.broadcast(b)\na.join(small, "k", "full").show()'],
  ["another action's filter makes Spark follow", `x = ${FULL}\nx.show()\nx.where(a.v > 1).show()`],
  [
    "a filter in a branch may make Spark follow",
    `x = ${FULL}\nif os.environ.get("ONLY"):\n    x = x.where(a.v > 1)\nx.show()`,
    false,
  ],
  [
    "a filter behind a default may make Spark follow",
    `x = ${FULL}\nif os.getenv("ONLY", "no") == "yes":\n    x = x.where(a.v > 1)\nx.show()`,
    false,
  ],
  ["the caller's filter may make Spark follow", `def f():\n    return ${FULL}`],
  ["rests on a default", 'a.join(F.broadcast(b), "k", os.environ.get("HOW", "full")).show()', false],
  [
    "rests on a setting",
    'spark.conf.set("spark.sql.optimizer.disableHints", True)\na.join(F.broadcast(b), "k").show()',
  ],
  ["is only misplaced", 'a.join(b, "k").hint("broadcast").write.save("out")'],
  ["is misspelt", 'a.join(b.hint("brodcast"), "k").show()'],
  ["is misspelt, and would be ignored anyway", 'a.join(b.hint("brodcast"), "k", "full").show()'],
  ["is Databricks's", 'a.hint("skew").join(b, "k").show()'],
  ["is misspelt in SQL", inSql("BRODCAST(b)", "JOIN x.b b USING (k)")],
  ["names no table", inSql("BROADCAST(bb)", "JOIN x.b b USING (k)")],
  ["is a range join's", inSql("RANGE_JOIN(b, 10)", "JOIN x.b b ON a.t BETWEEN b.s AND b.e")],
  ["is another vendor's", inSql("DISTMAPJOIN(b)")],
])("Fix All keeps a hint: %s", async (_, body, isReported = true) => {
  expect(await afterFixAll(body, isReported)).toBeUndefined();
});

test("a hint that another call follows cannot be removed by the quick fix either", async () => {
  const files = await workspace({ "job.py": `${HEAD}${HELPER}j(a, b, "full").show()\nj(a, b, "left").show()\n` });
  const ignored = files.report("job.py").diagnostics.find(({ finding }) => finding.rule === "ignored-hint");
  expect(files.service.fixesFor(ignored).refused).toContainEqual({
    id: "remove-hint",
    refused: ["Another join follows this hint."],
  });
});

test("nor can one that another file's call follows", async () => {
  const user = 'from lib import j\nj(spark.table("a"), spark.table("b"), "left").show()\n';
  const files = await workspace({
    "lib.py": `${HEAD}${HELPER}def own():\n    j(a, b, "full").show()\n`,
    "user.py": user,
  });
  const ignored = files.report("lib.py").diagnostics.find(({ finding }) => finding.rule === "ignored-hint");
  expect(files.service.fixesFor(ignored).refused).toContainEqual({
    id: "remove-hint",
    refused: ["Another run of this join follows the hint."],
  });
});

test("the removal of a vendor's hint is never the preferred fix", async () => {
  const editor = await opened("job.py", `${HEAD}a.hint("skew").join(b, "k").show()\n`);
  const actions = await editor.actions("job.py", "join", { only: ["quickfix"] });
  expect(actions.find(({ title }) => title.startsWith("Remove the hint"))).toMatchObject({
    edit: {},
    isPreferred: false,
  });
});
