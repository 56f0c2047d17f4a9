import { basename, dirname, relative, sep } from "node:path";
import { code, memoize, type Phrase, type PhrasePart, phrase } from "@joinlens/engine/base";
import { type Document, RefusedFile } from "../documents/document";
import type { Evaluations } from "./evaluations";
import type { Files } from "./files";
import { type ImportIndex, modulePath } from "./import-index";
import type { Host, Listing } from "./report";

/** Each is evaluated before a fix is written. The rest count as code that cannot be followed. */
export const MAX_USERS = 200;

/** Code that may use a file, in ways that its evaluation does not show. */
export interface Unfollowed {
  readonly path?: string;
  /** A sentence without its full stop. */
  readonly why: Phrase;
  /** Whether it may call a function, or read a variable, of that name. */
  calls(name: string): boolean;
  reads(name: string): boolean;
}

export interface Users {
  /** The files that import it or `%run` it, directly or through others. */
  readonly paths: readonly string[];
  readonly unfollowed: readonly Unfollowed[];
}

/** How a reason names another file. */
export const fileName = (other: string, from: string): PhrasePart =>
  code(relative(dirname(from), other).replaceAll(sep, "/"));

/** The names in a file's Python. */
interface Names {
  readonly functions: readonly string[];
  /** All but those that it only defines. */
  readonly mentioned: ReadonlySet<string>;
  /** Of those, all but the ones that it only imports and exports again. */
  readonly used: ReadonlySet<string>;
  /** Its variables, functions and imports, but for those from PySpark. */
  readonly own: ReadonlySet<string>;
  /** It takes all the names of some other file. */
  readonly takesAll: boolean;
  /** It picks attributes by names that it works out. */
  readonly reflects: boolean;
}

const NAME = /(?<![\p{L}\p{N}_]|\bdef )[\p{L}_][\p{L}\p{N}_]*/gu;
const RE_EXPORT = /^[ \t]*(?:from \S+ import\s*(?:\([^)]*\)|.*)|__all__\s*=\s*[[(][^\])]*)/gm;
const BARE_NAME = /(?<![\p{L}\p{N}_.])[\p{L}_][\p{L}\p{N}_]*/gu;
const STAR_IMPORT = /\bfrom (?!pyspark\b)\S+ import\s*\*/;
const SPARK_IMPORT = /^[ \t]*(?:from|import) pyspark\b[^(\n]*(?:\([^)]*\))?/gm;

const namesOf = memoize((document: Document): Names => {
  const text = document.cells.map((cell) => (cell.language === "python" ? cell.code.text : "")).join("\n");
  const fromSpark = new Set(text.match(SPARK_IMPORT)?.flatMap((line) => line.match(BARE_NAME) ?? []));
  return {
    functions: [...new Set(text.match(/(?<=\bdef )[\p{L}\p{N}_]+/gu))],
    mentioned: new Set(text.match(NAME)),
    used: new Set(text.replace(RE_EXPORT, (line) => (/\bas\b/.test(line) ? line : "")).match(NAME)),
    own: new Set(text.match(BARE_NAME)?.filter((name) => !fromSpark.has(name))),
    takesAll: STAR_IMPORT.test(text) || document.cells.some(({ language }) => language === "run"),
    reflects: /\bgetattr\((?![^,]*,\s*["'])/.test(text),
  };
});

/** Finds the code in the workspace that an edit of a file can reach. */
export class UserSearch {
  private readonly found = new Map<string, { readonly listing: Listing; readonly users: Users }>();

  constructor(
    private readonly host: Host,
    private readonly files: Files,
    private readonly evaluations: Evaluations,
    private readonly index: ImportIndex,
  ) {}

  /** Without a path, only what is known of imports stands. */
  changed(path?: string): void {
    if (path !== undefined) this.index.changed(path);
    this.found.clear();
  }

  mentions(user: string, name: string): boolean {
    return this.names(user)?.mentioned.has(name) ?? true;
  }

  /** After `import *` or `%run`, a user holds its own names and those of the files that it loads in one place. */
  sharesName(user: string, name: string): boolean {
    if (!this.names(user)?.takesAll) return false;
    return [user, ...this.evaluations.of(user).dependencies].some((file) => this.names(file)?.own.has(name));
  }

  /** What other code could call or read in a file. */
  namesIn(path: string): { functions: readonly string[]; variables: readonly string[] } {
    const names = this.names(path);
    return { functions: names?.functions ?? [], variables: [...(names?.mentioned ?? [])] };
  }

  /** For a user whose evaluation never comes to the edited code. It may still hand a function to a scheduler, say. */
  lostCallsIn(user: string, path: string): Unfollowed {
    const names = this.names(user);
    return {
      path: user,
      why: phrase`${fileName(user, path)} may call this code in a way that cannot be followed`,
      calls: (name) => !names || names.reflects || names.used.has(name),
      reads: () => false,
    };
  }

  usersOf(path: string): Users {
    const listing = this.host.list(path);
    const known = this.found.get(path);
    const users = known?.listing === listing ? known.users : this.search(path, listing);
    this.found.set(path, { listing, users });
    return users;
  }

  /** Nothing for a file that cannot be read. */
  private names(path: string): Names | undefined {
    const document = this.files.document(path);
    return document instanceof RefusedFile || !document ? undefined : namesOf(document);
  }

  private search(path: string, listing: Listing): Users {
    const used = new Set([path]);
    const unfollowed = new Map<string, Unfollowed>();
    const giveUp = (why: Phrase): void => void unfollowed.set("", { why, calls: () => true, reads: () => true });
    const doubt = (user: string, cause: string): void => {
      const reads = (name: string): boolean => this.mentions(user, name);
      unfollowed.set(user, {
        path: user,
        why: phrase`${fileName(user, path)} may use this code, and ${cause}`,
        calls: (name) => reads(name) || this.names(user)?.reflects === true,
        reads,
      });
    };
    if (!listing.complete) giveUp(phrase`The project has too many files to be searched for users of this code`);

    for (const file of used) {
      for (const { path: user, dynamic } of this.index.importersOf(file, listing)) {
        if (user === path) continue;
        if (dynamic) {
          const isUnread = this.files.document(user) instanceof RefusedFile;
          doubt(user, isUnread ? "cannot be read" : "loads modules by name when it runs");
          continue;
        }
        if (used.has(user)) continue;
        if (used.size > MAX_USERS) {
          giveUp(phrase`More files use this code than the limit of ${MAX_USERS}`);
          return { paths: [...used].slice(1), unfollowed: [...unfollowed.values()] };
        }
        const { dependencies, obstacle } = this.evaluations.of(user);
        const isFound = dependencies.has(file);
        if (!isFound && !obstacle && this.hasNamesake(file, dependencies, user)) continue;
        used.add(user);
        if (obstacle || !isFound) doubt(user, obstacle ?? "its import cannot be followed");
      }
    }
    return { paths: [...used].slice(1), unfollowed: [...unfollowed.values()] };
  }

  /** The import means another file of that name. */
  private hasNamesake(file: string, dependencies: ReadonlySet<string>, user: string): boolean {
    const name = basename(modulePath(file));
    return [...dependencies].some(
      (other) => other !== user && basename(modulePath(other)) === name && this.files.document(other) !== undefined,
    );
  }
}
