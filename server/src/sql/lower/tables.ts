import { build, type Frame, type ReadOptions } from "@joinlens/engine/analyzer";
import {
  hasHole,
  holeLabel,
  isVariableName,
  type Origin,
  type Phrase,
  variablesIn,
  withoutCredentials,
} from "@joinlens/engine/base";
import { allOf } from "../../jinja";
import { nameParts } from "../syntax/name-parts";
import type { Expression, Primary, PrimarySource } from "../syntax/nodes";
import { bindingKey } from "./comments";
import type { Scope } from "./scope";
import { assumedIn, constantText, filledName } from "./variables";

const FILE_FORMATS = /^(?:parquet|delta|csv|json|orc|avro|text|xml|binaryfile|hudi|iceberg)$/i;

const isPath = (name: string): boolean => name.includes("/");

const writtenParts = (scope: Scope, name: Expression): readonly string[] =>
  name.kind === "name" ? name.parts : nameParts(constantText(scope, name));

/** A table's name in parts, with its placeholders filled as far as they can be. */
export function tableName(
  scope: Scope,
  name: Expression,
): Pick<ReadOptions, "assumption"> & { parts: readonly string[] } {
  const written = writtenParts(scope, name);
  const filled = written.map((part) => (part.includes("$") ? filledName(scope, part) : { text: part }));
  return {
    parts: filled.flatMap(({ text }, index) =>
      text === written[index] || (isPath(text) && !text.includes("`")) ? text : nameParts(text),
    ),
    assumption: allOf([...filled.map(({ assumption }) => assumption), ...assumedIn(scope, name)]),
  };
}

/** The table that a comment binds the first of these names to. */
function readBound(
  scope: Scope,
  names: readonly (string | undefined)[],
  streaming: boolean,
  origin: Origin,
): Frame | undefined {
  const { bindings } = scope.session.declared;
  const key = bindings.size > 0 ? names.map((name) => name && bindings.get(bindingKey(name))).find(Boolean) : undefined;
  return key ? build.read(scope.session, key, isPath(key) ? "path" : "catalog", { streaming }, origin) : undefined;
}

/** What decided the Jinja conditions of the `SELECT` around. Each is noted at the first character of its tag. */
function assumedByConditions({ block, source }: Scope): Phrase[] {
  const { start = 0, end = 0 } = block?.select ?? {};
  const tags = source.rendered?.assumed.filter(
    (tag) => tag.end === tag.start + 1 && tag.start > start && tag.start < end,
  );
  return tags?.flatMap(({ assumptions }) => assumptions) ?? [];
}

export function readTable(scope: Scope, primary: Primary, source: PrimarySource & { kind: "table" }): Frame {
  const { session } = scope;
  const { streaming } = source;
  const origin = scope.origin(source);
  const written = writtenParts(scope, source.name).join(".");
  const passed = scope.source.options.formatted?.get(holeLabel(written) ?? "");
  if (passed && !("kind" in passed)) return build.reference(passed, [written], "view", origin);

  const name = passed ? { parts: [written] } : tableName(scope, source.name);
  const { parts } = name;
  const [first = "", second] = parts;
  const whole = parts.join(".");
  const cte = parts.length === 1 && !source.model ? scope.cte(first) : undefined;
  if (cte) return build.reference(cte, parts, "cte", origin);

  const relation = source.model ? scope.source.rendered?.relations.get(written) : undefined;
  const label = session.views.has(whole.toLowerCase()) ? undefined : holeLabel(whole);
  const alias = primary.alias?.name;
  const bindable = [scope.textOf(source.name), written, whole, relation?.listedAs, holeLabel(written) && alias];
  const bound = readBound(scope, bindable, streaming, origin);
  if (bound) return build.alias(bound, parts.at(-1) as string, origin);
  if (label !== undefined && (passed || variablesIn(whole).length === 0)) {
    const own = label.replace(/…$/, "");
    return build.alias(
      build.opaque(session, { label: isVariableName(own) ? own : (alias ?? label) }, origin),
      whole,
      origin,
    );
  }

  const assumption = allOf([
    relation?.assumption,
    name.assumption,
    scope.source.options.assumption,
    ...assumedByConditions(scope),
  ]);
  const options = { streaming, assumption, listedAs: relation?.listedAs };
  if (parts.length === 1 && isPath(first))
    return build.alias(build.read(session, first, "path", options, origin), withoutCredentials(first), origin);
  if (
    parts.length === 2 &&
    second &&
    !relation &&
    FILE_FORMATS.test(first) &&
    (isPath(second) || hasHole(second) || second.includes("."))
  ) {
    const frame = build.read(session, second, "path", { ...options, format: first.toLowerCase() }, origin);
    return build.alias(frame, withoutCredentials(second), origin);
  }
  // A pipeline's `LIVE.t` is its own table or view `t`.
  return build.table(
    session,
    second && !relation && first.toUpperCase() === "LIVE" ? parts.slice(1) : parts,
    options,
    origin,
  );
}
