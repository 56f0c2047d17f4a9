import { join, relative, resolve } from "node:path";
import { buildProgram } from "@joinlens/engine/analyzer";
import { Catalog, NO_CONTENTS } from "@joinlens/engine/catalog";
import { exprText, operatorsOf } from "@joinlens/engine/logical";
import { readConfig, readTableEntry } from "../config/read-config";
import { positionOf } from "../documents/mapping";
import { readDocument } from "../documents/read-document";
import { RecordedInputs, variablesOf } from "../service/job-inputs";
import { NO_PROJECT } from "../sites/project-settings";
import { Sites } from "../sites/sites";
import { loadPython } from "./index";

const ROOT = resolve("/workspace");

/** What feeds a plan: tables by name, `?x` for a DataFrame from outside, and `local` or `range`. */
export function sourcesOf(plan) {
  const names = operatorsOf(plan).flatMap((operator) => {
    if (operator.kind === "scan") return operator.table;
    if (operator.kind === "opaque") return operator.children.length === 0 ? `?${operator.label}` : [];
    return operator.kind === "local" || operator.kind === "range" ? operator.kind : [];
  });
  return [...new Set(names)].sort().join("+");
}

/** Evaluates `job.py`, or the first of several files, without planning anything. */
export async function evaluated(files, config = undefined) {
  const texts = typeof files === "string" ? { "job.py": files } : files;
  const saved = new Map(Object.entries(texts).map(([name, text]) => [join(ROOT, name), text]));
  const code = [...saved].filter(([path]) => /\.(py|[sh]ql|ipynb)$|notebook.[^/]*\.json$/.test(path));
  const documents = new Map(code.map(([path, text]) => [path, readDocument(path, { text })]));
  const read = config && readConfig(join(ROOT, "joinlens.yaml"), JSON.stringify(config));
  const variables = variablesOf([...documents.keys()][0], undefined, read, NO_PROJECT.variable);
  const catalog = new Catalog(read?.contents ?? NO_CONTENTS, variables);
  const python = await loadPython();
  let sites: Sites;
  let problems = [];
  const program = buildProgram(catalog, (session) => {
    [sites, problems] = [new Sites(session.interner), []];
    python.run([...documents.values()][0], {
      session,
      sites,
      inputs: new RecordedInputs(variables, catalog.today, read?.keepsRows ?? []),
      project: NO_PROJECT,
      roots: [ROOT],
      open: (path) => documents.get(path),
      readText: (path) => saved.get(path),
      subfolders: (folder) => [
        ...new Set([...saved.keys()].flatMap((path) => /^([^.\\/]+)[\\/]/.exec(relative(folder, path))?.[1] ?? [])),
      ],
      declareTable(name, entry) {
        catalog.declare(readTableEntry(name, entry).table);
        return name;
      },
      noteComment() {},
      report: (problem) => problems.push(problem.message),
    });
  });
  const operators = [...new Set(program.roots.flatMap((root) => operatorsOf(root.plan)))];
  const joins = operators
    .filter((operator) => operator.kind === "join")
    .sort((a, b) => a.origin - b.origin)
    .map((plan) => {
      const site = sites.get(plan.origin);
      const { line } = positionOf(site.span.unit, site.span.start);
      const sides = `${sourcesOf(plan.left)} | ${sourcesOf(plan.right)}`;
      return { plan, site, line, sides, type: plan.type, on: plan.condition && exprText(plan.condition) };
    });
  return { program, sites, problems, operators, joins };
}

/** Each join as `left | right`, in the order of evaluation. */
export const sidesIn = async (files, config = undefined) =>
  (await evaluated(files, config)).joins.map(({ sides }) => sides);

export const SPARK = "from pyspark.sql import DataFrame, SparkSession, Window, functions as F\n";
/** Three lines, which leave the tables `a` and `b` in variables of those names. */
export const AB = `${SPARK}a = spark.table("a")\nb = spark.table("b")\n`;
