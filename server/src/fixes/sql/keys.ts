import { code, phrase } from "@joinlens/engine/base";
import type { KeyPair } from "@joinlens/engine/detectors";
import type { VisibleColumn } from "@joinlens/engine/logical";
import type { SqlSite } from "../../sql/site";
import type { Call, Expression, Range } from "../../sql/syntax/nodes";
import { isCallOf, partsOf, ungrouped } from "../../sql/syntax/walk";
import { refuse } from "../refusal";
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
