import type { Origin } from "./origin";

/** What a prediction waits on. */
export type Missing =
  /** A table that the config does not list, or a field that its entry lacks. */
  | {
      readonly kind: "statistic";
      readonly table: string;
      readonly column?: string;
      readonly field: "table" | "rows" | "bytes" | "columns" | "type" | "distinct" | "nulls" | "hot";
      readonly origin: Origin;
    }
  /** A DataFrame that is tied to no table, such as a parameter. */
  | { readonly kind: "binding"; readonly variable: string; readonly origin: Origin }
  /** A step, key or setting that cannot be told from the code. */
  | { readonly kind: "code"; readonly what: string; readonly origin: Origin };
