import { build } from "@joinlens/engine/analyzer";
import { hasHole } from "@joinlens/engine/base";
import type { ProjectSettings } from "../../sites/project-settings";
import { callWithUnknownArguments, membersOf, unknownArgument } from "../interpreter";
import { frameValue, knownFrame } from "../pyspark/as-frame";
import { Driver, driverOf, type Platform } from "../pyspark/driver";
import { readTable } from "../pyspark/readers";
import { sparkUsageOf, usesSpark } from "../pyspark/spark-usage";
import type { Evaluation } from "../values/evaluation";
import type { Invocation } from "../values/invocation";
import type { Native } from "../values/native";
import { concat, likelyText, text, textOf } from "../values/text";
import { type Closure, NONE, type Text, unknown, type Value } from "../values/value";

/** `dbt.ref` and `dbt.source` in a Python model, which name their tables as in a SQL model. */
function readModel(method: string, call: Invocation): Value {
  const { context, session } = driverOf(call);
  const { dbt } = context.project;
  const [table, outer] = call.args.map((arg) => textOf(arg)).reverse();
  if (!dbt || !table || table.hasHoles || outer?.hasHoles) {
    const name = table ?? textOf(NONE);
    return readTable(method === "source" ? concat([outer ?? textOf(NONE), text("."), name]) : name, {}, call);
  }
  const version = call.keywords.get("v") ?? call.keywords.get("version");
  const { parts, ...options } =
    method === "source"
      ? dbt.source(outer?.text ?? "", table.text)
      : dbt.ref(table.text, outer?.text, version && likelyText(textOf(version)));
  return frameValue(build.table(session, parts, options, call.origin));
}

/** A model that imports nothing of Spark's still runs on it, where the project's profile says so. */
const runsOnSpark = (call: Invocation): boolean =>
  usesSpark(sparkUsageOf(call.at.file)) ||
  /spark|databricks|glue/.test(driverOf(call).context.project.dbt?.target("type")?.value ?? "");

type Relation = NonNullable<NonNullable<ProjectSettings["dbt"]>["model"]>["relation"];

/** `dbt.this`, the model's own table. */
class OwnRelation implements Native {
  readonly kind = "native";
  readonly typeName = "this";
  readonly label = "this";

  constructor(private readonly relation: Relation) {}

  printed(): Text {
    return this.textOf(this.relation.parts.join("."));
  }

  attribute(name: string): Value {
    const fromEnd = ["identifier", "schema", "database"].indexOf(name);
    const part = fromEnd < 0 ? undefined : this.relation.parts.at(-1 - fromEnd);
    return part === undefined ? unknown(name) : this.textOf(part);
  }

  callMethod(name: string, call: Invocation): Value {
    return call.unfollowed(name);
  }

  item(): undefined {
    return undefined;
  }

  private textOf(name: string): Text {
    const { assumption } = this.relation;
    return { ...text(name), hasHoles: hasHole(name), guess: assumption, presumed: assumption };
  }
}

/** The model's first parameter. All of it is unknown but for `this`. */
function argumentsOf(body: Closure, relation: Relation | undefined): Map<string, Value> {
  const [parameter] = body.node.parameters;
  if (!parameter || !relation) return new Map();
  const dbt = unknownArgument(body, parameter);
  if (dbt.kind === "unknown") membersOf(dbt).set("this", new OwnRelation(relation));
  return new Map([[parameter.name, dbt]]);
}

/** dbt calls the file's `model`, and stores what it returns. */
function runModel(evaluation: Evaluation): void {
  const { model, dbt } = evaluation.stateOf(Driver).context.project;
  const body = evaluation.modules.get(evaluation.entry.path)?.scope?.variables.get("model");
  if (!model || body?.kind !== "function") return;
  const result = knownFrame(callWithUnknownArguments(body, argumentsOf(body, dbt?.model?.relation)));
  if (result) build.writeModel(result.frame, model, result.frame.plan.origin);
}

export const DBT: Platform = {
  start(_, evaluation) {
    evaluation.scheduled.push(() => runModel(evaluation));
    return { state: {} };
  },
  callOnUnknown: ({ label }, name, call) =>
    label === "dbt" && /^(ref|source)$/.test(name) && runsOnSpark(call) ? readModel(name, call) : undefined,
};
