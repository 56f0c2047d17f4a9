import {
  firstNeeds,
  isSecretName,
  type Missing,
  maskCredentials,
  memoize,
  type Origin,
  variablesIn,
} from "@joinlens/engine/base";
import { upperBoundOf } from "@joinlens/engine/detectors";
import type { Span } from "../documents/mapped-text";
import { isPredicted, joinCoverage } from "../service/coverage";
import type { Analysis, JoinReport, Predicted } from "../service/report";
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

export const awaitedBy = (join: JoinReport): VariableRead[] =>
  lacksOf(join)
    .flatMap(({ missing, analysis }) => readsOf(missing, analysis))
    .map((read) => ({ ...read, join }));

/** The cell also measures the tables of windows and aggregates, which no join need read. */
export const awaitedByCell = memoize((analysis: Analysis): VariableRead[] =>
  tablesToMeasure([analysis]).tables.flatMap(({ scan: { table, origin } }) =>
    variablesIn(table).map((name) => ({ name, analysis, table, span: spanInJob(origin, analysis) })),
  ),
);

/** Wider than `isSecretName`, since leaving out a variable that has a value costs little. */
const mayBeSecret = (name: string): boolean =>
  isSecretName(name) || /secret|passw|token|credential|conn(?:ection)?_?str|(?:^|[_.-])(?:key|pw|dsn)$/i.test(name);

function assumedFor({ name, fallback }: VariableUse, { catalog }: Analysis): Assumed | undefined {
  const given = catalog.variable(name);
  const value = given ? given.value : fallback;
  if (value === undefined || (given && !given.assumption)) return undefined;
  if (mayBeSecret(name) || maskCredentials(value) !== value) return undefined;
  return { from: given ? "project" : "default", value };
}

const assumedIn = memoize((analysis: Analysis) =>
  [...analysis.variables.values()].flatMap((use) => {
    const assumed = assumedFor(use, analysis);
    return assumed ? { name: use.name, assumed } : [];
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
  return assumedIn(analysis).map(({ name, assumed }) => {
    const table = tables.map((each) => withHole(each, name, assumed.value ?? "")).find(Boolean);
    if (table) return { name, analysis, join, table, assumed };
    // A project's settings may be kept out of git, so only a flag, or what a table's name shows anyway, is repeated.
    const isShown = assumed.from === "default" || /^(?:true|false)$/i.test(assumed.value ?? "");
    return { name, analysis, assumed: isShown ? assumed : { ...assumed, value: undefined } };
  });
}

/** The variables of the join's jobs that have a default or a value in the project's files. Secrets are left out. */
export const assumedBy = (join: JoinReport): VariableRead[] => join.plans.flatMap((plan) => assumedInPlan(join, plan));
