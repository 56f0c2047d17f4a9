import { type DataType, STRING } from "@joinlens/engine/spark";
import { callWithUnknownArguments } from "../interpreter";
import type { Invocation } from "../values/invocation";
import { isPlainObject, methods, type NativeType, native } from "../values/native";
import { callable, foreign, given, type Unknown, type Value } from "../values/value";
import { isPure } from "./purity";
import { columnOver, termOf } from "./terms";
import { dataTypeOf } from "./types";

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
        args: open ? undefined : items.map((item) => termOf(item, "names")),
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
