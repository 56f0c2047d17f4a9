// Tells tests from jobs. A job that is taken for a test loses its warnings, so a doubtful name is not enough.
import { basename, dirname, extname, join } from "node:path";
import type { Config } from "../config/config";
import { matchesGlobs } from "../config/globs";
import { type Document, RefusedFile } from "../documents/document";
import { configCandidates, type Files } from "./files";

type Reader = Pick<Files, "text" | "peek">;

const KINDS = "unit|integration|e2e|end[-_ ]?to[-_ ]?end|smoke|regression|functional|acceptance|py";
const SUPPORT = "data|fixtures?|utils?|helpers?|resources|support|cases|suites?|notebooks|automation";

/** Not every name that ends in "tests": `ab_tests` and `lab_tests` hold jobs. */
const TEST_FOLDER = new RegExp(
  `^_*(((${KINDS})[-_ ]?)?tests?([-_ ]?(${SUPPORT}|${KINDS}))?|(data|dbt|singular)[-_]tests)_*$`,
  "i",
);
const TEST_NAME = new RegExp(`(^|[-_ ])(conftest|(${KINDS})[-_ ]?tests?)([-_ ]|$)`, "i");

/** A name that tests have, and jobs too: `ab_test`, `test_accounts_load`, a league's `fixtures`. */
const DOUBTFUL_NAME =
  /(^|[^A-Za-z])(tests?|testing|fixtures?|mocks?|TESTS?)(?![a-z])|(Tests?|Testing|Fixtures?)(?![a-z])/;

const FRAMEWORK =
  /^[ \t]*(from|import)[ \t]+(pytest|unittest|mock|nose2?|chispa|moto|pyspark\.testing|runtime\.nutterfixture|sparktestingbase)\b/m;
const TEST_CLASS = /^[ \t]*class[ \t]+\w+\([^)]*TestCase\b/m;
const TEST_FUNCTION = /^[ \t]*(?:async[ \t]+)?def[ \t]+(test\w*)/gm;
const ASSERTION = /^[ \t]*assert/m;
const TOP_LEVEL_ASSERTION = /^assert/m;
const WRITE = /\.write(To|Stream)?\b|\bwrite_dynamic_frame\b|\b(insert|merge)\s+(into|overwrite)\b|@(dlt|dp)\./i;
const DBT_TEST = /\{%-?\s*test\s+\w+\s*\(/;

const PROJECT_FILES = ["pyproject.toml", "setup.py", "databricks.yml"];

/** The names of the folders between a file and its project's root. A project may itself lie under a folder named `test`. */
function foldersWithin(path: string, config: Config | undefined, known: readonly string[], files: Reader): string[] {
  const above = configCandidates(path).map(dirname);
  const holds = (folder: string, name: string): boolean => files.text(join(folder, name)) !== undefined;
  const isNamedForTests = (folder: string): boolean => TEST_FOLDER.test(basename(folder));
  // `check src tests` names a folder of tests, which is no project of its own.
  const isKnownRoot = (folder: string, depth: number): boolean =>
    known.includes(folder) && !(isNamedForTests(folder) && above.slice(depth + 1).some((up) => known.includes(up)));
  const root = above.findIndex(
    (folder, depth) =>
      (config && dirname(config.path) === folder) || isKnownRoot(folder, depth) || holds(folder, ".git/HEAD"),
  );
  const marked = (root < 0 ? above : above.slice(0, root + 1)).findLastIndex(
    (folder) => !isNamedForTests(folder) && PROJECT_FILES.some((name) => holds(folder, name)),
  );
  return above.slice(0, Math.max(marked < 0 ? root : marked, 0)).map((folder) => basename(folder));
}

/** Whether the code uses a test framework, has tests for one to collect, or asserts and writes nothing. */
function readsAsTest({ units }: Document): boolean {
  const code = units.map(({ text }) => text).join("\n");
  if (FRAMEWORK.test(code) || TEST_CLASS.test(code) || DBT_TEST.test(code)) return true;
  const writes = WRITE.test(code);
  if (writes && !ASSERTION.test(code)) return false;
  const names = Array.from(code.matchAll(TEST_FUNCTION), (match) => match[1] as string);
  const words: string[] = code.match(/\btest\w*/g) ?? [];
  // A job calls its own `test_significance`, and pytest calls a test.
  const isCollected = (name: string): boolean => words.indexOf(name) === words.lastIndexOf(name);
  return names.some(isCollected) || (!writes && TOP_LEVEL_ASSERTION.test(code));
}

/** Whether a file is a test or a test's fixture. `folders` are the workspace's. */
export function isTestFile(
  path: string,
  config: Config | undefined,
  folders: readonly string[],
  files: Reader,
): boolean {
  const stated = config?.tests.findLast((glob) => matchesGlobs(path, [glob.replace(/^!/, "")], config));
  if (stated !== undefined) return !stated.startsWith("!");
  if (!/test|fixture|mock/i.test(path)) return false;
  const name = basename(path, extname(path));
  if (TEST_NAME.test(name)) return true;
  const within = foldersWithin(path, config, folders, files);
  if (within.some((folder) => TEST_FOLDER.test(folder))) return true;
  if (![name, ...within].some((each) => DOUBTFUL_NAME.test(each))) return false;
  const document = files.peek(path);
  return document !== undefined && !(document instanceof RefusedFile) && readsAsTest(document);
}
