import {
  type Dataset,
  type KeyDistribution,
  type KeyPair,
  keyDistribution,
  product,
  type RowBytes,
  type RowWidth,
} from "../cardinality";
import type { Expr, Join, Side } from "../logical";
import type { Load } from "./partitions/placement";
import type { Measure } from "./partitions/tasks";
import type { Source } from "./sources";
import type { World } from "./world";

/** The rows that really reach one side of a join. */
export interface Arrival extends Source {
  readonly dataset: Dataset;
  readonly keys: readonly Expr[];
  readonly distribution: KeyDistribution;
  readonly width: RowWidth;
  readonly rowBytes: RowBytes;
  /** The compressed bytes that a hot key's row does without. */
  readonly savedByHotKey: number;
}

export function arrivalAt(join: Join, side: Side, pairs: readonly KeyPair[], source: Source, { data }: World): Arrival {
  const keys = pairs.map((pair) => pair[side]);
  const dataset = data.arriving(join, side);
  const distribution = keyDistribution(dataset, keys, join.origin);
  const width = data.rowWidth(join[side]);
  const rowBytes = product(distribution.rows, width.bytes);
  return { dataset, keys, distribution, width, rowBytes, savedByHotKey: data.widths.savedByRepeating(keys), ...source };
}

export const measureOf = ({ distribution: { rows }, width }: Arrival): Measure | undefined =>
  rows.known ? { rows, rowWidth: width.bytes } : undefined;

/** Even a row of nothing but a repeated key takes this much. */
const LEAST_COMPRESSED = 0.1;

export const shuffleBytesOf = ({ rows, hotRows }: Load, { width, savedByHotKey }: Arrival): number =>
  (rows - hotRows) * width.compressed + hotRows * Math.max(LEAST_COMPRESSED, width.compressed - savedByHotKey);
