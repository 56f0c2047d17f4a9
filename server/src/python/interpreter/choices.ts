import type { Binary, Conditional, Expression } from "../syntax/nodes";
import type { Context } from "../values/place";
import { isSymbolic, truthOf, unknown, type Value } from "../values/value";
import { decide, exploreAll } from "./branches";
import { evaluate } from "./expressions";
import { mergeValues } from "./merge";
import { skip } from "./unreached";

export function passOver(node: Expression, at: Context): void {
  if (node.kind === "call" || node.kind === "parenthesized" || node.kind === "conditional")
    skip([node], at, (later) => evaluate(node, later));
}

export function reach(node: Expression, at: Context): Value {
  at.evaluation.reached.add(node);
  return evaluate(node, at);
}

/** `and` and `or`. */
export function shortCircuit(node: Binary, left: Value, at: Context): Value {
  const truth = truthOf(left);
  const stopsAt = node.operator === "or";
  if (truth === stopsAt) {
    passOver(node.right, at);
    return left;
  }
  const right = reach(node.right, at);
  if (truth !== undefined) return right;
  if (right.kind === "constant" || right.kind === "unknown") {
    if (!stopsAt && truthOf(right) === false) return right;
    return left.kind !== "unknown" || left.onDecision || right.kind === "constant" ? left : right;
  }
  return stopsAt || isSymbolic(left) ? mergeValues([left, right], { at, node }) : unknown("condition");
}

/** `a if test else b`. */
export function choose(node: Conditional, at: Context): Value {
  const place = { at, node: node.test };
  const truth = decide(evaluate(node.test, at), place);
  if (truth === undefined) {
    const values: Value[] = [];
    exploreAll(
      place,
      [node.body, node.otherwise].map((arm) => () => void values.push(reach(arm, at))),
    );
    return mergeValues(values, place);
  }
  passOver(truth ? node.otherwise : node.body, at);
  return reach(truth ? node.body : node.otherwise, at);
}
