export type IntegerKind = "tinyint" | "smallint" | "int" | "bigint";

export type SimpleKind =
  | IntegerKind
  | "boolean"
  | "float"
  | "double"
  | "date"
  | "timestamp"
  | "timestamp_ntz"
  | "binary"
  | "void"
  | "variant"
  | "year_month_interval"
  | "day_time_interval"
  /** One column whose type the code and the config do not tell. */
  | "unknown"
  /** Stands for all the unnamed columns of an open schema: any number of them, of any type. */
  | "rest";

export interface Field {
  readonly name: string;
  readonly type: DataType;
}

export type DataType =
  | { readonly kind: SimpleKind }
  | { readonly kind: "string"; readonly collation?: string }
  | { readonly kind: "decimal"; readonly precision: number; readonly scale: number }
  | { readonly kind: "array"; readonly element: DataType }
  | { readonly kind: "map"; readonly key: DataType; readonly value: DataType }
  | { readonly kind: "struct"; readonly fields: readonly Field[] };

export const BOOLEAN: DataType = { kind: "boolean" };
export const INT: DataType = { kind: "int" };
export const BIGINT: DataType = { kind: "bigint" };
export const DOUBLE: DataType = { kind: "double" };
export const STRING: DataType = { kind: "string" };
export const BINARY: DataType = { kind: "binary" };
export const DATE: DataType = { kind: "date" };
export const TIMESTAMP: DataType = { kind: "timestamp" };
export const VOID: DataType = { kind: "void" };
export const UNKNOWN: DataType = { kind: "unknown" };
export const REST: DataType = { kind: "rest" };

export const MAX_DECIMAL_PRECISION = 38;

export const decimal = (precision: number, scale: number): DataType => ({ kind: "decimal", precision, scale });
export const arrayOf = (element: DataType): DataType => ({ kind: "array", element });

export const INTEGER_BYTES: Readonly<Record<IntegerKind, number>> = { tinyint: 1, smallint: 2, int: 4, bigint: 8 };

export const isInteger = (type: DataType): type is { kind: IntegerKind } => type.kind in INTEGER_BYTES;
export const isFloating = (type: DataType): boolean => type.kind === "float" || type.kind === "double";
export const isNumeric = (type: DataType): boolean => isInteger(type) || isFloating(type) || type.kind === "decimal";
export const isDatetime = (type: DataType): boolean => type.kind === "date" || type.kind.startsWith("timestamp");
export const isKnown = (type: DataType): boolean => type.kind !== "unknown" && type.kind !== "rest";

/** The type in Spark's DDL. */
export function typeText(type: DataType): string {
  switch (type.kind) {
    case "decimal":
      return `decimal(${type.precision},${type.scale})`;
    case "array":
      return `array<${typeText(type.element)}>`;
    case "map":
      return `map<${typeText(type.key)},${typeText(type.value)}>`;
    case "struct":
      return `struct<${type.fields.map((field) => `${field.name}:${typeText(field.type)}`).join(",")}>`;
    case "string":
      return type.collation ? `string collate ${type.collation}` : "string";
    case "year_month_interval":
      return "interval year to month";
    case "day_time_interval":
      return "interval day to second";
    default:
      return type.kind;
  }
}

export const sameType = (a: DataType, b: DataType): boolean =>
  a === b || (a.kind === b.kind && typeText(a) === typeText(b));
