import type { Plan } from "@joinlens/engine/logical";
import type { Document } from "../documents/document";
import type { FrontEndContext } from "../sites/front-end";
import { Interpreter, type InterpreterOptions } from "./interpreter";
import { PLATFORMS } from "./platforms";
import { pyspark } from "./pyspark";
import { plansIn } from "./pyspark/as-frame";
import { MAX_JOINS } from "./pyspark/limits";
import { BUILTIN_TYPES, STDLIB } from "./stdlib";
import { loadTreeSitter, StatementParser } from "./syntax/parser";
import { SourceFiles } from "./syntax/source-files";
import type { Library } from "./values/library";
import { MAX_STEPS } from "./values/limits";

export type { Exposure } from "./interpreter";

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
  run(document: Document, context: FrontEndContext, options?: InterpreterOptions): PythonResult;
  hasSyntaxError(document: Document): boolean;
  /** Frees what is kept of a file. An edited file needs no such call. */
  forget(path: string): void;
}

const EXHAUSTED =
  `Following this file's calls and loops passed the limit of ${MAX_STEPS} steps or ${MAX_JOINS} joins. ` +
  "Every join is still listed, but less is known of the later ones.";

/** PySpark is asked last, since it answers every call on an unknown value. */
const LIBRARIES: readonly Library<FrontEndContext>[] = [STDLIB, ...PLATFORMS, pyspark(PLATFORMS)];

const PACKAGES = new Set(
  LIBRARIES.flatMap(({ packages = [], foreignPackages = [] }) => [...packages, ...foreignPackages]),
);

/** Whether a top-level package is never looked for in the workspace. */
export const isLibrary = (name: string): boolean => PACKAGES.has(name);

export async function loadPython(): Promise<PythonFrontEnd> {
  const files = new SourceFiles(new StatementParser(await loadTreeSitter()));
  const interpreter = new Interpreter(files, BUILTIN_TYPES, LIBRARIES);
  return {
    run(document, context, options) {
      const { assumes, exhausted, exposed } = interpreter.interpret(document, context, options);
      if (exhausted) context.report({ path: document.path, message: EXHAUSTED, fatal: false });
      return { assumes, exhausted, exposed: exposed.flatMap((value) => plansIn(value)) };
    },
    hasSyntaxError: (document) =>
      files.get(document).cells.some(({ statements }) => statements.some(({ repaired }) => repaired)),
    forget: (path) => files.forget(path),
  };
}
