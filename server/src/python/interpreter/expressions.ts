import { concatMap } from "@joinlens/engine/base";
import type { Attribute, Binary, Call, Dictionary, Expression, Parenthesized, Subscript } from "../syntax/nodes";
import { dict, extend, itemsOf, keywordsOf, list, pairsOf } from "../values/collections";
import { Invocation, NO_KEYWORDS } from "../values/invocation";
import type { Context } from "../values/place";
import { NONE, unknown, type Value } from "../values/value";
import { assign } from "./assignment";
import { boundByComment } from "./binding-comments";
import { callMethod, callValue } from "./calls";
import { choose, shortCircuit } from "./choices";
import { comprehend } from "./comprehensions";
import { closureOf } from "./functions";
import { itemOf, sliceOf } from "./items";
import { attributeOf } from "./members";
import { readName } from "./names";
import { operate, operateOnOne } from "./operators";
import { evaluateStrings } from "./strings";

type Link = Attribute | Subscript | Call | Binary | Parenthesized;

/** The operand that a link of a chain works on. A method call works on its receiver. */
function baseOf(node: Expression): Expression | undefined {
  switch (node.kind) {
    case "call":
      return node.callee.kind === "attribute" ? node.callee.object : node.callee;
    case "attribute":
    case "subscript":
      return node.object;
    case "binary":
      return node.left;
    case "parenthesized":
      return node.value;
    default:
      return undefined;
  }
}

/** A chain is followed in a loop, so its length is no limit. */
export function evaluate(node: Expression, at: Context): Value {
  const links: Link[] = [];
  let head = node;
  for (let base = baseOf(head); base; base = baseOf(head)) {
    links.push(head as Link);
    head = base;
  }
  at.evaluation.steps += links.length + 1;
  let value = evaluateHead(head as Exclude<Expression, Link>, at);
  for (let link = links.pop(); link; link = links.pop()) value = follow(link, value, at);
  return value;
}

function follow(node: Link, base: Value, at: Context): Value {
  switch (node.kind) {
    case "parenthesized":
      return base;
    case "attribute":
      return boundByComment(attributeOf(base, node.name.id, { at, node }), node, at);
    case "subscript": {
      if (node.index.kind !== "slice")
        return boundByComment(itemOf(base, evaluate(node.index, at), { at, node }), node, at);
      const { lower, upper, step } = node.index;
      return sliceOf(base, ...[lower, upper, step].map((bound) => (bound ? evaluate(bound, at) : NONE)));
    }
    case "call": {
      const call = invocationOf(node, at);
      return node.callee.kind === "attribute" ? callMethod(base, node.callee.name.id, call) : callValue(base, call);
    }
    case "binary":
      if (node.operator === "and" || node.operator === "or") return shortCircuit(node, base, at);
      return operate(node.operator, base, evaluate(node.right, at), { at, node });
  }
}

function invocationOf(node: Call, at: Context): Invocation {
  const args: Value[] = [];
  let keywords: Map<string, Value> | undefined;
  let open: Invocation["open"] = "";
  for (const arg of node.args) {
    if (arg.kind === "keyword") keywords = (keywords ?? new Map()).set(arg.name.id, evaluate(arg.value, at));
    else if (arg.kind !== "starred") args.push(evaluate(arg, at));
    else if (arg.stars === "*") {
      const passed = itemsOf(evaluate(arg.value, at));
      for (const item of passed.items) args.push(item);
      if (passed.open) open = "*";
    } else {
      const passed = evaluate(arg.value, at);
      if (passed.kind === "dict") keywords = new Map([...(keywords ?? []), ...keywordsOf(passed)]);
      if (passed.kind !== "dict" || passed.open) open ||= "**";
    }
  }
  return new Invocation(at, node, args, keywords ?? NO_KEYWORDS, open, true);
}

function dictionaryOf({ entries }: Dictionary, at: Context): Value {
  let open = false;
  const pairs = entries.flatMap((entry): [Value, Value][] => {
    if (entry.kind === "pair") return [[evaluate(entry.key, at), evaluate(entry.value, at)]];
    const other = evaluate(entry, at);
    open ||= other.kind !== "dict" || other.open;
    return other.kind === "dict" ? pairsOf(other) : [];
  });
  return dict(pairs, open);
}

function evaluateHead(node: Exclude<Expression, Link>, at: Context): Value {
  switch (node.kind) {
    case "name":
      return boundByComment(readName(node, at), node, at);
    case "constant":
      return node;
    case "string":
      return evaluateStrings(node, at, evaluate);
    case "list":
    case "tuple":
    case "set": {
      let open = false;
      const items = concatMap(node.items, (item) => {
        if (item.kind !== "starred") return evaluate(item, at);
        const spread = itemsOf(evaluate(item.value, at));
        open ||= spread.open;
        return spread.items;
      });
      return list(items, open, node.kind);
    }
    case "dict":
      return dictionaryOf(node, at);
    case "pair":
      return list([evaluate(node.key, at), evaluate(node.value, at)]);
    case "starred":
      return evaluate(node.value, at);
    case "unary":
      return operateOnOne(node.operator, evaluate(node.operand, at), at.evaluation);
    case "conditional":
      return choose(node, at);
    case "comprehension":
      return comprehend(node, at);
    case "lambda":
      return closureOf(node, at);
    case "walrus": {
      const value = evaluate(node.value, at);
      assign(node.target, value, at);
      return value;
    }
    case "yield": {
      const value = node.value ? evaluate(node.value, at) : NONE;
      if (at.activation)
        extend(at.activation.yielded, itemsOf(node.from ? value : list([value])), at.evaluation.undoLog);
      return unknown("yield");
    }
    case "slice":
      return unknown("slice");
    case "other":
      for (const part of node.parts) evaluate(part, at);
      return unknown("value");
  }
}
