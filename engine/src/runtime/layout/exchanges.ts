import { concatMap } from "../../base";
import { type BySide, bySide, keyPairs } from "../../cardinality";
import { type Expr, type Join, otherSide, outputOf, type Plan, SIDES, type Side } from "../../logical";
import { equiKeys, plannerBytes } from "../../optimizer";
import type { Choice } from "../../physical";
import type { World } from "../world";
import { isClusteredBy, type Layout, type Partitioning, placesIn, type Step } from "./layout";
import { shufflePartitions } from "./parallelism";

/** Spark's `coalesceBucketsInJoin.maxBucketRatio`. */
const MAX_BUCKET_RATIO = 4;

export interface SideExchange {
  readonly shuffled: boolean;
  /** The earlier step whose partitioning it keeps, or the `repartition` that stands in for the join's own shuffle. */
  readonly step?: Step;
}

/** How the sides of a shuffled join come to be partitioned alike. */
export interface Exchanges extends BySide<SideExchange> {
  readonly partitions: number;
  /** The places of the hashed keys among the join's, in hashing order. */
  readonly order: readonly number[];
}

/** One way to partition a side. `fresh` is by a shuffle directly beneath the join, which costs nothing to change. */
interface Offer {
  readonly count: number;
  readonly order: readonly number[];
  readonly fresh: boolean;
  /** The other side may be partitioned to match it. */
  readonly leads: boolean;
  readonly step?: Step;
}

/** A projection that only gives its input's columns new ids is none to Spark. */
function beneathRenames(plan: Plan): Plan {
  if (plan.kind !== "project") return plan;
  const inputs = outputOf(plan.child);
  const isSame =
    plan.columns.length === inputs.length &&
    plan.columns.every(
      ({ attribute, expr }, at) =>
        expr.kind === "attribute" && expr.id === inputs[at]?.id && attribute.name === expr.name,
    );
  return isSame ? beneathRenames(plan.child) : plan;
}

function offerOf(join: Join, side: Side, layout: Layout, { settings }: World): Offer {
  const keys = equiKeys(join)[side];
  const { partitioning } = layout;
  if (!partitioning || !isClusteredBy(layout, keys))
    return { count: shufflePartitions(settings), order: keys.map((_, at) => at), fresh: true, leads: true };
  const order = placesIn(partitioning, keys) as number[];
  const isWhole = new Set(order).size === keys.length && order.length === keys.length;
  const leads = order.length > 0 && (isWhole || !settings.get("spark.sql.requireAllClusterKeysForCoPartition"));
  const top = beneathRenames(join[side]);
  const fresh = top.kind === "repartition" && top.how !== "coalesce" && top.origin === partitioning.by.origin;
  return { count: partitioning.count, order, fresh, leads, step: partitioning.by };
}

function mergesBuckets({ left, right }: BySide<Offer>, { settings }: World): boolean {
  const ratio = Math.max(left.count, right.count) / Math.min(left.count, right.count);
  return (
    settings.get("spark.sql.bucketing.coalesceBucketsInJoin.enabled") &&
    [left, right].every(({ step, leads }) => step?.kind === "buckets" && leads) &&
    Number.isInteger(ratio) &&
    ratio <= MAX_BUCKET_RATIO
  );
}

/** Spark's `EnsureRequirements`, for a sort-merge or shuffled hash join. */
export function exchangesOf(join: Join, layouts: BySide<Layout>, world: World): Exchanges {
  const { settings, planning } = world;
  const offers = bySide((side) => offerOf(join, side, layouts[side], world));
  const kept = bySide((side): SideExchange => ({ shuffled: offers[side].fresh, step: offers[side].step }));
  const staysSingle = (side: Side): boolean =>
    offers[side].order.length === 0 &&
    (plannerBytes(join[side], planning).likely ?? 0n) <= settings.get("spark.sql.maxSinglePartitionBytes");
  if (SIDES.every(staysSingle)) return { ...kept, partitions: 1, order: [] };
  if (mergesBuckets(offers, world))
    return { ...kept, partitions: Math.min(offers.left.count, offers.right.count), order: offers.left.order };

  const leading = [offers.left, offers.right].filter(({ leads }) => leads);
  const settled = leading.filter(({ fresh }) => !fresh);
  const enough = leading.filter(({ count }) => count >= settings.get("spark.sql.shuffle.partitions"));
  const [best] = (settled.length > 0 ? settled : enough).toSorted((a, b) => b.count - a.count);
  const { count, order } = best ?? offerOf(join, "left", { tasks: undefined }, world);
  const exchanges = bySide((side): SideExchange => {
    const offer = offers[side];
    const fits = best && offer.count === count && String(offer.order) === String(order);
    return fits || offer.fresh ? kept[side] : { shuffled: true };
  });
  return { partitions: count, order, ...exchanges };
}

/** `order` over the keys as written, of which a `<=>` is one where Spark hashes two. */
export function writtenOrder(join: Join, order: readonly number[]): number[] {
  const pairOf = keyPairs(join).flatMap((pair, index) => (pair.nullSafe ? [index, index] : [index]));
  return [...new Set(order.map((place) => pairOf[place] as number))];
}

/** What a shuffled join leaves behind. */
export function shuffledPartitioning(
  join: Join,
  exchanges: Exchanges,
  layouts: BySide<Layout>,
): Partitioning | undefined {
  const { type, origin } = join;
  if (type === "full_outer") return undefined;
  const sides: readonly Side[] =
    type === "inner" || type === "cross" ? SIDES : [type === "right_outer" ? "right" : "left"];
  const earlier = bySide((side) => (exchanges[side].shuffled ? undefined : layouts[side].partitioning));
  const keys = exchanges.order.map((place, at) =>
    concatMap(sides, (side) => earlier[side]?.keys[at] ?? [equiKeys(join)[side][place] as Expr]),
  );
  return { keys, count: exchanges.partitions, by: { kind: "join", origin }, joins: [join] };
}

/** A broadcast join runs in the tasks of its streamed side. An inner one makes the built side's keys equal to that side's. */
export function streamedLayout(join: Join, { strategy, buildSide }: Choice, layouts: BySide<Layout>): Layout {
  if (!buildSide)
    return { tasks: layouts.left.tasks && layouts.right.tasks && layouts.left.tasks * layouts.right.tasks };
  const streamed = otherSide(buildSide);
  const input = layouts[streamed];
  const layout = input.shuffledRows ? { ...input, shuffledRows: undefined } : input;
  const { partitioning } = layout;
  const isInner = join.type === "inner" || join.type === "cross";
  if (strategy !== "BroadcastHashJoin")
    return isInner || join.type === `${streamed}_outer` || (streamed === "left" && !join.type.endsWith("outer"))
      ? layout
      : { tasks: layout.tasks };
  if (!partitioning || !isInner) return layout;
  const keys = equiKeys(join);
  const widened = partitioning.keys.map((equals) => {
    const [place] = placesIn({ ...partitioning, keys: [equals] }, keys[streamed]) ?? [];
    return place === undefined ? equals : [...equals, keys[buildSide][place] as Expr];
  });
  return { ...layout, partitioning: { ...partitioning, keys: widened } };
}
