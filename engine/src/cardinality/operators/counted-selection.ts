// Decides a condition from the rows that were counted for each partition, bucket or value of a column.
import { assumed, code, concatMap, lineOf, type Origin, phrase } from "../../base";
import { keptPoints, type Point, rowsIn } from "../../catalog";
import {
  type Expr,
  evaluate,
  exprKey,
  isCall,
  isDeterministic,
  literal,
  mapOperands,
  operatorsOf,
  outputOf,
  type Plan,
  predicate,
  referencesOf,
  someExpr,
  valuesFromEnds,
} from "../../logical";
import { isHashedText, type Scalar, STRING, textHash } from "../../spark";
import { byColumn, type Dataset } from "../dataset";
import { type Cell, type ColumnGroup, shareOf } from "../distribution/cells";
import { tested } from "../distribution/conditions";
import { movedGroup, withoutMoves } from "../distribution/dates";
import { type FineRows, groupOfFineRows, refinedGroup } from "../distribution/histograms";
import { newScope } from "../distribution/outcomes";
import { isUniform, unknownValue } from "../distribution/values";
import { type KnownEstimate, ranged } from "../estimate";

/** The rows that rest on the mean of a run or a bucket may be this many times too high or too low. */
const RUN_ERROR = 2;

export interface CountedSelection {
  readonly group: ColumnGroup;
  readonly share: KnownEstimate;
}

/** The value of a query such as `SELECT max(day) - 7 FROM t`, which reads only the ends of the histogram. */
function endsQueried(query: Plan, { table, columns, series }: FineRows): Scalar | undefined {
  const operators = operatorsOf(query);
  const scans = operators.filter((plan) => plan.kind === "scan");
  if (scans.some((scan) => scan.table !== table || !series)) return undefined;
  const name = columns.find(({ place }) => place === 0)?.name.toLowerCase();
  const stored = scans.map((scan) => scan.columns.find((column) => column.name.toLowerCase() === name)?.id);
  const known = valuesFromEnds(
    operators.filter((plan) => plan.kind !== "scan"),
    ({ id }, end) => (stored.includes(id) ? (series?.points.at(end === "max" ? -1 : 0)?.values[0] ?? null) : undefined),
  );
  return known?.get(outputOf(query)[0]?.id ?? 0);
}

function withEndsQueried(expr: Expr, fine: FineRows): Expr {
  if (expr.kind !== "subquery") return mapOperands(expr, (operand) => withEndsQueried(operand, fine));
  const value = expr.form === "scalar" && expr.correlated.length === 0 ? endsQueried(expr.plan, fine) : undefined;
  return value === undefined ? expr : literal(value, expr.type);
}

export const isUnknownConstant = (expr: Expr): boolean =>
  referencesOf(expr).length === 0 && isDeterministic(expr) && evaluate(expr) === undefined;

const isConnective = (expr: Expr): boolean => ["not", "and", "or"].some((name) => isCall(expr, name));

const withoutCasts = (expr: Expr): Expr => (expr.kind === "cast" ? withoutCasts(expr.child) : expr);

/** `day = x`, where the code does not tell `x`, is one date. A job mostly works on the newest. */
function latestDate(
  ids: readonly number[],
  fine: FineRows,
  condition: Expr,
  origin: Origin,
): CountedSelection | undefined {
  const { points, others, columns, series, table } = fine;
  const args = isCall(condition, "=") || isCall(condition, "<=>") ? condition.args : [];
  const date = args.find(isUnknownConstant);
  const latest = points.at(-1);
  const isPlain = args.some((arg) => withoutCasts(arg).kind === "attribute");
  if (!date || !isPlain || !series?.isDated || latest?.values.length !== 1) return undefined;
  const whole = rowsIn(points) + shareOf(others);
  const shareIn = ({ rows, presence }: Point): number => Math.min(1, rows / presence / whole);
  const shares = points.map(shareIn).sort((a, b) => a - b);
  const name = code(`${table}.${columns[0]?.name}`);
  const assumption = assumed("share", phrase`the filter on ${lineOf(origin)} picks the latest ${name}`);
  return {
    group: { columns: ids, cells: [{ share: 1, values: [unknownValue(exprKey(withoutCasts(date)))] }] },
    share: ranged(shares[0] as number, shareIn(latest), shares.at(-1) as number, [assumption]),
  };
}

function fineSelection(
  ids: readonly number[],
  fine: FineRows,
  condition: Expr,
  origin: Origin,
): CountedSelection | undefined {
  const places = new Map(ids.map((id, at) => [id, fine.columns[at]?.place ?? 0]));
  const kept = keptPoints(fine.points, (values) => evaluate(condition, ({ id }) => values[places.get(id) as number]));
  if (!kept) return latestDate(ids, fine, condition, origin);
  const scope = newScope(ids, origin);
  let estimated = kept.estimatedRows;
  let isDecided = true;
  const moved = (cells: readonly Cell[], sign: number): readonly Cell[] =>
    referencesOf(condition).reduce((group, column) => movedGroup(group, column, sign), { columns: ids, cells }).cells;
  const unmoved = withoutMoves(condition);
  const others = concatMap(moved(fine.others, 1), (cell) => {
    const parts = tested(unmoved, cell, scope);
    const held = concatMap(parts, (part) => (part.holds ? part.cell : []));
    isDecided &&= parts.every(({ holds }) => holds !== undefined);
    if (held.length < parts.length) estimated += shareOf(held);
    return held;
  });
  const whole = rowsIn(fine.points) + shareOf(fine.others);
  if (!isDecided || whole === 0) return undefined;
  const likely = rowsIn(kept.points) + shareOf(others);
  const share = (rows: number): number => Math.min(1, rows / whole);
  return {
    group: groupOfFineRows(ids, { ...fine, points: kept.points, others: moved(others, -1) }),
    share: ranged(
      share(likely - estimated * (1 - 1 / RUN_ERROR)),
      share(likely),
      share(likely + estimated * (RUN_ERROR - 1)),
      [...scope.assumptions],
    ),
  };
}

/** It gives nothing unless the condition reads only the columns of one histogram, and that histogram decides it. */
export function countedSelection(
  groups: Dataset["groups"],
  condition: Expr,
  origin: Origin,
): CountedSelection | undefined {
  const [first, ...others] = referencesOf(condition);
  const group = first && groups.get(first.id);
  if (!group?.fine || others.some(({ id }) => groups.get(id) !== group) || !isDeterministic(condition))
    return undefined;
  const { columns, fine } = group;
  const resolved = withEndsQueried(condition, fine);
  // Each bucket would be taken to hold the unknown value.
  if (!fine.series && someExpr(resolved, isUnknownConstant)) return undefined;
  return fineSelection(columns, fine, resolved, origin);
}

/** The groups that a condition on several columns reads, bucket by bucket. It gives nothing if none has a histogram. */
export function refinedGroups(groups: Dataset["groups"], condition: Expr): Dataset["groups"] | undefined {
  const read = [...new Set(concatMap(referencesOf(condition), ({ id }) => groups.get(id) ?? []))];
  // An unknown value, or another column's, would be taken to lie in each bucket.
  const comparesOpenly = (expr: Expr): boolean =>
    isUnknownConstant(expr) || (!isConnective(expr) && referencesOf(expr).length > 1);
  if (read.length < 2 || !read.some(({ fine }) => fine) || someExpr(condition, comparesOpenly)) return undefined;
  return byColumn(read.map(refinedGroup));
}

const capitalised = (text: string): string => text.toLowerCase().replace(/(?<!\p{L})\p{L}/gu, (it) => it.toUpperCase());

/** The ways in which text that `lower` or `upper` turns into this one is usually written. */
function spellingsOf(text: string): string[] {
  const lower = text.toLowerCase();
  return [...new Set([lower, text.toUpperCase(), capitalised(text), lower.charAt(0).toUpperCase() + lower.slice(1)])];
}

/**
 * A hash does not tell what `lower` makes of the text, but a right guess can be checked against it. So `lower(state) =
 * 'paid'` becomes `state IN ('Paid')` where the column lists that hash.
 */
export function withCaseGuessed(groups: Dataset["groups"], condition: Expr): Expr {
  if (isConnective(condition)) return mapOperands(condition, (operand) => withCaseGuessed(groups, operand));
  const args = isCall(condition, "=") || isCall(condition, "<=>") || isCall(condition, "in") ? condition.args : [];
  const [folded, ...items] = args.length === 2 && args[0]?.kind === "literal" ? args.toReversed() : args;
  const untrimmed = (expr: Expr | undefined): Expr | undefined =>
    expr && isCall(expr, "trim") && expr.args.length === 1 ? expr.args[0] : expr;
  const call = untrimmed(folded);
  if (!call || !(isCall(call, "lower") || isCall(call, "upper"))) return condition;
  const column = untrimmed(call.args[0]);
  const group = column?.kind === "attribute" ? groups.get(column.id) : undefined;
  if (!group || column?.kind !== "attribute") return condition;
  const held = group.cells.map(({ values }) => values[group.columns.indexOf(column.id)]);
  const hashes = new Set(held.map((it) => (it && !isUniform(it) && isHashedText(it.value) ? it.value.hash : null)));
  const found = items.map((item) => {
    const text = evaluate(item);
    const fits = (spelling: string): boolean =>
      hashes.has(textHash(spelling) as number) &&
      (call.name === "lower" ? spelling.toLowerCase() : spelling.toUpperCase()) === text;
    return typeof text === "string" ? spellingsOf(text).filter(fits) : [];
  });
  if (found.some(({ length }) => length === 0)) return condition;
  const list = found.flat().map((text) => literal(text, STRING));
  const listed = predicate("in", column, ...list);
  return isCall(condition, "<=>") ? predicate("and", predicate("isnotnull", column), listed) : listed;
}
