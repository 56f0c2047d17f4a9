import { build } from "@joinlens/engine/analyzer";
import { callWithUnknownArguments } from "../interpreter";
import { DataFrame } from "../pyspark/dataframe";
import type { Platform } from "../pyspark/driver";
import { readTable } from "../pyspark/readers";
import { write } from "../pyspark/writer";
import type { Invocation } from "../values/invocation";
import { type FunctionHandler, functions } from "../values/native";
import { likelyText } from "../values/text";
import { callable, NONE, type Value } from "../values/value";

/** The function that defines each of the pipeline's views, by lower-case name. */
class Views extends Map<string, () => void> {}

/** A view is computed where it is read, so its function must have run by then, wherever in the file it stands. */
function resolveTable(parts: readonly string[], { evaluation }: Invocation): readonly string[] {
  const own = parts.length === 2 && parts[0]?.toLowerCase() === "live" ? parts.slice(1) : parts;
  evaluation.stateOf(Views).get(own.join(".").toLowerCase())?.();
  return own;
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
      const define = (): void => {
        if (hasRun) return;
        hasRun = true;
        const result = callWithUnknownArguments(body, body.defaults);
        if (result instanceof DataFrame && kind === "view") build.createView(result.frame, [name]);
        else if (result instanceof DataFrame) write(result, call);
      };
      if (kind === "view") evaluation.stateOf(Views).set(name.toLowerCase(), define);
      evaluation.scheduled.push(define);
      return body;
    };
    return first?.kind === "function" ? register(made, first) : callable((call) => register(call, call.args[0]));
  };

/** A table is stored, so it is read by its name. */
const DLT_FUNCTIONS = functions("dlt", {
  "table materialized_view create_table append_flow(name)": dataset("table"),
  "view temporary_view create_view(name)": dataset("view"),
  "read(name)": (call, name) => readTable(name, {}, call),
  "read_stream readStream(name)": (call, name) => readTable(name, { streaming: true }, call),
});

/** DLT, and Lakeflow's `pyspark.pipelines`. */
export const PIPELINES: Platform = {
  packages: ["dlt"],
  aliases: { "pyspark.pipelines": "dlt" },
  functions: [DLT_FUNCTIONS],
  globals: { dlt: "dlt" },
  start: () => ({ state: new Views() }),
  resolveTable,
};
