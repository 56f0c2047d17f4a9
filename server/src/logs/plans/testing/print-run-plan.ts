// Prints what was read of a plan, so that a test can compare it with Spark's own text at a glance.
import type { RunColumn, RunExpr, RunOperator, RunPlan, RunTable } from "../../../runs";

const printColumn = ({ name, id }: RunColumn): string => `${name ?? "?"}#${id}`;

export const printExpr = ({ columns, functions }: RunExpr): string =>
  functions.length === 0
    ? columns.map(printColumn).join() || "literal"
    : `${functions.join(".")}(${columns.map(printColumn)})`;

const list = (exprs: readonly RunExpr[]): string => `[${exprs.map(printExpr).join(", ")}]`;

const printTable = (table: RunTable | undefined): string =>
  table ? `${table.access}:${table.format ?? "?"}:${table.name}${table.isInexact ? "~" : ""}` : "?";

export function printOperator(operator: RunOperator): string {
  const { kind } = operator;
  switch (kind) {
    case "scan": {
      const columns = operator.columns.map(
        (column) => `${printColumn(column)}:${column.isPartition ? "partition" : (column.type ?? "?")}`,
      );
      const filters = [...operator.partitionFilters, ...operator.dataFilters];
      const origin = operator.source === "table" ? printTable(operator.table) : operator.source;
      return `scan ${origin} [${columns.join(", ")}]${filters.length > 0 ? ` ${list(filters)}` : ""}`;
    }
    case "join": {
      const { strategy, type, buildSide, keys, condition, skewSplit } = operator;
      const parts = [
        strategy,
        type,
        buildSide,
        list(keys.left),
        list(keys.right),
        condition.length > 0 && list(condition),
      ];
      return [...parts, skewSplit && "skew"].filter(Boolean).join(" ");
    }
    case "exchange":
      return `exchange ${operator.partitioning} ${list(operator.keys)} ${operator.partitions} ${operator.cause}`;
    case "project":
      return `project ${operator.columns
        .map(({ column, expr }) =>
          expr.columns[0] === column ? printColumn(column) : `${printColumn(column)}=${printExpr(expr)}`,
        )
        .join(", ")}`;
    case "filter":
      return `filter ${list(operator.condition)}`;
    case "aggregate":
      return `aggregate ${list(operator.keys)} ${list(operator.functions)}${operator.isPartial ? " partial" : ""}`;
    case "window":
      return `window ${list(operator.keys)} ${list(operator.orderBy)} ${operator.columns.map(({ column }) => printColumn(column))}`;
    case "sort":
      return `sort ${list(operator.keys)}${operator.global ? " global" : ""}`;
    case "map-groups":
      return `map-groups ${list(operator.keys)}`;
    case "write":
      return `write ${printTable(operator.table)} [${operator.partitionBy.map(printColumn)}]`;
    case "cache":
    case "reuse":
      return `${kind} [${operator.columns.map(printColumn).join(", ")}]`;
    case "coalesce":
      return `coalesce ${operator.partitions}`;
    default:
      return kind === "other" ? operator.name : kind;
  }
}

/** Each operator that does something, after its inputs. */
export const printRunPlan = (plan: RunPlan | undefined): string[] =>
  (plan?.operators ?? []).filter(({ kind }) => kind !== "wrapper" && kind !== "shuffle-read").map(printOperator);
