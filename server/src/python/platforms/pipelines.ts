import { build } from "@joinlens/engine/analyzer";
import { callWithUnknownArguments } from "../interpreter";
import { DataFrame } from "../pyspark/dataframe";
import type { Platform } from "../pyspark/driver";
import { readTable } from "../pyspark/readers";
import { targetOf, write } from "../pyspark/writer";
import { list, spread } from "../values/collections";
import type { Invocation } from "../values/invocation";
import { type FunctionHandler, functions } from "../values/native";
import { likelyText, text, textOf } from "../values/text";
import { callable, given, NONE, type Value } from "../values/value";

/** The function that defines each of the pipeline's tables and views, by lower-case name. */
class Datasets extends Map<string, () => void> {}

/** A pipeline computes a dataset before its readers, wherever in the file its function stands. */
function resolveTable(parts: readonly string[], { evaluation }: Invocation): readonly string[] {
  const own = parts.length === 2 && parts[0]?.toLowerCase() === "live" ? parts.slice(1) : parts;
  evaluation.stateOf(Datasets).get(own.join(".").toLowerCase())?.();
  return own;
}

/** A decorator whose function gives a table's or a view's rows. It may be written without arguments. */
const dataset =
  (mode: "overwrite" | "append" | "ephemeral"): FunctionHandler =>
  (made, first) => {
    const register = (call: Invocation, body: Value = NONE): Value => {
      if (body.kind !== "function") return body;
      const { evaluation } = call;
      const written = first?.kind === "function" ? undefined : given(first);
      const name = written ? textOf(written) : text(body.node.kind === "function" ? body.node.name.id : "");
      let hasRun = false;
      const define = (): void => {
        if (hasRun) return;
        hasRun = true;
        const result = callWithUnknownArguments(body, body.defaults);
        if (!(result instanceof DataFrame)) return;
        const target = targetOf(name, "catalog", mode, "delta");
        if (mode === "ephemeral") {
          build.createView(result.frame, [name.text]);
          if (target) result.frame.session.written.note(target, result.frame, call.origin);
          return;
        }
        const path = given(made.keywords.get("path"));
        const columns = spread([made.keywords.get("partition_cols") ?? list([])]).items;
        const partitionBy = columns.map((column) => ({ name: likelyText(column) }));
        const spec = partitionBy.length > 0 ? { partitionBy } : undefined;
        write(result, call, spec, target && { ...target, location: path && textOf(path).text });
      };
      if (mode !== "append") evaluation.stateOf(Datasets).set(name.text.toLowerCase(), define);
      evaluation.scheduled.push(define);
      return body;
    };
    return first?.kind === "function" ? register(made, first) : callable((call) => register(call, call.args[0]));
  };

/** A table is stored, so it is read by its name. */
const DLT_FUNCTIONS = functions("dlt", {
  "table materialized_view create_table(name)": dataset("overwrite"),
  "append_flow(target)": dataset("append"),
  "view temporary_view create_view(name)": dataset("ephemeral"),
  "read(name)": (call, name) => readTable(name, {}, call),
  "read_stream readStream(name)": (call, name) => readTable(name, { streaming: true }, call),
});

/** DLT, and Lakeflow's `pyspark.pipelines`. */
export const PIPELINES: Platform = {
  packages: ["dlt"],
  aliases: { "pyspark.pipelines": "dlt" },
  functions: [DLT_FUNCTIONS],
  globals: { dlt: "dlt" },
  start: () => ({ state: new Datasets() }),
  resolveTable,
};
