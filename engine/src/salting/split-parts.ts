import {
  type Attribute,
  allOf,
  type Expr,
  isUnary,
  type Join,
  type NamedExpression,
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
import { isKept, type KeyEquality, keepsUnmatched, keyEqualities, sideRead } from "./key-equalities";
import { type Branch, lineageOf, sourceName } from "./lineage";
import { overKey, withoutCasts } from "./probes";

/** A key column where it starts. */
export interface KeySource {
  readonly column: Attribute;
  readonly source: Plan | undefined;
}

/** The rows of one side that one part takes. */
export interface Share extends KeySource {
  /** Equal for the same rows before the key is tested. */
  readonly identity: string;
  readonly tests: readonly Expr[];
}

/** One input of the union: a join, or rows that go around it. */
export type Part = { readonly [side in Side]?: Share } & { readonly join?: Join };

export function shareOf(route: Branch | undefined): Share | undefined {
  const column = route?.exprs[0] && withoutCasts(route.exprs[0]);
  if (!route || column?.kind !== "attribute") return undefined;
  const source = route.sources.get(column.id);
  const tests = route.filters.map((test) => overKey(test, column));
  return { column, source, identity: [sourceName(route, column), ...route.narrowing].join("\n"), tests };
}

function soleShare(plan: Plan, key: Expr): Share | undefined {
  const [route, ...more] = lineageOf(plan, [key]);
  return more.length === 0 ? shareOf(route) : undefined;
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

const inputsByUnion = new WeakMap<Union, readonly UnionInput[]>();

/** With those of the unions under it. It stops one past `MAX_PARTS`, since a frame unioned with itself doubles them. */
export function inputsOf(union: Union): readonly UnionInput[] {
  const inputs = inputsByUnion.get(union) ?? findInputs(union).slice(0, MAX_PARTS + 1);
  inputsByUnion.set(union, inputs);
  return inputs;
}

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
  const own = SIDES.some((side) => isKept(join, side))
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

export function partsOf(union: Union, written: Join, equality: KeyEquality): Part[] | undefined {
  const inputs = inputsOf(union);
  if (inputs.length > MAX_PARTS) return undefined;
  const model = withTestsOnSides(written, inputs.find(({ ends }) => ends === written)?.filters ?? []);
  if (!model) return undefined;
  const whole = { left: soleShare(model.left, equality.left), right: soleShare(model.right, equality.right) };
  const alike = (plan: Plan, keys: readonly Expr[], side: Side): Share | undefined =>
    keys.map((key) => soleShare(plan, key)).find((share) => share && share.identity === whole[side]?.identity);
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
