import { isSparkFunction } from "../pyspark/function-names";
import { namedLikeSpark, usesSpark } from "../pyspark/recognition";
import { SESSION } from "../pyspark/session";
import { externalMember, isExternal } from "../stdlib";
import type { Name } from "../syntax/nodes";
import type { Context } from "../values/place";
import { text } from "../values/text";
import { callable, external, resolved, unknown, type Value } from "../values/value";

const FUNCTIONS = "pyspark.sql.functions";

/** What a platform, or a notebook that cannot be read, is taken to have defined. */
const PRESET: ReadonlyMap<string, string> = new Map([
  ["F", FUNCTIONS],
  ["Window", "pyspark.sql.Window"],
  ["SparkSession", "pyspark.sql.SparkSession"],
  ["DeltaTable", "delta.DeltaTable"],
  ["dlt", "dlt"],
  // Foundry's workbooks pass Spark's DataFrames under this name.
  ["transform_pandas", "transforms.api.transform_df"],
  ["Input", "transforms.api.Input"],
  // Built into Python 2.
  ["reduce", "functools.reduce"],
  ["dbutils", "dbutils"],
  ["display", "dbutils.display"],
]);

function undefinedName(node: Name, at: Context): Value {
  const { id } = node;
  // Python allows `import *` only at the top of a module.
  const { module } = at.scope;
  const modules = module.starred;
  if (modules.includes(FUNCTIONS) && isSparkFunction(id)) return external(`${FUNCTIONS}.${id}`);
  const home = [...modules, "builtins"].find((path) => isExternal(`${path}.${id}`));
  if (home) return externalMember(home, id, at.evaluation);
  if (id === "__file__") return text(at.file.path);
  if ((id === "table" || id === "sql") && at.file.format === "databricks" && /^\(/.test(textAfter(node, at)))
    return callable((call) => call.evaluation.evaluator.callMethod(SESSION, id, call));
  const preset = PRESET.get(id);
  if (preset) return external(preset);
  if (usesSpark(at.file.sparkUsage) && isSparkFunction(id) && /^\s*\(/.test(textAfter(node, at)))
    return external(`${FUNCTIONS}.${id}`);
  module.undefinedNames ??= new Map();
  const made = unknown(id, { named: true, place: { at, node } });
  const value = module.undefinedNames.get(id) ?? namedLikeSpark(made) ?? made;
  module.undefinedNames.set(id, value);
  return value;
}

const textAfter = ({ end }: Name, { cell, top }: Context): string =>
  cell.code.text.slice(top.offset + end, top.offset + end + 2);

export const readName = (node: Name, at: Context): Value => resolved(at.scope.find(node.id)) ?? undefinedName(node, at);
