/** Luigi. A task's parameters are variables, and its inputs are the outputs of the tasks that it requires. */

import { attributeOf, callMethod, callValue, descriptor, libraryClass } from "../interpreter";
import type { Platform } from "../pyspark/driver";
import { SPARK_CONTEXT } from "../pyspark/spark-context";
import { dict, itemsOf, list, pairsOf } from "../values/collections";
import { callAt, type Invocation } from "../values/invocation";
import { conversionTo, declaredVariable, valueOfVariable } from "../values/job-values";
import { MAX_VALUE_DEPTH } from "../values/limits";
import { functions } from "../values/native";
import { text, textOf } from "../values/text";
import { Store } from "../values/undo-log";
import { type Class, callable, type Instance, NONE, resolved, unknown, type Value } from "../values/value";

const method = (run: (task: Instance | Class, call: Invocation) => Value): Value =>
  descriptor((task) => callable((call) => run(task, call)));

const classOf = (task: Instance | Class): Class => (task.kind === "class" ? task : task.class);

/** Each task has its own value, as in `luigi.cfg`. The bare name stands for all of them, like its `[DEFAULT]`. */
function parameter(type: string, { args, keywords }: Invocation): Value {
  const fallback = args[0] ?? keywords.get("default");
  const convert = conversionTo(type.replace(/^Optional|Parameter$/g, "").replace("Dict", "List"));
  const declared: Value = descriptor((task, { at }) => {
    const { name, mro } = classOf(task);
    const [own = ""] = mro.flatMap(({ members }) => [...members]).find(([, member]) => member === declared) ?? [];
    const variable = declaredVariable(at.evaluation, "parameter", [`${name}.${own}`, own]);
    return variable ? valueOfVariable(variable, fallback, convert) : unknown(own);
  });
  return declared;
}

const TARGET = libraryClass("Target");

function target({ args, keywords }: Invocation): Value {
  const path = args[0] ?? keywords.get("path") ?? unknown("path");
  return { kind: "instance", class: TARGET, members: new Store().set("path", path) };
}

/** The outputs of the tasks, in the lists and dicts that hold those. */
function outputsOf(tasks: Value, call: Invocation, depth = 0): Value {
  const inner = (part: Value): Value => (depth < MAX_VALUE_DEPTH ? outputsOf(part, call, depth + 1) : unknown("input"));
  if (tasks.kind === "list") return list(tasks.items.map(inner), tasks.open, tasks.type);
  if (tasks.kind !== "dict") return callMethod(tasks, "output", callAt(call));
  return dict(
    pairsOf(tasks).map(([key, task]) => [key, inner(task)]),
    tasks.open,
  );
}

/** Another task, with the values that this one was given. */
function cloned(task: Instance | Class, type: Value, call: Invocation): Value {
  const own =
    task.kind === "instance" ? [...task.members].map(([name, value]) => [name, resolved(value)] as const) : [];
  const keywords = [...own, ...call.keywords].filter(([name]) => name !== "cls");
  return callValue(type, callAt(call).passing([], new Map(keywords)));
}

const TASK_MEMBERS = {
  requires: method(() => list([])),
  input: method((task, call) => outputsOf(callMethod(task, "requires", callAt(call)), call)),
  clone: method((task, call) => cloned(task, call.args[0] ?? call.keywords.get("cls") ?? classOf(task), call)),
};

/** Luigi submits a job that calls `main` with the context and the task's options, as strings. */
function submit(call: Invocation): Value {
  const [type] = call.args;
  if (type?.kind !== "class" || call.at.file !== call.evaluation.entry) return NONE;
  call.evaluation.scheduled.push(() => {
    if (type.subclasses || attributeOf(type, "main", call).kind !== "function") return;
    const state = call.evaluation.saveState();
    const task = callValue(type, call.passing([]));
    const { items, open } = itemsOf(callMethod(task, "app_options", call.passing([])));
    const args = [SPARK_CONTEXT, ...items.map((item) => (item.kind === "constant" ? textOf(item) : item))];
    callMethod(task, "main", call.passing(args, undefined, open ? "*" : ""));
    call.evaluation.restoreState(state);
  });
  return NONE;
}

/** `@requires(A, B)` and `@inherits(A, B)` give a task the parameters of others. */
const inheriting = (isRequired: boolean) => (made: Invocation) =>
  callable(({ args: [type = NONE] }) => {
    if (type.kind !== "class") return type;
    const others = [...made.args, ...made.keywords.values()];
    for (const [name, member] of others
      .flatMap((other) => (other.kind === "class" ? other.mro : []))
      .flatMap(({ members }) => [...members]))
      if (member.kind === "native" && !type.mro.some(({ members }) => members.has(name)))
        type.members.set(name, member);
    const requires = method((task, call) => {
      const tasks = others.map((other) => cloned(task, other, call));
      if (made.keywords.size > 0)
        return dict([...made.keywords.keys()].map((name, at) => [text(name), tasks[at] as Value]));
      return tasks.length === 1 ? (tasks[0] as Value) : list(tasks);
    });
    if (isRequired) type.members.set("requires", requires);
    return type;
  });

const task = (): Value => libraryClass("Task", TASK_MEMBERS);

export const LUIGI: Platform = {
  packages: ["luigi"],
  aliases: { "luigi.task": "luigi", "luigi.parameter": "luigi" },
  functions: [functions("luigi.util", { "requires()": inheriting(true), "inherits()": inheriting(false) })],
  members: {
    "luigi.Task": task,
    "luigi.ExternalTask": task,
    "luigi.WrapperTask": task,
    "luigi.contrib.spark.SparkSubmitTask": task,
    "luigi.contrib.spark.PySparkTask": () =>
      libraryClass("PySparkTask", {
        ...TASK_MEMBERS,
        app_options: method(() => list([])),
        __init_subclass__: callable(submit),
      }),
  },
  callUnlisted(owner, name, call) {
    if (!/^luigi\b/.test(owner)) return undefined;
    if (name.endsWith("Parameter")) return parameter(name, call);
    return /^(Local|Hdfs|WebHdfs|S3|GCS)(Flag)?Target$/.test(name) ? target(call) : undefined;
  },
};
