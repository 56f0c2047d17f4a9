import { phrase } from "@joinlens/engine/base";
import type { AddSalt } from "@joinlens/engine/fixes";
import { otherSide, type Side } from "@joinlens/engine/logical";
import type { TextEdit } from "../../../documents/mapped-text";
import type { Primary } from "../../../sql/syntax/nodes";
import { refuse } from "../../context";
import { saltColumnName } from "../../text";
import { appendConditions, appendToWhere, requireFixedKey } from "../conditions";
import type { Drafts } from "../draft";
import { dotted, hashedColumns, printSalt, starsOfSide } from "../expressions";
import { holds, joinsOf, mergesKeys, pads, unbracketed } from "../from-clause";
import { JoinPlace } from "../join-place";
import { excludeFrom, isOutput, starByTable, starCovers, starsOf } from "../stars";
import { wrapTable } from "../subqueries";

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

/** A lateral join salts a side of any shape, and adds no column to its tables. Spark plans it as a generator or a projection. */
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

/** A hash of named columns goes straight into `ON`, where it adds no column that `*` would show. */
export function salt(fix: AddSalt, drafts: Drafts): TextEdit[] {
  const place = new JoinPlace(drafts.main, fix.join);
  const { draft, node, written } = place;
  const { spread, hot } = fix;
  if (hot) requireFixedKey(place, hot.key);
  const name = saltColumnName(written, draft.statementText);
  const columns = hashedColumns(place, fix)?.map((column) => place.column(spread, column));
  const saltOn = (side: Side, stars = (): string => "*"): string =>
    printSalt(
      draft,
      fix,
      side,
      (column) => place.column(side, column),
      () => columns?.join(", ") ?? stars(),
    );
  const addColumn = (side: Side): SaltColumn => {
    const table = extensibleTable(place, side);
    if (table) return addToTable(place, side, table, saltOn(side), name);
    if (side !== spread)
      return addLateral(place, side, (alias) => draft.sql`${saltOn(side)} AS ${alias}(${name})`, name, "salts");
    const value = saltOn(side, () => starsOfSide(place, side));
    return addLateral(place, side, (alias) => draft.sql`(SELECT ${value} AS ${name}) ${alias}`, name, "salted");
  };
  const merged = mergesKeys(node);

  // Spark allows no star in a join's condition, and `USING` takes only columns.
  const spreading = merged || !columns ? addColumn(spread) : undefined;
  const copies = addColumn(otherSide(spread));
  hideFromStars(place, spreading ? [spreading, copies] : [copies], name, merged);

  const operands = [spreading?.code ?? saltOn(spread), copies.code];
  if (node.criteria?.kind === "using") draft.insert(node.criteria.names.at(-1)?.end ?? node.end, `, ${name}`);
  else if (!merged) addEquality(place, (spread === "left" ? operands : operands.toReversed()).join(" = "));
  return drafts.finish(drafts.datedComment(hot));
}
