import { build, type Frame, type ReadOptions } from "@joinlens/engine/analyzer";
import { type Origin, withoutCredentials } from "@joinlens/engine/base";
import { nameParts } from "../syntax/name-parts";
import type { Expression, Primary, PrimarySource } from "../syntax/nodes";
import { hasHole, holeLabel } from "../syntax/placeholders";
import type { Scope } from "./scope";
import { constantText, filledName } from "./variables";

const FILE_FORMATS = /^(?:parquet|delta|csv|json|orc|avro|text|xml|binaryfile|hudi|iceberg)$/i;

const isPath = (name: string): boolean => name.includes("/");

/** A table's name in parts, with its placeholders filled as far as they can be. */
export function tableName(
  scope: Scope,
  name: Expression,
): Pick<ReadOptions, "assumption"> & { parts: readonly string[] } {
  if (name.kind === "name" && !name.parts.some(hasHole)) return { parts: name.parts };
  const written = name.kind === "name" ? name.parts : nameParts(constantText(scope, name));
  const filled = written.map((part) => filledName(scope, part));
  return {
    parts: filled.flatMap(({ text }, index) => (text === written[index] || isPath(text) ? text : nameParts(text))),
    assumption: filled.find(({ assumption }) => assumption)?.assumption,
  };
}

function readBound(scope: Scope, name: string, options: ReadOptions, origin: Origin): Frame | undefined {
  const key = scope.session.declared.bindings.get(name.toLowerCase());
  return key === undefined
    ? undefined
    : build.read(scope.session, key, isPath(key) ? "path" : "catalog", options, origin);
}

/** A table whose whole name is a placeholder: a DataFrame passed to `spark.sql`, or one that a comment can bind. */
function readHole(scope: Scope, label: string, primary: Primary, options: ReadOptions, origin: Origin): Frame {
  const passed = scope.source.options.formatted?.get(label);
  const name = `\${${label}}`;
  if (passed && !("kind" in passed)) return build.reference(passed, [name], "view", origin);
  const alias = primary.alias?.name;
  const frame =
    readBound(scope, label, options, origin) ??
    (alias === undefined ? undefined : readBound(scope, alias, options, origin)) ??
    build.opaque(scope.session, { label: /^[\w.]+$/.test(label) ? label : (alias ?? label) }, origin);
  return build.alias(frame, name, origin);
}

export function readTable(scope: Scope, primary: Primary, source: PrimarySource & { kind: "table" }): Frame {
  const { session } = scope;
  const origin = scope.origin(source);
  const { parts, assumption } = tableName(scope, source.name);
  const options = { streaming: source.streaming, assumption };
  const [first = "", second] = parts;
  const whole = parts.join(".");

  const cte = parts.length === 1 && !source.model ? scope.cte(first) : undefined;
  if (cte) return build.reference(cte, parts, "cte", origin);
  const label = holeLabel(whole);
  if (label !== undefined && !session.views.has(whole.toLowerCase()))
    return readHole(scope, label, primary, options, origin);
  const bound = readBound(scope, whole, options, origin);
  if (bound) return build.alias(bound, parts.at(-1) as string, origin);
  if (parts.length === 1 && isPath(first))
    return build.alias(build.read(session, first, "path", options, origin), withoutCredentials(first), origin);
  if (
    parts.length === 2 &&
    second &&
    FILE_FORMATS.test(first) &&
    (isPath(second) || hasHole(second) || second.includes("."))
  ) {
    const frame = build.read(session, second, "path", { ...options, format: first.toLowerCase() }, origin);
    return build.alias(frame, withoutCredentials(second), origin);
  }
  // A pipeline's `LIVE.t` is its own table or view `t`.
  return build.table(session, second && first.toUpperCase() === "LIVE" ? parts.slice(1) : parts, options, origin);
}
