// Scores each execution against the actions that it may be: by their plans, and by what Spark recorded of the call.
import { basename } from "node:path";
import { memoize } from "@joinlens/engine/base";
import { positionOf } from "../../../documents/mapping";
import type { CallSite, Execution, SparkRun } from "../../../runs";
import type { Analysis } from "../../report";
import { type Alignment, align, fullScoreOf, unorderedScoreOf } from "./alignment";
import { ActionIndex, type CodeAction, originsIn, withoutCaches } from "./code-actions";
import { type CodeShape, shapeOfCode } from "./code-shape";
import { countThings, type Differences, differencesOf, lacksCaches } from "./differences";
import { MARGIN } from "./evidence";
import { type RunShape, shapeOfRun } from "./run-shape";
import { compareTables, type Likeness } from "./table-names";

export interface Fit {
  readonly action: CodeAction;
  readonly shape: CodeShape;
  readonly alignment: Alignment;
  /** The alignment's, with all other evidence. */
  readonly score: number;
  /** The plans differ in a way that only an edit explains. */
  readonly differs: boolean;
  /** Each has several things that the other lacks, as two queries have and as one edit seldom leaves. */
  readonly diverges: boolean;
  /** Both plans are known in full, and hold the same. */
  readonly isExact: boolean;
  /** They hold the same, but Spark has put the joins in another order, or was set to. */
  readonly isReordered: boolean;
  /** How much of what the code tells of its plan the run bears out, as a share. */
  readonly agreement: number;
  readonly target: Likeness;
  /** Whether the action stands on the line that Spark recorded, if that was for its file and method. */
  readonly isOnLine: boolean | undefined;
}

/** The executions that nothing but their order tells apart. */
export interface Query {
  readonly shape: RunShape;
  readonly call: CallSite | undefined;
  readonly executions: Execution[];
  /** All that were aligned with it, of the files that are still in question. */
  nearest: readonly Fit[];
  /** Those that are still in question. */
  fits: readonly Fit[];
}

const TARGET: Readonly<Record<Likeness, number>> = { same: 4, likely: 3, unknown: 0, other: -6 };
const OTHER_KIND_OF_ACTION = 3;
const SAME_METHOD = 1;
/** The methods under which Spark records an action that writes nothing. */
const READING = /^(?:showString|count|collect\w*|first|head|take|toPandas|isEmpty)$/;

const DIFFERENCE = 0.5;
const DIVERGENT = 2;
/** Where the same operators stand in another order, this share of what that costs is forgiven. */
const REORDERING = 0.7;

type BareQuery = Omit<Query, "nearest" | "fits">;

interface Compared {
  readonly alignment: Alignment;
  readonly score: number;
  readonly differences: Differences;
}

/** An action that an edit has not reached has the same shape as before, and so keeps its alignments. */
const comparedWith = memoize((_: RunShape) => new WeakMap<CodeShape, Compared | undefined>());

function compareShapes(run: RunShape, code: CodeShape): Compared | undefined {
  const alignment = align(run, code);
  if (!alignment) return undefined;
  const reordering = Math.max(0, unorderedScoreOf(run, code) - alignment.score);
  const differences = differencesOf(run, code, alignment.isFill);
  return { alignment, score: alignment.score + REORDERING * reordering, differences };
}

function compare(run: RunShape, code: CodeShape, bySignature: Map<string, Compared | undefined>): Compared | undefined {
  const known = comparedWith(run);
  if (!known.has(code))
    known.set(code, bySignature.has(code.signature) ? bySignature.get(code.signature) : compareShapes(run, code));
  return bySignature.set(code.signature, known.get(code)).get(code.signature);
}

/** The run may have taken another path through the code than the plan follows. */
export const takesOnePath = memoize(({ analysis, root }: CodeAction): boolean =>
  analysis.program.branchings.some(({ taken }) => originsIn(root.plan).has(taken.origin)),
);

function reordersByCost({ simulation }: CodeAction): boolean {
  const { settings } = simulation();
  return settings.get("spark.sql.cbo.enabled") && settings.get("spark.sql.cbo.joinReorder.enabled");
}

const callOf = memoize(({ analysis, root }: CodeAction) => {
  const { span, statement } = analysis.sites.get(root.origin);
  return {
    method: span.unit.text.slice(span.start, span.end),
    file: basename(span.unit.path),
    // Python's versions differ on which line of a statement they report.
    firstLine: positionOf(statement.unit, statement.start).line,
    lastLine: positionOf(statement.unit, statement.end).line,
  };
});

/** With no cache in its way, Spark drops the joins and steps whose columns the query does not use. That is no edit. */
function differencesFrom(run: RunShape, action: CodeAction, { differences }: Compared): Differences {
  const simulation = action.simulation();
  const mayBePruned = differences.added.length > 0 && differences.removed.length === 0;
  if (!mayBePruned || !lacksCaches(run, shapeOfCode(simulation))) return differences;
  const uncached = differencesOf(run, shapeOfCode(withoutCaches(simulation)(action.analysis.catalog)), false);
  return uncached.added.length + uncached.removed.length === 0 ? uncached : differences;
}

function fitOf(
  { shape: run, call, executions }: BareQuery,
  action: CodeAction,
  known: Map<string, Compared | undefined>,
): Fit[] {
  const shape = shapeOfCode(action.simulation());
  const compared = compare(run, shape, known);
  if (!compared) return [];
  const { alignment } = compared;
  const { removed, added } = alignment.isFill ? compared.differences : differencesFrom(run, action, compared);
  const differences = takesOnePath(action) ? 0 : removed.length + added.length;
  const kind = action.root.action;
  const target = compareTables(run.target, action.target);
  const isExact = removed.length + added.length === 0 && target !== "other" && !shape.isPartial && !shape.isOpenEnded;
  const own = callOf(action);
  const isSameMethod = kind !== "none" && call?.method.replace(/String$/, "") === own.method;
  const hasRun = executions[0]?.status !== undefined;
  const hasNotWritten =
    kind === "write" && !run.target && !alignment.isFill && !shape.isOpenEnded && READING.test(call?.method ?? "");
  const isOtherKind = kind === "explain" ? hasRun : hasNotWritten || (kind === "collect" && run.target !== undefined);
  const line = isSameMethod && call?.file === own.file ? call.line : undefined;
  const clues = TARGET[target] + (isSameMethod ? SAME_METHOD : 0) - (isOtherKind ? OTHER_KIND_OF_ACTION : 0);
  return [
    {
      action,
      shape,
      alignment,
      agreement: compared.score / Math.max(1, fullScoreOf(alignment.isFill ? run : shape)),
      score: compared.score + clues - DIFFERENCE * differences,
      differs: differences > 0 || target === "other" || hasNotWritten,
      diverges: differences > 0 && [removed, added].every((each) => countThings(each) >= DIVERGENT),
      isExact: isExact && !hasNotWritten,
      isReordered: isExact && (compared.score >= alignment.score + MARGIN || reordersByCost(action)),
      target,
      isOnLine: line === undefined ? undefined : own.firstLine <= line && line <= own.lastLine,
    },
  ];
}

const queriesOf = memoize((run: SparkRun): BareQuery[] => {
  const shapes = new Map<string, RunShape>();
  const queries = new Map<string, BareQuery>();
  const numbers = new Map<RunShape, number>();
  for (const execution of run.executions) {
    const { plan, initialPlan = plan, call, joins, stages } = execution;
    if (!initialPlan || (run.source === "event-log" && joins.length + stages.length === 0)) continue;
    const own = shapeOfRun(initialPlan);
    const shape = shapes.get(own.signature) ?? own;
    shapes.set(own.signature, shape);
    numbers.set(shape, numbers.get(shape) ?? numbers.size);
    const key = JSON.stringify([numbers.get(shape), call]);
    const query = queries.get(key) ?? { shape, call, executions: [] };
    queries.set(key, query);
    query.executions.push(execution);
  }
  return [...queries.values()];
});

export const leading = (fits: readonly Fit[]): Fit[] => {
  const best = fits.reduce((most, { score }) => Math.max(most, score), Number.NEGATIVE_INFINITY);
  return fits.filter(({ score }) => score > best - MARGIN);
};

/** The run's queries, each with the actions that come nearest to it. */
export function fitQueries(run: SparkRun, analyses: readonly Analysis[]): Query[] {
  const index = new ActionIndex(analyses);
  const alignments = memoize((_: RunShape) => new Map<string, Compared | undefined>());
  const nearest = memoize((shape: RunShape) => index.nearestTo(shape));
  return queriesOf(run).map((query) => {
    const fits = nearest(query.shape).flatMap((action) => fitOf(query, action, alignments(query.shape)));
    return { ...query, nearest: fits, fits };
  });
}
