import { hasHole, holdsSecret } from "@joinlens/engine/base";
import type { Invocation } from "../values/invocation";
import { jobValue, variablesDict } from "../values/job-values";
import { type FunctionHandler, functions } from "../values/native";
import { formatDollars } from "../values/templates";
import { likelyText, text, textOf } from "../values/text";
import { Store } from "../values/undo-log";
import { given, NONE, resolved, unknown, type Value } from "../values/value";
import { readFile } from "./files";

/** What the code has put into its environment, and the flags that it has defined. */
export class Declared {
  /** The values that hold unless the job is started with others. */
  readonly environment = new Store();
  /** The values that the code sets, whatever the job is started with. */
  readonly assigned = new Store();
  readonly flags = new Store();
}

function environmentVariable({ evaluation }: Invocation, key: Value | undefined, fallback?: Value): Value {
  const name = likelyText(key) ?? "";
  const assigned = resolved(evaluation.stateOf(Declared).assigned.get(name));
  if (assigned) return assigned;
  const set = resolved(evaluation.stateOf(Declared).environment.get(name));
  // A value from a `.env` file keeps its own assumption.
  if (set?.kind === "text" && set.guess && !evaluation.host.inputs.isStated(name)) return set;
  return jobValue(evaluation, "environment", key, set ?? fallback);
}

function setDefault({ evaluation }: Invocation, name: string | undefined, value: Value): void {
  const { environment } = evaluation.stateOf(Declared);
  if (name !== undefined && !environment.has(name)) evaluation.undoLog.write(environment, name, value);
}

const DOTENV_LINE =
  /^[ \t]*(?:export[ \t]+)?([\w.]+)[ \t]*=[ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|(.*?))[ \t]*(?:[ \t]#.*)?\r?$/gm;

/** The entries of a `.env` file. Its passwords and tokens are left out. */
function dotenvEntries(call: Invocation, path: Value | undefined): [string, Value][] {
  const file = readFile(given(path) ?? text(".env"), call);
  if (file.kind !== "text") return [];
  return [...file.text.matchAll(DOTENV_LINE)].flatMap(([, name = "", ...forms]): [string, Value][] => {
    const content = forms.find((form) => form !== undefined) ?? "";
    const value = { ...file, text: content, hasHoles: hasHole(content) };
    return content === "" || holdsSecret(name, content) ? [] : [[name, value]];
  });
}

const loadDotenv: FunctionHandler = (call, path) => {
  for (const [name, value] of dotenvEntries(call, path)) setDefault(call, name, value);
  return unknown("loaded");
};

export const ENVIRONMENT = new Map([
  ...functions("os", { "getenv(key, default)": environmentVariable }),
  ...functions("os.path", {
    "expandvars(path)": (call, path = NONE) =>
      formatDollars(textOf(path), (name) => environmentVariable(call, text(name))),
  }),
  ...functions("os.environ", {
    "get pop __getitem__(key, default)": environmentVariable,
    "setdefault(key, default)": (call, key, fallback = NONE) => {
      setDefault(call, likelyText(key), fallback);
      return environmentVariable(call, key);
    },
    "__setitem__(key, value)": ({ evaluation }, key, value = NONE) => {
      const name = likelyText(key);
      if (name) evaluation.undoLog.write(evaluation.stateOf(Declared).assigned, name, value);
      return NONE;
    },
    "copy()": ({ evaluation }) => variablesDict(evaluation, "environment"),
  }),
  ...functions("dotenv", {
    "load_dotenv(dotenv_path)": loadDotenv,
    "find_dotenv(filename)": (_, name) => name ?? text(".env"),
    "dotenv_values(dotenv_path)": (call, path) => {
      const entries = dotenvEntries(call, path).filter(([name]) => !call.evaluation.host.inputs.isStated(name));
      return variablesDict(call.evaluation, "environment", entries);
    },
  }),
]);
