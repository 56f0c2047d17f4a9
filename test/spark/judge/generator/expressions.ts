import type { Random } from "./random";
import type { Code, Column } from "./script";

export interface Value extends Code {
  readonly type: string;
}

export const isInteger = ({ type }: { type: string }): boolean => type.endsWith("int");
export const isNumber = (value: { type: string }): boolean =>
  isInteger(value) || /^(double|float|decimal)/.test(value.type);
export const isText = ({ type }: { type: string }): boolean => type === "string";
export const isScalar = ({ type }: { type: string }): boolean => !type.includes("<");
/** Maps can be neither grouped nor compared. */
export const isComparable = ({ type }: { type: string }): boolean => !type.includes("map<");

export const column = ({ name, type }: Column): Value => ({ python: `F.col("${name}")`, sql: name, type });

const number = (value: number): Value => ({ python: `F.lit(${value})`, sql: String(value), type: "int" });
const text = (value: string): Value => ({ python: `F.lit("${value}")`, sql: `'${value}'`, type: "string" });

export const call = (name: string, type: string, ...args: Code[]): Value => ({
  python: `F.${name}(${args.map((arg) => arg.python).join(", ")})`,
  sql: `${name}(${args.map((arg) => arg.sql).join(", ")})`,
  type,
});

const PYTHON_OPERATORS = { "=": "==", AND: "&", OR: "|" };

const infix = (left: Code, operator: string, right: Code, type = "boolean"): Value => ({
  python:
    operator === "<=>"
      ? `${left.python}.eqNullSafe(${right.python})`
      : `(${left.python} ${PYTHON_OPERATORS[operator] ?? operator} ${right.python})`,
  sql: `(${left.sql} ${operator} ${right.sql})`,
  type,
});

const suffixed = (value: Code, python: string, sql: string): Value => ({
  python: `${value.python}${python}`,
  sql: `(${value.sql} ${sql})`,
  type: "boolean",
});

const cast = (value: Code, type: string): Value => ({
  python: `${value.python}.cast("${type}")`,
  sql: `CAST(${value.sql} AS ${type})`,
  type,
});

export const allOf = (parts: readonly Code[]): Code => parts.reduce((left, right) => infix(left, "AND", right));

/** A test of one column. */
function test(random: Random, subject: Column): Value {
  const value = column(subject);
  const nullTests = [suffixed(value, ".isNotNull()", "IS NOT NULL"), suffixed(value, ".isNull()", "IS NULL")];
  if (isNumber(subject)) {
    const bound = number(random.integer(2, 5));
    return random.pick([
      ...[">", "=", "<=", "!="].map((operator) => infix(value, operator, bound)),
      suffixed(value, ".isin(1, 3, 4)", "IN (1, 3, 4)"),
      suffixed(value, ".between(2, 4)", "BETWEEN 2 AND 4"),
      infix(call("coalesce", subject.type, value, number(0)), random.pick([">", "<"]), bound),
      ...nullTests,
    ]);
  }
  if (isText(subject)) {
    const like = suffixed(value, '.like("x%")', "LIKE 'x%'");
    return random.pick([
      infix(value, "=", text("x1")),
      infix(call("upper", "string", value), "!=", text("A")),
      like,
      ...nullTests,
    ]);
  }
  if (subject.type.startsWith("struct<x"))
    return infix(column({ name: `${subject.name}.x`, type: "int" }), ">", number(1));
  return subject.type === "date" ? infix(value, ">=", text("2024-03-01")) : random.pick(nullTests);
}

export function predicate(random: Random, columns: readonly Column[]): Value {
  const partition = columns.find(({ name }) => name.endsWith("_part"));
  const one = (): Value => test(random, partition && random.chance(0.5) ? partition : random.pick(columns));
  return random.chance(0.7) ? one() : infix(one(), random.pick(["AND", "OR"]), one());
}

/** A new column's definition. */
export function computed(random: Random, columns: readonly Column[]): Value {
  const subject = random.pick(columns);
  const value = column(subject);
  const flag = predicate(random, columns);
  const general = [
    random.pick([number(0), text("web")]),
    {
      python: `F.when(${flag.python}, "y").otherwise("n")`,
      sql: `CASE WHEN ${flag.sql} THEN 'y' ELSE 'n' END`,
      type: "string",
    },
    flag,
  ];
  if (random.chance(0.25)) return random.pick(general);
  if (isInteger(subject)) {
    const wide = subject.type === "bigint" ? "bigint" : "int";
    const salt = cast(infix({ python: "F.rand(7)", sql: "rand(7)" }, "*", number(8)), "int");
    return random.pick([
      infix(value, "+", number(1), wide),
      infix(value, "%", number(8), wide),
      infix(value, "/", number(2), "double"),
      cast(value, "string"),
      call("hash", "int", value),
      salt,
    ]);
  }
  if (isNumber(subject))
    return random.pick([
      infix(value, "*", number(3), subject.type),
      call("abs", subject.type, value),
      cast(value, "bigint"),
    ]);
  if (isText(subject))
    return random.pick([
      call("lower", "string", value),
      call("trim", "string", value),
      call("length", "int", value),
      call("concat", "string", value, text("-")),
      call("to_date", "date", value),
    ]);
  if (subject.type.startsWith("struct<x"))
    return column(
      random.pick([
        { name: `${subject.name}.x`, type: "int" },
        { name: `${subject.name}.y`, type: "string" },
      ]),
    );
  if (subject.type === "date" || subject.type === "timestamp") return call("year", "int", value);
  return isScalar(subject) ? random.pick(general) : call("size", "int", value);
}

export function aggregateOf(random: Random, columns: readonly Column[]): Value {
  const subject = random.pick(columns.filter(isScalar));
  const rows = { python: 'F.count("*")', sql: "count(*)", type: "bigint" };
  if (!subject) return rows;
  const value = column(subject);
  const choices = [
    rows,
    call(random.pick(["max", "min"]), subject.type, value),
    { python: `F.countDistinct(${value.python})`, sql: `count(DISTINCT ${value.sql})`, type: "bigint" },
  ];
  if (isNumber(subject))
    choices.push(call("sum", isInteger(subject) ? "bigint" : "double", value), call("avg", "double", value));
  if (isText(subject)) choices.push(call("collect_list", "array<string>", value));
  return random.pick(choices);
}

/** A column of each side that can be compared, mostly the first such. */
export function keyPair(
  random: Random,
  left: readonly Column[],
  right: readonly Column[],
): [Column, Column] | undefined {
  const kinds = random.chance(0.7) ? [isInteger, isText] : [isText, isNumber];
  const choose = (columns: Column[]): Column => (random.chance(0.6) ? columns[0] : random.pick(columns));
  const kind = kinds.find((fits) => left.some(fits) && right.some(fits));
  return kind && [choose(left.filter(kind)), choose(right.filter(kind))];
}

/** Two such pairs with no column in common. */
export function keyPairs(
  random: Random,
  left: readonly Column[],
  right: readonly Column[],
): ([Column, Column] | undefined)[] {
  const pair = keyPair(random, left, right);
  const [first, second] = [left, right].map((columns) => columns.filter((other) => !pair?.includes(other)));
  return [pair, keyPair(random, first, second)];
}

export function joinCondition(random: Random, left: readonly Column[], right: readonly Column[]): Code | undefined {
  const [pair, other] = keyPairs(random, left, right);
  if (!pair) return undefined;
  const [a, b] = pair.map(column);
  if (!other) return infix(a, "=", b);
  const [c, d] = other.map(column);
  const equal = random.chance(0.7) ? infix(a, "=", b) : infix(b, "=", a);
  const either = [...left, ...right];
  const bothNull = infix(suffixed(a, ".isNull()", "IS NULL"), "AND", suffixed(b, ".isNull()", "IS NULL"));
  return random.weighted([
    [14, equal],
    [2, allOf([equal, infix(c, "=", d)])],
    [2, allOf([equal, infix(c, "<", d)])],
    [3, allOf([equal, predicate(random, random.pick([left, right, either]))])],
    [1.5, infix(a, "<=>", b)],
    [1, infix(isText(a) ? call("upper", "string", a) : infix(a, "+", number(1)), "=", b)],
    [1, infix(a, "<", b)],
    [0.7, infix(equal, "OR", infix(c, ">", d))],
    [0.5, infix(equal, "OR", bothNull)],
    [0.5, infix(allOf([equal, predicate(random, left)]), "OR", allOf([equal, predicate(random, right)]))],
  ]);
}
