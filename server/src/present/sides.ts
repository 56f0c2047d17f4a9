import { formatBytes, formatCount } from "@joinlens/engine/base";
import { otherSide, SIDES, type Side, shortName } from "@joinlens/engine/logical";
import type { JoinPrediction, SidePrediction } from "@joinlens/engine/runtime";
import { boundPrefix } from "./tasks";
import { visible } from "./text";

/** One side of a join: what Spark believes of it beside what really arrives. */
export interface SideRow {
  readonly name: string;
  readonly rows: string;
  readonly inMemory: string;
  readonly estimate: string;
  readonly moves: string;
}

export const SIDE_HEADINGS: readonly string[] = ["Rows", "In memory", "Spark's estimate", "Moves by"];

export const sideCells = (row: SideRow): string[] => [row.rows, row.inMemory, row.estimate, row.moves];

const UNKNOWN = "unknown";

export function estimateOf(prediction: JoinPrediction, side: Side): string {
  const { likely, low, high, sizeless, multiplied } = prediction[side].plannerBytes;
  if (sizeless) return "none, so taken as huge";
  const threshold = prediction.settings.get("spark.sql.autoBroadcastJoinThreshold");
  if (multiplied && (likely ?? low) > threshold) return "the product of a join's sides";
  if (high === undefined) return low > threshold && low > 1n ? `at least ${formatBytes(low)}` : UNKNOWN;
  if (likely === undefined) return `${formatBytes(low)} to ${formatBytes(high)}`;
  const other = prediction[otherSide(side)].plannerBytes.likely;
  // Only the smaller side is a candidate for a broadcast.
  if (threshold < 0n || (other !== undefined && other < likely)) return formatBytes(likely);
  return `${formatBytes(likely)}, ${likely > threshold ? "over" : "within"} the ${formatBytes(threshold)} threshold`;
}

function movesOf({ moves, shuffle }: SidePrediction): string {
  if (moves === "shuffle" && shuffle) return `shuffle, ${shuffle.partitions.toLocaleString("en-US")} partitions`;
  if (moves === "reuses-partitioning") return "already partitioned";
  return moves === "stays" ? "stays in place" : (moves ?? UNKNOWN);
}

export function sideRows(prediction: JoinPrediction): SideRow[] {
  return SIDES.map((side) => {
    const { label, tables, rows, rowBytes, unique } = prediction[side];
    const [table, another] = tables.map(shortName);
    // A name such as `df` does not tell which table's statistics these are.
    const isVeiled = table !== undefined && another === undefined && table !== label && !table.endsWith(`.${label}`);
    return {
      name: visible(isVeiled ? `${label} (${table})` : label),
      rows: rows.known ? boundPrefix(rows) + formatCount(rows.likely) + (unique ? ", unique" : "") : UNKNOWN,
      inMemory: rowBytes.known ? `~${formatBytes(rowBytes.likely)}` : UNKNOWN,
      estimate: estimateOf(prediction, side),
      moves: movesOf(prediction[side]),
    };
  });
}
