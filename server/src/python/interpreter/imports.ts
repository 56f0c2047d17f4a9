import { dirname, join, resolve } from "node:path";
import type { Import, Imported } from "../syntax/nodes";
import { MAX_FOLDERS_UP } from "../values/limits";
import type { Context, Place } from "../values/place";
import { type Binding, type Module, unknown, type Value } from "../values/value";
import { recognized } from "./annotations";
import { bind } from "./assignment";
import { attributeOf } from "./members";
import { adoptNames, fileOfModule, loadModule, moduleMember } from "./modules";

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

/** The module's path without its extension. `member` is tried as a submodule, since a package needs no `__init__.py`. */
function locate(dotted: string, member: string | undefined, at: Context): string | undefined {
  const name = dotted.replace(/^\.+/, "");
  const bases = startsOf(dotted.length - name.length, at).map((start) => join(start, ...name.split(".")));
  const exists = (base: string): boolean => {
    const path = fileOfModule(base, at.evaluation)?.path;
    return path !== undefined && (path !== at.file.path || dotted.startsWith("."));
  };
  return bases.find((base) => exists(base) || (member !== undefined && exists(join(base, member))));
}

/** Most modules only define things, and can wait until a name of theirs is read. */
function hasEffects(base: string | undefined, { evaluation }: Context): base is string {
  const cells = base === undefined ? [] : (fileOfModule(base, evaluation)?.cells ?? []);
  return cells.some((cell) => cell.language === "python" && evaluation.libraries.hasImportEffects(cell.code.text));
}

function missing(name: string, place: Place): Value {
  return recognized(unknown(name, { named: true, place }), place.at.evaluation);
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
