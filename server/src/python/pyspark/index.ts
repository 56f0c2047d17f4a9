/**
 * PySpark, as a library of the interpreter. A `DataFrame` holds a frame of the engine's plan builder, and each of its
 * methods adds a step. A `Column` holds an unresolved expression. In real code most DataFrames come from parameters and
 * from calls that cannot be followed, so recognition.ts tells from an unknown value's use whether it is one.
 */

import { build } from "@joinlens/engine/analyzer";
import type { FrontEndContext } from "../../sites/front-end";
import { callMethod, isCalled } from "../interpreter";
import type { Invocation } from "../values/invocation";
import type { Library } from "../values/library";
import { words } from "../values/native";
import { type External, external, foreign, isForeign, NONE, typeNameOf, type Value } from "../values/value";
import { framesIn, tableOfComment } from "./as-frame";
import { siteOf } from "./call-site";
import { operateOnUnknown } from "./columns";
import { DataFrame, isFrameMethod } from "./dataframe";
import { Driver, type Platform } from "./driver";
import { FUNCTIONS, isSparkFunction } from "./function-names";
import { callSparkFunction } from "./functions";
import { passedToSpark } from "./guessed-sql";
import { evaluateDiscardedHint } from "./joins";
import { callOnUnknown, isMisread, itemOfUnknown, recognizeByName, recognizeByType } from "./recognition";
import { SESSION, SESSION_CLASSES, sessionBuilder } from "./session";
import { RIVALS, sparkUsageOf, usesSpark } from "./spark-usage";
import { runSqlCell, runUnsentQueries } from "./sql";
import { TYPES } from "./types";
import { WINDOW_BOUNDS, WINDOWS } from "./windows";

const SUBMODULES_OF_SQL = words("session dataframe column window context connect classic");

/** Setting a conf, adding a method to `DataFrame` or creating a view. */
const IMPORT_EFFECTS = /^(?:\w+\.conf\.set\(|\S*DataFrame\.\w+ *=|setattr\( *\S*DataFrame|\w.*TempView\()/m;
const MAY_JOIN = /join|\bsql\b|merge|subtract|intersect|exceptAll/i;

function callUnlisted(owner: string, name: string, call: Invocation): Value | undefined {
  if (owner === FUNCTIONS) return callSparkFunction(name, passedToSpark(call));
  if (owner !== "pyspark.sql.DataFrame" && owner !== "pyspark.sql.Column") return undefined;
  const [receiver = NONE, ...args] = call.args;
  return callMethod(receiver, name, call.passing(args, call.keywords, call.open));
}

function isInstance(value: Value, { path }: External): boolean | undefined {
  if (isForeign(value) && path === "pyspark.sql.DataFrame") return false;
  const [actual, wanted] = [typeNameOf(value), path.split(".").at(-1)];
  return actual && (wanted === "DataFrame" || wanted === "Column") ? actual === wanted : undefined;
}

const functionNamed = (name: string): Value | undefined =>
  isSparkFunction(name) ? external(`${FUNCTIONS}.${name}`) : undefined;

export const pyspark = (platforms: readonly Platform[]): Library<FrontEndContext> => ({
  packages: ["pyspark"],
  foreignPackages: RIVALS,
  aliases: {
    ...Object.fromEntries(SUBMODULES_OF_SQL.map((name) => [`pyspark.sql.${name}`, "pyspark.sql"])),
    "pyspark.SQLContext": "pyspark.sql.SQLContext",
    "pyspark.HiveContext": "pyspark.sql.HiveContext",
    "pyspark.Row": "pyspark.sql.Row",
    "pyspark.sql.types.Row": "pyspark.sql.Row",
    "pyspark.sql.functions.builtin": FUNCTIONS,
    "pyspark.context": "pyspark",
    "pyspark.conf": "pyspark",
    "pyspark.files": "pyspark",
  },
  functions: [SESSION_CLASSES, TYPES, WINDOWS],
  members: {
    ...WINDOW_BOUNDS,
    "pyspark.pandas": () => foreign("pandas"),
    "pyspark.shell.spark": () => SESSION,
    "pyspark.sql.SparkSession.builder": sessionBuilder,
  },
  // A notebook that cannot be read is taken to have imported these.
  globals: { F: FUNCTIONS, Window: "pyspark.sql.Window", SparkSession: "pyspark.sql.SparkSession" },

  start(context, evaluation) {
    const driver = new Driver(context, platforms, evaluation);
    return { state: driver, branchState: driver, budget: driver };
  },

  starredName: (modules, name) => (modules.includes(FUNCTIONS) ? functionNamed(name) : undefined),
  undefinedName: (node, at) =>
    usesSpark(sparkUsageOf(at.file)) && isCalled(node, at, 1) ? functionNamed(node.id) : undefined,
  callUnlisted,
  isInstance,

  recognizeByName,
  recognizeByType,
  callOnUnknown,
  itemOfUnknown,
  operateOnUnknown,
  isMisread,
  isDelegated: isFrameMethod,
  isForeignAttribute: (name) => name === "loc" || name === "iloc" || name === "rdd",
  // Code that also runs without Spark is read as running with it.
  isPreferred: ({ path }) => path.startsWith("pyspark"),

  siteOf,
  valueOfComment: tableOfComment,
  evaluateDiscarded: evaluateDiscardedHint,
  hasImportEffects: (source) => IMPORT_EFFECTS.test(source),
  isWorthReaching: (source) => MAY_JOIN.test(source),

  onEscape(values, evaluation) {
    evaluation.stateOf(Driver).noteSent(values);
    for (const value of values) {
      if (!(value instanceof DataFrame)) continue;
      build.noteEscape(value.frame);
      build.handOut(value.frame);
    }
    return undefined;
  },
  onSqlCell: runSqlCell,
  onFinish(evaluation, kept) {
    for (const frame of evaluation.returned.flatMap((value) => framesIn(value))) build.handOut(frame);
    return runUnsentQueries(evaluation, kept);
  },
});
