import { memoize } from "../base";
import type { Scalar } from "../spark";
import { BIGINT, castScalar, compareScalars, DOUBLE, isInteger, movedBy, parseInterval, sparkHash } from "../spark";
import type { Attribute, Call, Expr, OpaqueExpr } from "./expr";
import { joinedText, STRICT_FUNCTIONS } from "./strict-functions";

/** A value, or `undefined` where it cannot be told. */
type Value = Scalar | undefined;

function connective(decides: boolean, args: readonly Value[]): Value {
  if (args.includes(decides)) return decides;
  if (args.includes(undefined)) return undefined;
  return args.includes(null) ? null : !decides;
}

function equal(a: Value, b: Value, { args }: Call): Value {
  if (a === null || b === null) return null;
  if (a === undefined || b === undefined || typeof a !== typeof b) return undefined;
  return compareScalars(a, b, args[0]?.type ?? DOUBLE) === 0;
}

function caseValue(args: readonly Value[]): Value {
  for (let index = 0; index + 1 < args.length; index += 2) {
    if (args[index] === undefined) return undefined;
    if (args[index] === true) return args[index + 1];
  }
  return args.length % 2 === 1 ? args.at(-1) : null;
}

function callValue(call: Call, args: readonly Value[]): Value {
  const [first, second] = args;
  const known = args.filter((arg) => arg !== undefined);
  switch (call.name) {
    case "and":
    case "or":
      return connective(call.name === "or", args);
    case "case":
      return caseValue(args);
    case "coalesce":
      return args.every((arg) => arg === null) ? null : args.find((arg) => arg !== null);
    case "in":
      return connective(
        true,
        args.slice(1).map((item) => equal(first, item, call)),
      );
    case "=":
      return equal(first, second, call);
  }
  const strict = STRICT_FUNCTIONS.get(call.name);
  if (strict && args.includes(null)) return null;
  if (known.length < args.length) return undefined;
  switch (call.name) {
    case "isnull":
      return first === null;
    case "isnotnull":
      return first !== null;
    case "<=>":
      return first === null || second === null ? first === second : equal(first, second, call);
    case "nullif":
      return equal(first, second, call) ? null : first;
    case "concat_ws":
      return first === null ? null : joinedText(known, call, String(first), 1);
    case "hash": {
      const hash = sparkHash(
        known,
        call.args.map((arg) => arg.type),
      );
      return hash === undefined ? undefined : BigInt(hash);
    }
  }
  const result = strict?.(
    known.filter((arg) => arg !== null),
    call,
  );
  return typeof result === "bigint" && isInteger(call.type) ? castScalar(result, BIGINT, call.type) : result;
}

/** An interval keeps its text as its label, which is how people know it. */
export const isIntervalLiteral = (expr: Expr): boolean =>
  expr.kind === "opaque" && expr.cause === "constant" && expr.type.kind.endsWith("interval");

const lengthOf = memoize(({ label }: OpaqueExpr) => parseInterval(label)?.amount);

/** The expression's value, given those of its columns. Three-valued logic can give one even where some are unknown. */
export function evaluate(expr: Expr, columnValue: (attribute: Attribute) => Value = () => undefined): Value {
  switch (expr.kind) {
    case "literal":
      return expr.value;
    case "attribute": {
      const value = columnValue(expr);
      return expr.ahead && value !== undefined ? movedBy(value, expr.ahead.steps, expr.ahead.calendar) : value;
    }
    case "opaque":
      return isIntervalLiteral(expr) ? lengthOf(expr) : undefined;
    case "cast": {
      const value = evaluate(expr.child, columnValue);
      return value === undefined ? undefined : castScalar(value, expr.child.type, expr.type);
    }
    case "call":
      return callValue(
        expr,
        expr.args.map((arg) => evaluate(arg, columnValue)),
      );
    default:
      return undefined;
  }
}
