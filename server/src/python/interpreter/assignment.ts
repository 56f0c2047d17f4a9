import type { Expression, Sequence } from "../syntax/nodes";
import { itemsOf, list, setEntry, someItem } from "../values/collections";
import { type Context, sourceOf } from "../values/place";
import { type Binding, numberOf, type Value } from "../values/value";
import { evaluate } from "./expressions";
import { membersOf, setAttribute } from "./members";

export function bind(name: string, value: Binding, at: Context): void {
  const scope = at.scope.redirected?.get(name) ?? at.scope;
  at.evaluation.undoLog.write(scope.variables, name, value);
}

/** An unknown value is called after the first variable that holds it, since that is what a comment can bind. */
function nameAfterTarget(value: Value, target: Expression, at: Context): void {
  if (value.kind !== "unknown" || value.named || value.pending || value.member) return;
  value.label = sourceOf(at, target);
  value.place = { at, node: target };
  value.named = true;
}

function unpack({ items: targets }: Sequence, value: Value, at: Context): void {
  const { items, open } = itemsOf(value);
  const star = targets.findIndex((target) => target.kind === "starred");
  const fits = !open && (star < 0 ? items.length === targets.length : items.length >= targets.length - 1);
  const extra = items.length - targets.length;
  for (const [index, target] of targets.entries()) {
    if (index === star) assign(target, fits ? list(items.slice(index, index + extra + 1)) : list([], true), at);
    else {
      const item = fits ? items[star >= 0 && index > star ? index + extra : index] : undefined;
      assign(target, item ?? someItem(value, "item"), at);
    }
  }
}

function setItem(container: Value, key: Value, value: Value, at: Context): void {
  const { undoLog } = at.evaluation;
  if (container.kind === "dict") setEntry(container, key, value, undoLog);
  else if (container.kind === "unknown" && key.kind === "text")
    undoLog.write(membersOf(container), `[${key.text}]`, value);
  else if (container.kind === "list") {
    const index = numberOf(key);
    if (index !== undefined && container.items.at(index)) container.items = container.items.with(index, value);
    container.open ||= index === undefined || container.createdAt < undoLog.conditionalSince;
  }
}

export function assign(target: Expression, value: Value, at: Context): void {
  switch (target.kind) {
    case "name":
      nameAfterTarget(value, target, at);
      bind(target.id, value, at);
      break;
    case "attribute":
      nameAfterTarget(value, target, at);
      setAttribute(evaluate(target.object, at), target.name.id, value, at);
      break;
    case "subscript": {
      const key = evaluate(target.index, at);
      if (key.kind === "text" && sourceOf(at, target.object) === "globals()")
        at.evaluation.undoLog.write(at.scope.module.variables, key.text, value);
      else setItem(evaluate(target.object, at), key, value, at);
      break;
    }
    case "list":
    case "tuple":
      unpack(target, value, at);
      break;
    case "starred":
    case "parenthesized":
      assign(target.value, value, at);
      break;
  }
}
