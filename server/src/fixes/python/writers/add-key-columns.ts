import { code, phrase, sameName } from "@joinlens/engine/base";
import type { AddKeyColumns } from "@joinlens/engine/fixes";
import { operatorsOf, type Side, type VisibleColumn } from "@joinlens/engine/logical";
import type { TextEdit } from "../../../documents/mapped-text";
import type { FixContext } from "../../context";
import { refuse } from "../../context";
import { feedsOtherSide } from "../../later-uses";
import { isPlain } from "../chain";
import { addEqualities, addKeyNames, aliasOf, nameString, namesakesOf, spellingInCondition } from "../condition";
import { editsOfDrafts } from "../draft";
import { JoinCall } from "../join-call";

/** The variable through which the condition already reads the table that a column comes from. */
function ownerInCondition(call: JoinCall, side: Side, { attribute }: VisibleColumn): string | undefined {
  const tables = operatorsOf(call.join[side]).flatMap((plan) => (plan.kind === "scan" ? [plan.columns] : []));
  const neighbours = tables.find((columns) => columns.some(({ id }) => id === attribute.id)) ?? [];
  const spelling = neighbours.map((neighbour) => spellingInCondition(call, neighbour)).find(Boolean);
  return spelling && "object" in spelling && isPlain(spelling.object) ? call.textOf(spelling.object) : undefined;
}

/** A column of one side, as the join's condition can name it. */
function columnInCondition(call: JoinCall, side: Side, column: VisibleColumn): string {
  const { written, sides, join } = call;
  const all = [...written.left, ...written.right];
  const alias = aliasOf(call, side, column);
  if (alias && !namesakesOf(all, column).some(({ qualifier }) => qualifier.at(-1) === alias))
    return call.call("col", nameString(call, alias, column.name));
  const isSelfJoin = feedsOtherSide(join, "left") || feedsOtherSide(join, "right");
  const isOwn = isPlain(sides[side]) && namesakesOf(written[side], column).length === 0;
  const owner = isSelfJoin ? undefined : isOwn ? call.textOf(sides[side]) : ownerInCondition(call, side, column);
  if (owner) return `${owner}[${nameString(call, column.name)}]`;
  const runs = [written, ...(call.context.runs ?? []).flatMap((run) => run.join.written ?? [])];
  const isClosed = runs.every(({ left, right }) =>
    [...left, ...right].every(({ attribute }) => attribute.type.kind !== "rest"),
  );
  if (isClosed && namesakesOf(all, column).length === 0) return call.call("col", nameString(call, column.name));
  return refuse(
    phrase`${code(column.name)} of the ${side} side cannot be told from its namesake. Give both sides an alias() first.`,
  );
}

export function addKeyColumns(fix: AddKeyColumns, context: FixContext): TextEdit[] {
  const call = new JoinCall(fix.join, context);
  call.requirePlainJoin();
  const { written } = call;
  const on = call.requireOn();
  if (written.using) {
    const odd = fix.keys.find(
      ({ left, right }) =>
        !sameName(left.name, right.name) ||
        namesakesOf(written.left, left).length + namesakesOf(written.right, right).length > 0,
    );
    if (odd)
      refuse(
        phrase`${code(odd.left.name)} is not one column of that name on each side, so it cannot join a list of names.`,
      );
    addKeyNames(
      call,
      fix.keys.map(({ left }) => left.name),
    );
  } else {
    addEqualities(
      call,
      on,
      fix.keys.map(
        ({ left, right }) => `${columnInCondition(call, "left", left)} == ${columnInCondition(call, "right", right)}`,
      ),
    );
  }
  call.explainWith(fix);
  return editsOfDrafts([call]);
}
