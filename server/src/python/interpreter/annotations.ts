import { promote } from "../pyspark/as-frame";
import { namedLikeSpark } from "../pyspark/recognition";
import { SESSION } from "../pyspark/session";
import { unknownColumn } from "../pyspark/terms";
import type { Expression } from "../syntax/nodes";
import { type Context, type Place, sourceOf } from "../values/place";
import { hole } from "../values/text";
import { type Class, foreign, resolved, type Unknown, unknown, type Value } from "../values/value";
import { instanceWithUnknownArguments } from "./classes";
import { attributeOf } from "./members";

/** The dotted name of the one type that an annotation allows besides `None`. */
function typeName(annotation: Expression, at: Context): string | undefined {
  const written = sourceOf(at, annotation).replace(/["'\s]/g, "");
  const inner = /^(?:\w+\.)?(?:Optional|Union|Annotated)\[(.*)\]$/.exec(written)?.[1] ?? written;
  const choices = inner.split(/[|,]/).filter((choice) => choice !== "None");
  const [first = ""] = choices;
  return (choices.length === 1 || written.includes("Annotated")) && /^[\w.]+$/.test(first) ? first : undefined;
}

const beingMade = new Set<Class>();

function ofClass(value: Unknown, type: Class): Value {
  if (type.style === "enum" || type.style === "dict" || value.members || value.given?.length || beingMade.has(type))
    return value;
  beingMade.add(type);
  try {
    return instanceWithUnknownArguments(type);
  } finally {
    beingMade.delete(type);
  }
}

function typeNamed([first = "", ...members]: readonly string[], place: Place): Value | undefined {
  const start = resolved(place.at.scope.find(first));
  return start && members.reduce((object, name) => attributeOf(object, name, place), start);
}

export const isForeign = (value: Value | undefined): boolean => value?.kind === "unknown" && value.family === "foreign";

/** What an unknown value is, going by its annotation or else by its name. */
export function declaredAs(value: Unknown, annotation: Expression | undefined, at: Context | undefined): Value {
  const parts = annotation && at && typeName(annotation, at)?.split(".");
  if (!parts) return namedLikeSpark(value) ?? value;
  if (parts[0] === "str") return hole(value.label);
  const place = { at, node: annotation };
  const type = typeNamed(parts, place);
  const name = (type?.kind === "external" ? type.path.split(".") : parts).at(-1) as string;
  const isSparks =
    type?.kind === "external"
      ? type.path.startsWith("pyspark")
      : at.file.sparkUsage === "spark" && type?.kind !== "class";
  if (isForeign(type) || (isSparks && name === "RDD")) return foreign(value.label);
  if (/^(Py)?Spark_?(DataFrame|DF)$/i.test(name) || (isSparks && name === "DataFrame"))
    return promote(isForeign(value) ? unknown(value.label, { given: [value] }) : value, place);
  if (type?.kind === "class") return ofClass(value, type);
  if (isSparks && name === "Column") return value.column ?? (value.member ? value : unknownColumn(value.label));
  return name === "SparkSession" ? SESSION : (namedLikeSpark(value) ?? value);
}

/** An argument as its parameter takes it. Code for several libraries hands one value to a function for each. */
export function passedAs(value: Value, annotation: Expression | undefined, at: Context): Value {
  if (value.kind === "unknown") return declaredAs(value, annotation, at);
  const parts =
    value.kind === "frame" && at.file.sparkUsage !== "spark" && annotation && typeName(annotation, at)?.split(".");
  return parts && isForeign(typeNamed(parts, { at, node: annotation })) ? foreign("DataFrame") : value;
}

/** The variable that a test such as `isinstance(df, pd.DataFrame)` shows to be another library's. */
export function foreignIf(test: Expression, at: Context): string | undefined {
  if (test.kind !== "call" || test.callee.kind !== "name" || test.callee.id !== "isinstance") return undefined;
  const [subject, type] = test.args;
  const parts = type && type.kind !== "keyword" && typeName(type, at)?.split(".");
  return subject?.kind === "name" && parts && isForeign(typeNamed(parts, { at, node: type })) ? subject.id : undefined;
}
