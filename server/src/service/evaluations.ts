import { Interner, type Origin } from "@joinlens/engine/base";
import type { Catalog } from "@joinlens/engine/catalog";
import { type StepRun, stepRunsOf } from "@joinlens/engine/fixes";
import { matchesRows, operatorsOf, type Plan, type Program, type Root, subqueriesOf } from "@joinlens/engine/logical";
import { type JoinPrediction, simulate } from "@joinlens/engine/runtime";
import type { Exposure } from "../python";
import { placeKey, type Sites } from "../sites/sites";
import type { Analysis } from "./report";

/** How a file is evaluated for a fix, where that is not as for a prediction. */
export interface Variant {
  /** Each default may be set otherwise. */
  readonly overridesDefaults?: boolean;
  /** Each table may have more columns than the config lists. */
  readonly opensSchemas?: boolean;
  readonly exposes?: Exposure;
}

/** An entry file's plans. Unlike an analysis, it simulates a root only when asked, and checks no rule. */
export class LazyAnalysis implements Analysis {
  readonly entry: string;
  readonly catalog: Catalog;
  readonly sites: Sites;
  readonly variables: Analysis["variables"];
  readonly program: Program;
  private readonly simulated = new Map<Root, Analysis["simulations"][number]>();
  private rootsByPlace: Map<string, Set<Root>> | undefined;

  constructor(
    { entry, catalog, sites, variables, program }: Omit<Analysis, "simulations">,
    done: Analysis["simulations"] = [],
  ) {
    this.variables = variables;
    [this.entry, this.catalog, this.sites, this.program] = [entry, catalog, sites, program];
    for (const simulation of done) this.simulated.set(simulation.root, simulation);
  }

  get simulations(): Analysis["simulations"] {
    return this.program.roots.map((root) => this.simulation(root));
  }

  /** The plannings of the join at one place of the source. */
  predictionsAt(place: string): JoinPrediction[] {
    this.rootsByPlace ??= this.indexRoots();
    return [...(this.rootsByPlace.get(place) ?? [])].flatMap((root) =>
      this.simulation(root).joins.filter(({ origin }) => this.placeOf(origin) === place),
    );
  }

  private placeOf(origin: Origin): string {
    return placeKey(this.sites.get(origin).span);
  }

  private simulation(root: Root): Analysis["simulations"][number] {
    const simulation = this.simulated.get(root) ?? simulate(root, this.catalog);
    this.simulated.set(root, simulation);
    return simulation;
  }

  private indexRoots(): Map<string, Set<Root>> {
    const index = new Map<string, Set<Root>>();
    for (const root of this.program.roots) {
      for (const origin of joinOrigins(root.plan)) {
        const place = this.placeOf(origin);
        index.set(place, (index.get(place) ?? new Set<Root>()).add(root));
      }
    }
    return index;
  }
}

/** The steps at one place of the source, under each action that holds them. They need no simulation. */
export const stepRunsAt = ({ program, sites }: Pick<Analysis, "program" | "sites">, place: string): StepRun[] =>
  program.roots.flatMap(stepRunsOf).filter(({ origin }) => placeKey(sites.get(origin).span) === place);

/** Of the joins as written, and of what Spark makes joins from. */
function joinOrigins(root: Plan): Origin[] {
  return operatorsOf(root).flatMap((plan) => [
    ...(matchesRows(plan) ? [plan.origin] : []),
    ...subqueriesOf(plan).flatMap((subquery) => [subquery.origin, ...joinOrigins(subquery.plan)]),
  ]);
}

/** What came of evaluating one entry file. */
export interface Evaluated {
  readonly analysis: LazyAnalysis | undefined;
  readonly dependencies: ReadonlySet<string>;
  /** It reads tables that other files may write, and so any edit may outdate it. */
  readonly asksWriters?: boolean;
  /** The plans rest on a default or another guess. */
  readonly assumes: boolean;
  /** The DataFrames that the exposed names hand out. */
  readonly exposed: readonly Plan[];
  /** Why part of the file was not followed. It completes "The file may use this code, and …". */
  readonly obstacle: string | undefined;
}

/** A file that is evaluated a second time is likely to be evaluated again, so from then on its work is kept. */
export const internerAfter = (earlier: Interner | undefined, expectsEdits = false): Interner =>
  earlier?.keeps ? earlier : new Interner(earlier !== undefined || expectsEdits);

/** The least recently used go first. It holds every variant of a file with as many users as are followed. */
const MAX_KEPT = 800;

interface Kept {
  readonly path: string;
  /** Absent once it is outdated. */
  evaluated: Evaluated | undefined;
  readonly dependencies: ReadonlySet<string>;
  readonly interner: Interner;
}

/** Keeps the evaluations that fixes are checked against. One that is outdated still speeds up the next of its kind. */
export class Evaluations {
  private readonly kept = new Map<string, Kept>();

  constructor(private readonly evaluate: (path: string, variant: Variant, interner: Interner) => Evaluated) {}

  of(path: string, variant: Variant = {}): Evaluated {
    const { overridesDefaults, opensSchemas, exposes } = variant;
    if (overridesDefaults && !opensSchemas && !exposes && !this.of(path).assumes) return this.of(path);
    const key = JSON.stringify([path, overridesDefaults, opensSchemas, exposes]);
    const known = this.kept.get(key);
    const interner = internerAfter(known?.interner);
    const evaluated = known?.evaluated ?? this.evaluate(path, variant, interner);
    this.kept.delete(key);
    this.kept.set(key, { path, evaluated, dependencies: evaluated.dependencies, interner });
    if (this.kept.size > MAX_KEPT) this.kept.delete(this.kept.keys().next().value as string);
    return evaluated;
  }

  outdate(isOutdated: (entry: string, dependencies: ReadonlySet<string>) => boolean): void {
    for (const kept of this.kept.values())
      if (kept.evaluated?.asksWriters || isOutdated(kept.path, kept.dependencies)) kept.evaluated = undefined;
  }

  /** Frees what was evaluated for a file's sake. */
  forget(path: string): void {
    for (const [key, { dependencies }] of this.kept) if (dependencies.has(path)) this.kept.delete(key);
  }
}
