// Finds the actions that each execution may be: by the alignment of their plans, by what Spark recorded of the call,
// and by how well the rest of the run fits the same file.
import { basename } from "node:path";
import { memoize } from "@joinlens/engine/base";
import { positionOf } from "../../../documents/mapping";
import type { CallSite, Execution, SparkRun } from "../../../runs";
import type { Analysis } from "../../report";
import { type Alignment, align, fullScoreOf } from "./alignment";
import { ActionIndex, actionsOf, type CodeAction, originsIn } from "./code-actions";
import { type CodeShape, shapeOfCode } from "./code-shape";
import { differencesOf } from "./differences";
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
  /** Both plans are known in full, and hold the same. */
  readonly isExact: boolean;
  readonly target: Likeness;
  /** Whether the action stands on the line that Spark recorded, if that was for its file and method. */
  readonly isOnLine: boolean | undefined;
}

/** The executions that nothing but their order tells apart. */
export interface Query {
  readonly shape: RunShape;
  readonly call: CallSite | undefined;
  readonly executions: Execution[];
  /** Best first. */
  fits: readonly Fit[];
}

/** A key's name and a join's type alone stay under this. */
const ENOUGH = 3;
/** With no other sign that a file is the job, a plan that differs needs this share of a full match. */
const CLOSE_SHARE = 0.55;

const TARGET: Readonly<Record<Likeness, number>> = { same: 4, likely: 3, unknown: 0, other: -6 };
const OTHER_KIND_OF_ACTION = 3;
const SAME_METHOD = 1;
const SAME_LINE = 3;
const DIFFERENCE = 0.5;
/** The file that Spark names gains this share of a full match, so that an old copy does not win over the edited job. */
const NAMED_SHARE = 0.5;

interface Compared {
  readonly alignment: Alignment;
  readonly differences: number;
}

/** An action that an edit has not reached has the same shape as before, and so keeps its alignments. */
const comparedWith = memoize((_: RunShape) => new WeakMap<CodeShape, Compared | undefined>());

function compare(run: RunShape, code: CodeShape, bySignature: Map<string, Compared | undefined>): Compared | undefined {
  const known = comparedWith(run);
  if (!known.has(code)) {
    if (!bySignature.has(code.signature)) {
      const alignment = align(run, code);
      const differences = alignment && differencesOf(run, code, alignment.isFill).length;
      bySignature.set(code.signature, alignment && { alignment, differences: differences ?? 0 });
    }
    known.set(code, bySignature.get(code.signature));
  }
  return known.get(code);
}

/** The run may have taken another path through the code than the plan follows. */
export const takesOnePath = memoize(({ analysis, root }: CodeAction): boolean =>
  analysis.program.branchings.some(({ taken }) => originsIn(root.plan).has(taken.origin)),
);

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

function fitOf({ shape: run, call }: Query, action: CodeAction, known: Map<string, Compared | undefined>): Fit[] {
  const shape = shapeOfCode(action.simulation());
  const compared = compare(run, shape, known);
  if (!compared) return [];
  const { alignment } = compared;
  const isGuessed = takesOnePath(action);
  const differences = isGuessed ? 0 : compared.differences;
  const kind = action.root.action;
  const target = compareTables(run.target, action.target);
  const own = callOf(action);
  const isSameMethod = kind !== "none" && call?.method.replace(/String$/, "") === own.method;
  const isOtherKind = kind === "explain" ? call !== undefined : kind === "collect" && run.target !== undefined;
  const line = isSameMethod && call?.file === own.file ? call.line : undefined;
  const clues = TARGET[target] + (isSameMethod ? SAME_METHOD : 0) - (isOtherKind ? OTHER_KIND_OF_ACTION : 0);
  return [
    {
      action,
      shape,
      alignment,
      score: alignment.score + clues - DIFFERENCE * differences,
      differs: differences > 0 || target === "other",
      isExact: compared.differences === 0 && target !== "other" && !shape.isPartial && !shape.isOpenEnded,
      target,
      isOnLine: line === undefined ? undefined : own.firstLine <= line && line <= own.lastLine,
    },
  ];
}

const queriesOf = memoize((run: SparkRun): Omit<Query, "fits">[] => {
  const shapes = new Map<string, RunShape>();
  const queries = new Map<string, Omit<Query, "fits">>();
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

const fullScore = memoize(fullScoreOf);
const hasJoin = ({ nodes }: RunShape | CodeShape): boolean => nodes.some(({ kind }) => kind === "join");

export const leading = (fits: readonly Fit[]): Fit[] => {
  const best = fits.reduce((most, { score }) => Math.max(most, score), Number.NEGATIVE_INFINITY);
  return fits.filter(({ score }) => score > best - MARGIN);
};

/** Plans that hold the same fit even where Spark has reordered their joins, which lowers the score. */
const hasEnough = (fit: Fit, { shape }: Query): boolean =>
  fit.score >= ENOUGH || (fit.isExact && fullScore(shape) >= ENOUGH);

const fileNamesOf = memoize(
  ({ entry, sites }: Analysis) =>
    new Set([entry, ...new Set(sites.all().map(({ span }) => span.unit.path))].map((path) => basename(path))),
);

/** Takes out the fits that have too little for them, in themselves and in their file. */
function keepPlausible(queries: readonly Query[], named: ReadonlySet<string>): void {
  const confirmed = new Set<Analysis>();
  for (const query of queries) {
    query.fits = query.fits.filter((fit) => hasEnough(fit, query));
    for (const { action, target, isExact } of query.fits) {
      const { analysis } = action;
      const isNamed = query.call?.file !== undefined && fileNamesOf(analysis).has(query.call.file);
      if (isNamed || named.has(basename(analysis.entry)) || TARGET[target] > 0 || (isExact && hasJoin(query.shape)))
        confirmed.add(analysis);
    }
  }
  for (const query of queries) {
    const isClose = ({ score, target, action }: Fit): boolean =>
      target !== "other" &&
      score >= CLOSE_SHARE * fullScore(query.shape) &&
      (named.size === 0 || action.root.action === "none");
    query.fits = query.fits.filter((fit) => !fit.differs || confirmed.has(fit.action.analysis) || isClose(fit));
  }
}

/** For each file, its best fit for each query. */
function bestByFile(queries: readonly Query[]): Map<Analysis, Map<Query, Fit>> {
  const files = new Map<Analysis, Map<Query, Fit>>();
  for (const query of queries)
    for (const fit of query.fits) {
      const own = files.get(fit.action.analysis) ?? new Map<Query, Fit>();
      files.set(fit.action.analysis, own);
      if (fit.score > (own.get(query)?.score ?? Number.NEGATIVE_INFINITY)) own.set(query, fit);
    }
  return files;
}

/** Another job may share one query with the run by chance. Then most of the run is not its, and most of it has not run. */
function isStranger(analysis: Analysis, own: ReadonlyMap<Query, Fit>, queries: readonly Query[]): boolean {
  const fits = [...own.values()];
  if (fits.some(({ target, isOnLine }) => TARGET[target] > 0 || isOnLine !== undefined)) return false;
  const joining = queries.filter(({ shape }) => hasJoin(shape));
  const explained = joining.filter((query) => own.get(query)?.differs === false);
  const fitting = new Set(
    explained.flatMap((query) => query.fits.flatMap(({ action, differs }) => (differs ? [] : action))),
  );
  const due = actionsOf(analysis).filter(
    ({ branch, root }) => branch === undefined && root.action !== "explain" && analysis.program.roots.includes(root),
  );
  return explained.length * 2 < joining.length && due.filter((action) => fitting.has(action)).length * 2 < due.length;
}

/** Of near copies of a job, one is out where another fits all that it fits, and something better. */
function isOutdone(own: ReadonlyMap<Query, Fit>, other: ReadonlyMap<Query, Fit>): boolean {
  const lead = (query: Query, a: typeof own, b: typeof own): number =>
    (a.get(query)?.score ?? 0) - (b.get(query)?.score ?? Number.NEGATIVE_INFINITY);
  return (
    [...own.keys()].every((query) => lead(query, own, other) < MARGIN) &&
    [...other].some(([query, { differs }]) => !differs && lead(query, other, own) >= MARGIN)
  );
}

function keepLikelyFiles(queries: readonly Query[], run: SparkRun): void {
  const files = [...bestByFile(queries)].filter(
    ([analysis, own]) => run.source === "plan" || !isStranger(analysis, own, queries),
  );
  const kept = new Set(
    files.filter(([, own]) => !files.some(([, other]) => isOutdone(own, other))).map(([analysis]) => analysis),
  );
  for (const query of queries) query.fits = query.fits.filter(({ action }) => kept.has(action.analysis));
}

/** A line counts only while every line recorded for the file still holds its action. One that has moved may hold another. */
function weighLines(queries: readonly Query[]): void {
  const moved = new Set<Analysis>();
  for (const { fits } of queries) {
    const recorded = leading(fits).filter(({ isOnLine }) => isOnLine !== undefined);
    if (!recorded.some(({ isOnLine }) => isOnLine)) for (const { action } of recorded) moved.add(action.analysis);
  }
  for (const query of queries)
    query.fits = query.fits.map((fit) =>
      fit.isOnLine && !moved.has(fit.action.analysis) ? { ...fit, score: fit.score + SAME_LINE } : fit,
    );
}

/** The run's queries, each with the actions that it may be. */
export function fitQueries(run: SparkRun, analyses: readonly Analysis[]): Query[] {
  const index = new ActionIndex(analyses);
  const named = new Set(run.executions.flatMap(({ call }) => (call?.file?.endsWith(".py") ? call.file : [])));
  const alignments = memoize((_: RunShape) => new Map<string, Compared | undefined>());
  const nearest = memoize((shape: RunShape) => index.nearestTo(shape));
  const queries = queriesOf(run).map((bare): Query => {
    const query: Query = { ...bare, fits: [] };
    query.fits = nearest(query.shape).flatMap((action) => fitOf(query, action, alignments(query.shape)));
    return query;
  });
  keepPlausible(queries, named);
  for (const query of queries) {
    const bonus = NAMED_SHARE * fullScore(query.shape);
    query.fits = query.fits.map((fit) =>
      named.has(basename(fit.action.analysis.entry)) ? { ...fit, score: fit.score + bonus } : fit,
    );
  }
  keepLikelyFiles(queries, run);
  weighLines(queries);
  for (const query of queries) query.fits = query.fits.toSorted((a, b) => b.score - a.score);
  return queries;
}
