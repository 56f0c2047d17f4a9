import { type FSWatcher, watch } from "node:fs";
import { dirname, join } from "node:path";
import type { FolderEntry } from "../documents/document";
import { entriesOnDisk } from "../workspace/disk";

/** Past this many folders, changes on disk are seen only where the editor reports them. */
export const MAX_WATCHED_FOLDERS = 2_000;

/** Without the hidden files and backups that come and go as an editor saves. */
const lastingNames = (entries: readonly FolderEntry[]): string =>
  entries.flatMap(({ name }) => (/^\.|~$/.test(name) ? [] : name)).join("/");

/**
 * Tells when a file that an analysis asked for appears, changes or goes. Editors watch only their workspace, if at
 * all, and a config may lie above it. Folders are watched, since saving often replaces a file.
 */
export class DiskWatch {
  private readonly watchers = new Map<string, FSWatcher>();
  /** Maps the key of each entry of a watched folder to the wanted files at or beneath it. */
  private readonly wanted = new Map<string, Set<string>>();
  /** The folders whose entries are wanted, by key, with those entries as they were given out. */
  private readonly listed = new Map<string, { readonly folder: string; readonly entries: string }>();

  constructor(
    private readonly onChange: (path: string) => void,
    private readonly keyOf: (path: string) => string,
  ) {}

  add(path: string): void {
    if (this.wanted.get(this.keyOf(path))?.has(path)) return;
    for (let entry = path; entry !== dirname(entry); entry = dirname(entry)) {
      const key = this.keyOf(entry);
      this.wanted.set(key, (this.wanted.get(key) ?? new Set<string>()).add(path));
      this.watchFolder(dirname(entry));
    }
  }

  /** Gives what a folder holds, and tells of the folder once that is no longer so. */
  addFolder(folder: string): FolderEntry[] {
    this.add(folder);
    this.watchFolder(folder);
    const entries = entriesOnDisk(folder);
    this.listed.set(this.keyOf(folder), { folder, entries: lastingNames(entries) });
    return entries;
  }

  /** Takes any entry that a watcher reports, ours or the editor's. `cameOrWent` is false where it was only written to. */
  notice(entry: string, cameOrWent: boolean): void {
    // A folder "changes" with every file in it. It matters only when it comes or goes.
    if (cameOrWent || !this.watchers.has(entry)) this.changed(entry);
    const around = cameOrWent ? this.listed.get(this.keyOf(dirname(entry))) : undefined;
    if (!around || lastingNames(entriesOnDisk(around.folder)) === around.entries) return;
    this.listed.delete(this.keyOf(around.folder));
    this.onChange(around.folder);
  }

  private watchFolder(folder: string): void {
    if (this.watchers.has(folder) || this.watchers.size >= MAX_WATCHED_FOLDERS) return;
    try {
      const watcher = watch(folder, { persistent: false }, (event, name) => {
        if (name) this.notice(join(folder, name), event === "rename");
      });
      this.watchers.set(
        folder,
        watcher.on("error", () => this.unwatch(folder)),
      );
    } catch {
      // The folder is missing or closed to us. The one above it tells when that changes.
    }
  }

  private unwatch(folder: string): void {
    this.watchers.get(folder)?.close();
    this.watchers.delete(folder);
  }

  /** Whoever still wants these files reads them again, which watches their folders as they now are. */
  private changed(entry: string): void {
    const paths = this.wanted.get(this.keyOf(entry)) ?? [];
    this.wanted.delete(this.keyOf(entry));
    for (const path of paths) {
      for (let folder = dirname(path); folder.length >= entry.length; folder = dirname(folder)) this.unwatch(folder);
      this.wanted.get(this.keyOf(path))?.delete(path);
      this.onChange(path);
    }
  }
}
