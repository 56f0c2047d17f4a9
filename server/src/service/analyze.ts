import { dirname } from "node:path";
import { buildProgram, type OtherFiles, type Session } from "@joinlens/engine/analyzer";
import { Interner } from "@joinlens/engine/base";
import { Catalog, NO_CONTENTS } from "@joinlens/engine/catalog";
import { check, type Finding, type RuleId } from "@joinlens/engine/rules";
import type { Config, Variables } from "../config/config";
import { readTableEntry } from "../config/read-config";
import { type Document, type Problem, RefusedFile } from "../documents/document";
import type { PythonFrontEnd, PythonResult } from "../python";
import type { SparkRun } from "../runs";
import { contentsWithRun } from "../runs/run-contents";
import type { FrontEndContext } from "../sites/front-end";
import type { ProjectSettings } from "../sites/project-settings";
import { Sites } from "../sites/sites";
import { lowerStoredView } from "../sql/lower/stored-views";
import { messageOf } from "./error-message";
import { type Evaluated, LazyAnalysis, type Variant } from "./evaluations";
import type { Files } from "./files";
import { type IgnoreComment, readComment } from "./ignore-comments";
import { RecordedInputs, variablesOf } from "./job-inputs";
import type { WriterPlans } from "./lineage/file-writes";
import { deriveReads, type Lookups, type StoredView, type Writers } from "./lineage/written";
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
  /** Absent where only a file's own writes are wanted, and no statistics. */
  readonly writers: Writers | undefined;
  /** Its settings and tables are added to the config's. */
  readonly run?: SparkRun;
}

/** All that came of analysing one entry file. */
export interface Outcome {
  readonly analysis: Analysis | undefined;
  readonly findings: readonly Finding[];
  readonly ignores: readonly IgnoreComment[];
  readonly problems: readonly Problem[];
  /** The paths that it read, or looked for in vain. */
  readonly dependencies: ReadonlySet<string>;
  /** What it was told of the tables that other files may write. */
  readonly lookups?: Lookups;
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
    readonly subfolders: FrontEndContext["subfolders"],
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

  /** For another file's view, which has its own project's settings. */
  under(project: ProjectSettings): FrontEndContext {
    return { ...this, project };
  }

  report = (problem: Problem): void => {
    this.problems.push(problem);
  };
}

/** What an evaluation reaches the outside through. Sites and findings keep these closures, so no earlier outcome may be in their scope. */
function accessFor(path: string, { files, host }: Tools, config: Config | undefined) {
  const dependencies = new Set([path]);
  const faults: Problem[] = [];
  const listed = new Map<string, readonly string[]>();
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
    subfolders(folder: string): readonly string[] {
      const names = listed.get(folder) ?? host.entries(folder).flatMap(({ name, isFolder }) => (isFolder ? name : []));
      listed.set(folder, names);
      return names;
    },
  };
}

/** What the project's own files say of a file. Each path that is read or looked for goes into `dependencies`. */
export function settingsOf(
  path: string,
  config: Config | undefined,
  { files, variables }: Pick<Tools, "files" | "variables">,
  dependencies: Set<string>,
): ProjectSettings {
  return projectSettingsOf(
    path,
    files,
    dependencies,
    variablesOf(path, variables, config, () => undefined),
  );
}

function buildPlans(
  document: Document,
  config: Config | undefined,
  tools: Tools,
  { open, readText, subfolders, dependencies, fail }: ReturnType<typeof accessFor>,
  interner: Interner,
  { overridesDefaults, opensSchemas, exposes }: Variant = {},
) {
  const project = settingsOf(document.path, config, tools, dependencies);
  const variables = variablesOf(document.path, tools.variables, config, project.variable);
  const contents = config?.contents ?? NO_CONTENTS;
  const catalog = new Catalog(tools.run ? contentsWithRun(contents, tools.run) : contents, variables);
  const roots = [...(config ? [dirname(config.path)] : []), ...tools.folders];
  const { writers } = tools;
  const lookups: Lookups = new Map();
  let context!: PassContext;
  let result!: PythonResult;
  let viewsAssume = false;

  const takesValues = (): boolean => {
    viewsAssume = true;
    return !overridesDefaults;
  };
  const expanded = ({ path, site, namespace }: StoredView, session: Session) => {
    open(path);
    const own = context.under(settingsOf(path, config, tools, dependencies));
    return session.apart(namespace, () => lowerStoredView(site, own, { takesValues }));
  };
  const otherFiles: OtherFiles = (id) => {
    if (writers?.written && !lookups.has(id)) lookups.set(id, writers.written(id));
    const written = lookups.get(id);
    if (!written || (opensSchemas && written.view?.assumes)) return undefined;
    const { sources, stored, view } = written;
    const expand = view && ((session: Session) => expanded(view, session));
    return { sources, definition: stored?.definition, expand, isEphemeral: view?.isEphemeral };
  };
  const evaluate = (session: Session): void => {
    session.assumedNamespace = project.namespace;
    session.namespace = project.namespace?.value;
    const inputs = new RecordedInputs(variables, catalog.today, config?.keepsRows ?? []);
    context = new PassContext(
      session,
      new Sites(interner),
      inputs,
      project,
      roots,
      catalog,
      open,
      readText,
      subfolders,
    );
    result = tools.python.run(document, context, { overridesDefaults, exposure: exposes });
  };
  const program = buildProgram(catalog, evaluate, interner, { opensSchemas, otherFiles });
  if (writers) deriveReads(program, catalog, { writers, lookups }, interner, fail);
  return { context, result: { ...result, assumes: result.assumes || viewsAssume }, catalog, program, lookups };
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
    const { catalog, result, lookups } = built;
    const { sites, ignores, inputs } = built.context;
    const simulations = simulateAll(built.program.roots, catalog, interner, fail);
    const program = { ...built.program, roots: simulations.map(({ root }) => root) };
    const findings = check({ program, simulations, catalog, bySource: sites.bySource }, fail, isOn);
    const analysis = { entry: document.path, catalog, sites, variables: inputs.uses, program, simulations };
    const problems = [...built.context.problems, ...faults];
    return { analysis, findings, ignores, problems, dependencies, lookups, result };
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
  { analysis, dependencies, lookups, result }: Pick<Outcome, "analysis" | "dependencies" | "lookups" | "result">,
): Evaluated {
  return {
    analysis:
      analysis && (analysis instanceof LazyAnalysis ? analysis : new LazyAnalysis(analysis, analysis.simulations)),
    dependencies,
    asksWriters: (lookups?.size ?? 0) > 0,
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

/** Evaluates a file for the sake of the tables that it writes. */
export function evaluateWriter(
  document: Document,
  config: Config | undefined,
  tools: Tools,
  dependencies: Set<string>,
): WriterPlans | undefined {
  const access = accessFor(document.path, tools, config);
  try {
    const { catalog, context, program, lookups, result } = buildPlans(
      document,
      config,
      tools,
      access,
      new Interner(false),
    );
    const isModel = context.project.model !== undefined;
    return { entry: document.path, catalog, sites: context.sites, program, lookups, isModel, assumes: result.assumes };
  } catch (error) {
    access.fail(error);
    return undefined;
  } finally {
    for (const path of access.dependencies) dependencies.add(path);
  }
}
