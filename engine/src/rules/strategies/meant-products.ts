// Signs in the code that a join with no key is meant, or has a small side. They count only where the sizes are unknown.
import {
  type Expr,
  isCall,
  type Join,
  operatorsOf,
  outputOf,
  type Plan,
  referencesOf,
  SIDES,
  type Side,
  splitAt,
} from "../../logical";
import type { JoinPrediction } from "../../runtime";
import { keyEqualities, sideRead } from "../../salting";

/** The operators from the top of a plan down to the first that makes new rows. */
function spineOf(plan: Plan): Plan[] {
  const spine = [plan];
  for (const step of spine) {
    const isPassing =
      step.kind === "project" ||
      step.kind === "filter" ||
      step.kind === "alias" ||
      step.kind === "hint" ||
      step.kind === "cache" ||
      step.kind === "sort" ||
      step.kind === "repartition";
    if (isPassing) spine.push(step.child);
  }
  return spine;
}

/** The keys, where a side has one row for each of their values. */
export function groupKeysOf(plan: Plan): readonly Expr[] | undefined {
  const source = spineOf(plan).at(-1);
  if (source?.kind === "aggregate") return source.groupBy;
  return source?.kind === "distinct" ? source.keys : undefined;
}

/** `name = 'a'`, `'a' = lower(name)` or `id IN (1, 2)`. */
function pinsColumn(test: Expr): boolean {
  if (!isCall(test, "=") && !isCall(test, "<=>") && !isCall(test, "in")) return false;
  return test.args.filter((operand) => referencesOf(operand).length > 0).length === 1;
}

const testsOf = ({ condition }: Pick<Join, "condition">): readonly Expr[] => splitAt("and", condition);

const isPinned = (plan: Plan): boolean =>
  spineOf(plan).some((step) => step.kind === "filter" && testsOf(step).some(pinsColumn));

export const relatesSides = (join: Join): boolean =>
  testsOf(join).some((test) => referencesOf(test).length > 0 && sideRead(join, test) === undefined);

/** `JOIN systems s ON s.name = 'HR' AND s.active = 'Y'` gives each row the chosen one. */
const picksRow = (join: Join): boolean => !relatesSides(join) && testsOf(join).some(pinsColumn);

const sourcesOf = (plan: Plan): string =>
  [...new Set(operatorsOf(plan).flatMap((step) => (step.kind === "scan" ? step.table : [])))].sort().join("\n");

/** `a.id <> b.id` or `a.id < b.id`, which only keeps a row from meeting itself, or a pair from coming twice. */
function tellsRowsApart(test: Expr): boolean {
  const compared = isCall(test, "not") ? test.args[0] : test;
  if (compared?.kind !== "call" || !(compared === test ? /^(<>|!=|<|>)$/ : /^=$/).test(compared.name)) return false;
  const [a, b] = compared.args;
  return a?.kind === "attribute" && b?.kind === "attribute" && a.name.toLowerCase() === b.name.toLowerCase();
}

/** A self-join that asks for each pair of different rows is a cross join in all but name. */
function pairsOwnRows(join: Join): boolean {
  const relating = testsOf(join).filter((test) => referencesOf(test).length > 0 && sideRead(join, test) === undefined);
  if (relating.length === 0 || !relating.every(tellsRowsApart) || /semi|anti|existence/.test(join.type)) return false;
  return sourcesOf(join.left) !== "" && sourcesOf(join.left) === sourcesOf(join.right);
}

/** Whether the side has rows of a table, and is not cut down to its groups. */
const hasTableRows = (plan: Plan): boolean =>
  groupKeysOf(plan) === undefined && operatorsOf(plan).some(({ kind }) => kind === "scan");

/** Rows that the driver holds, or the distinct values of one column. */
const isShortList = (plan: Plan): boolean => {
  const [key, ...more] = groupKeysOf(plan) ?? [];
  const isOneColumn = key !== undefined && key.type.kind !== "rest" && more.length === 0 && outputOf(plan).length === 1;
  return isOneColumn || spineOf(plan).at(-1)?.kind === "local";
};

/** How loud to be about a join with no key, whose size is unknown. Nothing where there is nothing to tell its author. */
export function severityWithoutSizes({ written, join }: JoinPrediction): "warning" | "info" | undefined {
  // Spark makes this one from a set operation or a subquery, on columns that could not be read.
  if (!written) return join.condition ? "warning" : undefined;
  // A key that the optimizer has folded away is the same constant on both sides.
  if (picksRow(written) || keyEqualities(written).length > 0 || written.written?.form === "lateral") return undefined;
  const has = (sign: (side: Side) => boolean): boolean => SIDES.some(sign);
  const isExplicit =
    written.type === "cross" ||
    pairsOwnRows(written) ||
    (written.condition !== undefined && referencesOf(written.condition).length === 0) ||
    has((side) => /broadcast|replicate/.test(join.hints?.[side]?.strategy ?? ""));
  if (isExplicit && !relatesSides(written) && isPinned(written.right)) return undefined;
  if (isExplicit) return SIDES.every((side) => hasTableRows(written[side])) ? "info" : undefined;
  // A filter elsewhere may pick a lookup's row, or narrow a large table whose join has lost its condition.
  const mayBeSmall = has((side) => isShortList(written[side]) || (!relatesSides(join) && isPinned(join[side])));
  return mayBeSmall ? "info" : "warning";
}
