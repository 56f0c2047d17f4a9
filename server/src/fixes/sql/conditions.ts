import { code, phrase } from "@joinlens/engine/base";
import type { KeyPair } from "@joinlens/engine/detectors";
import type { VisibleColumn } from "@joinlens/engine/logical";
import type { SqlSite } from "../../sql/site";
import type { Call, Expression, Range, Select } from "../../sql/syntax/nodes";
import { descendantsOf, isCallOf, partsOf, ungrouped } from "../../sql/syntax/walk";
import { refuse } from "../context";
import type { Draft } from "./draft";
import { sameName } from "./from-clause";
import type { JoinPlace } from "./join-place";

/** The conditions in which a join's keys may be written, its own first. */
export function conditionsAt({ node, block }: SqlSite): Expression[] {
  if (node?.kind === "subquery")
    return node.query.body.kind === "select" && node.query.body.where ? [node.query.body.where] : [];
  const criteria = node?.kind === "join" || node?.kind === "merge" ? node.criteria : undefined;
  return [criteria?.kind === "on" ? criteria.condition : [], block?.select.where ?? []].flat();
}

function namesColumn(written: Expression | undefined, { name, qualifier }: VisibleColumn): boolean {
  const expression = written && ungrouped(written);
  if (expression?.kind !== "name" || !sameName(expression.parts.at(-1), name)) return false;
  return expression.parts.length === 1 || qualifier.length === 0 || sameName(expression.parts.at(-2), qualifier.at(-1));
}

/** Whether two expressions are the pair's columns, either way round. */
export const namesPair = ([a, b]: readonly (Expression | undefined)[], { left, right }: KeyPair): boolean =>
  (namesColumn(a, left) && namesColumn(b, right)) || (namesColumn(a, right) && namesColumn(b, left));

export const equates = (part: Expression, key: KeyPair): part is Call =>
  (isCallOf(part, "=") || isCallOf(part, "<=>")) && namesPair(part.args, key);

/** A fix that tests a key's value is right only while that column is the key, so Python must not choose it. */
export function requireFixedKey({ draft, node }: JoinPlace, key: KeyPair): void {
  const parts = conditionsAt(draft.site).flatMap((condition) => partsOf("and", condition));
  const written: Range | undefined =
    node.criteria?.kind === "using" ? node.criteria : parts.find((part) => equates(part, key));
  if (written && !draft.isLiteral(written))
    refuse(phrase`The key ${code(key.left.name)} comes from a Python value, and may be another column on another run.`);
}

/** A new `AND` gets its own line where the clause has one, and is indented like the other `AND`s. */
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
