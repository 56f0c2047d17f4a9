/**
 * How a library registers with the interpreter. It lists its packages and functions, keeps its own state, and answers
 * the hooks that it cares about. Its objects implement `Native`.
 */

import type { MappedText } from "../../documents/mapped-text";
import type { BindingComment } from "../syntax/comments";
import type { Call, Name } from "../syntax/nodes";
import type { Evaluation, Host } from "./evaluation";
import type { Invocation } from "./invocation";
import type { Methods, Native } from "./native";
import type { Callers, Context, LazySite, Place } from "./place";
import type { Scope } from "./scope";
import type { Binding, Dict, External, List, Text, Unknown, Value } from "./value";

/** What the interpreter asks of the libraries, in their order. The first answer wins, and `undefined` passes. */
export interface Hooks {
  /** A name that `from module import *` brings, from a module whose functions are too many to list. */
  starredName: (modules: readonly string[], name: string) => Value | undefined;
  /** A name that nothing defines, and that no library's `globals` has. */
  undefinedName: (node: Name, at: Context) => Value | undefined;
  /** A call of `owner.name`, where no library lists that function. */
  callUnlisted: (owner: string, name: string, call: Invocation) => Value | undefined;
  /** `isinstance` with a class of a library. */
  isInstance: (value: Value, type: External) => boolean | undefined;

  /** What an unknown value is, going by its name. */
  recognizeByName: (value: Unknown) => Value | undefined;
  /** What an unknown value is, going by its annotation. `name` is the type's last word, and `type` its value. */
  recognizeByType: (value: Unknown, name: string, type: Value | undefined, place: Place) => Value | undefined;
  /** A method call on an unknown value, which may prove what the value is. */
  callOnUnknown: (receiver: Unknown, name: string, call: Invocation) => Value | undefined;
  /** `container[index]` on an unknown value. */
  itemOfUnknown: (container: Unknown, index: Value, place: Place) => Value | undefined;
  /** The `candidate` of an operator's result, where an operand is unknown. A unary operator has one operand. */
  operateOnUnknown: (operator: string, operands: readonly Value[]) => Native | undefined;

  /** The site of a call that a library answers, with what the library's fixes need to know of it. */
  siteOf: (call: Invocation) => LazySite | undefined;
  /** What `# joinlens: name = value` binds the name to. */
  valueOfComment: (comment: BindingComment, at: Context) => Value | undefined;
  /** Evaluates a call that is a whole statement, for a library that needs to know that the result is dropped. */
  evaluateDiscarded: (node: Call, at: Context) => Value | undefined;
}

/** Questions to which one library's yes is enough. */
export interface Predicates {
  /** The method is a library's and would fail on this value, so unfollowed code must have replaced the value. */
  isMisread: (receiver: Value, name: string, call: Invocation) => boolean;
  /** An object of the user's that lacks this method is taken to pass it on to a tracked object. */
  isDelegated: (name: string) => boolean;
  /** No object of a library has this attribute, so it is foreign. */
  isForeignAttribute: (name: string) => boolean;
  /** Where branches import different libraries under one name, this one is kept. */
  isPreferred: (value: External) => boolean;
  /** A module with this source changes a library's state when it is imported, so it cannot be loaded lazily. */
  hasImportEffects: (source: string) => boolean;
  /** Code with this source is evaluated even if a known condition leads past it. */
  isWorthReaching: (source: string) => boolean;
}

/** Events that every library hears of. */
export interface Listeners {
  /** The values were passed to a call that is not followed. */
  onEscape: (values: readonly Value[], evaluation: Evaluation) => undefined;
  /** A notebook's cell of SQL is next. */
  onSqlCell: (code: MappedText, scope: Scope, evaluation: Evaluation, callers: Callers | undefined) => undefined;
  /** All the code has been evaluated. `kept` is what the file's variables hold and its uncalled functions return. */
  onFinish: (evaluation: Evaluation, kept: readonly Binding[]) => undefined;
}

/** State outside the interpreter's variables that a branch may change. A snapshot must be immutable. */
export interface BranchState<Snapshot> {
  save(): Snapshot;
  restore(snapshot: Snapshot): void;
  /** Goes on from what several branches left. The first is the likely one. */
  merge(snapshots: readonly Snapshot[]): void;
}

/** A library's own limits on the work that code may give it. */
export interface Budget {
  /** Once it is, no call is followed and a loop runs once. */
  readonly exhausted: boolean;
  startLoop(): LoopBudget;
}

export interface LoopBudget {
  /** The limit that the loop has reached, such as `250 joins`. */
  limitReached(): string | undefined;
  /** The loop has given the library work, so it may take more steps than one that only makes data. */
  isProductive(): boolean;
}

/** A library's part of one evaluation. */
export interface LibraryInstance {
  /** `Evaluation.stateOf` finds it by its class. */
  readonly state: object;
  readonly branchState?: BranchState<unknown>;
  readonly budget?: Budget;
}

export interface Library<Given extends Host = Host> extends Partial<Hooks & Predicates & Listeners> {
  /** Top-level packages, which are never looked for in the workspace. */
  readonly packages?: readonly string[];
  /** Modules of a package whose name a workspace might use too. */
  readonly modules?: RegExp;
  /** Packages whose objects have methods of the same names as this library's, and must not be taken for them. */
  readonly foreignPackages?: readonly string[];
  /** The one path of each thing that can be imported from several. */
  readonly aliases?: Readonly<Record<string, string>>;
  /** Functions and classes, by their paths. */
  readonly functions?: readonly Methods<undefined>[];
  /** Other members of modules and classes, by their paths. */
  readonly members?: Readonly<Record<string, () => Value>>;
  /** Names that code may use without defining them, with the path that each stands for. */
  readonly globals?: Readonly<Record<string, string>>;
  start?(host: Given, evaluation: Evaluation): LibraryInstance;
}

/** The methods of Python's own types. */
export interface BuiltinTypes {
  readonly text: Methods<Text>;
  readonly list: Methods<List>;
  readonly dict: Methods<Dict>;
  textAttribute(value: Text, name: string): Value | undefined;
}

/** All the registered libraries, as one. */
export interface Libraries extends Readonly<Hooks & Predicates & Listeners> {
  readonly builtinTypes: BuiltinTypes;
  readonly functions: Methods<undefined>;
  readonly globals: ReadonlyMap<string, string>;
  /** A top-level package that is not the workspace's. */
  packageNamed(name: string): Value | undefined;
  moduleNamed(dotted: string): Value | undefined;
  member(owner: string, name: string, evaluation: Evaluation): Value;
}
