import { build } from "@joinlens/engine/analyzer";
import { namespaceAfter } from "@joinlens/engine/catalog";
import { parseName } from "../../sql";
import type { Invocation } from "../values/invocation";
import { functions, isPlainObject, methods, type NativeType, native } from "../values/native";
import { likelyText, textOf } from "../values/text";
import { NONE, unknown, type Value } from "../values/value";
import { knownFrame } from "./as-frame";
import { sessionOf } from "./driver";
import { createDataFrame, range } from "./local-data";
import { readerOf, readTable } from "./readers";
import { get, RUNTIME_CONF, SPARK_CONF, set, setAll } from "./settings";
import { SPARK_CONTEXT } from "./spark-context";
import { runQuery } from "./sql";
import { defineUdf } from "./udfs";

const viewKey = (name: Value): string => parseName(textOf(name).text).join(".").toLowerCase();

function use(of: "catalog" | "database", name: Value, call: Invocation): Value {
  const session = sessionOf(call);
  session.namespace = namespaceAfter(session.namespace, textOf(name).text, of);
  return NONE;
}

const CATALOG: NativeType<undefined> = {
  name: "Catalog",
  methods: methods({
    "setCurrentDatabase(dbName)": (_, call, name = NONE) => use("database", name, call),
    "setCurrentCatalog(catalogName)": (_, call, name = NONE) => use("catalog", name, call),
    "dropTempView(viewName)": (_, call, name = NONE) => {
      sessionOf(call).views.delete(viewKey(name));
      return unknown("dropped");
    },
    "cacheTable uncacheTable(tableName)": (_, call, name = NONE) => {
      const view = sessionOf(call).views.get(viewKey(name));
      if (view && call.signature.api === "cacheTable") build.cache(view, call.origin);
      else if (view) build.uncache(view);
      return NONE;
    },
    "clearCache()": (_, call) => {
      const session = sessionOf(call);
      session.state = { ...session.state, caches: new Map() };
      return NONE;
    },
  }),
};

const UDF_REGISTRY: NativeType<undefined> = {
  name: "UDFRegistration",
  methods: methods({
    "register(name, f, returnType)": (_, call, __, body = NONE, type) =>
      isPlainObject(body) ? body : defineUdf(body, type, call),
  }),
};

/** Every other method of the builder, such as `appName`, changes no plan. */
const BUILDER: NativeType<undefined> = {
  name: "Builder",
  methods: methods({
    "config(key, value)": (_, call, key, value) => {
      set("startup", call, key, value);
      setAll(call, call.keywords.get("map"));
      return native(BUILDER, undefined);
    },
    "getOrCreate create()": () => SESSION,
  }),
  otherMethod: () => native(BUILDER, undefined),
};

const SPARK_SESSION: NativeType<undefined> = {
  name: "SparkSession",
  methods: methods({
    "sql(sqlQuery, args)": (_, call, query, args) => runQuery(query, args, call),
    "table(tableName)": (_, call, name) => readTable(name, {}, call),
    "range(start, end, step, numPartitions)": (_, call, ...bounds) => range(call, ...bounds),
    "createDataFrame(data, schema)": (_, call, data, schema) => createDataFrame(call, data, schema),
    "newSession getActiveSession active getOrCreate()": () => SESSION,
    "setConf(key, value)": (_, call, key, value) => set("runtime", call, key, value),
    "getConf(key, defaultValue)": (_, call, key, fallback) => get(call, key, fallback),
    "registerDataFrameAsTable(df, tableName)": (_, __, frame, name) => {
      const [view, written] = [knownFrame(frame), likelyText(name)];
      if (view && written) build.createView(view.frame, [written]);
      return NONE;
    },
  }),
  attribute(_, name) {
    if (name === "read" || name === "readStream") return readerOf(name === "readStream");
    if (name === "sparkContext" || name === "_sc") return SPARK_CONTEXT;
    // An object of the user's that is only named like a session may hold the real one.
    if (/^_?(spark(_?session)?|session)$/i.test(name)) return SESSION;
    const type = { conf: RUNTIME_CONF, catalog: CATALOG, udf: UDF_REGISTRY, builder: BUILDER }[name];
    return type?.methods && native(type, undefined);
  },
};

export const SESSION: Value = native(SPARK_SESSION, undefined);

export const sessionBuilder = (): Value => native(BUILDER, undefined);

export const SESSION_CLASSES = new Map([
  ...functions("pyspark.sql", { "SparkSession SQLContext HiveContext()": () => SESSION }),
  ...functions("pyspark.sql.SparkSession", {
    "getActiveSession active()": () => SESSION,
    "Builder()": () => native(BUILDER, undefined),
  }),
  ...functions("pyspark.sql.SQLContext", { "getOrCreate()": () => SESSION }),
  ...functions("pyspark", {
    "SparkContext()": () => SPARK_CONTEXT,
    "SparkConf()": () => native(SPARK_CONF, undefined),
  }),
  ...functions("pyspark.SparkContext", { "getOrCreate()": () => SPARK_CONTEXT }),
  ...functions("pyspark.SparkFiles", { "get(filename)": (_, name = NONE) => name }),
]);
