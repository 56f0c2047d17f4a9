import { hashedTextName, type JoinType, scalarText } from "@joinlens/engine/logical";
import type { Strategy } from "@joinlens/engine/physical";
import type { HotKey } from "@joinlens/engine/runtime";
import { isHashedText } from "@joinlens/engine/spark";
import { visible } from "./text";

/** Longer hot values are cut, so that a histogram's bars stay in sight. */
const MAX_KEY_LENGTH = 40;

export const STRATEGY_NAMES: Readonly<Record<Strategy, string>> = {
  BroadcastHashJoin: "broadcast hash join",
  ShuffledHashJoin: "shuffled hash join",
  SortMergeJoin: "sort-merge join",
  BroadcastNestedLoopJoin: "broadcast nested loop join",
  CartesianProduct: "cartesian product",
};

export const JOIN_TYPE_NAMES: Readonly<Record<JoinType, string>> = {
  inner: "inner",
  cross: "cross",
  left_outer: "left",
  right_outer: "right",
  full_outer: "full",
  left_semi: "semi",
  left_anti: "anti",
  existence: "existence",
};

export function keyName({ values }: HotKey): string {
  if (values.every((value) => value === undefined)) return "a hot key";
  if (values.every((value) => value === null)) return "NULL";
  if (values.length === 1 && isHashedText(values[0])) return hashedTextName(values[0]);
  const parts = values.map((value) => {
    if (value === undefined) return "*";
    if (isHashedText(value)) return hashedTextName(value);
    const characters = [...scalarText(value)];
    const text = characters.slice(0, MAX_KEY_LENGTH).join("") + (characters.length > MAX_KEY_LENGTH ? "…" : "");
    return typeof value === "string" ? `'${text}'` : text;
  });
  return visible(parts.length === 1 ? `key ${parts[0]}` : `key (${parts.join(", ")})`);
}

/** "key 17", "NULL", or "key 17 + 2 more" for a partition that several hot keys share. */
export function hotKeysName(hotKeys: readonly HotKey[]): string | undefined {
  const [largest, ...others] = new Set(hotKeys.toSorted((a, b) => b.rows - a.rows).map(keyName));
  return others.length > 0 ? `${largest} + ${others.length} more` : largest;
}
