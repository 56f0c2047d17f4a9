import { code, listOf, type Origin, type Phrase, phrase } from "../../base";
import { correctionOf, intendedName, intendedParameter, refusal, relationAt, removalOf } from "../../fixes";
import { operatorsAbove, operatorsOf, SIDES, type WrittenHint } from "../../logical";
import type { HintFate } from "../../optimizer";
import type { JoinPrediction, Simulation } from "../../runtime";
import type { Report, Rule, RuleContext } from "../rule";

const VENDOR_HINTS = new Set(["SKEW", "RANGE_JOIN"]);
const MAX_NAMES_LISTED = 6;

interface Ignored {
  readonly reason: Phrase;
  readonly prediction: JoinPrediction | undefined;
  /** A later hint on the same side replaces it. */
  readonly overridden?: boolean;
}

const hasHole = (name: string): boolean => /[${}]/.test(name);

const isComment = (name: string): boolean => name.startsWith("+");

function unknownName({ name }: WrittenHint): Phrase {
  if (isComment(name)) return phrase`Spark reads it as a comment. A hint opens with ${code("/*+")}`;
  const meant = intendedName(name);
  if (VENDOR_HINTS.has(name.toUpperCase()))
    return phrase`it is Databricks's own, and open-source Spark does not know it`;
  return meant ? phrase`Spark knows no such hint. It knows ${code(meant)}` : phrase`Spark knows no such hint`;
}

function unmatched(hint: WrittenHint, joins: readonly JoinPrediction[]): Ignored[] {
  const names = [hint.parameter ?? "", ...hint.visible.map(({ name }) => name.split(".").at(-1) ?? "")];
  if (names.some(hasHole)) return [];
  const meant = intendedParameter(hint);
  const own = joins.filter(({ origin }) => hint.joins.includes(origin));
  const reading = own.find(
    ({ written }) => written && SIDES.some((side) => relationAt(written[side])?.name.at(-1) === meant),
  );
  const origin = ((meant && reading) || own[0])?.origin;
  const inSight =
    names.length > 1 && names.length <= MAX_NAMES_LISTED ? phrase`, only ${listOf(names.slice(1).map(code))}` : [];
  const reason = meant
    ? phrase`no relation is called ${code(hint.parameter ?? "")} here. It is ${code(meant)}`
    : phrase`no relation is called ${code(hint.parameter ?? "")} here${inSight}`;
  return own.length > 0
    ? own.filter((one) => one.origin === origin).map((prediction) => ({ reason, prediction }))
    : [{ reason, prediction: undefined }];
}

/** A hinted DataFrame that the code returns, keeps, or hands to a step that is not modelled may yet meet a join. */
function mayMeetJoin({ root }: Simulation, hint: Origin): boolean {
  const operators = operatorsOf(root.plan);
  const marks = operators.filter((plan) => plan.kind === "hint" && plan.origin === hint);
  if (root.action === "none" || operatorsAbove(root.plan, marks).some(({ kind }) => kind === "opaque")) return true;
  return root.action !== "write" && !marks.some((mark) => operatorsOf(mark).some(({ kind }) => kind === "join"));
}

type Fates = readonly { readonly fate: HintFate; readonly simulation: Simulation }[];

function fateAtJoins(hint: WrittenHint, fates: Fates): { ignored: Ignored[]; followed: boolean } {
  const outcomes = fates.flatMap(({ fate, simulation }): (Ignored | "followed")[] => {
    const predictions = simulation.joins.filter(({ origin, status }) => origin === fate.join && status !== "removed");
    if (fate.kind === "reached") {
      return predictions.map((prediction) => {
        const ignored = prediction.planned.ignoredHints.find((one) => one.hint === hint.origin);
        return ignored && !prediction.written?.written?.typeUnknown
          ? { reason: ignored.reason, prediction }
          : "followed";
      });
    }
    const reason = fate.kind === "unknown-name" ? unknownName(hint) : fate.reason;
    return predictions.map((prediction) => ({ reason, prediction, overridden: fate.kind === "overridden" }));
  });
  const ignored = outcomes.filter((outcome) => outcome !== "followed");
  const followed = ignored.length < outcomes.length;
  // A hint that serves one join may be replaced on purpose for another.
  return { ignored: ignored.filter(({ overridden }) => !(followed && overridden)), followed };
}

function withoutJoin(hint: WrittenHint, fates: Fates): Ignored[] {
  if (hint.discarded) return [{ reason: phrase`it gives a new DataFrame, which is not kept`, prediction: undefined }];
  const [first] = fates;
  if (!first || fates.some(({ fate }) => fate.join !== undefined)) return [];
  if (!hint.strategy) return [{ reason: unknownName(hint), prediction: undefined }];
  if (fates.some(({ simulation }) => mayMeetJoin(simulation, hint.origin))) return [];
  const mark = operatorsOf(first.simulation.root.plan).find(
    (plan) => plan.kind === "hint" && plan.origin === hint.origin,
  );
  const beneath = mark && operatorsOf(mark).findLast(({ kind }) => kind === "join");
  const prediction = first.simulation.joins.find(({ origin }) => origin === beneath?.origin);
  return [
    {
      prediction,
      reason: beneath
        ? phrase`it marks the join's result, and not one of its sides`
        : phrase`no join reads what it marks`,
    },
  ];
}

function checkProgram({ program, simulations, joins, catalog, bySource }: RuleContext): Report[] {
  const fatesOf = new Map<Origin, Fates[number][]>(program.hints.map(({ origin }) => [origin, []]));
  for (const simulation of simulations)
    for (const fate of simulation.hints) fatesOf.get(fate.hint)?.push({ fate, simulation });
  return program.hints.flatMap((hint) => {
    const fates = fatesOf.get(hint.origin) ?? [];
    const { ignored } = fateAtJoins(hint, fates);
    const misnamed = hint.matched
      ? []
      : unmatched(hint, joins).map((one) => (hint.strategy ? one : { ...one, reason: unknownName(hint) }));
    // Each call and each turn of a loop has a hint of its own, and the edit takes out them all.
    const isFollowed = (): boolean =>
      program.hints.some(
        (other) =>
          other.parameter === hint.parameter &&
          bySource(other.origin, hint.origin) === 0 &&
          fateAtJoins(other, fatesOf.get(other.origin) ?? []).followed,
      );
    const removal = (prediction: JoinPrediction | undefined) =>
      isFollowed()
        ? refusal("remove-hint", phrase`Another join follows this hint.`)
        : removalOf(hint.origin, prediction, catalog);
    return [...misnamed, ...ignored, ...withoutJoin(hint, fates)].map(({ reason, prediction }) => ({
      origin: prediction?.origin ?? hint.origin,
      prediction,
      severity: hint.name.toUpperCase() === "RANGE_JOIN" ? "info" : "warning",
      message: phrase`The ${code(hint.name)} hint is ignored: ${reason}.`,
      related: prediction ? [{ origin: hint.origin, message: phrase`The hint` }] : [],
      fixes: () =>
        isComment(hint.name) || hint.discarded ? [] : [correctionOf(hint, prediction, catalog), removal(prediction)],
    }));
  });
}

export const ignoredHint: Rule = {
  id: "ignored-hint",
  severity: "warning",
  summary: "Spark will not follow a join hint.",
  explanation: `Spark drops a hint that it cannot use, with a log line at most. This rule needs no statistics. It fires when:

- the hint's name is not one of Spark's, such as \`SHUFFLEHASH\` or Databricks's \`SKEW\`;
- a SQL hint names a table that has an alias, or one inside a view, CTE or subquery;
- the join cannot build that side, such as the left of a left join or either side of a full join for a broadcast;
- the hint is lost on its way to the join, at a union, a checkpoint or the edge of a CTE;
- another hint wins, or \`spark.sql.optimizer.disableHints\` is on;
- a SQL hint opens with \`/* +\` or \`--+\`, which makes it a comment;
- \`broadcast(df)\` stands as a statement, so that its result is lost;
- no join reads what it marks, as in \`a.join(b).hint("broadcast")\`.

A hinted DataFrame that a function returns or stores, or hands to code that JoinLens cannot see, is not reported.
Nor are Databricks's hints in a file that shows signs of Databricks. Elsewhere its \`RANGE_JOIN\` is an info, since code that
has it was most likely written to run there.`,
  example: {
    language: "sql",
    source: `SELECT /*+ BROADCAST(customers) */ e.event_id, c.name
FROM sales.events e
JOIN sales.customers c ON e.customer_id = c.customer_id`,
    mended: { fix: "correct-hint" },
  },
  fixes: ["correct-hint", "remove-hint"],
  checkProgram,
};
