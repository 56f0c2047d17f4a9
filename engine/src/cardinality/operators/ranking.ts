import { type Expr, evaluate, type Filter, isCall, referencesOf, splitAt, type Window } from "../../logical";
import type { Dataset } from "../dataset";
import { deduplicated, firstRowsOfEach } from "./deduplicate";
import { filtered } from "./filter";

const RANKS = new Set(["row_number", "rank", "dense_rank"]);

/** How many rows of each window `rank <= 3` or the like keeps. Ties are taken to be rare. */
function ranksKept(condition: Expr, window: Window): number | undefined {
  const [column, another] = referencesOf(condition);
  const rank = window.added.find(({ attribute }) => attribute.id === column?.id)?.expr;
  const call = rank?.kind === "windowed" ? rank.call : rank;
  if (another || call?.kind !== "call" || !RANKS.has(call.name) || condition.kind !== "call") return undefined;
  const bound = condition.args.map((arg) => evaluate(arg)).find((value) => typeof value === "bigint");
  const keeps = (place: bigint): boolean => evaluate(condition, () => place) === true;
  if (bound === undefined || keeps(bound + 1n)) return undefined;
  return isCall(condition, "=") ? 1 : Math.max(0, Number(keeps(bound) ? bound : bound - 1n));
}

export const keepsFirstRows = ({ child, condition }: Filter): boolean =>
  child.kind === "window" && splitAt("and", condition).some((part) => ranksKept(part, child) !== undefined);

/** A filter, which may keep the first rows of each window beneath it. */
export function filterData(input: Dataset, { child, condition, origin }: Filter): Dataset {
  const conditions = splitAt("and", condition);
  const ranking = child.kind === "window" && conditions.find((part) => ranksKept(part, child) !== undefined);
  if (!ranking) return filtered(input, conditions, origin);
  const each = ranksKept(ranking, child) as number;
  const keys = child.partitionBy;
  const first = each === 1 ? deduplicated(input, keys, origin) : firstRowsOfEach(input, keys, each, origin);
  return filtered(
    first,
    conditions.filter((part) => part !== ranking),
    origin,
  );
}
