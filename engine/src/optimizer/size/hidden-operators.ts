import {
  type Aggregate,
  type Attribute,
  type Expr,
  expressionsOf,
  type Filter,
  isAggregateCall,
  literal,
  type NamedExpression,
  outputOf,
  type Project,
  passed,
  referencesOf,
} from "../../logical";
import { BIGINT, INT } from "../../spark";
import { isUniqueOn } from "../distinct-keys";
import { isPythonUdf, keyOf, partsOf, readsColumns, withoutRepeats } from "../expressions";
import { defined } from "../rewriting";

/**
 * An operator that Spark's plan has and ours leaves out, as only its size matters. It scales the size by its columns'
 * width and repeats each row `copies` times. Without `copies` it keeps the size, although the row changes.
 */
export interface HiddenOperator {
  readonly columns: readonly NamedExpression[];
  readonly copies?: number;
}

const asColumn = (expr: Expr): NamedExpression => (expr.kind === "attribute" ? passed(expr) : defined("", expr));
const copied = (expr: Expr): NamedExpression => defined(expr.kind === "attribute" ? expr.name : "", expr);

/** `ExtractPythonUDFs`: the input is cut to the columns that are read, and then gains each UDF's result for free. */
function pythonEvaluation(plan: Project | Aggregate | Filter): HiddenOperator[] {
  const exprs = expressionsOf(plan).filter(({ kind }) => kind !== "attribute");
  const udfs = withoutRepeats(partsOf(exprs, isPythonUdf));
  if (udfs.length === 0) return [];
  const read: readonly Attribute[] = plan.kind === "filter" ? outputOf(plan) : referencesOf(...expressionsOf(plan));
  return [{ columns: read.map(passed), copies: 1 }, { columns: [...read.map(passed), ...udfs.map(asColumn)] }];
}

/** `Expand` repeats each row for each grouping set. */
export function groupingSets({ groupBy, groupingSets: sets, columns }: Aggregate): HiddenOperator[] {
  if (!sets) return [];
  const inputs = referencesOf(
    ...partsOf(
      columns.map(({ expr }) => expr),
      (part) => isAggregateCall(part) && !keyOf(part).startsWith("grouping"),
    ),
  );
  const row = [...inputs.map(passed), ...groupBy.map(copied)];
  const id = defined("grouping_id", literal(0n, BIGINT));
  return [
    { columns: row, copies: 1 },
    { columns: [...row.map(({ attribute }) => passed(attribute)), id], copies: sets.length },
  ];
}

/** `RewriteDistinctAggregates` repeats each row for each different `DISTINCT` input, and once for the other aggregates. */
function severalDistinct({ child, groupBy, groupingSets: sets, columns }: Aggregate): HiddenOperator[] {
  const calls = withoutRepeats(
    partsOf(
      columns.map(({ expr }) => expr),
      isAggregateCall,
    ),
  ).filter((call) => call.kind === "call");
  // `EliminateDistinct` drops the word where repeats do not matter, or where there are none.
  const distinct = calls.filter(
    ({ distinct, name, args }) =>
      distinct && !/^(min|max|collect_set)$/.test(name) && (sets || !isUniqueOn(child, args)),
  );
  const groups = new Set(distinct.map(({ args }) => args.filter(readsColumns).map(keyOf).sort().join()));
  if (groups.size < 2) return [];
  const regular = calls.filter((call) => !distinct.includes(call) && !call.name.startsWith("grouping"));
  const inputsOf = (some: typeof calls): NamedExpression[] =>
    withoutRepeats(some.flatMap(({ args }) => args.filter(readsColumns))).map(copied);
  const ids = [INT, ...(sets ? [BIGINT] : [])].map((type) => defined("gid", literal(0n, type)));
  const keys = [...groupBy.map(asColumn), ...inputsOf(distinct), ...ids];
  return [
    { columns: [...keys, ...inputsOf(regular)], copies: groups.size + Math.sign(regular.length) },
    { columns: [...keys.map(({ attribute }) => passed(attribute)), ...regular.map(asColumn)], copies: 1 },
  ];
}

/** The operators that Spark puts between this one and its input, the lowest first. */
export function hiddenOperators(plan: Project | Aggregate | Filter): HiddenOperator[] {
  const python = pythonEvaluation(plan);
  return plan.kind === "aggregate" ? [...python, ...groupingSets(plan), ...severalDistinct(plan)] : python;
}
