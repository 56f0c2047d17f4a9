import { type FSWatcher, watch } from "node:fs";
import { dirname, join } from "node:path";

/** Past this many folders, changes on disk are seen only where the editor reports them. */
export const MAX_WATCHED_FOLDERS = 2_000;

/**
 * Tells when a file that an analysis asked for appears, changes or goes. Editors watch only their workspace, if at
 * all, and a config may lie above it. Folders are watched, since saving often replaces a file.
 */
export class DiskWatch {
  private readonly watchers = new Map<string, FSWatcher>();
  /** Maps the key of each entry of a watched folder to the wanted files at or beneath it. */
  private readonly wanted = new Map<string, Set<string>>();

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

  /** Takes any entry that a watcher reports, ours or the editor's. `cameOrWent` is false where it was only written to. */
  notice(entry: string, cameOrWent: boolean): void {
    // A folder "changes" with every file in it. It matters only when it comes or goes.
    if (cameOrWent || !this.watchers.has(entry)) this.changed(entry);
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
