import { basename, dirname, extname, join, sep } from "node:path";
import { type Document, RefusedFile } from "../documents/document";
import { isLibrary } from "../python";
import type { Files } from "./files";
import type { Listing } from "./report";

/** Stands for the name of a module that is worked out when the job runs. */
const ANY_MODULE = "*";

/** How a file names another: by the end of its path, without the extension. */
interface Reference {
  readonly tail: string;
  /** By `importlib` or the like, which the evaluator does not follow. */
  readonly dynamic?: boolean;
}

const IMPORT = /(?:^|[;:])[ \t]*(?:from[ \t]+([\p{L}\p{N}_.]+)[ \t]*)?\bimport\b[ \t]*(\([^)]*\)|(?:\\\n|[^\n#;])*)/gmu;
const LOADER =
  /\b(?:import_module|__import__|run_module|run_path|spec_from_file_location|SourceFileLoader|(?<!\.)exec)\(\s*(?:(["'])([\w./-]+)\1\s*\))?/g;
/** It starts only where a name does, or a long run of other characters would be scanned again from each. */
const SQL_FILE = /(?<![^\s"'/\\{}])([^\s"'/\\{}]+)\.[sh]ql["']/gi;

function importsIn(code: string, path: string): Reference[] {
  return [...code.matchAll(IMPORT)].flatMap(([, from, list = ""]) => {
    const names = list
      .replace(/#.*/g, "")
      .split(",")
      .flatMap((item) => /[\p{L}_][\p{L}\p{N}_.]*/u.exec(item)?.[0] ?? []);
    const dots = from?.match(/^\.*/)?.[0].length ?? 0;
    const module = from?.slice(dots).split(".").filter(Boolean) ?? [];
    // `import a.b` gives `a` too, and `from a import b` may mean a submodule.
    const dotted =
      from === undefined
        ? names.flatMap((name) => name.split(".").map((_, index, parts) => parts.slice(0, index + 1)))
        : [module, ...names.map((name) => [...module, name])];
    if (dots > 0) return dotted.map((parts) => ({ tail: join(dirname(path), "../".repeat(dots - 1), ...parts, ".") }));
    return dotted.filter(([first = ""]) => !isLibrary(first)).map((parts) => ({ tail: parts.join(sep) }));
  });
}

const nameIn = (path: string): string => path.replace(/^.*[\\/]/, "").replace(/\.(py|ipynb|[sh]ql|json)$/i, "");

function referencesIn(code: string, path: string): Reference[] {
  const loaded = [...code.matchAll(LOADER)].map(({ 2: name }) => ({
    tail: name === undefined ? ANY_MODULE : nameIn(nameIn(name).replaceAll(".", "/")),
    dynamic: true,
  }));
  return [...importsIn(code, path), ...loaded, ...[...code.matchAll(SQL_FILE)].map(({ 1: tail = "" }) => ({ tail }))];
}

const referencesOf = ({ cells, path }: Document): Reference[] =>
  cells.flatMap((cell) => {
    if (cell.language === "run") return { tail: nameIn(cell.target) };
    return cell.language === "python" ? referencesIn(cell.code.text, path) : [];
  });

/** The path that names a file as a module or a notebook. */
export function modulePath(path: string): string {
  const base = path.slice(0, path.length - extname(path).length);
  return /^(__init__|notebook-content)$/.test(basename(base)) ? dirname(base).replace(/\.Notebook$/, "") : base;
}

export interface Importer {
  readonly path: string;
  /** It loads code by name when it runs, so it may or may not load this file. */
  readonly dynamic: boolean;
}

/** Tells which files may import, `%run` or read a file, from a look at their text. */
export class ImportIndex {
  private readonly references = new Map<string, readonly Reference[]>();
  /** By the last part of what they name. */
  private readonly importers = new Map<string, Set<string>>();
  private readonly indexed = new WeakSet<Listing>();
  private readonly outdated = new Set<string>();

  constructor(private readonly files: Files) {}

  changed(path: string): void {
    if (this.references.has(path)) this.outdated.add(path);
  }

  add(path: string): void {
    if (!this.references.has(path)) this.read(path);
  }

  importersOf(path: string, listing: Listing): Importer[] {
    this.update(listing, path);
    const module = modulePath(path);
    const isPython = extname(path) === ".py";
    const means = ({ tail }: Reference): boolean =>
      tail === ANY_MODULE ? isPython : module === tail || module.endsWith(sep + tail);
    const named = [basename(module), ANY_MODULE].flatMap((name) => [...(this.importers.get(name) ?? [])]);
    return [...new Set(named)].sort().flatMap((importer) => {
      const found = importer !== path && listing.paths.has(importer) && this.references.get(importer)?.filter(means);
      if (!found || found.length === 0) return [];
      const kinds = new Set(found.map(({ dynamic = false }) => dynamic));
      return [...kinds].map((dynamic) => ({ path: importer, dynamic }));
    });
  }

  /** The file whose importers are wanted is the one being typed in, and its own imports can wait. */
  private update(listing: Listing, wanted: string): void {
    for (const path of this.outdated) if (path !== wanted && this.outdated.delete(path)) this.read(path);
    if (this.indexed.has(listing)) return;
    for (const path of listing.paths) this.add(path);
    this.indexed.add(listing);
  }

  private read(path: string): void {
    for (const { tail } of this.references.get(path) ?? []) this.importers.get(basename(tail))?.delete(path);
    const document = this.files.peek(path);
    // A file that cannot be read may import anything.
    const found =
      document instanceof RefusedFile ? [{ tail: ANY_MODULE, dynamic: true }] : document ? referencesOf(document) : [];
    // A slice would keep the file's whole text alive.
    const references = structuredClone(found);
    this.references.set(path, references);
    for (const { tail } of references)
      this.importers.set(basename(tail), (this.importers.get(basename(tail)) ?? new Set<string>()).add(path));
  }
}
