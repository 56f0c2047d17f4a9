import { callValue } from "../interpreter";
import { knownFrame } from "../pyspark/as-frame";
import type { Platform } from "../pyspark/driver";
import { readPaths, readTable } from "../pyspark/readers";
import { targetOf, write } from "../pyspark/writer";
import { readFile } from "../stdlib/files";
import { loadYaml } from "../stdlib/settings-files";
import { entryOf, itemsOf, keywordsOf, list, spread } from "../values/collections";
import type { Invocation } from "../values/invocation";
import { functions, methods, type NativeType, native, stateOf } from "../values/native";
import { concat, likelyText, text, textOf } from "../values/text";
import { foreign, given, NONE, unknown, type Value } from "../values/value";

const CATALOG = "conf/base/catalog.yml";

const fieldOf = (holder: Value | undefined, name: string): Value | undefined =>
  holder?.kind === "dict" ? entryOf(holder, text(name)) : undefined;

/** A Spark dataset of the project's catalog. */
interface Stored {
  readonly name: Value;
  readonly access: "path" | "catalog";
  readonly format?: string;
  readonly mode: Value | undefined;
}

const entryNamed = (name: Value, call: Invocation): Value | undefined =>
  fieldOf(loadYaml(call, readFile(text(CATALOG), call)), likelyText(name) ?? "");

const typeOf = (entry: Value | undefined): string => likelyText(fieldOf(entry, "type")) ?? "";

function storedAs(entry: Value | undefined): Stored | undefined {
  const [path, table] = [fieldOf(entry, "filepath"), fieldOf(entry, "table")];
  if (/\bSparkDataset$/i.test(typeOf(entry)) && path?.kind === "text") {
    const format = likelyText(fieldOf(entry, "file_format")) ?? "parquet";
    return { name: path, access: "path", format, mode: fieldOf(fieldOf(entry, "save_args"), "mode") };
  }
  if (!/\b(SparkHive|ManagedTable)Dataset$/i.test(typeOf(entry)) || !table) return undefined;
  const parts = [fieldOf(entry, "catalog") ?? [], fieldOf(entry, "database") ?? text("default"), table].flat();
  const name = concat(parts.flatMap((part) => [text("."), textOf(part)]).slice(1));
  return { name, access: "catalog", mode: fieldOf(entry, "write_mode") };
}

/** What the project's catalog loads under a name. */
function dataset(name: Value, call: Invocation): Value {
  const label = likelyText(name) ?? "dataset";
  const entry = entryNamed(name, call);
  const stored = storedAs(entry);
  if (!stored) return /(^|\.)(pandas|polars)\./.test(typeOf(entry)) ? foreign(label) : unknown(label);
  const { format } = stored;
  return stored.access === "path" ? readPaths([stored.name], { format }, call) : readTable(stored.name, {}, call);
}

/** Saves what a node returns under the names of its outputs. */
function save(result: Value, outputs: Value, call: Invocation): void {
  const pairs =
    outputs.kind === "dict"
      ? keywordsOf(outputs).map(([key, name]) => [name, fieldOf(result, key)])
      : outputs.kind === "list"
        ? outputs.items.map((name, index) => [name, itemsOf(result).items[index]])
        : [[outputs, result]];
  for (const [name = NONE, value] of pairs) {
    const frame = knownFrame(value);
    const stored = frame && storedAs(entryNamed(name, call));
    if (!frame || !stored) continue;
    const written = stored.mode ? likelyText(stored.mode) : "overwrite";
    const mode =
      written === "append" ? written : /^(overwrite|error|ignore)/.test(written ?? "") ? "overwrite" : "change";
    write(frame, call.passing([]), undefined, targetOf(stored.name, stored.access, mode, stored.format));
  }
}

interface Step {
  /** A pipeline gives its datasets other names, so that the catalog's entries are not its own. */
  renamed: boolean;
}

const STEP: NativeType<Step> = { name: "Node", methods: methods({}) };

function node(call: Invocation, body: Value = NONE, inputs: Value = NONE, outputs: Value = NONE): Value {
  const step: Step = { renamed: false };
  call.evaluation.scheduled.push(() => {
    if (step.renamed || body.kind !== "function") return;
    const load = (name: Value): Value => dataset(name, call);
    const { items, open } = inputs.kind === "dict" ? { items: [], open: inputs.open } : spread([inputs]);
    if (open || inputs.kind === "unknown") return;
    const keywords =
      inputs.kind === "dict" ? [...keywordsOf(inputs)].map(([key, name]) => [key, load(name)] as const) : [];
    const result = callValue(body, call.passing(given(inputs) ? items.map(load) : [], new Map(keywords)));
    call.evaluation.returned.push(result);
    save(result, outputs, call);
  });
  return native(STEP, step);
}

/** A pipeline is kept as the list of its nodes. */
function pipeline({ keywords }: Invocation, nodes: Value = NONE): Value {
  const { items, open } = spread(itemsOf(nodes).items, itemsOf(nodes).open);
  const renames = given(keywords.get("namespace")) !== undefined || keywords.get("inputs")?.kind === "dict";
  for (const step of items.flatMap((item) => stateOf(item, STEP) ?? [])) step.renamed ||= renames;
  return list([...items], open);
}

const PIPELINE_FUNCTIONS = functions("kedro.pipeline", {
  "node Node(func, inputs, outputs)": node,
  "pipeline Pipeline(nodes)": (call, nodes = call.keywords.get("pipe")) => pipeline(call, nodes),
});

export const KEDRO: Platform = {
  modules: /^kedro\.pipeline(\.\w+)?$/,
  aliases: { "kedro.pipeline.modular_pipeline": "kedro.pipeline" },
  functions: [PIPELINE_FUNCTIONS],
};
