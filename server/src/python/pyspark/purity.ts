import type { Expression, FunctionDefinition, Lambda, Node } from "../syntax/nodes";
import { descendantsOf } from "../syntax/walk";
import { words } from "../values/native";

const PURE_BUILTINS = new Set(
  words("abs all any bool chr divmod float int isinstance len list max min ord range round sorted str sum tuple zip"),
);
const PURE_METHODS = new Set(
  words(`capitalize count decode encode endswith fillna find format get index isalnum isalpha isdigit isoformat join ljust
  lower lstrip partition replace rjust rsplit rstrip split startswith strftime strip title upper zfill`),
);

/** The value at the start of a chain of calls, members and items. */
function rootOf(node: Expression): Expression {
  if (node.kind === "call") return rootOf(node.callee);
  if (node.kind === "parenthesized") return rootOf(node.value);
  return node.kind === "attribute" || node.kind === "subscript" ? rootOf(node.object) : node;
}

/**
 * Whether a function's result follows from its arguments alone. It may read variables from outside, but calls only
 * plain builtins and the methods of its arguments, so it reaches no clock, no random number and no service.
 */
export function isPure(definition: FunctionDefinition | Lambda): boolean {
  const nodes = descendantsOf(definition.kind === "lambda" ? [definition.body] : definition.body);
  const parameters = definition.parameters.filter(({ fallback }) => !fallback).map(({ name }) => name);
  const isOwn = (node: Expression): boolean => {
    const root = rootOf(node);
    return root.kind === "name" ? parameters.includes(root.id) || PURE_BUILTINS.has(root.id) : root.kind === "string";
  };
  const isHarmless = (node: Node): boolean => {
    switch (node.kind) {
      case "call":
        return node.callee.kind === "attribute"
          ? PURE_METHODS.has(node.callee.name.id) && isOwn(node.callee)
          : node.callee.kind === "name" && PURE_BUILTINS.has(node.callee.id);
      case "assign":
        return node.targets.every(({ kind }) => kind === "name");
      case "augmented":
        return node.target.kind === "name";
      default:
        return !["global", "nonlocal", "import", "other"].includes(node.kind);
    }
  };
  return nodes.every(isHarmless);
}
