import { type FSWatcher, statSync, watch } from "node:fs";
import { basename, dirname, join } from "node:path";
import { CONFIG_FILE, type Config } from "../../config/config";
import { type FileContent, RefusedFile } from "../../documents/document";
import { readText } from "../../workspace/disk";
import { mayBeSource, searchFiles } from "../../workspace/find-files";
import { isWithin } from "../../workspace/project";
import { MAX_WATCHED_FOLDERS } from "../disk-watch";

export const MAX_LISTED_FILES = 20_000;

/** A checkout changes many files at once, so changes are gathered for this long. */
const GATHER_MS = 50;
/** Only Linux needs a watcher for each folder. On Windows one would also keep the folder above it from being renamed. */
const WATCHES_TREES = process.platform === "win32" || process.platform === "darwin";

export interface ListingContext {
  folders(): readonly string[];
  configFor(path: string): Config | undefined;
  /** Awaited after each step of a search. */
  giveWay(): Promise<void>;
  /** A file or a folder has come, changed or gone. */
  changedOnDisk(path: string): void;
}

function kindOnDisk(path: string): "file" | "folder" | undefined {
  try {
    return statSync(path).isDirectory() ? "folder" : "file";
  } catch {
    return undefined;
  }
}

/** The files that JoinLens reads in the workspace. From the first search on, it watches the folders that it entered. */
export class WatchedListing {
  /** Absent once files may have come or gone. */
  private search: Promise<readonly string[]> | undefined;
  private files = new Set<string>();
  private folders = new Set<string>();
  private readonly watchers = new Map<string, FSWatcher>();
  private readonly changes = new Set<string>();
  /** The latest search, while it is under way. */
  private running: symbol | undefined;

  constructor(private readonly context: ListingContext) {}

  /** The same array until the workspace is searched again. */
  paths(): Promise<readonly string[]> {
    this.search ??= this.list();
    return this.search;
  }

  /** Has the next call of `paths` search again. */
  expire(): void {
    this.search = undefined;
  }

  /** Takes any entry that a watcher reports, ours or the editor's. `cameOrWent` is false where it was only written to. */
  notice(entry: string, cameOrWent: boolean): void {
    if (!this.folders.has(dirname(entry))) return;
    const name = basename(entry);
    if (name === ".gitignore" || name === CONFIG_FILE) this.expire();
    else if (cameOrWent && (this.folders.has(entry) || kindOnDisk(entry) === "folder")) this.folderChanged(entry);
    else if (!mayBeSource(entry)) return;
    // Saving often replaces a file, which leaves the list as it is, unless a search is passing just then.
    else if (this.running || this.files.has(entry) !== (kindOnDisk(entry) === "file")) this.expire();
    this.report(entry);
  }

  /** Nothing is reported of the files in a folder that moves, and its watchers move with it. */
  private folderChanged(folder: string): void {
    this.expire();
    if (!this.folders.has(folder)) return;
    this.unwatch((watched) => isWithin(watched, folder));
    for (const path of this.files) if (isWithin(path, folder)) this.report(path);
  }

  private report(path: string): void {
    if (this.changes.size === 0) setTimeout(() => this.flush(), GATHER_MS).unref();
    this.changes.add(path);
  }

  private flush(): void {
    const paths = [...this.changes];
    this.changes.clear();
    for (const path of paths) this.context.changedOnDisk(path);
  }

  private async list(): Promise<readonly string[]> {
    const search = Symbol();
    this.running = search;
    const [files, folders] = [new Set<string>(), new Set<string>()];
    for (const found of this.walk(folders)) {
      if (typeof found === "string" && files.add(found).size === MAX_LISTED_FILES) break;
      await this.context.giveWay();
      if (search !== this.running) return this.paths();
    }
    this.running = undefined;
    [this.files, this.folders] = [files, folders];
    this.unwatch((watched) => !folders.has(watched));
    return [...files];
  }

  private *walk(entered: Set<string>): ReturnType<typeof searchFiles> {
    for (const root of this.context.folders()) {
      yield* searchFiles(root, this.context.configFor, (folder) => {
        entered.add(folder);
        this.folders.add(folder);
        if (folder === root || !WATCHES_TREES) this.watch(folder);
      });
    }
  }

  private watch(folder: string): void {
    if (this.watchers.has(folder) || this.watchers.size >= MAX_WATCHED_FOLDERS) return;
    try {
      const watcher = watch(folder, { persistent: false, recursive: WATCHES_TREES }, (event, name) => {
        if (name) this.notice(join(folder, name), event === "rename");
      });
      this.watchers.set(
        folder,
        watcher.on("error", () => this.unwatch((watched) => watched === folder)),
      );
    } catch {
      // The folder has gone, which the one above it reports, or the system has no more watchers.
    }
  }

  private unwatch(isOver: (folder: string) => boolean): void {
    for (const [folder, watcher] of this.watchers) {
      if (!isOver(folder)) continue;
      watcher.close();
      this.watchers.delete(folder);
    }
  }
}

/** Reads a file for a quick search, or gives "" where it cannot. `open` is the editor's text of it. */
export function roughText(path: string, open: FileContent | undefined): string {
  if (open) return "text" in open ? open.text : open.cells.map(({ text }) => text).join("\n");
  try {
    return readText(path) ?? "";
  } catch (error) {
    if (error instanceof RefusedFile) return "";
    throw error;
  }
}
