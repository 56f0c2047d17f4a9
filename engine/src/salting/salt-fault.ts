import type { Origin } from "../base";
import type { Side } from "../logical";
import type { Probe } from "./probes";
import type { SaltValues } from "./salt-values";

export type SaltFault =
  | {
      readonly kind: "nested-generator" | "kept-side-copied" | "fractions" | "written-differently";
      readonly side: Side;
    }
  /** Both sides pick a value by themselves. */
  | { readonly kind: "both-pick" | "both-copied" }
  /** `lost` is the share of the spread values that have no copy, where that can be told. `key` is the rows it concerns. */
  | {
      readonly kind: "values-differ";
      readonly picked: SaltValues;
      readonly copied: SaltValues;
      readonly lost: number | undefined;
      readonly key: Probe["value"] | undefined;
    }
  | { readonly kind: "repeated-copies"; readonly key: Probe["value"] | undefined }
  | { readonly kind: "copies-collapse"; readonly origin: Origin }
  | { readonly kind: "null-salt"; readonly side: Side }
  | { readonly kind: "keys-collide"; readonly how: "text" | "sum" }
  | { readonly kind: "separators-differ"; readonly left: string; readonly right: string }
  /** The rows are right, and a hot key still goes to one task. */
  | { readonly kind: "spreads-nothing"; readonly cause: "constant" | "key" };
