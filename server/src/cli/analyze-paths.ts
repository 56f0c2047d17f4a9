import { existsSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { lazy } from "@joinlens/engine/base";
import { CONFIG_FILE } from "../config/config";
import type { Problem } from "../documents/document";
import { isOfOtherDatabase } from "../lsp/other-databases";
import { counted, visible } from "../present/text";
import type { SparkRun } from "../runs";
import { problemOf } from "../service/analyze";
import { type Coverage, coverageOfFiles } from "../service/coverage";
import type { FileReport, Host, Listing } from "../service/report";
import { entriesFor } from "../service/runs/run-entries";
import { Service } from "../service/service";
import { entriesOnDisk, readFromDisk } from "../workspace/disk";
import { findFiles, isExcluded, mayBeSource } from "../workspace/find-files";
import { listProject, projectOf } from "../workspace/project";
import { GivenVariables } from "./given-variables";
import { printNotes, shellWord, shownPath, withProgress } from "./terminal";
import { Failure } from "./usage";

/** What the named files and folders hold. */
export interface AnalyzedPaths {
  readonly service: Service;
  readonly reports: readonly FileReport[];
  /** The problems of the configs, the search and the files. */
  readonly problems: readonly Problem[];
  /** The SQL files of other databases that the search passed over. */
  readonly otherDatabases: readonly string[];
  /** As the command line spells them. */
  readonly paths: readonly string[];
  /** Of all that was analysed, whatever part of the reports is shown. */
  coverage(): Coverage;
}

function logFault(error: unknown): void {
  if (process.env.JOINLENS_DEBUG) console.error(error);
}

/** `folders` are those that the command names or runs in. */
function diskHost(folders: readonly string[]): Host {
  const projects = new Map<string, string>();
  const listings = new Map<string, Listing>();
  return {
    read: readFromDisk,
    entries: entriesOnDisk,
    list(path) {
      const project = projects.get(dirname(path)) ?? projectOf(path, folders);
      const listing = listings.get(project) ?? listProject([project]);
      projects.set(dirname(path), project);
      listings.set(project, listing);
      return listing;
    },
    logFault,
  };
}

const isFolder = (path: string): boolean => existsSync(path) && statSync(path).isDirectory();

/** The options of every command that reads code. */
export const ANALYSIS_OPTIONS = {
  config: { type: "string" },
  var: { type: "string", multiple: true },
} as const;

export interface AnalysisOptions {
  readonly config?: string;
  readonly var?: readonly string[];
  /** The command creates the config where there is none. */
  readonly createsConfig?: boolean;
  /** Is laid over the code. Of a folder's files, only those that may be its job are then analysed. */
  readonly run?: SparkRun;
}

/** A file with the name of code, and a folder with code in it, are not looked at, so an ordinary check pays nothing. */
async function refuseRun(spelled: string, path: string, files: readonly string[], hasRun: boolean): Promise<void> {
  if (isFolder(path) ? files.length > 0 : mayBeSource(path)) return;
  const kind = await (await import("../logs")).kindOfRun(path);
  if (!kind) return;
  const what = kind === "plan" ? "a Spark plan" : "a Spark event log";
  const help = hasRun ? "To compare two runs, use joinlens log with --against" : "To read it, run: joinlens log";
  throw new Failure(`${spelled} is ${what}, not code. ${help} ${shellWord(spelled)}`);
}

/** A named file is taken at the user's word. It may be a helper, whose tables only the jobs that use it bring. */
function layOver(run: SparkRun, files: ReadonlySet<string>, named: readonly string[], service: Service): string[] {
  const own = named.filter((path) => files.has(path));
  const candidates = new Set([...files, ...own.flatMap((path) => service.usersOf(path))]);
  const entries = [...new Set([...own, ...entriesFor(run, [...candidates], service)])];
  service.setRun(run, entries);
  return entries;
}

export async function analyzePaths(paths: readonly string[], options: AnalysisOptions): Promise<AnalyzedPaths> {
  const configPath = options.config;
  const variables = new GivenVariables(options.var ?? []);
  if (paths.length === 0) throw new Failure("Name at least one file or folder.");
  if (configPath !== undefined && (isFolder(configPath) || (!existsSync(configPath) && !options.createsConfig))) {
    throw new Failure(`There is no config file at ${configPath}.`);
  }
  const named = paths.map((path) => resolve(path));
  const folders = [...new Set([...named.filter(isFolder), process.cwd()])];
  const service = await Service.create(diskHost(folders), {
    configPath: configPath && resolve(configPath),
    folders,
    variables,
  });
  const found = named.map((path) =>
    isFolder(path) ? findFiles(path, (file) => service.configFor(file)) : { files: [path], problems: [] },
  );
  for (const [at, { files }] of found.entries())
    await refuseRun(paths[at] as string, named[at] as string, files, options.run !== undefined);
  const files = new Set(found.flatMap((result) => result.files));
  const passed = [...files].filter((path) => !named.includes(path) && isOfOtherDatabase(path, service));
  for (const path of passed) files.delete(path);
  const entries = options.run ? layOver(options.run, files, named, service) : [...files];
  const reports = withProgress("Analysing file", entries.length, (report) => service.reportAll(entries, report)).filter(
    ({ path, config }) => files.has(path) || !isExcluded(path, config),
  );
  const configs = new Set(reports.flatMap((report) => report.config ?? []));
  const problems = [
    ...[...configs, ...found, ...reports].flatMap((source) => source.problems),
    ...service.projectProblems(),
  ];
  const coverage = lazy(() => coverageOfFiles(reports));
  printNotes(variables.notes([...configs]));
  const reached = new Set(reports.map(({ path }) => path));
  const otherDatabases = passed.filter((path) => !reached.has(path));
  return { service, reports, problems, otherDatabases, paths, coverage };
}

/** The line that owns up to the files of other databases, if there are any. */
export function otherDatabaseLines({ otherDatabases }: AnalyzedPaths): string[] {
  const [first] = otherDatabases;
  if (first === undefined) return [];
  const files = `${counted(otherDatabases.length, "SQL file")} of another database`;
  const example = `${otherDatabases.length > 1 ? ", such as" : ":"} ${visible(shownPath(first))}`;
  return [`${files} passed over${example}. Name a file to have it read.`];
}

export const couldNotReadAll = ({ problems }: AnalyzedPaths): boolean => problems.some((problem) => problem.fatal);

/** For a command that is asked about one line, where silence would mislead. */
export function refuseTest({ path, isTest }: FileReport): void {
  if (!isTest) return;
  throw new Failure(
    `${shownPath(path)} is taken for a test, so it is not analysed. If it is a job, list it under tests in ${CONFIG_FILE}, with ! before it.`,
  );
}

/** Stages are predicted only on request, after the analysis. A fault in one costs its action alone, as it would have there. */
export function withStages(found: AnalyzedPaths): AnalyzedPaths {
  const problems = [...found.problems];
  const reports = found.reports.map((report): FileReport => {
    const attempt = <Item>(work: () => readonly Item[]): readonly Item[] => {
      try {
        return work();
      } catch (error) {
        problems.push(problemOf(error, report.path, { logFault }));
        return [];
      }
    };
    const actions = attempt(report.actions).flatMap((place) =>
      attempt(() => {
        for (const { action } of place.plans) void action.worstStage;
        return [place];
      }),
    );
    return { ...report, actions: () => actions };
  });
  return { ...found, reports, problems };
}
