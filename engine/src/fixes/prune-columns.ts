import { code, formatBytes, hasHole, isPhrase, type Phrase, phrase } from "../base";
import type { Catalog } from "../catalog";
import { broadcastSide, finalChoice, largerSide, likely } from "../detectors";
import {
  type Join,
  otherSide,
  type Plan,
  passed,
  type Root,
  referencesOf,
  SIDES,
  type Side,
  type VisibleColumn,
} from "../logical";
import type { JoinPrediction } from "../runtime";
import { columnsUsedAbove, hasColumn } from "../salting";
import type { FixDefinition, SimulatedFix } from "./fix";
import { checkingJoin, lacks, writtenJoin } from "./legality";
import { predictIn, withPlan } from "./simulation";

export interface PruneColumns {
  readonly id: "prune-columns";
  readonly join: Join;
  readonly side: Side;
  readonly keep: readonly VisibleColumn[];
  /** The side's other listed columns. */
  readonly unused: readonly VisibleColumn[];
}

/** The columns of a side that the join or a later step of this action names. */
function neededColumns({ root }: JoinPrediction, join: Join, side: Side): VisibleColumn[] {
  const above = columnsUsedAbove(root.plan, join, "named");
  const own = new Set(referencesOf(...(join.condition ? [join.condition] : [])).map(({ id }) => id));
  return (join.written?.[side] ?? []).filter(({ attribute }) => above.has(attribute.id) || own.has(attribute.id));
}

/** Says why the unused columns cannot be dropped in this run of the join. */
function pruneObstacle(
  { side, keep, unused }: PruneColumns,
  prediction: JoinPrediction,
  join: Join,
): Phrase | undefined {
  const [own, others] = [neededColumns(prediction, join, side), neededColumns(prediction, join, otherSide(side))];
  const isAmong = (columns: readonly VisibleColumn[], { name }: VisibleColumn): boolean =>
    columns.some((column) => column.name.toLowerCase() === name.toLowerCase());
  if (
    own.some(({ attribute }) => attribute.type.kind === "rest") ||
    [...own, ...others].some(({ name }) => hasHole(name))
  )
    return phrase`Later code uses columns of ${code(prediction[side].label)} without naming them.`;
  const needed = own.find((column) => !isAmong(keep, column)) ?? others.find((column) => isAmong(unused, column));
  return needed && phrase`One of them uses ${code(needed.name)} too.`;
}

/** The root with only these columns on that side. The steps above pass on whatever is left. */
function narrowed(root: Root, join: Join, side: Side, keep: readonly VisibleColumn[]): Root {
  const columns = keep.map(({ attribute }) => passed(attribute));
  const narrow: Plan = { kind: "project", child: join[side], columns, origin: join.origin };
  return withPlan(root, (plan, original) => {
    if (original === join) return { ...join, [side]: narrow };
    if (plan === original || plan.kind !== "project") return plan;
    return {
      ...plan,
      columns: plan.columns.filter(({ expr }) => expr.kind !== "attribute" || hasColumn(plan.child, expr)),
    };
  });
}

/** `others` are the join's other runs, whose columns must stay too. */
export function simulatePruning(
  prediction: JoinPrediction,
  catalog: Catalog,
  others: readonly JoinPrediction[],
): SimulatedFix<PruneColumns> | Phrase {
  const join = writtenJoin(prediction);
  if (isPhrase(join)) return join;
  if (join.written?.form === "merge") return phrase`A ${code("MERGE")} writes every column.`;
  const side = broadcastSide(finalChoice(prediction)) ?? otherSide(largerSide(prediction));
  const { label, relationBytes } = prediction[side];
  const columns = join.written?.[side] ?? [];
  // A name that both sides list may really be on this one alone.
  const names = new Set(
    [prediction, ...others]
      .flatMap((one) => SIDES.flatMap((each) => (one.written ? neededColumns(one, one.written, each) : [])))
      .map(({ name }) => name.toLowerCase()),
  );
  const keep = columns.filter(({ name }) => names.has(name.toLowerCase()));
  if (columns.some(({ attribute }) => attribute.type.kind === "rest"))
    return phrase`The columns of ${code(label)} are not all declared.`;
  if (keep.length === columns.length || keep.length === 0) return phrase`Every column of ${code(label)} is used.`;
  if (keep.length > new Set(keep.map(({ name }) => name.toLowerCase())).size)
    return phrase`${code(label)} has two columns of one name.`;

  const unused = columns.filter((column) => !keep.includes(column));
  const root = narrowed(prediction.root, join, side, keep);
  const after = predictIn(root, prediction, catalog);
  const [was, is] = [likely(relationBytes), likely(after?.[side].relationBytes)];
  return {
    fix: { id: "prune-columns", join, side, keep, unused },
    title: phrase`Drop the unused ${unused.length > 1 ? "columns" : "column"} of ${code(label)} before the join`,
    outcome:
      was && is
        ? phrase`${formatBytes(was)} → ${formatBytes(is)} in memory`
        : phrase`${columns.length} → ${keep.length} columns`,
    keeps: "rows",
    after,
  };
}

export const pruneColumns: FixDefinition<PruneColumns> = {
  action: "prune the columns",
  purpose: "plan",
  dependsOnSchemas: true,
  changesReads: true,
  simulate: (prediction, catalog) => simulatePruning(prediction, catalog, []),
  obstacleInRun: checkingJoin((fix, run, join) => pruneObstacle(fix, run, join) ?? lacks(join, fix.side, fix.keep)),
  columnsNamed: ({ keep }) => keep,
  comment: ({ side }, names) => `Join only the columns of ${names.side(side)} that are used.`,
};
