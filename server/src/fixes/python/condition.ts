import { lineOf, phrase } from "@joinlens/engine/base";
import { type Expr, splitAt } from "@joinlens/engine/logical";
import type { PythonSite } from "../../python/site";
import type { Expression } from "../../python/syntax/nodes";
import { descendantsOf } from "../../python/syntax/walk";
import { refuse } from "../refusal";
import { isPrimary, unwrapped } from "./chain";
import type { JoinCall } from "./join-call";
import { indentAt, opensLine } from "./lines";
import { itemAdded } from "./lists";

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

/** Nothing where the spelling hides how the condition is put together. */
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

/** For a join on column names, or with no `on`. */
export function addKeyNames(call: JoinCall, names: readonly string[]): void {
  const items = names.map((name) => call.string(name));
  if (call.on) addToList(call, call.on, items);
  else addOn(call, `[${items.join(", ")}]`);
}

/** For a join on a condition. Each of `equalities` is a bare comparison. */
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
