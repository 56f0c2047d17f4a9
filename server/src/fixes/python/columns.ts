import { code, phrase } from "@joinlens/engine/base";
import {
  type Attribute,
  type Expr,
  isCall,
  operatorsOf,
  referencesOf,
  type Side,
  type VisibleColumn,
} from "@joinlens/engine/logical";
import type { Expression } from "../../python/syntax/nodes";
import { quotedName } from "../names";
import { refuse } from "../refusal";
import { isMethodCall, isPrimary, unwrapped } from "./chain";
import { conjunctsOf } from "./condition";
import type { Draft } from "./draft";
import type { JoinCall } from "./join-call";

/** A name that the code computes from something unknown is kept with a placeholder in it. */
export function requireSpeltOut(name: string): void {
  if (name.includes("${"))
    refuse(phrase`The fix must name the column ${code(name)}, whose name is not known until the job runs.`);
}

/** A name as `col` and `select` read it: a dot or a backtick in it must be quoted. */
function partText(name: string): string {
  requireSpeltOut(name);
  return /[.`]|^\*$/.test(name) ? quotedName(name) : name;
}

export const nameString = (draft: Draft, ...parts: readonly string[]): string =>
  draft.string(parts.map(partText).join("."));

export const sameName = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();

export const namesakesOf = (columns: readonly VisibleColumn[], { name, attribute }: VisibleColumn): VisibleColumn[] =>
  columns.filter((other) => sameName(other.name, name) && other.attribute.id !== attribute.id);

/** The name that `alias()` gave it. A table's own name is no sure qualifier: the code may read the table by a path. */
export function aliasOf(call: JoinCall, side: Side, { qualifier }: VisibleColumn): string | undefined {
  const alias = qualifier.at(-1);
  const isGiven = operatorsOf(call.join[side]).some(
    (plan) => plan.kind === "alias" && plan.of === "alias" && plan.name.at(-1) === alias,
  );
  return isGiven ? alias : undefined;
}

/** The two things that `a == b` or `a.eqNullSafe(b)` compares. */
function comparedIn(node: Expression): [Expression, Expression] | undefined {
  const inner = unwrapped(node);
  if (inner.kind === "binary" && inner.operator === "==") return [inner.left, inner.right];
  const [other] = isMethodCall(inner) && inner.callee.name.id === "eqNullSafe" ? inner.args : [];
  return other && other.kind !== "keyword" && isMethodCall(inner) ? [inner.callee.object, other] : undefined;
}

const withoutCoercion = (expr: Expr): Expr =>
  expr.kind === "cast" && expr.implicit ? withoutCoercion(expr.child) : expr;

/** How the join's own condition spells a column. */
export function spellingInCondition(call: JoinCall, attribute: Attribute): Expression | undefined {
  for (const { node, expr } of conjunctsOf(call)) {
    const operands = isCall(expr, "=") || isCall(expr, "<=>") ? expr.args.map(withoutCoercion) : [];
    const index = operands.findIndex((operand) => operand.kind === "attribute" && operand.id === attribute.id);
    const spelling = comparedIn(node)?.[index];
    if (spelling && isPrimary(spelling) && referencesOf(expr).length === 2) return spelling;
  }
  return undefined;
}

/** The config may not list every column, so any earlier join can have brought a second one of the name. */
const mayBeAmbiguous = (call: JoinCall, side: Side, column: VisibleColumn): boolean =>
  namesakesOf(call.written[side], column).length > 0 ||
  operatorsOf(call.join[side]).some(({ kind }) => kind === "join");

/** A column of one side, for a step on that side: a name in a string where that is enough. */
export function nameOrColumn(
  call: JoinCall,
  side: Side,
  column: VisibleColumn,
): { parts: string[] } | { column: string } {
  if (!mayBeAmbiguous(call, side, column)) return { parts: [column.name] };
  const namesakes = namesakesOf(call.written[side], column);
  const alias = aliasOf(call, side, column);
  if (alias && !namesakes.some(({ qualifier }) => qualifier.at(-1) === alias)) return { parts: [alias, column.name] };
  const spelling = spellingInCondition(call, column.attribute);
  if (spelling) return { column: call.textOf(spelling) };
  if (namesakes.length > 0)
    refuse(phrase`The ${side} side has several columns named ${code(column.name)}. Rename or drop one first.`);
  return { parts: [column.name] };
}

export function columnOf(call: JoinCall, side: Side, column: VisibleColumn): string {
  const spelling = nameOrColumn(call, side, column);
  return "parts" in spelling ? call.call("col", nameString(call, ...spelling.parts)) : spelling.column;
}
