import { code, phrase, sameName } from "@joinlens/engine/base";
import type { PruneColumns } from "@joinlens/engine/fixes";
import { type Join, operatorsOf, otherSide, type Plan } from "@joinlens/engine/logical";
import type { TextEdit } from "../../../documents/mapped-text";
import type { FixContext } from "../../context";
import { refuse } from "../../context";
import { isReadInOtherBranch, laterReads, runsOf } from "../../later-uses";
import { addStepTo, isMethodCall } from "../chain";
import { requireSpeltOut } from "../condition";
import { editsOfDrafts } from "../draft";
import { requireAllUsesSeen } from "../escapes";
import { JoinCall, replaceSide, selfJoinMentions } from "../join-call";

export function pruneColumns(fix: PruneColumns, context: FixContext): TextEdit[] {
  const call = new JoinCall(fix.join, context);
  call.requirePlainJoin();
  const { side, keep, unused } = fix;
  requireAllUsesSeen(call, context);
  if (runsOf(call.join, context).some(({ join, program }) => isReadInOtherBranch(join, program)))
    refuse(phrase`The code branches after the join, and each branch may need other columns.`);
  const isOthers = (join: Join, owner: Plan): boolean =>
    operatorsOf(join[otherSide(side)]).some(({ origin }) => origin === owner.origin);
  const read = laterReads(call.join, context).find(
    ({ owner, parts, join }) =>
      owner && !isOthers(join, owner) && !keep.some(({ name }) => sameName(name, parts[0] as string)),
  );
  if (read) refuse(phrase`Later code names ${code(read.parts.join("."))}, which would be gone.`);
  // Only the config says which side has a column. Unlike `select`, `drop` is right if a column comes from the other.
  for (const { name } of unused) requireSpeltOut(name);
  const node = call.sides[side];
  const step = `drop(${[...new Set(unused.map(({ name }) => call.string(name)))].join(", ")})`;
  const callee = node.kind === "call" && (isMethodCall(node) ? node.callee.name : node.callee);
  const [inner] = callee && callee.kind === "name" && callee.id === "broadcast" ? node.args : [];
  if (inner && inner.kind !== "keyword") addStepTo(call, inner, step);
  else if (selfJoinMentions(call, side).length > 0) replaceSide(call, side, "narrow", `${call.textOf(node)}.${step}`);
  else call.addStep(side, step);
  call.explainWith(fix);
  return editsOfDrafts([call]);
}
