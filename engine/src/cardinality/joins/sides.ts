import type { JoinType, Side } from "../../logical";

export type BySide<Value> = { readonly [side in Side]: Value };

export const bySide = <Value>(make: (side: Side) => Value): BySide<Value> => ({
  left: make("left"),
  right: make("right"),
});

/** Whether a side's rows are output even where they find no match. */
export const keepsUnmatched = (type: JoinType, side: Side): boolean =>
  type === "full_outer" ||
  type === `${side}_outer` ||
  (side === "left" && (type === "left_anti" || type === "existence"));

/** Whether the output has a row for each pair that matches, and not only the left side's rows. */
export const outputsPairs = (type: JoinType): boolean => !["left_semi", "left_anti", "existence"].includes(type);
