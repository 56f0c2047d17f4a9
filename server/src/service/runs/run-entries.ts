// Picks the files that may be a run's job by their words, so that a large workspace need not be analysed whole.
import { basename } from "node:path";
import type { RunPlan, SparkRun } from "../../runs";
import { columnsListedBy, keyColumnsOf } from "./align/run-shape";

/** What the search needs of the service. */
interface SearchedCode {
  textOf(path: string): string;
  importersOf(path: string): readonly string[];
  isTest(path: string): boolean;
}

const WEIGHTS = { table: 4, key: 2, column: 1 } as const;

/** A file stays in where it has this share of what the best file has of one plan's words. */
const RIVAL_SHARE = 0.7;

const wordsIn = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}_]+/gu) ?? [];

/** The words that a plan's code is likely to spell, each with its weight. */
function wordsOf({ operators }: RunPlan): Map<string, number> {
  const weights = new Map<string, number>();
  const add = (words: readonly string[], weight: number): void => {
    for (const word of words) weights.set(word, Math.max(weight, weights.get(word) ?? 0));
  };
  for (const operator of operators) {
    if ("table" in operator && operator.table) {
      const { name, access } = operator.table;
      add(wordsIn(name.split(access === "path" ? "/" : ".").findLast(Boolean) ?? ""), WEIGHTS.table);
    }
    for (const { name = "" } of keyColumnsOf(operator)) add(wordsIn(name), WEIGHTS.key);
    for (const { name = "" } of columnsListedBy(operator)) add(wordsIn(name), WEIGHTS.column);
  }
  return weights;
}

/** For each of the wanted words, the files that hold it or that import one which does. */
function holdersOf(
  wanted: ReadonlySet<string>,
  paths: readonly string[],
  code: SearchedCode,
): Map<string, Set<string>> {
  const holders = new Map([...wanted].map((word) => [word, new Set<string>()]));
  const importers = new Map<string, readonly string[]>();
  for (const path of paths) {
    const held = [...new Set(wordsIn(code.textOf(path)))].flatMap((word) => holders.get(word) ?? []);
    if (held.length === 0) continue;
    const users = new Set([path]);
    for (const user of users) {
      if (!importers.has(user)) importers.set(user, code.importersOf(user));
      for (const importer of importers.get(user) ?? []) users.add(importer);
    }
    for (const files of held) for (const user of users) files.add(user);
  }
  return holders;
}

/** Those of `paths` that may be the run's job, or may tie with it, in their order. Nothing is evaluated to tell. */
export function entriesFor(run: SparkRun, paths: readonly string[], code: SearchedCode): string[] {
  const byText = new Map<string, Map<string, number>>();
  for (const words of run.executions.flatMap(({ initialPlan }) => (initialPlan ? wordsOf(initialPlan) : [])))
    byText.set([...words].join(), words);
  const plans = [...byText.values()];
  const holders = holdersOf(new Set(plans.flatMap((words) => [...words.keys()])), paths, code);
  const jobs = new Set(paths.filter((path) => !code.isTest(path)));
  const picked = new Set<string>();
  for (const words of plans) {
    const scores = new Map<string, number>();
    for (const [word, weight] of words)
      for (const path of holders.get(word) ?? [])
        if (jobs.has(path)) scores.set(path, (scores.get(path) ?? 0) + weight);
    const best = [...scores.values()].reduce((a, b) => Math.max(a, b), 0);
    for (const [path, score] of scores) if (score >= best * RIVAL_SHARE) picked.add(path);
  }
  const recorded = new Set(run.executions.map(({ call }) => call?.file));
  return [...jobs].filter((path) => picked.has(path) || recorded.has(basename(path)));
}

/** Cuts a text down to the words that `entriesFor` looks for, so that an editor can keep that of every file. */
export function digesterFor({ executions }: SparkRun): (text: string) => string {
  const wanted = new Set(
    executions.flatMap(({ initialPlan }) => (initialPlan ? [...wordsOf(initialPlan).keys()] : [])),
  );
  return (text) => [...new Set(wordsIn(text).filter((word) => wanted.has(word)))].join(" ");
}
