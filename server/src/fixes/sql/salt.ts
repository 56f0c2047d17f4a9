import { phrase } from "@joinlens/engine/base";
import type { HotValues, Salting } from "@joinlens/engine/fixes";
import { otherSide, type Side, type VisibleColumn } from "@joinlens/engine/logical";
import type { Primary } from "../../sql/syntax/nodes";
import { saltColumnName } from "../names";
import { refuse } from "../refusal";
import { appendConditions, appendToWhere } from "./conditions";
import type { Draft } from "./draft";
import { holds, joinsOf, mergesKeys, pads, unbracketed } from "./from-clause";
import type { JoinPlace } from "./join-place";
import { requireFixedKey } from "./keys";
import { hashedColumns, starsOfSide } from "./salt-columns";
import { copyingSalt, hotTest, spreadingSalt } from "./salt-expressions";
import { dotted } from "./spelling";
import { excludeFrom, isOutput, starByTable, starCovers, starsOf } from "./stars";
import { wrapTable } from "./wrap";

export type SaltRequest = Salting & { readonly hot?: HotValues };

/** The salt of one side. `spell` writes its columns, and `hashed` gives the code that its spread rows hash. */
export function saltOf(
  draft: Draft,
  { spread, factor, hot }: SaltRequest,
  side: Side,
  spell: (column: VisibleColumn) => string,
  hashed: () => string,
): string {
  const test = hot && hotTest(draft, hot, spell(hot.key[side]), side === spread);
  return side === spread ? spreadingSalt(draft, factor, hashed(), test) : copyingSalt(draft, factor, test);
}

/** A salt that is a column of the `FROM` clause: of `table`, or else of a lateral step that has its own name. */
interface SaltColumn {
  readonly side: Side;
  readonly code: string;
  readonly table?: Primary;
}

function addToTable(place: JoinPlace, side: Side, table: Primary, salt: string, name: string): SaltColumn {
  const alias = wrapTable(place.draft, table, {
    items: place.draft.sql`*, ${salt} AS ${name}`,
    fallback: `${side}_side`,
  });
  return { side, code: dotted(alias, name), table };
}

/** For a side of any shape, and adds no column to its tables. Spark plans it as a generator or a projection. */
function addLateral(
  place: JoinPlace,
  side: Side,
  step: (alias: string) => string,
  name: string,
  wanted: string,
): SaltColumn {
  const { draft, node } = place;
  const relation = place.side(side);
  const alias = place.unusedName(wanted);
  const generator = draft.sql`CROSS JOIN LATERAL ${step(alias)}`;
  if (side === "right") {
    draft.insert(relation.start, "(");
    draft.insert(relation.end, ` ${generator})`);
  } else
    draft.insert(
      relation.end,
      draft.startsLine(node.operator.start) ? draft.softBreak(node.operator.start) : " ",
      generator,
    );
  return { side, code: `${alias}.${name}` };
}

/** The side's one table, if a column can be added to it that no star would have to leave out by name. */
function extensibleTable(place: JoinPlace, side: Side): Primary | undefined {
  const table = unbracketed(place.side(side));
  if (table.kind !== "primary") return undefined;
  const isCovered = starsOf(place).some(
    (star) => starCovers(place, star, table) && (star.qualifier.length > 0 || starByTable(place, star)),
  );
  return isCovered ? undefined : table;
}

function hideFromStars(place: JoinPlace, columns: readonly SaltColumn[], name: string, merged: boolean): void {
  for (const star of starsOf(place)) {
    const isPlain = star.qualifier.length === 0;
    const shown = columns.filter(({ side, table }) =>
      table ? starCovers(place, star, table) : isPlain && isOutput(place, place.side(side)),
    );
    if (shown.length === 0) continue;
    const byTable =
      shown.every(({ table }) => !table) && star.except.length === 0 ? starByTable(place, star) : undefined;
    if (byTable) place.draft.replace(star, byTable);
    else excludeFrom(place, star, merged || !isPlain ? [name] : shown.map((column) => column.code));
  }
}

function addEquality(place: JoinPlace, equality: string): void {
  const { draft, node, block } = place;
  const { criteria } = node;
  if (criteria?.kind === "on") {
    const clause = draft.startsLine(criteria.start) ? criteria.start : node.operator.start;
    appendConditions(draft, criteria.condition, clause, [equality]);
    return;
  }
  const isPadded = joinsOf(block.select.from).some(
    (later) => later !== node && holds(later, node) && pads(later, node),
  );
  if (criteria || isPadded || (node.type !== "inner" && node.type !== "cross"))
    refuse(phrase`The join has no ON clause that the salt could be added to.`);
  appendToWhere(draft, block.select, [equality]);
}

/** `salt` and `salt-hot-keys`. A hash of named columns goes straight into `ON`, where it adds no column that `*` would show. */
export function writeSalt(place: JoinPlace, request: SaltRequest): void {
  const { draft, node, written } = place;
  const { spread, hot } = request;
  if (hot) requireFixedKey(place, hot.key);
  const name = saltColumnName(written, draft.statementText);
  const columns = hashedColumns(place, request)?.map((column) => place.column(spread, column));
  const salt = (side: Side, stars = (): string => "*"): string =>
    saltOf(
      draft,
      request,
      side,
      (column) => place.column(side, column),
      () => columns?.join(", ") ?? stars(),
    );
  const addColumn = (side: Side): SaltColumn => {
    const table = extensibleTable(place, side);
    if (table) return addToTable(place, side, table, salt(side), name);
    if (side !== spread)
      return addLateral(place, side, (alias) => draft.sql`${salt(side)} AS ${alias}(${name})`, name, "salts");
    const value = salt(side, () => starsOfSide(place, side));
    return addLateral(place, side, (alias) => draft.sql`(SELECT ${value} AS ${name}) ${alias}`, name, "salted");
  };
  const merged = mergesKeys(node);

  // Spark allows no star in a join's condition, and `USING` takes only columns.
  const spreading = merged || !columns ? addColumn(spread) : undefined;
  const copies = addColumn(otherSide(spread));
  hideFromStars(place, spreading ? [spreading, copies] : [copies], name, merged);

  const operands = [spreading?.code ?? salt(spread), copies.code];
  if (node.criteria?.kind === "using") draft.insert(node.criteria.names.at(-1)?.end ?? node.end, `, ${name}`);
  else if (!merged) addEquality(place, (spread === "left" ? operands : operands.toReversed()).join(" = "));
}
