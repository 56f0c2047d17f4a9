import { canonicalName, type Expr, literal, predicate } from "../../logical";
import type { Dialect } from "../../spark";
import { type DataType, isKnown, isNumeric, parseDataType, typeText } from "../../spark";
import { arithmeticType } from "./arithmetic";
import { coerce, commonType, comparisonType } from "./coercion";
import { functionType } from "./function-types";

const COMPARISONS = new Set(["=", "<=>", "<", "<=", ">", ">="]);
const ARITHMETIC = new Set(["+", "-", "*", "/", "%", "div", "pmod"]);
const CAST_FUNCTIONS = /^(boolean|tinyint|smallint|int|bigint|float|double|decimal|date|timestamp|binary|string)$/;

function caseOf(args: readonly Expr[], dialect: Dialect): Expr {
  const isResult = (index: number): boolean => index % 2 === 1 || index === args.length - 1;
  const type = commonType(
    args.filter((_, index) => isResult(index)).map((arg) => arg.type),
    dialect,
  );
  return {
    kind: "call",
    name: "case",
    args: args.map((arg, index) => (isResult(index) ? coerce(arg, type) : arg)),
    type,
  };
}

/** A call with its result type, and with the casts that Spark's analyzer would add to its arguments. */
export function typedCall(written: string, args: readonly Expr[], dialect: Dialect, distinct = false): Expr {
  const name = canonicalName(written);
  const [first, second] = args;
  const coercedTo = (type: DataType): Expr[] => args.map((arg) => coerce(arg, type));
  if (name === "!=" || name === "<>") return predicate("not", typedCall("=", args, dialect));
  if (name === "case" || name === "if" || name === "iff") return caseOf(args, dialect);
  if (name === "count" && !first) return typedCall(name, [literal(1n)], dialect);
  if (name === "in")
    return predicate(
      name,
      ...coercedTo(
        commonType(
          args.map((arg) => arg.type),
          dialect,
        ),
      ),
    );
  if (first && second && COMPARISONS.has(name)) {
    return predicate(name, ...coercedTo(comparisonType(first.type, second.type, dialect)));
  }
  if (first && second && ARITHMETIC.has(name)) {
    const type = arithmeticType(name, first, second, dialect);
    return { kind: "call", name, args: isNumeric(type) && type.kind !== "decimal" ? coercedTo(type) : args, type };
  }
  if (name === "typeof" && first && isKnown(first.type)) return literal(typeText(first.type));
  const castType = CAST_FUNCTIONS.test(name) ? parseDataType(name) : undefined;
  if (first && castType) return { kind: "cast", child: first, type: castType, implicit: false };
  const type = functionType(name, args, dialect);
  // Without ANSI, the size of NULL is -1.
  if (name === "size" && !dialect.ansi) return { kind: "call", name, args, type, neverNull: true };
  if (distinct) return { kind: "call", name, args, type, distinct };
  return { kind: "call", name, args: name === "coalesce" ? coercedTo(type) : args, type };
}
