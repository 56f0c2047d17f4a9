import { code, phrase } from "@joinlens/engine/base";
import type { PruneColumns } from "@joinlens/engine/fixes";
import { otherSide } from "@joinlens/engine/logical";
import type { TextEdit } from "../../../documents/mapped-text";
import type { Name, Primary } from "../../../sql/syntax/nodes";
import { descendantsOf, isCallOf } from "../../../sql/syntax/walk";
import { refuse } from "../../context";
import type { Drafts } from "../draft";
import { identifier } from "../expressions";
import {
  afterQualifier,
  expressionsOf,
  holds,
  joinsOf,
  namesOf,
  readsResult,
  sameName,
  tablesOf,
  unbracketed,
} from "../from-clause";
import { JoinPlace, requireNoLaterReads } from "../join-place";
import { starCovers, starsOf } from "../stars";
import { wrapTable } from "../subqueries";

function refuseUnplaced(name: string): never {
  refuse(
    phrase`The query does not say which table has ${code(name)}. Qualify it, or spell out what it stands for, first.`,
  );
}

/** The keys of each `USING` that the table takes part in. `own` are the columns that the query ties to it otherwise. */
function usingKeys({ block }: JoinPlace, table: Primary, own: readonly string[]): string[] {
  const joins = joinsOf(block.select.from).filter((join) => holds(join, table));
  const keys: string[] = [];
  for (const { criteria, left, right } of joins) {
    if (criteria?.kind === "natural") refuse(phrase`A NATURAL join compares columns that the query does not name.`);
    const names = criteria?.kind === "using" ? criteria.names.map(({ parts }) => parts[0] as string) : [];
    const isOperand = [left, right].some((operand) => unbracketed(operand) === table);
    const unplaced = names.find((name) => !isOperand && ![...own, ...keys].some((known) => sameName(known, name)));
    if (unplaced) refuseUnplaced(unplaced);
    keys.push(...names);
  }
  return keys;
}

/** The names in the query's expressions, with those of their subqueries, which may read its tables too. */
function namesAround({ block }: JoinPlace, table: Primary): Name[] {
  const nested = descendantsOf(expressionsOf(block).filter(({ kind }) => kind === "subquery"));
  const tableNames = new Set(
    nested.flatMap((node) => (node.kind === "primary" && node.source.kind === "table" ? node.source.name : [])),
  );
  const inner = nested.filter((node): node is Name => node.kind === "name" && !tableNames.has(node));
  return [...namesOf(block), ...inner].filter((name) => !holds(table, name));
}

/** The list of columns comes from the query alone, so it is right whatever columns the tables have. */
export function pruneColumns({ join, side, keep }: PruneColumns, drafts: Drafts): TextEdit[] {
  const place = new JoinPlace(drafts.main, join);
  requireNoLaterReads(place, drafts.context, false);
  const { block } = place;
  place.draft.requireAllBranches({ start: block.select.start, end: (block.query ?? block.select).end });
  const table = unbracketed(place.side(side));
  if (table.kind !== "primary") refuse(phrase`The ${side} side is itself a join. Make it a CTE first.`);
  if (starsOf(place).some((star) => starCovers(place, star, table)))
    refuse(phrase`The query selects ${code("*")}, which would lose the other columns.`);
  if (
    expressionsOf(block).some((part) => part.kind === "hole" || part.kind === "unknown" || isCallOf(part, "identifier"))
  )
    refuse(phrase`A placeholder in the query may name any column.`);
  const names = namesAround(place, table);
  const qualified = names.flatMap(({ parts }) => afterQualifier(table, parts)?.slice(0, 1) ?? []);
  const keys = usingKeys(place, table, qualified);
  const tables = [
    ...tablesOf(block.select.from),
    ...descendantsOf([block.select]).filter((node) => node.kind === "primary"),
  ];
  const isPlaced = (name: Name): boolean =>
    (name.parts.length > 1 && tables.some((each) => afterQualifier(each, name.parts))) ||
    keys.some((key) => sameName(key, name.parts[0])) ||
    readsResult(block, name);
  const unplaced = names.find((name) => !isPlaced(name));
  if (unplaced) refuseUnplaced(unplaced.parts.join("."));
  const wanted = [...keys, ...qualified];
  const lost = keep.find(
    ({ name }) =>
      place.written[otherSide(side)].every((other) => !sameName(other.name, name)) &&
      !wanted.some((other) => sameName(other, name)),
  );
  if (lost) refuseUnplaced(lost.name);
  const position = (name: string): number => place.written[side].findIndex((column) => sameName(column.name, name));
  const columns = new Map(
    wanted.toSorted((a, b) => position(a) - position(b)).map((name) => [name.toLowerCase(), identifier(name)]),
  );
  wrapTable(place.draft, table, { items: [...columns.values()].join(", "), fallback: `${side}_side` });
  return drafts.finish();
}
