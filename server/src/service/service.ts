import type { Interner, Origin } from "@joinlens/engine/base";
import {
  type FixId,
  type FixOptions,
  isSimulated,
  JOIN_FIX_IDS,
  type Refusal,
  rankedFixes,
  rankedStepFixes,
  rewritesStep,
  type SimulatedFix,
  STEP_FIX_IDS,
  simulateFix,
  simulateStepFix,
} from "@joinlens/engine/fixes";
import type { Config, Variables } from "../config/config";
import { matchesGlobs } from "../config/globs";
import { type Problem, RefusedFile } from "../documents/document";
import { loadPython, type PythonFrontEnd } from "../python";
import type { SparkRun } from "../runs";
import { placeKey } from "../sites/sites";
import { stepOrigins } from "./action-reports";
import { analyze, evaluate, evaluateWriter, evaluationOf, type Outcome, settingsOf, type Tools } from "./analyze";
import { type Evaluated, Evaluations, internerAfter, type Variant } from "./evaluations";
import { configCandidates, Files } from "./files";
import { sortFixes, unwritableSequel, writeFix } from "./fixing";
import { ImportIndex } from "./import-index";
import type { WriterPlans } from "./lineage/file-writes";
import { ProjectLineage, stillHold } from "./lineage/project-lineage";
import { WriterIndex } from "./lineage/writer-index";
import type { Writers } from "./lineage/written";
import { mergeOutcomes } from "./merge-outcomes";
import { OtherRuns } from "./other-runs";
import type { Analysis, Diagnostic, FileReport, Fixes, FixWithEdits, Host, JoinReport, StepReport } from "./report";
import { RunOverlay } from "./runs/overlay";
import type { RunReport } from "./runs/run-report";
import { isStepReport, type SubjectReport } from "./subject";
import { isTestFile } from "./test-files";
import { UserSearch } from "./users";

export interface ServiceOptions {
  /** Used for every file, in place of the nearest `joinlens.yaml`. */
  readonly configPath?: string;
  /** The workspace's folders, where absolute imports may start. */
  readonly folders?: readonly string[];
  /** They win over every config's. */
  readonly variables?: Variables;
  /** Keeps the work of even a file's first analysis, so that its first edit is quick. */
  readonly expectsEdits?: boolean;
}

interface Entry {
  /** An edit drops it at once. It then dies young, where the next analysis would have kept it alive into the old heap. */
  outcome: Outcome | undefined;
  readonly dependencies: ReadonlySet<string>;
  /** The files in which it has a join, a step or a finding. */
  readonly reaches: ReadonlySet<string>;
  /** Holds what the next analysis of the file need not work out again. */
  readonly interner: Interner;
  /** While a run is laid over the code: the file's analysis without it, and the interner of the last such. */
  plain?: { readonly outcome?: Outcome; readonly interner: Interner };
}

function reachedBy({ analysis, findings }: Outcome): string[] {
  if (!analysis) return [];
  const located = [...analysis.simulations.flatMap((simulation) => simulation.joins), ...findings];
  const origins = [...located.map(({ origin }) => origin), ...analysis.program.roots.flatMap(stepOrigins)];
  return origins.map((origin) => analysis.sites.get(origin).span.unit.path);
}

const stepFixIds = ({ plans }: StepReport): FixId[] =>
  STEP_FIX_IDS.filter((id) => plans.some(({ step }) => rewritesStep(id, step)));

/** The one entry point of the editor and the command line: text in, analysis out. Paths are absolute. */
export class Service {
  private readonly files: Files;
  private readonly entries = new Map<string, Entry>();
  private readonly reports = new Map<string, FileReport>();
  private readonly evaluations = new Evaluations((...request) => this.evaluateFile(...request));
  private readonly imports: ImportIndex;
  private readonly users: UserSearch;
  private readonly otherRuns: OtherRuns;
  private readonly lineage: ProjectLineage;
  /** The entries that read tables which other files may write, where some file has changed since. */
  private readonly unconfirmed = new Set<string>();
  private overlay: RunOverlay | undefined;

  private constructor(
    private readonly host: Host,
    private readonly python: PythonFrontEnd,
    private options: ServiceOptions,
  ) {
    this.files = new Files(host);
    const imports = new ImportIndex(this.files);
    this.imports = imports;
    const modelOf = (path: string, dependencies: Set<string>): string | undefined =>
      settingsOf(path, this.configFor(path), this.tools(), dependencies).model?.table;
    this.lineage = new ProjectLineage(
      {
        list: (path) => host.list(path),
        configFor: (path) => this.configFor(path),
        isJob: (path) => this.isJob(path),
        evaluate: (...request) => this.evaluateWriter(...request),
      },
      new WriterIndex(this.files, imports, modelOf),
    );
    this.users = new UserSearch(host, this.files, this.evaluations, imports);
    this.otherRuns = new OtherRuns(this.users, this.evaluations);
  }

  static async create(host: Host, options: ServiceOptions = {}): Promise<Service> {
    return new Service(host, await loadPython(), options);
  }

  /** The config that applies to a file. */
  configFor(path: string): Config | undefined {
    for (const candidate of this.configPaths(path)) {
      const config = this.files.config(candidate);
      if (config) return config;
    }
    return undefined;
  }

  isTest(path: string): boolean {
    return isTestFile(path, this.configFor(path), this.options.folders ?? [], this.files);
  }

  /** Those of the projects' own files, such as a bundle, that the analyses so far have read. */
  projectProblems(): Problem[] {
    return this.files.projects.problems();
  }

  /** Analyses the file if need be, and adds what the files analysed so far find in it. */
  report(path: string): FileReport {
    this.refresh(path);
    return this.gather(path);
  }

  /** The files of the workspace that import or `%run` this one, directly or through others. */
  usersOf(path: string): readonly string[] {
    return this.users.usersOf(path).paths;
  }

  /** The files whose text names this one, as an import or as a file to read. Nothing is evaluated to tell. */
  importersOf(path: string): string[] {
    return this.imports.importersOf(path, this.host.list(path)).map((importer) => importer.path);
  }

  /** Reads a file's imports ahead of `importersOf`, whose first call would otherwise read every file's in one go. */
  indexImports(path: string): void {
    this.imports.add(path);
  }

  /** All of a file's cells. It is empty where the file cannot be read. */
  textOf(path: string): string {
    const document = this.files.peek(path);
    return !document || document instanceof RefusedFile ? "" : document.units.map(({ text }) => text).join("\n");
  }

  /** Reports on each file, and then on the helpers in which their calls lead to a join. */
  reportAll(paths: readonly string[], onProgress?: (done: number) => void): FileReport[] {
    const reached = paths.flatMap((path, index) => {
      onProgress?.(index);
      return [...this.refresh(path).reaches];
    });
    return [...new Set([...paths, ...reached])].map((path) => this.gather(path));
  }

  /** Call when a file or a config is edited, made or deleted. Returns the files whose reports may now differ. */
  changed(path: string): string[] {
    this.files.forget(path);
    const isOutdated = (entry: string, dependencies: ReadonlySet<string>): boolean =>
      dependencies.has(path) || this.configPaths(entry).includes(path);
    this.evaluations.outdate(isOutdated);
    this.users.changed(path);
    this.lineage.outdate(isOutdated, path);
    const affected = new Set<string>();
    for (const [entryPath, entry] of this.entries) {
      if (entry.outcome?.lookups?.size) this.unconfirmed.add(entryPath);
      if (!isOutdated(entryPath, entry.dependencies)) continue;
      entry.outcome = undefined;
      for (const reached of entry.reaches) affected.add(reached);
    }
    const overlaid = this.overlay?.entries.map((entry) => this.entries.get(entry)) ?? [];
    if (overlaid.some((entry) => entry && !entry.outcome))
      for (const reached of overlaid.flatMap((entry) => [...(entry?.reaches ?? [])])) affected.add(reached);
    for (const file of [path, ...affected]) this.reports.delete(file);
    const readers = [...this.unconfirmed].flatMap((reader) => [...(this.entries.get(reader)?.reaches ?? [])]);
    return [...new Set([...affected, ...readers])];
  }

  /** Drops a file's analysis, and with it what it found in its helpers. Returns the files whose reports may now differ. */
  forget(path: string): string[] {
    const affected = this.changed(path);
    this.entries.delete(path);
    this.unconfirmed.delete(path);
    this.evaluations.forget(path);
    this.python.forget(path);
    return affected;
  }

  setFolders(folders: readonly string[]): void {
    this.options = { ...this.options, folders };
    this.outdateAll();
    this.lineage.outdate(() => true);
    this.users.changed();
  }

  /**
   * Lays a run over the code, or with none puts it away. `entries` are the files that may have been its job. Reports,
   * findings and fixes then rest on what the run measured.
   */
  setRun(run: SparkRun | undefined, entries: readonly string[] = []): void {
    if (run !== this.overlay?.run) this.outdateAll();
    this.reports.clear();
    this.overlay =
      run &&
      new RunOverlay(run, entries, {
        outcomeOf: (path) => this.refresh(path).outcome,
        plainAnalysisOf: (path) => this.plainAnalysisOf(path),
        checkingOf: (path) => ({
          isOn: (rule) => this.configFor(path)?.rules.get(rule) !== "off",
          onFault: (error) => this.host.logFault(error, path),
        }),
      });
  }

  runReport(): RunReport | undefined {
    return this.overlay?.report();
  }

  /** Those of these files that fit the run best, whatever its entries are. */
  runContenders(paths: readonly string[]): string[] {
    return this.overlay?.contendersAmong(paths) ?? [];
  }

  /** Writes a fix as edits that are right for every user of the code, or says why not. Every fix goes through here. */
  write(simulated: SimulatedFix | Refusal, analysis: Analysis, join: JoinReport | undefined): FixWithEdits | Refusal {
    // A step's diagnostic may offer a fix to a join, which must be held against that join's runs.
    const edited =
      join ??
      ("fix" in simulated && "join" in simulated.fix ? this.joinAt(simulated.fix.join.origin, analysis) : undefined);
    const unwritable = "fix" in simulated ? unwritableSequel(simulated, analysis, this.otherRuns) : undefined;
    return writeFix(unwritable ?? simulated, analysis, edited, this.otherRuns);
  }

  /** The fixes that the diagnostic's rule offers. */
  fixesFor(diagnostic: Diagnostic): Fixes {
    const { offered, refused } = diagnostic.finding.fixes();
    return this.writeAll([...offered, ...refused], diagnostic.analysis, this.joinOf(diagnostic));
  }

  /** The offered ones of them, best first, each worked out only when it is reached. */
  *eachFixFor(diagnostic: Diagnostic): Generator<FixWithEdits> {
    const join = this.joinOf(diagnostic);
    for (const simulated of diagnostic.finding.eachFix()) {
      const fix = this.write(simulated, diagnostic.analysis, join);
      if ("edits" in fix) yield fix;
    }
  }

  /** The fixes that would help this join or step, best first, whether or not a rule asks for them. */
  helpfulFixes(subject: SubjectReport): readonly FixWithEdits[] {
    if (isStepReport(subject)) {
      const [{ step, analysis }] = subject.plans;
      return this.writeAll(rankedStepFixes(step, analysis.catalog), analysis, undefined).offered;
    }
    const [{ prediction, analysis }] = subject.plans;
    return this.writeAll(rankedFixes(prediction, analysis.catalog), analysis, subject).offered;
  }

  /** Every fix that is legal on this join or step, helpful or not. */
  fixesAt(subject: SubjectReport): Fixes {
    const ids = isStepReport(subject) ? stepFixIds(subject) : JOIN_FIX_IDS;
    return sortFixes(ids.map((id) => this.fixAt(subject, id)));
  }

  /** A refusal's lines are those of the subject's first plan. */
  fixAt(subject: SubjectReport, id: FixId, options?: FixOptions): FixWithEdits | Refusal {
    if (isStepReport(subject)) {
      const [{ step, analysis }] = subject.plans;
      // A fix may be made for only one of the actions that read the step, such as its write.
      const tried = subject.plans
        .filter((plan) => plan.analysis === analysis && plan.step.origin === step.origin)
        .map((plan) => simulateStepFix(id, plan.step, analysis.catalog));
      return this.write(tried.find(isSimulated) ?? (tried[0] as Refusal), analysis, undefined);
    }
    const [{ prediction, analysis }] = subject.plans;
    return this.write(simulateFix(id, prediction, analysis.catalog, options), analysis, subject);
  }

  /** The join that a diagnostic is about, if it is about one. */
  private joinOf({ finding, analysis }: Diagnostic): JoinReport | undefined {
    return this.joinAt(finding.prediction?.origin ?? finding.origin, analysis);
  }

  private joinAt(origin: Origin, { sites }: Analysis): JoinReport | undefined {
    const { span } = sites.get(origin);
    return this.gather(span.unit.path).joins.find((join) => placeKey(join.span) === placeKey(span));
  }

  private writeAll(
    fixes: readonly (SimulatedFix | Refusal)[],
    analysis: Analysis,
    join: JoinReport | undefined,
  ): Fixes {
    return sortFixes(fixes.map((simulated) => this.write(simulated, analysis, join)));
  }

  private outdateAll(): void {
    for (const entry of this.entries.values()) entry.outcome = undefined;
    this.reports.clear();
    this.evaluations.outdate(() => true);
  }

  private tools(writers?: Writers, run?: SparkRun): Tools {
    const { host, files, python, options } = this;
    return { host, files, python, folders: options.folders ?? [], variables: options.variables, writers, run };
  }

  private isJob(path: string): boolean {
    const config = this.configFor(path);
    return !this.isTest(path) && !(config && matchesGlobs(path, config.exclude, config));
  }

  private evaluateWriter(path: string, dependencies: Set<string>, writers?: Writers): WriterPlans | undefined {
    const document = this.files.document(path);
    if (!document || document instanceof RefusedFile) return undefined;
    return evaluateWriter(document, this.configFor(path), this.tools(writers), dependencies);
  }

  /** Drops an entry's outcome if a table that it reads is now written otherwise. */
  private confirm(path: string): void {
    if (!this.unconfirmed.delete(path)) return;
    const entry = this.entries.get(path);
    const { written = () => undefined } = this.lineage.writersFor(path);
    if (!entry?.outcome?.lookups || stillHold(entry.outcome.lookups, written)) return;
    entry.outcome = undefined;
    for (const reached of entry.reaches) this.reports.delete(reached);
  }

  private evaluateFile(path: string, variant: Variant, interner: Interner): Evaluated {
    const document = this.files.document(path);
    if (!document || document instanceof RefusedFile)
      return {
        analysis: undefined,
        dependencies: new Set([path]),
        assumes: false,
        exposed: [],
        obstacle: "cannot be read",
      };
    this.confirm(path);
    const entry = this.entries.get(path);
    const tools = this.tools(this.lineage.writersFor(path), this.overlay?.run);
    const isPlain = Object.keys(variant).length === 0;
    if (isPlain && entry?.outcome && !this.isTest(path))
      return evaluationOf(document, tools, this.measured(entry.outcome));
    return evaluate(document, this.configFor(path), tools, variant, interner);
  }

  private configPaths(path: string): string[] {
    return this.options.configPath ? [this.options.configPath] : configCandidates(path);
  }

  private refresh(path: string): Entry & { readonly outcome: Outcome } {
    this.confirm(path);
    const known = this.entries.get(path);
    if (known?.outcome) return { ...known, outcome: known.outcome };
    const interner = internerAfter(known?.interner, this.options.expectsEdits);
    const outcome = this.analyzeFile(path, interner, this.overlay?.run);
    const reaches = new Set([path, ...reachedBy(outcome)]);
    const plain = this.overlay && known?.plain && { interner: known.plain.interner };
    const entry = { outcome, dependencies: outcome.dependencies, reaches, interner, plain };
    this.entries.set(path, entry);
    for (const reached of reaches) this.reports.delete(reached);
    return entry;
  }

  private measured(outcome: Outcome): Outcome {
    return this.overlay?.measuredOf(outcome) ?? outcome;
  }

  private plainAnalysisOf(path: string): Analysis | undefined {
    const entry = this.entries.get(path);
    if (entry && !entry.plain?.outcome) {
      const interner = internerAfter(entry.plain?.interner, this.options.expectsEdits);
      entry.plain = { outcome: this.analyzeFile(path, interner, undefined), interner };
    }
    return entry?.plain?.outcome?.analysis;
  }

  private analyzeFile(path: string, interner: Interner, run: SparkRun | undefined): Outcome {
    const nothing = { analysis: undefined, findings: [], ignores: [], problems: [], dependencies: new Set([path]) };
    if (this.isTest(path)) return nothing;
    const document = this.files.document(path) ?? new RefusedFile("There is no such file.");
    if (!(document instanceof RefusedFile)) {
      return analyze(document, this.configFor(path), this.tools(this.lineage.writersFor(path), run), interner);
    }
    const problems = [{ path, message: document.message, span: document.span, fatal: true }];
    return { ...nothing, problems };
  }

  private gather(path: string): FileReport {
    for (const reader of this.unconfirmed) if (this.entries.get(reader)?.reaches.has(path)) this.confirm(reader);
    const known = this.reports.get(path);
    if (known) return known;
    const users = [...this.entries].filter(([, entry]) => entry.dependencies.has(path));
    const isTest = this.isTest(path);
    const outcomes = isTest ? [] : users.map(([user]) => this.measured(this.refresh(user).outcome));
    const own = this.entries.get(path)?.outcome;
    const document = this.files.document(path);
    const config = this.configFor(path);
    const report = {
      path,
      document: document instanceof RefusedFile ? undefined : document,
      analysis: own && this.measured(own).analysis,
      config,
      isTest,
      ...mergeOutcomes(path, outcomes, config),
    };
    this.reports.set(path, report);
    return report;
  }
}
