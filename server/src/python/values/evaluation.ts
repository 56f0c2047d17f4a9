import type { Session } from "@joinlens/engine/analyzer";
import type { Origin, Phrase } from "@joinlens/engine/base";
import type { FrontEndContext } from "../../sites/front-end";
import type { Site } from "../../sites/sites";
import type { Node } from "../syntax/nodes";
import type { SourceFile, SourceFiles } from "../syntax/source-files";
import { overridden, unfilled } from "./guesses";
import type { Invocation } from "./invocation";
import { MAX_JOINS, MAX_STEPS } from "./limits";
import type { Context, Place } from "./place";
import { UndoLog } from "./undo-log";
import type { Class, Closure, Module, Text, Value } from "./value";

const SHORTEST_QUERY = "select 1 from a join b".length;

/** What the libraries need of the evaluator. */
export interface Evaluator {
  call(callee: Value, call: Invocation): Value;
  callMethod(receiver: Value, name: string, call: Invocation): Value;
  attribute(object: Value, name: string, place: Place): Value;
  setAttribute(object: Value, name: string, value: Value, at: Context): void;
  operate(operator: string, left: Value, right: Value, place: Place): Value;
  /** Calls a function with these arguments, and with unknown ones for its other parameters. */
  callWithUnknownArguments(
    closure: Closure,
    known?: ReadonlyMap<string, Value>,
    others?: (name: string) => Value,
  ): Value;
}

/** One evaluation of an entry file, with all that it brings in. */
export class Evaluation {
  readonly session: Session;
  readonly undoLog = new UndoLog();
  readonly modules = new Map<string, Module>();
  /** The files that are being imported or `%run`, outermost first. */
  readonly loading: string[] = [];
  /** What the code has added to `sys.path`. */
  readonly searchPath: string[] = [];
  /** The calls under way, outermost first, and `journal.doubtsBefore` at the start of each. */
  readonly stack: { readonly node: Node; readonly conditionalSince: number; tooDeep?: boolean }[] = [];
  readonly called = new Set<Node>();
  /** The functions that were passed to code that cannot be followed. */
  readonly handedOut = new Set<Node>();
  /** The statements, and the arms of expressions, that ran. */
  readonly reached = new Set<Node>();
  /** The entry file's subclasses of which no object has been made. */
  readonly unusedSubclasses = new Set<Class>();
  /** The entry file's functions. */
  readonly defined = new Map<Node, Closure>();
  /** How to evaluate each stretch of the entry file that a known condition led past. */
  readonly skipped = new Map<Node, () => void>();
  /** What a platform runs once the file has loaded, such as a pipeline's tables. */
  readonly scheduled: (() => void)[] = [];
  /** What the code has stored in a library, such as methods added to `DataFrame` and widgets' defaults, by its path. */
  readonly patches = new Map<string, Value>();
  /** The longer strings that were run as SQL, or passed to a call that was not followed. */
  readonly sentTexts: Text[] = [];
  /** What the uncalled functions returned. */
  readonly returned: Value[] = [];
  /** Defaults are taken as values that a run may set otherwise, as a fix must take them. */
  overridesDefaults = false;
  /** The plans rest on a default or another guess, and so may differ with `overridesDefaults`. */
  assumes = false;
  steps = 0;
  joins = 0;
  sites = 0;

  constructor(
    readonly context: FrontEndContext,
    readonly entry: SourceFile,
    readonly files: SourceFiles,
    readonly evaluator: Evaluator,
  ) {
    this.session = context.session;
  }

  get exhausted(): boolean {
    return this.steps > MAX_STEPS || this.joins > MAX_JOINS;
  }

  /** What a default stands for. */
  assumed(fallback: Value, label: string, guess: () => Phrase): Value {
    if (/^(function|callable|class|native|external|module|frame|unknown)$/.test(fallback.kind)) return fallback;
    this.assumes = true;
    return this.overridesDefaults ? overridden(fallback, label, guess()) : fallback;
  }

  /** A value as Spark is taken to get it, where it names columns or holds SQL. */
  passed<Passed extends Value>(value: Passed, open = unfilled(value) as Passed): Passed {
    this.assumes ||= open !== value;
    return this.overridesDefaults ? open : value;
  }

  noteSent(values: Iterable<Value>): void {
    for (const value of values) {
      if (value.kind === "text" && value.text.length >= SHORTEST_QUERY)
        this.sentTexts.push(value, ...(value.others ?? []));
    }
  }

  addSite(site: Site): Origin {
    this.sites++;
    return this.context.sites.add(site);
  }
}
