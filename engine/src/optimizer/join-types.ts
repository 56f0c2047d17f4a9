import { type JoinType, otherSide, type Side } from "../logical";

export const isInnerLike = (type: JoinType): boolean => type === "inner" || type === "cross";
export const isSemiOrAnti = (type: JoinType): boolean => type === "left_semi" || type === "left_anti";
/** The joins that only ask whether a left row has a match. */
export const isLeftExistence = (type: JoinType): boolean => isSemiOrAnti(type) || type === "existence";

/** Whether the join fills that side's columns with NULLs for a row without a match. */
export const pads = (type: JoinType, side: Side): boolean =>
  type === "full_outer" || type === `${otherSide(side)}_outer`;

/** Whether that side's columns come out as they went in. What holds for them then holds above the join too. */
export const passesOn = (type: JoinType, side: Side): boolean =>
  side === "left" ? !pads(type, side) : isInnerLike(type) || type === "right_outer";

/** Whether a row of that side plays no part unless it matches, so that it may be dropped beforehand. */
export const needsMatch = (type: JoinType, side: Side): boolean =>
  isInnerLike(type) ||
  type === "left_semi" ||
  (type !== "full_outer" && side === (type === "right_outer" ? "left" : "right"));
