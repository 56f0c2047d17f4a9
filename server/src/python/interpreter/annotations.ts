import type { Expression } from "../syntax/nodes";
import type { Evaluation } from "../values/evaluation";
import { type Context, type Place, sourceOf } from "../values/place";
import { textOf } from "../values/text";
import { type Class, foreign, isForeign, resolved, type Unknown, type Value } from "../values/value";
import { isAbstract, standInFor } from "./classes";
import { attributeOf } from "./members";

/** The dotted name of the one type that an annotation allows besides `None`. */
function typeName(annotation: Expression, at: Context): string | undefined {
  const written = sourceOf(at, annotation).replace(/["'\s]/g, "");
  const inner = /^(?:\w+\.)?(?:Optional|Union|Annotated)\[(.*)\]$/.exec(written)?.[1] ?? written;
  const choices = inner.split(/[|,]/).filter((choice) => choice !== "None");
  const [first = ""] = choices;
  return (choices.length === 1 || written.includes("Annotated")) && /^[\w.]+$/.test(first) ? first : undefined;
}

/** An interface with one known implementation is taken for that. */
function implementationOf(type: Class): Class {
  const [only, ...others] = type.subclasses ?? [];
  if (!only || others.length > 0) return type;
  return [...type.members.values()].some((member) => member.kind === "function" && isAbstract(member)) ? only : type;
}

function ofClass(value: Unknown, type: Class, { constructing }: Evaluation): Value {
  if (type.style === "enum" || type.style === "dict" || value.members || value.given?.length || constructing.has(type))
    return value;
  constructing.add(type);
  try {
    return standInFor(value, implementationOf(type));
  } finally {
    constructing.delete(type);
  }
}

function typeNamed([first = "", ...members]: readonly string[], place: Place): Value | undefined {
  const start = resolved(place.at.scope.find(first));
  return start && members.reduce((object, name) => attributeOf(object, name, place), start);
}

/** An unknown value, or what a library takes it for by its name. */
export const recognized = (value: Unknown, { libraries }: Evaluation): Value =>
  (isForeign(value) ? undefined : libraries.recognizeByName(value)) ?? value;

/** What an unknown value is, going by its annotation or else by its name. */
export function declaredAs(value: Unknown, annotation: Expression | undefined, at: Context): Value {
  const parts = annotation && typeName(annotation, at)?.split(".");
  if (!parts) return recognized(value, at.evaluation);
  if (parts[0] === "str") return textOf(value);
  const place = { at, node: annotation };
  const type = typeNamed(parts, place);
  if (isForeign(type)) return foreign(value.label);
  const name = (type?.kind === "external" ? type.path.split(".") : parts).at(-1) as string;
  const object = at.evaluation.libraries.recognizeByType(value, name, type, place);
  return object ?? (type?.kind === "class" ? ofClass(value, type, at.evaluation) : recognized(value, at.evaluation));
}

/** An argument as its parameter takes it. */
export function passedAs(value: Value, annotation: Expression | undefined, at: Context): Value {
  if (value.kind === "unknown") return declaredAs(value, annotation, at);
  if (!annotation || value.kind !== "native" || !value.passedAs) return value;
  return value.passedAs(() => {
    const parts = typeName(annotation, at)?.split(".");
    return parts && typeNamed(parts, { at, node: annotation });
  }, at);
}

/** The variable that a test such as `isinstance(x, threading.Thread)` shows to be another library's. */
export function foreignIf(test: Expression, at: Context): string | undefined {
  if (test.kind !== "call" || test.callee.kind !== "name" || test.callee.id !== "isinstance") return undefined;
  const [subject, type] = test.args;
  const parts = type && type.kind !== "keyword" && typeName(type, at)?.split(".");
  return subject?.kind === "name" && parts && isForeign(typeNamed(parts, { at, node: type })) ? subject.id : undefined;
}
