// The row of a query that the statistics answer, such as `df.agg(F.max("day")).first()`.
import { type CollectedRow, collectedEnds, type Frame } from "@joinlens/engine/analyzer";
import { microsOf } from "@joinlens/engine/base";
import { isDatetime } from "@joinlens/engine/spark";
import { Moment } from "../stdlib/dates";
import { dictOfKeywords, tuple } from "../values/collections";
import type { Evaluation } from "../values/evaluation";
import { presumedNumber, presumedText } from "../values/guesses";
import { boundMethod, type Native } from "../values/native";
import { likelyText, text } from "../values/text";
import { constant, foreign, numberOf, type Value } from "../values/value";

class Row implements Native {
  readonly kind = "native";
  readonly typeName = "Row";
  readonly label = "row";

  constructor(private readonly fields: readonly (readonly [string, Value])[]) {}

  callMethod(name: string): Value {
    return name === "asDict" ? dictOfKeywords(this.fields, false) : foreign(name);
  }

  attribute(name: string): Value {
    return name === "asDict"
      ? boundMethod(this, name)
      : (this.fields.find(([own]) => own === name)?.[1] ?? foreign(name));
  }

  item(index: Value): Value {
    const position = numberOf(index);
    return position === undefined
      ? this.attribute(likelyText(index) ?? "field")
      : (this.fields.at(position)?.[1] ?? foreign("field"));
  }

  slice(start: Value): Value {
    return tuple(this.fields.slice(numberOf(start)).map(([, value]) => value));
  }
}

function valueOfField(
  { type, value }: CollectedRow["fields"][number],
  presumed: CollectedRow["assumption"],
  evaluation: Evaluation,
): Value | undefined {
  if (typeof value === "bigint") return presumedNumber(constant(value), "field", presumed, evaluation);
  if (typeof value !== "string") return undefined;
  if (type.kind === "string") return presumedText(text(value), presumed, evaluation);
  const micros = isDatetime(type) ? microsOf(value) : undefined;
  return micros === undefined
    ? undefined
    : new Moment({ micros, type: type.kind === "date" ? "date" : "datetime", presumed });
}

/** A fix must hold whatever the table holds, so its evaluation gets nothing. */
export function collectedRow(frame: Frame, evaluation: Evaluation): Value | undefined {
  const row = collectedEnds(frame);
  if (!row) return undefined;
  evaluation.assumes = true;
  if (evaluation.overridesDefaults) return undefined;
  return new Row(
    row.fields.map((field) => [field.name, valueOfField(field, row.assumption, evaluation) ?? foreign("field")]),
  );
}
