import { beforeAll, describe, expect, test } from "vitest";
import { matrix } from "../../fixes/matrix";
import { MENDS } from "../../fixes/mends";
import { applyFix, EVERY_CASE } from "../../fixes/program";
import { rewrites } from "../../fixes/shapes";
import { staleCases } from "../../fixes/stale";
import { SPARK_VERSIONS } from "../harness";
import { joinsOf, largestPartition, rowsOf, runAll } from "./run";

/** A test for each case, which runs with its fix and without. One that is meant to change the result is compared with its `intended`. */
function prove(version, cases, { connect = false, check = undefined } = {}) {
  const fixed = new Map();
  let outcomeOf: Awaited<ReturnType<typeof runAll>>;
  const before = (example) => ({ ...example, ...example.intended, reads: example.spreads ? "partitions" : "rows" });
  const after = (example) => ({ ...example, source: fixed.get(example).text ?? example.source });

  beforeAll(async () => {
    for (const example of cases) {
      const { text, simulated, refused } = await applyFix(example, example.fix, version);
      fixed.set(example, { text, promised: simulated?.after?.planned.choice, refused });
    }
    outcomeOf = await runAll(
      version,
      cases.flatMap((example) => [before(example), after(example)]),
      connect,
    );
  });

  test.each(cases)("$name", (example) => {
    const { text, promised, refused } = fixed.get(example);
    expect(refused).toBeUndefined();
    const [old, now] = [outcomeOf(before(example)), outcomeOf(after(example))];
    expect(now.error, text).toBeUndefined();
    expect(rowsOf(now), text).toEqual(rowsOf(old));
    check?.({ example, old, now, promised });
  });
}

function expectPromisedPlan({ now, promised }) {
  const { strategy, buildSide = null } = promised;
  expect(joinsOf(now)).toContainEqual(expect.objectContaining({ strategy, buildSide }));
}

describe.each(SPARK_VERSIONS)("on Spark %s", (version) => {
  describe("each fix, join type and hot side keeps the rows", () => {
    const cases = matrix(version).filter(({ legal }) => legal);
    prove(
      version,
      cases.map((example) => ({ ...example, reads: example.spreads ? "partitions" : "plan" })),
      {
        check({ example: { spreads }, old, now, promised }) {
          expectPromisedPlan({ now, promised });
          if (!spreads) return;
          expect(largestPartition(now, spreads)).toBeGreaterThan(0);
          expect(largestPartition(now, spreads)).toBeLessThan(0.6 * largestPartition(old, spreads));
        },
      },
    );
  });

  describe("mending a hint, a setting, a salt or a key gives the rows that are meant", () => {
    prove(
      version,
      MENDS.map((example) => ({
        ...example,
        reads: "plan",
      })),
      { check: (run) => /invalid-conf|not-in-nulls/.test(run.example.rule) || expectPromisedPlan(run) },
    );
  });

  describe("a rewrite keeps the rows where the config is out of date", () => prove(version, staleCases(version)));

  describe("a rewrite keeps the rows of an awkward program", () => {
    const cases = rewrites(1, version === "3.5" ? 1 : 3);
    prove(
      version,
      cases.filter(({ fix, needsSpark4 }) => version !== "3.5" || !needsSpark4?.includes(fix)),
    );
  });

  if (version !== "3.5") {
    describe("a rewrite keeps the rows through Spark Connect", () => {
      const cases = rewrites(1, 2).filter(({ source }) => !source.includes("SELECT"));
      const sample = cases.filter((_, index) => EVERY_CASE || index % 3 === 0);
      prove(version, sample, { connect: true });
    });
  }
});
