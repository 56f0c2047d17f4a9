/** Dagster. An asset's parameters are other assets, whose tables the variables `asset.KEY` name. */

import { callValue, callWithUnknownArguments, declaredAs, libraryClass } from "../interpreter";
import { knownFrame } from "../pyspark/as-frame";
import { type Platform, sessionOf } from "../pyspark/driver";
import { targetOf, write } from "../pyspark/writer";
import { entryOf, itemsOf } from "../values/collections";
import type { Invocation } from "../values/invocation";
import { type FunctionHandler, functions, methods, type NativeType, native, stateOf } from "../values/native";
import { sourceOf } from "../values/place";
import { likelyText, text } from "../values/text";
import { type Closure, callable, NONE, unknown, type Value } from "../values/value";
import { variableHole } from "../values/variables";

const HOLDER = "asset";

/** An `AssetKey` or an `AssetIn`, with the last part of its key. */
const KEY: NativeType<string | undefined> = { name: "AssetKey", methods: methods({}) };

const keyName = (key: Value | undefined): string | undefined =>
  key?.kind === "list" ? likelyText(key.items.at(-1)) : (likelyText(key) ?? stateOf(key, KEY));

/** The parameters that an I/O manager fills. The context, the config and the resources are told by name or by type. */
function upstreamOf({ node, at }: Closure, ins: Value | undefined): Map<string, Value> {
  const assets = node.parameters.flatMap((parameter): [string, Value][] => {
    const { name, stars, annotation } = parameter;
    if (stars || /^_*(context|config)?$/.test(name)) return [];
    if (annotation && !/DataFrame|^Any$/.test(sourceOf(at, annotation))) return [];
    const key = keyName(ins?.kind === "dict" ? entryOf(ins, text(name)) : undefined) ?? name;
    const value = unknown(key, { named: key === name, place: { at, node: parameter }, holder: HOLDER });
    return [[name, declaredAs(value, annotation, at)]];
  });
  return new Map(assets);
}

function materialize(body: Closure, name: string, made: Invocation): void {
  const { evaluation, keywords } = made;
  const state = evaluation.saveState();
  const result = callWithUnknownArguments(body, upstreamOf(body, keywords.get("ins")));
  const frame = knownFrame(result) ?? itemsOf(result).items.map(knownFrame).find(Boolean);
  const variable = `${HOLDER}.${keyName(keywords.get("key") ?? keywords.get("name")) ?? name}`;
  // An I/O manager may merge or append, and a partitioned asset replaces one partition.
  const mode = keywords.has("io_manager_key") || keywords.has("partitions_def") ? "change" : "overwrite";
  const access = sessionOf(made).environment.variable(variable)?.value.includes("/") ? "path" : "catalog";
  if (frame) write(frame, made.passing([]), undefined, targetOf(variableHole(variable), access, mode));
  else evaluation.returned.push(result);
  evaluation.restoreState(state);
}

/** A decorator that may be written with or without arguments. */
const decorator =
  (decorate: (body: Closure, made: Invocation) => Value): FunctionHandler =>
  (made) => {
    const apply = (body: Value = NONE): Value => (body.kind === "function" ? decorate(body, made) : body);
    return made.args[0]?.kind === "function" ? apply(made.args[0]) : callable(({ args }) => apply(args[0]));
  };

/** Under a decorator of the user's, the asset's own function is the one that the statement defines. */
function asset(body: Closure, made: Invocation): Value {
  const { evaluation, at } = made;
  const own = evaluation.defined.get(at.statement);
  if (own?.node.kind === "function") {
    const { id } = own.node.name;
    evaluation.scheduled.push(() => materialize(own, id, made));
  }
  return body;
}

/** A job's function calls its ops without their context. */
function op(body: Closure, made: Invocation): Value {
  // Dagster may also run it on other inputs, as `map` and `alias` do.
  made.passing([body]).unfollowed("op");
  const [first] = body.node.parameters;
  if (!first || !/^_*(context)?$/.test(first.name) || first.stars) return body;
  return callable((call) =>
    callValue(body, call.passing([unknown("context", { named: true }), ...call.args], call.keywords, call.open)),
  );
}

const record = (name: string) => (): Value => Object.assign(libraryClass(name), { style: "record" });

export const DAGSTER: Platform = {
  modules: /^dagster$/,
  functions: [
    functions("dagster", {
      "asset()": decorator(asset),
      "op solid()": decorator(op),
      "AssetIn AssetKey(key)": (call, key = call.keywords.get("path")) => native(KEY, keyName(key)),
      "Output DynamicOutput(value)": (_, value = NONE) => value,
    }),
  ],
  members: { "dagster.Config": record("Config"), "dagster.ConfigurableResource": record("ConfigurableResource") },
};
