import { code, phrase } from "@joinlens/engine/base";
import type { KeyPair } from "@joinlens/engine/detectors";
import { SIDES, type Side } from "@joinlens/engine/logical";
import type { Star } from "../../sql/syntax/nodes";
import { refuse } from "../context";
import { dotted, identifier } from "./expressions";
import {
  dropsRight,
  holds,
  joinsOf,
  namesField,
  namesOf,
  readsResult,
  sameName,
  stableName,
  tablesOf,
  unbracketed,
} from "./from-clause";
import type { JoinPlace } from "./join-place";
import { columnsOf, hasStarExcept, starCovers, starsOf } from "./stars";

/** One name of `USING`, as each side spells it. */
export type UsingKey = { readonly name: string } & { readonly [side in Side]: string };

function usingKey(place: JoinPlace, name: string, known: readonly KeyPair[]): UsingKey {
  const [left, right] = SIDES.map((side) => {
    const column = [...place.written[side], ...known.map((key) => key[side])].find((each) => sameName(each.name, name));
    const table = unbracketed(place.side(side));
    const qualifier = table.kind === "primary" ? stableName(place.draft, table) : column?.qualifier.at(-1);
    return dotted(
      qualifier ?? refuse(phrase`The ${side} side needs an alias, to name its ${code(name)} in an ON clause.`),
      name,
    );
  });
  return { name, left: left as string, right: right as string };
}

/** The one column that `USING` makes of a key. */
function merged({ draft, node }: JoinPlace, { left, right }: UsingKey): string {
  if (node.type === "full_outer") return draft.sql`coalesce(${left}, ${right})`;
  return node.type === "right_outer" ? right : left;
}

function mergedItem(place: JoinPlace, key: UsingKey): string {
  return merged(place, key) + (place.node.type === "full_outer" ? place.draft.sql` AS ${identifier(key.name)}` : "");
}

function starItems(place: JoinPlace, star: Star, keys: readonly UsingKey[]): string[] {
  const { draft, node, block } = place;
  const tables = (dropsRight(node) ? [node.left] : [node.left, node.right]).map(unbracketed);
  const names = tables.map((table) => (table.kind === "primary" ? stableName(draft, table) : undefined));
  if (hasStarExcept(place) && block.select.from === node && star.except.length === 0 && !names.includes(undefined)) {
    const list = keys.map(({ name }) => identifier(name)).join(", ");
    return [
      ...keys.map((key) => mergedItem(place, key)),
      ...names.map((name) => draft.sql`${dotted(name)}.* EXCEPT (${list})`),
    ];
  }
  const waiting = new Map(keys.map((key) => [key.name.toLowerCase(), key]));
  return columnsOf(place, star).map((column) => {
    const key = waiting.get(column.name.toLowerCase());
    waiting.delete(column.name.toLowerCase());
    return key ? mergedItem(place, key) : column.code;
  });
}

/** `USING` had put the keys first. */
function tableStarItems(place: JoinPlace, star: Star, keys: readonly UsingKey[]): string[] {
  const { draft, node, block } = place;
  const isPair = block.select.from === node && tablesOf(node).length === 2 && star.except.length === 0;
  if (!hasStarExcept(place) || !isPair) return columnsOf(place, star).map((column) => column.code);
  const list = keys.map(({ name }) => identifier(name)).join(", ");
  return [
    ...keys.map(({ name }) => dotted(...star.qualifier, name)),
    draft.sql`${draft.textOf(star)} EXCEPT (${list})`,
  ];
}

/** Turns `USING` into `ON`, and keeps the query's columns as they were. `condition` gives the new clause's parts. */
export function usingToOn(
  place: JoinPlace,
  known: readonly KeyPair[],
  condition: (keys: readonly UsingKey[]) => string[],
): void {
  const { draft, node, block } = place;
  const { criteria } = node;
  if (criteria?.kind !== "using") refuse(phrase`Write the join's keys in an ON or USING clause first.`);
  const keys = criteria.names.map(({ parts }) => usingKey(place, parts.join("."), known));
  const keyNamed = (name: string | undefined): UsingKey | undefined => keys.find((key) => sameName(key.name, name));
  const reuses = joinsOf(block.select.from).some(
    (later) =>
      later !== node &&
      holds(later, node) &&
      (later.criteria?.kind === "natural" ||
        holds(later.right, node) ||
        (later.criteria?.kind === "using" && later.criteria.names.some(({ parts }) => keyNamed(parts[0])))),
  );
  if (reuses) refuse(phrase`Another join of this query depends on the key that USING merges here.`);

  for (const name of namesOf(block)) {
    const key = name.parts.length === 1 ? keyNamed(name.parts[0]) : undefined;
    if (!key || holds(node, name) || readsResult(block, name) || dropsRight(node)) continue;
    const own = { ...key, name: name.parts.join() };
    const item = block.select.items.find((each) => holds(each, name));
    if (node.type === "full_outer" && item && item !== name && item.kind !== "aliased")
      refuse(phrase`A column of the result would get another name. Give each expression an alias first.`);
    if (node.type === "full_outer" && namesField(block, name))
      refuse(phrase`A field of a struct would get another name. Give it an alias first.`);
    draft.replace(name, item === name ? mergedItem(place, own) : merged(place, own));
  }
  for (const star of starsOf(place)) {
    if (star.qualifier.length === 0) draft.replace(star, starItems(place, star, keys).join(", "));
    else if (tablesOf(node).some((table) => starCovers(place, star, table)))
      draft.replace(star, tableStarItems(place, star, keys).join(", "));
  }
  draft.replace(criteria, draft.sql`ON ${condition(keys).join(draft.sql` AND `)}`);
}
