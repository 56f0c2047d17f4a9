import { castScalar, type DataType, isInteger, type Scalar, STRING, typeText } from "@joinlens/engine/spark";
import { parseFlag, parseWhole, Unreadable } from "./amounts";
import type { ScalarNode } from "./yaml-node";

export type ColumnValue = Exclude<Scalar, null>;

/** With no type declared, the spelling decides. A code with a leading zero stays text. */
function untyped({ text, quoted }: ScalarNode): ColumnValue {
  if (quoted) return text;
  if (/^-?(?:0|[1-9]\d*)$/.test(text)) return BigInt(text);
  if (/^-?(?:0|[1-9]\d*)\.\d+$/.test(text)) return Number(text);
  return /^(?:true|false)$/i.test(text) ? text.toLowerCase() === "true" : text;
}

function typed(text: string, type: DataType): Scalar | Unreadable | undefined {
  if (type.kind === "string") return text;
  if (type.kind === "boolean") return parseFlag(text);
  if (type.kind === "binary")
    return /^(?:[\da-f]{2})*$/i.test(text) ? text.toLowerCase() : new Unreadable("is not hex");
  if (!isInteger(type)) return castScalar(text, STRING, type);
  const negative = text.trim().startsWith("-");
  const whole = parseWhole(text.trim().slice(Number(negative)));
  return whole instanceof Unreadable ? undefined : castScalar(String(negative ? -whole : whole), STRING, type);
}

/** A hot value, minimum or maximum as a value of its column's type. */
export function columnValue(node: ScalarNode, type: DataType | undefined): ColumnValue | Unreadable {
  if (!type) return untyped(node);
  return typed(node.text, type) ?? new Unreadable(`is not a value of the column's type, ${typeText(type)}`);
}
