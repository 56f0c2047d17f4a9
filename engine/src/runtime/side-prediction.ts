import { nullRows, product, ranged, type ShuffleBytes } from "../cardinality";
import { exprText, type Side } from "../logical";
import { type Arrival, shuffleBytesOf } from "./arrivals";
import type { Exchanges } from "./layout/exchanges";
import { hotKeysOf } from "./partitions/hot-keys";
import { THOROUGH } from "./partitions/placement";
import { runsOf } from "./partitions/runs";
import type { PlannedJoin } from "./planned-joins";
import type { HotKey, SidePrediction } from "./prediction";
import { type HashTable, relationBytes } from "./relation-bytes";
import { placeSide, type RunningJoin, type ShuffledJoin } from "./shuffled-join";

/** More partitions than this are not listed one by one. */
export const MAX_LISTED_PARTITIONS = 1_000_000;
const MAX_HOT_KEYS = 100;
/** How far the compressed size of a row may be from the likely one. */
const COMPRESSION_SPREAD = 1.7;

function compressedBytesOf(arrival: Arrival, hotKeys: readonly HotKey[]): ShuffleBytes {
  const { distribution, width } = arrival;
  const { rows } = distribution;
  if (!rows.known || !width.bytes.known) return product(rows, width.bytes);
  const hotShare = hotKeys.reduce((sofar, key) => sofar + key.rows * (key.variants ?? 1), 0) / (rows.likely || 1);
  const each = shuffleBytesOf({ rows: 1, hotRows: Math.min(1, hotShare), hotKeys }, arrival);
  return product(
    rows,
    ranged(
      each / COMPRESSION_SPREAD,
      each,
      Math.min(width.bytes.high, each * COMPRESSION_SPREAD),
      width.bytes.assumptions,
    ),
  );
}

function listedRows(running: RunningJoin, side: Side, exchanges: Exchanges): number[] | undefined {
  const placement =
    exchanges.partitions <= MAX_LISTED_PARTITIONS ? placeSide(running, side, exchanges, THOROUGH) : undefined;
  const runs = placement && runsOf({ left: placement, right: undefined }, exchanges.partitions);
  return runs?.flatMap(({ count, left }) => new Array<number>(count).fill(left.rows));
}

function movesOf({ selection: { choice }, exchanges }: PlannedJoin, side: Side): SidePrediction["moves"] {
  if (exchanges) return exchanges[side].shuffled ? "shuffle" : "reuses-partitioning";
  return choice && (choice.buildSide === side ? "broadcast" : "stays");
}

export function sidePrediction(
  side: Side,
  planned: PlannedJoin,
  running: RunningJoin | ShuffledJoin,
  table: HashTable,
): SidePrediction {
  const arrival = running.arrivals[side];
  const { tables, label, keys, distribution, rowBytes } = arrival;
  const { rows, cells = [], distinct, unique } = distribution;
  const placement = "placements" in running ? running.placements[side] : undefined;
  const hotKeys = placement?.hotKeys ?? [...hotKeysOf(cells).values()].sort((a, b) => b.rows - a.rows);
  const compressedBytes = compressedBytesOf(arrival, hotKeys);
  const nullsAt = (places: number[]) => nullRows(arrival.dataset, keys, distribution, places);
  const nullsByKey = keys.map((_, at) => nullsAt([at]));
  const { exchanges } = planned;
  let listed: { rows: number[] | undefined } | undefined;
  const partitionRows = (): number[] | undefined => {
    listed ??= { rows: exchanges && listedRows(running, side, exchanges) };
    return listed.rows;
  };
  return {
    tables,
    label,
    keys: keys.map(exprText),
    plannerBytes: planned.bytes[side],
    rows,
    rowBytes,
    relationBytes: relationBytes(rows, table),
    compressedBytes,
    distinctKeys: distinct,
    nullKeys: (keys.length === 1 && nullsByKey[0]) || nullsAt(keys.map((_, at) => at)),
    nullsByKey,
    unique,
    hotKeys: hotKeys.slice(0, MAX_HOT_KEYS),
    moves: movesOf(planned, side),
    shuffle: exchanges?.[side].shuffled
      ? {
          partitions: exchanges.partitions,
          partitionRows,
          mappers: running.layouts[side].tasks,
          bytes: compressedBytes,
        }
      : undefined,
  };
}
