import { dirname } from "node:path";
import { buildProgram, type Session } from "@joinlens/engine/analyzer";
import type { Interner } from "@joinlens/engine/base";
import { Catalog, type Environment, NO_CONTENTS } from "@joinlens/engine/catalog";
import { check, type Finding, type RuleId } from "@joinlens/engine/rules";
import type { Config, Variables } from "../config/config";
import { readTableEntry } from "../config/read-config";
import { type Document, type Problem, RefusedFile } from "../documents/document";
import type { PythonFrontEnd, PythonResult } from "../python";
import type { FrontEndContext } from "../sites/front-end";
import type { ProjectSettings } from "../sites/project-settings";
import { Sites } from "../sites/sites";
import { messageOf } from "./error-message";
import { type Evaluated, LazyAnalysis, type Variant } from "./evaluations";
import type { Files } from "./files";
import { type IgnoreComment, readComment } from "./ignore-comments";
import { RecordedInputs, variablesOf } from "./job-inputs";
import { projectSettingsOf } from "./project-settings";
import type { Analysis, Host } from "./report";
import { simulateAll } from "./simulations";

export interface Tools {
  readonly host: Host;
  readonly files: Files;
  readonly python: PythonFrontEnd;
  readonly folders: readonly string[];
  /** Those of the command line. */
  readonly variables: Variables | undefined;
}

/** All that came of analysing one entry file. */
export interface Outcome {
  readonly analysis: Analysis | undefined;
  readonly findings: readonly Finding[];
  readonly ignores: readonly IgnoreComment[];
  readonly problems: readonly Problem[];
  /** The paths that it read, or looked for in vain. */
  readonly dependencies: ReadonlySet<string>;
  readonly result?: PythonResult;
}

export function problemOf(error: unknown, path: string, host: Pick<Host, "logFault">): Problem {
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

/** What the front ends work with in one pass over a file, and what they leave behind besides its plans. */
class PassContext implements FrontEndContext {
  readonly ignores: IgnoreComment[] = [];
  readonly problems: Problem[] = [];
  /** The text of each table that a comment describes. */
  private readonly declared = new Map<string, string>();

  constructor(
    readonly session: Session,
    readonly sites: Sites,
    readonly inputs: RecordedInputs,
    readonly project: ProjectSettings,
    readonly roots: readonly string[],
    private readonly catalog: Catalog,
    readonly open: FrontEndContext["open"],
    readonly readText: FrontEndContext["readText"],
  ) {}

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

function withOpenSchemas(catalog: Catalog): Environment {
  return {
    profile: catalog.profile,
    versionIsDefault: catalog.versionIsDefault,
    today: catalog.today,
    variable: catalog.variable,
    initialSetting: (key) => catalog.initialSetting(key),
    findTable(name, namespace) {
      const schema = catalog.findTable(name, namespace);
      return schema && { ...schema, partial: true };
    },
  };
}

function buildPlans(
  document: Document,
  config: Config | undefined,
  tools: Tools,
  { open, readText, dependencies }: ReturnType<typeof accessFor>,
  interner: Interner,
  { overridesDefaults, opensSchemas, exposes }: Variant = {},
) {
  const stated = variablesOf(document.path, tools.variables, config, () => undefined);
  const project = projectSettingsOf(document.path, tools.files, dependencies, stated);
  const variables = variablesOf(document.path, tools.variables, config, project.variable);
  const catalog = new Catalog(config?.contents ?? NO_CONTENTS, variables);
  const roots = [...(config ? [dirname(config.path)] : []), ...tools.folders];
  let last: { context: PassContext; result: PythonResult } | undefined;
  const evaluate = (session: Session): void => {
    session.assumedNamespace = project.namespace;
    session.namespace = project.namespace?.value;
    const inputs = new RecordedInputs(variables, catalog.today, config?.keepsRows ?? []);
    const context = new PassContext(session, new Sites(interner), inputs, project, roots, catalog, open, readText);
    last = {
      context,
      result: tools.python.run(document, context, { overridesDefaults, exposure: exposes }),
    };
  };
  const program = buildProgram(opensSchemas ? withOpenSchemas(catalog) : catalog, evaluate, interner);
  return { ...(last as NonNullable<typeof last>), catalog, program };
}

/**
 * Evaluates a file with its imports, simulates each root, and checks the rules. A fault costs only its own part.
 * With the `interner` of the file's last analysis, only what an edit has reached is worked out again.
 */
export function analyze(document: Document, config: Config | undefined, tools: Tools, interner: Interner): Outcome {
  const access = accessFor(document.path, tools, config);
  const { dependencies, faults, fail, isOn } = access;
  try {
    const built = buildPlans(document, config, tools, access, interner);
    const { catalog, result } = built;
    const { sites, ignores, inputs } = built.context;
    const simulations = simulateAll(built.program.roots, catalog, interner, fail);
    const program = { ...built.program, roots: simulations.map(({ root }) => root) };
    const findings = check({ program, simulations, catalog, bySource: sites.bySource }, fail, isOn);
    const analysis = { entry: document.path, catalog, sites, variables: inputs.uses, program, simulations };
    const problems = [...built.context.problems, ...faults];
    return { analysis, findings, ignores, problems, dependencies, result };
  } catch (error) {
    fail(error);
    return { analysis: undefined, findings: [], ignores: [], problems: faults, dependencies };
  }
}

function obstacleIn(document: Document, result: PythonResult | undefined, { python }: Tools): string | undefined {
  if (!result) return "cannot be analysed";
  if (result.exhausted) return "passes the limit of steps";
  return python.hasSyntaxError(document) ? "has a syntax error" : undefined;
}

/** An outcome as the plain evaluation of its file. */
export function evaluationOf(
  document: Document,
  tools: Tools,
  { analysis, dependencies, result }: Pick<Outcome, "analysis" | "dependencies" | "result">,
): Evaluated {
  return {
    analysis:
      analysis && (analysis instanceof LazyAnalysis ? analysis : new LazyAnalysis(analysis, analysis.simulations)),
    dependencies,
    assumes: result?.assumes ?? false,
    exposed: result?.exposed ?? [],
    obstacle: obstacleIn(document, result, tools),
  };
}

/** Evaluates a file for a fix's sake. `interner` is that of its last evaluation in the same variant. */
export function evaluate(
  document: Document,
  config: Config | undefined,
  tools: Tools,
  variant: Variant,
  interner: Interner,
): Evaluated {
  const access = accessFor(document.path, tools, config);
  const { dependencies } = access;
  try {
    const { catalog, context, program, ...rest } = buildPlans(document, config, tools, access, interner, variant);
    const { sites, inputs } = context;
    const analysis = new LazyAnalysis({ entry: document.path, catalog, sites, variables: inputs.uses, program });
    return evaluationOf(document, tools, { ...rest, analysis, dependencies });
  } catch (error) {
    access.fail(error);
    return evaluationOf(document, tools, { analysis: undefined, dependencies });
  }
}
