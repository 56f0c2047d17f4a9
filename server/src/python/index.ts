import type { Plan } from "@joinlens/engine/logical";
import type { Document } from "../documents/document";
import type { FrontEndContext } from "../sites/front-end";
import { callMethod, callValue } from "./interpreter/calls";
import { type Exposure, runExposed, runInherited } from "./interpreter/exposed";
import { callWithUnknownArguments } from "./interpreter/functions";
import { attributeOf, setAttribute } from "./interpreter/members";
import { runFile } from "./interpreter/modules";
import { operate } from "./interpreter/operators";
import { runUnreached } from "./interpreter/unreached";
import { runUnsentQueries } from "./pyspark/unsent-queries";
import { loadTreeSitter, StatementParser } from "./syntax/parser";
import { SourceFiles } from "./syntax/source-files";
import { Evaluation, type Evaluator } from "./values/evaluation";
import { MAX_JOINS, MAX_STEPS } from "./values/limits";
import { Scope } from "./values/scope";
import { text } from "./values/text";

export type { Exposure } from "./interpreter/exposed";
export { isLibrary } from "./stdlib";

export interface PythonOptions {
  /** Takes each default as a value that a run may set otherwise. */
  readonly overridesDefaults?: boolean;
  /** With it, only these functions are called with unknown arguments. */
  readonly exposure?: Exposure;
}

export interface PythonResult {
  /** The plans rest on a default or another guess. */
  readonly assumes: boolean;
  /** A limit cut the evaluation short. */
  readonly exhausted: boolean;
  /** The DataFrames that the exposed names hand out. */
  readonly exposed: readonly Plan[];
}

export interface PythonFrontEnd {
  /** Evaluates every cell of the document, Python or SQL, on the context's session. */
  run(document: Document, context: FrontEndContext, options?: PythonOptions): PythonResult;
  hasSyntaxError(document: Document): boolean;
  /** Frees what is kept of a file. An edited file needs no such call. */
  forget(path: string): void;
}

const EXHAUSTED =
  `Following this file's calls and loops passed the limit of ${MAX_STEPS} steps or ${MAX_JOINS} joins. ` +
  "Every join is still listed, but less is known of the later ones.";

export async function loadPython(): Promise<PythonFrontEnd> {
  const files = new SourceFiles(new StatementParser(await loadTreeSitter()));
  const evaluator: Evaluator = {
    call: callValue,
    callMethod,
    attribute: attributeOf,
    setAttribute,
    operate,
    callWithUnknownArguments,
  };
  return {
    run(document, context, { overridesDefaults = false, exposure } = {}) {
      const evaluation = new Evaluation(context, files.get(document), files, evaluator);
      evaluation.overridesDefaults = overridesDefaults;
      const scope = new Scope();
      scope.variables.set("__name__", text("__main__"));
      evaluation.modules.set(document.path, { kind: "module", scope, folder: undefined });
      runFile(evaluation.entry, scope, evaluation, undefined);
      const exposed = exposure ? runExposed(evaluation, scope, exposure) : [];
      if (!exposure) {
        runUnreached(evaluation);
        runInherited(evaluation);
        runUnsentQueries(evaluation, [...scope.variables.values(), ...evaluation.returned]);
      }
      if (evaluation.exhausted) context.report({ path: document.path, message: EXHAUSTED, fatal: false });
      return { assumes: evaluation.assumes, exhausted: evaluation.exhausted, exposed };
    },
    hasSyntaxError: (document) =>
      files.get(document).cells.some(({ statements }) => statements.some(({ repaired }) => repaired)),
    forget: (path) => files.forget(path),
  };
}
