/**
 * Evaluates an expression over a cell in place of a row. Where the result differs within the cell, as for a `CASE`, the
 * cell is split into parts, each with its own outcome.
 */

import { type Assumption, concatMap, type Missing, type Origin } from "../../base";
import {
  type Call,
  type Expr,
  evaluate,
  exprKey,
  exprText,
  literal,
  operandsOf,
  predicate,
  referencesOf,
} from "../../logical";
import { type Cell, MAX_CELLS } from "./cells";
import { isCondition, tested } from "./conditions";
import { derivedValues } from "./functions";
import { derivedSalt, plainSalt, saltValues } from "./salts";
import { isNull, isUniform, NULL, singleValue, unknownValue, unknownValues, type Values } from "./values";

/** A hot value that is combined with up to this many salts becomes a hot value for each. */
const MAX_NAMED_SALTS = 128;

/** The columns that expressions are evaluated over, and what the evaluation has assumed so far. */
export interface Scope {
  /** The columns of the cells. */
  readonly columns: readonly number[];
  readonly origin: Origin;
  /** Set once a share has been worked out by assuming uniformity. */
  estimated: boolean;
  /** Set where that was among a few values, of which any one may really have most of the rows. */
  uncounted: boolean;
  readonly assumptions: Set<Assumption>;
}

export const newScope = (columns: readonly number[], origin: Origin): Scope => ({
  columns,
  origin,
  estimated: false,
  uncounted: false,
  assumptions: new Set(),
});

/** What an expression gives for a part of a cell's rows. */
export interface Outcome {
  readonly cell: Cell;
  readonly values: Values;
}

export const unreadable = (expr: Expr, { origin }: Scope): Missing => ({ kind: "code", what: exprText(expr), origin });

const unknownOutcome = (expr: Expr, cell: Cell, scope: Scope): Outcome => ({
  cell,
  values: unknownValues(expr.type, [unreadable(expr, scope)]),
});

/** `read` gives the outcomes of a branch. */
export function branchOutcomes(
  call: Call,
  cell: Cell,
  scope: Scope,
  read: (result: Expr, cell: Cell) => Outcome[] = (result, part) => outcomes(result, part, scope),
): Outcome[] {
  const found: Outcome[] = [];
  let pending = [cell];
  for (let index = 0; index + 1 < call.args.length && pending.length > 0; index += 2) {
    const parts = concatMap(pending, (part) => tested(call.args[index] as Expr, part, scope));
    pending = parts.filter(({ holds }) => holds === false || holds === null).map((part) => part.cell);
    for (const part of parts) {
      if (part.holds) found.push(...read(call.args[index + 1] as Expr, part.cell));
      else if (part.holds === undefined) found.push(unknownOutcome(call.args[index] as Expr, part.cell, scope));
    }
    if (found.length + pending.length > MAX_CELLS) return [unknownOutcome(call, cell, scope)];
  }
  const otherwise = call.args.length % 2 === 1 ? (call.args.at(-1) as Expr) : literal(null);
  return [...found, ...concatMap(pending, (part) => read(otherwise, part))];
}

function coalesceOutcomes({ args }: Call, cell: Cell, scope: Scope): Outcome[] {
  return args.reduce<Outcome[]>(
    (found, arg) =>
      concatMap(found, (outcome) => (isNull(outcome.values) ? outcomes(arg, outcome.cell, scope) : outcome)),
    [{ cell, values: NULL }],
  );
}

/** The parts of the cell, each with the values of all the expressions. */
export function jointOutcomes(exprs: readonly Expr[], cell: Cell, scope: Scope): { cell: Cell; all: Values[] }[] {
  let found = [{ cell, all: [] as Values[] }];
  for (const expr of exprs) {
    const split = found.length <= MAX_CELLS;
    found = concatMap(found, (part) =>
      (split ? outcomes(expr, part.cell, scope) : [unknownOutcome(expr, part.cell, scope)]).map((outcome) => ({
        cell: outcome.cell,
        all: [...part.all, outcome.values],
      })),
    );
  }
  return found;
}

/** `concat(k, salt)` of a hot `k` gives a few values that are each still hot. */
function namedSalts(expr: Expr, operands: readonly Values[], { cell, values }: Outcome): Outcome[] {
  const ofHotValue = operands.some((it, at) => !isUniform(it) && referencesOf(operandsOf(expr)[at] as Expr).length > 0);
  const enumeration = ofHotValue && isUniform(values) ? values.enumeration : undefined;
  const named = enumeration && enumeration.length <= MAX_NAMED_SALTS ? enumeration.values() : undefined;
  if (!named) return [{ cell, values }];
  return named.map((value) => ({ cell: { ...cell, share: cell.share / named.length }, values: singleValue(value) }));
}

export function functionOutcomes(expr: Expr, cell: Cell, scope: Scope): Outcome[] {
  const salt = plainSalt(expr);
  const all = salt && saltValues(salt.values, expr.type, unreadable(expr, scope));
  if (all && !isUniform(all)) return [{ cell, values: all }];
  if (all && salt.varies === "random") return [{ cell, values: { ...all, drawn: true } }];
  if (expr.kind === "opaque" && expr.cause === "unknown") return [unknownOutcome(expr, cell, scope)];
  return jointOutcomes(operandsOf(expr), cell, scope).flatMap(({ cell: part, all: operands }) => {
    const values = derivedValues(expr, operands);
    if (all && isUniform(all) && isUniform(values)) return { cell: part, values: derivedSalt(expr, all, values) };
    return namedSalts(expr, operands, { cell: part, values });
  });
}

function callOutcomes(call: Call, cell: Cell, scope: Scope): Outcome[] {
  if (call.name === "case") return branchOutcomes(call, cell, scope);
  if (call.name === "coalesce") return coalesceOutcomes(call, cell, scope);
  if (call.name === "nullif" && call.args[0])
    return branchOutcomes({ ...call, args: [predicate("=", ...call.args), literal(null), call.args[0]] }, cell, scope);
  if (!isCondition(call)) return functionOutcomes(call, cell, scope);
  return tested(call, cell, scope).map(({ cell: part, holds }) =>
    holds === undefined ? unknownOutcome(call, part, scope) : { cell: part, values: singleValue(holds) },
  );
}

function constantValue(expr: Expr): Values {
  const value = evaluate(expr);
  return value === undefined ? unknownValue(exprKey(expr)) : singleValue(value);
}

/** Splits a cell into the parts for which the expression gives different values. */
export function outcomes(expr: Expr, cell: Cell, scope: Scope): Outcome[] {
  switch (expr.kind) {
    case "literal":
      return [{ cell, values: singleValue(expr.value) }];
    case "attribute":
      return [{ cell, values: cell.values[scope.columns.indexOf(expr.id)] as Values }];
    case "call":
      return callOutcomes(expr, cell, scope);
    case "cast":
      return functionOutcomes(expr, cell, scope);
    case "opaque":
      return expr.cause === "constant" ? [{ cell, values: constantValue(expr) }] : functionOutcomes(expr, cell, scope);
    case "subquery":
      if (expr.form !== "scalar" || expr.correlated.length > 0) return [unknownOutcome(expr, cell, scope)];
      return [{ cell, values: unknownValue(exprKey(expr)) }];
    default:
      return [unknownOutcome(expr, cell, scope)];
  }
}
