import {
  type Attribute,
  type Expand,
  type Expr,
  expressionsOf,
  type Generate,
  type NamedExpression,
  operandsOf,
  outputOf,
  type Plan,
  type Project,
  type Union,
  type Window,
} from "../../logical";
import { outputIds } from "../expressions";
import { isLeftExistence } from "../join-types";
import { projected, updated } from "../rewriting";
import type { OptimizerContext, Rule } from "../rule";
import { passThrough, rewritableInputs, stopAt, type TopDownStep, transformDown, withChildren } from "../transform";
import { collapsed, withoutNoopProject } from "./collapse-project";
import { aliasNestedColumns } from "./nested-columns";

type Ids = ReadonlySet<number>;
/** The ids of the output columns that are read from above. Absent where that is all of them. */
type Required = Ids | undefined;

function idsRead(exprs: readonly Expr[], ids = new Set<number>()): Set<number> {
  for (let index = 0; index < exprs.length; index++) {
    const expr = exprs[index] as Expr;
    if (expr.kind === "attribute") ids.add(expr.id);
    else idsRead(operandsOf(expr), ids);
  }
  return ids;
}

function demandOn(input: Plan, needed: Ids): Required {
  const output = outputOf(input);
  let first = 0;
  while (first < output.length && needed.has((output[first] as Attribute).id)) first++;
  if (first === output.length) return undefined;
  const kept = new Set<number>();
  for (const { id } of output) if (needed.has(id)) kept.add(id);
  return kept;
}

function narrowed(plan: Plan, required: Required): Plan {
  if (!required || outputOf(plan).length === required.size) return plan;
  return collapsed(
    projected(
      plan,
      outputOf(plan).filter(({ id }) => required.has(id)),
    ),
  );
}

/** Each input gives exactly the columns that are asked of it. */
const overNarrowed = (plan: Plan, demands: readonly Required[]): TopDownStep<Ids> => ({
  inputs: rewritableInputs(plan),
  demands,
  build: (inputs) =>
    withChildren(
      plan,
      inputs.map((input, index) => narrowed(input, demands[index])),
    ),
});

function reading(plan: Plan, passedOn?: Ids): TopDownStep<Ids> {
  const needed = idsRead(expressionsOf(plan), new Set(passedOn));
  return overNarrowed(
    plan,
    rewritableInputs(plan).map((input) => demandOn(input, needed)),
  );
}

const keeping = (columns: readonly NamedExpression[], required: Required): readonly NamedExpression[] =>
  !required || columns.every(({ attribute }) => required.has(attribute.id))
    ? columns
    : columns.filter(({ attribute }) => required.has(attribute.id));

function pruneProject(written: Project, required: Required, hasFields: boolean): TopDownStep<Ids> {
  let project = updated(written, { columns: keeping(written.columns, required) });
  if (project.child.kind === "project") project = collapsed(project) as Project;
  if (hasFields) project = aliasNestedColumns(project);
  // No demand changes a scan, or the filter over one.
  const source = project.child.kind === "filter" ? project.child.child : project.child;
  if (source.kind === "scan") return stopAt(withoutNoopProject(project));
  return {
    inputs: [project.child],
    demands: [demandOn(project.child, idsRead(expressionsOf(project)))],
    build: (inputs) => withoutNoopProject(collapsed(withChildren(project, inputs))),
  };
}

function pruneWindow(window: Window, required: Ids): TopDownStep<Ids> {
  const added = keeping(window.added, required);
  if (added.length > 0) return reading(updated(window, { added }), required);
  return { inputs: [window.child], demands: [demandOn(window.child, required)], build: (inputs) => inputs[0] as Plan };
}

function pruneGenerate(generate: Generate, required: Ids): TopDownStep<Ids> {
  const unrequired = new Set([...idsRead([generate.generator])].filter((id) => !required.has(id)));
  const same = unrequired.size === (generate.unrequired?.size ?? 0);
  return reading(same ? generate : { ...generate, unrequired }, required);
}

function prunedExpand(expand: Expand, required: Ids): Expand {
  const kept = <Item>(items: readonly Item[]) =>
    items.filter((_, index) => required.has(expand.columns[index]?.id ?? 0));
  return { ...expand, columns: kept(expand.columns), projections: expand.projections.map(kept) };
}

function pruneUnion(union: Union, required: Ids): TopDownStep<Ids> {
  const kept = (columns: readonly Attribute[]) =>
    columns.filter((_, index) => required.has(union.columns[index]?.id ?? 0));
  const demands = union.children.map((child) => demandOn(child, idsRead(kept(outputOf(child)))));
  return overNarrowed({ ...union, columns: kept(union.columns) }, demands);
}

function prune(plan: Plan, required: Required, hasFields: boolean): TopDownStep<Ids> {
  if (plan.kind === "project") return pruneProject(plan, required, hasFields);
  if (plan.kind === "join") {
    if (required) return reading(plan, required);
    return isLeftExistence(plan.type) ? reading(plan, outputIds(plan)) : passThrough(plan);
  }
  if (plan.kind === "aggregate") {
    const aggregate = updated(plan, { columns: keeping(plan.columns, required) });
    return reading(hasFields ? aliasNestedColumns(aggregate) : aggregate);
  }
  if (plan.kind === "expand") return reading(required ? prunedExpand(plan, required) : plan);
  if (!required) return passThrough(plan);
  switch (plan.kind) {
    case "filter":
      return passThrough(
        plan,
        plan.child.kind === "scan" ? [] : [demandOn(plan.child, idsRead([plan.condition], new Set(required)))],
      );
    case "window":
      return pruneWindow(plan, required);
    case "generate":
      return pruneGenerate(plan, required);
    case "union":
      return pruneUnion(plan, required);
    case "repartition":
      return plan.sharesCte ? passThrough(plan) : reading(plan, required);
    case "eval-python":
    case "distinct":
    case "limit":
    case "sort":
    case "sample":
      return reading(plan, required);
    case "scan":
    case "local":
    case "range":
    case "one-row":
    case "opaque":
    case "alias":
    case "hint":
    case "cache":
    case "write":
    case "set-operation":
      return passThrough(plan);
  }
}

/** `observe` is told what is required of each operator. */
export function pruneColumns(
  root: Plan,
  { budget, mayHold }: OptimizerContext,
  observe?: (plan: Plan, required: Required) => void,
): Plan {
  const hasFields = mayHold(root, "field");
  return transformDown<Ids>(
    root,
    {
      step(plan, required) {
        observe?.(plan, required);
        return prune(plan, required, hasFields);
      },
      same: (a, b) => a.size === b.size && [...a].every((id) => b.has(id)),
      satisfy: (plan) => plan,
    },
    budget,
  );
}

/**
 * Drops every column that nothing above reads, as early as it can. Narrower rows are what makes a join's side small to the
 * planner. A filter reads its input as it comes, so no projection is put beneath one.
 *
 *     Project [a]                     Project [a]
 *     +- Join Inner, (a = c)          +- Join Inner, (a = c)
 *        :- Relation t[a,b]     =>       :- Project [a]
 *        +- Relation u[c]                :  +- Relation t[a,b]
 *                                        +- Relation u[c]
 */
export const columnPruning: Rule = { name: "ColumnPruning", apply: pruneColumns };
