import { expect, test } from "vitest";
import { printPlan } from "../../engine/src/logical";
import { optimize } from "../../engine/src/optimizer";
import { workspace } from "../../server/src/testing/workspace";
import { generatedCases } from "../spark/judge/cases";

const JOBS = Number(process.env.JOINLENS_JOBS ?? 150);

test.each([
  ["3.5", 700_001],
  ["4.1", 800_001],
])("on Spark %s, skipping rules by their patterns changes no plan", { tags: ["slow"] }, async (version, firstSeed) => {
  let compared = 0;
  for (const { name, language, source, tables, conf } of generatedCases(firstSeed, JOBS)) {
    const file = language === "sql" ? "query.sql" : "job.py";
    const files = await workspace({ "joinlens.yaml": { spark: { version, conf }, tables }, [file]: source });
    const { catalog, simulations } = files.report(file).analysis;
    for (const { root } of simulations) {
      const planning = { catalog, settings: catalog.settings(root.settings) };
      const [skipping, thorough] = [false, true].map((skipNothing) => {
        const { plan, notes, hints } = optimize(root.plan, planning, { skipNothing });
        return { plan: printPlan(plan), notes, hints };
      });
      expect(skipping, `${name}\n${source}`).toEqual(thorough);
      compared++;
    }
  }
  expect(compared).toBeGreaterThanOrEqual(JOBS);
});
