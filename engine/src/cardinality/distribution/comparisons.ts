import { concatMap } from "../../base";
import { type Attribute, type Call, type Expr, evaluate, isCall, literal, referencesOf } from "../../logical";
import { castScalar, isHashedText, isInteger, type KnownValue, type Scalar } from "../../spark";
import type { Cell } from "./cells";
import type { Tested, Truth } from "./conditions";
import { hashedColumn, holdsByHash } from "./hashed-values";
import { lazyListing, listed, mayHold, positionOf } from "./number-line";
import { jointOutcomes, outcomes, type Scope } from "./outcomes";
import { sameChance } from "./overlap";
import {
  commonSpan,
  isMany,
  isNull,
  type Many,
  type One,
  one,
  type Span,
  scalarOf,
  shareWithin,
  type Values,
} from "./values";

/** The values of a longer `IN` list are taken as even, not one by one. */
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
export function withValues(cell: Cell, share: number, expr: Expr, values: Values, before: Many, scope: Scope): Cell {
  scope.estimated = true;
  for (const assumption of before.assumptions) scope.assumptions.add(assumption);
  const plain = plainColumn(expr);
  const [read, another] = plain ? [plain] : referencesOf(expr);
  const own = read && !another ? cell.values[scope.columns.indexOf(read.id)] : undefined;
  if (!own || !isMany(own)) return { ...cell, share: cell.share * share };
  const fewer = { ...own, count: own.count && Math.max(1, own.count * share), listing: undefined };
  const changed = !plain ? fewer : isMany(values) ? { ...values, type: own.type } : values;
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

function without(even: Many, values: readonly KnownValue[], count: number): Many {
  const excluded = new Set([...even.excluded, ...values]);
  const { listing } = even;
  const rest = listing && lazyListing(listing.length, () => listing.values()?.filter((it) => !excluded.has(it)));
  return { ...even, count, excluded, listing: rest };
}

/** Splits even values into those among `wanted` and the others. */
function pickedFrom(expr: Expr, even: Many, wanted: readonly One[], miss: Truth, cell: Cell, scope: Scope): Tested[] {
  const column = hashedColumn(expr);
  const texts = column && cell.values[scope.columns.indexOf(column.id)];
  if (texts && isMany(texts) && wanted.every(({ value }) => typeof value === "bigint")) {
    // The rows that are picked by hash hold those very texts, which lets them meet the same on a join's other side.
    const hashed = wanted.map(({ value }) => one({ hash: Number(value) }));
    return pickedFrom(column, texts, hashed, miss, cell, scope);
  }
  const source = plainColumn(expr) ? undefined : respeltColumn(expr);
  const own = source && cell.values[scope.columns.indexOf(source.id)];
  if (own && isMany(own) && own.count === even.count) {
    // Picking the column's own values lets them meet the same on a join's other side.
    const originals = wanted.map(({ value }) => {
      const scalar = scalarOf(value);
      return scalar === undefined ? undefined : castScalar(scalar, expr.type, source.type);
    });
    const present = originals.filter((value) => value !== undefined).filter((value) => value !== null);
    if (!originals.includes(undefined))
      return pickedFrom(
        source,
        own,
        present.map((value) => one(value)),
        miss,
        cell,
        scope,
      );
  }
  const hits = wanted.filter(({ value }) => value === undefined || mayHold(even, value));
  if (hits.length === 0) return [{ cell, holds: miss }];
  if (even.count === undefined) return [{ cell, holds: undefined }];
  const share = Math.min(1, hits.length / even.count);
  const known = concatMap(hits, ({ value }) => (value === undefined ? [] : [value]));
  const isListed = known.length > MAX_NAMED_VALUES && !known.some(isHashedText);
  const picks = isListed ? [listed(known as Scalar[], even.type, even)] : hits;
  const part = (size: number, values: Values): Cell => withValues(cell, size, expr, values, even, scope);
  const found = picks.map((values): Tested => ({ cell: part(share / picks.length, values), holds: true }));
  if (share === 1) return found;
  return [...found, { cell: part(1 - share, without(even, known, even.count - hits.length)), holds: miss }];
}

/** The values below a bound, or up to it, and the others. */
function halves({ whole }: Span, bound: number, inclusive: boolean): [Span, Span] {
  const last = !whole ? bound : inclusive ? Math.floor(bound) : Math.ceil(bound) - 1;
  return [
    { min: -Infinity, max: last, whole },
    { min: last + Number(whole), max: Infinity, whole },
  ];
}

function cutAt(name: string, expr: Expr, even: Many, bound: One, cell: Cell, scope: Scope): Tested[] {
  const { span, count } = even;
  const position = positionOf(scalarOf(bound.value), expr.type);
  if (!span || position === undefined) return [{ cell, holds: undefined }];
  return halves(span, position, name === "<=" || name === ">").flatMap((half, index) => {
    const share =
      span.min === span.max && index === 1 && !span.whole ? Number(span.min > position) : shareWithin(span, half);
    const holds = name.startsWith("<") === (index === 0);
    if (share === 0) return [];
    if (share === 1) return { cell, holds };
    const values = {
      ...even,
      span: commonSpan(span, half),
      count: count && Math.max(1, count * share),
      listing: undefined,
    };
    return { cell: withValues(cell, share, expr, values, even, scope), holds };
  });
}

function comparedValues(call: Call, a: Values, b: Values, cell: Cell, scope: Scope): Tested[] {
  const [left, right] = call.args as [Expr, Expr];
  const mirrored = MIRRORED[call.name];
  if (isNull(a) || isNull(b)) return [{ cell, holds: call.name === "<=>" ? isNull(a) && isNull(b) : null }];
  if (isMany(a) && !isMany(b))
    return mirrored ? cutAt(call.name, left, a, b, cell, scope) : pickedFrom(left, a, [b], false, cell, scope);
  if (isMany(b) && !isMany(a))
    return comparedValues({ ...call, name: mirrored ?? call.name, args: [right, left] }, b, a, cell, scope);
  const [x, y] = [a, b].map((values) => (isMany(values) ? undefined : scalarOf(values.value)));
  if (x !== undefined && y !== undefined) {
    const holds = evaluate({ ...call, args: [literal(x, left.type), literal(y, right.type)] });
    return [{ cell, holds: holds as Truth }];
  }
  const chance = mirrored ? undefined : sameChance(a, b);
  if (chance === undefined) return [{ cell, holds: undefined }];
  // Where they are equal, the one is a function of the other.
  const [column, kept] = plainColumn(right) ? [plainColumn(right), a] : [plainColumn(left), b];
  const place = column && isMany(kept) ? scope.columns.indexOf(column.id) : -1;
  const equal = (part: Cell): Cell => (place < 0 ? part : { ...part, values: part.values.with(place, kept) });
  return split(cell, chance, scope).map((part) => (part.holds ? { ...part, cell: equal(part.cell) } : part));
}

export function compared(call: Call, cell: Cell, scope: Scope): Tested[] {
  if (call.args.length !== 2) return [{ cell, holds: undefined }];
  return jointOutcomes(call.args, cell, scope).flatMap(({ cell: part, all: [a, b] }) =>
    comparedValues(call, a as Values, b as Values, part, scope),
  );
}

interface ConstantList {
  readonly byId: ReadonlyMap<string, One>;
  readonly values: ReadonlySet<Scalar>;
}

const lists = new WeakMap<Call, ConstantList | undefined>();

/** The values of an `IN` list. Nothing where one of them is not known. */
function constantList(call: Call): ConstantList | undefined {
  if (!lists.has(call)) {
    const values = call.args.slice(1).map((item) => evaluate(item));
    const known = values.includes(undefined) ? undefined : values.map((value) => one(value as Scalar));
    lists.set(
      call,
      known && { byId: new Map(known.map((item) => [item.id, item])), values: new Set(values as Scalar[]) },
    );
  }
  return lists.get(call);
}

export function membership(call: Call, cell: Cell, scope: Scope): Tested[] {
  const expr = call.args[0] as Expr;
  const list = constantList(call);
  return outcomes(expr, cell, scope).flatMap(({ cell: part, values }) => {
    if (isNull(values)) return { cell: part, holds: null };
    if (!list) return { cell: part, holds: undefined };
    const miss = list.values.has(null) ? null : false;
    if (isMany(values)) return pickedFrom(expr, values, [...list.byId.values()], miss, part, scope);
    const found = isHashedText(values.value) ? holdsByHash(list.values, values.value) : list.byId.has(values.id);
    return { cell: part, holds: found || miss };
  });
}
