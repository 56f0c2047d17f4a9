import type { SourceFile } from "../source-files";
import { defaulted } from "../stdlib/defaults";
import { functions } from "../stdlib/native";
import { textOf } from "../values/text";
import { NONE, unknown } from "../values/value";
import { display } from "./actions";
import { knownFrame } from "./as-frame";

export const runsOnDatabricks = ({ format, cells }: SourceFile): boolean =>
  format === "databricks" || cells.some(({ code }) => /\b(dbutils|dlt)\./.test(code.text));

export const widgetKey = (name: string): string => `widget ${name}`;

export const DATABRICKS = new Map([
  ...functions("dbutils.widgets", {
    "text dropdown combobox multiselect(name, defaultValue)": ({ run }, name = NONE, fallback) => {
      run.patches.set(widgetKey(textOf(name).text), defaulted("widget", name, fallback));
      return NONE;
    },
    "get getArgument(name)": ({ run }, name = NONE) => {
      const { text } = textOf(name);
      const value = run.patches.get(widgetKey(text));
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
