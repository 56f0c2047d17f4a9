// Reads the text that `explain()`, SQL's `EXPLAIN` or the Spark UI gives, in any mode.
import { type Execution, executedJoins, type SparkRun, UnreadableRun } from "../../runs";
import type { DrawnNode, DrawnTree } from "./drawn-tree";
import { planOf } from "./operators";
import { pastedLines, SECTION } from "./pasted-lines";
import { graphOf } from "./pasted-nodes";
import { type PastedPlan, plansIn } from "./pasted-sections";

const CODEGEN = /Found (\d+) WholeStageCodegen subtrees/;
const DRAWN_OPERATOR =
  /[+:]-\s(?:[*^](?:\(\d+\))?\s?|')?\w{0,30}(?:Exchange|Join|Scan|Aggregate|Range|Relation|SubqueryAlias)\b/;

/** A quick look, for which the start of a file is enough. */
export const looksLikePlan = (text: string): boolean =>
  SECTION.test(text.replaceAll(/\u00A0|&nbsp;/g, " ")) || CODEGEN.test(text) || DRAWN_OPERATOR.test(text);

const treesOf = ({ trees, apart }: PastedPlan): DrawnTree[] => [...trees, ...apart.map(({ tree }) => tree)];
const nodesOf = (plan: PastedPlan): DrawnNode[] => treesOf(plan).flatMap(({ nodes }) => nodes);

/** With no AQE the plan is final from the start. The codegen mode prints only what has been planned for good. */
function isFinal({ trees, details, isCodegen }: PastedPlan): boolean {
  const nodes = trees[0]?.nodes ?? [];
  // One further in belongs to a cache or a subquery.
  let top = nodes[0];
  while (top && top.name.base !== "AdaptiveSparkPlan") top = top.children[0];
  if (!top || isCodegen) return true;
  return top.isFinal ?? (details.get(top.id ?? "")?.fields.Arguments ?? top.text).includes("isFinalPlan=true");
}

function executionOf(pasted: PastedPlan, id: number): Execution {
  const { plan } = planOf(graphOf(pasted, "last"));
  const initialPlan = nodesOf(pasted).some(({ initial }) => initial) ? planOf(graphOf(pasted, "initial")).plan : plan;
  return {
    id,
    parent: undefined,
    status: undefined,
    seconds: undefined,
    call: undefined,
    conf: new Map(),
    initialPlan,
    plan,
    isFinal: isFinal(pasted),
    joins: executedJoins(plan, initialPlan),
    stages: [],
    failure: undefined,
  };
}

const isCutShort = (plan: PastedPlan): boolean =>
  treesOf(plan).some(({ isWhole }) => !isWhole) ||
  nodesOf(plan).some(({ id }) => id !== undefined && id !== "unknown" && !plan.details.has(id));

const hasOnlyLogicalQuery = ({ trees: [tree] }: PastedPlan): boolean =>
  tree?.root.name.kind === "write" && tree.root.children.length === 0 && tree.root.inner.length > 0;

function notesOn(plans: readonly PastedPlan[], executions: readonly Execution[]): string[] {
  const operators = executions.flatMap(({ plan }) => plan?.operators ?? []);
  const notes: readonly (readonly [boolean, string])[] = [
    [plans.some(isCutShort), "The plan is cut short, or lines of it are missing. Only what it shows for sure is read."],
    [plans.some(({ isCodegen }) => isCodegen), "The codegen mode leaves out the operators above its last stage."],
    [
      plans.some(hasOnlyLogicalQuery),
      "Spark prints no physical plan for this command's query. Explain the query itself.",
    ],
    [
      operators.some(({ metrics }) => metrics.dataBytes !== undefined),
      "A plan's row counts are rounded to three digits.",
    ],
  ];
  return notes.flatMap(([applies, note]) => (applies ? note : []));
}

function whyNoPlan(text: string): string {
  if (CODEGEN.test(text)) return 'The codegen mode prints no plan until the query has run. Use explain("formatted").';
  return text.includes("== Physical Plan")
    ? "No query follows the plan's heading. With show(), pass truncate=False."
    : "It has no physical plan, which explain() prints last, after any logical ones.";
}

/** Gives nothing for a text with no trace of a plan. Throws `UnreadableRun` for one with no physical plan. */
export function readPastedPlan(text: string): SparkRun | undefined {
  if (!looksLikePlan(text)) return undefined;
  const plans = plansIn(pastedLines(text));
  if (plans.length === 0) throw new UnreadableRun(whyNoPlan(text));
  const executions = plans.map(executionOf);
  const isPhoton = plans.some((plan) => nodesOf(plan).some(({ name }) => name.shown.startsWith("Photon")));
  return {
    source: "plan",
    spark: undefined,
    platform: isPhoton ? "databricks" : undefined,
    date: undefined,
    seconds: undefined,
    hasEnded: false,
    conf: new Map(),
    cores: undefined,
    executions,
    notes: notesOn(plans, executions),
  };
}
