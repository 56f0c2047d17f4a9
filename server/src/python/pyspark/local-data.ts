import { build, type UnresolvedExpr } from "@joinlens/engine/analyzer";
import { literal } from "@joinlens/engine/logical";
import { BIGINT, type Field, UNKNOWN } from "@joinlens/engine/spark";
import { entryOf, itemsOf, keywordsOf } from "../values/collections";
import type { Invocation } from "../values/invocation";
import { likelyText, text } from "../values/text";
import { bigintOf, given, NONE, numberOf, type Value } from "../values/value";
import { framesBehind, frameValue } from "./as-frame";
import { sessionOf } from "./driver";
import { exprOf } from "./expressions";
import { dataTypeOf, schemaOf } from "./types";

function fieldsOf(schema: Value | undefined, firstRow: Value | undefined): readonly Field[] | undefined {
  const untyped = (name: string): Field => ({ name, type: UNKNOWN });
  if (schema?.kind === "list") {
    const names = schema.items.flatMap((item) => likelyText(item) ?? []);
    return schema.open || names.length < schema.items.length ? undefined : names.map(untyped);
  }
  if (schema) {
    const type = dataTypeOf(schema);
    return schemaOf(schema) ?? (type && type.kind !== "unknown" ? [{ name: "value", type }] : undefined);
  }
  if (firstRow?.kind === "dict") return keywordsOf(firstRow).map(([name]) => untyped(name));
  return firstRow?.kind === "list" ? firstRow.items.map((_, index) => untyped(`_${index + 1}`)) : undefined;
}

/** PySpark infers `bigint` for every Python integer. */
function cellOf(value: Value): UnresolvedExpr {
  const whole = bigintOf(value);
  return whole === undefined ? exprOf(value, "literals") : literal(BigInt.asIntN(64, whole), BIGINT);
}

function rowOf(row: Value, fields: readonly Field[]): UnresolvedExpr[] {
  if (row.kind === "dict") return fields.map(({ name }) => cellOf(entryOf(row, text(name)) ?? NONE));
  return row.kind === "list" ? row.items.map(cellOf) : [cellOf(row)];
}

export function createDataFrame(call: Invocation, data: Value | undefined, schema: Value | undefined): Value {
  const { origin } = call;
  const session = sessionOf(call);
  const { items, open } = itemsOf(data);
  const fields = fieldsOf(given(schema), items[0]);
  const inputs = data?.kind === "unknown" ? framesBehind(data) : [];
  if (inputs.length > 0)
    return frameValue(build.opaque(session, { label: "createDataFrame", inputs, schema: fields }, origin));
  const isPandas = data?.kind === "unknown" && data.family === "foreign" && !/rdd|parallelize|map/i.test(data.label);
  const rows = fields && !open ? items.map((row) => rowOf(row, fields)) : undefined;
  const rowCount = open ? undefined : items.length;
  return frameValue(
    build.localData(session, { source: isPandas ? "pandas" : "python", fields, rows, rowCount }, origin),
  );
}

export function range(call: Invocation, ...[first, second, by, partitions]: (Value | undefined)[]): Value {
  const bounds = first && given(second) ? [first, second] : [undefined, given(second) ?? first];
  const whole = (value: Value | undefined, otherwise?: bigint): bigint | undefined => {
    if (!value) return otherwise;
    const number = numberOf(value);
    return bigintOf(value) ?? (number === undefined ? undefined : BigInt(Math.trunc(number)));
  };
  const [start, end, step] = [whole(bounds[0], 0n), whole(bounds[1]), whole(given(by), 1n)];
  const known = start !== undefined && end !== undefined && step ? { start, end, step } : undefined;
  return frameValue(build.range(sessionOf(call), known, numberOf(partitions), call.origin));
}
