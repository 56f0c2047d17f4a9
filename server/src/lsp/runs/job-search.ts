import type { SparkRun } from "../../runs";
import { digesterFor, entriesFor } from "../../service/runs/run-entries";
import type { Service } from "../../service/service";

/** Looks for the files that may be a run's job. It reads one file at a time, and each once until it changes. */
export class JobSearch {
  private readonly digests = new Map<string, string>();
  private readonly digestOf: (text: string) => string;

  constructor(
    private readonly run: SparkRun,
    private readonly service: Service,
  ) {
    this.digestOf = digesterFor(run);
  }

  hasRead(path: string): boolean {
    return this.digests.has(path);
  }

  read(path: string): void {
    this.service.indexImports(path);
    // A slice of the text would keep all of it alive.
    this.digests.set(path, structuredClone(this.digestOf(this.service.textOf(path))));
  }

  changed(path: string): void {
    this.digests.delete(path);
  }

  /** Of files that have been read. */
  entriesAmong(paths: readonly string[]): string[] {
    const { run, service, digests } = this;
    return entriesFor(run, paths, {
      textOf: (path) => digests.get(path) ?? "",
      importersOf: (path) => service.importersOf(path),
      isTest: (path) => service.isTest(path),
    });
  }
}
