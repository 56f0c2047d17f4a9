/**
 * Evaluates a condition over a cell, and splits the cell by the result. `k < 25` over the uniform values 0 to 99 gives
 * a part with a quarter of the rows and the values 0 to 24, where it holds, and a part with the rest.
 */

import { concatMap, memoize } from "../../base";
import {
  type Attribute,
  type Call,
  type Expr,
  evaluate,
  isCall,
  isDeterministic,
  literal,
  predicate,
  referencesOf,
  splitAt,
  textPatternOf,
} from "../../logical";
import { castScalar, isHashedText, isInteger, type KnownValue, type Scalar } from "../../spark";
import { type Cell, MAX_CELLS } from "./cells";
import { cutByDate, datesIn } from "./dates";
import { MAX_TRIED_VALUES } from "./functions";
import { hashedColumn, holdsByHash } from "./hashed-values";
import { functionOutcomes, jointOutcomes, outcomes, type Scope } from "./outcomes";
import {
  enumerationOf,
  type Interval,
  intersection,
  isNull,
  isUniform,
  lazyEnumeration,
  listed,
  matchProbability,
  mayContain,
  positionOf,
  type SingleValue,
  scalarOf,
  shareWithin,
  singleValue,
  type UniformValues,
  type Values,
} from "./values";

/** SQL's three truth values, and `undefined` where the statistics do not decide it. */
export type Truth = boolean | null | undefined;

/** What a condition gives for a part of a cell's rows. */
export interface Tested {
  readonly cell: Cell;
  readonly holds: Truth;
}

const CONDITIONS = new Set(["and", "or", "not", "in", "isnull", "isnotnull", "=", "<=>", "<", "<=", ">", ">="]);

export const isCondition = (call: Call): boolean => CONDITIONS.has(call.name);

const truthOf = (values: Values): Truth =>
  !isUniform(values) && (typeof values.value === "boolean" || values.value === null) ? values.value : undefined;

function connective(name: "and" | "or", call: Call, cell: Cell, scope: Scope): Tested[] {
  const decides = name === "or";
  const decided: Tested[] = [];
  let open: Tested[] = [{ cell, holds: !decides }];
  for (const operand of splitAt(name, call)) {
    if (decided.length + open.length > MAX_CELLS)
      return [...decided, ...open.map((part) => ({ ...part, holds: undefined }))];
    open = concatMap(open, (before) =>
      tested(operand, before.cell, scope).flatMap((part) => {
        if (part.holds === decides) decided.push(part);
        if (part.holds === decides) return [];
        return part.holds === !decides || before.holds === undefined ? { ...part, holds: before.holds } : part;
      }),
    );
  }
  return [...decided, ...open];
}

/** Ten years of days are few enough to try one by one. */
const MAX_TRIED_DATES = 4000;

/** Splits a cell by a comparison of one column of dates, or of a function that keeps their order. */
function cutInTime(condition: Call, cell: Cell, scope: Scope): Tested[] | undefined {
  const [column, another] = referencesOf(condition);
  const uniform = column && cell.values[scope.columns.indexOf(column.id)];
  if (!uniform || !isUniform(uniform) || another || uniform.enumeration) return undefined;
  // A column that is compared as it is needs no search, unless its dates are text or integers.
  const isBare = condition.args.some((arg) => plainColumn(arg));
  if (isBare && (!uniform.span || /^(=|<=>|in)$/.test(condition.name))) return undefined;
  if (condition.name === "in") {
    const [subject, ...items] = condition.args as [Expr, ...Expr[]];
    const options = items.length > MAX_NAMED_VALUES ? [] : items.map((item) => predicate("=", subject, item));
    return options[0] && cutByDate(options[0], uniform) && connective("or", predicate("or", ...options), cell, scope);
  }
  return cutByDate(condition, uniform)?.map(({ share, values, holds }) => ({
    cell: share === 1 ? cell : withValues(cell, share, column, values, uniform, scope),
    holds,
  }));
}

/** Evaluates the condition for each value, if it depends on one column that has few. */
function triedOneByOne(condition: Expr, cell: Cell, scope: Scope): Tested[] | undefined {
  const valuesOf = (id: number): Values => cell.values[scope.columns.indexOf(id)] as Values;
  const [column, another] = referencesOf(condition).filter(({ id }) => isUniform(valuesOf(id)));
  const uniform = column && valuesOf(column.id);
  if (!uniform || !isUniform(uniform) || another || !isDeterministic(condition)) return undefined;
  const enumeration = uniform.enumeration ?? datesIn(uniform) ?? enumerationOf(uniform);
  const most = uniform.span || uniform.type.kind === "date" ? MAX_TRIED_DATES : MAX_TRIED_VALUES;
  const candidates = enumeration && enumeration.length <= most ? enumeration.values() : undefined;
  const truths = candidates?.map((candidate) =>
    evaluate(condition, ({ id }) => {
      const values = valuesOf(id);
      return isUniform(values) ? candidate : scalarOf(values.value);
    }),
  );
  if (!candidates || !truths || truths.includes(undefined)) return undefined;
  return [true, false, null].flatMap((holds) => {
    const [first, ...others] = candidates.filter((_, index) => truths[index] === holds);
    if (first === undefined) return [];
    if (others.length + 1 === candidates.length) return { cell, holds };
    const values = others.length > 0 ? listed([first, ...others], uniform.type, uniform) : singleValue(first);
    const share = (others.length + 1) / candidates.length;
    return { cell: withValues(cell, share, column, values, uniform, scope), holds };
  });
}

/** Splits a cell by the share of its text that was measured to match a pattern. */
function matchedByPattern(condition: Call, cell: Cell, scope: Scope): Tested[] | undefined {
  const pattern = textPatternOf(condition);
  const values = pattern && cell.values[scope.columns.indexOf(pattern.column.id)];
  const share = pattern && values?.patterns?.get(pattern.hash);
  if (!pattern || !values?.patterns || share === undefined) return undefined;
  if (share === 0 || share === 1 || !isUniform(values)) return [{ cell, holds: share === 1 }];
  const shares = [...values.patterns];
  return [true, false].map((holds) => {
    const size = holds ? share : 1 - share;
    // Patterns that are tested in turn are written to find different rows.
    const patterns = new Map(shares.map(([hash, own]) => [hash, holds ? own : Math.min(1, own / size)]));
    patterns.set(pattern.hash, Number(holds));
    const part = { ...values, count: values.count && Math.max(1, values.count * size), patterns };
    return { cell: withValues(cell, size, pattern.column, part, values, scope), holds };
  });
}

function nullTest({ name, args }: Call, cell: Cell, scope: Scope): Tested[] {
  return outcomes(args[0] as Expr, cell, scope).map(({ cell: part, values }) => {
    if (name === "isnotnull") return { cell: part, holds: !isNull(values) };
    return { cell: part, holds: isUniform(values) && values.nullsMissing ? undefined : isNull(values) };
  });
}

const readsColumnPlainly = ({ args }: Call): boolean =>
  args.every((arg) => ["attribute", "literal"].includes((arg.kind === "cast" ? arg.child : arg).kind));

/** Splits a cell into the parts for which the condition is true, false, NULL or undecided. */
export function tested(condition: Expr, cell: Cell, scope: Scope): Tested[] {
  const asTruths = (found: ReturnType<typeof outcomes>): Tested[] =>
    found.map((outcome) => ({ cell: outcome.cell, holds: truthOf(outcome.values) }));
  if (condition.kind !== "call" || condition.args.length === 0 || ["case", "coalesce"].includes(condition.name))
    return asTruths(outcomes(condition, cell, scope));
  const { name } = condition;
  if (name === "and" || name === "or") return connective(name, condition, cell, scope);
  if (name === "isnull" || name === "isnotnull") return nullTest(condition, cell, scope);
  if (name === "not") {
    const parts = tested(condition.args[0] as Expr, cell, scope);
    return parts.map((part) => (typeof part.holds === "boolean" ? { ...part, holds: !part.holds } : part));
  }
  const plain = isCondition(condition) && readsColumnPlainly(condition);
  const isListedText = /^[<>]=?$/.test(name) && condition.args.some((arg) => arg.type.kind === "string");
  const tried =
    cutInTime(condition, cell, scope) ?? (plain && !isListedText ? undefined : triedOneByOne(condition, cell, scope));
  const decided = tried ?? matchedByPattern(condition, cell, scope);
  if (decided) return decided;
  if (isCall(condition, "in")) return membership(condition, cell, scope);
  return isCondition(condition) ? compared(condition, cell, scope) : asTruths(functionOutcomes(condition, cell, scope));
}

/** The values of a longer `IN` list are taken as uniform, not one by one. */
const MAX_NAMED_VALUES = 64;

const MIRRORED: Readonly<Record<string, string>> = { "<": ">", "<=": ">=", ">": "<", ">=": "<=" };

/** The column whose values an expression passes on unchanged. */
export function plainColumn(expr: Expr): Attribute | undefined {
  const widens = expr.kind === "cast" && isInteger(expr.type) && isInteger(expr.child.type);
  return widens ? plainColumn(expr.child) : expr.kind === "attribute" ? expr : undefined;
}

/** The column under casts and `trim`, which only spell its values another way. */
function respeltColumn(expr: Expr): Attribute | undefined {
  if (expr.kind === "cast") return respeltColumn(expr.child);
  if (isCall(expr, "trim") && expr.args.length === 1) return respeltColumn(expr.args[0] as Expr);
  return expr.kind === "attribute" ? expr : undefined;
}

/** The `share` of a cell's rows in which `expr`, whose values were `before`, has `values`. */
function withValues(cell: Cell, share: number, expr: Expr, values: Values, before: UniformValues, scope: Scope): Cell {
  scope.estimated = true;
  scope.uncounted ||= before.uncounted !== undefined;
  for (const assumption of before.assumptions) scope.assumptions.add(assumption);
  const plain = plainColumn(expr);
  const [read, another] = plain ? [plain] : referencesOf(expr);
  const own = read && !another ? cell.values[scope.columns.indexOf(read.id)] : undefined;
  if (!own || !isUniform(own)) return { ...cell, share: cell.share * share };
  const fewer = { ...own, count: own.count && Math.max(1, own.count * share), enumeration: undefined };
  const changed = !plain ? fewer : isUniform(values) ? { ...values, type: own.type } : values;
  return { share: cell.share * share, values: cell.values.map((it) => (it === own ? changed : it)) };
}

const split = (cell: Cell, chance: number, scope: Scope): Tested[] => {
  if (chance === 0 || chance === 1) return [{ cell, holds: chance === 1 }];
  scope.estimated = true;
  return [true, false].map((holds) => ({
    cell: { ...cell, share: cell.share * (holds ? chance : 1 - chance) },
    holds,
  }));
};

function without(uniform: UniformValues, values: readonly KnownValue[], count: number): UniformValues {
  const excluded = new Set([...uniform.excluded, ...values]);
  const { enumeration } = uniform;
  const rest =
    enumeration && lazyEnumeration(enumeration.length, () => enumeration.values()?.filter((it) => !excluded.has(it)));
  return { ...uniform, count, excluded, enumeration: rest };
}

/** Splits uniform values into those among `wanted` and the others. */
function pickedFrom(
  expr: Expr,
  uniform: UniformValues,
  wanted: readonly SingleValue[],
  miss: Truth,
  cell: Cell,
  scope: Scope,
): Tested[] {
  const column = hashedColumn(expr);
  const texts = column && cell.values[scope.columns.indexOf(column.id)];
  if (texts && isUniform(texts) && wanted.every(({ value }) => typeof value === "bigint")) {
    // The picked rows are recorded as holding those texts, so that they can match the other side of a join.
    const hashed = wanted.map(({ value }) => singleValue({ hash: Number(value) }));
    return pickedFrom(column, texts, hashed, miss, cell, scope);
  }
  const source = plainColumn(expr) ? undefined : respeltColumn(expr);
  const own = source && cell.values[scope.columns.indexOf(source.id)];
  if (own && isUniform(own) && own.count === uniform.count) {
    // The values are picked from the column itself, so that they can match the other side of a join.
    const originals = wanted.map(({ value }) => {
      const scalar = scalarOf(value);
      return scalar === undefined ? undefined : castScalar(scalar, expr.type, source.type);
    });
    const present = originals.filter((value) => value !== undefined).filter((value) => value !== null);
    if (!originals.includes(undefined))
      return pickedFrom(
        source,
        own,
        present.map((value) => singleValue(value)),
        miss,
        cell,
        scope,
      );
  }
  const hits = wanted.filter(({ value }) => value === undefined || mayContain(uniform, value));
  if (hits.length === 0) return [{ cell, holds: miss }];
  if (uniform.count === undefined) return [{ cell, holds: undefined }];
  const share = Math.min(1, hits.length / uniform.count);
  const known = concatMap(hits, ({ value }) => (value === undefined ? [] : [value]));
  const isListed = known.length > MAX_NAMED_VALUES && !known.some(isHashedText);
  const picks = isListed ? [listed(known as Scalar[], uniform.type, uniform)] : hits;
  const part = (size: number, values: Values): Cell => withValues(cell, size, expr, values, uniform, scope);
  const found = picks.map((values): Tested => ({ cell: part(share / picks.length, values), holds: true }));
  if (share === 1) return found;
  return [...found, { cell: part(1 - share, without(uniform, known, uniform.count - hits.length)), holds: miss }];
}

/** The values below a bound, or up to it, and the others. */
function halves({ whole }: Interval, bound: number, inclusive: boolean): [Interval, Interval] {
  const last = !whole ? bound : inclusive ? Math.floor(bound) : Math.ceil(bound) - 1;
  return [
    { min: -Infinity, max: last, whole },
    { min: last + Number(whole), max: Infinity, whole },
  ];
}

function cutAt(
  name: string,
  expr: Expr,
  uniform: UniformValues,
  bound: SingleValue,
  cell: Cell,
  scope: Scope,
): Tested[] {
  const { interval, count } = uniform;
  const position = positionOf(scalarOf(bound.value), expr.type);
  if (!interval || position === undefined) return [{ cell, holds: undefined }];
  return halves(interval, position, name === "<=" || name === ">").flatMap((half, index) => {
    const share =
      interval.min === interval.max && index === 1 && !interval.whole
        ? Number(interval.min > position)
        : shareWithin(interval, half);
    const holds = name.startsWith("<") === (index === 0);
    if (share === 0) return [];
    if (share === 1) return { cell, holds };
    const values = {
      ...uniform,
      interval: intersection(interval, half),
      count: count && Math.max(1, count * share),
      enumeration: undefined,
    };
    return { cell: withValues(cell, share, expr, values, uniform, scope), holds };
  });
}

function comparedValues(call: Call, a: Values, b: Values, cell: Cell, scope: Scope): Tested[] {
  const [left, right] = call.args as [Expr, Expr];
  const mirrored = MIRRORED[call.name];
  if (isNull(a) || isNull(b)) return [{ cell, holds: call.name === "<=>" ? isNull(a) && isNull(b) : null }];
  if (isUniform(a) && !isUniform(b))
    return mirrored ? cutAt(call.name, left, a, b, cell, scope) : pickedFrom(left, a, [b], false, cell, scope);
  if (isUniform(b) && !isUniform(a))
    return comparedValues({ ...call, name: mirrored ?? call.name, args: [right, left] }, b, a, cell, scope);
  const [x, y] = [a, b].map((values) => (isUniform(values) ? undefined : scalarOf(values.value)));
  if (x !== undefined && y !== undefined) {
    const holds = evaluate({ ...call, args: [literal(x, left.type), literal(y, right.type)] });
    return [{ cell, holds: holds as Truth }];
  }
  const isHidden = [a, b].some((values) => !isUniform(values) && values.hidden);
  const chance = mirrored || isHidden ? undefined : matchProbability(a, b);
  if (chance === undefined) return [{ cell, holds: undefined }];
  // In the rows where they are equal, the two columns are no longer independent.
  const [column, kept] = plainColumn(right) ? [plainColumn(right), a] : [plainColumn(left), b];
  const place = column && isUniform(kept) ? scope.columns.indexOf(column.id) : -1;
  const equal = (part: Cell): Cell => (place < 0 ? part : { ...part, values: part.values.with(place, kept) });
  return split(cell, chance, scope).map((part) => (part.holds ? { ...part, cell: equal(part.cell) } : part));
}

function compared(call: Call, cell: Cell, scope: Scope): Tested[] {
  if (call.args.length !== 2) return [{ cell, holds: undefined }];
  return jointOutcomes(call.args, cell, scope).flatMap(({ cell: part, all: [a, b] }) =>
    comparedValues(call, a as Values, b as Values, part, scope),
  );
}

interface ConstantList {
  readonly byId: ReadonlyMap<string, SingleValue>;
  readonly values: ReadonlySet<Scalar>;
}

/** The values of an `IN` list, if all of them are known. */
const constantList = memoize((call: Call): ConstantList | undefined => {
  const values = call.args.slice(1).map((item) => evaluate(item));
  if (!values.every((value) => value !== undefined)) return undefined;
  const singles = values.map((value) => singleValue(value));
  return { byId: new Map(singles.map((item) => [item.id, item])), values: new Set(values) };
});

function membership(call: Call, cell: Cell, scope: Scope): Tested[] {
  const expr = call.args[0] as Expr;
  const list = constantList(call);
  return outcomes(expr, cell, scope).flatMap(({ cell: part, values }) => {
    if (isNull(values)) return { cell: part, holds: null };
    if (!list) return { cell: part, holds: undefined };
    const miss = list.values.has(null) ? null : false;
    if (isUniform(values)) return pickedFrom(expr, values, [...list.byId.values()], miss, part, scope);
    if (values.value === undefined) {
      const count = values.hidden ? undefined : values.columnCount;
      if (!count) return { cell: part, holds: undefined };
      return split(part, Math.min(1, list.values.size / count), scope).map((it) => ({
        ...it,
        holds: it.holds || miss,
      }));
    }
    const found = isHashedText(values.value) ? holdsByHash(list.values, values.value) : list.byId.has(values.id);
    return { cell: part, holds: found || miss };
  });
}
