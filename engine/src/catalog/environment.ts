import type { Phrase, Variable, VariableLookup } from "../base";
import type { Field, SparkProfile } from "../spark";
import type { TableStats } from "./table-stats";

export interface TableSchema {
  readonly key: string;
  readonly columns: readonly Field[];
  /** Absent where the config does not say. Only then is a list of nothing but join keys taken to be partial. */
  readonly partial: boolean | undefined;
  readonly listsAllRead?: boolean;
  readonly format: string | undefined;
  /** Its entry leaves nothing to the code that writes it. */
  readonly isMeasured?: boolean;
  /** Set where the name matched by a guess. */
  readonly assumption: Phrase | undefined;
}

/** What the builder needs of the catalog. */
export interface Environment {
  readonly profile: SparkProfile;
  /** Set where the user has stated no version, so that the code may run on any. */
  readonly versionIsDefault?: boolean;
  /** The day that the clock gives, as `2026-06-01`, where the config states it or the statistics tell it. */
  readonly today: Variable | undefined;
  readonly variable: VariableLookup;
  /** An unknown part of the name is written `${…}`. `namespace` is what `USE` chose. */
  findTable(name: string, namespace: string | undefined): TableSchema | undefined;
  /** The entry under a key that `findTable` gave. */
  stats?(key: string): TableStats | undefined;
  /** A setting's value before the code sets any: the config's, else Spark's default. */
  initialSetting(key: string): string | undefined;
}
