import type { FileContent, FolderEntry } from "../documents/document";
import type { Host, Listing } from "../service/report";
import { readFromDisk } from "../workspace/disk";
import { DiskWatch } from "./disk-watch";
import type { OpenFiles } from "./open-files";
import { ProjectListings } from "./project-listings";

export type UnsavedTexts = Pick<OpenFiles, "style" | "has" | "source">;

/** Gives the service the editor's unsaved text where there is one, else the file on disk, which it then watches. */
export class EditorHost implements Host {
  readonly disk: DiskWatch;
  /** The spellings under which each file was asked for, by its key. */
  private readonly asked = new Map<string, Set<string>>();

  constructor(
    private readonly files: UnsavedTexts,
    onDiskChange: (path: string) => void,
    readonly logFault: (error: unknown, subject: string) => void,
    private readonly listings = new ProjectListings(
      () => [],
      () => [],
    ),
  ) {
    this.disk = new DiskWatch((path) => files.has(path) || onDiskChange(path), files.style.key);
  }

  read(path: string): FileContent | undefined {
    const key = this.files.style.key(path);
    this.asked.set(key, (this.asked.get(key) ?? new Set<string>()).add(path));
    const unsaved = this.files.source(path);
    if (!unsaved) this.disk.add(path);
    return unsaved ?? readFromDisk(path);
  }

  entries(folder: string): readonly FolderEntry[] {
    const key = this.files.style.key(folder);
    this.asked.set(key, (this.asked.get(key) ?? new Set<string>()).add(folder));
    return this.disk.addFolder(folder);
  }

  list(path: string): Listing {
    return this.listings.around(path);
  }

  /** Every path that was asked for, whether or not there is such a file. */
  paths(): string[] {
    return [...this.asked.values()].flatMap((spellings) => [...spellings]);
  }

  /** Where letter case does not count, `%run ./Setup` reads the open `setup.py`, and must hear of its edits. */
  spellingsOf(path: string): string[] {
    return [...new Set([path, ...(this.asked.get(this.files.style.key(path)) ?? [])])];
  }
}
