import { typedCall } from "../analyzer";
import { likely, outlier, STRAGGLER_FACTOR } from "../detectors";
import {
  allOf,
  type Call,
  type Expr,
  type Join,
  literal,
  newAttribute,
  otherSide,
  outputOf,
  type Plan,
  passed,
  predicate,
  splitAt,
  type VisibleColumn,
} from "../logical";
import type { JoinPrediction } from "../runtime";
import { type Dialect, INT, STRING } from "../spark";
import type { HotValues, Salting } from "./fix";
import { hotTest } from "./hot-test";

/** With nothing known of the skew. */
const DEFAULT_FACTOR = 16;
export const MAX_SALT_FACTOR = 8192;
/** How many ordinary partitions one salt of a hot key should hold. Two salts often share a partition. */
const AIMED_SHARE = 2;

/**
 * The join with a salt as its last key, which the result does not show. With no `by`, any even salt stands in. A hash of
 * the columns `inCondition` is worked out in the join's condition, so the spread rows gain no column.
 */
export function saltedJoin(
  join: Join,
  { spread, factor, by }: Omit<Salting, "by"> & Partial<Salting>,
  hot: HotValues | undefined,
  dialect: Dialect,
  inCondition: readonly VisibleColumn[] = [],
): Plan {
  const call = (name: string, ...args: Expr[]): Expr => typedCall(name, args, dialect);
  const number = (value: number): Expr => literal(BigInt(value));
  const copied = otherSide(spread);
  const named = inCondition.length > 0 ? inCondition : (by?.columns ?? []);
  const hashed = named.length > 0 ? named.map(({ attribute }) => attribute) : outputOf(join[spread]);
  const text: Expr = { kind: "cast", child: call("struct", ...hashed), type: STRING, implicit: false };
  const picked = by ? call("pmod", call("xxhash64", text), number(factor)) : call("*", call("rand"), number(factor));
  const salt: Expr = { kind: "cast", child: picked, type: INT, implicit: false };
  const [ownValue, lastCopy] = hot
    ? [
        call("case", hotTest(hot, spread, true, dialect), salt, number(0)),
        call("case", hotTest(hot, copied, false, dialect), number(factor - 1), number(0)),
      ]
    : [salt, number(factor - 1)];

  const { origin } = join;
  const salts = { left: newAttribute("salt", INT), right: newAttribute("salt", INT) };
  const columns = [...outputOf(join[spread]).map(passed), { attribute: salts[spread], expr: ownValue }];
  const generator = call("explode", call("sequence", number(0), lastCopy)) as Call;
  const keys = inCondition.length > 0 ? { ...salts, [spread]: ownValue } : salts;
  const child: Join = {
    ...join,
    [spread]: inCondition.length > 0 ? join[spread] : { kind: "project", child: join[spread], columns, origin },
    [copied]: { kind: "generate", child: join[copied], generator, outer: false, added: [salts[copied]], origin },
    condition: allOf([...splitAt("and", join.condition), predicate("=", keys.left, keys.right)]),
  };
  return { kind: "project", child, columns: outputOf(join).map(passed), origin };
}

/** Where to start looking: copying a whole table costs as much as it gains, so there the fewest salts that may do. */
export function firstFactor(hotRows: number | undefined, prediction: JoinPrediction, copiedRows: number): number {
  const [median, partitions] = [likely(prediction.tasksBefore?.median.rows), prediction.tasksBefore?.count];
  if (!hotRows || median === undefined || !partitions) return DEFAULT_FACTOR;
  const share = copiedRows > 0 ? STRAGGLER_FACTOR - 1 : AIMED_SHARE;
  let factor = 2;
  while (
    factor < Math.min(partitions, MAX_SALT_FACTOR) &&
    hotRows / factor > share * (median + ((factor - 1) * copiedRows) / partitions)
  )
    factor *= 2;
  return factor;
}

/** Doubles the factor until the simulation shows no straggler, or more salts no longer shrink it. */
export function settleFactor(
  first: number,
  predict: (factor: number) => JoinPrediction | undefined,
): { factor: number; after: JoinPrediction | undefined } {
  let best = { factor: first, after: predict(first) };
  for (
    let factor = first * 2, left = best.after && outlier(best.after);
    left && factor <= MAX_SALT_FACTOR;
    factor *= 2
  ) {
    const after = predict(factor);
    const next = after && outlier(after);
    if (!after || (next && next.rows >= left.rows && factor > 4 * best.factor)) break;
    if (!next || next.rows < left.rows) [best, left] = [{ factor, after }, next];
  }
  return best;
}
