import { code, hasHole, phrase } from "@joinlens/engine/base";
import type { FixExpr, Salting } from "@joinlens/engine/fixes";
import {
  type Expr,
  expressionsOf,
  isUnary,
  operatorsOf,
  type Plan,
  referencesOf,
  type Side,
  type VisibleColumn,
} from "@joinlens/engine/logical";
import { typeText } from "@joinlens/engine/spark";
import { refuse } from "../context";
import { quotedName } from "../text";
import type { Draft } from "./draft";
import {
  afterQualifier,
  dropsRight,
  holds,
  joinsOf,
  namesOf,
  sameName,
  stableName,
  tableHolding,
  tablesOf,
} from "./from-clause";
import type { JoinPlace } from "./join-place";

/** Words that are reserved under ANSI keywords, or that mean something else where a name could stand. */
const RESERVED = new Set(
  `all and anti any as authorization both case cast check collate collation column constraint create cross current_date
  current_time current_timestamp current_user distinct else end escape except false fetch filter for foreign from full
  grant group having in inner intersect interval into is join lateral leading left limit minus natural not null offset on
  only or order outer overlaps primary references right select semi session_user some table then time to trailing true
  union unique unknown user using when where window with`.split(/\s+/),
);

export function identifier(name: string): string {
  if (hasHole(name)) refuse(phrase`The name ${code(name)} is not spelled out in the code.`);
  return /^[A-Za-z_]\w*$/.test(name) && !RESERVED.has(name.toLowerCase()) ? name : quotedName(name);
}

export const dotted = (...parts: readonly (string | undefined)[]): string =>
  parts.flatMap((part) => (part === undefined ? [] : identifier(part))).join(".");

/** Braces are escaped too, since Spark, dbt and Databricks fill placeholders even inside strings. So is `;`. */
export function stringLiteral(text: string): string {
  const escaped = text.replace(/['\\]|[{}$;\p{Cc}\p{Zl}\p{Zp}]/gu, (char) =>
    char === "'" || char === "\\" ? `\\${char}` : `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  return `'${escaped}'`;
}

/** The code for the placeholders of an expression, and the letter case of its place. */
export interface SqlScope {
  cased(sql: string): string;
  key?(): string;
  /** The columns that a salt hashes. */
  row?(): string;
}

/** Prints a fix's expression as SQL. SQL has no constants, so both sides of a salt spell out the same number. */
export function printSql(expr: FixExpr, scope: SqlScope): string {
  const { cased } = scope;
  const print = (part: FixExpr): string => printSql(part, scope);
  const call = (name: string, args: string): string => `${cased(`${name}(`)}${args})`;
  switch (expr.kind) {
    case "key":
      return scope.key?.() as string;
    case "row":
      return call("struct", scope.row?.() as string);
    case "zero":
      return "0";
    case "factor":
      return String(expr.factor);
    case "last-salt":
      return `${expr.factor} - 1`;
    case "call":
      return call(expr.name, expr.args.map(print).join(", "));
    case "cast":
    case "try-cast": {
      const type = cased(`AS ${typeText(expr.type).toUpperCase()}`);
      return call(expr.kind === "cast" ? "CAST" : "try_cast", `${print(expr.value)} ${type}`);
    }
    case "in": {
      const values = expr.list.values.map((value) => (typeof value === "string" ? stringLiteral(value) : value));
      return `${print(expr.value)} ${cased("IN")} (${values.join(", ")})`;
    }
    case "is-null":
      return `${print(expr.value)} ${cased("IS NULL")}`;
    case "type-test": {
      const types = expr.types.map(stringLiteral).join(", ");
      const test = expr.operator === "in" ? `${cased("IN")} (${types})` : `${expr.operator} ${types}`;
      return `${call("typeof", print(expr.value))} ${test}`;
    }
    case "and":
      return expr.args.map(print).join(cased(" AND "));
    case "or": {
      const any = expr.args.map(print).join(cased(" OR "));
      return expr.args.length > 1 ? `(${any})` : any;
    }
    case "if": {
      const [test, value, otherwise] = [expr.test, expr.value, expr.otherwise].map(print);
      return `${cased("CASE WHEN")} ${test} ${cased("THEN")} ${value} ${cased("ELSE")} ${otherwise} ${cased("END")}`;
    }
  }
}

/** The salt of one side. `spell` writes its columns, and `row` gives the code that its spread rows hash. */
export function printSalt(
  { style: { cased } }: Draft,
  { salts, hot }: Salting,
  side: Side,
  spell: (column: VisibleColumn) => string,
  row: () => string,
): string {
  return printSql(salts[side], { cased, row, key: hot && (() => spell(hot.key[side])) });
}

/** What a step computes or reads, and does not just pass on. */
function namedBy(step: Plan): readonly Expr[] {
  if (step.kind === "distinct") return step.bySubset ? step.keys : [];
  if (step.kind !== "project") return expressionsOf(step);
  return step.columns.flatMap(({ attribute, expr }) =>
    expr.kind === "attribute" && expr.name === attribute.name ? [] : [attribute, expr],
  );
}

/** Whether the query could not run without this column on that side, whatever the config lists. */
function isNamedByQuery(place: JoinPlace, { spread }: Salting, column: VisibleColumn): boolean {
  const table = tableHolding(place.side(spread), column);
  const isQualified = namesOf(place.block).some(
    (name) => table && sameName(afterQualifier(table, name.parts)?.[0], column.name) && place.draft.isLiteral(name),
  );
  const steps = operatorsOf(place.join[spread]);
  const readsOneTable = steps.filter((step) => !isUnary(step)).length === 1;
  return (
    isQualified ||
    (readsOneTable && referencesOf(...steps.flatMap(namedBy)).some(({ name }) => sameName(name, column.name)))
  );
}

/** The columns that a salt hashes, or nothing for the whole row. SQL cannot ask whether a column is there. */
export function hashedColumns(place: JoinPlace, salting: Salting): readonly VisibleColumn[] | undefined {
  const { columns, read, wholeRow } = salting.by;
  const isNamed = (column: VisibleColumn): boolean => isNamedByQuery(place, salting, column);
  // Part of a primary key may vary little, so it serves only where the whole row cannot.
  const best = wholeRow && !columns.every(isNamed) ? [] : columns.filter(isNamed);
  const named = best.length > 0 ? best : read.filter(isNamed);
  if (named.length > 0) return named;
  if (wholeRow) return undefined;
  return refuse(
    phrase`Some columns may fail, or differ when a task is retried, so the salt must pick others, such as ${code(columns[0]?.name ?? "")}. Name one in the query first, with its table's alias.`,
  );
}

/** Every column of a side, as a lateral subquery names them. */
export function starsOfSide(place: JoinPlace, side: Side): string {
  const relation = place.side(side);
  const names = tablesOf(relation)
    .filter(
      (table) => !table.lateral && !joinsOf(relation).some((join) => dropsRight(join) && holds(join.right, table)),
    )
    .flatMap((table) => stableName(place.draft, table) ?? []);
  if (names.length === 0) refuse(phrase`The salt hashes the rows of the ${side} side, which needs an alias for that.`);
  return names.map((name) => `${dotted(name)}.*`).join(", ");
}
