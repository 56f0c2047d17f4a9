import type { Origin } from "./origin";
import { variablesIn } from "./variables";

/** What a prediction waits on. */
export type Missing =
  /** A table that the config does not list, or a field that its entry lacks. */
  | {
      readonly kind: "statistic";
      readonly table: string;
      readonly column?: string;
      readonly field: "table" | "rows" | "bytes" | "columns" | "type" | "distinct" | "nulls" | "hot" | "min" | "max";
      readonly origin: Origin;
    }
  /** A DataFrame that is tied to no table, such as a parameter. `fullName` is the variable that can name its table. */
  | { readonly kind: "binding"; readonly variable: string; readonly fullName?: string; readonly origin: Origin }
  /** A value that the job is started with, which `variables` can give. */
  | { readonly kind: "variable"; readonly name: string; readonly origin: Origin }
  /** A function that cannot be followed, which `keepsRows` can name. */
  | { readonly kind: "helper"; readonly name: string; readonly origin: Origin }
  /** A step, key or setting that cannot be told from the code. */
  | { readonly kind: "code"; readonly what: string; readonly origin: Origin };

/** What to supply first. A table cannot be measured while its name waits on variables. */
export const firstNeeds = (missing: readonly Missing[]): Missing[] =>
  missing.flatMap((each): Missing[] => {
    const names = each.kind === "statistic" && each.field === "table" ? variablesIn(each.table) : [];
    return names.length > 0 ? names.map((name) => ({ kind: "variable", name, origin: each.origin })) : [each];
  });
