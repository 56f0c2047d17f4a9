import { callValue } from "../interpreter";
import type { Platform } from "../pyspark/driver";
import { readPaths, readTable } from "../pyspark/readers";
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

/** What the project's catalog loads under a name. */
function dataset(name: Value, call: Invocation): Value {
  const label = likelyText(name) ?? "dataset";
  const entry = fieldOf(loadYaml(call, readFile(text(CATALOG), call)), label);
  const type = likelyText(fieldOf(entry, "type")) ?? "";
  if (/(^|\.)(pandas|polars)\./.test(type)) return foreign(label);
  const [path, table] = [fieldOf(entry, "filepath"), fieldOf(entry, "table")];
  if (/\bSparkDataset$/i.test(type) && path?.kind === "text")
    return readPaths([path], { format: likelyText(fieldOf(entry, "file_format")) ?? "parquet" }, call);
  if (!/\bSparkHiveDataset$/i.test(type) || !table) return unknown(label);
  return readTable(
    concat([textOf(fieldOf(entry, "database") ?? unknown("database")), text("."), textOf(table)]),
    {},
    call,
  );
}

interface Step {
  /** A pipeline gives its datasets other names, so that the catalog's entries are not its own. */
  renamed: boolean;
}

const STEP: NativeType<Step> = { name: "Node", methods: methods({}) };

function node(call: Invocation, body: Value = NONE, inputs: Value = NONE): Value {
  const step: Step = { renamed: false };
  call.evaluation.scheduled.push(() => {
    if (step.renamed || body.kind !== "function") return;
    const load = (name: Value): Value => dataset(name, call);
    const { items, open } = inputs.kind === "dict" ? { items: [], open: inputs.open } : spread([inputs]);
    if (open || inputs.kind === "unknown") return;
    const keywords =
      inputs.kind === "dict" ? [...keywordsOf(inputs)].map(([key, name]) => [key, load(name)] as const) : [];
    call.evaluation.returned.push(
      callValue(body, call.passing(given(inputs) ? items.map(load) : [], new Map(keywords))),
    );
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
  "node Node(func, inputs)": node,
  "pipeline Pipeline(nodes)": (call, nodes = call.keywords.get("pipe")) => pipeline(call, nodes),
});

export const KEDRO: Platform = {
  modules: /^kedro\.pipeline(\.\w+)?$/,
  aliases: { "kedro.pipeline.modular_pipeline": "kedro.pipeline" },
  functions: [PIPELINE_FUNCTIONS],
};
