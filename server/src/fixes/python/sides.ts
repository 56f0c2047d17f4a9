import { code, phrase } from "@joinlens/engine/base";
import { otherSide, type Side } from "@joinlens/engine/logical";
import type { Expression } from "../../python/syntax/nodes";
import { descendantsOf } from "../../python/syntax/walk";
import { feedsOtherSide } from "../lineage";
import { refuse } from "../refusal";
import { isPlain } from "./chain";
import type { JoinCall } from "./join-call";
import { indentAt, opensLine } from "./lines";

/** These list a side's columns, and must not come to list a salt. */
const SCHEMA = /^(columns|schema|dtypes)$/;

/**
 * Where a self-join's condition says `df.k` of a side that also feeds the other one. Spark Connect can tell which is
 * meant only while `df` itself is the side, so these must follow the side to any new variable.
 */
export function selfJoinMentions(call: JoinCall, side: Side): Expression[] {
  const { on, sides, written, join } = call;
  const name = call.textOf(sides[side]);
  if (
    !on ||
    written.using ||
    !isPlain(sides[side]) ||
    name === call.textOf(sides[otherSide(side)]) ||
    !feedsOtherSide(join, side)
  )
    return [];
  return descendantsOf([on]).flatMap((node) => {
    const readsColumn = node.kind === "subscript" || (node.kind === "attribute" && !SCHEMA.test(node.name.id));
    return readsColumn && call.textOf(node.object) === name ? node.object : [];
  });
}

/** Gives a changed side a variable, and joins that instead. */
export function replaceSide(call: JoinCall, side: Side, prefix: string, changed: string): void {
  const mentions = selfJoinMentions(call, side);
  if (mentions.length > 0 && !call.canHoist) {
    refuse(
      phrase`The condition of this self-join names ${code(call.textOf(call.sides[side]))}. Give both sides an alias() first.`,
    );
  }
  const name = call.define(call.variable(prefix, side), changed);
  for (const node of [call.sides[side], ...mentions]) call.replace(node, name);
}

/** An expression as the right-hand side of an assignment. */
function standalone(call: JoinCall, node: Expression): string {
  const text = call.textOf(node);
  if (!text.includes("\n")) return text;
  const margin = indentAt(call.source, node.start);
  const spansLinesInString = descendantsOf([node]).some(
    (part) => part.kind === "literal" && call.textOf(part).includes("\n"),
  );
  if (node.kind === "parenthesized" || node.kind === "list")
    return spansLinesInString ? text : text.replaceAll(`\n${margin}`, `\n${call.indent}`);
  if (!/[^\\]\n/.test(text)) return text;
  return `(\n${opensLine(call.source, node.start) ? margin : call.indent + call.style.indent}${text}\n${call.indent})`;
}

/** Moves an expression into a variable, so that other code can use it too. */
export function shared(call: JoinCall, node: Expression, wanted: string): string {
  const name = call.define(wanted, standalone(call, node));
  call.move(node, name);
  return name;
}

/** Moves a side into a variable. Nothing where a call that runs before it could change what it means. */
export function hoistSide(call: JoinCall, side: Side, wanted: string): string | undefined {
  const moved = call.changes.some(({ start }) => start === call.sides.left.start);
  return call.canHoist && call.comesFirst(side, moved) ? shared(call, call.sides[side], wanted) : undefined;
}
