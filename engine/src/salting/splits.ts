import { type Expr, exprKey, type Join, operatorsOf, type Plan, SIDES, type Side, type Union } from "../logical";
import { type KeyEquality, keepsUnmatched, keyEqualities } from "./key-equalities";
import { lineageOf } from "./lineage";
import { OTHER, type Probe, passesAll, probesFor } from "./probes";
import { inputsOf, type KeySource, type Part, partsOf, type Share, shareOf } from "./split-parts";

/** A hand-written split by key whose parts do not add up to the whole. */
export interface SplitFault {
  /** `unmatched` is an inner join whose NULL keys are put back, while other rows without a match are lost. */
  readonly kind: "loses" | "repeats" | "unmatched";
  readonly key: Probe["value"];
  readonly side: Side;
  readonly of: KeySource;
  readonly joins: readonly Join[];
  readonly union: Union | undefined;
}

/** What no part takes because every part filters it out is left out on purpose. */
function commonTests(shares: readonly Share[]): Expr[] {
  const keys = shares.map(({ tests }) => new Set(tests.map(exprKey)));
  return shares[0]?.tests.filter((test) => keys.every((own) => own.has(exprKey(test)))) ?? [];
}

type Miscount = Pick<SplitFault, "kind" | "key" | "side">;

function miscount(parts: readonly Part[], join: Join, nullSafe: boolean): Miscount | undefined {
  const shares = (side: Side): Share[] => parts.flatMap((part) => part[side] ?? []);
  const common = SIDES.flatMap((side) => commonTests(shares(side)));
  const rows = probesFor(SIDES.flatMap(shares).flatMap(({ tests }) => tests)).filter((row) => passesAll(row, common));
  const takes = (row: Probe, part: Part, side: Side): boolean | undefined =>
    part[side] ? passesAll(row, part[side].tests) : false;
  const decided = rows.filter((row) =>
    parts.every((part) => SIDES.every((side) => takes(row, part, side) !== undefined)),
  );
  const pairs = (row: Probe): number =>
    parts.filter((part) => SIDES.every((side) => !part[side] || takes(row, part, side))).length;
  // Parts that each name their keys pick some rows out. Only a part for "all the rest" makes a split of the whole.
  if (!decided.some((row) => row.value === OTHER && pairs(row) === 1)) return undefined;

  const around = parts.find((part) => !part.join);
  for (const row of decided) {
    const counts = SIDES.filter((side) => keepsUnmatched(join, side)).map((side) => ({
      side,
      count: parts.filter((part) => takes(row, part, side)).length,
    }));
    if (row.value !== null || nullSafe) counts.push({ side: "left", count: pairs(row) });
    const wrong = counts.find(({ count }) => count !== 1);
    if (wrong) return { kind: wrong.count === 0 ? "loses" : "repeats", key: row.value, side: wrong.side };
    if (row.value === null && !nullSafe && join.type === "inner" && around && takes(row, around, "left")) {
      return { kind: "unmatched", key: null, side: "left" };
    }
  }
  return undefined;
}

/** Parts that are joined apart and then put together. */
function faultAbove(union: Union, join: Join, equality: KeyEquality): SplitFault | undefined {
  const parts = partsOf(union, join, equality);
  const joins = parts?.flatMap((part) => part.join ?? []) ?? [];
  const rest = joins.find((one) => SIDES.some((side) => keepsUnmatched(one, side))) ?? join;
  if (!parts || joins.some(({ type }) => type !== rest.type && type !== "inner")) return undefined;
  // An inner part beside an outer one is for keys that are known to match, so it is judged as the outer one is.
  const found = miscount(parts, rest, equality.nullSafe);
  const of = found && parts.map((part) => part[found.side]).find(Boolean);
  return found && of && { ...found, of, joins, union };
}

/** One side that is cut into parts, as for a salt on hot keys only, and put together before the join. */
function faultBeneath(join: Join, equality: KeyEquality, side: Side): SplitFault | undefined {
  const shares = lineageOf(join[side], [equality[side]]).map(shareOf);
  const [first, second] = shares;
  if (!first || !second || shares.some((share) => share?.identity !== first.identity || share.tests.length === 0))
    return undefined;
  const parts = shares.map((share) => ({ [side]: share, join }));
  const kept = keepsUnmatched(join, side) ? (side === "left" ? "left_outer" : "right_outer") : "inner";
  const found = miscount(parts, { ...join, type: kept }, equality.nullSafe);
  return found?.kind === "loses" ? { ...found, side, of: first, joins: [join], union: undefined } : undefined;
}

const unionsByRoot = new WeakMap<Plan, ReadonlyMap<Plan, Union>>();

/** The outermost union that each step is an input of. */
function unionsIn(root: Plan): ReadonlyMap<Plan, Union> {
  const known = unionsByRoot.get(root);
  if (known) return known;
  const operators = operatorsOf(root);
  const unions = new Map<Plan, Union>();
  for (const plan of operators)
    if (plan.kind === "union") for (const { ends } of inputsOf(plan)) unions.set(ends, plan);
  unionsByRoot.set(root, unions);
  return unions;
}

const isDeduplicated = (root: Plan, union: Union): boolean =>
  operatorsOf(root).some((plan) => plan.kind === "distinct" && plan.child === union);

/** What is wrong with the split that a join of `root` is part of, if it is part of one. */
export function splitFault(root: Plan, join: Join): SplitFault | undefined {
  const unions = unionsIn(root);
  const union = unions.get(join);
  for (const equality of unions.size > 0 ? keyEqualities(join) : []) {
    const above = union && faultAbove(union, join, equality);
    if (above && !(above.kind === "repeats" && isDeduplicated(root, union))) return above;
    const beneath = SIDES.map((side) => faultBeneath(join, equality, side)).find(Boolean);
    if (beneath) return beneath;
  }
  return undefined;
}
