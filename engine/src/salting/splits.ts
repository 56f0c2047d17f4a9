/**
 * A split joins the hot keys and the other rows separately, and unions the results. It is right if each kind of row
 * (see `probes.ts`) goes through exactly one part. A left join that is split into `k = 7` and `k <> 7` is wrong: a NULL
 * key passes neither test, so its rows are lost.
 */

import { memoize } from "../base";
import {
  type Attribute,
  allOf,
  type Expr,
  exprKey,
  isUnary,
  type Join,
  type NamedExpression,
  operatorsOfAction,
  otherSide,
  outputOf,
  type Plan,
  SIDES,
  type Side,
  splitAt,
  traitsOf,
  type UnaryPlan,
  type Union,
} from "../logical";
import { findSalt } from "./find-salt";
import { isPreserved, type KeyEquality, keepsUnmatched, keyEqualities, sideRead } from "./key-equalities";
import { lineageOf, type Route, sourceName } from "./lineage";
import { OTHER, overKey, type Probe, passesAll, probesFor, withoutCasts } from "./probes";

/** A key column where it starts. */
export interface KeySource {
  readonly column: Attribute;
  readonly source: Plan | undefined;
}

/** The rows of one side that one part takes. */
interface PartSide extends KeySource {
  /** It is equal for parts that start from the same rows, before the key is tested. */
  readonly identity: string;
  readonly tests: readonly Expr[];
}

/** One input of the union: a join, or rows that go around it. */
type Part = { readonly [side in Side]?: PartSide } & { readonly join?: Join };

function partSideOf(route: Route | undefined): PartSide | undefined {
  const column = route?.exprs[0] && withoutCasts(route.exprs[0]);
  if (!route || column?.kind !== "attribute") return undefined;
  const source = route.sources.get(column.id);
  const tests = route.filters.map((test) => overKey(test, column));
  return { column, source, identity: [sourceName(route, column), ...route.narrowing].join("\n"), tests };
}

function solePartSide(plan: Plan, key: Expr): PartSide | undefined {
  const [route, ...more] = lineageOf(plan, [key]);
  return more.length === 0 ? partSideOf(route) : undefined;
}

/** People split a join into two or three parts. A union of many is something else. */
const MAX_PARTS = 8;

/** It gives at most one row for each of its input's, whatever the other rows hold. */
const mapsOrFilters = (plan: Plan): plan is UnaryPlan =>
  isUnary(plan) && traitsOf(plan).rowByRow && traitsOf(plan).rows !== "multiplied";

interface UnionInput {
  readonly input: Plan;
  /** The join, or other step, that it ends in. */
  readonly ends: Plan;
  readonly filters: readonly Expr[];
  /** It adds a fixed column, which tells one part from another on purpose. */
  readonly tagged: boolean;
}

const isTag = ({ expr }: NamedExpression): boolean => expr.kind === "literal" && expr.value !== null;

/** A union's inputs, with nested unions flattened. It stops one past `MAX_PARTS`, since a self-union doubles them. */
const inputsOf = memoize((union: Union): readonly UnionInput[] => findInputs(union).slice(0, MAX_PARTS + 1));

function findInputs(union: Union): UnionInput[] {
  return union.children.flatMap((input) => {
    const filters: Expr[] = [];
    let [ends, tagged] = [input, false];
    for (; mapsOrFilters(ends); ends = ends.child) {
      if (ends.kind === "filter") filters.push(...splitAt("and", ends.condition));
      tagged ||= ends.kind === "project" && ends.columns.some(isTag);
    }
    return ends.kind === "union" && filters.length === 0 ? inputsOf(ends) : { input, ends, filters, tagged };
  });
}

/** The join with the tests of its `WHERE`, and an inner join's own, on the sides that they read. */
function withTestsOnSides(join: Join, where: readonly Expr[]): Join | undefined {
  const own = SIDES.some((side) => isPreserved(join, side))
    ? []
    : splitAt("and", join.condition).filter((test) => sideRead(join, test));
  let result = { ...join, condition: allOf(splitAt("and", join.condition).filter((test) => !own.includes(test))) };
  for (const condition of [...where, ...own]) {
    const side = sideRead(join, condition);
    if (!side || keepsUnmatched(join, otherSide(side))) return undefined;
    result = { ...result, [side]: { kind: "filter", child: result[side], condition, origin: join.origin } };
  }
  return result;
}

/** A salt on the hot part does not make it another join. */
const countTests = (join: Join): number =>
  splitAt("and", join.condition).length - Number(findSalt(join, join)?.combined === false);

function partsOf(union: Union, written: Join, equality: KeyEquality): Part[] | undefined {
  const inputs = inputsOf(union);
  if (inputs.length > MAX_PARTS) return undefined;
  const model = withTestsOnSides(written, inputs.find(({ ends }) => ends === written)?.filters ?? []);
  if (!model) return undefined;
  const whole = { left: solePartSide(model.left, equality.left), right: solePartSide(model.right, equality.right) };
  const alike = (plan: Plan, keys: readonly Expr[], side: Side): PartSide | undefined =>
    keys.map((key) => solePartSide(plan, key)).find((share) => share && share.identity === whole[side]?.identity);
  const parts = inputs.map(({ input, ends, filters, tagged }): Part | undefined => {
    const join = ends.kind === "join" && !tagged ? withTestsOnSides(ends, filters) : undefined;
    if (join && countTests(join) === countTests(model)) {
      const [left, right] = SIDES.map((side) =>
        alike(
          join[side],
          keyEqualities(join).map((one) => one[side]),
          side,
        ),
      );
      if (left && right) return { join, left, right };
    }
    const side = model.type === "right_outer" ? "right" : "left";
    const name = whole[side]?.column.name.toLowerCase();
    // The key need not be among the columns that the part selects.
    const keysIn = (plan: Plan): Attribute[] => outputOf(plan).filter((column) => column.name.toLowerCase() === name);
    let rows = input;
    while (rows.kind === "project" && ends.kind !== "join" && keysIn(rows).length === 0) rows = rows.child;
    const around = alike(rows, keysIn(rows), side);
    return around && around.tests.length > 0 ? { [side]: around } : undefined;
  });
  return parts.every((part) => part !== undefined) ? parts : undefined;
}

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

/** The tests that every part makes. The rows that these drop are left out on purpose. */
function commonTests(shares: readonly PartSide[]): Expr[] {
  const keys = shares.map(({ tests }) => new Set(tests.map(exprKey)));
  return shares[0]?.tests.filter((test) => keys.every((own) => own.has(exprKey(test)))) ?? [];
}

type Miscount = Pick<SplitFault, "kind" | "key" | "side">;

function miscount(parts: readonly Part[], join: Join, nullSafe: boolean): Miscount | undefined {
  const shares = (side: Side): PartSide[] => parts.flatMap((part) => part[side] ?? []);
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

/** Checks parts that are joined separately and then unioned. */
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

/** Checks a side that is cut into parts, as for a salt on hot keys only, and unioned again before the join. */
function faultBeneath(join: Join, equality: KeyEquality, side: Side): SplitFault | undefined {
  const shares = lineageOf(join[side], [equality[side]]).map(partSideOf);
  const [first, second] = shares;
  if (!first || !second || shares.some((share) => share?.identity !== first.identity || share.tests.length === 0))
    return undefined;
  const parts = shares.map((share) => ({ [side]: share, join }));
  const kept = keepsUnmatched(join, side) ? (side === "left" ? "left_outer" : "right_outer") : "inner";
  const found = miscount(parts, { ...join, type: kept }, equality.nullSafe);
  return found?.kind === "loses" ? { ...found, side, of: first, joins: [join], union: undefined } : undefined;
}

/** The outermost union that each operator is an input of. */
const unionsIn = memoize((root: Plan): ReadonlyMap<Plan, Union> => {
  const unions = new Map<Plan, Union>();
  for (const plan of operatorsOfAction(root))
    if (plan.kind === "union") for (const { ends } of inputsOf(plan)) unions.set(ends, plan);
  return unions;
});

const isDeduplicated = (root: Plan, union: Union): boolean =>
  operatorsOfAction(root).some((plan) => plan.kind === "distinct" && plan.child === union);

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
