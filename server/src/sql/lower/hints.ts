import { build, type Frame, type HintParameter } from "@joinlens/engine/analyzer";
import { hasHole } from "@joinlens/engine/base";
import { nameParts } from "../syntax/name-parts";
import type { Hint, HintComment } from "../syntax/nodes";
import type { Scope } from "./scope";
import { tableName } from "./tables";

/** Their parameters are not all tables, and only Databricks follows them. */
const DATABRICKS_HINTS = /^(?:SKEW|RANGE_JOIN)$/i;
const DATABRICKS_SIGNS = /Databricks notebook source|\bdbutils\.|\bdlt\./;

function applyHint(scope: Scope, frame: Frame, comment: HintComment, hint: Hint): Frame {
  const { name, parameters } = hint;
  if (hasHole(name.text)) return frame;
  if (DATABRICKS_HINTS.test(name.text)) {
    const origin = scope.origin(name, { kind: "hint", comment, hint });
    const { unit } = scope.source.context.sites.get(origin).span;
    return scope.source.context.project.isBundle || DATABRICKS_SIGNS.test(unit.text)
      ? frame
      : build.hint(frame, name.text, [], origin);
  }
  const only = parameters.length === 1;
  const lowered = parameters.flatMap((written): HintParameter | never[] => {
    if (written.kind === "literal" && written.form === "number") return Number(written.text);
    const parameter =
      written.kind === "name" ? written : { ...written, kind: "name" as const, parts: nameParts(written.text) };
    const origin = scope.origin(only ? name : parameter, { kind: "hint", comment, hint, parameter });
    return { name: tableName(scope, parameter).parts, origin };
  });
  return build.hint(frame, name.text, lowered, scope.origin(name, { kind: "hint", comment, hint }));
}

/** The first hint that is written wins, so it is applied last. */
export function applyHints(scope: Scope, frame: Frame, comments: readonly HintComment[]): Frame {
  return comments
    .flatMap((comment) => comment.hints.map((hint) => ({ comment, hint })))
    .reduceRight((below, { comment, hint }) => applyHint(scope, below, comment, hint), frame);
}
