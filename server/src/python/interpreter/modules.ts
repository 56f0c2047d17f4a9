import { basename, dirname, join, resolve } from "node:path";
import type { Cell, Document } from "../../documents/document";
import type { Import, Imported } from "../syntax/nodes";
import type { SourceFile } from "../syntax/source-files";
import type { Evaluation } from "../values/evaluation";
import { dataValue } from "../values/job-values";
import { MAX_FOLDERS_UP, MAX_IMPORT_DEPTH, MAX_MODULES, MAX_SHIPPED_FOLDERS } from "../values/limits";
import { type Callers, type Context, type Place, spanAt } from "../values/place";
import { Scope } from "../values/scope";
import { text } from "../values/text";
import { type Binding, type Module, resolved, unknown, type Value } from "../values/value";
import { variableSpelled } from "../values/variables";
import { recognized } from "./annotations";
import { noteNameComments } from "./binding-comments";
import { attributeOf } from "./members";
import { takeParameters } from "./parameters";
import { bind, execute } from "./statements";

function fileOfModule(base: string, { host }: Evaluation): Document | undefined {
  return host.open(join(base, "__init__.py")) ?? host.open(`${base.replace(/[\\/]$/, "")}.py`);
}

const mayLoad = (evaluation: Evaluation, path: string): boolean =>
  evaluation.modules.size < MAX_MODULES &&
  evaluation.loading.length < MAX_IMPORT_DEPTH &&
  !evaluation.loading.includes(path);

/** The module at a path without its extension. In a cycle of imports it has only the names that it has defined so far. */
function loadModule(base: string, { at, node }: Place): Module {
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
function adoptNames(from: Scope | undefined, { scope, evaluation }: Context): void {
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
  const { runArguments } = evaluation;
  const passed = Object.entries(cell.arguments).map(([name, data]) => [name, dataValue(data, undefined)] as const);
  evaluation.runArguments = new Map([...runArguments, ...passed]);
  // Databricks passes widgets. Synapse and Fabric pass Python variables, also to a notebook with no parameter cell.
  if (from.format === "synapse" || from.format === "fabric")
    for (const [name, value] of passed) evaluation.undoLog.write(scope.variables, name, value);
  runFile(evaluation.files.get(document), scope, evaluation, { span: () => cell.span, outer });
  evaluation.runArguments = runArguments;
}

/** Runs every cell. A statement that raises or returns does not keep the next from running, as in a notebook. */
export function runFile(file: SourceFile, scope: Scope, evaluation: Evaluation, callers: Callers | undefined): void {
  const { undoLog } = evaluation;
  const { conditionalSince } = undoLog;
  evaluation.loading.push(file.path);
  for (const { text, span } of file.comments) evaluation.host.noteComment(text, span);
  noteNameComments(file, evaluation);
  for (const problem of file.problems) evaluation.host.report(problem);
  for (const cell of file.steps) {
    if (!("language" in cell)) {
      for (const top of cell.statements) {
        const at = { evaluation, scope, file, cell, top, statement: top.statement, activation: undefined, callers };
        execute(at);
        if (cell.holdsParameters) takeParameters(at);
        undoLog.conditionalSince = conditionalSince;
      }
    } else if (cell.language === "run") runNotebook(cell, file, scope, evaluation, callers);
    else evaluation.libraries.onSqlCell(cell.code, scope, evaluation, callers);
  }
  evaluation.loading.pop();
}

export function foldersAbove(path: string): string[] {
  const folders = [dirname(path)];
  for (const folder of folders) {
    if (folders.length <= MAX_FOLDERS_UP && dirname(folder) !== folder) folders.push(dirname(folder));
  }
  return folders;
}

/** The folders where a dotted name may start. Jobs are run from many places, so each folder above the file is tried. */
function startsOf(dots: number, { file, evaluation }: Context): string[] {
  if (dots > 0) return [join(dirname(file.path), "../".repeat(dots - 1))];
  const folders = [...foldersAbove(file.path), ...evaluation.host.roots, ...foldersAbove(evaluation.entry.path)];
  const added = evaluation.searchPath.map((folder) => resolve(dirname(evaluation.entry.path), folder));
  return [...new Set([...added, ...folders, ...folders.map((folder) => join(folder, "src"))])];
}

/** Where a project in several languages keeps the packages that it installs. */
const SOURCE_FOLDERS = ["python", "src/python", "src/main/python"];
const SHARED_FOLDER = /(?:^|[_-])(?:libs?|librar(?:y|ies)|common|shared|utils?|helpers?|modules?|deps|dependencies)$/i;
const NEVER_SHIPPED = /^[._]|(?:^|[_-])(?:tests?|testing|mocks?|stubs?|fakes?|examples?|docs?|venv|node_modules)$/i;

/**
 * `--py-files` and Glue's `--extra-py-files` put a module on the path wherever it lies. That is most likely a folder
 * within the job's, or a shared one beside it. Any other folder beside it may be another job's, with its own `config`.
 */
function shippedFolders({ entry, host }: Evaluation): string[] {
  const within = (folder: string, fits: (name: string) => boolean): string[] =>
    host.subfolders(folder).flatMap((name) => (fits(name) && !NEVER_SHIPPED.test(name) ? join(folder, name) : []));
  const own = dirname(entry.path);
  const folders = [...within(dirname(own), (name) => SHARED_FOLDER.test(name)), ...within(own, () => true)];
  const packaged = host.roots.flatMap((root) => SOURCE_FOLDERS.map((folder) => join(root, folder)));
  return [...new Set([...folders.slice(0, MAX_SHIPPED_FOLDERS), ...packaged])];
}

/** A module such as `utils/boto3.py` imports the installed package that it is named after, and is not that package. */
function wraps(base: string, name: string, evaluation: Evaluation): boolean {
  const imported = new RegExp(String.raw`^\s*(?:from|import)\s+${name}\b`, "m");
  const cells = fileOfModule(base, evaluation)?.cells ?? [];
  return cells.some((cell) => cell.language === "python" && imported.test(cell.code.text));
}

/** The module's path without its extension. `member` is tried as a submodule, since a package needs no `__init__.py`. */
function locate(dotted: string, member: string | undefined, at: Context): string | undefined {
  const name = dotted.replace(/^\.+/, "");
  const baseAt = (start: string): string => join(start, ...name.split("."));
  const exists = (base: string): boolean => {
    const path = fileOfModule(base, at.evaluation)?.path;
    return path !== undefined && (path !== at.file.path || dotted.startsWith("."));
  };
  const hasSubmodule = (base: string): boolean => member !== undefined && exists(join(base, member));
  const hasMember = (base: string): boolean =>
    member === undefined ||
    hasSubmodule(base) ||
    (fileOfModule(base, at.evaluation)?.cells ?? []).some(
      (cell) => cell.language === "python" && (cell.code.text.includes(member) || cell.code.text.includes("import *")),
    );
  // A package's own folder is seldom on the path, so a module of the same name outside it comes first.
  let best: { base: string; rank: number } | undefined;
  for (const start of startsOf(dotted.length - name.length, at)) {
    const base = baseAt(start);
    if (!exists(base) && !hasSubmodule(base)) continue;
    const isOnPath =
      start === dirname(at.evaluation.entry.path) || !at.evaluation.host.open(join(start, "__init__.py"));
    const rank = !hasMember(base) ? 0 : isOnPath ? 2 : 1;
    if (rank === 2) return base;
    if (!best || rank > best.rank) best = { base, rank };
  }
  if (best || dotted !== name) return best?.base;
  const shipped = shippedFolders(at.evaluation)
    .map(baseAt)
    .filter((base) => (exists(base) || hasSubmodule(base)) && hasMember(base) && !wraps(base, name, at.evaluation));
  return shipped.length === 1 ? shipped[0] : undefined;
}

/** Most modules only define things, and can wait until a name of theirs is read. */
function hasEffects(base: string | undefined, { evaluation }: Context): base is string {
  const cells = base === undefined ? [] : (fileOfModule(base, evaluation)?.cells ?? []);
  return cells.some((cell) => cell.language === "python" && evaluation.libraries.hasImportEffects(cell.code.text));
}

function missing(name: string, place: Place): Value {
  const { evaluation } = place.at;
  const variable = variableSpelled(name, "setting", evaluation);
  return recognized(unknown(name, { named: true, place, variable }), evaluation);
}

function importModule({ path, alias }: Imported, place: Place): Binding {
  const { libraries } = place.at.evaluation;
  const [first = "", ...others] = path.split(".");
  const whole = alias ? libraries.moduleNamed(path) : undefined;
  if (whole) return whole;
  const library = libraries.packageNamed(first);
  // `import a.b.c` lets the code spell that module out.
  if (library && !alias)
    place.at.scope.imports = (place.at.scope.imports ?? new Map()).set(`${path}.`, place.at.evaluation.sites);
  if (library) return alias ? others.reduce((object, name) => attributeOf(object, name, place), library) : library;
  const base = locate(path, undefined, place.at);
  if (base === undefined) return missing(alias ?? first, place);
  if (hasEffects(base, place.at)) loadModule(base, place);
  return { kind: "lazy", load: () => loadModule(alias ? base : join(base, "../".repeat(others.length)), place) };
}

function importFromLibrary(library: Value, { path }: Imported, place: Place): Binding | undefined {
  const { scope, evaluation } = place.at;
  if (library.kind !== "external") return path === "*" ? undefined : attributeOf(library, path, place);
  if (path !== "*") return evaluation.libraries.member(library.path, path, evaluation);
  scope.imports = (scope.imports ?? new Map()).set(`${library.path}.*`, evaluation.sites);
  scope.module.starred = [...new Set([library.path, ...scope.module.starred])];
  return undefined;
}

function importFrom(from: string, imported: Imported, place: Place): Binding | undefined {
  const { path, alias } = imported;
  const { libraries } = place.at.evaluation;
  const [first = "", ...others] = from.split(".");
  const root = libraries.packageNamed(first);
  const library = root
    ? others.reduce((object, name) => attributeOf(object, name, place), root)
    : libraries.moduleNamed(from);
  if (library) return importFromLibrary(library, imported, place);
  const base = locate(from, path === "*" ? undefined : path, place.at);
  const load = (): Module | undefined => (base === undefined ? undefined : loadModule(base, place));
  if (path === "*") return void adoptNames(load()?.scope, place.at);
  if (hasEffects(base, place.at)) load();
  const member = (): Value => {
    const module = load();
    return (module && moduleMember(module, path, place)) ?? missing(alias ?? path, place);
  };
  return base === undefined ? member() : { kind: "lazy", load: member };
}

export function runImport({ from, names }: Import, at: Context): void {
  for (const node of names) {
    const place = { at, node };
    const value = from === undefined ? importModule(node, place) : importFrom(from, node, place);
    if (!value) continue;
    const name = node.alias ?? (node.path.split(".")[0] as string);
    at.scope.imports ??= new Map();
    if (!at.scope.imports.has(name)) at.scope.imports.set(name, at.evaluation.sites);
    bind(name, value, at);
  }
}
