import { type DataType, STRING } from "@joinlens/engine/spark";
import { callWithUnknownArguments } from "../interpreter";
import type { Expression, FunctionDefinition, Lambda, Node } from "../syntax/nodes";
import { descendantsOf } from "../syntax/walk";
import type { Invocation } from "../values/invocation";
import { isPlainObject, methods, type NativeType, native, words } from "../values/native";
import { callable, foreign, given, type Unknown, type Value } from "../values/value";
import { columnOver, exprOf } from "./expressions";
import { dataTypeOf } from "./types";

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
function isPure(definition: FunctionDefinition | Lambda): boolean {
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

interface Udf {
  readonly label: string;
  readonly type: DataType | undefined;
  readonly draws: Unknown["draws"];
  readonly repeatable: boolean;
  /** `asNondeterministic` changes the function itself. */
  nondeterministic: boolean;
}

/** Evaluates a function that runs on the workers, where its arguments are plain values or pandas's. */
export function runOnWorkers(body: Value | undefined, call: Invocation): Value | undefined {
  if (body?.kind !== "function" || call.evaluation.stack.some(({ node }) => node === body.node)) return undefined;
  return callWithUnknownArguments(body, body.defaults, foreign);
}

const UDF: NativeType<Udf> = {
  name: "UserDefinedFunction",
  methods: methods({
    "asNondeterministic()": (udf) => {
      udf.nondeterministic = true;
      return native(UDF, udf);
    },
    "__call__()": ({ label, type, draws, repeatable, nondeterministic }, call) => {
      const { items, open } = call.rest();
      return columnOver(items, () => ({
        kind: "opaque",
        cause: open ? "unknown" : "python-udf",
        label,
        args: open ? undefined : items.map((item) => exprOf(item, "names")),
        type,
        draws,
        repeatable,
        nondeterministic,
      }));
    },
  }),
};

/** `udf(f, type)`, and the decorator with or without a type. */
export function defineUdf(body: Value | undefined, type: Value | undefined, call: Invocation): Value {
  if (!body || body.kind === "text" || isPlainObject(body))
    return callable((later) => defineUdf(later.args[0] ?? foreign("udf"), body ?? type, later));
  const result = runOnWorkers(body, call);
  return native(UDF, {
    label: body.kind === "function" && body.node.kind === "function" ? body.node.name.id : "udf",
    type: given(type) ? dataTypeOf(type) : STRING,
    draws: result?.kind === "unknown" ? result.draws : undefined,
    repeatable: body.kind === "function" && isPure(body.node),
    nondeterministic: false,
  });
}
