import { code, phrase } from "@joinlens/engine/base";
import type { Side } from "@joinlens/engine/logical";
import { spanOf } from "../../documents/mapping";
import type { Expression, Name, Primary, Relation } from "../../sql/syntax/nodes";
import { childrenOf, descendantsOf, isCallOf, nodesOf, organisingKeys } from "../../sql/syntax/walk";
import { refuse } from "../context";
import { unusedName } from "../text";
import type { Draft } from "./draft";
import { dotted, identifier } from "./expressions";
import {
  afterQualifier,
  expressionsOf,
  holds,
  joinsOf,
  mergesKeys,
  namesField,
  namesOf,
  outputName,
  qualifierOf,
  readsResult,
  relationsIn,
  sameName,
  stableName,
  tablesOf,
} from "./from-clause";
import type { JoinPlace } from "./join-place";
import { isOutput, isSpeltOut, starCovers, starsOf } from "./stars";

/** The qualified names outside a table that read it, each split into its qualifier's length and the rest. */
function readsOf({ site: { block, node } }: Draft, table: Primary): { depth: number; rest: readonly string[] }[] {
  const merged = node?.kind === "merge" ? [node.criteria.condition] : [];
  const roots = block ? [...childrenOf(block.select), ...(block.query ? organisingKeys(block.query) : [])] : merged;
  return descendantsOf(roots).flatMap((read) => {
    if ((read.kind !== "name" && read.kind !== "star") || holds(table, read)) return [];
    const parts = read.kind === "name" ? read.parts : [...read.qualifier, "*"];
    if (parts.some((part) => sameName(part, "_metadata"))) return { depth: 0, rest: ["_metadata"] };
    const rest = afterQualifier(table, parts);
    return rest?.length ? { depth: parts.length - rest.length, rest } : [];
  });
}

/** A new alias for a table that has no name to rely on. */
export function freshAlias(draft: Draft, table: Primary, wanted: string): string {
  if (table.alias || readsOf(draft, table).some(({ depth }) => depth > 0))
    refuse(
      phrase`The name of ${code(qualifierOf(table) ?? "a table")} comes from a placeholder. Give it a fixed alias first.`,
    );
  return draft.unusedName(wanted);
}

export interface Wrapping {
  /** What follows `SELECT`. */
  readonly items: string;
  /** What follows the table, with a space before it. */
  readonly tail?: string;
  /** The alias to give a table that has no name. */
  readonly fallback: string;
}

/** Turns a table into a subquery over it, under the same name, which it returns. */
export function wrapTable(draft: Draft, table: Primary, { items, tail = "", fallback }: Wrapping): string {
  const reads = readsOf(draft, table);
  if (reads.some(({ depth }) => depth === 0)) refuse(phrase`A subquery would hide the ${code("_metadata")} column.`);
  if (reads.some(({ depth }) => depth > 1))
    refuse(
      phrase`The query names columns of ${code(qualifierOf(table) ?? "")} with its database. Give it an alias first.`,
    );
  const name = stableName(draft, table) ?? freshAlias(draft, table, fallback);
  const as = table.alias && /^as\s/i.test(draft.text.slice(table.alias.start, table.alias.end)) ? draft.sql`AS ` : "";
  draft.insert(table.start, draft.sql`(SELECT ${items} FROM `);
  draft.insert(table.end, `${tail}) ${as}${identifier(name)}`);
  return name;
}

/** A column that the new subquery must select. */
export interface Export {
  /** The column as it is written inside the subquery. */
  readonly code: string;
  readonly name: string;
  readonly renamed: boolean;
  /** The side of the join that is being fixed, where that can be told. */
  readonly side: Side | undefined;
}

export const exportItem = ({ draft }: JoinPlace, { code, name, renamed }: Export): string =>
  renamed ? draft.sql`${code} AS ${identifier(name)}` : code;

const VARIABLE =
  /\b(?:DECLARE\s+(?:OR\s+REPLACE\s+)?(?:VAR(?:IABLE)?\s+)?|SET\s+VAR(?:IABLE)?\s+)(?:[\w`]+\.)*`?(\w+)/gi;

function checkMovable(place: JoinPlace, group: Relation): void {
  const { block, draft } = place;
  const tables = tablesOf(group);
  const hinted = block.select.comments?.flatMap(({ hints }) => hints.flatMap(({ parameters }) => parameters)) ?? [];
  if (starsOf(place).some((star) => !holds(group, star) && tables.some((table) => starCovers(place, star, table))))
    refuse(
      phrase`The joined tables must move into a subquery, which cannot keep the columns of ${code("*")} apart. List them first.`,
    );
  if (
    hinted.some(
      (name) => name.kind === "name" && tables.some((table) => afterQualifier(table, name.parts) !== undefined),
    )
  )
    refuse(phrase`The joined tables must move into a subquery, where this query's hints would not reach them.`);
  // A variable looks like a column, and would become one of the subquery's.
  const text = spanOf(draft.site.code, group.start, group.end)?.unit.text ?? draft.text;
  const variables = [...text.matchAll(VARIABLE)].map(([, name]) => name);
  const variable = namesOf(block).find(
    (read) => !holds(group, read) && variables.some((name) => sameName(name, read.parts.at(-1))),
  );
  if (variable)
    refuse(
      phrase`The joined tables must move into a subquery, which could take the variable ${code(variable.parts.join("."))} for a column.`,
    );
  const isOpaque = (node: Expression): boolean =>
    /^(subquery|hole|unknown)$/.test(node.kind) || isCallOf(node, "identifier");
  const others = relationsIn(block.select.from).filter((part) => !holds(group, part));
  if (
    expressionsOf(block).some((node) => !holds(group, node) && isOpaque(node)) ||
    others.some((part) =>
      part.kind === "primary" ? part.lateral : part.kind === "join" && part.criteria?.kind === "natural",
    )
  )
    refuse(
      phrase`The joined tables must move into a subquery, and it is not clear which of their columns the rest of the query reads.`,
    );
}

/** Whether a name with no qualifier is a column of the group, and of which side if that is certain. */
function bareOwner(place: JoinPlace, group: Relation, name: string): { side: Side | undefined } | undefined {
  const { block, node } = place;
  const has = (table: Primary): boolean =>
    block.tables.get(table)?.columns.some((column) => sameName(column.name, name)) === true;
  // Spark takes such a name only in HAVING and the like, where it means a column of the result.
  const owners = tablesOf(group).filter((table) => isOutput(place, table) && has(table));
  if (owners.length > 1 && !joinsOf(group).some(mergesKeys))
    refuse(phrase`Several tables have a column ${code(name)}. Qualify it first.`);
  if (place.written.using?.some((key) => sameName(key, name)))
    return { side: node.type === "full_outer" ? undefined : node.type === "right_outer" ? "right" : "left" };
  const owner = owners.find((table) => isSpeltOut(place, table));
  if (owner) return { side: holds(node.left, owner) ? "left" : "right" };
  const isListed =
    relationsIn(group).every((part) => part.kind !== "lateral-view") &&
    tablesOf(group).every((table) => isSpeltOut(place, table));
  if (isListed) return undefined;
  // An item cannot read its own alias, so there the name is a column's.
  const definitions = block.select.items.filter((item) => item.kind === "aliased" && sameName(outputName(item), name));
  const isReadAsColumn = namesOf(block).some(
    (read) => read.parts.length === 1 && sameName(read.parts[0], name) && definitions[0] && holds(definitions[0], read),
  );
  const mayBeAlias = definitions.length > 0 && !isReadAsColumn;
  if (mayBeAlias || relationsIn(block.select.from).some((part) => !holds(group, part)))
    refuse(phrase`Only the config tells which table has the column ${code(name)}. Qualify it first.`);
  return { side: undefined };
}

/**
 * Prepares to turn a part of the `FROM` clause into a subquery named `alias`. It rewrites what the rest of the query
 * reads of that part, and returns the columns for the subquery to select.
 */
export function regroup(place: JoinPlace, group: Relation, alias: string): Export[] {
  const { draft, block, node } = place;
  checkMovable(place, group);
  const laterKeys = joinsOf(block.select.from).flatMap((join) =>
    !holds(group, join) && holds(join, group) && join.criteria?.kind === "using" ? join.criteria.names : [],
  );
  const outside = [...laterKeys, ...namesOf(block)].filter((name) => !holds(group, name) && !readsResult(block, name));
  const tableOf = ({ parts }: Name) =>
    tablesOf(block.select.from).find((table) => afterQualifier(table, parts)?.length);
  const merges = joinsOf(group).some(mergesKeys);
  const exports = new Map<string, Export>();

  const everyTable = nodesOf(draft.site.statement).filter((each) => each.kind === "primary");
  const readsOuterQuery = ({ parts }: Name): boolean =>
    everyTable.some((table) => !holds(block.select, table) && afterQualifier(table, parts)?.length);

  for (const {
    parts: [name = ""],
  } of outside.filter((each) => !tableOf(each) && !readsOuterQuery(each))) {
    const owner = bareOwner(place, group, name);
    if (owner) exports.set(name.toLowerCase(), { code: identifier(name), name, renamed: false, ...owner });
  }
  for (const read of outside.toSorted((a, b) => a.start - b.start)) {
    const table = tableOf(read);
    if (!table || !holds(group, table)) continue;
    const [column = "", ...fields] = afterQualifier(table, read.parts) ?? [];
    const spelled = dotted(...read.parts.slice(0, read.parts.length - fields.length));
    const isTaken = (name: string): boolean => [...exports.values()].some((other) => sameName(other.name, name));
    const name = isTaken(column) ? unusedName(place.unusedName(`${qualifierOf(table)}_${column}`), isTaken) : column;
    const side = holds(node.left, table) ? "left" : "right";
    // Unless a join merges columns, a name that is also read bare can belong to only one table.
    const key = (!merges && exports.has(column.toLowerCase()) ? column : spelled).toLowerCase();
    const entry = exports.get(key) ?? { code: spelled, name, renamed: name !== column, side };
    exports.set(key, entry);

    const item = block.select.items.find((each) => holds(each, read));
    const losesName =
      entry.renamed && item !== undefined && item.kind !== "aliased" && !(item === read && fields.length > 0);
    if (losesName && item !== read)
      refuse(phrase`A column of the result would get another name. Give each expression an alias first.`);
    if (entry.renamed && fields.length === 0 && namesField(block, read))
      refuse(phrase`A field of a struct would get another name. Give it an alias first.`);
    draft.replace(read, dotted(alias, entry.name, ...fields), losesName ? draft.sql` AS ${identifier(column)}` : "");
  }
  return exports.size > 0
    ? [...exports.values()]
    : [{ code: "1", name: place.unusedName("one"), renamed: true, side: undefined }];
}
