import type { Variable, VariableLookup } from "@joinlens/engine/base";
import type { DbtFacts } from "../jinja";

/** The table that dbt makes of an entry file. */
export interface DbtModel {
  /** As a `ref()` to it names it. */
  readonly table: string;
  /** `table`, `view`, `incremental`, `ephemeral` and so on. */
  readonly materialized: string;
}

/** The dbt project of an entry file. */
export interface DbtProject extends DbtFacts {
  /** dbt builds nothing from the file: it holds macros, a test, or a model's form for another warehouse. */
  readonly isLeftOut: boolean;
}

/** What a project's own files, such as a Databricks bundle or `dbt_project.yml`, say of one entry file. */
export interface ProjectSettings {
  /** Each value comes with its assumption. */
  readonly variable: VariableLookup;
  readonly model: DbtModel | undefined;
  /** The catalog and schema in which the session starts, as `USE` would choose them. */
  readonly namespace?: Variable;
  /** The file lies in a Databricks bundle. */
  readonly isBundle?: boolean;
  readonly dbt?: DbtProject;
}

export const NO_PROJECT: ProjectSettings = { variable: () => undefined, model: undefined };
