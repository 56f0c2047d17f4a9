import { code, firstNeeds, listOf, type Missing, type Phrase, phrase } from "../../base";
import { isLowerBound } from "../../cardinality";
import { boundedFigures, bytesAtLeast, type Catalog, derivationOf } from "../../catalog";
import { type UpperBound, upperBoundOf, upperBoundOfStep } from "../../detectors";
import { SIDES } from "../../logical";
import { type JoinPrediction, type StepPrediction, stragglerBytes } from "../../runtime";
import type { Report, Rule } from "../rule";
import { unlessCopiesForSalt } from "../salts/salt-report";

const MAX_NAMED = 3;

const canBeStated = ({ kind }: Missing): boolean => kind !== "code";

function missingText(missing: Missing): Phrase {
  if (missing.kind === "binding") {
    const variable = missing.fullName ? phrase` (the variable ${code(missing.fullName)})` : [];
    return phrase`the table that ${code(missing.variable)} holds${variable}`;
  }
  if (missing.kind === "variable") return phrase`the variable ${code(missing.name)}`;
  if (missing.kind === "helper") return phrase`the rows that ${code(missing.name)} gives`;
  if (missing.kind === "code") return [missing.what];
  const { table, column, field } = missing;
  if (field === "table") return phrase`the statistics of ${code(table)}`;
  return column === undefined
    ? phrase`${code(field)} of ${code(table)}`
    : phrase`${code(field)} of ${code(column)} in ${code(table)}`;
}

/** Where the config takes what is named. Statistics need no such word. */
function remedyOf(needs: readonly Missing[]): Phrase {
  const has = (kind: Missing["kind"]): boolean => needs.some((need) => need.kind === kind);
  if (has("variable")) return phrase` Values go under ${code("variables")} in the config.`;
  return has("helper") ? phrase` List a function under ${code("keepsRows")} if it keeps its input's rows.` : [];
}

/** `lead` ends where the list of what is missing starts. */
function reportOn(lead: string, missing: readonly Missing[]): Report {
  const needs = firstNeeds(missing);
  const texts = [...new Map(needs.map(missingText).map((text) => [JSON.stringify(text), text])).values()];
  const named =
    texts.length > MAX_NAMED ? [...texts.slice(0, MAX_NAMED - 1), phrase`${texts.length - MAX_NAMED + 1} more`] : texts;
  return { message: phrase`${lead} ${listOf(named)}.${remedyOf(needs)}`, missing, weight: missing.length };
}

/** The only trace of what may be a straggler, so it is given even where nothing would settle it. */
function withheldReport(bound: UpperBound | undefined): Report | undefined {
  const withheld = bound?.withheld;
  if (!withheld) return undefined;
  const lead = phrase`Only an upper bound, as a filter's share is unknown: ${withheld}.`;
  const settledBy = bound.settledBy.filter(canBeStated);
  const { message, missing } = reportOn("The share depends on", settledBy);
  return {
    message: settledBy.length > 0 ? phrase`${lead} ${message}` : lead,
    missing,
    weight: Number.MAX_SAFE_INTEGER,
    withholdsWarning: true,
  };
}

/** A side whose rows are known only from below may hold a straggler that is not reported. */
function lowerBoundReport(prediction: JoinPrediction, catalog: Catalog): Report | undefined {
  const tables = SIDES.flatMap((side) => (isLowerBound(prediction[side].rows) ? prediction[side].tables : []));
  const sources = new Set(tables.flatMap((key) => derivationOf(catalog.stats(key))?.sources ?? key));
  const missing = [...sources].flatMap((key) => boundedFigures(catalog.stats(key), prediction.origin));
  return missing.length > 0 ? reportOn("This join's figures are a lower bound: they depend on", missing) : undefined;
}

function joinReport(prediction: JoinPrediction, catalog: Catalog): Report | undefined {
  const missing = prediction.missing.filter(canBeStated);
  const bound = upperBoundOf(prediction);
  const withheld = withheldReport(bound);
  if (withheld) return { ...withheld, missing: [...(withheld.missing ?? []), ...missing] };
  const what = prediction.planned.choice ? "The size of this join's tasks" : "This join's strategy";
  if (missing.length > 0) return reportOn(`${what} depends on`, missing);
  const settledBy = bound?.settledBy.filter(canBeStated) ?? [];
  const lead = "This join's figures are an upper bound: what a filter keeps depends on";
  return lowerBoundReport(prediction, catalog) ?? (settledBy.length > 0 ? reportOn(lead, settledBy) : undefined);
}

/** A hot key could make the step straggle, and only the values of its keys, in a large table, are not known. */
function lacksOnlyKeys({ kind, shuffles, stage, action }: StepPrediction, catalog: Catalog): boolean {
  if (!shuffles || kind === "sort" || kind === "rebalance" || stage.stopsEarly || stage.tasks) return false;
  const isKeyOfLargeTable = (missing: Missing): boolean =>
    missing.kind === "statistic" &&
    (missing.field === "distinct" || missing.field === "hot") &&
    (bytesAtLeast(catalog.stats(missing.table)) ?? 0) >= stragglerBytes(action.settings);
  return stage.missing.length > 0 && stage.missing.every(isKeyOfLargeTable);
}

export const missingStats: Rule = {
  id: "missing-stats",
  severity: "hint",
  summary: "A prediction waits on a statistic.",
  explanation: `JoinLens never guesses a size. Where a join's strategy or partitions rest on something that is not declared,
the prediction is "unknown", and this hint names what is missing: a variable, a table, one of its fields, the table
behind a function's parameter, or a function that cannot be followed. Where a filter's share is unknown, the figures are
an upper bound, and it names what would tell the share. Where a table's size is only a lower bound, as from an event log,
it asks for the whole figure.

\`joinlens check\` sums these hints up as its coverage, and lists them with \`--hints\`. It always lists an upper bound
that would draw a warning if it were sure.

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
  checkJoinInProgram(prediction, catalog) {
    const report = prediction.status === "planned" ? joinReport(prediction, catalog) : undefined;
    return report && unlessCopiesForSalt(prediction, report);
  },
  checkStep: (step, catalog) =>
    lacksOnlyKeys(step, catalog)
      ? reportOn("The size of this step's tasks depends on", step.stage.missing)
      : withheldReport(upperBoundOfStep(step)),
};
