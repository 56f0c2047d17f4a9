import { dirname } from "node:path";
import { Catalog, NO_CONTENTS } from "@joinlens/engine/catalog";
import { buildProgram, type Environment, type Session } from "@joinlens/engine/plan";
import { check, type Finding, type RuleId } from "@joinlens/engine/rules";
import type { Config } from "../config/config";
import { readTableEntry } from "../config/read-config";
import { type Document, type Problem, RefusedFile } from "../documents/document";
import { type PythonFrontEnd, Recordings, type RunResult } from "../python";
import type { FrontEndContext } from "../sites/front-end";
import { Sites } from "../sites/sites";
import { messageOf } from "./error-message";
import { type Evaluated, LazyAnalysis, type Variant } from "./evaluations";
import type { Files } from "./files";
import { type IgnoreComment, readComment } from "./ignore-comments";
import type { Analysis, Host } from "./report";
import { simulateAll } from "./simulations";

export interface Tools {
  readonly host: Host;
  readonly files: Files;
  readonly python: PythonFrontEnd;
  readonly folders: readonly string[];
}

/** All that came of analysing one entry file. */
export interface Outcome {
  readonly analysis: Analysis | undefined;
  readonly findings: readonly Finding[];
  readonly ignores: readonly IgnoreComment[];
  readonly problems: readonly Problem[];
  /** The paths that it read, or looked for in vain. */
  readonly dependencies: ReadonlySet<string>;
  /** The tables that its comments describe, as text. */
  readonly declared?: string;
  /** What the next analysis need not evaluate anew. */
  readonly recordings?: Recordings;
  readonly result?: RunResult;
}

function problemOf(error: unknown, path: string, host: Host): Problem {
  if (error instanceof RefusedFile) return { path, message: error.message, span: error.span, fatal: true };
  if (error instanceof RangeError && /call stack/.test(error.message)) {
    return {
      path,
      message: "The code is nested too deeply: following it passed the limit of the call stack.",
      fatal: true,
    };
  }
  host.logFault(error, path);
  const cause = messageOf(error);
  return { path, message: `A fault in JoinLens kept part of this file from being analysed: ${cause}`, fatal: true };
}

/** What one evaluation leaves behind, besides its plans. */
class Evaluation implements FrontEndContext {
  readonly ignores: IgnoreComment[] = [];
  readonly problems: Problem[] = [];
  /** The text of each table that a comment describes. */
  readonly declared = new Map<string, string>();

  constructor(
    readonly session: Session,
    readonly sites: Sites,
    readonly roots: readonly string[],
    private readonly catalog: Catalog,
    readonly open: FrontEndContext["open"],
    readonly readText: FrontEndContext["readText"],
  ) {}

  get declaresTables(): boolean {
    return this.declared.size > 0;
  }

  declareTable: FrontEndContext["declareTable"] = (name, entry, span) => {
    const isTaken = (key: string): boolean =>
      (this.declared.get(key) ?? entry) !== entry || this.catalog.contents.tables.some((table) => table.key === key);
    let key = name;
    for (let copy = 2; isTaken(key); copy++) key = `${name}_${copy}`;
    this.declared.set(key, entry);
    const { table, problems } = readTableEntry(key, entry);
    this.catalog.declare(table);
    for (const message of problems) this.report({ path: span.unit.path, message, span, fatal: false });
    return key;
  };

  noteComment: FrontEndContext["noteComment"] = (text, span) => {
    const { ignore, mistakes } = readComment(text, span);
    if (ignore) this.ignores.push(ignore);
    for (const message of mistakes) this.report({ path: span.unit.path, message, span, fatal: false });
  };

  report = (problem: Problem): void => {
    this.problems.push(problem);
  };
}

/** What an evaluation reaches the outside through. Sites and findings keep these closures, so no earlier outcome may be in their scope. */
function accessFor(path: string, { files, host }: Tools, config: Config | undefined) {
  const dependencies = new Set([path]);
  const faults: Problem[] = [];
  return {
    dependencies,
    faults,
    fail: (error: unknown): void => void faults.push(problemOf(error, path, host)),
    isOn: (rule: RuleId): boolean => config?.rules.get(rule) !== "off",
    open(other: string): Document | undefined {
      dependencies.add(other);
      const opened = files.document(other);
      return opened instanceof RefusedFile ? undefined : opened;
    },
    readText(other: string): string | undefined {
      dependencies.add(other);
      return files.text(other);
    },
  };
}

const rootsOf = (config: Config | undefined, { folders }: Tools): string[] => [
  ...(config ? [dirname(config.path)] : []),
  ...folders,
];

/**
 * Evaluates a file with its imports, simulates each root, and checks the rules. A fault costs only its own part.
 * `earlier` is the file's last outcome, whose simulations stand wherever the edit left a root as it was.
 */
export function analyze(document: Document, config: Config | undefined, tools: Tools, earlier?: Outcome): Outcome {
  const before = earlier?.analysis;
  const { path } = document;
  const catalog = new Catalog(config?.contents ?? NO_CONTENTS);
  const roots = rootsOf(config, tools);
  const { dependencies, faults, fail, isOn, open, readText } = accessFor(path, tools, config);

  try {
    const sameConfig = before?.catalog.contents === catalog.contents;
    // A file that is analysed once, as on the command line, gains nothing from being recorded.
    const recordings = sameConfig ? (earlier?.recordings ?? new Recordings()) : undefined;
    let last: Evaluation | undefined;
    let result: RunResult | undefined;
    const evaluate = (session: Session): void => {
      last = new Evaluation(session, new Sites(before?.sites), roots, catalog, open, readText);
      result = tools.python.run(document, last, { recordings });
    };
    const built = buildProgram(catalog, evaluate, before?.program);
    const { sites, ignores, problems } = last as Evaluation;
    const declared = JSON.stringify([...(last as Evaluation).declared]);
    const sameStatistics = sameConfig && earlier?.declared === declared;
    const simulations = simulateAll(built.roots, catalog, sameStatistics ? before.simulations : [], fail);
    const program = { ...built, roots: simulations.map(({ root }) => root) };
    const findings = check({ program, simulations, catalog, bySource: sites.bySource }, fail, isOn);
    const analysis = { entry: path, catalog, sites, program, simulations };
    return {
      analysis,
      findings,
      ignores,
      problems: [...problems, ...faults],
      dependencies,
      declared,
      recordings,
      result,
    };
  } catch (error) {
    fail(error);
    return { analysis: undefined, findings: [], ignores: [], problems: faults, dependencies };
  }
}

function withOpenSchemas(catalog: Catalog): Environment {
  return {
    version: catalog.version,
    initialSetting: (key) => catalog.initialSetting(key),
    findTable(name, namespace) {
      const schema = catalog.findTable(name, namespace);
      return schema && { ...schema, partial: true };
    },
  };
}

function obstacleIn(document: Document, result: RunResult | undefined, { python }: Tools): string | undefined {
  if (!result) return "cannot be analysed";
  if (result.exhausted) return "passes the limit of steps";
  return python.hasSyntaxError(document) ? "has a syntax error" : undefined;
}

/** Evaluates a file for a fix's sake. `analysed` is its outcome, if that is up to date, and stands for the plain variant. */
export function evaluate(
  document: Document,
  config: Config | undefined,
  tools: Tools,
  { overridesDefaults, opensSchemas, exposes }: Variant,
  analysed?: Outcome,
): Evaluated {
  const evaluated = (analysis: LazyAnalysis | undefined, dependencies: ReadonlySet<string>, result?: RunResult) => ({
    analysis,
    dependencies,
    assumes: result?.assumes ?? false,
    exposed: result?.exposed ?? [],
    obstacle: obstacleIn(document, result, tools),
  });
  const { path } = document;
  if (analysed?.analysis && !overridesDefaults && !opensSchemas && !exposes) {
    const { catalog, sites, program, simulations } = analysed.analysis;
    const analysis = new LazyAnalysis(path, catalog, sites, program, simulations);
    return evaluated(analysis, analysed.dependencies, analysed.result);
  }
  const catalog = new Catalog(config?.contents ?? NO_CONTENTS);
  const { dependencies, fail, open, readText } = accessFor(path, tools, config);
  try {
    let sites = new Sites();
    let result: RunResult | undefined;
    const program = buildProgram(opensSchemas ? withOpenSchemas(catalog) : catalog, (session) => {
      sites = new Sites();
      const context = new Evaluation(session, sites, rootsOf(config, tools), catalog, open, readText);
      result = tools.python.run(document, context, { overridesDefaults, exposure: exposes });
    });
    return evaluated(new LazyAnalysis(path, catalog, sites, program), dependencies, result);
  } catch (error) {
    fail(error);
    return evaluated(undefined, dependencies);
  }
}
