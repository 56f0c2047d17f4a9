import { allOf, type Join, otherSide, predicate, type Side } from "../../logical";
import type { Dataset } from "../dataset";
import { joinedData } from "./joined-data";
import { keyPairs } from "./key-pairs";

/** A Bloom filter or partition pruning leaves a side little more than the rows whose keys the other side has. */
export function afterRuntimeFilter(own: Dataset, other: Dataset, join: Join, side: Side): Dataset {
  const condition = allOf(
    keyPairs(join).map(({ left, right, nullSafe }) => predicate(nullSafe ? "<=>" : "=", left, right)),
  );
  const semi: Join = {
    kind: "join",
    type: "left_semi",
    left: join[side],
    right: join[otherSide(side)],
    condition,
    origin: join.origin,
  };
  const left = joinedData({ left: own, right: other }, semi, () => true);
  if (!left.rows.known || !own.rows.known) return own;
  return { ...left, rows: { ...left.rows, high: own.rows.high }, droppedNulls: own.droppedNulls };
}
