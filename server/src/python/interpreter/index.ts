/**
 * An abstract interpreter of Python. It walks the syntax tree as Python would, over values that may be partly or wholly
 * unknown: a string with holes, a list that may have more items, or just a record of how a value was made. Calls are
 * followed and loops unrolled. Where a condition cannot be told, each branch is run and undone through the undo log, and
 * what the branches wrote is merged. A loop of unknown length runs one summary round, which is merged with not running
 * at all. At the end, functions that nothing called are called with unknown arguments, and code that a known condition
 * skipped is evaluated too, so that every part of the file is seen. Each open-ended step has a limit, past which a value
 * is unknown.
 *
 * The interpreter knows no library. Each registers a `Library`, which lists its functions and answers hooks, and its
 * objects implement `Native`. An unknown value can prove to be such an object later. In `y = x.f()` then `y.g()`, where
 * only the library has a `g`, the library leaves `f` pending, and applies it to `x` once it sees `g`.
 */

import type { Document } from "../../documents/document";
import type { SourceFiles } from "../syntax/source-files";
import { Evaluation, type Host } from "../values/evaluation";
import type { BuiltinTypes, Libraries, Library } from "../values/library";
import { Scope } from "../values/scope";
import { text } from "../values/text";
import type { Binding } from "../values/value";
import { callValue } from "./calls";
import { combine } from "./libraries";
import { runFile } from "./modules";
import { type Exposure, runExposed, runInherited, runUnreached } from "./unreached";

export { someRegistered } from "./alternatives";
export { declaredAs } from "./annotations";
export { callMethod, callValue } from "./calls";
export {
  attributesOf,
  boundMember,
  descriptor,
  inheritedMember,
  libraryClass,
  runUnreadInit,
  wrappedAs,
} from "./classes";
export { evaluate, isCalled } from "./expressions";
export { fullNameOf, localNameOf } from "./full-names";
export { callWithUnknownArguments, unknownArgument } from "./functions";
export { iterate } from "./loops";
export { attributeOf, membersOf, setAttribute, unknownMember } from "./members";
export { foldersAbove } from "./modules";
export { operate } from "./operators";
export type { Exposure } from "./unreached";

export interface InterpreterOptions {
  /** Takes each default as a value that a run may set otherwise. */
  readonly overridesDefaults?: boolean;
  /** With it, only these functions are called with unknown arguments. */
  readonly exposure?: Exposure;
}

interface Interpreted {
  /** The result rests on a default or another guess. */
  readonly assumes: boolean;
  /** A limit cut the evaluation short. */
  readonly exhausted: boolean;
  /** The values that the exposed names hand out. */
  readonly exposed: readonly Binding[];
}

/** `Given` is the host that the libraries need, which may be more than the interpreter does. */
export class Interpreter<Given extends Host> {
  private readonly libraries: Libraries;

  constructor(
    private readonly files: SourceFiles,
    builtinTypes: BuiltinTypes,
    private readonly registered: readonly Library<Given>[],
  ) {
    this.libraries = combine(builtinTypes, registered);
  }

  interpret(
    document: Document,
    host: Given,
    { overridesDefaults = false, exposure }: InterpreterOptions = {},
  ): Interpreted {
    const { files, libraries } = this;
    const evaluation = new Evaluation(host, files.get(document), files, libraries, callValue);
    evaluation.overridesDefaults = overridesDefaults;
    for (const library of this.registered) if (library.start) evaluation.install(library.start(host, evaluation));
    const scope = new Scope();
    scope.variables.set("__name__", text("__main__"));
    evaluation.modules.set(document.path, { kind: "module", scope, folder: undefined });
    runFile(evaluation.entry, scope, evaluation, undefined);
    const exposed = exposure ? runExposed(evaluation, scope, exposure) : [];
    if (!exposure) {
      runUnreached(evaluation);
      runInherited(evaluation);
      libraries.onFinish(evaluation, [...scope.variables.values(), ...evaluation.returned]);
    }
    return { assumes: evaluation.assumes, exhausted: evaluation.exhausted, exposed };
  }
}
