import { code, phrase } from "@joinlens/engine/base";
import type { WrittenSetting } from "@joinlens/engine/spark";
import { pairsIn } from "../stdlib/collection-methods";
import type { Invocation } from "../values/invocation";
import { jobValue } from "../values/job-values";
import { methods, type NativeType, native } from "../values/native";
import { certainText, likelyText, text, textOf } from "../values/text";
import { NONE, type Value } from "../values/value";
import { sessionOf } from "./driver";

function settingText(value: Value | undefined): string | undefined {
  if (value?.kind !== "constant") return certainText(value);
  if (value.value === null) return undefined;
  return typeof value.value === "boolean" ? String(value.value) : textOf(value).text;
}

export function set(
  phase: WrittenSetting["phase"],
  call: Invocation,
  key: Value | undefined,
  value: Value | undefined,
): Value {
  const name = likelyText(key);
  if (name !== undefined) sessionOf(call).set({ key: name, value: settingText(value), phase, origin: call.origin });
  return NONE;
}

export function setAll(call: Invocation, pairs: Value | undefined): void {
  for (const [key, value] of pairsIn(pairs).pairs) set("startup", call.passing([]), key, value);
}

export function get(call: Invocation, key: Value | undefined, fallback: Value | undefined): Value {
  const name = likelyText(key);
  const value = name === undefined ? undefined : sessionOf(call).setting(name);
  const { evaluation } = call;
  if (name !== undefined && value !== undefined) {
    if (sessionOf(call).state.settings.some((setting) => setting.key === name)) return text(value);
    if (!evaluation.host.inputs.isStated(name))
      return evaluation.assumed(text(value), name, () => phrase`${code(name)} is not set otherwise`);
  }
  return jobValue(evaluation, "setting", key, fallback);
}

/** `spark.conf`. */
export const RUNTIME_CONF: NativeType<undefined> = {
  name: "RuntimeConfig",
  methods: methods({
    "set(key, value)": (_, call, key, value) => set("runtime", call, key, value),
    "get(key, default)": (_, call, key, fallback) => get(call, key, fallback),
    "unset(key)": (_, call, key) => {
      sessionOf(call).unset(likelyText(key) ?? "");
      return NONE;
    },
  }),
};

/** A `SparkConf` is taken to be the one that the session starts with. */
export const SPARK_CONF: NativeType<undefined> = {
  name: "SparkConf",
  methods: methods({
    "set setIfMissing(key, value)": (_, call, key, value) => {
      set("startup", call, key, value);
      return native(SPARK_CONF, undefined);
    },
    "setAll(pairs)": (_, call, pairs) => {
      setAll(call, pairs);
      return native(SPARK_CONF, undefined);
    },
    "setAppName setMaster setExecutorEnv setSparkHome()": () => native(SPARK_CONF, undefined),
    "get(key, defaultValue)": (_, call, key, fallback) => get(call, key, fallback),
  }),
};
