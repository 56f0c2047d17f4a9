import { expect, test } from "vitest";
import { Catalog } from "../../catalog";
import { printPlan } from "../../logical";
import { dedent, parsePlan } from "../../logical/testing/parse-plan";
import { DEFAULT_PROFILE, PROFILES } from "../../spark";
import { batchesOf } from "../batches";
import { RuleExecutor } from "../executor";

interface Example {
  /** A plan as `printPlan` writes it. Ids may be any numbers. */
  readonly before: string;
  /** `"unchanged"` where the rule must leave the plan alone. */
  readonly after: string;
  /** Other rules, by name, to run before and after this one. */
  readonly runFirst?: readonly string[];
  readonly runLast?: readonly string[];
  /** The rows of the plan's `LocalRelation`. */
  readonly rows?: unknown[][];
  /** The statistics of its tables, where the rule reads sizes. */
  readonly tables?: readonly object[];
  readonly conf?: Readonly<Record<string, string>>;
  readonly version?: string;
}

/** Numbers the ids as they appear, as `printPlan` does. */
function renumbered(text: string): string {
  const ids = [...new Set(text.match(/#\d+/g))];
  return dedent(text).replace(/#\d+/g, (id) => `#${ids.indexOf(id) + 1}`);
}

export function planningOf({ version = DEFAULT_PROFILE.version, conf = {}, tables = [] }: Partial<Example> = {}) {
  const stats = tables.map((table) => ({ columns: [], ...table }));
  const catalog = new Catalog({ version, conf: new Map(Object.entries(conf)), tables: stats });
  return { catalog, settings: catalog.settings([]) };
}

/** Runs one rule of the batches once, and compares the printed plans. */
export function testRule(name: string, title: string, example: Example): void {
  const { before, after, runFirst = [], runLast = [], rows, version = DEFAULT_PROFILE.version } = example;
  test(`${name} ${title}`, () => {
    const known = batchesOf(PROFILES[version]).flatMap(({ rules }) => rules);
    const batches = [...runFirst, name, ...runLast].map((wanted) => {
      const rule = known.find((rule) => rule.name === wanted);
      expect(rule, `Spark ${version} has the rule ${wanted}`).toBeDefined();
      return { name: wanted, strategy: "once", rules: [rule] };
    });
    const plan = parsePlan(before, rows);
    expect(printPlan(plan), "the plan as it was read").toBe(renumbered(before).replace("LateralJoin", "Join"));

    const changedBy: string[] = [];
    const executor = new RuleExecutor(batches, planningOf(example), { trace: ({ rule }) => changedBy.push(rule) });
    const result = printPlan(executor.execute(plan));
    if (after !== "unchanged") expect(result).toBe(renumbered(after));
    expect(changedBy.includes(name), `whether the rule changed the plan, which is now\n${result}\n`).toBe(
      after !== "unchanged",
    );
  });
}
