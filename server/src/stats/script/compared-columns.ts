// The columns of its tables that an operator matches or orders.
import { hasHole, sameName } from "@joinlens/engine/base";
import type { Lineage, TableColumn } from "@joinlens/engine/lineage";
import {
  type Expr,
  isCall,
  operandsOf,
  outputOf,
  type Plan,
  type Scan,
  splitAt,
  subqueriesOf,
} from "@joinlens/engine/logical";

type Pair = readonly [Expr, Expr];

const zipped = (left: readonly Expr[], right: readonly Expr[]): Pair[] =>
  left.flatMap((expr, index): Pair[] => (right[index] ? [[expr, right[index]]] : []));

/** The expressions that an operator matches against each other. A comma join's are in a filter. */
export function matchedIn(plan: Plan): Pair[] {
  if (plan.kind === "set-operation") return zipped(outputOf(plan.left), outputOf(plan.right));
  const pairs = subqueriesOf(plan).flatMap((subquery) => zipped(subquery.values, outputOf(subquery.plan)));
  const pending = (plan.kind === "join" || plan.kind === "filter") && plan.condition ? [plan.condition] : [];
  for (let expr = pending.pop(); expr; expr = pending.pop()) {
    if (isCall(expr, "=") || isCall(expr, "<=>")) pairs.push(...zipped(expr.args, expr.args.slice(1)));
    else if (isCall(expr, "and") || isCall(expr, "or") || isCall(expr, "not"))
      pending.push(...operandsOf(expr).toReversed());
  }
  return pairs;
}

export function addName(names: string[], name: string | undefined): void {
  // `${…}` stands for a name that the code does not spell out.
  if (name !== undefined && !hasHole(name) && !names.some((other) => sameName(other, name))) names.push(name);
}

/** One key for each table and each other table that it is matched with. */
export function keysOf(pairs: readonly Pair[], lineage: Lineage): [Scan, string[]][] {
  const keys = new Map<Scan, Map<Scan | undefined, string[]>>();
  const add = (own: readonly TableColumn[], other: readonly TableColumn[]): void => {
    for (const { scan, name } of own) {
      const byPartner = keys.get(scan) ?? new Map<Scan | undefined, string[]>();
      const key = byPartner.get(other[0]?.scan) ?? [];
      keys.set(scan, byPartner.set(other[0]?.scan, key));
      addName(key, name);
    }
  };
  for (const [left, right] of pairs) {
    if (isConstant(left) || isConstant(right)) continue;
    add(lineage.of(left), lineage.of(right));
    add(lineage.of(right), lineage.of(left));
  }
  return [...keys].flatMap(([scan, byPartner]) => [...byPartner.values()].map((key): [Scan, string[]] => [scan, key]));
}

/** Its condition relates two tables by more than equal keys, as a range does. */
export function comparesPairs(plan: Plan, lineage: Lineage): boolean {
  const tests =
    (plan.kind === "join" || plan.kind === "filter") && plan.condition ? splitAt("and", plan.condition) : [];
  const readsTwo = (test: Expr): boolean => new Set(lineage.of(test).map(({ scan }) => scan)).size > 1;
  return tests.some((test) => !isCall(test, "=") && !isCall(test, "<=>") && readsTwo(test));
}

const isConstant = (expr: Expr): boolean => expr.kind !== "attribute" && operandsOf(expr).every(isConstant);

const NEEDS_NO_RANGE = new Set(["and", "or", "not", "=", "<=>", "in", "isnull", "isnotnull"]);

/** The columns that a condition orders or computes with. A test for equality needs only their distinct counts. */
export function rangedIn(condition: Expr, lineage: Lineage): TableColumn[] {
  const columns: TableColumn[] = [];
  const pending = [condition];
  for (let expr = pending.pop(); expr; expr = pending.pop()) {
    if (expr.kind === "call" && NEEDS_NO_RANGE.has(expr.name)) for (const arg of expr.args) pending.push(arg);
    else if (!lineage.isStored(expr)) columns.push(...lineage.of(expr));
  }
  return columns.reverse();
}
