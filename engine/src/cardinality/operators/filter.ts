import {
  type Assumption,
  assumed,
  code,
  concatMap,
  lineOf,
  memoize,
  type Origin,
  type Phrase,
  phrase,
} from "../../base";
import {
  type Attribute,
  type Expr,
  exprText,
  type Filter,
  isCall,
  isDeterministic,
  type Limit,
  lastRankKept,
  operandsOf,
  type Plan,
  ranksKept,
  referencesOf,
  type Sample,
  splitAt,
} from "../../logical";
import { type Dataset, groupOver, thinned, type UniqueKey, unknownData, unmodelled } from "../dataset";
import { type ColumnGroup, coarsened, merged, normalised, shareOf } from "../distribution/cells";
import { plainColumn, tested } from "../distribution/conditions";
import { movedGroup, withoutMoves } from "../distribution/dates";
import { newScope } from "../distribution/outcomes";
import { isNull, type Values } from "../distribution/values";
import { gathered, type KnownEstimate, leastOf, mapped, ranged } from "../estimate";
import { deduplicated, firstRowsOfEach } from "./aggregate";
import { countedSelection, isUnknownConstant, refinedGroups, withCaseGuessed } from "./counted-selection";
import { onlyCleans, settling, unevenShares } from "./unknown-shares";
import { withRanks } from "./window";

/** A share that rests on uniformity may be this many times too high or too low. */
export const UNIFORMITY_ERROR = 2;
const MAX_QUOTED_LENGTH = 60;

/** The selectivity of one condition, and the values that it leaves. Rows that it cannot decide count as kept. */
export interface Selection {
  readonly group: ColumnGroup;
  readonly share: KnownEstimate;
  readonly undecided: boolean;
}

export function quoted(condition: Expr): Phrase {
  const text = exprText(condition).replace(/^\((.*)\)$/s, "$1");
  return [code(text.length > MAX_QUOTED_LENGTH ? `${text.slice(0, MAX_QUOTED_LENGTH)}…` : text)];
}

/** The columns whose tables have moved on since they were measured. */
const movedColumns = (conditions: readonly Expr[]): Attribute[] =>
  referencesOf(...conditions).filter(({ ahead }) => ahead);

const aboutShare = memoize((text: Phrase) => assumed("share", text));

/** What the condition's own values rest on: a default, the day that the clock gives, or a table that has moved on. */
function assumptionsIn(expr: Expr): readonly Assumption[] {
  const own =
    expr.kind === "literal" ? expr.assumption : expr.kind === "attribute" ? expr.ahead?.assumption : undefined;
  return own
    ? [aboutShare(own)]
    : operandsOf(expr).reduce<readonly Assumption[]>((all, part) => gathered(all, assumptionsIn(part)), []);
}

/** The values that it leaves are as they were measured, so that the next condition finds them where it expects. */
export function selectionOf(data: Pick<Dataset, "groups" | "gaps">, condition: Expr, origin: Origin): Selection {
  const counted = countedSelection(data.groups, condition, origin);
  if (counted) {
    const assumptions = gathered(counted.share.assumptions, assumptionsIn(condition));
    return { group: counted.group, share: { ...counted.share, assumptions }, undecided: false };
  }
  const selection = selectionByCells(data, condition, origin);
  const pinned = operandsOf(condition).some(isUnknownConstant) ? pinnedBy(condition) : undefined;
  const shares = pinned === undefined ? undefined : unevenShares(data.groups.get(pinned), pinned);
  if (shares) {
    const { least, most } = shares;
    const commonest = assumed("share", phrase`${quoted(condition)} (${lineOf(origin)}) picks the commonest value`);
    return { ...selection, share: ranged(least, most, most, [commonest], { least, settledBy: [] }) };
  }
  // Buckets tell the share better, but would leave too many cells for what follows.
  const groups = selection.undecided ? undefined : refinedGroups(data.groups, condition);
  const refined = groups && selectionByCells({ groups, gaps: data.gaps }, condition, origin);
  return refined && !refined.undecided ? { ...selection, share: refined.share } : selection;
}

function selectionByCells(data: Pick<Dataset, "groups" | "gaps">, condition: Expr, origin: Origin): Selection {
  const moved = movedColumns([condition]);
  const { columns, cells } = moved.reduce((group, column) => movedGroup(group, column), groupOver(data, [condition]));
  const scope = newScope(columns, origin);
  const test = withCaseGuessed(data.groups, moved.length > 0 ? withoutMoves(condition) : condition);
  const parts = concatMap(cells, (cell) => tested(test, cell, scope));
  const cellsWhere = (truth: true | undefined) => parts.filter(({ holds }) => holds === truth).map(({ cell }) => cell);
  const [sure, undecided] = [cellsWhere(true), cellsWhere(undefined)];
  const kept = [...sure, ...undecided];
  const likely = kept.length === parts.length ? 1 : shareOf(kept);
  const cleans = undecided.length > 0 && onlyCleans(condition);
  const surely = undecided.length > 0 && !cleans ? shareOf(sure) : likely;
  const spread = scope.estimated ? UNIFORMITY_ERROR : 1;
  const low = cleans ? likely / UNIFORMITY_ERROR : Math.max(surely / spread, 1 - (1 - surely) * spread);
  const left: ColumnGroup = { columns, cells: coarsened(merged(normalised(kept))) };
  const assumptions = [...scope.assumptions, ...assumptionsIn(condition)];
  return {
    group: moved.reduce((group, column) => movedGroup(group, column, -1), left),
    share: ranged(low, likely, scope.uncounted ? 1 : Math.min(1, likely * spread), assumptions, {
      least: surely,
      settledBy: [],
    }),
    undecided: undecided.length > 0,
  };
}

/** The column that a condition fixes to one value. */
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

/** The rows that meet every one of the conditions. `source` is the plan that gives the input. */
export function filtered(input: Dataset, conditions: readonly Expr[], origin: Origin, source?: Plan): Dataset {
  if (conditions.every((condition) => dropsNothing(condition, input.groups))) return input;
  let { rows, uniqueKeys } = input;
  const groups = new Map(input.groups);
  const droppedNulls = new Map(input.droppedNulls);
  // The user's own conditions go first, so that the NULLs which they drop do not count as dropped by Spark's inferred filter.
  for (const condition of conditions.toSorted((a, b) => Number(isInferred(a)) - Number(isInferred(b)))) {
    if (dropsNothing(condition, groups)) continue;
    if (!rows.known) {
      uniqueKeys = keysAfter(uniqueKeys, condition, 1);
      continue;
    }
    const { group, share, undecided } = selectionOf({ groups, gaps: input.gaps }, condition, origin);
    const settledBy =
      share.bound && settling(condition, groupOver({ groups, gaps: input.gaps }, [condition]), origin, source);
    uniqueKeys = keysAfter(uniqueKeys, condition, share.likely);
    if (share.likely < 1) for (const id of group.columns) groups.set(id, group);
    if (isInferred(condition) && share.likely > 0 && share.likely < 1)
      for (const { id } of referencesOf(condition)) droppedNulls.set(id, 1 / share.likely - 1);
    const most = uniqueKeys.some(({ columns }) => columns.length === 0) ? 1 : Infinity;
    const keepsAll =
      undecided && most > 1
        ? [
            assumed(
              "share",
              phrase`${quoted(condition)} (${lineOf(origin)}) keeps every row, as the statistics do not tell its share`,
            ),
          ]
        : [];
    rows = ranged(
      rows.low * share.low,
      Math.min(most, rows.likely * share.likely),
      Math.min(most, rows.high * share.high),
      gathered(rows.assumptions, share.assumptions, keepsAll),
      (rows.bound || settledBy) && {
        least: Math.min(most, leastOf(rows) * leastOf(share)),
        settledBy: gathered(rows.bound?.settledBy ?? [], settledBy ?? []),
      },
    );
  }
  for (const column of movedColumns(conditions)) {
    const group = groups.get(column.id);
    const moved = group && movedGroup(group, column);
    if (moved) for (const id of moved.columns) groups.set(id, moved);
  }
  return { ...input, rows, groups, uniqueKeys, droppedNulls };
}

/** Over a window, a test of a rank keeps the first rows of each partition. */
export function filterData(input: Dataset, { child, condition, origin }: Filter): Dataset {
  const conditions = splitAt("and", condition);
  const ranking = child.kind === "window" && conditions.find((part) => ranksKept(part, child) !== undefined);
  if (!ranking) return filtered(input, conditions, origin, child);
  const each = ranksKept(ranking, child) as number;
  const keys = child.partitionBy;
  const first = each === 1 ? deduplicated(input, keys, origin) : firstRowsOfEach(input, keys, each, origin);
  const last = lastRankKept(ranking, child) as number;
  return filtered(
    withRanks(first, referencesOf(ranking)[0] as Attribute, last - each + 1, last),
    conditions.filter((part) => part !== ranking),
    origin,
    child,
  );
}

/** Some of the rows, picked without regard to their values. */
function subset(input: Dataset, rows: KnownEstimate): Dataset {
  const share = input.rows.known && input.rows.likely > 0 ? rows.likely / input.rows.likely : 1;
  return { ...input, rows, uniqueKeys: thinned(input.uniqueKeys, share) };
}

export function limitedData(input: Dataset, plan: Limit): Dataset {
  const { count = Infinity, offset } = plan;
  if (count === "unknown") return unknownData(unmodelled(plan, "limit"), input.uniqueKeys);
  if (input.rows.known)
    return subset(
      input,
      mapped(input.rows, (rows) => Math.min(count, Math.max(0, rows - offset))),
    );
  if (count === Infinity) return input;
  return subset(
    input,
    ranged(0, count, count, [assumed("share", phrase`the limit on ${lineOf(plan.origin)} is reached`)]),
  );
}

export function sampledData(input: Dataset, plan: Sample): Dataset {
  const { fraction } = plan;
  if (!input.rows.known) return input;
  if (fraction === undefined) return unknownData(unmodelled(plan, "sample"), input.uniqueKeys);
  return subset(
    input,
    mapped(input.rows, (rows) => rows * fraction),
  );
}
