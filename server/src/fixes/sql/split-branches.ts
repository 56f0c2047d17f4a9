import { phrase } from "@joinlens/engine/base";
import type { Fix } from "@joinlens/engine/fixes";
import { otherSide, SIDES, type Side } from "@joinlens/engine/logical";
import { refuse } from "../refusal";
import { appendConditions } from "./conditions";
import { dropsRight, pads, stableName, unbracketed } from "./from-clause";
import type { JoinPlace } from "./join-place";
import { requireFixedKey } from "./keys";
import { hotTest } from "./salt-expressions";
import { identifier } from "./spelling";
import { wrapTable } from "./wrap";

export type Split = Fix & { readonly id: "split-hot-keys" | "split-null-keys" };

/** One of the two joins whose union stands for the written one. */
export interface Branch {
  readonly keeps: { readonly [side in Side]?: string };
  readonly broadcast?: Side;
  /** A side that none of the branch's rows can match. */
  readonly empty?: Side;
}

export function branchesOf(place: JoinPlace, fix: Split): [Branch, Branch] {
  const { sql } = place.draft;
  if (fix.id === "split-null-keys") {
    const { side, keys } = fix;
    const { node } = place;
    if (!pads(node, place.side(otherSide(side))) && !(node.type === "left_anti" && side === "left"))
      refuse(phrase`Spark already drops this side's NULL keys before the shuffle.`);
    for (const key of keys) requireFixedKey(place, key);
    const columns = keys.map((key) => place.column(side, key[side]));
    const lacking = columns.map((key) => sql`${key} IS NULL`).join(sql` OR `);
    return [
      { keeps: { [side]: columns.map((key) => sql`${key} IS NOT NULL`).join(sql` AND `) } },
      { keeps: { [side]: keys.length > 1 ? `(${lacking})` : lacking }, empty: otherSide(side) },
    ];
  }
  const { hot, hotSide } = fix;
  requireFixedKey(place, hot.key);
  const test = (side: Side): string => hotTest(place.draft, hot, place.column(side, hot.key[side]), side === hotSide);
  const [left, right] = SIDES.map(test);
  return [
    // A NULL key is not `NOT IN` anything, and must stay with the rest.
    { keeps: { [hotSide]: sql`NOT coalesce(${test(hotSide)}, FALSE)` } },
    { keeps: { left, right }, broadcast: otherSide(hotSide) },
  ];
}

/** Writes a branch's filters into the join. Returns those that belong in a `WHERE` above it, and its hint. */
export function restrict(place: JoinPlace, { keeps, broadcast, empty }: Branch): { where: string[]; hint?: string } {
  const { draft, node } = place;
  const where: string[] = [];
  const on: string[] = [];
  const tableOf = (side: Side) => {
    const table = unbracketed(place.side(side));
    return table.kind === "primary" ? table : refuse(phrase`The ${side} side is itself a join. Make it a CTE first.`);
  };
  const wrap = (side: Side, tail: string): string =>
    wrapTable(draft, tableOf(side), { items: "*", tail, fallback: `${side}_side` });
  for (const side of SIDES) {
    const test = keeps[side];
    const isHidden = pads(node, place.side(side)) || (side === "right" && dropsRight(node));
    if (side === empty) wrap(side, draft.sql` LIMIT 0`);
    else if (test === undefined) continue;
    else if (!isHidden) where.push(test);
    else if (node.criteria?.kind === "on" && node.type !== "full_outer") on.push(test);
    else wrap(side, draft.sql` WHERE ${test}`);
  }
  if (empty && node.type === "full_outer" && node.criteria?.kind !== "natural")
    draft.replace(node.operator, empty === "right" ? draft.sql`LEFT JOIN` : draft.sql`RIGHT JOIN`);
  if (on.length > 0 && node.criteria?.kind === "on")
    appendConditions(draft, node.criteria.condition, node.operator.start, on);
  if (!broadcast) return { where };
  const name =
    stableName(draft, tableOf(broadcast)) ?? refuse(phrase`The ${broadcast} side needs an alias for its hint.`);
  return { where, hint: `BROADCAST(${identifier(name)})` };
}
