import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { maskCredentials } from "@joinlens/engine/base";
import { createTwoFilesPatch } from "diff";
import { CONFIG_FILE } from "../config/config";
import { readConfig } from "../config/read-config";
import { RefusedFile } from "../documents/document";
import { coverageHeadline } from "../present/coverage";
import { visible } from "../present/text";
import { configCandidates } from "../service/files";
import type { FileReport } from "../service/report";
import { type ConfigNeeds, needsOf } from "../setup/needs";
import { targetFor } from "../setup/target";
import { additionsText, type SetUpConfig, setUpConfig } from "../setup/write-config";
import { RefusedStatistics } from "../stats/measurement";
import { tablesToMeasure } from "../stats/script/tables-to-measure";
import { readText } from "../workspace/disk";
import { outermost } from "../workspace/project";
import { FailedWrite, updateFile } from "../workspace/update-file";
import { ANALYSIS_OPTIONS, analyzePaths, couldNotReadAll, otherDatabaseLines } from "./analyze-paths";
import { printLines, printNotes, printProblems, shellWord, shownPath } from "./terminal";
import { Failure, parseOptions } from "./usage";

/** The config lists them all. */
const MAX_VARIABLES_SHOWN = 8;

const OPTIONS = { "dry-run": { type: "boolean" }, ...ANALYSIS_OPTIONS } as const;

type Change = SetUpConfig & { readonly path: string; readonly before: string | undefined };

async function write(needs: ConfigNeeds, isDryRun: boolean): Promise<Change> {
  const path = needs.config;
  const change = (before: string | undefined): Change => ({ path, before, ...setUpConfig(before, needs) });
  try {
    return isDryRun ? change(readText(path)) : await updateFile(path, change);
  } catch (error) {
    if (error instanceof FailedWrite) throw new Failure(`Cannot write ${shownPath(path)}: ${error.message}.`);
    if (error instanceof RefusedFile || error instanceof RefusedStatistics)
      throw new Failure(`${shownPath(path)} was not changed. ${error.message}`);
    throw error;
  }
}

function changeLine({ path, before, text, added }: Change, isDryRun: boolean): string {
  if (text === before) return `${shownPath(path)} lacks nothing.`;
  const [done, planned] = before === undefined ? ["Created", "Would create"] : ["Updated", "Would update"];
  const additions = additionsText([added]);
  return `${isDryRun ? planned : done} ${shownPath(path)}${additions && `: ${additions}`}.`;
}

/** It has no lines of context, since a neighbour's value may be a secret. */
function diffLines({ path, before, text }: Change): string[] {
  if (text === before) return [];
  const patch = createTwoFilesPatch("", "", before ?? "", text, undefined, undefined, { context: 0 });
  const name = shownPath(path);
  return [
    `--- ${name}`,
    `+++ ${name}`,
    ...patch
      .slice(patch.indexOf("@@"))
      .trimEnd()
      .split(/\r?\n/)
      .map((line) => maskCredentials(line)),
  ];
}

function variableLines(all: readonly ConfigNeeds[]): string[] {
  const variables = all.flatMap((needs) => needs.variables).sort((a, b) => b.joins - a.joins);
  const shown = variables.slice(0, MAX_VARIABLES_SHOWN);
  const width = Math.max(...shown.map(({ name }) => name.length));
  const rest = variables.length - shown.length;
  return [
    ...shown.map(({ name, note }) => `     ${name.padEnd(width)}  ${note}`),
    ...(rest > 0 ? [`     and ${rest} more. You can leave any of them blank.`] : []),
  ];
}

interface Invocation {
  readonly paths: readonly string[];
  readonly config?: string;
  readonly var?: readonly string[];
}

/** Each step is a sentence, and the lines below it. */
function nextSteps(all: readonly ConfigNeeds[], needsTables: boolean, { paths, ...options }: Invocation): string[][] {
  const configOption = (path: string | undefined): string[] => (path ? ["--config", shellWord(path)] : []);
  // A value may be a secret.
  const given = (options.var ?? []).map((assignment) => `--var ${shellWord(`${assignment.split("=")[0]}=VALUE`)}`);
  const same = [...paths.map(shellWord), ...configOption(options.config), ...given].join(" ");
  const waiting = all.filter(({ variables }) => variables.length > 0);
  const nearest = configCandidates(resolve(CONFIG_FILE)).find((path) => existsSync(path)) ?? resolve(CONFIG_FILE);
  const [main] = [...waiting, ...all];
  const into = options.config ?? (main && main.config !== nearest ? shownPath(main.config) : undefined);
  const filling = [
    `Fill in the variables in ${waiting.map(({ config }) => shownPath(config)).join(", ")}:`,
    ...variableLines(waiting),
  ];
  const measuring = [
    "Measure the tables. Run the cell on your cluster, or in a notebook, and import what it prints:",
    `     joinlens stats script ${same} > measure.py`,
    `     ${["spark-submit measure.py | joinlens stats import", ...configOption(into)].join(" ")}`,
  ];
  return [
    ...(waiting.length > 0 ? [filling] : []),
    ...(waiting.length > 0 || needsTables ? [measuring] : []),
    ["See what needs attention:", `     joinlens check ${same}`],
  ];
}

/** The coverage counts only joins, and a job may have nothing but windows and aggregates. */
const lacksStepStatistics = ({ joins, analysis }: FileReport): boolean =>
  joins.length === 0 &&
  analysis !== undefined &&
  tablesToMeasure([analysis]).tables.some(({ scan }) => !analysis.catalog.stats(scan.table));

export async function runInit(args: string[]): Promise<number> {
  const { values, positionals } = parseOptions(args, OPTIONS);
  const isDryRun = values["dry-run"] === true;
  const paths = positionals.length > 0 ? positionals : ["."];
  const found = await analyzePaths(paths, { ...values, createsConfig: true });
  printProblems(found.problems);
  printNotes(otherDatabaseLines(found));
  const named = paths.map((path) => resolve(path)).filter((path) => existsSync(path) && statSync(path).isDirectory());
  const folders = outermost([process.cwd(), ...named]);
  const all = needsOf(found.reports, (entry) => {
    const { config, isNew } = targetFor(entry, found.service, folders);
    return isNew && values.config !== undefined ? readConfig(resolve(values.config), "") : config;
  });
  if (all.length === 0) throw new Failure(`There is no Python or SQL to read in ${paths.join(", ")}, outside tests.`);
  for (const needs of all) {
    const change = await write(needs, isDryRun);
    printLines([...(isDryRun ? diffLines(change) : []), changeLine(change, isDryRun)].map(visible));
  }
  const coverage = found.coverage();
  const waitsOn = [...coverage.waitsOn, ...coverage.upperBounds.waitsOn];
  const needsTables = waitsOn.some(({ kind }) => kind === "table") || found.reports.some(lacksStepStatistics);
  const steps = nextSteps(all, needsTables, { ...values, paths });
  const lines = steps.flatMap(([sentence, ...below], index) => ["", `${index + 1}. ${sentence}`, ...below]);
  printLines(
    [coverage.joins > 0 ? coverageHeadline(coverage) : "No join was found.", ...(isDryRun ? [] : lines)].map(visible),
  );
  return couldNotReadAll(found) ? 2 : 0;
}
