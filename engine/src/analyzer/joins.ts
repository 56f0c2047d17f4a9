import type { Origin } from "../base";
import { listOf } from "../base";
import type { Join, JoinType, WrittenJoin } from "../logical";
import { allOf, type Expr, isCall, keepsRightColumns, mapOperands, UNKNOWN_KEYS } from "../logical";
import { closedInput, Frame, type FrameColumn, frameColumn, isOpen, passingInput } from "./frame";
import { equalitiesIn } from "./listed-tables";
import { findVisible, unknownOver } from "./names";
import { type Projected, projection, withFreshIds } from "./projection";
import { resolve } from "./resolve";
import { typedCall } from "./typing/typed-call";
import { type Unresolved, unresolvedAttribute } from "./unresolved";

const JOIN_TYPES: Readonly<Record<string, JoinType>> = {
  inner: "inner",
  cross: "cross",
  left: "left_outer",
  leftouter: "left_outer",
  right: "right_outer",
  rightouter: "right_outer",
  outer: "full_outer",
  full: "full_outer",
  fullouter: "full_outer",
  semi: "left_semi",
  leftsemi: "left_semi",
  anti: "left_anti",
  leftanti: "left_anti",
};

/** Reads `how=`, as Spark does: in any case, with or without underscores. */
export function parseJoinType(how: string): JoinType | undefined {
  const spelling = how.toLowerCase().replaceAll("_", "");
  return Object.hasOwn(JOIN_TYPES, spelling) ? JOIN_TYPES[spelling] : undefined;
}

/** Whether the open schema of `frame` could bring up a column that `other` has already taken from the same source. */
function mayAlsoHave(frame: Frame, other: Frame): boolean {
  const schemas = frame.columns.flatMap(({ open }) => open ?? []);
  if (schemas.length === 0) return false;
  const names = new Set(other.columns.map(({ attribute }) => attribute.name.toLowerCase()));
  return frame.analyzer.ask((session) =>
    schemas.some((open) => [...open.seenIn(session).keys()].some((name) => names.has(name))),
  );
}

/**
 * The columns of both sides, as a frame that serves only to look up names: its plan is the left side's. As in Spark's
 * `DeduplicateRelations`, the right side gets new ids where they could clash.
 */
export function joinSides({ left, right, origin }: Unresolved<"join-sides">): Frame {
  const ids = new Set(left.columns.map(({ attribute }) => attribute.id));
  const overlaps =
    right.columns.some(({ attribute }) => ids.has(attribute.id)) ||
    mayAlsoHave(left, right) ||
    mayAlsoHave(right, left);
  const distinct = overlaps ? withFreshIds(right, origin) : right;
  const inputs = [passingInput(left), passingInput(distinct)];
  return new Frame(left.analyzer, left.plan, [...left.columns, ...distinct.columns], inputs, false);
}

/** Spark reads `df.k == df.k` in a self-join as the left `k` against the right one. */
function acrossSides(condition: Expr, left: Frame, right: Frame): Expr {
  const [first, second] = isCall(condition, "=") || isCall(condition, "<=>") ? condition.args : [];
  if (
    condition.kind !== "call" ||
    first?.kind !== "attribute" ||
    second?.kind !== "attribute" ||
    first.id !== second.id
  ) {
    return mapOperands(condition, (operand) => acrossSides(operand, left, right));
  }
  const args = [left, right].flatMap((side) => findVisible(side, [first.name], "never")?.expr ?? []);
  return args.length === 2 ? { ...condition, args } : condition;
}

interface UsingKey {
  readonly name: string;
  readonly left: Expr;
  readonly right: Expr;
}

/** The keys first, once each, then the other columns. */
function mergeKeys(joined: Frame, keys: readonly UsingKey[], type: JoinType, origin: Origin): Frame {
  const keyIds = new Set(
    keys.flatMap(({ left, right }) => [left, right]).map((expr) => (expr.kind === "attribute" ? expr.id : 0)),
  );
  const merged = keys.map(({ name, left, right }): Projected => {
    if (type === "full_outer") return { name, expr: typedCall("coalesce", [left, right], joined.session.dialect) };
    const expr = type === "right_outer" ? right : left;
    if (expr.kind !== "attribute") return { name, expr };
    return joined.columns.find(({ attribute }) => attribute.id === expr.id) ?? frameColumn(expr, name);
  });
  return projection(
    joined,
    [...merged, ...joined.columns.filter(({ attribute }) => !keyIds.has(attribute.id))],
    origin,
  );
}

function sharedNames(left: Frame, right: Frame): string[] | undefined {
  if (isOpen(left) || isOpen(right)) return undefined;
  return left.columns.filter(({ key }) => right.columns.some((column) => column.key === key)).map(({ name }) => name);
}

const visible = (columns: readonly FrameColumn[]): WrittenJoin["left"] =>
  columns.map(({ name, qualifier, attribute }) => ({ name, qualifier, attribute }));

export function join({ sides, options, origin }: Unresolved<"join">): Frame {
  const { analyzer } = sides;
  const { dialect } = sides.session;
  const { type, typeUnknown, on, form = "join", neverCopied } = options;
  const assumptions = options.assumption ? [...sides.assumptions, options.assumption] : sides.assumptions;
  const [left, right] = sides.inputs.map((input) => input.frame) as [Frame, Frame];
  const equal = (a: Expr, b: Expr): Expr => typedCall("=", [a, b], dialect);

  const using = on?.kind === "using" ? on.names : on?.kind === "natural" ? sharedNames(left, right) : undefined;
  const keys = using?.map((name) => ({
    name,
    left: resolve(left, unresolvedAttribute(name)),
    right: resolve(right, unresolvedAttribute(name)),
  }));
  const readCondition = (): Expr | undefined => {
    if (keys) return allOf(keys.map((key) => equal(key.left, key.right)));
    if (on?.kind === "condition") return acrossSides(resolve(sides, on.condition), left, right);
    if (!on) return undefined;
    const names = (on.kind === "unknown" && on.names) || [];
    return allOf([
      equal(unknownOver(UNKNOWN_KEYS, left.columns), unknownOver(UNKNOWN_KEYS, right.columns)),
      ...names.map((name) =>
        equal(resolve(left, unresolvedAttribute(name)), resolve(right, unresolvedAttribute(name))),
      ),
    ]);
  };
  const condition = readCondition();
  for (const operands of equalitiesIn(condition, analyzer.columnSources)) {
    analyzer.record(({ listedTables, facts }) => {
      const column = listedTables.compared(operands);
      if (column !== undefined) facts.failures.push({ kind: "one-sided-column", column, origin });
    });
  }

  const source: WrittenJoin = {
    form,
    type,
    typeUnknown,
    inSql: options.inSql,
    using,
    left: visible(left.columns),
    right: visible(right.columns),
  };
  const plan: Join = {
    kind: "join",
    type,
    left: left.plan,
    right: right.plan,
    condition,
    written: source,
    names: options.names,
    neverCopied,
    assumption: assumptions.length > 0 ? listOf(assumptions) : undefined,
    origin,
  };
  const joined = keepsRightColumns(type)
    ? analyzer.frame(plan, sides.columns, sides.inputs)
    : analyzer.frame(plan, left.columns, [passingInput(left), closedInput(right)]);
  return keys ? mergeKeys(joined, keys, type, origin) : joined;
}
