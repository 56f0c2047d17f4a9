import { describe, expect, it } from "vitest";
import { MAX_BARS } from "../../present/chart";
import { configWith, inspector, largest, words } from "../testing/inspector";
import { example, script } from "../testing/session";

it("shows the partitions with their hot keys, and the plan around the join", async () => {
  const { charts, plan, severity } = await (await inspector()).ask("inspect");
  expect(severity).toBe("warning");
  expect(charts.map(({ title }) => title)).toEqual(["Before AQE", "After AQE"]);
  const [{ bars, median, limit }] = charts;
  expect(bars.slice(0, 3).map(({ key }) => key)).toEqual(["key 17", "key 4", "key 2301"]);
  expect(limit).toBeGreaterThan(median * 4.5);
  expect(limit).toBeLessThan(bars[0].rows);
  expect([plan.left[0].name, plan.right[0].name]).toEqual(["sales.events", "sales.accounts"]);
  expect(plan.left.at(-1).name).toBe("Shuffle into 400 partitions");
  expect(plan.after.map(({ name }) => name)).toEqual(["Group by", "Write"]);
  expect(plan.left[0].place.text).toBe("line 10");
});

it.each([8, 200, 100_000])("draws each of %i partitions once, in few bars", async (partitions) => {
  const [{ bars }] = (await (await inspector()).ask("inspect", { partitions })).charts;
  expect(bars.reduce((sum, { count }) => sum + count, 0)).toBe(partitions);
  expect(bars.length).toBeLessThanOrEqual(MAX_BARS);
  expect(bars[0]).toMatchObject({ count: 1, key: expect.stringContaining("key 17") });
});

it("picks the join of the cursor's statement, else the nearest", async () => {
  const labelAt = async (place: string) => (await (await inspector(example("healthy.py"), place)).ask("inspect")).label;
  expect(await labelAt('.agg(F.sum("amount")')).toMatch(/countries/);
  expect(await labelAt("devices = ")).toMatch(/devices|visitors/);
});

describe("what if", () => {
  it("the data grows: the hot key keeps its share", async () => {
    const { ask } = await inspector();
    expect(largest(await ask("inspect", { growth: 10 })) / largest(await ask("inspect"))).toBeCloseTo(10, 0);
  });

  it("AQE is off: only the planned shuffle is left", async () => {
    const { charts } = await (await inspector()).ask("inspect", { adaptive: false });
    expect(charts).toMatchObject([{ title: "With AQE off", subtitle: "400 tasks, largest first" }]);
  });

  it.each([
    ["broadcast", '"left"', {}, /ignored.*cannot broadcast the left side of a left outer join/],
    ["broadcast", '"full"', {}, /ignored.*cannot broadcast either side/],
    ["shuffle_hash", '"semi"', {}, /ignored.*cannot build a hash table from the left side/],
    ["broadcast", '"inner"', { "spark.sql.optimizer.disableHints": true }, /ignored.*disableHints is on/],
  ])(
    "a %s hint cannot be followed in a %s join: the plan stays, and it says why",
    async (strategy, type, conf, why) => {
      const text = example("enrich_events.py")
        .replace('"left"', type)
        .replace(/enriched.groupBy[\s\S]*/, "enriched");
      const { ask } = await inspector(text, undefined, configWith(conf));
      const { heading, refusals } = await ask("inspect", { hint: { strategy, side: "left" } });
      expect(heading).toEqual((await ask("inspect")).heading);
      expect(refusals.map(words)).toEqual([expect.stringMatching(why)]);
    },
  );

  it.each([
    // 60% of the 32 GB, shared by four cores.
    ["declared", configWith({}), /A task gets 4\.8 GB/],
    ["not declared", configWith({}).replace(/.*executor\.memory.*\n/, ""), /Declare spark.executor.memory/],
  ])("the skewed side is hashed, with the memory %s: it gives the hot task's table", async (_, config, rest) => {
    const { ask } = await inspector(undefined, undefined, config);
    const said = words((await ask("inspect", { hint: { strategy: "shuffle_hash", side: "left" } })).hashTable);
    // Key 17 brings 240M rows of 24 bytes, or 5.4 GB, and a hash table adds to that.
    expect(Number(/about ([\d.]+) GB/.exec(said)[1])).toBeGreaterThan(5.4);
    expect(said).toMatch(rest);
  });

  it("the code's own hint and setting are replaced", async () => {
    const lines = [
      'spark.conf.set("spark.sql.shuffle.partitions", 7)',
      'events.join(F.broadcast(accounts), "account_id").write.saveAsTable("t")',
    ];
    const { ask } = await inspector(script(...lines));
    const tried = await ask("inspect", { hint: { strategy: "merge", side: "left" }, partitions: 64 });
    expect(tried.written.partitions.withAqe).toBe(7);
    expect(words(tried.heading)).toMatch(/^Sort-merge/);
    expect(tried.charts[0].subtitle).toMatch(/^64 partitions/);
  });

  it("a salt is not legal: it says why", async () => {
    const { ask } = await inspector(script('events.join(accounts, "account_id", "full").write.saveAsTable("t")'));
    expect((await ask("inspect", { saltFactor: 8 })).refusals.map(words)).toEqual([expect.stringMatching(/full/)]);
  });
});

describe("labels", () => {
  it.each([2, 16, 64, 512])("name each key once with %i salts, by all of its tasks", async (saltFactor) => {
    const [before, after] = (await (await inspector()).ask("inspect", { saltFactor })).charts;
    for (const { labels } of [before, after]) expect(new Set(labels.map(({ key }) => key)).size).toBe(labels.length);
    const { size, bar } = before.labels.find(({ key }) => key === "key (17, *)");
    const [, count, millions] = /^(\d+) of up to ([\d.]+)M$/.exec(size).map(Number);
    expect(count).toBeLessThanOrEqual(saltFactor);
    // Those tasks hold all 240M rows of the key.
    expect(count * millions).toBeGreaterThanOrEqual(240);
    expect((millions * 1e6) / before.bars[bar].rows).toBeCloseTo(1, 1);
  });

  it("name each key once in the hover too", async () => {
    const { ask, apply, editor } = await inspector();
    await apply((await ask("inspect", { saltFactor: 16 })).cures.at(-1), { saltFactor: 16 });
    const lines = (await editor.hover("job.py", ".‸join(")).split("\n");
    expect(lines.filter((line) => line.startsWith("key (17, *)"))).toEqual([expect.stringMatching(/at most$/)]);
  });
});

describe("the severity", () => {
  const text = example("visitor_activity.py");

  it.each([
    ["a comment", text.replace('"left")', '"left")  # joinlens: ignore[skewed-join]'), configWith({})],
    ["the config", text, `${configWith({})}rules:\n  skewed-join: "off"\n`],
  ])("follows the figures where %s silences the straggler", async (_, source, config) => {
    const { ask, editor } = await inspector(source, undefined, config);
    expect(await editor.diagnostics("job.py")).toEqual([]);
    const { severity, findings, cures } = await ask("inspect");
    expect([severity, findings]).toMatchObject(["warning", [{ rule: "skewed-join", silent: true }]]);
    expect(cures).not.toEqual([]);
    expect((await ask("inspect", { growth: 2 })).severity).toBe("warning");
    expect((await editor.request("joinlens/joins", { relist: true })).joins).toMatchObject([{ severity: "info" }]);
    expect(await editor.request("textDocument/codeLens", editor.at("job.py", ""))).toEqual([]);
  });

  it("follows the figures of a join that runs in an earlier one's tasks", async () => {
    const lines = [
      'clicks = spark.table("web.clicks").join(spark.table("web.visitors"), "visitor_id", "left")',
      'clicks.join(spark.table("web.visitors").select("visitor_id"), "visitor_id", "left").write.saveAsTable("t")',
    ];
    const { severity, verdict } = await (await inspector(script(...lines), "clicks.‸join(")).ask("inspect");
    expect([severity, verdict]).toEqual(["warning", expect.stringMatching(/One task gets 4\d\dM rows/)]);
  });

  it.each([400, 1000])(
    "is never better for a larger task, whatever the salts, in %i partitions",
    async (partitions) => {
      const { ask } = await inspector();
      const rows = { warning: [], healthy: [] };
      // With fewer salts the copies are small enough to broadcast, which is another finding.
      for (const saltFactor of [8, 16, 32, 48, 64, 96, 128, 256, 512]) {
        const shown = await ask("inspect", { saltFactor, partitions });
        rows[shown.severity].push(largest(shown));
      }
      expect([rows.warning.length > 0, rows.healthy.length > 0]).toEqual([true, true]);
      expect(Math.max(...rows.healthy)).toBeLessThan(Math.min(...rows.warning));
    },
  );
});

describe("growth", () => {
  it("finds where the plan flips", async () => {
    const { ask } = await inspector(script('events.join(accounts, "account_id", "left").write.saveAsTable("t")'));
    // The 38 MB of accounts, all of them read, pass 100 MB between 2.6 and 2.7 times their size.
    const [flip] = await ask("growth", { threshold: 100 * 2 ** 20, adaptive: false });
    expect([flip.growth, words(flip.text)]).toEqual([2.7, "The plan flips to a sort-merge join."]);
  });

  it("finds where a broadcast stops fitting", async () => {
    const { ask } = await inspector();
    const hint = { strategy: "broadcast", side: "right" };
    const { growth } = (await ask("growth", { hint })).find(({ text }) => words(text).includes("stops fitting"));
    const rules = async (at: number) => (await ask("inspect", { hint, growth: at })).findings.map(({ rule }) => rule);
    expect(await rules(growth)).toContain("oversized-broadcast");
    expect(await rules(growth * 0.9)).not.toContain("oversized-broadcast");
  });
});
