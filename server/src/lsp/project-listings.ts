import { statSync } from "node:fs";
import { dirname } from "node:path";
import type { Listing } from "../service/report";
import { listProject, outermost, projectOf } from "../workspace/project";

interface Listed {
  readonly onDisk: Listing;
  /** When each folder last gained or lost an entry. */
  readonly stamps: ReadonlyMap<string, number | undefined>;
  readonly unsaved: string;
  readonly listing: Listing;
}

function stampOf(folder: string): number | undefined {
  try {
    return statSync(folder).mtimeMs;
  } catch {
    // It is gone, or closed to us.
    return undefined;
  }
}

/**
 * The files that could use an open one: the workspace's, its own project's and the other open ones. An editor may not
 * report a new file, so each request looks at the folders' times.
 */
export class ProjectListings {
  private readonly listed = new Map<string, Listed>();
  /** The listing of each folder, and of each set of roots, for the request under way. */
  private readonly current = new Map<string, Listing>();

  constructor(
    private readonly folders: () => readonly string[],
    private readonly openPaths: () => readonly string[],
  ) {}

  around(path: string): Listing {
    if (this.current.size === 0) queueMicrotask(() => this.current.clear());
    const known = this.current.get(dirname(path));
    if (known) return known;
    const roots = outermost([projectOf(path), ...this.folders()]);
    const key = `\0${roots.join("\0")}`;
    const listing = this.current.get(key) ?? this.check(roots);
    this.current.set(dirname(path), listing).set(key, listing);
    return listing;
  }

  private check(roots: readonly string[]): Listing {
    const key = roots.join("\0");
    const known = this.listed.get(key);
    const isFresh = known && [...known.stamps].every(([folder, stamp]) => stampOf(folder) === stamp);
    const { onDisk, stamps } = isFresh ? known : this.search(roots);
    const others = this.openPaths().filter((path) => !onDisk.paths.has(path));
    const unsaved = others.join("\0");
    if (isFresh && known.unsaved === unsaved) return known.listing;
    const listing = { ...onDisk, paths: new Set([...onDisk.paths, ...others]) };
    this.listed.set(key, { onDisk, stamps, unsaved, listing });
    return listing;
  }

  private search(roots: readonly string[]): Pick<Listed, "onDisk" | "stamps"> {
    const stamps = new Map<string, number | undefined>();
    return { onDisk: listProject(roots, (folder) => stamps.set(folder, stampOf(folder))), stamps };
  }
}
