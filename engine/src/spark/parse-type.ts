import {
  arrayOf,
  type DataType,
  decimal,
  type Field,
  MAX_DECIMAL_PRECISION,
  type SimpleKind,
  STRING,
} from "./data-type";

const MAX_TYPE_DEPTH = 100;

const SPELLINGS: Readonly<Partial<Record<SimpleKind, readonly string[]>>> = {
  boolean: ["boolean", "bool"],
  tinyint: ["tinyint", "byte"],
  smallint: ["smallint", "short"],
  int: ["int", "integer"],
  bigint: ["bigint", "long"],
  float: ["float", "real"],
  double: ["double"],
  date: ["date"],
  timestamp: ["timestamp", "timestamp_ltz"],
  timestamp_ntz: ["timestamp_ntz"],
  binary: ["binary"],
  void: ["void", "null"],
  variant: ["variant"],
};
const SIMPLE_TYPES = new Map(
  Object.entries(SPELLINGS).flatMap(([kind, names]) => names.map((name) => [name, { kind } as DataType] as const)),
);

class TypeReader {
  private readonly tokens: readonly string[];
  private position = 0;

  constructor(text: string) {
    this.tokens = text.match(/`(?:[^`]|``)*`|'(?:[^'\\]|\\.)*'|[\p{L}\p{N}_]+|\S/gu) ?? [];
  }

  get done(): boolean {
    return this.position === this.tokens.length;
  }

  type(depth: number): DataType | undefined {
    if (depth > MAX_TYPE_DEPTH) return undefined;
    const word = this.next().toLowerCase();
    switch (word) {
      case "string":
      case "varchar":
      case "char":
        return this.numbers() && this.collated();
      case "decimal":
      case "dec":
      case "numeric": {
        const sizes = this.numbers();
        const [precision = 10, scale = 0] = sizes ?? [];
        return sizes && precision <= MAX_DECIMAL_PRECISION && scale <= precision
          ? decimal(precision, scale)
          : undefined;
      }
      case "interval":
        return this.interval();
      case "array":
      case "map":
      case "struct": {
        const type = this.accept("<") ? this.container(word, depth + 1) : undefined;
        return this.accept(">") ? type : undefined;
      }
      default:
        return SIMPLE_TYPES.get(word);
    }
  }

  fields(depth: number): Field[] | undefined {
    const fields: Field[] = [];
    do {
      const word = this.next();
      this.accept(":");
      const type = this.type(depth);
      if (!type) return undefined;
      if (this.accept("not")) this.accept("null");
      if (this.accept("comment")) this.next();
      fields.push({ name: word.startsWith("`") ? word.slice(1, -1).replaceAll("``", "`") : word, type });
    } while (this.accept(","));
    return fields;
  }

  private container(kind: "array" | "map" | "struct", depth: number): DataType | undefined {
    if (kind === "struct") {
      const fields = this.tokens[this.position] === ">" ? [] : this.fields(depth);
      return fields && { kind, fields };
    }
    const first = this.type(depth);
    if (kind === "array") return first && arrayOf(first);
    const value = this.accept(",") ? this.type(depth) : undefined;
    return first && value && { kind, key: first, value };
  }

  private collated(): DataType {
    const collation = this.accept("collate") ? this.next().toUpperCase() : "UTF8_BINARY";
    return collation === "UTF8_BINARY" ? STRING : { kind: "string", collation };
  }

  private interval(): DataType | undefined {
    const unit = this.next();
    if (this.accept("to")) this.next();
    if (/^(year|month)$/i.test(unit)) return { kind: "year_month_interval" };
    return /^(day|hour|minute|second)$/i.test(unit) ? { kind: "day_time_interval" } : undefined;
  }

  private numbers(): number[] | undefined {
    const numbers: number[] = [];
    if (!this.accept("(")) return numbers;
    do numbers.push(Number(this.next()));
    while (this.accept(","));
    return this.accept(")") && numbers.every(Number.isInteger) ? numbers : undefined;
  }

  private next(): string {
    return this.tokens[this.position++] ?? "";
  }

  private accept(token: string): boolean {
    if (this.tokens[this.position]?.toLowerCase() !== token) return false;
    this.position++;
    return true;
  }
}

/** Reads a Spark DDL type such as `array<decimal(12,2)>`, in any letter case. */
export function parseDataType(text: string): DataType | undefined {
  const reader = new TypeReader(text);
  const type = reader.type(0);
  return reader.done ? type : undefined;
}

/** Reads a DDL schema such as `id bigint, name: string`. */
export function parseSchema(text: string): readonly Field[] | undefined {
  const type = parseDataType(text);
  if (type?.kind === "struct") return type.fields;
  const reader = new TypeReader(text);
  const fields = reader.fields(0);
  return reader.done ? fields : undefined;
}
