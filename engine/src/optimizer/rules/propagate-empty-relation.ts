import { phrase } from "../../base";
import {
  type Expr,
  type Filter,
  isCall,
  type Join,
  literal,
  outputOf,
  type Plan,
  passed,
  type Side,
  splitAt,
} from "../../logical";
import { constraintsOn, factAbout } from "../constraints";
import { columnsRead, isLiteral, keyOf } from "../expressions";
import type { JoinNotes } from "../join-notes";
import { isInnerLike } from "../join-types";
import { emptyLike, filtered, withBranches } from "../rewriting";

const isEmpty = (plan: Plan): boolean => plan.kind === "local" && plan.source === "values" && plan.rowCount === 0;

function padded(join: Join, kept: Side): Plan {
  const present = new Set(outputOf(join[kept]));
  const columns = outputOf(join).map((attribute) =>
    present.has(attribute) ? passed(attribute) : { attribute, expr: literal(null, attribute.type) },
  );
  return { kind: "project", child: join[kept], columns, origin: join.origin };
}

function withoutJoin(join: Join): Plan | undefined {
  const { type } = join;
  const [left, right] = [isEmpty(join.left), isEmpty(join.right)];
  if (
    !left &&
    !right &&
    (type === "full_outer" || !(isLiteral(join.condition, false) || isLiteral(join.condition, null)))
  )
    return undefined;
  if (type === "existence") return undefined;
  if (isInnerLike(type) || type === "left_semi") return emptyLike(join);
  const kept = type === "right_outer" || (type === "full_outer" && left) ? "right" : "left";
  if (isEmpty(join[kept])) return emptyLike(join);
  return type === "left_anti" ? join.left : padded(join, kept);
}

function holdsIn(input: Plan, test: Expr): boolean {
  const [column, ...others] = columnsRead(test);
  if (!column || others.length > 0) return false;
  const { notNull, facts } = constraintsOn(input, column);
  if (isCall(test, "isnotnull") && test.args[0]?.kind === "attribute") return notNull;
  return facts.some((fact) => keyOf(factAbout(fact, column)) === keyOf(test));
}

const STOPS_FILTERS = new Set<Plan["kind"]>(["sample", "limit", "project"]);

/** A filter that cannot go further down loses the tests that its input has passed already. */
function withoutKnownTests(filter: Filter): Plan {
  const parts = splitAt("and", filter.condition);
  const open = parts.filter((part) => !holdsIn(filter.child, part));
  return open.length === parts.length ? filter : filtered(filter.child, open, filter.origin);
}

/** `PruneFilters` and `LIMIT 0`, which are where empty inputs come from. */
export function pruneFilters(plan: Plan): Plan {
  if (plan.kind === "filter" && plan.condition.kind === "literal")
    return plan.condition.value === true ? plan.child : emptyLike(plan);
  if (plan.kind === "filter" && STOPS_FILTERS.has(plan.child.kind)) return withoutKnownTests(plan);
  return plan.kind === "limit" && plan.count === 0 ? emptyLike(plan) : plan;
}

/** Spark runs this before and after the rounds, so their rules draw nothing from a join that it removes late. */
export function propagateEmptyRelation(plan: Plan, notes: JoinNotes): Plan {
  if (plan.kind === "union")
    return withBranches(
      plan,
      plan.children.filter((child) => !isEmpty(child)),
    );
  if (plan.kind === "join") {
    const result = withoutJoin(plan);
    if (result) notes.removed(plan, phrase`Spark removes this join: it can tell that no rows match`);
    return result ?? plan;
  }
  if (!("child" in plan) || plan.kind === "cache" || (plan.kind === "aggregate" && plan.groupBy.length === 0))
    return plan;
  return isEmpty(plan.child) ? emptyLike(plan) : plan;
}
