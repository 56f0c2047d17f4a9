import type { Variable } from "@joinlens/engine/base";

/** How the code comes by a variable. */
export type VariableSource = "argument" | "widget" | "environment" | "parameter" | "setting" | "placeholder";

/** A variable that the code reads. */
export interface VariableUse {
  /** As the code spells it. */
  readonly name: string;
  readonly source: VariableSource;
  /** The default that the code gives it. */
  readonly fallback?: string;
}

/** What the user and the project say of how one entry file is run. */
export interface JobInputs {
  /** Gives a variable's value, which wins over the code's default, and notes that the code reads it. */
  variable(use: VariableUse): Variable | undefined;
  /** Whether the variable has a value. Unlike `variable`, it notes no use. */
  isStated(name: string): boolean;
  /** The day that the clock gives, as `2026-06-01`. */
  readonly today: Variable | undefined;
  /** Whether the config declares that a function keeps its input's rows. `name` is dotted as far as it is known. */
  keepsRows(name: string): boolean;
}
