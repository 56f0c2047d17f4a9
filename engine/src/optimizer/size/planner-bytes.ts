import { memoize } from "../../base";
import {
  type Attribute,
  childrenOf,
  type Expr,
  expandedColumns,
  type Join,
  type Limit,
  type LocalData,
  type NamedExpression,
  outputOf,
  type Plan,
  passed,
  type Sample,
  type Scan,
} from "../../logical";
import { isFloating } from "../../spark";
import { isUniqueOn } from "../distinct-keys";
import { equiKeys } from "../equi-keys";
import { isSemiOrAnti } from "../join-types";
import { rangeRows } from "../max-rows";
import type { Planning } from "../planning";
import type { PlannerBytes } from "../results";
import { derived } from "../transform";
import { combined, exactBytes, exactRatio, product, scaled, sum, unknownBytes } from "./bytes";
import { asDerived } from "./derived-bytes";
import { GuessedWidths } from "./guessed-widths";

import { isLocalRelation, opaqueBytes, rangeBytes, rddBytes, sourceBytes } from "./leaf-bytes";

import { prunedBytes } from "./partition-pruning";
import { type Guess, rowWidth, widthRatio } from "./widths";

/** Catalyst's `Statistics`. Few operators know their rows. */
interface Statistics {
  readonly bytes: PlannerBytes;
  readonly rows?: bigint;
}

function ofRows(rows: bigint, columns: readonly Attribute[], guess: Guess): Statistics {
  if (rows === 0n) return { bytes: exactBytes(1n), rows };
  const { low, likely, high, baseless, missing, assumptions } = rowWidth(columns, guess);
  const times = (width: number): bigint => rows * BigInt(width);
  return {
    bytes: { low: times(low), likely: baseless ? undefined : times(likely), high: times(high), missing, assumptions },
    rows,
  };
}

const atLeastOne = (bytes: PlannerBytes): PlannerBytes => (bytes.likely === 0n ? exactBytes(1n) : bytes);

const unreadable = (what: string, { origin }: Plan): PlannerBytes => unknownBytes([{ kind: "code", what, origin }]);

function ofScan(scan: Scan, { catalog, settings }: Planning, guess: Guess): Statistics {
  const size = catalog.source(scan, settings).size();
  return size.kind === "rows"
    ? ofRows(size.rows, scan.columns, guess)
    : { bytes: asDerived(sourceBytes(size, scan), scan, catalog) };
}

function ofLocalData(local: LocalData, planning: Planning, guess: Guess): Statistics {
  if (!isLocalRelation(local, planning)) return { bytes: rddBytes(local, planning) };
  if (local.rowCount === undefined) return { bytes: unreadable("the number of rows", local) };
  if (local.rowCount === 0) return { bytes: exactBytes(0n), rows: 0n };
  return ofRows(BigInt(local.rowCount), local.columns, guess);
}

function ofLimit(limit: Limit, child: Statistics, guess: Guess): Statistics {
  if (limit.local) return child;
  if (limit.count === "unknown") return { bytes: unreadable("the limit", limit) };
  const offset = BigInt(limit.offset);
  // Where the rows are unknown, Spark takes none to be left after an offset.
  const left = offset === 0n ? child.rows : child.rows !== undefined && child.rows > offset ? child.rows - offset : 0n;
  const count = limit.count === undefined ? left : BigInt(limit.count);
  return ofRows(
    (left !== undefined && count !== undefined && left < count ? left : count) ?? 0n,
    outputOf(limit),
    guess,
  );
}

function ofSample(sample: Sample, child: Statistics): Statistics {
  const { fraction } = sample;
  if (fraction === undefined)
    return { bytes: { ...unreadable("the sample's fraction", sample), high: child.bytes.high } };
  const scale = 10n ** 15n;
  const share = BigInt(Math.round(fraction * Number(scale)));
  const part = (whole: bigint): bigint => (whole * share + scale - 1n) / scale;
  return {
    bytes: combined(child.bytes, child.bytes, (bytes) => part(bytes) || 1n),
    rows: child.rows === undefined ? undefined : part(child.rows),
  };
}

function ofJoin(join: Join, left: Statistics, right: Statistics): Statistics {
  if (isSemiOrAnti(join.type)) return left;
  const keys = equiKeys(join);
  const adds = join.type !== "cross" && join.type !== "existence" && join.variant !== "single" && keys.left.length > 0;
  // Spark wraps a floating key in a function that normalises it, and so no longer sees that it is unique.
  const isUnique = (side: Plan, own: readonly Expr[]): boolean =>
    isUniqueOn(
      side,
      own.filter(({ type }) => !isFloating(type)),
    );
  const unique = adds && (isUnique(join.left, keys.left) || isUnique(join.right, keys.right));
  return { bytes: (unique ? sum : product)(left.bytes, right.bytes) };
}

/** Catalyst's `SizeInBytesOnlyStatsPlanVisitor`. */
function statisticsOf(plan: Plan, of: (child: Plan) => Statistics, planning: Planning, guess: Guess): Statistics {
  const reshaped = (child: Plan, columns: readonly NamedExpression[]): Statistics => ({
    bytes: scaled(of(child).bytes, widthRatio(columns, outputOf(child), guess)),
  });
  switch (plan.kind) {
    case "scan":
      return ofScan(plan, planning, guess);
    case "local":
      return ofLocalData(plan, planning, guess);
    case "range":
      return { bytes: rangeBytes(plan), rows: rangeRows(plan) };
    case "one-row":
      return { bytes: exactBytes(1n) };
    case "opaque":
      return { bytes: plan.keepsPlannerBytes && plan.children[0] ? of(plan.children[0]).bytes : opaqueBytes(plan) };
    case "project":
      return reshaped(plan.child, plan.columns);
    case "aggregate":
      if (plan.groupBy.length === 0 && !plan.groupingSets) return ofRows(1n, outputOf(plan), guess);
      return reshaped(plan.child, plan.columns);
    case "filter":
      return {
        bytes: atLeastOne(
          (plan.child.kind === "scan" && prunedBytes(plan, plan.child, planning)) || of(plan.child).bytes,
        ),
      };
    case "window":
      return reshaped(plan.child, [...outputOf(plan.child).map(passed), ...plan.added]);
    case "limit":
      return ofLimit(plan, of(plan.child), guess);
    case "sample":
      return ofSample(plan, of(plan.child));
    case "cache":
      return plan.computed && planning.filledCacheBytes ? { bytes: planning.filledCacheBytes(plan) } : of(plan.child);
    case "union":
      return { bytes: plan.children.map((child) => of(child).bytes).reduce(sum) };
    case "join":
      return ofJoin(plan, of(plan.left), of(plan.right));
    case "expand":
      return {
        bytes: scaled(reshaped(plan.child, expandedColumns(plan)).bytes, exactRatio(plan.projections.length, 1)),
      };
    case "set-operation":
      return of(plan.left);
    case "distinct":
    case "eval-python":
    case "generate":
    case "sort":
    case "repartition":
    case "alias":
    case "hint":
    case "write":
      return { bytes: atLeastOne(of(plan.child).bytes) };
  }
}

const widthsUnder = memoize((planning: Planning) => new GuessedWidths(planning));

const statisticsUnder = memoize((planning: Planning) => {
  const widths = widthsUnder(planning);
  return derived<Statistics>((plan, of) => {
    childrenOf(plan).forEach((child) => void of(child));
    widths.meet(plan);
    return statisticsOf(plan, of, planning, widths.guess);
  });
});

/** The size that Spark's planner believes an optimized plan to have. */
export const plannerBytes = (plan: Plan, planning: Planning): PlannerBytes => statisticsUnder(planning)(plan).bytes;
