import {
  type Frame,
  type UnresolvedExpr,
  unknownExpr,
  unresolvedAlias,
  unresolvedAttribute,
  unresolvedFunction,
} from "@joinlens/engine/analyzer";
import { hasHole, type Phrase, variablesIn } from "@joinlens/engine/base";
import { literal } from "@joinlens/engine/logical";
import { DATE, dateText, STRING, TIMESTAMP, timestampText } from "@joinlens/engine/spark";
import { parseName } from "../../sql";
import { Duration, Moment } from "../stdlib/dates";
import type { Items } from "../values/collections";
import { constantOf, textOf } from "../values/text";
import type { Constant, Text, Unknown, Value } from "../values/value";
import { knownFrame } from "./as-frame";
import { Column } from "./columns";
import { MAX_COLUMN_DEPTH, MAX_COLUMN_SIZE } from "./limits";

/** PySpark reads a string as a column's name in most functions, and as a literal in operators. */
export type Strings = "names" | "literals";

export const UNKNOWN_COLUMNS: UnresolvedExpr = { kind: "unknown-columns" };

export const column = (expr: UnresolvedExpr, guess?: Phrase): Column => new Column(() => expr, 1, 1, guess);

/** The column that a value is, or that it is if its operands prove to be columns. */
export function possibleColumn(value: Value): Column | undefined {
  const object = value.kind === "unknown" ? value.candidate : value;
  return object instanceof Column ? object : undefined;
}

/** Why a name, or a name that a column reads, may be another when the job runs. */
export function guessIn(value: Value): Phrase | undefined {
  if (value.kind === "unknown") return value.member?.guess ?? possibleColumn(value)?.guess;
  return value.kind === "text" || value instanceof Column ? value.guess : undefined;
}

export const unknownColumn = (label: string): Column => column(unknownExpr(label));

/** A column made of others. A column that is added to itself doubles, so its size is capped as well as its depth. */
export function columnOver(
  operands: readonly Value[],
  expr: () => UnresolvedExpr,
  strings: Strings = "literals",
): Column {
  let depth = 1;
  let size = 1;
  let guess: Phrase | undefined;
  for (const operand of operands) {
    const inner = possibleColumn(operand);
    depth = Math.max(depth, (inner?.depth ?? 0) + 1);
    size += inner?.size ?? 1;
    if (operand.kind !== "text" || strings === "names") guess ??= guessIn(operand);
  }
  if (depth <= MAX_COLUMN_DEPTH && size <= MAX_COLUMN_SIZE) return new Column(expr, depth, size, guess);
  return unknownColumn(`column past the limit of ${MAX_COLUMN_DEPTH} levels or ${MAX_COLUMN_SIZE} parts`);
}

/** Parses a name such as `a.b`, `*` or `a.*`. With `frame`, it is resolved in that DataFrame. */
export function namedExpr(name: string, frame?: Frame): UnresolvedExpr {
  const parts = /[.`]/.test(name) ? parseName(name) : [name];
  if (parts.at(-1) === "*")
    return { kind: "star", qualifier: parts.slice(0, -1), frame: parts.length > 1 ? undefined : frame };
  return frame ? { kind: "name", parts, frame } : unresolvedAttribute(...parts);
}

export const constantExpr = (label: string): UnresolvedExpr => ({ kind: "opaque", cause: "constant", label });

/** Whether it would be a column if what it was read from proved to be a DataFrame. */
export const mayBeColumn = (value: Unknown): boolean =>
  value.family !== "foreign" && (value.member !== undefined || value.candidate !== undefined);

export const isColumn = (value: Value): boolean =>
  value instanceof Column || (value.kind === "unknown" && value.member?.of.proven !== undefined);

export function readsColumns(expr: UnresolvedExpr): boolean {
  if (expr.kind === "call") return expr.args.some(readsColumns);
  if (expr.kind === "opaque") return expr.cause !== "constant" && (expr.args?.some(readsColumns) ?? false);
  return "child" in expr ? readsColumns(expr.child) : expr.kind !== "literal";
}

function literalOf(known: Text | Constant): UnresolvedExpr {
  const value = known.kind === "text" ? known.text : known.value;
  const isTooWide = typeof value === "bigint" && BigInt.asIntN(64, value) !== value;
  const expr = literal(isTooWide ? Number(value) : value);
  return known.presumed ? { ...expr, assumption: known.presumed } : expr;
}

/** It names the variables that the value waits on, if there are any. */
function unknownLabel(value: Unknown): string {
  const { text } = textOf(value);
  return variablesIn(text).length > 0 ? text : value.label;
}

function momentExpr({ facts: { micros, type, presumed, reading } }: Moment): UnresolvedExpr {
  if (type === "time") return constantExpr(type);
  const expr = type === "date" ? literal(dateText(micros), DATE) : literal(timestampText(micros), TIMESTAMP);
  return { ...expr, assumption: presumed, fromClock: reading !== undefined || undefined };
}

/** PySpark makes a `timedelta` an interval of days and seconds. */
const durationExpr = ({ micros }: Duration): UnresolvedExpr => ({
  kind: "opaque",
  cause: "constant",
  label: `INTERVAL ${micros % 1_000_000n === 0n ? `${micros / 1_000_000n} SECONDS` : `${micros} MICROSECONDS`}`,
  type: { kind: "day_time_interval" },
});

function unknownAsExpr(value: Unknown, strings: Strings): UnresolvedExpr {
  const { member, label } = value;
  const owner = knownFrame(member?.of);
  if (member && owner) return namedExpr(member.name, owner.frame);
  if (member && isColumn(member.of))
    return { kind: "field", child: unknownAsExpr(member.of, strings), name: member.name };
  const expr = possibleColumn(value)?.expr();
  if (expr && readsColumns(expr)) return expr;
  const columns = value.given?.filter(isColumn) ?? [];
  if (columns.length > 0)
    return { kind: "opaque", cause: "unknown", label, args: columns.map((one) => exprOf(one, strings)) };
  if (value.draws) return { kind: "opaque", cause: "constant", label, draws: value.draws };
  if (strings === "literals") {
    const known = constantOf(value);
    return known ? literalOf(known) : constantExpr(unknownLabel(value));
  }
  return value.given || expr ? unknownExpr(label) : unresolvedAttribute(textOf(value).text);
}

export function exprOf(value: Value, strings: Strings): UnresolvedExpr {
  if (value instanceof Column) return value.expr();
  switch (value.kind) {
    case "constant":
      return literalOf(value);
    case "text": {
      if (strings === "names") return namedExpr(value.text);
      const known = constantOf(value);
      return known ? literalOf(known) : { kind: "opaque", cause: "constant", label: value.text, type: STRING };
    }
    case "list": {
      const items = value.items.map((item) => (item.kind === "list" ? constantExpr("list") : exprOf(item, strings)));
      return value.open ? constantExpr("list") : { kind: "call", name: "array", args: items };
    }
    case "unknown":
      return unknownAsExpr(value, strings);
    case "native":
      if (value instanceof Moment) return momentExpr(value);
      if (value instanceof Duration) return value.isFixed ? durationExpr(value) : constantExpr(value.label);
      return constantExpr(value.tracked ? value.label : value.typeName);
    default:
      return value.kind === "instance" && value.class.style === "enum"
        ? exprOf(textOf(value), strings)
        : constantExpr(value.kind);
  }
}

/** Where only a column can stand, as in a filter, an unknown value is any column at all. */
export function conditionOf(value: Value): UnresolvedExpr {
  const expr = exprOf(value, "literals");
  // A default that is text is no condition, and a switch may go either way.
  if (expr.kind === "literal" && (value.kind === "unknown" || (value.kind === "text" && value.guess)))
    return unknownExpr(String(expr.value));
  return !(value instanceof Column) && expr.kind === "opaque" && expr.cause === "constant"
    ? unknownExpr(expr.label)
    : expr;
}

export function operatorColumn(name: string, operands: readonly Value[]): Column {
  const isLogical = name === "and" || name === "or" || name === "not";
  const operand = (value: Value): UnresolvedExpr => (isLogical ? conditionOf(value) : exprOf(value, "literals"));
  return columnOver(operands, () => unresolvedFunction(name, ...operands.map(operand)));
}

export const fieldColumn = (of: Column, name: string): Column =>
  columnOver([of], () => ({ kind: "field", child: of.expr(), name }));

export const aliased = (of: Column, names: readonly string[]): Column =>
  columnOver([of], () => unresolvedAlias(of.expr(), ...names));

/** The expressions of a list of columns, with an unknown one for what an open list may add. */
export function exprsOf({ items, open }: Items): UnresolvedExpr[] {
  const exprs = items.map((item) => exprOf(item, "names"));
  return open ? [...exprs, unknownExpr("columns")] : exprs;
}

function hasUnknownName(expr: UnresolvedExpr): boolean {
  if (expr.kind === "alias") return expr.names.some(hasHole);
  return expr.kind === "name" ? hasHole(expr.parts.at(-1) ?? "") : expr.kind === "opaque" && expr.cause === "unknown";
}

/** A select list. Where some of its names are unknown, the result's schema is open. */
export function selectList(exprs: readonly UnresolvedExpr[], open: boolean): UnresolvedExpr[] {
  const known = exprs.filter((expr) => expr !== UNKNOWN_COLUMNS && (expr.kind === "alias" || !hasUnknownName(expr)));
  return open || known.length < exprs.length || known.some(hasUnknownName) ? [...known, UNKNOWN_COLUMNS] : known;
}
