import { build } from "@joinlens/engine/analyzer";
import { write } from "../pyspark/actions";
import { readTable } from "../pyspark/readers";
import type { Invocation } from "../values/invocation";
import { type FunctionHandler, functions } from "../values/native";
import { likelyText } from "../values/text";
import { callable, NONE, type Value } from "../values/value";

const viewKey = (name: string): string => `dlt view ${name.toLowerCase()}`;

/** A view is computed where it is read, so its function must have run by then, wherever in the file it stands. */
export function pipelineView(name: string, call: Invocation): void {
  const define = call.evaluation.patches.get(viewKey(name));
  if (define) call.invoke(define);
}

/** A decorator whose function gives a table's or a view's rows. It may be written without arguments. */
const dataset =
  (kind: "table" | "view"): FunctionHandler =>
  (made, first) => {
    const register = (call: Invocation, body: Value = NONE): Value => {
      if (body.kind !== "function") return body;
      const { evaluation } = call;
      const name = likelyText(first) ?? (body.node.kind === "function" ? body.node.name.id : "");
      let hasRun = false;
      const define = (): Value => {
        if (hasRun) return NONE;
        hasRun = true;
        const result = evaluation.evaluator.callWithUnknownArguments(body, body.defaults);
        if (result.kind === "frame" && kind === "view") build.createView(result.frame, [name]);
        else if (result.kind === "frame") write(result, call);
        return NONE;
      };
      if (kind === "view") evaluation.patches.set(viewKey(name), callable(define));
      evaluation.scheduled.push(define);
      return body;
    };
    return first?.kind === "function" ? register(made, first) : callable((call) => register(call, call.args[0]));
  };

/** DLT, and Lakeflow's `pyspark.pipelines`. A table is stored, so it is read by its name. */
export const PIPELINES = functions("dlt", {
  "table materialized_view create_table append_flow(name)": dataset("table"),
  "view temporary_view create_view(name)": dataset("view"),
  "read(name)": (call, name) => readTable(name, {}, call),
  "read_stream readStream(name)": (call, name) => readTable(name, { streaming: true }, call),
});
