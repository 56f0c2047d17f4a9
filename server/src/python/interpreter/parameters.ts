/** Assignments that only give defaults: those of a notebook's parameter cell, and the fields of a settings class. */

import { code, holdsSecret, phrase } from "@joinlens/engine/base";
import type { ClassDefinition } from "../syntax/nodes";
import { entryOf } from "../values/collections";
import { conversionLike, conversionTo, declaredVariable, statedValue, valueOfVariable } from "../values/job-values";
import { type Context, sourceOf } from "../values/place";
import { likelyText, text, textOf } from "../values/text";
import { type Class, isNone, resolved, unknown, type Value } from "../values/value";
import { inheritedMember } from "./classes";
import { bind } from "./statements";

const isData = (value: Value): boolean => /^(constant|text|list|dict|unknown)$/.test(value.kind);

/** The cell is how the notebook runs by hand, so its values decide conditions. A blank one waits for its variable. */
function parameterValue(name: string, written: Value, { evaluation }: Context): Value {
  const variable = declaredVariable(evaluation, "parameter", [name]);
  if (!variable) return written;
  const isBlank = isNone(written) || written.kind === "unknown" || likelyText(written) === "";
  const fallback =
    isBlank || written.kind === "list" || written.kind === "dict" ? undefined : likelyText(textOf(written));
  const stated = statedValue(variable, conversionLike(written), fallback);
  if (stated || isBlank || (written.kind === "text" && holdsSecret(name, written.text)))
    return stated ?? unknown(name, { variable });
  const presumed = phrase`The parameter ${code(name)} has its default value`;
  const isScalar = written.kind === "constant" || (written.kind === "text" && !written.guess);
  return evaluation.assumed(isScalar ? { ...written, presumed } : written, name, () => presumed);
}

/** Replaces what a statement of a parameter cell has assigned with what the notebook is started with. */
export function takeParameters(at: Context): void {
  const { statement, scope, evaluation } = at;
  for (const target of statement.kind === "assign" ? statement.targets : []) {
    if (target.kind !== "name") continue;
    const written = resolved(scope.variables.get(target.id)) ?? unknown(target.id);
    const passed = evaluation.runArguments.get(target.id);
    if (passed || isData(written)) bind(target.id, passed ?? parameterValue(target.id, written, at), at);
  }
}

function environmentPrefix({ mro }: Class): string {
  const [inner, options] = [inheritedMember(mro, "Config"), inheritedMember(mro, "model_config")];
  if (inner?.kind === "class") return likelyText(inheritedMember(inner.mro, "env_prefix")) ?? "";
  return (options?.kind === "dict" && likelyText(entryOf(options, text("env_prefix")))) || "";
}

/** pydantic's `BaseSettings` takes each field from the environment. Call it once the class is defined. */
export function takeSettings(node: ClassDefinition, at: Context): void {
  const type = resolved(at.scope.find(node.name.id));
  if (type?.kind !== "class") return;
  type.readsEnvironment =
    node.bases.some((base) => sourceOf(at, base).endsWith("BaseSettings")) ||
    type.mro.some((base) => base.readsEnvironment);
  if (!type.readsEnvironment) return;
  const prefix = environmentPrefix(type);
  for (const [name, { annotation, at: declared }] of type.fields) {
    const fallback = resolved(type.members.get(name));
    const variable = declaredVariable(at.evaluation, "environment", [prefix + name, name]);
    if (!variable || name === "model_config" || (fallback && !isData(fallback))) continue;
    const convert = annotation && conversionTo(sourceOf(declared, annotation));
    type.members.set(name, valueOfVariable(variable, fallback, convert));
  }
}
