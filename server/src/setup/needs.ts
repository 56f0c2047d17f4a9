import { groupBy, maskCredentials, memoize, variableKey } from "@joinlens/engine/base";
import type { Config } from "../config/config";
import type { Span } from "../documents/mapped-text";
import { positionOf } from "../documents/mapping";
import { capitalized, counted, visible } from "../present/text";
import type { Analysis, FileReport, JoinReport } from "../service/report";
import type { VariableSource } from "../sites/job-inputs";
import { inFiltersBefore } from "./filter-reads";
import {
  isKeyOfRole,
  isListed,
  isPositional,
  isRole,
  type Placement,
  pathFrom,
  placementOf,
  splitAtHole,
} from "./placement";
import { assumedBy, awaitedIn, lacksOf, type VariableRead } from "./variable-reads";

/** A note should fit on its line. */
const MAX_QUOTED_LENGTH = 48;
const MAX_PATH_LENGTH = 40;

export interface NeededVariable extends Placement {
  /** The joins that wait on it, or that read a table which its assumed value names. */
  readonly joins: number;
  /** One line of plain text: what it is good for, and where it is read. */
  readonly note: string;
}

export interface UnknownHelper {
  readonly name: string;
  readonly note: string;
}

/** What the code under one config needs of it, most useful first. It is plain data, so that it crosses to another process. */
export interface ConfigNeeds {
  /** The config's path. It need not exist. */
  readonly config: string;
  /** Those with no value, on which a prediction or the measuring cell waits. */
  readonly variables: readonly NeededVariable[];
  /** Those with a default, or a value in the project's files. */
  readonly overrides: readonly NeededVariable[];
  readonly helpers: readonly UnknownHelper[];
}

const SOURCES: Readonly<Record<VariableSource, string>> = {
  argument: "Argument",
  widget: "Widget",
  environment: "Environment variable",
  parameter: "Parameter",
  setting: "Setting",
  placeholder: "Placeholder",
};

const startOf = (text: string, length: number): string =>
  text.length > length + 3 ? `${[...text].slice(0, length).join("")}...` : text;

const endOf = (text: string, length: number): string =>
  text.length > length + 3 ? `...${[...text].slice(-length).join("")}` : text;

/** A long name is cut around the variable's own place in it. */
function partText(name: string, table: string): string {
  const parts = splitAtHole(name, maskCredentials(table));
  if (!parts) return "a table's name is worked out from it";
  const { before, hole, after } = parts;
  if (before === "" && /^\/?$/.test(after)) return "a table's whole name";
  const half = MAX_QUOTED_LENGTH / 2;
  const room = (other: string): number => MAX_QUOTED_LENGTH - Math.min(other.length, half);
  // The variable's name already stands beside the note.
  const own = hole.length > half ? "${...}" : hole;
  return `part of ${endOf(before, room(after))}${own}${startOf(after, room(before))}`;
}

/** A long path loses its outer folders. */
function fileText(path: string, config: Config): string {
  const parts = pathFrom(config, path).split("/");
  while (parts.length > 1 && (parts[0] === ".." || parts.join("/").length > MAX_PATH_LENGTH)) parts.shift();
  return parts.join("/");
}

function placeText({ unit, start }: Span, config: Config): string {
  const cell = unit.cell === undefined ? "" : `:cell ${unit.cell}`;
  return `${fileText(unit.path, config)}${cell}:${positionOf(unit, start).line}`;
}

const distinct = <Item>(items: readonly (Item | undefined)[]): Item[] =>
  [...new Set(items)].filter((item) => item !== undefined);

const joinsOf = (reads: readonly VariableRead[]): number => distinct(reads.map(({ join }) => join)).length;

function worthOf(reads: readonly VariableRead[]): string {
  const [{ assumed }] = reads as [VariableRead];
  const jobs = distinct(reads.map(({ join, analysis }) => join && analysis.entry)).length;
  if (!assumed && jobs === 0) return reads.some(({ table }) => table) ? "For the cell" : "For a filter";
  if (!assumed) return counted(joinsOf(reads), "join") + (jobs > 1 ? ` in ${jobs} jobs` : "");
  const [value, ...others] = distinct(reads.map((read) => read.assumed?.value));
  if (others.length > 0) return "Its value differs between jobs";
  const shown = value === "" ? '""' : value && startOf(value, MAX_QUOTED_LENGTH);
  return assumed.from === "default" ? `Defaults to ${shown}` : `The project sets it${shown ? ` to ${shown}` : ""}`;
}

/** "Widget; part of ${catalog}.sales.orders (jobs/enrich.py:8)" */
function whereRead(reads: readonly VariableRead[], config: Config): string {
  const { name, analysis, table, span } = reads.find((read) => read.table) ?? (reads[0] as VariableRead);
  const use = analysis.variables.get(variableKey(name));
  const part = table && partText(name, table);
  const about = [use && SOURCES[use.source], part].filter(Boolean).join("; ");
  const place = span ? placeText(span, config) : fileText(analysis.entry, config);
  return `${capitalized(about || "read")} (${place})`;
}

const hasRole = (reads: readonly VariableRead[]): boolean =>
  reads.some(
    ({ name, table, analysis }) =>
      isPositional(name) ||
      (table !== undefined && isRole(name, table)) ||
      (isKeyOfRole(name) && analysis.variables.get(variableKey(name))?.source === "parameter"),
  );

/** The variables that a job reads, and those of which it reads a key. */
const keysReadBy = memoize(
  ({ variables }: Analysis) => new Set([...variables.keys()].flatMap((key) => [key, key.replace(/\..*/, "")])),
);

function variablesOf(reads: readonly VariableRead[], reports: readonly FileReport[], config: Config) {
  const placed = groupBy(reads, ({ name }) => variableKey(name)).flatMap((same) => {
    const key = variableKey(same[0].name);
    // A job whose value is already set counts too.
    const readers = reports.flatMap(({ analysis }) =>
      analysis && keysReadBy(analysis).has(key) ? analysis.entry : [],
    );
    const isShared = new Set([...same.map(({ analysis }) => analysis.entry), ...readers]).size > 1;
    const isOwn = isShared && hasRole(same);
    return groupBy(same, ({ analysis }) => analysis.entry).map((ofJob) => ({
      placement: placementOf(same[0].name, ofJob[0].analysis.entry, isOwn, config),
      reads: ofJob,
    }));
  });
  const variables = groupBy(placed, ({ placement: { name, job } }) => `${name}\0${job ?? ""}`).map((same) => {
    const all = same.flatMap((each) => each.reads);
    const awaited = all.filter(({ assumed }) => !assumed);
    const telling = awaited.length > 0 ? awaited : all;
    const note = visible(`${worthOf(telling)}. ${whereRead(telling, config)}`);
    const variable = { ...same[0].placement, joins: joinsOf(telling), note };
    return { variable, isAwaited: awaited.length > 0, jobs: same.length };
  });
  variables.sort((a, b) => b.variable.joins - a.variable.joins || b.jobs - a.jobs);
  return {
    variables: variables.flatMap(({ variable, isAwaited }) => (isAwaited ? variable : [])),
    overrides: variables.flatMap(({ variable, isAwaited }) => (isAwaited ? [] : variable)),
  };
}

/** A variable as one job alone shows it. Other jobs may read it too, so a generic name is set for this job only. */
export function variableOfJob(reads: readonly [VariableRead, ...VariableRead[]], config: Config): NeededVariable {
  const [{ name, analysis }] = reads;
  const placement = placementOf(name, analysis.entry, hasRole(reads) && !isListed({ name }, config), config);
  return { ...placement, joins: joinsOf(reads), note: visible(whereRead(reads, config)) };
}

interface HelperCall {
  readonly name: string;
  readonly entry: string;
  readonly join: JoinReport;
  readonly span: Span;
}

const helpersBefore = (join: JoinReport): HelperCall[] =>
  lacksOf(join).flatMap(({ missing, analysis: { entry, sites } }) =>
    missing.kind === "helper" ? { name: missing.name, entry, join, span: sites.get(missing.origin).span } : [],
  );

const helpersOf = (calls: readonly HelperCall[], config: Config): UnknownHelper[] =>
  groupBy(calls, ({ name }) => name)
    .map((same) => ({ ...same[0], joins: distinct(same.map(({ join }) => join)).length }))
    .sort((a, b) => b.joins - a.joins)
    .map(({ name, joins, span }) => ({
      name,
      note: visible(`${counted(joins, "join")} (${placeText(span, config)})`),
    }));

/** What each config of these files lacks. `configOf` gives an entry file's config, or an empty one where that would go. */
export function needsOf(reports: readonly FileReport[], configOf: (entry: string) => Config): ConfigNeeds[] {
  const joins = reports.flatMap((report) => report.joins);
  const reads = [...awaitedIn(reports), ...joins.flatMap(inFiltersBefore), ...joins.flatMap(assumedBy)];
  const calls = joins.flatMap(helpersBefore);
  const configs = new Map(reports.flatMap(({ path, analysis }) => (analysis ? [[path, configOf(path)] as const] : [])));
  return groupBy([...configs.values()], ({ path }) => path).map(([config]) => {
    const isUnder = (entry: string): boolean => (configs.get(entry) ?? configOf(entry)).path === config.path;
    const ownReads = reads.filter(({ analysis }) => isUnder(analysis.entry));
    const ownReports = reports.filter(({ path }) => isUnder(path));
    const ownCalls = calls.filter(({ entry }) => isUnder(entry));
    return { config: config.path, ...variablesOf(ownReads, ownReports, config), helpers: helpersOf(ownCalls, config) };
  });
}
