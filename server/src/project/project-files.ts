import type { FolderEntry, Problem } from "../documents/document";

interface Disk {
  text(path: string): string | undefined;
  entries(folder: string): readonly FolderEntry[];
}

interface Derived {
  readonly value: unknown;
  readonly dependencies: ReadonlySet<string>;
  readonly problems: readonly Problem[];
}

/** Reads a project's files, and notes each path that it reads or looks for. */
export class Reader {
  readonly problems: Problem[] = [];
  private readonly used = new Set<Derived>();

  constructor(
    private readonly disk: Disk,
    private readonly kept: Map<string, Derived>,
    readonly dependencies = new Set<string>(),
  ) {}

  text(path: string): string | undefined {
    this.dependencies.add(path);
    return this.disk.text(path);
  }

  entries(folder: string): readonly FolderEntry[] {
    this.dependencies.add(folder);
    return this.disk.entries(folder);
  }

  /** Works a value out once for all entry files, until a path that it rests on changes. It must rest on nothing else. */
  derive<Value>(key: string, compute: (reader: Reader) => Value): Value {
    let derived = this.kept.get(key);
    if (!derived) {
      const reader = new Reader(this.disk, this.kept);
      derived = { value: compute(reader), dependencies: reader.dependencies, problems: reader.problems };
      this.kept.set(key, derived);
    }
    if (!this.used.has(derived)) for (const path of derived.dependencies) this.dependencies.add(path);
    this.used.add(derived);
    return derived.value as Value;
  }
}

/** Keeps what has been worked out from projects' own files. */
export class ProjectFiles {
  private readonly kept = new Map<string, Derived>();

  constructor(private readonly disk: Disk) {}

  reader(dependencies: Set<string>): Reader {
    return new Reader(this.disk, this.kept, dependencies);
  }

  forget(path: string): void {
    for (const [key, { dependencies }] of this.kept) if (dependencies.has(path)) this.kept.delete(key);
  }

  /** Of the files that the analyses so far have needed. */
  problems(): Problem[] {
    return [...this.kept.values()].flatMap(({ problems }) => problems);
  }
}
