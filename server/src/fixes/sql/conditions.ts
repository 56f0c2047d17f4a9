import { phrase } from "@joinlens/engine/base";
import type { Expression, Range, Select } from "../../sql/syntax/nodes";
import { descendantsOf, isCallOf, partsOf } from "../../sql/syntax/walk";
import { refuse } from "../refusal";
import type { Draft } from "./draft";

/** Before a new `AND`: a line of its own where the clause has one, indented like the `AND`s that it has. */
function breakBefore(draft: Draft, condition: Expression, clause: number): string {
  const last = isCallOf(condition, "and") ? condition.args.at(-1) : undefined;
  const spansLines = last && draft.text.slice(condition.start, last.start).includes("\n");
  if (spansLines && draft.hasLines(condition.end)) return draft.lineBreak(last.start);
  return draft.startsLine(clause) && draft.hasLines(condition.end) ? draft.lineBreak(condition.start, 1) : " ";
}

/** Adds `AND part` to a condition. `clause` is where the clause that holds it starts. */
export function appendConditions(draft: Draft, condition: Expression, clause: number, parts: readonly string[]): void {
  if (partsOf("and", condition).some(({ kind }) => kind === "unknown"))
    refuse(phrase`A placeholder follows the condition, and may hold other clauses.`);
  const mayHoldOr = descendantsOf([condition], (node) => isCallOf(node, "and")).some(({ kind }) => kind === "hole");
  const isLoose = isCallOf(condition, "or") || mayHoldOr;
  if (isLoose) draft.insert(condition.start, "(");
  const gap = breakBefore(draft, condition, clause);
  draft.insert(condition.end, isLoose ? ")" : "", ...parts.map((part) => gap + draft.sql`AND ${part}`));
}

/** Where the word before a clause's expression starts. */
function keywordBefore({ text }: Draft, { start }: Range): number {
  return text.slice(0, start).trimEnd().length - "WHERE".length;
}

export function appendToWhere(draft: Draft, { where, from }: Select, parts: readonly string[]): void {
  if (parts.length === 0 || !from) return;
  if (where) appendConditions(draft, where, keywordBefore(draft, where), parts);
  else {
    const clause = draft.text.slice(0, from.start).trimEnd().length - "FROM".length;
    const gap = draft.startsLine(clause) ? draft.softBreak(clause) : " ";
    draft.insert(from.end, gap + draft.sql`WHERE ${parts.join(draft.sql` AND `)}`);
  }
}
