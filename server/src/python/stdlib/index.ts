import { DATABRICKS } from "../platforms/databricks";
import { DELTA } from "../platforms/delta";
import { FOUNDRY } from "../platforms/foundry";
import { GLUE } from "../platforms/glue";
import { KEDRO } from "../platforms/kedro";
import { PIPELINES } from "../platforms/pipelines";
import { warehouseQuery } from "../platforms/warehouse";
import { callSparkFunction } from "../pyspark/functions";
import { SESSION, SESSION_CLASSES, sessionClassMember } from "../pyspark/session";
import { TYPES } from "../pyspark/types";
import { WINDOWS } from "../pyspark/windows";
import type { Evaluation } from "../values/evaluation";
import type { Invocation } from "../values/invocation";
import { apply, words } from "../values/native";
import { once } from "../values/text";
import { external, foreign, NONE, type Value } from "../values/value";
import { BUILTINS } from "./builtins";
import { COMMAND_LINE } from "./command-line";
import { DATES } from "./dates";
import { LISTINGS } from "./listings";
import { RECORDS } from "./records";
import { SETTINGS_FILES } from "./settings-files";
import { STANDARD } from "./standard";

/** Packages that are never looked for in the workspace. */
const KNOWN = new Set(
  words(`pyspark delta dlt awsglue dbutils notebookutils mssparkutils __future__ abc argparse attr attrs builtins click collections
  concurrent configparser contextlib copy dataclasses datetime decimal enum functools glob importlib inspect itertools jinja2 json logging math numpy operator optparse os pkgutil pydantic typer
  pathlib posixpath random string sys textwrap time types typing uuid warnings yaml`),
);

/** Packages with a `join` or a `sql` of their own. */
export const RIVALS = words(`pandas polars sqlalchemy sqlmodel duckdb snowflake ibis dask modin cudf geopandas pyarrow
  narwhals daft ray vaex xarray hail pyflink apache_beam peewee pypika sqlglot threading multiprocessing queue shlex re`);
const FOREIGN = new Set(RIVALS);

export const isLibrary = (name: string): boolean => KNOWN.has(name) || FOREIGN.has(name);

/** A top-level package that is not the workspace's. */
export function libraryNamed(name: string): Value | undefined {
  if (FOREIGN.has(name)) return foreign(name);
  return KNOWN.has(name) ? external(name) : undefined;
}

/** Packages whose names a workspace might use too, so that only these modules of theirs are known. */
export const libraryModule = (dotted: string): Value | undefined =>
  /^(transforms\.api|databricks\.sdk\.runtime|databricks\.connect|kedro\.pipeline(\.\w+)?)$/.test(dotted)
    ? external(dotted)
    : undefined;

/** One path for each thing that can be imported from several. */
const ALIASES: ReadonlyMap<string, string> = new Map([
  ...words("session dataframe column window context connect classic").map(
    (name) => [`pyspark.sql.${name}`, "pyspark.sql"] as const,
  ),
  ...words("context dynamicframe transforms").map((name) => [`awsglue.${name}`, "awsglue"] as const),
  ...words("SQLContext HiveContext Row").map((name) => [`pyspark.${name}`, `pyspark.sql.${name}`] as const),
  ["pyspark.sql.functions.builtin", "pyspark.sql.functions"],
  ["pyspark.sql.types.Row", "pyspark.sql.Row"],
  ["pyspark.context", "pyspark"],
  ["pyspark.conf", "pyspark"],
  ["pyspark.files", "pyspark"],
  ["pyspark.pipelines", "dlt"],
  ["databricks.connect.DatabricksSession", "pyspark.sql.SparkSession"],
  ["transforms.api.transform.spark.using", "transforms.api.transform"],
  ["kedro.pipeline.modular_pipeline", "kedro.pipeline"],
  ["delta.tables", "delta"],
  ["databricks.sdk.runtime.dbutils", "dbutils"],
  ["databricks.sdk.runtime.display", "dbutils.display"],
]);

export function externalMember(of: string, name: string, evaluation: Evaluation): Value {
  const path = ALIASES.get(`${of}.${name}`) ?? `${of}.${name}`;
  if (path === "pyspark.pandas") return foreign(name);
  if (path === "databricks.sdk.runtime.spark" || path === "pyspark.shell.spark") return SESSION;
  return evaluation.patches.get(path) ?? sessionClassMember(path) ?? external(path);
}

const everyFunction = once(
  () =>
    new Map(
      [
        BUILTINS,
        STANDARD,
        RECORDS,
        COMMAND_LINE,
        SETTINGS_FILES,
        LISTINGS,
        DATES,
        SESSION_CLASSES,
        TYPES,
        WINDOWS,
        DELTA,
        GLUE,
        FOUNDRY,
        PIPELINES,
        KEDRO,
        DATABRICKS,
      ].flatMap((table) => [...table]),
    ),
);

export const isExternal = (path: string): boolean => everyFunction().has(path);

export function callExternal(path: string, call: Invocation): Value {
  const listed = everyFunction().get(path);
  if (listed) return apply(listed, undefined, call);
  const dot = path.lastIndexOf(".");
  const [owner, name] = [path.slice(0, dot), path.slice(dot + 1)];
  if (owner === "pyspark.sql.functions") return callSparkFunction(name, call.passedToSpark());
  if (owner === "pyspark.sql.DataFrame" || owner === "pyspark.sql.Column") {
    const [receiver = NONE, ...args] = call.args;
    return call.evaluation.evaluator.callMethod(receiver, name, call.passing(args, call.keywords, call.open));
  }
  return warehouseQuery(undefined, name, call) ?? call.unfollowed(name);
}
