import { code, phrase } from "@joinlens/engine/base";
import type { KeyPair } from "@joinlens/engine/detectors";
import type { Join, Side } from "@joinlens/engine/logical";
import type { Call, Expression, Range } from "../../sql/syntax/nodes";
import { descendantsOf, isCallOf, partsOf } from "../../sql/syntax/walk";
import { refuse } from "../refusal";
import { appendConditions, appendToWhere } from "./conditions";
import type { Draft } from "./draft";
import { mergesKeys, sameName } from "./from-clause";
import { JoinPlace } from "./join-place";
import { conditionsAt, equates, namesPair } from "./keys";
import { dotted, identifier } from "./spelling";
import { starsOf } from "./stars";
import { usingToOn } from "./using";

/** The `a = b` of `a = b OR (a IS NULL AND b IS NULL)`. */
function orBothNull(part: Expression, key: KeyPair): Call | undefined {
  const choices = partsOf("or", part);
  const bothNull = (choice: Expression): boolean => {
    const tests = partsOf("and", choice).map((test) => (isCallOf(test, "isnull") ? test.args[0] : undefined));
    return tests.length === 2 && namesPair(tests, key);
  };
  return choices.length === 2 && choices.some(bothNull) ? choices.find((choice) => equates(choice, key)) : undefined;
}

function nullSafeChange(draft: Draft, key: KeyPair): [Range, string] {
  const parts = descendantsOf(conditionsAt(draft.site), (node) => isCallOf(node, "and") || node.kind === "group");
  for (const part of parts.filter((node) => node.kind === "call").sort((a, b) => a.start - b.start)) {
    const equality = orBothNull(part, key);
    if (equality) return [part, equality.args.map((operand) => draft.textOf(operand)).join(" <=> ")];
    if (part.operator && equates(part, key)) return [part.operator, "<=>"];
  }
  return refuse(
    phrase`The comparison of ${code(key.left.name)} with ${code(key.right.name)} is not written in this join's condition.`,
  );
}

export function writeNullSafeEquals(draft: Draft, join: Join, keys: readonly KeyPair[]): void {
  const { node } = draft.site;
  if (node?.kind !== "join" || !mergesKeys(node)) {
    for (const key of keys) draft.replace(...nullSafeChange(draft, key));
    return;
  }
  const operator = (name: string): string => (keys.some((key) => sameName(key.left.name, name)) ? "<=>" : "=");
  usingToOn(new JoinPlace(draft, join), keys, (using) =>
    using.map(({ name, left, right }) => `${left} ${operator(name)} ${right}`),
  );
}

export function writeKeyColumns(draft: Draft, join: Join, keys: readonly KeyPair[]): void {
  const { node } = draft.site;
  if (node?.kind === "merge") {
    const spell = (key: KeyPair, side: Side): string => dotted(key[side].qualifier.at(-1), key[side].name);
    const parts = keys.map((key) => `${spell(key, "right")} = ${spell(key, "left")}`);
    appendConditions(draft, node.criteria.condition, node.criteria.start, parts);
    return;
  }
  const place = new JoinPlace(draft, join);
  const { criteria, operator, type } = place.node;
  const parts = keys.map((key) => `${place.column("left", key.left)} = ${place.column("right", key.right)}`);
  if (!criteria && (type === "inner" || type === "cross")) appendToWhere(draft, place.block.select, parts);
  else if (criteria?.kind === "on")
    appendConditions(
      draft,
      criteria.condition,
      draft.startsLine(criteria.start) ? criteria.start : operator.start,
      parts,
    );
  // A longer `USING` merges more columns, which only a star would show.
  else if (
    criteria?.kind === "using" &&
    keys.every(({ left, right }) => sameName(left.name, right.name)) &&
    starsOf(place).length === 0
  )
    draft.insert(criteria.names.at(-1)?.end ?? criteria.end, ...keys.map(({ left }) => `, ${identifier(left.name)}`));
  else usingToOn(place, keys, (using) => [...using.map(({ left, right }) => `${left} = ${right}`), ...parts]);
}
