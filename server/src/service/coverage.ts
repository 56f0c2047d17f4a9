import {
  firstNeeds,
  groupBy,
  hasHole,
  type Missing,
  maskCredentials,
  variableKey,
  variablesIn,
} from "@joinlens/engine/base";
import { type Catalog, couldBe, normalName, oneNameEach } from "@joinlens/engine/catalog";
import { upperBoundOf } from "@joinlens/engine/detectors";
import type { JoinPrediction } from "@joinlens/engine/runtime";
import { canBindByComment } from "../fixes/binding-comment";
import type { Analysis, FileReport, JoinReport, Predicted } from "./report";

/** One thing that would let more joins be predicted. It is plain data, so that it crosses to another process. */
export interface Need {
  /** A variable's value; a table's statistics; a comment that ties a name to a table; `keepsRows`; or nothing that a user can state. */
  readonly kind: "variable" | "table" | "binding" | "helper" | "code";
  readonly name: string;
}

/** With the entry file that has it, since a variable can differ between jobs. */
export type JobNeed = Need & { readonly entry: string };

/** One join as written. */
export interface JoinCoverage {
  /** In each of its runs, its strategy and its largest task are both known, or Spark removes it. */
  readonly predicted: boolean;
  readonly needs: readonly JobNeed[];
  /** It joins a stream, so nothing would get it a prediction. */
  readonly streaming?: boolean;
  /** It needs only variables, and they choose among tables that the config lists. */
  readonly needsOnlyValues?: boolean;
  /** Set where it is predicted, but its figures are an upper bound. These would make them exact. */
  readonly boundedBy?: readonly JobNeed[];
}

export type CountedNeed = Need & { readonly joins: number };

/** The joins that wait on one kind of need. */
export interface Gap {
  /** What most joins wait on comes first. */
  readonly names: readonly string[];
  readonly joins: number;
}

export interface Coverage {
  readonly joins: number;
  readonly predicted: number;
  /** What most joins wait on comes first. A join counts for each thing that it waits on. */
  readonly waitsOn: readonly CountedNeed[];
  /** The few variables that alone would get most joins predicted, if any would. */
  readonly unlocks?: Gap;
  /** What the other joins wait on. */
  readonly gaps: Readonly<Partial<Record<Need["kind"], Gap>>>;
  readonly streaming: number;
  /** The predicted joins whose figures are only upper bounds, and what would make them exact. */
  readonly upperBounds: { readonly joins: number; readonly waitsOn: readonly CountedNeed[] };
}

/** As many variables as one sentence can ask for. */
const MAX_UNLOCKING = 3;

/** What is tied to no table needs a comment, where one can name it. */
export const commentNeed = (name: string): Need => ({ kind: canBindByComment(name) ? "binding" : "code", name });

function needOf(missing: Missing): Need {
  switch (missing.kind) {
    case "statistic":
      // No cell can measure a table whose name has a part that no variable fills.
      return hasHole(missing.table) ? commentNeed(missing.table) : { kind: "table", name: missing.table };
    case "binding":
      return missing.fullName ? { kind: "variable", name: missing.fullName } : commentNeed(missing.variable);
    case "code":
      return { kind: "code", name: maskCredentials(missing.what) };
    case "variable":
    case "helper":
      return { kind: missing.kind, name: missing.name };
  }
}

const keyOf = ({ kind, name }: Need): string => `${kind} ${kind === "variable" ? variableKey(name) : name}`;

/** No field of a table can be measured while its name has a hole. */
const asWholeTable = (missing: Missing): Missing =>
  missing.kind === "statistic" && hasHole(missing.table) ? { ...missing, field: "table" } : missing;

function needsOf(lacks: readonly { missing: readonly Missing[]; analysis: Analysis }[]): JobNeed[] {
  const needs = lacks.flatMap(({ missing, analysis: { entry } }) =>
    firstNeeds(missing.map(asWholeTable)).map((each) => ({ ...needOf(each), entry })),
  );
  return groupBy(needs, (need) => `${keyOf(need)} ${need.entry}`).map(([first]) => first);
}

export const isPredicted = ({ status, planned, tasksAfter }: JoinPrediction): boolean =>
  status === "removed" || (planned.choice !== undefined && tasksAfter?.largest.rows.known === true);

/** Whether it is a table whose name waits on variables, and which the config seems to list under its full name. */
function isListedTable(missing: Missing, { contents }: Catalog): boolean {
  if (missing.kind !== "statistic" || missing.field !== "table" || variablesIn(missing.table).length === 0)
    return false;
  const name = normalName(missing.table);
  return contents.tables.some(({ key, rows }) => rows !== undefined && couldBe(normalName(key), name));
}

const lacksOnlyValues = ({ prediction: { missing }, analysis }: Predicted): boolean =>
  missing.length > 0 && missing.every((each) => isListedTable(each, analysis.catalog));

/** Where the planner's size is open for a filter's sake, what tells the filter's share tells that too. */
function awaitedBy(prediction: JoinPrediction): readonly Missing[] {
  const { missing } = prediction;
  const settledBy = missing.every(({ kind }) => kind === "code") ? upperBoundOf(prediction)?.settledBy : undefined;
  return settledBy?.length ? settledBy : missing;
}

export function joinCoverage({ plans }: JoinReport): JoinCoverage {
  const open = plans.filter(({ prediction }) => !isPredicted(prediction));
  if (open.some(({ prediction }) => prediction.status === "streaming"))
    return { predicted: false, needs: [], streaming: true };
  if (open.length > 0) {
    const needs = needsOf(open.map(({ prediction, analysis }) => ({ missing: awaitedBy(prediction), analysis })));
    return { predicted: false, needs, needsOnlyValues: open.every(lacksOnlyValues) };
  }
  const bounds = plans.flatMap(({ prediction, analysis }) => {
    const bound = upperBoundOf(prediction);
    return bound ? { missing: bound.settledBy, analysis } : [];
  });
  return { predicted: true, needs: [], boundedBy: bounds.length > 0 ? needsOf(bounds) : undefined };
}

/** Takes the needs of each join. */
function tally(joins: readonly (readonly Need[])[]): CountedNeed[] {
  const needs = joins.flatMap((own) => groupBy(own, keyOf).map(([first]) => first));
  return groupBy(needs, keyOf)
    .map((same) => ({ kind: same[0].kind, name: same[0].name, joins: same.length }))
    .sort((a, b) => b.joins - a.joins);
}

function gapOf(joins: readonly JoinCoverage[], kind: Need["kind"]): Gap | undefined {
  const waiting = joins.map(({ needs }) => needs.filter((need) => need.kind === kind)).filter((own) => own.length > 0);
  return waiting.length > 0 ? { names: tally(waiting).map(({ name }) => name), joins: waiting.length } : undefined;
}

/** The most joins that the variables of any one of them would get predicted. */
function mostUnlocked(joins: readonly JoinCoverage[]): JoinCoverage[] {
  const keysOf = ({ needs }: JoinCoverage): string[] => [...new Set(needs.map(keyOf))].sort();
  const groups = groupBy(
    joins.filter(({ needsOnlyValues }) => needsOnlyValues),
    (join) => keysOf(join).join("\n"),
  )
    .map((members) => ({ members, keys: keysOf(members[0]) }))
    .filter(({ keys }) => keys.length <= MAX_UNLOCKING);
  const unlocked = groups.map(({ keys }) =>
    groups.filter((other) => other.keys.every((key) => keys.includes(key))).flatMap(({ members }) => members),
  );
  return unlocked.sort((a, b) => b.length - a.length)[0] ?? [];
}

/** One table is one need, however the jobs spell it. */
function withOneSpelling(joins: readonly JoinCoverage[]): JoinCoverage[] {
  const all = joins.flatMap(({ needs, boundedBy = [] }) => [...needs, ...boundedBy]);
  const names = oneNameEach(all.filter(({ kind }) => kind === "table").map(({ name }) => name));
  const respelt = (need: JobNeed): JobNeed =>
    need.kind === "table" ? { ...need, name: names.get(need.name) ?? need.name } : need;
  return joins.map((join) => ({ ...join, needs: join.needs.map(respelt), boundedBy: join.boundedBy?.map(respelt) }));
}

export function coverageOf(written: readonly JoinCoverage[]): Coverage {
  const joins = withOneSpelling(written);
  const unlocked = new Set(mostUnlocked(joins));
  const others = joins.filter((join) => !unlocked.has(join));
  // What the code does not tell is worth a mention only where the user can do nothing else.
  const stuck = others.filter(({ needs }) => needs.every(({ kind }) => kind === "code"));
  const waitsOn = tally(joins.map(({ needs }) => needs));
  const kinds = new Set(waitsOn.map(({ kind }) => kind));
  const bounds = joins.flatMap(({ boundedBy }) => (boundedBy ? [boundedBy] : []));
  return {
    joins: joins.length,
    predicted: joins.filter(({ predicted }) => predicted).length,
    waitsOn,
    unlocks: gapOf([...unlocked], "variable"),
    gaps: Object.fromEntries([...kinds].map((kind) => [kind, gapOf(kind === "code" ? stuck : others, kind)])),
    streaming: joins.filter(({ streaming }) => streaming).length,
    upperBounds: { joins: bounds.length, waitsOn: tally(bounds) },
  };
}

export const coverageOfFiles = (reports: readonly FileReport[]): Coverage =>
  coverageOf(reports.flatMap(({ joins }) => joins.map(joinCoverage)));
