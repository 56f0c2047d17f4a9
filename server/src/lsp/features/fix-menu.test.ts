import { expect, test } from "vitest";
import { workspace } from "../../testing/workspace";
import { session, VS_CODE } from "../testing/session";

const key = (distinct: number, more = {}) => ({ k: { type: "bigint", distinct, nulls: 0, ...more } });
const wide = (rows: number, bytes: string, avgLength: number) => ({
  rows,
  bytes,
  columns: { ...key(rows), text: { type: "string", avgLength } },
});
const CONFIG = {
  version: 1,
  spark: { conf: { "spark.executor.memory": "4g", "spark.executor.cores": 4, "spark.sql.shuffle.partitions": 20 } },
  tables: {
    facts: wide(1e9, "200GB", 200),
    huge: wide(1e8, "24GB", 240),
    large: wide(1e7, "3GB", 300),
    medium: wide(1e6, "100MB", 100),
    tiny: wide(100, "10KB", 100),
    unsized: { columns: { k: "bigint" } },
  },
};
const job = (right: string, step = "") =>
  `spark.table("facts").join(spark.table("${right}")${step}, "k").write.save("out")\n`;

async function menu(source: string, only?: string[]) {
  const editor = await session({ "joinlens.yaml": CONFIG, "job.py": source }, VS_CODE);
  await editor.open("job.py", source);
  const actions = await editor.actions("job.py", "join", { only });
  return {
    offered: actions
      .filter(({ edit }) => edit)
      .map(({ title }) => title)
      .join("\n"),
    reason: (start: string) => actions.find(({ title }) => title.startsWith(start))?.disabled.reason,
  };
}

test.each([
  [
    "a broadcast past Spark's limit",
    "huge",
    /^Broadcast/m,
    "Cannot broadcast",
    /would fail.*past Spark's limit of 8 GB/,
  ],
  ["one past the driver's default", "large", /^Broadcast/m, "Cannot broadcast", /more than the driver can safely take/],
  ["a hash table that cannot fit", "huge", /^Hash/m, "Cannot use a shuffled", /would fail.*does not fit/],
  ["a sort-merge join where there is one", "huge", /^Ask for/m, "Cannot use a sort-merge", /stay the same/],
  ["a broadcast that Spark makes by itself", "tiny", /^Broadcast/m, "Cannot broadcast", /stay the same/],
])("the menu does not offer %s", async (_, table, title, refusal, reason) => {
  expect((await menu(job(table))).offered).not.toMatch(title);
  const refactor = await menu(job(table), ["refactor"]);
  expect(refactor.offered).not.toMatch(title);
  expect(refactor.reason(refusal)).toMatch(reason);
});

test.each(["huge", "tiny"])("nor a salt where no task would shrink: %s", async (table) => {
  expect((await menu(job(table), ["refactor"])).offered).not.toMatch(/^Salt/m);
});

test("a hint is not corrected into a broadcast that fails", async () => {
  const { offered, reason } = await menu(job("huge", '.hint("brodcast")'), ["quickfix"]);
  expect(offered).not.toMatch(/^Correct/m);
  expect(reason("Cannot correct")).toMatch(/would fail/);
});

test("a caveat shows in the menu", async () => {
  expect((await menu(job("medium"), ["refactor"])).offered).toMatch(/^Hash.*A hash table cannot spill/m);
  expect((await menu(job("unsized"), ["refactor"])).offered).toMatch(/^Broadcast.*is not known/m);
});

test("the command line's fix refuses what would fail, and warns of what may", async () => {
  const fix = async (table: string, id: string, conf = {}) => {
    const config = { ...CONFIG, spark: { conf: { ...CONFIG.spark.conf, ...conf } } };
    return (await workspace({ "joinlens.yaml": config, "job.py": job(table) })).fix("job.py", id);
  };
  expect((await fix("huge", "broadcast")).refused).toMatch(/would fail/);
  expect((await fix("huge", "shuffle-hash")).refused).toMatch(/would fail/);
  expect((await fix("large", "broadcast", { "spark.driver.memory": "2g" })).refused).toMatch(/driver's 2 GB/);
  expect((await fix("large", "broadcast", { "spark.driver.maxResultSize": "1g" })).refused).toMatch(/maxResultSize/);
  expect((await fix("large", "broadcast")).simulated.caveat.join("")).toMatch(/too large to broadcast safely/);
});

test("a hash table must fit in every run of its line", async () => {
  const source = `def f(name):\n    ${job("x").replace('"x"', "name")}f("medium")\nf("huge")\n`;
  expect(
    (await workspace({ "joinlens.yaml": CONFIG, "job.py": source })).fix("job.py", "shuffle-hash").refused,
  ).toMatch(/fit/);
});

test("a setting that would make another action's join fail is refused", async () => {
  const off = { "spark.sql.autoBroadcastJoinThreshold": -1, "spark.sql.adaptive.enabled": false };
  // Its files are small, and its rows are not.
  const tables = { ...CONFIG.tables, packed: wide(1e8, "5MB", 200) };
  const fix = async (source: string) =>
    (await workspace({ "joinlens.yaml": { version: 1, spark: { conf: off }, tables }, "job.py": source })).fix(
      "job.py",
      "set-conf",
    );
  expect((await fix(job("tiny"))).text).toContain("autoBroadcastJoinThreshold");
  expect((await fix(job("packed") + job("tiny"))).refused).toMatch(
    /autoBroadcastJoinThreshold.*10m.*line 1 would fail/,
  );
});

test("a hint is not corrected into a broadcast that fails in another run", async () => {
  const source = `def f(name):\n    ${job("x", '.hint("brodcast")').replace('"x"', "name")}f("medium")\nf("huge")\n`;
  const files = await workspace({ "joinlens.yaml": CONFIG, "job.py": source });
  const ignored = files.report("job.py").diagnostics.find(({ finding }) => finding.rule === "ignored-hint");
  const { refused } = files.service.fixesFor(ignored).refused.find(({ id }) => id === "correct-hint");
  expect(refused.join("")).toMatch(/too large to broadcast|would fail/);
});
