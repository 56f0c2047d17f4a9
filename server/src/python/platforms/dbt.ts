import type { Platform } from "../pyspark/driver";
import { readTable } from "../pyspark/readers";
import { sparkUsageOf, usesSpark } from "../pyspark/spark-usage";
import type { Invocation } from "../values/invocation";
import { concat, text, textOf } from "../values/text";
import { NONE, type Value } from "../values/value";

/** `dbt.ref` and `dbt.source` in a Python model, which name their tables as in a SQL model. */
function readModel(method: string, call: Invocation): Value {
  const table = textOf(call.args.at(-1) ?? NONE);
  return readTable(method === "source" ? concat([textOf(call.args[0] ?? NONE), text("."), table]) : table, {}, call);
}

export const DBT: Platform = {
  callOnUnknown: ({ label }, name, call) =>
    label === "dbt" && /^(ref|source)$/.test(name) && usesSpark(sparkUsageOf(call.at.file))
      ? readModel(name, call)
      : undefined,
};
