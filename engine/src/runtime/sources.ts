import { concatMap, GB } from "../base";
import type { Catalog } from "../catalog";
import { childrenOf, type Plan } from "../logical";

/** Where the rows of an operator come from. */
export interface Source {
  readonly tables: readonly string[];
  readonly label: string;
  readonly streaming: boolean;
  /** It takes a shuffle, or a large table is read for it. */
  readonly costly: boolean;
}

const LARGE_TABLE = 10 * GB;
const SHUFFLES = new Set(["join", "aggregate", "distinct", "window"]);

const MAX_PATH_SHOWN = 60;

/** A long path goes by its last two parts. */
function shortName(table: string): string {
  const parts = table.length > MAX_PATH_SHOWN ? table.split("/").filter(Boolean) : [];
  return parts.length > 3 ? `…/${parts.slice(-2).join("/")}` : table;
}

function leafSource(plan: Plan, catalog: Catalog): Source {
  if (plan.kind === "scan") {
    const { table, streaming } = plan;
    return {
      tables: [table],
      label: shortName(table),
      streaming,
      costly: (catalog.stats(table)?.bytes ?? 0) >= LARGE_TABLE,
    };
  }
  const label = plan.kind === "opaque" ? plan.label : plan.kind === "range" ? "range" : "local data";
  return { tables: [], label, streaming: false, costly: false };
}

function sourceOver(plan: Plan, inputs: readonly Source[]): Source {
  const costly = SHUFFLES.has(plan.kind) || inputs.some((input) => input.costly);
  const [first, second] = inputs as [Source, ...Source[]];
  if (!second) return costly === first.costly ? first : { ...first, costly };
  const tables = [...new Set(concatMap(inputs, (input) => input.tables))];
  const [table = first.label, other] = tables.slice(0, 2).map(shortName);
  const label = tables.length > 2 ? `${table} + ${tables.length - 1} more` : other ? `${table} + ${other}` : table;
  return { tables, label, streaming: inputs.some(({ streaming }) => streaming), costly };
}

/** `operators` has each after its inputs. */
export function sourcesOf(operators: readonly Plan[], catalog: Catalog): (plan: Plan) => Source {
  const sources = new Map<Plan, Source>();
  const sourceOf = (plan: Plan): Source => sources.get(plan) as Source;
  for (const plan of operators) {
    const inputs = childrenOf(plan).map(sourceOf);
    sources.set(plan, inputs.length > 0 ? sourceOver(plan, inputs) : leafSource(plan, catalog));
  }
  return sourceOf;
}
