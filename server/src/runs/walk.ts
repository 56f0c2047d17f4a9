// Walks over a run's operators. None recurses, and each visits a reused operator once.
import { postOrder } from "@joinlens/engine/base";
import type { DefinedColumn, RunColumn, RunExpr, RunOperator, RunTable, ScannedColumn, ScanOperator } from "./plan";

/** The first operator that does something, from this one down. A reuse gives the exchange that it reads. */
export function skipWrappers(start: RunOperator): RunOperator {
  let operator = start;
  while ((operator.kind === "wrapper" || operator.kind === "reuse") && operator.children[0])
    operator = operator.children[0];
  return operator;
}

/** The operator and all that feeds it rows, each after its inputs. Subqueries are left out. */
export const operatorsBeneath = (operator: RunOperator): RunOperator[] =>
  postOrder(operator, ({ children }) => children);

export const scansBeneath = (operator: RunOperator): ScanOperator[] =>
  operatorsBeneath(operator).filter((input) => input.kind === "scan");

/** Each name once. */
export function tablesBeneath(operator: RunOperator): RunTable[] {
  const tables = scansBeneath(operator).flatMap(({ table }) => table ?? []);
  return [...new Map(tables.map((table) => [table.name, table])).values()];
}

/** The column that an expression is, but for a cast or the normalising of a float that Spark adds to a key. */
export function columnOf({ columns, functions }: RunExpr): RunColumn | undefined {
  const isTransparent = functions.every((name) =>
    /cast$|^knownfloatingpointnormalized$|^normalizenanandzero$/.test(name),
  );
  return columns.length === 1 && isTransparent ? columns[0] : undefined;
}

function definitionsOf(operator: RunOperator): readonly DefinedColumn[] {
  return operator.kind === "project" || operator.kind === "window" || operator.kind === "aggregate"
    ? (operator.columns ?? [])
    : [];
}

/** The columns that the nearest operators beneath list as their output. */
function listedOutput(start: RunOperator): RunColumn[] {
  const ownOutput = (operator: RunOperator): readonly RunColumn[] | undefined => {
    if (operator.kind === "scan" || operator.kind === "reuse" || operator.kind === "cache") return operator.columns;
    if (operator.kind === "project") return operator.columns.map(({ column }) => column);
    if (operator.kind !== "aggregate") return undefined;
    return operator.columns?.map(({ column }) => column) ?? operator.keys.flatMap((key) => columnOf(key) ?? []);
  };
  const reached = postOrder(start, (operator) =>
    ownOutput(operator) ? [] : operator.children.slice(0, operator.kind === "union" ? 1 : undefined),
  );
  return reached.flatMap((operator) => ownOutput(operator) ?? []);
}

/** A reuse and a cache have ids of their own for their input's columns, under the same names. */
function inputColumn(input: RunOperator, own: readonly RunColumn[], column: RunColumn): RunColumn | undefined {
  const output = listedOutput(input);
  const same = output.find(({ id }) => id === column.id);
  if (same || column.name === undefined) return same;
  const namesakes = (columns: readonly RunColumn[]) => columns.filter(({ name }) => name === column.name);
  const [outer, inner] = [namesakes(own), namesakes(output)];
  return outer.length === inner.length ? inner[outer.indexOf(column)] : undefined;
}

interface ColumnSource {
  readonly scan: ScanOperator;
  readonly column: ScannedColumn;
}

/**
 * The scan's column that a column of this operator's input or output is, through renames, casts, reuses and caches.
 * A computed column has none, and nor has one that a union gathers from several inputs.
 */
export function sourceOf(start: RunOperator, { id: startId }: RunColumn): ColumnSource | undefined {
  const pending: (readonly [RunOperator, number])[] = [[start, startId]];
  const seen = new Set<RunOperator>();
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [operator, id] = next;
    if (seen.has(operator) || operator.kind === "union") continue;
    if (operator.kind === "scan") {
      const column = operator.columns.find((scanned) => scanned.id === id);
      if (column) return { scan: operator, column };
    } else if (operator.kind === "reuse" || operator.kind === "cache") {
      const [input] = operator.children;
      const own = operator.columns.find((column) => column.id === id);
      const inner = input && own && inputColumn(input, operator.columns, own);
      if (inner) pending.push([input, inner.id]);
    } else {
      seen.add(operator);
      const defined = definitionsOf(operator).find(({ column }) => column.id === id);
      const inner = defined ? columnOf(defined.expr)?.id : id;
      if (inner === undefined) return undefined;
      // Once the column's definition is found, no other branch can have it.
      if (defined) {
        pending.length = 0;
        seen.clear();
      }
      for (const child of operator.children.toReversed()) pending.push([child, inner]);
    }
  }
  return undefined;
}
