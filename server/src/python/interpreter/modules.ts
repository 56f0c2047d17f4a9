import { basename, dirname, join } from "node:path";
import type { Cell, Document } from "../../documents/document";
import { MAX_IMPORT_DEPTH, MAX_MODULES } from "../limits";
import { runSqlCell } from "../pyspark/sql";
import type { SourceFile } from "../source-files";
import { text } from "../values/text";
import { type Module, resolved, type Value } from "../values/value";
import { foldersAbove } from "./imports";
import { type Callers, type Context, type Place, spanAt } from "./place";
import type { Run } from "./run";
import { Scope } from "./scope";
import { execute } from "./statements";

export function fileOfModule(base: string, { context }: Run): Document | undefined {
  return context.open(join(base, "__init__.py")) ?? context.open(`${base.replace(/[\\/]$/, "")}.py`);
}

const mayLoad = (run: Run, path: string): boolean =>
  run.modules.size < MAX_MODULES && run.loading.length < MAX_IMPORT_DEPTH && !run.loading.includes(path);

/** The module at a path without its extension. In a cycle of imports it has only the names that it has defined so far. */
export function loadModule(base: string, { at, node }: Place): Module {
  const { run } = at;
  const document = fileOfModule(base, run);
  if (!document) return { kind: "module", scope: undefined, folder: base };
  const known = run.modules.get(document.path);
  if (known) return known;
  const folder = basename(document.path) === "__init__.py" ? dirname(document.path) : undefined;
  if (!mayLoad(run, document.path)) return { kind: "module", scope: undefined, folder };
  const scope = new Scope();
  const module: Module = { kind: "module", scope, folder };
  run.modules.set(document.path, module);
  scope.variables.set("__name__", text(basename(base)));
  runFile(run.files.get(document), scope, run, { span: () => spanAt(at, node), outer: at.callers });
  return module;
}

export function moduleMember({ scope, folder }: Module, name: string, place: Place): Value | undefined {
  const binding = scope?.variables.get(name);
  const base = folder === undefined ? undefined : join(folder, name);
  const isFile = (): boolean => base !== undefined && fileOfModule(base, place.at.run) !== undefined;
  const value = resolved(binding);
  // `from . import x` in a package's own `__init__.py` means the submodule.
  if (value && !(binding?.kind === "lazy" && value.kind === "unknown" && isFile())) return value;
  return base !== undefined && (!scope || isFile()) ? loadModule(base, place) : undefined;
}

/** `from module import *`. */
export function adoptNames(from: Scope | undefined, { scope, run }: Context): void {
  for (const [name, value] of from?.variables ?? []) {
    if (!name.startsWith("_")) run.journal.write(scope.variables, name, value);
  }
  scope.module.starred = [...new Set([...(from?.starred ?? []), ...scope.module.starred])];
  for (const name of from?.imports?.keys() ?? []) scope.imports = (scope.imports ?? new Map()).set(name, run.sites);
}

const NOTEBOOK_ENDINGS = ["", ".py", ".ipynb", ".sql", ".json", ".Notebook/notebook-content.py"];

/** A workspace path such as `/Repos/me/project/lib/setup` is matched by its end. */
function notebookAt(target: string, from: string, run: Run): Document | undefined {
  const parts = target.split("/").filter(Boolean);
  const tails = target.startsWith("/") ? parts.map((_, index) => parts.slice(index).join("/")) : [target];
  const folders = target.startsWith(".") ? [dirname(from)] : [...foldersAbove(from), ...run.context.roots];
  for (const tail of tails) {
    for (const folder of folders) {
      for (const ending of NOTEBOOK_ENDINGS) {
        if (ending === "" && !/\.(py|ipynb|sql)$/.test(tail)) continue;
        const document = run.context.open(join(folder, tail + ending));
        if (document && document.path !== from) return document;
      }
    }
  }
  return undefined;
}

function runNotebook(cell: Cell & { language: "run" }, from: SourceFile, scope: Scope, run: Run, outer?: Callers) {
  const document = notebookAt(cell.target, from.path, run);
  if (!document || !mayLoad(run, document.path) || run.exhausted) return;
  // Notebooks that each run the next twice would otherwise cost nothing but time.
  run.steps += 1000;
  runFile(run.files.get(document), scope, run, { span: () => cell.span, outer });
}

/** Runs every cell. A statement that raises or returns does not keep the next from running, as in a notebook. */
export function runFile(file: SourceFile, scope: Scope, run: Run, callers: Callers | undefined): void {
  const { journal } = run;
  const { doubtsBefore } = journal;
  run.loading.push(file.path);
  for (const { text, span } of file.comments) run.context.noteComment(text, span);
  for (const problem of file.problems) run.context.report(problem);
  for (const cell of file.steps) {
    if (!("language" in cell)) {
      for (const top of cell.statements) {
        const at = { run, scope, file, cell, top, statement: top.statement, activation: undefined, callers };
        execute(at);
        journal.doubtsBefore = doubtsBefore;
      }
    } else if (cell.language === "run") runNotebook(cell, file, scope, run, callers);
    else runSqlCell(cell.code, scope, run, callers);
  }
  run.loading.pop();
}
