import type { DataType } from "../../spark";
import { type Estimate, exact } from "../estimate";

/** What one column adds to a row. */
export interface Width {
  /** In memory, besides the eight bytes that every column has. */
  readonly extra: Estimate;
  /** Likely bytes in a compressed shuffle. */
  readonly compressed: number;
}

/** What joins have done to a column, as shares of the rows. */
export interface Thinning {
  /** Not padded with NULL by an outer join. */
  readonly filled: number;
  /** Neither padded nor repeated for a hot key, either of which compresses to nothing. */
  readonly varied: number;
}

export const FULL: Thinning = { filled: 1, varied: 1 };

export const SLOT_BYTES = 8;
const NOTHING = exact(0);
const VARIABLE = new Set(["string", "binary", "array", "map", "struct", "variant", "unknown", "rest"]);

export const hasVariableLength = (type: DataType): boolean => VARIABLE.has(type.kind);

export const padded = (length: number): number => Math.ceil(length / SLOT_BYTES) * SLOT_BYTES;

/** The compressed sizes follow measurements with lz4: a repeated value is almost free, and a random one is not. */
export function fixedWidth(type: DataType, distinct = Infinity): Width {
  const isWide = type.kind === "decimal" && type.precision > 18;
  const varied = type.kind === "double" || isWide ? 9 : type.kind === "boolean" ? 2 : distinct > 256 ? 5 : 4;
  return { extra: isWide ? exact(16) : NOTHING, compressed: distinct <= 1 ? 0.1 : varied };
}
