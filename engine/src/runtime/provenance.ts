import { concatMap, GB, type Missing } from "../base";
import { gathered } from "../cardinality";
import { boundedFigures, bytesAtLeast, type Catalog, derivationOf } from "../catalog";
import { childrenOf, type Plan, worksByKeys } from "../logical";

/** Where the rows of an operator come from. */
export interface Provenance {
  readonly tables: readonly string[];
  readonly streaming: boolean;
  /** It takes a shuffle, or a large table is read for it. */
  readonly costly: boolean;
  /** The figures of its tables that are only lower bounds. */
  readonly bounded: readonly Missing[];
}

const LARGE_TABLE = 10 * GB;

function leafProvenance(plan: Plan, catalog: Catalog): Provenance {
  if (plan.kind !== "scan") return { tables: [], streaming: false, costly: false, bounded: [] };
  const { table, streaming, origin } = plan;
  const stats = catalog.stats(table);
  const sources = derivationOf(stats)?.sources.map((key) => catalog.stats(key)) ?? [stats];
  const bounded = concatMap(sources, (source) => boundedFigures(source, origin));
  return { tables: [table], streaming, costly: (bytesAtLeast(stats) ?? 0) >= LARGE_TABLE, bounded };
}

function provenanceOver(plan: Plan, inputs: readonly Provenance[]): Provenance {
  const costly = worksByKeys(plan) || inputs.some((input) => input.costly);
  const [first, second] = inputs as [Provenance, ...Provenance[]];
  if (!second) return costly === first.costly ? first : { ...first, costly };
  const tables = [...new Set(concatMap(inputs, (input) => input.tables))];
  const bounded = gathered(...inputs.map((input) => input.bounded));
  return { tables, streaming: inputs.some(({ streaming }) => streaming), costly, bounded };
}

/** `operators` has each after its inputs. */
export function provenancesOf(operators: readonly Plan[], catalog: Catalog): (plan: Plan) => Provenance {
  const provenances = new Map<Plan, Provenance>();
  const provenanceOf = (plan: Plan): Provenance => provenances.get(plan) as Provenance;
  for (const plan of operators) {
    const inputs = childrenOf(plan).map(provenanceOf);
    provenances.set(plan, inputs.length > 0 ? provenanceOver(plan, inputs) : leafProvenance(plan, catalog));
  }
  return provenanceOf;
}
