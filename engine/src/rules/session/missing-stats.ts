import { code, firstNeeds, listOf, type Missing, type Phrase, phrase } from "../../base";
import type { Catalog } from "../../catalog";
import { type StepPrediction, stragglerBytes } from "../../runtime";
import type { Report, Rule } from "../rule";
import { unlessCopiesForSalt } from "../salts/salt-report";

const MAX_NAMED = 3;

function missingText(missing: Missing): Phrase {
  if (missing.kind === "binding") return phrase`the table that ${code(missing.variable)} holds`;
  if (missing.kind === "variable") return phrase`the variable ${code(missing.name)}`;
  if (missing.kind === "helper") return phrase`the rows that ${code(missing.name)} gives`;
  if (missing.kind === "code") return [missing.what];
  const { table, column, field } = missing;
  if (field === "table") return phrase`the statistics of ${code(table)}`;
  return column === undefined
    ? phrase`${code(field)} of ${code(table)}`
    : phrase`${code(field)} of ${code(column)} in ${code(table)}`;
}

function reportOn(what: string, missing: readonly Missing[]): Report {
  const texts = [
    ...new Map(
      firstNeeds(missing)
        .map(missingText)
        .map((text) => [JSON.stringify(text), text]),
    ).values(),
  ];
  const named =
    texts.length > MAX_NAMED ? [...texts.slice(0, MAX_NAMED - 1), phrase`${texts.length - MAX_NAMED + 1} more`] : texts;
  return { message: phrase`${what} depends on ${listOf(named)}.`, missing, weight: missing.length };
}

/** A hot key could make the step straggle, and only the values of its keys, in a large table, are not known. */
function lacksOnlyKeys({ kind, shuffles, stage, action }: StepPrediction, catalog: Catalog): boolean {
  if (!shuffles || kind === "sort" || kind === "rebalance" || stage.stopsEarly || stage.tasks) return false;
  const isKeyOfLargeTable = (missing: Missing): boolean =>
    missing.kind === "statistic" &&
    (missing.field === "distinct" || missing.field === "hot") &&
    (catalog.stats(missing.table)?.bytes ?? 0) >= stragglerBytes(action.settings);
  return stage.missing.length > 0 && stage.missing.every(isKeyOfLargeTable);
}

export const missingStats: Rule = {
  id: "missing-stats",
  severity: "hint",
  summary: "A prediction waits on a statistic.",
  explanation: `JoinLens never guesses a size. Where a join's strategy or partitions rest on something that is not declared,
the prediction is "unknown", and this hint names what is missing: a table, one of its fields, or the table behind a
function's parameter.

At a window, a \`repartition\` or an aggregate that cannot shrink its input, it asks only for the values of the keys, and
only where the table is listed and large enough to make a straggler.

\`joinlens stats script\` prints a cell that measures exactly those tables and keys. A comment such as
\`# joinlens: orders = sales.orders\` ties a variable to a table.`,
  example: {
    language: "python",
    source: `events = spark.table("sales.events")
coupons = spark.table("sales.coupons")
events.join(coupons, "coupon_id", "left").write.saveAsTable("sales.enriched")`,
    mended: {
      config: `tables:
  sales.events:
    rows: 1B
    bytes: 60GB
    columns: { event_id: bigint, coupon_id: { type: bigint, distinct: 900 } }
  sales.coupons:
    rows: 900
    bytes: 40KB
    primaryKey: [coupon_id]
    columns: { coupon_id: bigint, discount: double }`,
    },
  },
  fixes: [],
  checkJoinInProgram(prediction) {
    const missing = prediction.missing.filter(({ kind }) => kind !== "code");
    if (missing.length === 0 || prediction.status !== "planned") return undefined;
    const what = prediction.planned.choice ? "The size of this join's tasks" : "This join's strategy";
    return unlessCopiesForSalt(prediction, reportOn(what, missing));
  },
  checkStep: (step, catalog) =>
    lacksOnlyKeys(step, catalog) ? reportOn("The size of this step's tasks", step.stage.missing) : undefined,
};
