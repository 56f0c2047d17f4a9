// Weighs each fit by its whole file. Jobs of one team share tables and keys, so a look-alike join is told from an edited
// one by whether the rest of the run is that file's too.
import { basename } from "node:path";
import { append, memoize } from "@joinlens/engine/base";
import type { SparkRun } from "../../../runs";
import type { Analysis } from "../../report";
import { fullScoreOf } from "./alignment";
import { actionsOf } from "./code-actions";
import { MARGIN } from "./evidence";
import { type Fit, leading, type Query } from "./fits";

/** A key's name and a join's type alone stay under this. */
const ENOUGH = 3;
/** The agreement that a plan needs where something else shows that its file is the job, and where nothing does. */
const LOOSE = 0.1;
const CLOSE = 0.55;
/** The agreement of a plan whose tables are not just possibly the run's. */
const FULL = 0.8;
/** The file that Spark names gains this share of a full match, so that an old copy does not win over the edited job. */
const NAMED_SHARE = 0.5;
const SAME_LINE = 3;

/** For each query, the file's best fits. */
type FileFits = Map<Query, Fit[]>;

const hasJoin = ({ shape }: Query): boolean => shape.nodes.some(({ kind }) => kind === "join");
const hasTarget = ({ target }: Fit): boolean => target === "same" || target === "likely";
const bestScore = (fits: readonly Fit[] = []): number =>
  fits.reduce((most, { score }) => Math.max(most, score), Number.NEGATIVE_INFINITY);

const fileNamesOf = memoize(
  ({ entry, sites }: Analysis) =>
    new Set([entry, ...new Set(sites.all().map(({ span }) => span.unit.path))].map((path) => basename(path))),
);

function keep(queries: readonly Query[], isKept: (fit: Fit, query: Query) => boolean): void {
  for (const query of queries) query.fits = query.fits.filter((fit) => isKept(fit, query));
}

function raise(queries: readonly Query[], gain: (fit: Fit, query: Query) => number): void {
  for (const query of queries) query.fits = query.fits.map((fit) => ({ ...fit, score: fit.score + gain(fit, query) }));
}

/** `named` are the files in which Spark recorded a call. */
function keepPlausible(queries: readonly Query[], named: ReadonlySet<string>): void {
  const hasEnough = (fit: Fit): boolean => fit.score >= ENOUGH && (fit.agreement >= LOOSE || hasTarget(fit));
  const confirmed = new Set<Analysis>();
  for (const query of queries)
    for (const fit of query.fits.filter(hasEnough)) {
      const names = fileNamesOf(fit.action.analysis);
      if (hasTarget(fit) || (fit.isExact && hasJoin(query)) || [...named].some((name) => names.has(name)))
        confirmed.add(fit.action.analysis);
    }
  keep(queries, (fit, query) => {
    const {
      action: { analysis },
      score,
      agreement,
      differs,
      diverges,
      target,
      shape,
    } = fit;
    // A join of local data has few names to show, however well it fits.
    if (confirmed.has(analysis)) return hasEnough(fit) || (fit.isExact && hasJoin(query) && agreement >= CLOSE);
    if (!hasEnough(fit)) return false;
    if (!differs || agreement < CLOSE) return agreement >= CLOSE;
    const isAnotherScript = named.size > 0 && analysis.entry.endsWith(".py") && !shape.isOpenEnded;
    return target !== "other" && !isAnotherScript && !diverges && score >= CLOSE * fullScoreOf(query.shape);
  });
}

function fitsByFile(queries: readonly Query[]): Map<Analysis, FileFits> {
  const files = new Map<Analysis, FileFits>();
  for (const query of queries)
    for (const fit of query.fits) {
      const own: FileFits = files.get(fit.action.analysis) ?? new Map();
      files.set(fit.action.analysis, own);
      append(own, query, fit);
    }
  for (const own of files.values()) for (const [query, fits] of own) own.set(query, leading(fits));
  return files;
}

/** Another job may share a query with the run by chance. Then most of the run is not its, and most of it has not run. */
function isStranger(analysis: Analysis, own: FileFits, joining: readonly Query[], hasRunToItsEnd: boolean): boolean {
  const fits = [...own.values()].flat();
  if (fits.some((fit) => hasTarget(fit) || fit.isOnLine)) return false;
  // A DataFrame that nothing is seen to consume fits any plan that holds it, and so explains none.
  const explains = ({ differs, shape, agreement }: Fit): boolean => !differs && !shape.isOpenEnded && agreement >= FULL;
  const explained = joining.filter((query) => own.get(query)?.some(explains));
  const ran = new Set(fits.map(({ action }) => action));
  const lastTurn = fits.reduce((last, { action }) => Math.max(last, action.turn), 0);
  const planned = new Set(analysis.program.roots);
  const due = actionsOf(analysis).filter(
    ({ branch, root, turn }) =>
      branch === undefined && root.action !== "explain" && planned.has(root) && (hasRunToItsEnd || turn <= lastTurn),
  );
  const unrun = due.filter((action) => !ran.has(action)).length;
  const isMostlyUnrun =
    unrun * 2 > due.length || (unrun > 0 && unrun * 2 === due.length && joining.length > due.length);
  return explained.length * 2 < joining.length && isMostlyUnrun;
}

/** Of near copies of a job, one is out where another fits all that it fits, and something better. */
function isOutdone(own: FileFits, other: FileFits): boolean {
  // A file of helpers is no rival of the job, which may call it in a way that is not followed.
  if ([...own.values()].flat().every(({ shape }) => shape.isOpenEnded)) return false;
  for (const [query, fits] of own) if (bestScore(fits) - bestScore(other.get(query)) >= MARGIN) return false;
  return [...other].some(
    ([query, fits]) => fits.some(({ differs }) => !differs) && bestScore(fits) - bestScore(own.get(query)) >= MARGIN,
  );
}

function keepLikelyFiles(queries: readonly Query[], run: SparkRun): void {
  const joining = queries.filter(hasJoin);
  const hasRunToItsEnd = run.hasEnded && run.executions.every(({ status }) => status === "succeeded");
  const files = [...fitsByFile(queries)].filter(
    ([analysis, own]) => run.source === "plan" || !isStranger(analysis, own, joining, hasRunToItsEnd),
  );
  const kept = new Set(
    files.filter(([, own]) => !files.some(([, other]) => isOutdone(own, other))).map(([analysis]) => analysis),
  );
  const isKept = ({ action }: Fit): boolean => kept.has(action.analysis);
  keep(queries, isKept);
  for (const query of queries) query.nearest = query.nearest.filter(isKept);
}

/** A line counts only while every line recorded for the file still holds its action. One that has moved may hold another. */
function weighLines(queries: readonly Query[]): void {
  const moved = new Set<Analysis>();
  for (const { fits } of queries) {
    const recorded = leading(fits).filter(({ isOnLine }) => isOnLine !== undefined);
    if (!recorded.some(({ isOnLine }) => isOnLine)) for (const { action } of recorded) moved.add(action.analysis);
  }
  raise(queries, ({ isOnLine, action }) => (isOnLine && !moved.has(action.analysis) ? SAME_LINE : 0));
}

/** Leaves each query the fits that have enough for them, in themselves and in their file. */
export function weighByFile(queries: readonly Query[], run: SparkRun): void {
  const named = new Set(queries.flatMap(({ call }) => (call?.file?.endsWith(".py") ? call.file : [])));
  keepPlausible(queries, named);
  const isNamed = memoize(({ entry }: Analysis) => named.has(basename(entry)));
  raise(queries, ({ action }, { shape }) => (isNamed(action.analysis) ? NAMED_SHARE * fullScoreOf(shape) : 0));
  keepLikelyFiles(queries, run);
  weighLines(queries);
}
