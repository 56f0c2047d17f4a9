import { phrase } from "@joinlens/engine/base";
import type { RepairSalt } from "@joinlens/engine/fixes";
import { referencesOf, SIDES, type Side, splitAt, type VisibleColumn } from "@joinlens/engine/logical";
import type { TextEdit } from "../../../documents/mapped-text";
import type { Primary, Range } from "../../../sql/syntax/nodes";
import { unaliased } from "../../../sql/syntax/walk";
import { refuse } from "../../context";
import type { Drafts } from "../draft";
import { hashedColumns, identifier, printSalt, starsOfSide } from "../expressions";
import { holds, joinsOf, pads, tableHolding, tablesOf } from "../from-clause";
import { JoinPlace } from "../join-place";
import {
  type Copier,
  copierRange,
  type Definition,
  lateralJoinOf,
  saltDefinitions,
  spellIn,
} from "../salt-definitions";
import { wrapTable } from "../subqueries";

/** Computes the salt in the select list, in place of the part of `FROM` that copied the rows. */
function moveToItem(place: JoinPlace, { draft, select, name, item }: Definition, copier: Copier, salt: string): void {
  const named = draft.sql`${salt} AS ${identifier(name)}`;
  const last = select.items.at(-1);
  if (!last || select === place.block.select || (!item && last.kind !== "star"))
    refuse(phrase`The rows are copied in the same query as the join. Move that step into a CTE first.`);
  draft.remove(copierRange(copier));
  if (item) draft.replace(item, named);
  else draft.insert(last.end, `, ${named}`);
}

/** The change that makes a part of `FROM` give the right salts, where it can stay. */
function mendedCopier(
  { draft, name }: Definition,
  copier: Copier,
  fix: RepairSalt,
  salt: string,
): [Range, string] | undefined {
  if (copier.kind === "lateral-view") return [copier.generator, salt];
  const { source, lateral } = copier.right;
  if (lateral && source.kind === "function") return [source, salt];
  if (fix.hot) return undefined;
  if (source.kind === "derived") return [source, draft.sql`(SELECT ${salt} AS ${identifier(name)})`];
  if (source.kind !== "function") return undefined;
  return [source, source.call.name === "range" ? draft.sql`range(${fix.factor})` : salt];
}

function redefine(place: JoinPlace, definition: Definition, fix: RepairSalt, side: Side): void {
  const { draft, copier, item, select } = definition;
  const isLateral = lateralJoinOf(place, select) !== undefined;
  const spell = (column: VisibleColumn): string =>
    select === place.block.select || isLateral ? place.column(side, column) : spellIn(definition, column);
  const salt = printSalt(
    draft,
    fix,
    side,
    spell,
    () => hashedColumns(place, fix)?.map(spell).join(", ") ?? (isLateral ? starsOfSide(place, side) : "*"),
  );
  const mended = copier && side !== fix.spread ? mendedCopier(definition, copier, fix, salt) : undefined;
  if (mended) draft.replace(...mended);
  else if (copier) moveToItem(place, definition, copier, salt);
  else if (item) draft.replace(unaliased(item), salt);
}

/** The table of a side that can compute its salt. An outer join must not turn that into NULL. */
function saltHolder(place: JoinPlace, side: Side, reads: readonly VisibleColumn[]): Primary {
  const relation = place.side(side);
  const isPadded = (table: Primary): boolean =>
    joinsOf(relation).some((join) => holds(join, table) && pads(join, table));
  const able = tablesOf(relation).filter(
    (table) => !table.lateral && !isPadded(table) && reads.every((column) => tableHolding(relation, column) === table),
  );
  // In another table than the key's, all the hot rows could be alike.
  const keys = referencesOf(...splitAt("and", place.join.condition));
  const holdsKey = (table: Primary): boolean =>
    place.block.tables.get(table)?.columns.some(({ attribute }) => keys.some(({ id }) => id === attribute.id)) === true;
  const holder = able.find(holdsKey) ?? able[0];
  return (
    holder ?? refuse(phrase`The salt needs columns of several tables on the ${side} side. Make that side a CTE first.`)
  );
}

export function repairSalt(fix: RepairSalt, drafts: Drafts): TextEdit[] {
  const definitions = saltDefinitions(fix, drafts);
  const place = new JoinPlace(drafts.main, fix.join);
  const { salt, spread, hot } = fix;
  if (
    definitions.left &&
    definitions.left.select === definitions.right?.select &&
    definitions.left.item === definitions.right.item
  )
    refuse(phrase`Both sides take their salt from the same step, and they need different ones.`);
  for (const side of SIDES) {
    const definition = definitions[side];
    if (definition) redefine(place, definition, fix, side);
    else {
      const columns = side === spread ? hashedColumns(place, fix) : undefined;
      const holder = saltHolder(place, side, [...(columns ?? []), ...(hot ? [hot.key[side]] : [])]);
      const spell = (column: VisibleColumn): string => place.column(side, column);
      const value = printSalt(place.draft, fix, side, spell, () => columns?.map(spell).join(", ") ?? "*");
      const items = place.draft.sql`*, ${value} AS ${identifier(salt[side].name)}`;
      wrapTable(place.draft, holder, { items, fallback: `${side}_side` });
    }
  }
  return drafts.finish();
}
