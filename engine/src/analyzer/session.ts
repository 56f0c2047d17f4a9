import type { Interner, Phrase } from "../base";
import type { Environment } from "../catalog";
import type { Caches, Program, Root } from "../logical";
import { type Dialect, dialectFor, type WrittenSetting } from "../spark";
import { Analyzer } from "./analyzer";
import { DerivedReads, type OtherFiles } from "./derived-reads";
import type { Frame } from "./frame";
import { ListedTables } from "./listed-tables";
import { Demands, type OpenColumns } from "./open-columns";
import { WrittenTables } from "./written-tables";

/** What the script has changed by some point. It is replaced and never edited, so a root can keep its own. */
export interface SessionState {
  readonly settings: readonly WrittenSetting[];
  readonly caches: Caches;
}

export interface PendingRoot extends Omit<Root, "settings"> {
  readonly state: SessionState;
}

/** What a program holds besides its roots, while it is gathered. */
type Facts = {
  readonly [Kind in Exclude<keyof Program, "roots" | "written" | "derivedReads">]: Program[Kind][number][];
};

/** A query around the subquery that is being built. The columns that the subquery reads are demands of it. */
export interface OuterScope {
  readonly frame: Frame;
}

/** What SQL has declared, each by lower-case name. */
interface SqlDeclarations {
  readonly widgets: Map<string, string | undefined>;
  /** Session variables, with their text where that is known. */
  readonly variables: Map<string, string | undefined>;
  /** The tables that `joinlens:` comments bind names to. */
  readonly bindings: Map<string, string>;
}

export interface SessionOptions {
  /** Each table may have more columns than the config or its writer lists. */
  readonly opensSchemas?: boolean;
  readonly otherFiles?: OtherFiles;
}

const newAnalyzer = (): Analyzer => new Analyzer();

/** One evaluation of a script's Spark session. Python and SQL share it, and so share views and settings. */
export class Session {
  state: SessionState = { settings: [], caches: new Map() };
  /** The database that `USE` chose, perhaps after its catalog. */
  namespace: string | undefined;
  /** The namespace in which the project's own files have the session start. */
  assumedNamespace: { readonly value: string; readonly assumption?: Phrase } | undefined;
  /**
   * Stands for the stretch of code under way, where that may not run, or not in this order. It is the same for all of
   * one stretch. The front end that follows branches sets it.
   */
  branch: () => unknown = () => undefined;
  /** By lower-case name. */
  readonly views = new Map<string, Frame>();
  /** Those of them that `CREATE VIEW` defined. */
  readonly sqlViews = new Set<Frame>();
  readonly declared: SqlDeclarations = { widgets: new Map(), variables: new Map(), bindings: new Map() };
  /** The queries around the subquery that is being built, innermost first. */
  outerScopes: readonly OuterScope[] = [];
  /** Set while a SQL statement is built. Its names cannot reach back into a DataFrame, past the view's alias. */
  inQuery = false;

  readonly roots: PendingRoot[] = [];
  readonly unconsumed = new Map<Frame, SessionState>();
  /** The `branch` in which a DataFrame was made, if in one. */
  readonly branches = new Map<Frame, unknown>();
  /** The DataFrames that an action reads with all their columns. */
  readonly actedOn = new Set<Frame>();
  /** Those that go to code which is not seen: a caller, or a function that is not followed. */
  readonly handedOut = new Set<Frame>();
  readonly facts: Facts = {
    otherActions: [],
    settings: [],
    hints: [],
    sharedVariables: [],
    failures: [],
    qualifiedReads: [],
    branchings: [],
    conditionalActions: [],
    escaped: [],
  };
  readonly demands = new Demands();
  readonly openProjections: OpenColumns[] = [];
  readonly analyzer: Analyzer;
  readonly listedTables = new ListedTables();
  readonly written = new WrittenTables(this);
  readonly derived: DerivedReads;
  /** The tables that have more columns than the config lists. */
  readonly partialTables: Pick<ReadonlySet<string>, "has">;
  private lastDialect: { readonly settings: SessionState["settings"]; readonly dialect: Dialect } | undefined;

  constructor(
    readonly environment: Environment,
    readonly interner: Interner,
    { opensSchemas, otherFiles = () => undefined }: SessionOptions,
    /** What an earlier pass over the script has shown. */
    learnt?: { readonly partialTables: ReadonlySet<string>; readonly plainKeys: ReadonlySet<string> },
  ) {
    this.partialTables = opensSchemas ? { has: () => true } : (learnt?.partialTables ?? new Set());
    this.derived = new DerivedReads(this, otherFiles, learnt?.plainKeys ?? []);
    this.analyzer = interner.intern(0, ["analyzer"], undefined, newAnalyzer);
    this.analyzer.session = this;
  }

  get dialect(): Dialect {
    const { settings } = this.state;
    if (this.lastDialect?.settings !== settings) {
      const ansi = this.setting("spark.sql.ansi.enabled")?.toLowerCase() === "true";
      this.lastDialect = { settings, dialect: dialectFor(this.environment.profile, ansi) };
    }
    return this.lastDialect.dialect;
  }

  /** Builds the query of another file's view, which sees none of this script's names. */
  apart<Result>(namespace: string | undefined, build: () => Result): Result {
    const { outerScopes, inQuery, namespace: own } = this;
    const names: Map<string, unknown>[] = [this.views, ...Object.values(this.declared)];
    const saved = names.map((map) => [...map]);
    for (const map of names) map.clear();
    Object.assign(this, { outerScopes: [], inQuery: true, namespace });
    try {
      return build();
    } finally {
      Object.assign(this, { outerScopes, inQuery, namespace: own });
      for (const [at, map] of names.entries()) {
        map.clear();
        for (const [name, value] of saved[at] ?? []) map.set(name, value);
      }
    }
  }

  produce(frame: Frame): void {
    for (const input of frame.inputs) this.unconsumed.delete(input.frame);
    this.unconsumed.set(frame, this.state);
    const branch = this.branch();
    if (branch !== undefined) this.branches.set(frame, branch);
  }

  /** What `spark.conf.get` would give here, if that can be told. */
  setting(key: string): string | undefined {
    const written = this.state.settings.findLast((setting) => setting.key === key);
    return written ? written.value : this.environment.initialSetting(key);
  }

  /** An overwrite may replace only the partitions that it has rows for. */
  get overwritesDynamically(): boolean {
    const key = "spark.sql.sources.partitionOverwriteMode";
    const isWritten = this.state.settings.some((setting) => setting.key === key);
    const mode = this.setting(key)?.toLowerCase();
    return mode === "dynamic" || (isWritten && mode === undefined);
  }

  set(setting: WrittenSetting): void {
    this.facts.settings.push(setting);
    const others = this.state.settings.filter(({ key, phase }) => key !== setting.key || phase !== setting.phase);
    this.state = { ...this.state, settings: [...others, setting] };
  }

  /** For a setting that is made under a condition which cannot be told. */
  doubt(setting: WrittenSetting): void {
    this.state = { ...this.state, settings: [...this.state.settings, { ...setting, value: undefined }] };
  }

  unset(key: string): void {
    this.state = { ...this.state, settings: this.state.settings.filter((setting) => setting.key !== key) };
  }
}
