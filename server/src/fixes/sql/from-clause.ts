import { code, hasHole, phrase } from "@joinlens/engine/base";
import type { VisibleColumn } from "@joinlens/engine/logical";
import { type Block, UNNAMED_SUBQUERY } from "../../sql/site";
import type { Expression, Join, Name, Primary, Relation } from "../../sql/syntax/nodes";
import { childrenOf, descendantsOf, isCallOf, type Node, organisingKeys, ungrouped } from "../../sql/syntax/walk";
import { refuse } from "../context";
import type { Draft } from "./draft";
import { dotted } from "./expressions";

export const sameName = (a: string | undefined, b: string | undefined): boolean =>
  a !== undefined && a.toLowerCase() === b?.toLowerCase();

/** Brackets around a join hide nothing, unless they have an alias. */
export function unbracketed(relation: Relation): Relation {
  const isPlain = relation.kind === "primary" && !relation.alias && !relation.sample;
  return isPlain && relation.source.kind === "nested" ? unbracketed(relation.source.relation) : relation;
}

/** The parts of a `FROM` clause whose names are in sight, inner ones first and from left to right. */
export function relationsIn(written: Relation | undefined): Relation[] {
  if (!written) return [];
  const relation = unbracketed(written);
  if (relation.kind === "join") return [...relationsIn(relation.left), ...relationsIn(relation.right), relation];
  return relation.kind === "lateral-view" ? [...relationsIn(relation.input), relation] : [relation];
}

export const tablesOf = (relation: Relation | undefined): Primary[] =>
  relationsIn(relation).filter((part) => part.kind === "primary");

export const joinsOf = (relation: Relation | undefined): Join[] =>
  relationsIn(relation).filter((part) => part.kind === "join");

export const holds = (outer: Node, inner: Pick<Node, "start" | "end">): boolean =>
  outer.start <= inner.start && inner.end <= outer.end;

/** `USING` and `NATURAL` make one column of each key, and put it first. */
export const mergesKeys = ({ criteria }: Join): boolean => criteria?.kind === "using" || criteria?.kind === "natural";

export const dropsRight = ({ type }: Join): boolean => type === "left_semi" || type === "left_anti";

/** Whether `join` puts NULLs in place of the rows of `part`, one of its inputs or something within them. */
export function pads({ type, left }: Join, part: Relation): boolean {
  return type === undefined || type === "full_outer" || type === (holds(left, part) ? "right_outer" : "left_outer");
}

const tableParts = ({ source }: Primary): readonly string[] =>
  source.kind === "table" && source.name.kind === "name" ? source.name.parts : [];

/** What qualifies a table's columns, whether or not the source spells that out. */
export const qualifierOf = (table: Primary): string | undefined => table.alias?.name ?? tableParts(table).at(-1);

/** The table's qualifier, if new code can rely on it: it is no path, and does not come from a placeholder. */
export function stableName(draft: Draft, table: Primary): string | undefined {
  const name = qualifierOf(table);
  if (name === undefined || hasHole(name) || (!table.alias && /[/.]/.test(name))) return undefined;
  const end = table.alias?.end ?? (table.source.kind === "table" ? table.source.name.end : table.end);
  return draft.isLiteral({ start: end - name.length, end }) &&
    !draft.isRendered({ start: end - Math.min(name.length, end - (table.alias ?? table).start), end })
    ? name
    : undefined;
}

/** What follows the table's qualifier in `parts`, if they start with one, as `t.k` and `db.t.k` do. */
export function afterQualifier(table: Primary, parts: readonly string[]): readonly string[] | undefined {
  const full = table.alias ? [table.alias.name] : tableParts(table);
  const index = parts.findIndex((part) => sameName(part, full.at(-1)));
  const fits =
    index >= 0 &&
    parts.slice(0, index).every((part, at) => at + full.length <= index || sameName(part, full.at(at - index - 1)));
  return fits && (index === 0 || !table.alias) ? parts.slice(index + 1) : undefined;
}

export function tableHolding(relation: Relation, { qualifier }: VisibleColumn): Primary | undefined {
  const tables = tablesOf(relation);
  if (unbracketed(relation).kind === "primary") return tables[0];
  const named = tables.filter((table) => sameName(qualifierOf(table), qualifier.at(-1)));
  return named.length === 1 ? named[0] : undefined;
}

/** How code can name a column of `relation`, so that it means none of the others `inSight`. */
export function spellColumn(
  draft: Draft,
  relation: Relation,
  column: VisibleColumn,
  inSight: readonly VisibleColumn[],
): string {
  const table = tableHolding(relation, column);
  const written = table ? stableName(draft, table) : column.qualifier.at(-1);
  const qualifier = written === undefined || written === UNNAMED_SUBQUERY || hasHole(written) ? undefined : written;
  if (qualifier === undefined && inSight.filter(({ name }) => sameName(name, column.name)).length > 1)
    refuse(phrase`Several tables have a column ${code(column.name)}. Give each table an alias first.`);
  return dotted(qualifier, column.name);
}

/** The expressions that read a `SELECT`'s tables, down to but not into its subqueries. */
export function expressionsOf({ select, query }: Block): Expression[] {
  const isClosed = (node: Node): boolean => node.kind === "query" || node.kind === "piped";
  const roots = [...childrenOf(select), ...(query ? organisingKeys(query) : [])];
  const isRelation = /^(?:query|piped|primary|join|lateral-view|pivot)$/;
  return descendantsOf(roots, (node) => !isClosed(node)).filter(
    (node): node is Expression => !isRelation.test(node.kind),
  );
}

/** The names that may be columns, which a lambda's own parameters are not. */
export function namesOf(block: Block): Name[] {
  const expressions = expressionsOf(block);
  const lambdas = expressions.filter((node) => node.kind === "lambda");
  const isParameter = (name: Name): boolean =>
    lambdas.some((lambda) => holds(lambda, name) && lambda.parameters.some((each) => sameName(each, name.parts[0])));
  return expressions.filter((node) => node.kind === "name").filter((name) => !isParameter(name));
}

/** Whether a column's name becomes that of a field, as in `struct(f.k)`. */
export const namesField = (block: Block, name: Name): boolean =>
  expressionsOf(block).some(
    (call) => (isCallOf(call, "struct") || isCallOf(call, "arrays_zip")) && call.args.map(ungrouped).includes(name),
  );

/** The name that an item of a select list gives its column, where it is a plain one. */
export function outputName(item: Expression): string | undefined {
  if (item.kind === "aliased") return item.names[0];
  return item.kind === "name" ? item.parts.at(-1) : undefined;
}

export const isOrdered = (query: Block["query"]): boolean =>
  Boolean(query?.orderBy ?? query?.sortBy ?? query?.distributeBy);

/** Whether a name in `ORDER BY` or the like means a column of the result, which hides those of the tables. */
export const readsResult = ({ select }: Block, name: Name): boolean =>
  name.start >= select.end &&
  name.parts.length === 1 &&
  select.items.some((item) => sameName(outputName(item), name.parts[0]));
