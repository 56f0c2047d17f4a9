import { display } from "../pyspark/actions";
import { knownFrame } from "../pyspark/as-frame";
import { defaulted } from "../stdlib/defaults";
import type { SourceFile } from "../syntax/source-files";
import { functions } from "../values/native";
import { textOf } from "../values/text";
import { NONE, unknown } from "../values/value";

export const runsOnDatabricks = ({ format, cells }: SourceFile): boolean =>
  format === "databricks" || cells.some(({ code }) => /\b(dbutils|dlt)\./.test(code.text));

export const widgetKey = (name: string): string => `widget ${name}`;

export const DATABRICKS = new Map([
  ...functions("dbutils.widgets", {
    "text dropdown combobox multiselect(name, defaultValue)": ({ evaluation }, name = NONE, fallback) => {
      evaluation.patches.set(widgetKey(textOf(name).text), defaulted("widget", name, fallback));
      return NONE;
    },
    "get getArgument(name)": ({ evaluation }, name = NONE) => {
      const { text } = textOf(name);
      const value = evaluation.patches.get(widgetKey(text));
      return value?.kind === "text" ? value : unknown(text);
    },
  }),
  ...functions("dbutils.jobs.taskValues", {
    "get(taskKey, key, default, debugValue)": (_, __, key, fallback, debug) =>
      defaulted("task value", key, fallback ?? debug),
  }),
  ...functions("dbutils", {
    "display(input)": (call, input) => {
      const frame = knownFrame(input);
      return frame ? display(frame, call) : NONE;
    },
  }),
]);
