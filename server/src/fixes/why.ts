import type { Fix, HotValues } from "@joinlens/engine/fixes";
import { otherSide, type Side } from "@joinlens/engine/logical";
import { provenanceOf } from "./hot-keys";

/** What the code calls each side of a join, where it has a name. */
export type SideNames = { readonly [side in Side]?: string };

const MAX_NAME_LENGTH = 40;

/** A name that could end a comment, or open a placeholder, stays out of it. */
const mention = (name: string | undefined, otherwise: string): string =>
  name !== undefined && name.length <= MAX_NAME_LENGTH && /^[\p{L}\p{N}_.]+$/u.test(name) ? name : otherwise;

function hotRows({ key, values }: HotValues, side: Side): string {
  const name = mention(key[side].name, "key");
  return values.length === 0 ? `the rows with no ${name}` : `the hot ${name} value${values.length > 1 ? "s" : ""}`;
}

/** The comment that goes with a fix: one line, with no marker. A fix that only takes code away or mends it has none. */
export function whyOf(fix: Fix, names: SideNames = {}): string | undefined {
  const nameOf = (side: Side): string => mention(names[side], `the ${side} side`);
  switch (fix.id) {
    case "broadcast":
      return `Broadcast ${nameOf(fix.side)}, so that ${nameOf(otherSide(fix.side))} is not shuffled.`;
    case "shuffle-hash":
      return `Hash each partition of ${nameOf(fix.side)}, so that neither side is sorted.`;
    case "merge-hint":
      return `Sort and merge, so that ${nameOf(fix.side)} need not fit in memory.`;
    case "salt":
    case "repair-salt":
      return `Spread each key over several tasks; ${nameOf(otherSide(fix.spread))} is copied once per salt.`;
    case "salt-hot-keys":
      return `Spread ${hotRows(fix.hot, fix.spread)} over several tasks, so that none straggles.`;
    case "split-hot-keys":
      return `Join ${hotRows(fix.hot, fix.hotSide)} by broadcast, so that no task straggles.`;
    case "split-null-keys":
      return "NULL keys match nothing and would crowd one task, so they skip the shuffle.";
    case "prune-columns":
      return `Join only the columns of ${nameOf(fix.side)} that are used.`;
    case "null-safe-equals":
      return "NULL keys match each other.";
    case "add-key-columns":
      return "Join on the whole key, so that rows are not multiplied.";
    case "not-exists":
      return "With NOT IN, one NULL in the subquery would empty the result.";
    case "set-conf":
      return whySet(fix.settings.map(({ key }) => key));
    default:
      return undefined;
  }
}

/** The same for SQL, where hot values have no definition of their own that could bear their date. */
export function datedWhyOf(fix: Fix, names?: SideNames): string | undefined {
  const why = whyOf(fix, names);
  const listsValues = (fix.id === "salt-hot-keys" || fix.id === "split-hot-keys") && fix.hot.lists.length > 0;
  return listsValues ? `${why} ${provenanceOf(fix.hot)}` : why;
}

const SETTING_PURPOSES: readonly (readonly [RegExp, string])[] = [
  [/skew/i, "Let AQE split the skewed partitions of joins."],
  [/adaptive\.enabled/, "Let AQE replan joins from their real sizes."],
  [/broadcast/i, "Decides which sides of joins Spark broadcasts."],
  [/partition/i, "Keep each partition of a join within a task's memory."],
];

const whySet = (keys: readonly string[]): string | undefined =>
  SETTING_PURPOSES.find(([pattern]) => keys.some((key) => pattern.test(key)))?.[1];
