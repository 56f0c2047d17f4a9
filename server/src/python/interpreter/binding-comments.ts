import { hasHole } from "@joinlens/engine/base";
import type { BindingComment } from "../syntax/comments";
import type { Expression, Statement } from "../syntax/nodes";
import type { SourceFile } from "../syntax/source-files";
import { descendantsOf } from "../syntax/walk";
import type { Evaluation } from "../values/evaluation";
import { type Context, sourceOf } from "../values/place";
import type { Scope } from "../values/scope";
import { once } from "../values/text";
import { isNone, isTracked, resolved, unknown, type Value } from "../values/value";
import type { Exit } from "./branches";
import { assign, bind } from "./statements";

const commentsOn = (at: Context): readonly BindingComment[] => at.file.bindingComments.get(at.statement) ?? [];

/** A comment on a name with holes holds for the whole file, since the table is often read far above its join. */
export function noteNameComments({ bindingComments }: SourceFile, { nameComments }: Evaluation): void {
  for (const comment of [...bindingComments.values()].flat())
    if (hasHole(comment.name) && !nameComments.has(comment.name)) nameComments.set(comment.name, comment);
}

/** From here on, the name has the comment's value wherever its own is not known. */
function remember(comment: BindingComment, at: Context): () => Value {
  if (hasHole(comment.name)) at.evaluation.nameComments.set(comment.name, comment);
  const bound = once(() => at.evaluation.libraries.valueOfComment(comment, at) ?? unknown(comment.name));
  at.scope.commentBindings = (at.scope.commentBindings ?? new Map()).set(comment.name, bound);
  return bound;
}

const isUnbound = (value: Value): boolean =>
  value.kind === "unknown" || isNone(value) || (value.kind === "native" && value.isPlaceholder === true);

/** The value that `node` reads, or what a comment says it is. */
export function boundByComment(value: Value, node: Expression, at: Context): Value {
  if (!at.file.hasBindingComments || !(isUnbound(value) || at.evaluation.unnamed.has(value))) return value;
  const isCall = node.kind === "call" && value.kind === "unknown";
  const name = isCall ? `${value.label}(…)` : sourceOf(at, node).replace(/\s/g, "");
  for (let scope: Scope | undefined = at.scope; scope; scope = scope.parent) {
    const bound = scope.commentBindings?.get(name) ?? scope.commentBindings?.get(name.replace(/^self\./, ""));
    if (bound) return bound();
  }
  return value;
}

export function bindParameterComments(at: Context): void {
  for (const comment of commentsOn(at)) {
    const bound = remember(comment, at);
    if (at.scope.variables.has(comment.name)) at.scope.variables.set(comment.name, bound());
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
    const bound = remember(comment, at);
    const target = targetOf(comment.name, statement, at);
    if (target) return { target, bound };
    const present = resolved(scope.find(comment.name));
    if (isTracked(present) || present?.kind === "unknown") bind(comment.name, bound(), at);
    return [];
  });
  const exit = execute(at);
  for (const { target, bound } of assigned) assign(target, bound(), at);
  return exit;
}
