import { code, concatMap, lineOf, type Origin, type Phrase, phrase } from "../../base";
import { type Expr, exprText, isCall, isDeterministic, referencesOf } from "../../logical";
import { type Dataset, groupOver, type UniqueKey } from "../dataset";
import { coarsened, type Group, merged, normalised, shareOf } from "../distribution/cells";
import { plainColumn } from "../distribution/comparisons";
import { tested } from "../distribution/conditions";
import { newScope } from "../distribution/outcomes";
import { isNull, type Values } from "../distribution/values";
import { gathered, type KnownEstimate, ranged } from "../estimate";

/** A share that rests on even values may be this many times too high or too low. */
export const EVEN_SPREAD = 2;
const MAX_QUOTED_LENGTH = 60;

/** What one condition keeps. The rows for which it cannot be told count as kept. */
export interface Kept {
  readonly group: Group;
  readonly share: KnownEstimate;
  readonly untold: boolean;
}

export function quoted(condition: Expr): Phrase {
  const text = exprText(condition).replace(/^\((.*)\)$/s, "$1");
  return [code(text.length > MAX_QUOTED_LENGTH ? `${text.slice(0, MAX_QUOTED_LENGTH)}…` : text)];
}

export function keptBy(data: Pick<Dataset, "groups" | "gaps">, condition: Expr, origin: Origin): Kept {
  const { columns, cells } = groupOver(data, [condition]);
  const scope = newScope(columns, origin);
  const parts = concatMap(cells, (cell) => tested(condition, cell, scope));
  const cellsWhere = (truth: true | undefined) => parts.filter(({ holds }) => holds === truth).map(({ cell }) => cell);
  const [sure, untold] = [cellsWhere(true), cellsWhere(undefined)];
  const kept = [...sure, ...untold];
  const likely = kept.length === parts.length ? 1 : shareOf(kept);
  const surely = untold.length > 0 ? shareOf(sure) : likely;
  const spread = scope.estimated ? EVEN_SPREAD : 1;
  const low = Math.max(surely / spread, 1 - (1 - surely) * spread);
  return {
    group: { columns, cells: coarsened(merged(normalised(kept))) },
    share: ranged(low, likely, Math.min(1, likely * spread), [...scope.assumptions]),
    untold: untold.length > 0,
  };
}

/** The column that a condition holds to one value. */
function pinnedBy(condition: Expr): number | undefined {
  if (!isCall(condition, "=") && !isCall(condition, "<=>")) return undefined;
  const [column, another] = condition.args.filter((arg) => referencesOf(arg).length > 0 || !isDeterministic(arg));
  return column && !another ? plainColumn(column)?.id : undefined;
}

function keysAfter(keys: readonly UniqueKey[], condition: Expr, share: number): readonly UniqueKey[] {
  const [read, another] = referencesOf(condition);
  const pinned = pinnedBy(condition);
  return keys.map(({ columns, coverage }) => ({
    columns: columns.filter((id) => id !== pinned),
    coverage: read && !another && columns.includes(read.id) ? coverage : coverage * share,
  }));
}

const isInferred = (condition: Expr): boolean => condition.kind === "call" && condition.inferred === true;

/** Most conditions are `IS NOT NULL` of a key that holds no NULL. */
function dropsNothing(condition: Expr, groups: Dataset["groups"]): boolean {
  const column = isCall(condition, "isnotnull") ? condition.args[0] : undefined;
  if (column?.kind !== "attribute") return false;
  const group = groups.get(column.id);
  const place = group?.columns.indexOf(column.id) ?? 0;
  return !group?.cells.some(({ values }) => isNull(values[place] as Values));
}

/** The rows that meet every one of the conditions. */
export function filtered(input: Dataset, conditions: readonly Expr[], origin: Origin): Dataset {
  if (conditions.every((condition) => dropsNothing(condition, input.groups))) return input;
  let { rows, uniqueKeys } = input;
  const groups = new Map(input.groups);
  const droppedNulls = new Map(input.droppedNulls);
  // The user's own conditions go first, so that the NULLs which they drop are not put down to Spark.
  for (const condition of conditions.toSorted((a, b) => Number(isInferred(a)) - Number(isInferred(b)))) {
    if (dropsNothing(condition, groups)) continue;
    if (!rows.known) {
      uniqueKeys = keysAfter(uniqueKeys, condition, 1);
      continue;
    }
    const { group, share, untold } = keptBy({ groups, gaps: input.gaps }, condition, origin);
    uniqueKeys = keysAfter(uniqueKeys, condition, share.likely);
    if (share.likely < 1) for (const id of group.columns) groups.set(id, group);
    if (isInferred(condition) && share.likely > 0 && share.likely < 1)
      for (const { id } of referencesOf(condition)) droppedNulls.set(id, 1 / share.likely - 1);
    const most = uniqueKeys.some(({ columns }) => columns.length === 0) ? 1 : Infinity;
    const keepsAll =
      untold && most > 1
        ? [phrase`${quoted(condition)} (${lineOf(origin)}) keeps every row, as the statistics do not tell its share`]
        : [];
    rows = ranged(
      rows.low * share.low,
      Math.min(most, rows.likely * share.likely),
      Math.min(most, rows.high * share.high),
      gathered(rows.assumptions, share.assumptions, keepsAll),
    );
  }
  return { ...input, rows, groups, uniqueKeys, droppedNulls };
}
