import { phrase } from "@joinlens/engine/base";
import type { TextEdit } from "../../../documents/mapped-text";
import type { Block } from "../../../sql/site";
import type { Expression, Select, Subquery } from "../../../sql/syntax/nodes";
import { descendantsOf, isCallOf, unaliased, ungrouped } from "../../../sql/syntax/walk";
import { refuse } from "../../context";
import { appendToWhere } from "../conditions";
import type { Draft, Drafts } from "../draft";
import { dotted } from "../expressions";
import { qualifierOf, sameName, stableName, tablesOf } from "../from-clause";

/** A subquery that only lists and filters columns, so that one more condition can go into it. */
function plainSelect({ query }: Subquery, width: number): Select | undefined {
  const { body } = query;
  if (body.kind !== "select" || !body.keyword || !body.from || query.end !== body.end) return undefined;
  const isPlain = body.items.length === width && body.items.every((item) => unaliased(item).kind === "name");
  return isPlain && !body.grouping && !body.having && !body.qualify ? body : undefined;
}

/** A column of the outer query, spelled so that no table of the subquery can take it for its own. */
function outerColumn(draft: Draft, block: Block | undefined, inner: Select, value: Expression): string | undefined {
  if (value.kind !== "name") return undefined;
  const tables = tablesOf(block?.select.from);
  const only = block?.select.from?.kind === "primary" ? stableName(draft, block.select.from) : undefined;
  const qualifier = value.parts.length > 1 ? value.parts[0] : only;
  const isTable = (each: (typeof tables)[number]): boolean => sameName(qualifierOf(each), qualifier);
  if (!tables.some(isTable) || tablesOf(inner.from).some(isTable)) return undefined;
  return value.parts.length > 1 ? draft.textOf(value) : `${dotted(qualifier)}.${draft.textOf(value)}`;
}

/** Moves the comparison into the subquery's own `WHERE`, where nothing there can change its meaning. */
function writeInPlace(draft: Draft, subquery: Subquery, values: readonly Expression[]): boolean {
  const select = plainSelect(subquery, values.length);
  const outer = select ? values.map((value) => outerColumn(draft, draft.site.block, select, value)) : [undefined];
  const [first, last] = [select?.items[0], select?.items.at(-1)];
  if (!select || !first || !last || outer.includes(undefined)) return false;
  const own = select.from?.kind === "primary" ? stableName(draft, select.from) : undefined;
  const inner = select.items
    .map(unaliased)
    .map((item) =>
      item.kind === "name" && item.parts.length === 1 && own
        ? `${dotted(own)}.${draft.textOf(item)}`
        : draft.textOf(item),
    );
  draft.replace({ start: first.start, end: last.end }, "1");
  appendToWhere(
    draft,
    select,
    inner.map((column, index) => `${column} = ${outer[index]}`),
  );
  return true;
}

/** Wraps the subquery under new names, so that none of its own can capture an outer column. */
function writeAround(draft: Draft, { query }: Subquery, values: readonly Expression[]): void {
  const { sql } = draft;
  const alias = draft.unusedName("excluded");
  const columns = values.map((_, index) =>
    draft.unusedName(values.length > 1 ? `excluded_key${index + 1}` : "excluded_key"),
  );
  const operand = (value: Expression): string =>
    value.kind === "call" && value.operator ? `(${draft.textOf(value)})` : draft.textOf(value);
  const tests = values.map((value, index) => `${alias}.${columns[index]} = ${operand(value)}`);
  draft.insert(query.start, sql`SELECT 1 FROM (`);
  draft.insert(query.end, sql`) ${alias}(${columns.join(", ")}) WHERE ${tests.join(sql` AND `)}`);
}

export function notExists(drafts: Drafts): TextEdit[] {
  const draft = drafts.main;
  const { node, statement, block } = draft.site;
  if (node?.kind !== "subquery" || !node.value) refuse(phrase`There is no NOT IN here.`);
  if (statement.damaged) refuse(phrase`Part of this statement is unfinished or not understood.`);
  if (!block)
    refuse(phrase`Outside a query, the subquery has no name for the DataFrame's columns. Use a left_anti join.`);
  if (descendantsOf([node.value]).some(({ kind }) => kind === "subquery" || kind === "parameter"))
    refuse(phrase`The value before NOT IN holds a subquery or a parameter, which cannot move.`);
  const value = ungrouped(node.value);
  const values = isCallOf(value, "struct") ? value.args : [value];
  // Under `NOT (k IN …)` the `NOT` stays where it is.
  draft.replace({ start: node.start, end: node.keyword.end }, node.negated ? draft.sql`NOT EXISTS` : draft.sql`EXISTS`);
  if (!writeInPlace(draft, node, values)) writeAround(draft, node, values);
  return drafts.finish();
}
