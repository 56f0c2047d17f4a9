import { propagatesNull } from "../analyzer";
import { code, lineOf, type Phrase, phrase } from "../base";
import { saltOf } from "../detectors";
import { type Expr, operandsOf, referencesOf, SIDES } from "../logical";
import type { JoinPrediction } from "../runtime";
import { columnsUsedAbove, countOf, type Salt, type SaltSide, saltFault } from "../salting";
import { mendable, unsalted } from "./existing-salt";
import type { SimulatedFix } from "./fix";
import { type Fixer, isPhrase, outcomeOf, predictWith, refusal } from "./trial";

const nullingColumns = (expr: Expr): Expr[] =>
  expr.kind === "attribute" ? [expr] : propagatesNull(expr) ? operandsOf(expr).flatMap(nullingColumns) : [];

/** Which rows the salt may lose today, and which would then come back. The statistics have no say in this. */
function lostRows(salt: Salt): Phrase | undefined {
  const [nullable] = salt[salt.spread].branches.flatMap((branch) => {
    const keys = new Set(referencesOf(...branch.realKeys).map(({ id }) => id));
    // As in `id % 8`, which is NULL where `id` is.
    return referencesOf(...nullingColumns(branch.salt)).filter(({ id }) => !keys.has(id));
  });
  if (nullable) return phrase`rows whose ${code(nullable.name)} is NULL come back`;
  const isCounted = ({ cases }: SaltSide): boolean =>
    cases.length > 0 && cases.every(({ values }) => countOf(values) !== undefined);
  return SIDES.every((side) => isCounted(salt[side])) ? undefined : phrase`any rows that it loses come back`;
}

const titleOf = (lost: Phrase | undefined): Pick<SimulatedFix, "title" | "keeps"> =>
  lost
    ? { title: phrase`Remove the salt (may change the result: ${lost})`, keeps: "nothing" }
    : { title: phrase`Remove the salt`, keeps: "rows" };

/** A salt that loses no row in the cure's own run may lose some in another, as with another number of salts. */
export function removalInRuns(simulated: SimulatedFix, runs: readonly JoinPrediction[]): SimulatedFix {
  const salts = runs.flatMap((run) => saltOf(run) ?? []);
  const lost = salts.map(lostRows).find((rows) => rows !== undefined);
  return lost ? { ...simulated, ...titleOf(lost) } : simulated;
}

export const removeSalt: Fixer = (prediction, catalog) => {
  const parts = mendable(prediction);
  if (isPhrase(parts)) return refusal("remove-salt", parts);
  const { join, found, salt, definitions } = parts;
  const fault = saltFault(found, prediction.type);
  if (fault && fault.kind !== "spreads-nothing") {
    return refusal(
      "remove-salt",
      phrase`The salt changes the join's rows, so taking it away would too. Repair it first.`,
    );
  }
  if (found.combined)
    return refusal("remove-salt", phrase`The salt is part of one column with the key. Join on the key itself instead.`);
  const used = columnsUsedAbove(prediction.root.plan, join, "named");
  const column = referencesOf(found.equality.test).find(({ id }) => used.has(id));
  if (column)
    return refusal("remove-salt", phrase`${code(column.name)} is still used after the join on ${lineOf(join.origin)}.`);
  const after = predictWith(prediction, unsalted(join, found), catalog);
  const fix = { id: "remove-salt", join, salt, definitions } as const;
  return { fix, ...titleOf(lostRows(found)), outcome: outcomeOf(prediction, after), after };
};
