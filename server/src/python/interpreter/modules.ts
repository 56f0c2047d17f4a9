import { basename, dirname, join } from "node:path";
import type { Cell, Document } from "../../documents/document";
import type { SourceFile } from "../syntax/source-files";
import type { Evaluation } from "../values/evaluation";
import { MAX_IMPORT_DEPTH, MAX_MODULES } from "../values/limits";
import { type Callers, type Context, type Place, spanAt } from "../values/place";
import { Scope } from "../values/scope";
import { text } from "../values/text";
import { type Module, resolved, type Value } from "../values/value";
import { foldersAbove } from "./imports";
import { execute } from "./statements";

export function fileOfModule(base: string, { host }: Evaluation): Document | undefined {
  return host.open(join(base, "__init__.py")) ?? host.open(`${base.replace(/[\\/]$/, "")}.py`);
}

const mayLoad = (evaluation: Evaluation, path: string): boolean =>
  evaluation.modules.size < MAX_MODULES &&
  evaluation.loading.length < MAX_IMPORT_DEPTH &&
  !evaluation.loading.includes(path);

/** The module at a path without its extension. In a cycle of imports it has only the names that it has defined so far. */
export function loadModule(base: string, { at, node }: Place): Module {
  const { evaluation } = at;
  const document = fileOfModule(base, evaluation);
  if (!document) return { kind: "module", scope: undefined, folder: base };
  const known = evaluation.modules.get(document.path);
  if (known) return known;
  const folder = basename(document.path) === "__init__.py" ? dirname(document.path) : undefined;
  if (!mayLoad(evaluation, document.path)) return { kind: "module", scope: undefined, folder };
  const scope = new Scope();
  const module: Module = { kind: "module", scope, folder };
  evaluation.modules.set(document.path, module);
  scope.variables.set("__name__", text(basename(base)));
  runFile(evaluation.files.get(document), scope, evaluation, { span: () => spanAt(at, node), outer: at.callers });
  return module;
}

export function moduleMember({ scope, folder }: Module, name: string, place: Place): Value | undefined {
  const binding = scope?.variables.get(name);
  const base = folder === undefined ? undefined : join(folder, name);
  const isFile = (): boolean => base !== undefined && fileOfModule(base, place.at.evaluation) !== undefined;
  const value = resolved(binding);
  // `from . import x` in a package's own `__init__.py` means the submodule.
  if (value && !(binding?.kind === "lazy" && value.kind === "unknown" && isFile())) return value;
  return base !== undefined && (!scope || isFile()) ? loadModule(base, place) : undefined;
}

/** `from module import *`. */
export function adoptNames(from: Scope | undefined, { scope, evaluation }: Context): void {
  for (const [name, value] of from?.variables ?? []) {
    if (!name.startsWith("_")) evaluation.undoLog.write(scope.variables, name, value);
  }
  scope.module.starred = [...new Set([...(from?.starred ?? []), ...scope.module.starred])];
  for (const name of from?.imports?.keys() ?? [])
    scope.imports = (scope.imports ?? new Map()).set(name, evaluation.sites);
}

const NOTEBOOK_ENDINGS = ["", ".py", ".ipynb", ".sql", ".json", ".Notebook/notebook-content.py"];

/** A workspace path such as `/Repos/me/project/lib/setup` is matched by its end. */
function notebookAt(target: string, from: string, evaluation: Evaluation): Document | undefined {
  const parts = target.split("/").filter(Boolean);
  const tails = target.startsWith("/") ? parts.map((_, index) => parts.slice(index).join("/")) : [target];
  const folders = target.startsWith(".") ? [dirname(from)] : [...foldersAbove(from), ...evaluation.host.roots];
  for (const tail of tails) {
    for (const folder of folders) {
      for (const ending of NOTEBOOK_ENDINGS) {
        if (ending === "" && !/\.(py|ipynb|sql)$/.test(tail)) continue;
        const document = evaluation.host.open(join(folder, tail + ending));
        if (document && document.path !== from) return document;
      }
    }
  }
  return undefined;
}

function runNotebook(
  cell: Cell & { language: "run" },
  from: SourceFile,
  scope: Scope,
  evaluation: Evaluation,
  outer?: Callers,
) {
  const document = notebookAt(cell.target, from.path, evaluation);
  if (!document || !mayLoad(evaluation, document.path) || evaluation.exhausted) return;
  // Notebooks that each run the next twice would otherwise cost nothing but time.
  evaluation.steps += 1000;
  runFile(evaluation.files.get(document), scope, evaluation, { span: () => cell.span, outer });
}

/** Runs every cell. A statement that raises or returns does not keep the next from running, as in a notebook. */
export function runFile(file: SourceFile, scope: Scope, evaluation: Evaluation, callers: Callers | undefined): void {
  const { undoLog } = evaluation;
  const { conditionalSince } = undoLog;
  evaluation.loading.push(file.path);
  for (const { text, span } of file.comments) evaluation.host.noteComment(text, span);
  for (const problem of file.problems) evaluation.host.report(problem);
  for (const cell of file.steps) {
    if (!("language" in cell)) {
      for (const top of cell.statements) {
        const at = { evaluation, scope, file, cell, top, statement: top.statement, activation: undefined, callers };
        execute(at);
        undoLog.conditionalSince = conditionalSince;
      }
    } else if (cell.language === "run") runNotebook(cell, file, scope, evaluation, callers);
    else evaluation.libraries.onSqlCell(cell.code, scope, evaluation, callers);
  }
  evaluation.loading.pop();
}
