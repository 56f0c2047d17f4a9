import type { Origin, Phrase } from "../base";
import type { KeyPair } from "../detectors";
import type { Join, Side, VisibleColumn } from "../logical";
import type { JoinPrediction } from "../runtime";
import type { KnownValue } from "../spark";

export const FIX_IDS = [
  "broadcast",
  "remove-hint",
  "correct-hint",
  "shuffle-hash",
  "merge-hint",
  "salt",
  "salt-hot-keys",
  "split-hot-keys",
  "split-null-keys",
  "repair-salt",
  "remove-salt",
  "prune-columns",
  "set-conf",
  "not-exists",
  "null-safe-equals",
  "add-key-columns",
] as const;

export type FixId = (typeof FIX_IDS)[number];

export type HotValue = Exclude<KnownValue, null>;

/** How a key of any type is read before it is looked up among hot values. */
export type KeyReading = "integer" | "double" | "date" | "text" | "hash";

export interface HotList {
  readonly reading: KeyReading;
  readonly values: readonly (bigint | string)[];
}

/** The hot values of one key column. */
export interface HotValues {
  readonly key: KeyPair;
  readonly values: readonly HotValue[];
  /** The same values, as code tests for them. */
  readonly lists: readonly HotList[];
  /** NULL is hot too. */
  readonly nulls: boolean;
  /** The day on which they were measured, where the config gives it. */
  readonly measured?: string;
}

/** What a salt hashes. Each choice gives each row the same salt on every run. */
export interface SaltSource {
  /** The best choice. Only the config may know of them, so code must not count on their being there. */
  readonly columns: readonly VisibleColumn[];
  /** Where the job reads only some of the row: those that are likely to vary, and so spare it from reading the rest. */
  readonly read: readonly VisibleColumn[];
  /** The job reads every column anyway. */
  readonly readsAll: boolean;
  /** All the row's columns may be hashed in their place. */
  readonly wholeRow: boolean;
}

export interface Salting {
  /** The side whose rows are spread. The other is copied. */
  readonly spread: Side;
  readonly factor: number;
  /** The salt is `cast(pmod(xxhash64(cast(struct(by) as string)), factor) as int)`. As text, any type has a hash. */
  readonly by: SaltSource;
}

/** What to change, in terms of the plan as written. Sides are those of `join.written`. */
export type Fix =
  /** `replaces` are the hints that would stand in its way. */
  | {
      readonly id: "broadcast" | "shuffle-hash" | "merge-hint";
      readonly join: Join;
      readonly side: Side;
      readonly replaces: readonly Origin[];
    }
  | { readonly id: "remove-hint"; readonly hint: Origin }
  | { readonly id: "correct-hint"; readonly hint: Origin; readonly part: "name" | "parameter"; readonly to: string }
  | ({ readonly id: "salt"; readonly join: Join } & Salting)
  | ({ readonly id: "salt-hot-keys"; readonly join: Join; readonly hot: HotValues } & Salting)
  /** The rows of `hotSide` are parted, and the hot ones meet a broadcast of the other side's hot rows. */
  | { readonly id: "split-hot-keys"; readonly join: Join; readonly hotSide: Side; readonly hot: HotValues }
  | { readonly id: "split-null-keys"; readonly join: Join; readonly side: Side; readonly keys: readonly KeyPair[] }
  /**
   * `salt` is the pair of columns, and `definitions` the steps that make them: a projection, a generator or a cross
   * join. Both are defined anew, and a side that has none gets one. With `hot`, only those keys are salted.
   */
  | ({
      readonly id: "repair-salt";
      readonly join: Join;
      readonly salt: KeyPair;
      readonly hot?: HotValues;
      readonly definitions: { readonly [side in Side]?: Origin };
    } & Salting)
  | {
      readonly id: "remove-salt";
      readonly join: Join;
      readonly salt: KeyPair;
      readonly definitions: { readonly [side in Side]?: Origin };
    }
  /** `unused` are the side's other listed columns. */
  | {
      readonly id: "prune-columns";
      readonly join: Join;
      readonly side: Side;
      readonly keep: readonly VisibleColumn[];
      readonly unused: readonly VisibleColumn[];
    }
  /** Each is set before the join's statement, or replaces the key and value that are written at `setAt`. */
  | {
      readonly id: "set-conf";
      readonly at: Origin;
      readonly settings: readonly { readonly key: string; readonly value: string; readonly setAt?: Origin }[];
    }
  | { readonly id: "not-exists"; readonly subquery: Origin }
  | { readonly id: "null-safe-equals" | "add-key-columns"; readonly join: Join; readonly keys: readonly KeyPair[] };

/** A legal remedy, simulated. */
export interface SimulatedFix {
  readonly fix: Fix;
  /** Starts with the verb: "Broadcast `accounts`", "Salt `events` 16 ways". It says so if the result changes. */
  readonly title: Phrase;
  /** What it brings: "largest task 110M → 19M rows". */
  readonly outcome: Phrase;
  /** What it costs, such as a second read. */
  readonly caveat?: Phrase;
  readonly keeps: "rows-and-plan" | "rows" | "nothing";
  /** The join once it is applied. */
  readonly after: JoinPrediction | undefined;
}

export interface Refusal {
  readonly id: FixId;
  readonly refused: Phrase;
}
