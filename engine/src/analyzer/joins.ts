import type { Origin } from "../base";
import type { Join, JoinType, WrittenJoin } from "../logical";
import { allOf, type Expr, isCall, mapOperands } from "../logical";
import { closedInput, type Frame, type FrameColumn, frameColumn, isOpen, passingInput } from "./frame";
import { findVisible, unknownOver } from "./names";
import { type Projected, projection, withFreshIds } from "./projection";
import { correlatedTo, resolve } from "./resolve";
import { typedCall } from "./typing/typed-call";
import { nameTerm, type Term } from "./unresolved";

export type JoinOn =
  | { readonly kind: "condition"; readonly condition: Term }
  | { readonly kind: "using"; readonly names: readonly string[] }
  | { readonly kind: "natural" }
  /** An equi-join, most likely, on keys that cannot all be told. `names` are the ones that can. */
  | { readonly kind: "unknown"; readonly names?: readonly string[] };

export interface JoinOptions extends Pick<Join, "neverCopied" | "assumption"> {
  readonly type: JoinType;
  readonly typeUnknown?: boolean;
  readonly on?: JoinOn;
  readonly form?: WrittenJoin["form"];
  readonly inSql?: boolean;
}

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

const keepsRightColumns = (type: JoinType): boolean => type !== "left_semi" && type !== "left_anti";

/** Whether the open schema of `frame` could bring up a column that `other` has already taken from the same source. */
function mayAlsoHave(frame: Frame, other: Frame): boolean {
  const schemas = frame.columns.flatMap(({ open }) => open ?? []);
  if (schemas.length === 0) return false;
  const names = new Set(other.columns.map(({ attribute }) => attribute.name.toLowerCase()));
  return schemas.some(({ seen }) => [...seen.keys()].some((name) => names.has(name)));
}

function distinctFrom(left: Frame, right: Frame, origin: Origin): Frame {
  const ids = new Set(left.columns.map(({ attribute }) => attribute.id));
  const overlaps =
    right.columns.some(({ attribute }) => ids.has(attribute.id)) ||
    mayAlsoHave(left, right) ||
    mayAlsoHave(right, left);
  return overlaps ? withFreshIds(right, origin) : right;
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

export function join(left: Frame, written: Frame, options: JoinOptions, origin: Origin): Frame {
  const { session } = left;
  const { type, typeUnknown, on, form = "join", neverCopied, assumption } = options;
  const right = distinctFrom(left, written, origin);
  const equal = (a: Expr, b: Expr): Expr => typedCall("=", [a, b], session.dialect);
  const bothSides = { columns: [...left.columns, ...right.columns], inputs: [passingInput(left), passingInput(right)] };

  const using = on?.kind === "using" ? on.names : on?.kind === "natural" ? sharedNames(left, right) : undefined;
  const keys = using?.map((name) => ({
    name,
    left: resolve(left, nameTerm(name)),
    right: resolve(right, nameTerm(name)),
  }));
  const readCondition = (): Expr | undefined => {
    if (keys) return allOf(keys.map((key) => equal(key.left, key.right)));
    if (on?.kind === "condition") return acrossSides(resolve({ ...left, ...bothSides }, on.condition), left, right);
    if (!on) return undefined;
    const names = (on.kind === "unknown" && on.names) || [];
    return allOf([
      equal(unknownOver("unknown keys", left.columns), unknownOver("unknown keys", right.columns)),
      ...names.map((name) => equal(resolve(left, nameTerm(name)), resolve(right, nameTerm(name)))),
    ]);
  };
  const condition = readCondition();
  for (const column of session.listedTables.compared(condition))
    session.facts.failures.push({ kind: "one-sided-column", column, origin });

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
    neverCopied,
    assumption,
    origin,
  };
  const joined = keepsRightColumns(type)
    ? session.frame(plan, bothSides.columns, bothSides.inputs)
    : session.frame(plan, left.columns, [passingInput(left), closedInput(right)]);
  return keys ? mergeKeys(joined, keys, type, origin) : joined;
}

/** A join whose right side may read the columns of the left. */
export function lateralJoin(left: Frame, buildRight: () => Frame, options: JoinOptions, origin: Origin): Frame {
  return join(left, correlatedTo(left, buildRight).frame, { ...options, form: "lateral" }, origin);
}
