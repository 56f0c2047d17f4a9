import { aliasTerm, callTerm, type Frame, nameTerm, type Term, unknownTerm } from "@joinlens/engine/analyzer";
import type { Phrase } from "@joinlens/engine/base";
import { literal } from "@joinlens/engine/logical";
import { DATE, STRING } from "@joinlens/engine/spark";
import { parseName } from "../../sql";
import { DATE_VALUE } from "../stdlib/dates";
import type { Items } from "../values/collections";
import { stateOf } from "../values/native";
import { holdsHole, textOf } from "../values/text";
import type { Unknown, Value } from "../values/value";
import { knownFrame } from "./as-frame";
import { Column } from "./columns";
import { MAX_COLUMN_DEPTH, MAX_COLUMN_SIZE } from "./limits";

/** PySpark reads a string as a column's name in most functions, and as a literal in operators. */
export type Strings = "names" | "literals";

export const UNKNOWN_COLUMNS: Term = { kind: "unknown-columns" };

export const column = (term: Term, guess?: Phrase): Column => new Column(() => term, 1, 1, guess);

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

export const unknownColumn = (label: string): Column => column(unknownTerm(label));

/** A column made of others. A column that is added to itself doubles, so its size is capped as well as its depth. */
export function columnOver(operands: readonly Value[], term: () => Term, strings: Strings = "literals"): Column {
  let depth = 1;
  let size = 1;
  let guess: Phrase | undefined;
  for (const operand of operands) {
    const inner = possibleColumn(operand);
    depth = Math.max(depth, (inner?.depth ?? 0) + 1);
    size += inner?.size ?? 1;
    if (operand.kind !== "text" || strings === "names") guess ??= guessIn(operand);
  }
  if (depth <= MAX_COLUMN_DEPTH && size <= MAX_COLUMN_SIZE) return new Column(term, depth, size, guess);
  return unknownColumn(`column past the limit of ${MAX_COLUMN_DEPTH} levels or ${MAX_COLUMN_SIZE} parts`);
}

/** Parses a name such as `a.b`, `*` or `a.*`. With `frame`, it is resolved in that DataFrame. */
export function namedTerm(name: string, frame?: Frame): Term {
  const parts = /[.`]/.test(name) ? parseName(name) : [name];
  if (parts.at(-1) === "*")
    return { kind: "star", qualifier: parts.slice(0, -1), frame: parts.length > 1 ? undefined : frame };
  return frame ? { kind: "name", parts, frame } : nameTerm(...parts);
}

export const constantTerm = (label: string): Term => ({ kind: "opaque", cause: "constant", label });

/** Whether it would be a column if what it was read from proved to be a DataFrame. */
export const mayBeColumn = (value: Unknown): boolean =>
  value.family !== "foreign" && (value.member !== undefined || value.candidate !== undefined);

export const isColumn = (value: Value): boolean =>
  value instanceof Column || (value.kind === "unknown" && value.member?.of.proven !== undefined);

export function readsColumns(term: Term): boolean {
  if (term.kind === "call") return term.args.some(readsColumns);
  if (term.kind === "opaque") return term.cause !== "constant" && (term.args?.some(readsColumns) ?? false);
  return "child" in term ? readsColumns(term.child) : term.kind !== "literal";
}

function unknownAsTerm(value: Unknown, strings: Strings): Term {
  const { member, label } = value;
  const owner = knownFrame(member?.of);
  if (member && owner) return namedTerm(member.name, owner.frame);
  if (member && isColumn(member.of))
    return { kind: "field", child: unknownAsTerm(member.of, strings), name: member.name };
  const term = possibleColumn(value)?.term();
  if (term && readsColumns(term)) return term;
  const columns = value.given?.filter(isColumn) ?? [];
  if (columns.length > 0)
    return { kind: "opaque", cause: "unknown", label, args: columns.map((one) => termOf(one, strings)) };
  if (value.draws) return { kind: "opaque", cause: "constant", label, draws: value.draws };
  if (strings === "literals") return constantTerm(label);
  return value.given || term ? unknownTerm(label) : nameTerm(textOf(value).text);
}

export function termOf(value: Value, strings: Strings): Term {
  if (value instanceof Column) return value.term();
  switch (value.kind) {
    case "constant": {
      const isTooWide = typeof value.value === "bigint" && BigInt.asIntN(64, value.value) !== value.value;
      return literal(isTooWide ? Number(value.value) : value.value);
    }
    case "text":
      if (strings === "names") return namedTerm(value.text);
      return value.hasHoles || value.guess
        ? { kind: "opaque", cause: "constant", label: value.text, type: STRING }
        : literal(value.text);
    case "list": {
      const items = value.items.map((item) => (item.kind === "list" ? constantTerm("list") : termOf(item, strings)));
      return value.open ? constantTerm("list") : { kind: "call", name: "array", args: items };
    }
    case "unknown":
      return unknownAsTerm(value, strings);
    case "native": {
      const day = stateOf(value, DATE_VALUE);
      return day ? literal(day, DATE) : constantTerm(value.tracked ? value.label : value.typeName);
    }
    default:
      return value.kind === "instance" && value.class.style === "enum"
        ? termOf(textOf(value), strings)
        : constantTerm(value.kind);
  }
}

/** Where only a column can stand, as in a filter, an unknown value is any column at all. */
export function conditionOf(value: Value): Term {
  const term = termOf(value, "literals");
  return !(value instanceof Column) && term.kind === "opaque" && term.cause === "constant"
    ? unknownTerm(term.label)
    : term;
}

export function operatorColumn(name: string, operands: readonly Value[]): Column {
  const isLogical = name === "and" || name === "or" || name === "not";
  const operand = (value: Value): Term => (isLogical ? conditionOf(value) : termOf(value, "literals"));
  return columnOver(operands, () => callTerm(name, ...operands.map(operand)));
}

export const fieldColumn = (of: Column, name: string): Column =>
  columnOver([of], () => ({ kind: "field", child: of.term(), name }));

export const aliased = (of: Column, names: readonly string[]): Column =>
  columnOver([of], () => aliasTerm(of.term(), ...names));

/** The terms of a list of columns, with an unknown one for what an open list may add. */
export function termsOf({ items, open }: Items): Term[] {
  const terms = items.map((item) => termOf(item, "names"));
  return open ? [...terms, unknownTerm("columns")] : terms;
}

function hasUnknownName(term: Term): boolean {
  if (term.kind === "alias") return term.names.some(holdsHole);
  return term.kind === "name" ? holdsHole(term.parts.at(-1) ?? "") : term.kind === "opaque" && term.cause === "unknown";
}

/** A select list. Where some of its names are unknown, the result's schema is open. */
export function selectList(terms: readonly Term[], open: boolean): Term[] {
  const known = terms.filter((term) => term !== UNKNOWN_COLUMNS && (term.kind === "alias" || !hasUnknownName(term)));
  return open || known.length < terms.length || known.some(hasUnknownName) ? [...known, UNKNOWN_COLUMNS] : known;
}
