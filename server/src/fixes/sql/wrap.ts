import { code, phrase } from "@joinlens/engine/base";
import type { Primary } from "../../sql/syntax/nodes";
import { childrenOf, descendantsOf, organisingKeys } from "../../sql/syntax/walk";
import { refuse } from "../refusal";
import type { Draft } from "./draft";
import { afterQualifier, holds, qualifierOf, sameName, stableName } from "./from-clause";
import { identifier } from "./spelling";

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
