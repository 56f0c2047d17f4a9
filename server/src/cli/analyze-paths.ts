import { existsSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { lazy } from "@joinlens/engine/base";
import { CONFIG_FILE } from "../config/config";
import type { Problem } from "../documents/document";
import { isOfOtherDatabase } from "../lsp/other-databases";
import { counted, visible } from "../present/text";
import { problemOf } from "../service/analyze";
import { type Coverage, coverageOfFiles } from "../service/coverage";
import type { FileReport, Host, Listing } from "../service/report";
import { Service } from "../service/service";
import { entriesOnDisk, readFromDisk } from "../workspace/disk";
import { findFiles, isExcluded } from "../workspace/find-files";
import { listProject, projectOf } from "../workspace/project";
import { GivenVariables } from "./given-variables";
import { printNotes, shownPath, withProgress } from "./terminal";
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
  const files = new Set(found.flatMap((result) => result.files));
  const passed = [...files].filter((path) => !named.includes(path) && isOfOtherDatabase(path, service));
  for (const path of passed) files.delete(path);
  const reports = withProgress("Analysing file", files.size, (report) => service.reportAll([...files], report)).filter(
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
