import type { Comprehension } from "../syntax/nodes";
import { dict, formOfItems, itemsOf, list } from "../values/collections";
import { type Context, sourceOf } from "../values/place";
import { Scope } from "../values/scope";
import { truthOf, type Value } from "../values/value";
import { assign } from "./assignment";
import type { Exit } from "./branches";
import { passOver, reach } from "./choices";
import { evaluate } from "./expressions";
import { iterate } from "./loops";

export function comprehend(node: Comprehension, outer: Context): Value {
  const at = { ...outer, scope: new Scope(outer.scope) };
  const made: Value[] = [];
  let open = false;
  let isSummary = false;
  const fromClause = (index: number): Exit => {
    const clause = node.clauses[index];
    if (!clause) return void made.push(reach(node.element, at));
    const { target } = clause;
    const source = evaluate(clause.source, at);
    if (!target) {
      open ||= truthOf(source) === undefined;
      return truthOf(source) === false ? undefined : fromClause(index + 1);
    }
    const { exact } = iterate({ at, node }, source, sourceOf(at, target), (item) => {
      assign(target, item, at);
      return fromClause(index + 1);
    });
    open ||= !exact;
    isSummary ||= !exact && (itemsOf(source).items.length === 0 || formOfItems(itemsOf(source)) !== undefined);
    return undefined;
  };
  fromClause(0);
  if (made.length === 0) passOver(node.element, at);
  const [only] = made;
  if (isSummary && made.length === 1 && only?.kind === "text") made[0] = { ...only, oneOfMany: true };
  if (node.makes !== "dict") return list(made, open, node.makes === "set" ? "set" : "list");
  return dict(
    made.map((pair) => itemsOf(pair).items as [Value, Value]).filter((pair) => pair.length === 2),
    open,
  );
}
