import type { Origin } from "../base";
import { type Expr, exprKey, isAggregateCall, isGeneratorCall, operandsOf, someExpr } from "../logical";
import { type Frame, frameOver } from "./frame";
import { generated } from "./generate";
import { type Projected, projection } from "./projection";
import { resolve } from "./resolve";
import { exprOf, resolveSelectList, type Selected } from "./select-list";
import { type Grouping, isWindowed, Stage } from "./staging";
import type { Term } from "./unresolved";

/** Everything of a `SELECT` after its `FROM` and `WHERE`. A DataFrame's `select` and `agg` use the first fields. */
export interface Query {
  readonly items: readonly Term[];
  /** `all` groups by the items that hold no aggregate. An empty list is an aggregate of the whole input. */
  readonly groupBy?: readonly Term[] | "all";
  /** Indices into `groupBy`. */
  readonly groupingSets?: readonly (readonly number[])[];
  readonly having?: Term;
  readonly qualify?: Term;
  /** Sorts the result, also by what is not selected. After `DISTINCT` or a union, use `sort`. */
  readonly orderBy?: readonly Term[];
}

interface Clauses {
  readonly grouping?: Grouping;
  readonly having?: Expr;
  readonly qualify?: Expr;
  readonly orderBy?: readonly Expr[];
  /** Names that an open schema no longer offers. */
  readonly removed?: readonly string[];
}

type Item = Exclude<Selected, string>;

function aggregates(expr: Expr): boolean {
  const operands =
    expr.kind === "windowed" ? [...operandsOf(expr.call), ...expr.partitionBy, ...expr.orderBy] : operandsOf(expr);
  return isAggregateCall(expr) || operands.some(aggregates);
}

const computedExprs = (items: readonly Selected[]): Expr[] =>
  items.flatMap((item) => (typeof item !== "string" && "expr" in item ? item.expr : []));

function withGenerators(input: Frame, items: readonly Item[], origin: Origin): { frame: Frame; items: Projected[] } {
  let frame = input;
  const flat = items.flatMap((item): Projected | Projected[] => {
    if (!("expr" in item)) return item;
    if (isGeneratorCall(item.expr)) {
      const result = generated(frame, item.expr, { names: item.aliases }, origin);
      frame = result.frame;
      return result.added;
    }
    if (someExpr(item.expr, isGeneratorCall))
      input.session.facts.failures.push({ kind: "nested-generator", column: item.name, origin });
    return item;
  });
  return { frame, items: flat };
}

function filtered(frame: Frame, condition: Expr | undefined, origin: Origin): Frame {
  return condition ? frameOver(frame, { kind: "filter", child: frame.plan, condition, origin }) : frame;
}

/** Sorts above the projection, which carries whatever the keys need. */
function sortedProjection(input: Frame, items: readonly Projected[], clauses: Clauses, origin: Origin): Frame {
  const { orderBy = [], removed } = clauses;
  if (orderBy.length === 0) return projection(input, items, origin, { removed });
  const positions = new Map(items.map((item, index) => [exprKey(exprOf(item)), index]));
  const extra = orderBy.filter((expr) => !positions.has(exprKey(expr))).map((expr) => ({ name: "sort key", expr }));
  for (const [index, { expr }] of extra.entries()) positions.set(exprKey(expr), items.length + index);
  const wide = projection(input, [...items, ...extra], origin, { removed });
  const by = orderBy.flatMap((expr) => wide.columns[positions.get(exprKey(expr)) ?? -1]?.attribute ?? []);
  const sorted = frameOver(wide, { kind: "sort", child: wide.plan, by, global: true, origin });
  return extra.length === 0 ? sorted : projection(sorted, wide.columns.slice(0, items.length), origin);
}

/** Splits a resolved select into Spark's operators: aggregate, `HAVING`, windows, `QUALIFY`, generator, projection, sort. */
export function selectResolved(input: Frame, selected: readonly Selected[], clauses: Clauses, origin: Origin): Frame {
  const exprs = [...computedExprs(selected), ...(clauses.orderBy ?? []), ...(clauses.having ? [clauses.having] : [])];
  const grouping = clauses.grouping ?? (exprs.some(aggregates) ? { groupBy: [], groupingSets: undefined } : undefined);
  const known = selected.filter((item) => item !== "unknown-columns");
  const windowed = exprs.some((expr) => someExpr(expr, isWindowed));
  if (!grouping && !windowed && !clauses.having && !clauses.qualify && known.length === selected.length) {
    const { frame, items } = withGenerators(input, known, origin);
    return sortedProjection(frame, items, clauses, origin);
  }
  const stage = new Stage(input, grouping, origin);
  const staged = selected.map((item): Item => {
    if (item === "unknown-columns") return stage.unknownColumns();
    return "expr" in item ? { ...item, expr: stage.whole(item.expr) } : stage.passOn(item);
  });
  const having = clauses.having && stage.parts(clauses.having);
  const qualify = clauses.qualify && stage.parts(clauses.qualify);
  const orderBy = clauses.orderBy?.map((expr) => stage.whole(expr));
  const kept = filtered(stage.withWindows(filtered(stage.frame(), having, origin)), qualify, origin);
  const { frame, items } = withGenerators(kept, staged, origin);
  return sortedProjection(frame, items, { ...clauses, orderBy }, origin);
}

export function select(input: Frame, query: Query, origin: Origin): Frame {
  const aliases = new Map<string, Expr>();
  const selected = resolveSelectList(input, query.items, aliases);
  const afterColumns = (term: Term): Expr => resolve(input, term, { last: aliases });
  const itemExprs = (): Expr[] => selected.flatMap((item) => (item === "unknown-columns" ? [] : exprOf(item)));
  const groupBy =
    query.groupBy === "all"
      ? itemExprs().filter((expr) => !aggregates(expr) && !someExpr(expr, isWindowed) && expr.kind !== "literal")
      : query.groupBy?.map(afterColumns);
  const clauses: Clauses = {
    grouping: groupBy && { groupBy, groupingSets: query.groupingSets },
    having: query.having && afterColumns(query.having),
    qualify: query.qualify && afterColumns(query.qualify),
    orderBy: query.orderBy?.map((term) =>
      resolve(input, term, term.kind === "name" ? { first: aliases } : { last: aliases }),
    ),
    removed: query.items.flatMap((term) => (term.kind === "star" ? (term.except ?? []) : [])),
  };
  return selectResolved(input, selected, clauses, origin);
}
