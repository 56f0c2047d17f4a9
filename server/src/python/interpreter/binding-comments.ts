import { build } from "@joinlens/engine/analyzer";
import type { BindingComment } from "../syntax/comments";
import type { Expression, Statement } from "../syntax/nodes";
import { descendantsOf } from "../syntax/walk";
import { type Context, originAt, sourceOf } from "../values/place";
import type { Scope } from "../values/scope";
import { once } from "../values/text";
import { resolved, type Value } from "../values/value";
import { assign, bind } from "./assignment";
import type { Exit } from "./branches";

const commentsOn = (at: Context): readonly BindingComment[] => at.file.bindingComments.get(at.statement) ?? [];

function tableOf({ name, table, span }: BindingComment, at: Context): Value {
  const { context, session } = at.evaluation;
  const key = table.startsWith("{") ? context.declareTable(name.replace(/^self\./, ""), table, span) : table;
  const { statement } = at;
  const node = "name" in statement ? statement.name : statement;
  const frame = build.read(session, key, key.includes("/") ? "path" : "catalog", {}, originAt({ at, node }));
  return { kind: "frame", frame };
}

/** From here on, the name is the table wherever its value is not known to be something else. */
function remember(comment: BindingComment, at: Context): () => Value {
  const table = once(() => tableOf(comment, at));
  at.scope.tables = (at.scope.tables ?? new Map()).set(comment.name, table);
  return table;
}

const isUntied = (value: Value): boolean =>
  value.kind === "unknown" ||
  (value.kind === "constant" && value.value === null) ||
  (value.kind === "frame" && value.frame.plan.kind === "opaque" && value.frame.inputs.length === 0);

/** The value that `node` reads, or the table that a comment says it is. */
export function boundByComment(value: Value, node: Expression, at: Context): Value {
  if (!at.file.hasBindingComments || !isUntied(value)) return value;
  const name = sourceOf(at, node).replace(/\s/g, "");
  for (let scope: Scope | undefined = at.scope; scope; scope = scope.parent) {
    const table = scope.tables?.get(name) ?? scope.tables?.get(name.replace(/^self\./, ""));
    if (table) return table();
  }
  return value;
}

export function bindParameterComments(at: Context): void {
  for (const comment of commentsOn(at)) {
    const table = remember(comment, at);
    if (at.scope.variables.has(comment.name)) at.scope.variables.set(comment.name, table());
  }
}

export function bindClassComments(at: Context): void {
  for (const comment of commentsOn(at)) remember(comment, at);
}

const spells = (node: Expression, name: string, at: Context): boolean =>
  [name, `self.${name}`].includes(sourceOf(at, node).replace(/\s/g, ""));

/** The target that gives the name a new value. `orders = orders.join(…)` reads it first, so the comment is about that. */
function targetOf(name: string, statement: Statement, at: Context): Expression | undefined {
  if (statement.kind !== "assign" || !statement.value) return undefined;
  const targets = statement.targets.flatMap((target) => ("items" in target ? target.items : target));
  const target = targets.find((one) => spells(one, name, at));
  if (!target) return undefined;
  const written = sourceOf(at, target);
  const nodes = descendantsOf([statement.value]);
  const members = new Set(
    nodes.flatMap((node) => (node.kind === "attribute" || node.kind === "keyword" ? node.name : [])),
  );
  const isRead = nodes.some(
    (node) => node.kind === target.kind && !members.has(node as never) && sourceOf(at, node) === written,
  );
  return isRead ? undefined : target;
}

export function withBindingComments(at: Context, execute: (at: Context) => Exit): Exit {
  const { statement, scope } = at;
  const comments = statement.kind === "function" || statement.kind === "class" ? [] : commentsOn(at);
  const assigned = comments.flatMap((comment) => {
    const table = remember(comment, at);
    const target = targetOf(comment.name, statement, at);
    if (target) return { target, table };
    const present = resolved(scope.find(comment.name));
    if (present?.kind === "frame" || present?.kind === "unknown") bind(comment.name, table(), at);
    return [];
  });
  const exit = execute(at);
  for (const { target, table } of assigned) assign(target, table(), at);
  return exit;
}
