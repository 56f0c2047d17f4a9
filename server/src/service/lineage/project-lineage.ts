// Finds the file that writes a table, and derives the table's statistics from it, over any number of steps.
//
// A file that may write is first evaluated on its own, which tells what it writes and from which tables. That gives a
// graph of tables, which depends on no order of analysis. A writer is then evaluated once more, with the tables that it
// reads derived. What both steps give is kept as plain data until a file that it came from changes.
import { declaredAs, isDerivable, mayBeOneTable } from "@joinlens/engine/analyzer";
import { equalData, memoize } from "@joinlens/engine/base";
import type { TableWriter } from "@joinlens/engine/catalog";
import type { TableDefinition, TableVersion } from "@joinlens/engine/logical";
import type { Config } from "../../config/config";
import type { Listing } from "../report";
import { type TableWrite, type WriterPlans, writesOf, writtenOf } from "./file-writes";
import type { WriterIndex } from "./writer-index";
import type { Lookups, Writers, Written } from "./written";

/** A table that is made from more written tables than this, however indirectly, is not derived. */
const MAX_UPSTREAM_TABLES = 300;
/** A file that writes many tables is evaluated once for all that read the same ones, if they are asked for together. */
const MAX_KEPT_EVALUATIONS = 4;

/** What the search needs of the service. */
export interface Project {
  list(path: string): Listing;
  configFor(path: string): Config | undefined;
  /** It is no test, and the config does not exclude it. */
  isJob(path: string): boolean;
  /** Evaluates a file, and adds the paths that it reads to `dependencies`. Without `writers`, no table is derived. */
  evaluate(path: string, dependencies: Set<string>, writers?: Writers): WriterPlans | undefined;
}

interface FileWrites {
  readonly writes: readonly TableWrite[];
  readonly dependencies: Set<string>;
  /** By id, each with what it was derived from. */
  readonly derived: Map<string, { written: Written | undefined; lookups: Lookups; declared?: TableDefinition }>;
}

/** A table with one writer. */
interface Node {
  readonly write: TableWrite;
  /** What a `CREATE TABLE` says of it. */
  readonly declared: TableDefinition | undefined;
}

/** Whether each table still gives the answer that an evaluation got. */
export function stillHold(lookups: Lookups, written: (id: string) => Written | undefined): boolean {
  for (const [id, before] of lookups) {
    const now = written(id);
    if (!equalData(before, now)) return false;
    lookups.set(id, now);
  }
  return true;
}

/** A function that its own file never calls is evaluated with unknown arguments. Real calls from other files say more. */
const withoutStandIns = (writes: readonly TableWrite[]): TableWrite[] =>
  writes.filter(
    (write) =>
      write.isPredictable ||
      !write.isInOwnFile ||
      !writes.some((other) => !other.isInOwnFile && other.place === write.place),
  );

/** A part that no variable stands for, or a catalog table's own name that is unknown, is another in each file. */
const MEANS_ANY_TABLE = /[…)]\}|^[^/]*\.\$\{[^}]*\}$/;

/** The tables of one config, for as long as no file changes. */
class TableGraph {
  private readonly nodes = new Map<string, Node | undefined>();
  private readonly results = new Map<string, Written | undefined>();
  private readonly writers = new Map<string, TableWriter | "ephemeral" | undefined>();
  private readonly evaluations = new Map<string, WriterPlans | undefined>();

  constructor(
    private readonly project: Project,
    private readonly candidatesFor: (id: string) => readonly string[] | undefined,
    private readonly fileWrites: (path: string) => FileWrites,
  ) {}

  readonly written = (id: string): Written | undefined => {
    if (!this.results.has(id)) this.results.set(id, this.derive(id));
    return this.results.get(id);
  };

  readonly writerOf = (id: string): TableWriter | "ephemeral" | undefined => {
    if (!this.writers.has(id)) {
      const node = this.node(id);
      const found = node && this.written(id) && this.evaluated(id, node);
      const writer =
        found && isDerivable(found.version) ? { version: found.version, catalog: found.plans.catalog } : undefined;
      this.writers.set(
        id,
        writer ? { ...writer, isElsewhere: true } : node?.write.isEphemeral ? "ephemeral" : undefined,
      );
    }
    return this.writers.get(id);
  };

  private node(id: string): Node | undefined {
    if (!this.nodes.has(id)) this.nodes.set(id, this.search(id));
    return this.nodes.get(id);
  }

  /** Several files count as one writer where they run the same query, as those that share a helper do. */
  private search(id: string): Node | undefined {
    if (MEANS_ANY_TABLE.test(id)) return undefined;
    const found = (this.candidatesFor(id) ?? []).flatMap((path) => this.fileWrites(path).writes);
    // A write to one of a folder's partitions changes the folder's rows.
    if (found.some((write) => write.id.startsWith(`${id}/`))) return undefined;
    const all = found.filter((write) => mayBeOneTable(id, write.id));
    const writes = withoutStandIns(all.filter(({ effect }) => effect !== "declares"));
    const write = writes.find(({ isInOwnFile }) => isInOwnFile) ?? writes[0];
    const agree = writes.every(({ effect, fingerprint }) => effect === "fills" && fingerprint === write?.fingerprint);
    return write && agree ? { write, declared: all.find(({ declared }) => declared)?.declared } : undefined;
  }

  /** All that a table is made from. It gives nothing for a table that is made from itself, or from too many. */
  private upstreamOf(id: string, { write }: Node): Set<string> | undefined {
    const upstream = new Set(write.inputs);
    let written = 0;
    for (const other of upstream) {
      const node = this.node(other);
      if (other === id || node?.write === write || (node && ++written > MAX_UPSTREAM_TABLES)) return undefined;
      for (const input of node?.write.inputs ?? []) upstream.add(input);
    }
    return upstream;
  }

  private derive(id: string): Written | undefined {
    const node = this.node(id);
    if (!node || !(node.write.isPredictable || node.write.isEphemeral)) return undefined;
    const { write, declared } = node;
    const upstream = this.upstreamOf(id, node);
    if (!upstream) return undefined;
    // Inputs come first, so that no evaluation starts within another.
    for (const input of write.inputs) this.written(input);
    const { derived } = this.fileWrites(write.path);
    const known = derived.get(write.id);
    if (known && equalData(known.declared, declared) && stillHold(known.lookups, this.within(upstream)))
      return known.written;
    const found = this.evaluated(id, node);
    const written = found && writtenOf(found.version, found.plans);
    derived.set(write.id, { written, lookups: new Map(found?.plans.lookups), declared });
    return written;
  }

  /** The other tables that a writer's file reads do not bear on this one, and may be made from it. */
  private within(upstream: ReadonlySet<string> | undefined): (id: string) => Written | undefined {
    return (id) => (upstream?.has(id) ? this.written(id) : undefined);
  }

  private evaluated(id: string, node: Node): { version: TableVersion; plans: WriterPlans } | undefined {
    const { path, inputs, id: own } = node.write;
    const key = [path, ...inputs].join("\0");
    const writers = { written: this.within(this.upstreamOf(id, node)), writerOf: this.writerOf };
    const plans = this.evaluations.get(key) ?? this.project.evaluate(path, this.fileWrites(path).dependencies, writers);
    this.evaluations.delete(key);
    this.evaluations.set(key, plans);
    if (this.evaluations.size > MAX_KEPT_EVALUATIONS)
      this.evaluations.delete(this.evaluations.keys().next().value as string);
    const version = plans?.program.written.find((each) => each.id === own);
    return plans && version && { plans, version: node.declared ? declaredAs(version, node.declared) : version };
  }
}

export class ProjectLineage {
  private readonly files = new Map<string, FileWrites>();
  private graphs = graphsByConfig();

  constructor(
    private readonly project: Project,
    private readonly index: WriterIndex,
  ) {}

  outdate(isOutdated: (entry: string, dependencies: ReadonlySet<string>) => boolean, changed?: string): void {
    this.index.outdate(isOutdated, changed);
    for (const [path, { dependencies }] of this.files) if (isOutdated(path, dependencies)) this.files.delete(path);
    this.graphs = graphsByConfig();
  }

  /** Nothing is searched until a table is asked for. With no statistics at all, no writer could give any. */
  writersFor(path: string): Writers {
    const hasStatistics = (this.project.configFor(path)?.contents.tables.length ?? 0) > 0;
    return {
      written: hasStatistics ? (id) => this.graphFor(path)?.written(id) : undefined,
      writerOf: (id) => this.graphFor(path)?.writerOf(id),
    };
  }

  /** Files under different configs have different tables, whatever their names. */
  private graphFor(path: string): TableGraph | undefined {
    const { project } = this;
    const listing = project.list(path);
    // A writer that the listing lacks could make the figures wrong.
    if (!listing.complete) return undefined;
    const config = project.configFor(path)?.path;
    const graphs = this.graphs(listing);
    if (!graphs.has(config)) {
      const counts = new Map<string, boolean>();
      const search = this.index.searchOf(listing, (other) => {
        if (!counts.has(other)) counts.set(other, project.configFor(other)?.path === config && project.isJob(other));
        return counts.get(other) as boolean;
      });
      graphs.set(config, new TableGraph(project, search, (other) => this.fileWrites(other)));
    }
    return graphs.get(config);
  }

  private fileWrites(path: string): FileWrites {
    const known = this.files.get(path);
    if (known) return known;
    const dependencies = new Set([path]);
    const plans = this.project.evaluate(path, dependencies);
    const fileWrites = { writes: plans ? writesOf(plans) : [], dependencies, derived: new Map() };
    this.files.set(path, fileWrites);
    return fileWrites;
  }
}

const graphsByConfig = () => memoize((_: Listing) => new Map<string | undefined, TableGraph>());
