import { memoize } from "../base";
import {
  childrenOf,
  type Expr,
  expressionsOf,
  isLeaf,
  keepsColumns,
  listsColumns,
  type NamedExpression,
  operatorsOf,
  outputOf,
  type Plan,
  type Project,
  referencesOf,
  subqueriesOf,
} from "../logical";

/** `read`: the result depends on it. `named`: the code would not resolve without it, though Spark may prune it. */
export type Use = "read" | "named";

/** A projection that passes on less of its input than this lists its columns, where `drop` and `*` do not. */
const LISTING_SHARE = 0.75;

const isRest = ({ type }: Expr): boolean => type.kind === "rest";

const keepsName = ({ attribute, expr }: NamedExpression): boolean =>
  expr.kind === "attribute" && expr.name === attribute.name;

function neededByProject(plan: Project, used: ReadonlySet<number>, use: Use): readonly Expr[] {
  const lists = plan.origin !== plan.child.origin || plan.child.kind !== "join";
  const input = outputOf(plan.child);
  const closes = input.some(isRest) && !outputOf(plan).some(isRest);
  const isListing = closes || (lists && plan.columns.length < LISTING_SHARE * input.length);
  const matters = (named: NamedExpression): boolean =>
    used.has(named.attribute.id) || (use === "named" && (isListing || !keepsName(named)));
  return plan.columns.filter(matters).map(({ expr }) => expr);
}

function neededOfInput(plan: Plan, used: ReadonlySet<number>, use: Use): readonly Expr[] {
  if (isLeaf(plan) || keepsColumns(plan)) return expressionsOf(plan);
  switch (plan.kind) {
    case "project":
      return neededByProject(plan, used, use);
    case "union":
      // A union's inputs must agree in all their columns, whichever are read later.
      if (use === "named") return plan.children.flatMap(outputOf);
      return plan.children.flatMap((child) =>
        outputOf(child).filter((_, index) => used.has(plan.columns[index]?.id ?? 0)),
      );
    case "opaque":
    case "set-operation":
      return childrenOf(plan).flatMap(outputOf);
    case "aggregate":
    case "expand":
    case "eval-python":
    case "window":
    case "generate":
    case "join":
      return expressionsOf(plan);
  }
}

function findUses(root: Plan, use: Use): Map<Plan, Set<number>> {
  const uses = new Map<Plan, Set<number>>();
  const need = (plan: Plan, ids: Iterable<number>): void => {
    const used = uses.get(plan) ?? new Set();
    uses.set(plan, used);
    for (const id of ids) used.add(id);
  };
  const needAll = (plan: Plan): void =>
    need(
      plan,
      outputOf(plan).map(({ id }) => id),
    );
  needAll(root);
  for (const plan of operatorsOf(root).reverse()) {
    const used = uses.get(plan) ?? new Set();
    const read = neededOfInput(plan, used, use).flatMap((expr) => referencesOf(expr).map(({ id }) => id));
    const passes = !listsColumns(plan);
    const wanted = new Set(passes ? [...used, ...read] : read);
    for (const child of childrenOf(plan))
      need(
        child,
        outputOf(child).flatMap(({ id }) => (wanted.has(id) ? id : [])),
      );
    // Where several schemas are open, the projection that lines an input up passes on only one of them.
    if (use === "named" && (plan.kind === "union" || plan.kind === "set-operation"))
      for (const child of childrenOf(plan)) if (child.kind === "project") needAll(child.child);
    for (const subquery of subqueriesOf(plan)) needAll(subquery.plan);
  }
  return uses;
}

const usesIn = {
  read: memoize((root: Plan) => findUses(root, "read")),
  named: memoize((root: Plan) => findUses(root, "named")),
};

/** The ids of an operator's columns that the operators above it use. */
export const columnsUsedAbove = (root: Plan, plan: Plan, use: Use): ReadonlySet<number> =>
  usesIn[use](root).get(plan) ?? new Set();
