import { code, phrase } from "@joinlens/engine/base";
import type { KeyPair } from "@joinlens/engine/detectors";
import type { NullSafeEquals } from "@joinlens/engine/fixes";
import type { TextEdit } from "../../../documents/mapped-text";
import type { Call, Expression, Range } from "../../../sql/syntax/nodes";
import { descendantsOf, isCallOf, partsOf } from "../../../sql/syntax/walk";
import { refuse } from "../../context";
import { conditionsAt, equates, namesPair } from "../conditions";
import type { Draft, Drafts } from "../draft";
import { mergesKeys, sameName } from "../from-clause";
import { JoinPlace } from "../join-place";
import { usingToOn } from "../using";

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

export function nullSafeEquals({ join, keys }: NullSafeEquals, drafts: Drafts): TextEdit[] {
  const draft = drafts.main;
  const { node } = draft.site;
  if (node?.kind === "join" && mergesKeys(node)) {
    const operator = (name: string): string => (keys.some((key) => sameName(key.left.name, name)) ? "<=>" : "=");
    usingToOn(new JoinPlace(draft, join), keys, (using) =>
      using.map(({ name, left, right }) => `${left} ${operator(name)} ${right}`),
    );
  } else for (const key of keys) draft.replace(...nullSafeChange(draft, key));
  return drafts.finish();
}
