// `to_date(ts) = '2024-06-28'` and `datediff('2024-06-28', day) <= 7` each keep one stretch of their column, since their
// functions keep or reverse its order. Bisection finds that stretch, so no function needs an inverse.
import { keepsOrder } from "../base";
import { type Scalar, STRING, sparkPattern } from "../spark";
import { evaluate } from "./evaluate";
import { type Call, type Expr, isCall, literal, predicate, referencesOf } from "./expr";
import { words } from "./functions";

/** Whole positions on a line, with both ends. It is empty where `first` is past `last`. */
export interface Stretch {
  readonly first: number;
  readonly last: number;
}

const MONOTONIC = new Set(
  words(`+ - * negative floor ceil to_date try_to_date to_timestamp try_to_timestamp unix_timestamp to_unix_timestamp unix_date
  unix_seconds unix_millis unix_micros date_from_unix_date timestamp_seconds timestamp_millis timestamp_micros date_add
  dateadd date_sub add_months timestampadd datediff date_diff timestampdiff months_between last_day next_day trunc date_trunc
  year from_utc_timestamp to_utc_timestamp`),
);

const readsColumn = (expr: Expr): boolean => referencesOf(expr).length > 0;

function keepsOrderOf(call: Call, operand: Expr): boolean {
  const [first, second] = call.args.map((arg) => (arg === operand ? undefined : evaluate(arg)));
  switch (call.name) {
    case "date_format":
    case "from_unixtime": {
      const pattern = call.args.length === 1 ? [] : sparkPattern(String(second));
      return pattern !== undefined && keepsOrder(pattern);
    }
    case "extract":
    case "date_part":
      return /^years?$/i.test(String(first));
    case "substring":
      return second === 0n || second === 1n;
    case "/":
    case "div":
    case "left":
      return operand === call.args[0];
    default:
      return MONOTONIC.has(call.name);
  }
}

/** Whether it only rises, or only falls, with the one column that it reads. */
function isMonotonic(expr: Expr): boolean {
  if (expr.kind === "cast") return isMonotonic(expr.child);
  if (expr.kind !== "call") return expr.kind === "attribute";
  const [operand, another] = expr.args.filter(readsColumn);
  return operand !== undefined && !another && keepsOrderOf(expr, operand) && isMonotonic(operand);
}

/** `day LIKE '2024-06%'` is `left(day, 7) = '2024-06'`. */
function prefixTest(call: Call): Call {
  const [subject, pattern] = call.args;
  const text = pattern?.kind === "literal" && typeof pattern.value === "string" ? pattern.value : "";
  const prefix = call.name === "like" ? /^([^%_\\]+)%$/.exec(text)?.[1] : call.name === "startswith" ? text : undefined;
  if (!prefix || !subject || call.args.length > 2) return call;
  const start: Call = { kind: "call", name: "left", args: [subject, literal(BigInt(prefix.length))], type: STRING };
  return predicate("=", start, literal(prefix));
}

/** Where a test that changes its answer at most once holds. */
function bisected(test: Expr, whole: Stretch, valueAt: (position: number) => Scalar | undefined): Stretch | undefined {
  const holdsAt = (position: number) => evaluate(test, () => valueAt(position));
  const [atFirst, atLast] = [holdsAt(whole.first), holdsAt(whole.last)];
  if (typeof atFirst !== "boolean" || typeof atLast !== "boolean") return undefined;
  if (atFirst === atLast) return atFirst ? whole : { first: Infinity, last: -Infinity };
  let [before, after] = [whole.first, whole.last];
  while (after - before > 1) {
    const middle = before + Math.floor((after - before) / 2);
    const holds = holdsAt(middle);
    if (typeof holds !== "boolean" || middle === before || middle === after) return undefined;
    if (holds === atFirst) before = middle;
    else after = middle;
  }
  return atFirst ? { first: whole.first, last: before } : { first: after, last: whole.last };
}

export const commonStretch = (a: Stretch, b: Stretch): Stretch => ({
  first: Math.max(a.first, b.first),
  last: Math.min(a.last, b.last),
});

/**
 * The part of `whole` in which a comparison of one column holds, where the column is `valueAt` each position. It gives
 * nothing unless that part is sure to be one stretch.
 */
export function stretchKept(
  condition: Expr,
  whole: Stretch,
  valueAt: (position: number) => Scalar | undefined,
): Stretch | undefined {
  const test = condition.kind === "call" ? prefixTest(condition) : undefined;
  if (!test || !/^([<>]=?|=|<=>)$/.test(test.name)) return undefined;
  const [subject, another] = test.args.filter(readsColumn);
  if (!subject || another || !isMonotonic(subject)) return undefined;
  if (!isCall(test, "=") && !isCall(test, "<=>")) return bisected(test, whole, valueAt);
  const [from, upTo] = [">=", "<="].map((name) => bisected(predicate(name, ...(test as Call).args), whole, valueAt));
  return from && upTo && commonStretch(from, upTo);
}
