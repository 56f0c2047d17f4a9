export type SparkVersion = "3.5" | "4.0" | "4.1";

/** What decides how Spark coerces types. */
export interface Dialect {
  readonly version: SparkVersion;
  readonly ansi: boolean;
}
