import {
  arrayOf,
  type DataType,
  decimal,
  type Field,
  parseDataType,
  parseSchema,
  STRING,
  UNKNOWN,
} from "@joinlens/engine/spark";
import { dictOfKeywords, itemsOf, list, tuple } from "../values/collections";
import { functions, methods, type NativeType, native, stateOf } from "../values/native";
import { likelyText, text } from "../values/text";
import { given, numberOf, type Value } from "../values/value";

/** `add` changes a struct in place. */
interface Typed {
  type: DataType;
}

const typeValue = (type: DataType): Value => native(TYPE, { type });

function fieldFrom(name: Value | undefined, type: Value | undefined): Field | undefined {
  const written = likelyText(name);
  return written === undefined ? stateOf(name, FIELD) : { name: written, type: dataTypeOf(type) ?? UNKNOWN };
}

const fieldsAs = ({ type }: Typed, each: (field: Field) => Value): Value =>
  type.kind === "struct" ? list(type.fields.map(each)) : list([], true);

const FIELD: NativeType<Field> = {
  name: "StructField",
  methods: methods({}),
  attribute: (field, name) =>
    name === "name" ? text(field.name) : name === "dataType" ? typeValue(field.type) : undefined,
};

const TYPE: NativeType<Typed> = {
  name: "DataType",
  methods: methods({
    "add(field, data_type)": (typed, _, name, type) => {
      const field = fieldFrom(name, type);
      typed.type =
        field && typed.type.kind === "struct" ? { kind: "struct", fields: [...typed.type.fields, field] } : UNKNOWN;
      return native(TYPE, typed);
    },
    "fieldNames()": (typed) => fieldsAs(typed, ({ name }) => text(name)),
  }),
  attribute(typed, name) {
    if (name === "names") return fieldsAs(typed, (field) => text(field.name));
    return name === "fields" ? fieldsAs(typed, (field) => native(FIELD, field)) : undefined;
  },
};

export const schemaValue = (fields: readonly Field[] | undefined): Value =>
  typeValue(fields ? { kind: "struct", fields } : UNKNOWN);

export function dataTypeOf(value: Value | undefined): DataType | undefined {
  const written = likelyText(value);
  return written === undefined ? stateOf(value, TYPE)?.type : parseDataType(written);
}

/** A `StructType` or its DDL. */
export function schemaOf(value: Value | undefined): readonly Field[] | undefined {
  const written = likelyText(value);
  const type = stateOf(value, TYPE)?.type;
  return written === undefined ? (type?.kind === "struct" ? type.fields : undefined) : parseSchema(written);
}

export const TYPES = new Map([
  ...functions("pyspark.sql.types", {
    // Spark's DDL knows each of these by the same word.
    "StringType ByteType ShortType IntegerType LongType FloatType DoubleType BooleanType BinaryType DateType TimestampType VariantType()":
      ({ signature }) => typeValue(parseDataType(signature.api.replace("Type", "").toLowerCase()) ?? UNKNOWN),
    "VarcharType CharType()": () => typeValue(STRING),
    "TimestampNTZType()": () => typeValue({ kind: "timestamp_ntz" }),
    "NullType()": () => typeValue({ kind: "void" }),
    "DecimalType(precision, scale)": (_, precision, scale) =>
      typeValue(decimal(numberOf(precision) ?? 10, numberOf(scale) ?? 0)),
    "ArrayType(elementType)": (_, element) => typeValue(arrayOf(dataTypeOf(element) ?? UNKNOWN)),
    "MapType(keyType, valueType)": (_, key, value) =>
      typeValue({ kind: "map", key: dataTypeOf(key) ?? STRING, value: dataTypeOf(value) ?? UNKNOWN }),
    "StructField(name, dataType)": (call, name, type) => {
      const field = fieldFrom(name, type);
      return field ? native(FIELD, field) : call.unfollowed("StructField");
    },
    "StructType(fields)": (_, source) => {
      const { items, open } = itemsOf(given(source) ?? list([]));
      const fields = items.flatMap((item) => stateOf(item, FIELD) ?? []);
      return schemaValue(open || fields.length < items.length ? undefined : fields);
    },
  }),
  ...functions("pyspark.sql", {
    "Row()": ({ args, keywords }) => (keywords.size > 0 ? dictOfKeywords(keywords) : tuple([...args])),
  }),
]);
