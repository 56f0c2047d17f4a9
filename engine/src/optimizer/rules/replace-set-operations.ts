import { code, phrase, sameItems } from "../../base";
import {
  allOf,
  type Call,
  type Expr,
  exprKey,
  type Join,
  literal,
  newAttribute,
  outputOf,
  type Plan,
  passed,
  predicate,
  type SetOperation,
} from "../../logical";
import { BIGINT, BOOLEAN } from "../../spark";
import {
  allDeterministic,
  columnsRead,
  definitionsOf,
  hasSubquery,
  keyOf,
  pairedUp,
  replaceParts,
  substitute,
} from "../expressions";
import { defined, extended, filtered, projected } from "../rewriting";
import { type OptimizerContext, operatorRule } from "../rule";

function asJoin({ left, right, operation, origin }: SetOperation): Join {
  const others = outputOf(right);
  const condition = allOf(outputOf(left).map((column, index) => predicate("<=>", column, others[index] ?? column)));
  return { kind: "join", type: operation === "intersect" ? "left_semi" : "left_anti", left, right, condition, origin };
}

const count = (name: string, ...args: Expr[]): Call => ({ kind: "call", name, args, type: BIGINT });

/** `RewriteExceptAll` and `RewriteIntersectAll`: marks each side's rows, counts the marks of each row, and repeats it. */
function byCounting({ left, right, operation, origin }: SetOperation): Plan {
  const keys = outputOf(left);
  const [yes, no] = [literal(true), literal(null, BOOLEAN)];
  const [ofLeft, ofRight] =
    operation === "except"
      ? [[literal(1n, BIGINT)], [literal(-1n, BIGINT)]]
      : [
          [yes, no],
          [no, yes],
        ];
  const marked = (side: Plan, values: readonly Expr[]): Plan =>
    extended(
      side,
      values.map((value) => defined("mark", value)),
    );
  const marks = ofLeft.map(({ type }) => newAttribute("mark", type));
  const union: Plan = {
    kind: "union",
    children: [marked(left, ofLeft), marked(right, ofRight)],
    columns: [...keys, ...marks],
    origin,
  };
  const totals = marks.map((mark) => defined("total", count(operation === "except" ? "sum" : "count", mark)));
  const counted: Plan = {
    kind: "aggregate",
    child: union,
    groupBy: keys,
    groupingSets: undefined,
    columns: [...keys.map(passed), ...totals],
    origin,
  };
  const present = filtered(
    counted,
    totals.map(({ attribute }) => predicate(">", attribute, literal(0n, BIGINT))),
  );
  const copies = defined("copies", count("least", ...totals.map(({ attribute }) => attribute)));
  const generator = count("replicate_rows", copies.attribute, ...keys);
  const added = keys.map(({ name, type }) => newAttribute(name, type));
  return projected(
    { kind: "generate", child: extended(present, [copies]), generator, outer: false, added, origin },
    keys,
  );
}

/** Projections and filters of one source, restated in that source's columns. */
interface Selection {
  readonly source: Plan;
  readonly columns: readonly Expr[];
  readonly conditions: readonly Expr[];
}

const MAX_SELECTION_DEPTH = 8;

function selectionOf(top: Plan): Selection {
  let selection: Selection = { source: top, columns: outputOf(top), conditions: [] };
  for (let depth = 0; depth < MAX_SELECTION_DEPTH; depth++) {
    const { source, columns, conditions } = selection;
    if (source.kind === "filter")
      selection = { source: source.child, columns, conditions: [...conditions, source.condition] };
    if (source.kind !== "project" || !allDeterministic(source.columns)) continue;
    const restate = (expr: Expr): Expr => substitute(expr, definitionsOf(source.columns));
    selection = { source: source.child, columns: columns.map(restate), conditions: conditions.map(restate) };
  }
  return selection;
}

const sameSource = (a: Plan, b: Plan): boolean =>
  a === b ||
  (a.kind === "scan" &&
    b.kind === "scan" &&
    a.table === b.table &&
    sameItems(
      a.columns.map(({ name }) => name),
      b.columns.map(({ name }) => name),
    ));

/** `ReplaceExceptWithFilter`: where the right side is a filter of the left's own source, its opposite will do. */
function byFiltering({ left, right, origin }: SetOperation): Plan | undefined {
  const [kept, dropped] = [selectionOf(left), selectionOf(right)];
  const condition = allOf(dropped.conditions);
  if (!condition || hasSubquery(condition) || !sameSource(kept.source, dropped.source)) return undefined;
  const names = pairedUp(outputOf(dropped.source), outputOf(kept.source));
  if (
    !sameItems(
      dropped.columns.map((expr) => exprKey(substitute(expr, names))),
      kept.columns.map(keyOf),
    )
  )
    return undefined;
  const selected = new Map(dropped.columns.map((expr, index) => [keyOf(expr), outputOf(left)[index]]));
  if (!columnsRead(condition).every((column) => selected.has(keyOf(column)))) return undefined;
  const restated = replaceParts(condition, (part) =>
    part.kind === "attribute" ? selected.get(keyOf(part)) : undefined,
  );
  return filtered(left, [predicate("not", predicate("coalesce", restated, literal(false)))], origin);
}

function replaced(plan: SetOperation, { notes }: OptimizerContext): Plan {
  const join = asJoin(plan);
  const name = code(`${plan.operation.toUpperCase()}${plan.all ? " ALL" : ""}`);
  if (plan.all) {
    notes.removed(join, phrase`Spark runs ${name} as a union and an aggregate, with no join`);
    return byCounting(plan);
  }
  const filter = plan.operation === "except" ? byFiltering(plan) : undefined;
  if (filter) notes.removed(join, phrase`Both sides of this ${name} read the same rows, so Spark runs it as a filter`);
  else notes.note(plan.origin, phrase`Spark runs ${name} as a join on every column`);
  return { kind: "distinct", child: filter ?? join, keys: outputOf(plan), origin: plan.origin };
}

/**
 * Stands for Spark's batch "Replace Operators". `INTERSECT` and `EXCEPT` become a semi or anti join with `<=>` on every
 * column, and then `DISTINCT`. With `ALL` they become a union and an aggregate.
 *
 *     Intersect                 Deduplicate [a]
 *     :- Relation t[a]    =>    +- Join LeftSemi, (a <=> c)
 *     +- Relation u[c]
 */
export const replaceSetOperations = operatorRule({
  name: "ReplaceSetOperations",
  on: ["set-operation"],
  needs: ["set-operation"],
  apply: replaced,
});
