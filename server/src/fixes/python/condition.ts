import { code, hasHole, lineOf, phrase, sameName } from "@joinlens/engine/base";
import {
  type Attribute,
  type Expr,
  isCall,
  operatorsOf,
  referencesOf,
  type Side,
  splitAt,
  type VisibleColumn,
} from "@joinlens/engine/logical";
import type { PythonSite } from "../../python/site";
import type { Expression } from "../../python/syntax/nodes";
import { descendantsOf } from "../../python/syntax/walk";
import { refuse } from "../context";
import { quotedName } from "../text";
import { isMethodCall, isPrimary, unwrapped } from "./chain";
import type { Draft } from "./draft";
import type { JoinCall } from "./join-call";
import { indentAt, itemAdded, opensLine } from "./text";

/** One part of a join's condition: as it is spelt, with its brackets, and as it was understood. */
export interface Conjunct {
  readonly node: Expression;
  readonly expr: Expr;
}

const isAnd = (node: Expression): node is Expression & { kind: "binary" } =>
  node.kind === "binary" && node.operator === "&";

/** The operands of a run of `&`. */
function operandsOfAnd(node: Expression): Expression[] {
  const inner = unwrapped(node);
  return isAnd(inner) ? [...operandsOfAnd(inner.left), ...operandsOfAnd(inner.right)] : [node];
}

/** Where `on` is spelt out: in the call, or in an assignment just above that serves nothing else. */
export function spelledOn(call: JoinCall): Expression | undefined {
  const { on, around } = call;
  if (on?.kind !== "name") return on;
  const scope = around.ancestors.findLast(({ kind }) => kind === "function");
  const mentions = descendantsOf(scope ? [scope] : around.cells.flatMap((cell) => cell.statements)).filter(
    (node) => node.kind === "name" && node.id === on.id,
  );
  const assignment = around.block.find(
    (statement) => statement.kind === "assign" && statement.targets[0] === mentions[0],
  );
  return mentions.length === 2 && mentions[1] === on && assignment?.kind === "assign" ? assignment.value : on;
}

/** Pairs the condition's parts in the code with those in the plan. It is empty where they do not line up. */
export function conjunctsOf(call: JoinCall): Conjunct[] {
  const on = spelledOn(call);
  if (!on || call.written.using) return [];
  const nodes = (on.kind === "list" ? on.items : [on]).flatMap(operandsOfAnd);
  const exprs = splitAt("and", call.join.condition);
  const isSpeltOut = nodes.length === exprs.length && nodes.every(({ kind }) => kind !== "starred");
  return isSpeltOut ? nodes.map((node, index) => ({ node, expr: exprs[index] as Expr })) : [];
}

/** Whether `on` is a list. It must hold the same kind of thing at every run of the join. */
function isList(call: JoinCall): boolean {
  const sites = [call.site, ...(call.context.runs ?? []).map(({ site }) => site.syntax as PythonSite)];
  const [form, ...others] = new Set(sites.map((site) => site.on));
  if (!form || others.length > 0) {
    refuse(phrase`What \`on\` holds on ${lineOf(call.origin)} is not known, or differs from one run to the next.`);
  }
  return form === "names" || form === "conditions";
}

function addToList(call: JoinCall, on: Expression, items: readonly string[]): void {
  const spreads = isList(call);
  if (on.kind === "list" && on.items.length > 0) {
    for (const item of items) call.apply(itemAdded(call.source, on.items, item));
    return;
  }
  if (spreads && (on.kind === "comprehension" || (on.kind === "binary" && on.operator === "+"))) {
    call.insert(on.end, ` + [${items.join(", ")}]`);
    return;
  }
  const needsBrackets = spreads && !isPrimary(on);
  call.insert(on.start, `[${spreads ? "*" : ""}${needsBrackets ? "(" : ""}`);
  call.insert(on.end, `${needsBrackets ? ")" : ""}, ${items.join(", ")}]`);
}

/** Gives an `on` to a join that has none, and whose condition is a later filter. */
function addOn(call: JoinCall, on: string): void {
  const none = call.around.arguments.get("on");
  if (call.site.api === "crossJoin") call.replace(call.node.callee.name, "join");
  if (none) call.replace(none, on);
  else call.apply(itemAdded(call.source, call.node.args, `on=${on}`));
}

/** Adds keys to a join on column names, or to one with no `on`. */
export function addKeyNames(call: JoinCall, names: readonly string[]): void {
  const items = names.map((name) => call.string(name));
  if (call.on) addToList(call, call.on, items);
  else addOn(call, `[${items.join(", ")}]`);
}

/** Adds keys to a join on a condition. Each of `equalities` is a bare comparison. */
export function addEqualities(call: JoinCall, on: Expression, equalities: readonly string[]): void {
  if (isList(call)) addToList(call, on, equalities);
  else {
    const { source } = call;
    const bare = on.kind === "parenthesized" && isAnd(on.value) ? on.value : on;
    const needsBrackets = !isPrimary(bare) && !isAnd(bare);
    const lastOperator = isAnd(bare) ? source.lastIndexOf("&", bare.right.start) : -1;
    const space =
      lastOperator > bare.start && opensLine(source, lastOperator) ? `\n${indentAt(source, lastOperator)}` : " ";
    if (needsBrackets) call.insert(bare.start, "(");
    call.insert(
      bare.end,
      (needsBrackets ? ")" : "") + equalities.map((equality) => `${space}& (${equality})`).join(""),
    );
  }
}

/** A name that the code computes from something unknown is kept with a placeholder in it. */
export function requireSpeltOut(name: string): void {
  if (hasHole(name))
    refuse(phrase`The fix must name the column ${code(name)}, whose name is not known until the job runs.`);
}

/** A name as `col` and `select` read it: a dot or a backtick in it must be quoted. */
function partText(name: string): string {
  requireSpeltOut(name);
  return /[.`]|^\*$/.test(name) ? quotedName(name) : name;
}

export const nameString = (draft: Draft, ...parts: readonly string[]): string =>
  draft.string(parts.map(partText).join("."));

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
