import { build } from "@joinlens/engine/analyzer";
import { callWithUnknownArguments } from "../interpreter";
import { frameValue, knownFrame } from "../pyspark/as-frame";
import { Driver, driverOf, type Platform } from "../pyspark/driver";
import { readTable } from "../pyspark/readers";
import { sparkUsageOf, usesSpark } from "../pyspark/spark-usage";
import type { Evaluation } from "../values/evaluation";
import type { Invocation } from "../values/invocation";
import { concat, likelyText, text, textOf } from "../values/text";
import { NONE, type Value } from "../values/value";

/** `dbt.ref` and `dbt.source` in a Python model, which name their tables as in a SQL model. */
function readModel(method: string, call: Invocation): Value {
  const { context, session } = driverOf(call);
  const { dbt } = context.project;
  const [table, outer] = call.args.map((arg) => textOf(arg)).reverse();
  if (!dbt || !table || table.hasHoles || outer?.hasHoles) {
    const name = table ?? textOf(NONE);
    return readTable(method === "source" ? concat([outer ?? textOf(NONE), text("."), name]) : name, {}, call);
  }
  const version = call.keywords.get("v") ?? call.keywords.get("version");
  const { parts, ...options } =
    method === "source"
      ? dbt.source(outer?.text ?? "", table.text)
      : dbt.ref(table.text, outer?.text, version && likelyText(textOf(version)));
  return frameValue(build.table(session, parts, options, call.origin));
}

/** A model that imports nothing of Spark's still runs on it, where the project's profile says so. */
const runsOnSpark = (call: Invocation): boolean =>
  usesSpark(sparkUsageOf(call.at.file)) ||
  /spark|databricks|glue/.test(driverOf(call).context.project.dbt?.target("type")?.value ?? "");

/** dbt calls the file's `model`, and stores what it returns. */
function runModel(evaluation: Evaluation): void {
  const { model } = evaluation.stateOf(Driver).context.project;
  const body = evaluation.modules.get(evaluation.entry.path)?.scope?.variables.get("model");
  const result = model && body?.kind === "function" ? knownFrame(callWithUnknownArguments(body)) : undefined;
  if (model && result) build.writeModel(result.frame, model, result.frame.plan.origin);
}

export const DBT: Platform = {
  start(_, evaluation) {
    evaluation.scheduled.push(() => runModel(evaluation));
    return { state: {} };
  },
  callOnUnknown: ({ label }, name, call) =>
    label === "dbt" && /^(ref|source)$/.test(name) && runsOnSpark(call) ? readModel(name, call) : undefined,
};
