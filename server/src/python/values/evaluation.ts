import type { Origin, Phrase } from "@joinlens/engine/base";
import type { Document, Problem } from "../../documents/document";
import type { Span } from "../../documents/mapped-text";
import type { JobInputs } from "../../sites/job-inputs";
import type { Sites } from "../../sites/sites";
import type { BindingComment } from "../syntax/comments";
import type { Node } from "../syntax/nodes";
import type { SourceFile, SourceFiles } from "../syntax/source-files";
import { overridden } from "./guesses";
import type { Invocation } from "./invocation";
import type { BranchState, Budget, Libraries, LibraryInstance } from "./library";
import { MAX_STEPS } from "./limits";
import type { LazySite } from "./place";
import { UndoLog } from "./undo-log";
import { type Class, type Closure, isDataObject, type Module, type Value } from "./value";

/** What the interpreter needs of the program around it. */
export interface Host {
  readonly sites: Sites;
  readonly inputs: JobInputs;
  /** The folders where absolute imports may start. */
  readonly roots: readonly string[];
  open(path: string): Document | undefined;
  readText(path: string): string | undefined;
  /** The names of the folders in a folder. */
  subfolders(folder: string): readonly string[];
  noteComment(text: string, span: Span): void;
  report(problem: Problem): void;
}

/** A snapshot of each library's branch state. */
export type SavedState = readonly unknown[];

/** The state of one evaluation of an entry file, with all that it imports. */
export class Evaluation {
  readonly undoLog = new UndoLog();
  readonly modules = new Map<string, Module>();
  /** The files that are being imported or `%run`, outermost first. */
  readonly loading: string[] = [];
  /** What the code has added to `sys.path`. */
  readonly searchPath: string[] = [];
  /** The calls under way, outermost first, and `undoLog.conditionalSince` at the start of each. */
  readonly stack: { readonly node: Node; readonly conditionalSince: number; tooDeep?: boolean }[] = [];
  readonly called = new Set<Node>();
  /** Those of them that were given their arguments by a call. */
  readonly calledByCode = new Set<Node>();
  /** The functions that were passed to code that cannot be followed. */
  readonly handedOut = new Set<Node>();
  /** The statements, and the arms of expressions, that ran. */
  readonly reached = new Set<Node>();
  /** The entry file's subclasses of which no object has been made. */
  readonly unusedSubclasses = new Set<Class>();
  /** The classes of which an object is being made for an annotation, since a constructor may take its own class. */
  readonly constructing = new Set<Class>();
  /** The entry file's functions. */
  readonly defined = new Map<Node, Closure>();
  /** How to evaluate each stretch of the entry file that a known condition led past. */
  readonly skipped = new Map<Node, () => void>();
  /** What a library runs once the file has loaded, such as the functions that its decorators registered. */
  readonly scheduled: (() => void)[] = [];
  /** What the code has assigned to members of libraries, by their paths. */
  readonly patches = new Map<string, Value>();
  /** What the uncalled functions returned. */
  readonly returned: Value[] = [];
  /** Defaults are taken as values that a run may set otherwise, as a fix must take them. */
  overridesDefaults = false;
  /** The plans rest on a default or another guess, and so may differ with `overridesDefaults`. */
  assumes = false;
  /** What tells apart the value that each variable stands for, by `variableKey`. No two values share a name. */
  readonly variableOwners = new Map<string, string>();
  /** The comments that bind a table's name with unknown parts, by that name. */
  readonly nameComments = new Map<string, BindingComment>();
  /** The values that were read as tables under each label of which nothing is known, in their order. */
  readonly namelessReads = new Map<string, Map<Value, number>>();
  /** The objects that were read by a name of which only variables tell, and that a comment may therefore bind. */
  readonly unnamed = new Set<Value>();
  /** What the `%run`s under way pass to their notebooks. */
  runArguments: ReadonlyMap<string, Value> = new Map();
  /** The loops under way. */
  loopDepth = 0;
  steps = 0;
  sites = 0;
  readonly budgets: Budget[] = [];
  private readonly states = new Map<unknown, object>();
  private readonly branchStates: BranchState<unknown>[] = [];

  constructor(
    readonly host: Host,
    readonly entry: SourceFile,
    readonly files: SourceFiles,
    readonly libraries: Libraries,
    /** Calls any value. */
    readonly call: (callee: Value, call: Invocation) => Value,
  ) {}

  install({ state, branchState, budget }: LibraryInstance): void {
    this.states.set(state.constructor, state);
    if (branchState) this.branchStates.push(branchState);
    if (budget) this.budgets.push(budget);
  }

  /** The state that a library installed, by its class. */
  stateOf<State extends object>(type: new (...args: never[]) => State): State {
    return this.states.get(type) as State;
  }

  saveState(): SavedState {
    return this.branchStates.map((state) => state.save());
  }

  restoreState(saved: SavedState): void {
    for (const [index, state] of this.branchStates.entries()) state.restore(saved[index]);
  }

  mergeStates(paths: readonly SavedState[]): void {
    for (const [index, state] of this.branchStates.entries()) state.merge(paths.map((saved) => saved[index]));
  }

  get exhausted(): boolean {
    return this.steps > MAX_STEPS || this.budgets.some((budget) => budget.exhausted);
  }

  /** The value that a default stands for. Only data is a guess: a run is not taken to replace a function or an object. */
  assumed(fallback: Value, label: string, guess: () => Phrase): Value {
    if (!/^(constant|text|list|dict|instance)$/.test(fallback.kind) && !isDataObject(fallback)) return fallback;
    this.assumes = true;
    return this.overridesDefaults ? overridden(fallback, label, guess()) : fallback;
  }

  addSite(site: LazySite): Origin {
    this.sites++;
    return this.host.sites.add(site);
  }
}
