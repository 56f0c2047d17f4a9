import {
  firstNeeds,
  groupBy,
  hasHole,
  holdsSecret,
  type Missing,
  maskCredentials,
  memoize,
  type Origin,
  variableKey,
} from "@joinlens/engine/base";
import { upperBoundOf } from "@joinlens/engine/detectors";
import { type DerivedRead, operatorsOf } from "@joinlens/engine/logical";
import type { Span } from "../documents/mapped-text";
import { isPredicted, joinCoverage } from "../service/coverage";
import type { Analysis, FileReport, JoinReport, Predicted } from "../service/report";
import { scansOf } from "../service/scans";
import type { VariableUse } from "../sites/job-inputs";
import { tablesToMeasure } from "../stats/script/tables-to-measure";

/** One job's use of a variable that the user has not set. */
export interface VariableRead {
  readonly name: string;
  readonly analysis: Analysis;
  /** The join that waits on it, or that reads the table that its value names. */
  readonly join?: JoinReport;
  /** The name that it is part of, with a hole in its place. */
  readonly table?: string;
  readonly span?: Span;
  /** What the job runs with meanwhile. Without one, something waits on it. */
  readonly assumed?: Assumed;
}

export interface Assumed {
  readonly from: "default" | "project";
  /** Absent where it must not be shown. */
  readonly value: string | undefined;
}

/** Where a shared helper does the reading, the job's own call says more. */
function spanInJob(origin: Origin, { sites, entry }: Analysis): Span {
  const { span, calls } = sites.get(origin);
  return [...calls, span].findLast(({ unit }) => unit.path === entry) ?? span;
}

/** The variables that one missing thing waits on. */
export function readsOf(missing: Missing, analysis: Analysis): VariableRead[] {
  if (missing.kind === "binding") {
    const { fullName: name, origin } = missing;
    return name === undefined ? [] : [{ name, analysis, table: `\${${name}}`, span: spanInJob(origin, analysis) }];
  }
  const table = missing.kind === "statistic" ? missing.table : undefined;
  return firstNeeds([missing]).flatMap((need) =>
    need.kind === "variable" ? { name: need.name, analysis, table, span: spanInJob(need.origin, analysis) } : [],
  );
}

/** What the join waits on for a prediction, or for an exact one, as the coverage counts it. */
export function lacksOf(join: JoinReport): { missing: Missing; analysis: Analysis }[] {
  const { needs, boundedBy = [] } = joinCoverage(join);
  const entries = new Set([...needs, ...boundedBy].map(({ entry }) => entry));
  return join.plans.flatMap(({ prediction, analysis }) => {
    if (!entries.has(analysis.entry)) return [];
    const lacks = isPredicted(prediction) ? (upperBoundOf(prediction)?.settledBy ?? []) : prediction.missing;
    return lacks.map((missing) => ({ missing, analysis }));
  });
}

/** The variables in the names of the tables that a job reads. A plain copy is no root, so its writes count too. */
const inTableNames = memoize((analysis: Analysis): VariableRead[] => {
  const queries = analysis.program.written.flatMap(({ queries }) => (queries === "unknown" ? [] : queries));
  const copied = queries.flatMap(({ plan }) => operatorsOf(plan)).filter((plan) => plan.kind === "scan");
  const scans = [...scansOf(analysis), ...copied].filter(({ table }) => hasHole(table));
  return groupBy(scans, ({ table }) => table).flatMap(([{ table, origin }]) =>
    readsOf({ kind: "statistic", field: "table", table, origin }, analysis),
  );
});

const cellVariablesOf = memoize(
  (analysis: Analysis) => new Set(tablesToMeasure([analysis]).variables.map(variableKey)),
);

const neededForCell = (reads: readonly VariableRead[], analysis: Analysis): VariableRead[] =>
  reads.filter(({ name }) => cellVariablesOf(analysis).has(variableKey(name)));

/** Gives the variables of the jobs that write a table, and of those that write their inputs. They must be set for those jobs. */
function upstreamReads(analyses: readonly Analysis[]): (read: DerivedRead) => VariableRead[] {
  const writes = analyses.flatMap((analysis) => analysis.program.written.map(({ id }) => ({ id, analysis })));
  const writers = new Map(groupBy(writes, ({ id }) => id).map((same) => [same[0].id, same]));
  const writersOf = ({ id }: DerivedRead): Analysis[] => (writers.get(id) ?? []).map(({ analysis }) => analysis);
  return memoize((read: DerivedRead) => {
    const found = new Set(writersOf(read));
    for (const { program } of found) for (const writer of program.derivedReads.flatMap(writersOf)) found.add(writer);
    return [...found].flatMap(inTableNames);
  });
}

/** A helper's own file is evaluated with unknown arguments. Where other files run its joins, theirs are what count. */
const isJob = ({ analysis, joins }: FileReport): boolean =>
  joins.every(({ plans }) => plans.some((plan) => plan.analysis === analysis));

/** The variables that a join or the measuring cell waits on. A secret is never filled in, so it is not among them. */
export function awaitedIn(reports: readonly FileReport[]): VariableRead[] {
  const upstreamOf = upstreamReads(reports.flatMap(({ analysis }) => analysis ?? []));
  const behind = (missing: Missing, analysis: Analysis): VariableRead[] => {
    const isIt = ({ key }: DerivedRead): boolean => missing.kind === "statistic" && key === missing.table;
    const read = analysis.program.derivedReads.find(isIt);
    return [...readsOf(missing, analysis), ...(read ? neededForCell(upstreamOf(read), analysis) : [])];
  };
  const ofJoins = reports
    .flatMap(({ joins }) => joins)
    .flatMap((join) =>
      lacksOf(join).flatMap(({ missing, analysis }) => behind(missing, analysis).map((read) => ({ ...read, join }))),
    );
  // The cell also measures the tables of windows and aggregates, which no join need read.
  const ofCell = reports
    .flatMap((report) => (report.analysis && isJob(report) ? report.analysis : []))
    .flatMap((job) => neededForCell([...inTableNames(job), ...job.program.derivedReads.flatMap(upstreamOf)], job));
  return [...ofJoins, ...ofCell].filter(({ name }) => !holdsSecret(name));
}

/** Wider than `holdsSecret`, since leaving out a variable that has a value costs little. */
const mayBeSecret = (name: string): boolean =>
  /secret|passw|token|credential|conn(?:ection)?_?str|(?:^|[_.-])(?:key|pw|dsn)$/i.test(name);

function assumedFor({ name, fallback }: VariableUse, { catalog }: Analysis): Assumed | undefined {
  const given = catalog.variable(name);
  const value = given ? given.value : fallback;
  if (value === undefined || (given && !given.assumption)) return undefined;
  if (mayBeSecret(name) || holdsSecret(name, value) || maskCredentials(value) !== value) return undefined;
  return { from: given ? "project" : "default", value };
}

const assumedIn = memoize((analysis: Analysis) =>
  [...analysis.variables.values()].flatMap((use) => {
    const assumed = assumedFor(use, analysis);
    return assumed ? { name: use.name, source: use.source, assumed } : [];
  }),
);

/** The name with a hole in place of the value, if that stands there as a word of its own. */
function withHole(table: string, name: string, value: string): string | undefined {
  const isWord = (text: string): boolean => /[\p{L}\p{N}]/u.test(text);
  if (!isWord(value)) return undefined;
  for (let at = table.indexOf(value); at >= 0; at = table.indexOf(value, at + 1)) {
    const [before, after] = [table.slice(0, at), table.slice(at + value.length)];
    const isCut = isWord(before.slice(-1)) || (isWord(value.slice(-1)) && isWord(after.slice(0, 1)));
    if (!isCut && !/\$\{[^}]*$/.test(before)) return `${before}\${${name}}${after}`;
  }
  return undefined;
}

function assumedInPlan(join: JoinReport, { prediction: { left, right }, analysis }: Predicted): VariableRead[] {
  const tables = [...left.tables, ...right.tables];
  return assumedIn(analysis).flatMap(({ name, source, assumed }): VariableRead | [] => {
    const table = tables.map((each) => withHole(each, name, assumed.value ?? "")).find(Boolean);
    if (table) return { name, analysis, join, table, assumed };
    const isFlag = /^(?:true|false)$/i.test(assumed.value ?? "");
    // Settings and the environment mostly hold hosts, ports and the like, on which no plan depends.
    const isAmbient = source === "environment" || source === "setting";
    if (isAmbient && !isFlag && !/^\d{4}-\d\d-\d\d/.test(assumed.value ?? "")) return [];
    // A project's settings may be kept out of git, so only a flag, or what a table's name shows anyway, is repeated.
    const isShown = assumed.from === "default" || isFlag;
    return { name, analysis, assumed: isShown ? assumed : { ...assumed, value: undefined } };
  });
}

/** The variables of the join's jobs that have a default or a value in the project's files. Secrets are left out. */
export const assumedBy = (join: JoinReport): VariableRead[] => join.plans.flatMap((plan) => assumedInPlan(join, plan));
