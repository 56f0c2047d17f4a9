import type { Phrase, Variable } from "@joinlens/engine/base";
import type { MacroNode, Template } from "./template";

/** The table or view that a `ref()` or a `source()` stands for. */
export interface DbtRelation {
  /** Catalog, schema and identifier. Each may hold holes, and all but the last may be left out. */
  readonly parts: readonly string[];
  /** What the call itself spells, `model` or `source.table`, under which a config may list it too. */
  readonly listedAs: string;
  /** Its identifier is the same on every run, so code may use it as a qualifier. */
  readonly isFixed: boolean;
  readonly assumption?: Phrase;
}

export interface Macro {
  readonly template: Template;
  readonly node: MacroNode;
}

/** What a template can ask of its dbt project. */
export interface DbtFacts {
  /** The model that is being rendered. */
  readonly model: { readonly relation: DbtRelation; readonly materialized: string } | undefined;
  /** An entry of `vars`, as YAML gives it. */
  variable(name: string): { readonly data: unknown; readonly assumption: Phrase } | undefined;
  /** `name`, `type`, `schema` or `database`, as the project's files give them. */
  target(field: string): Variable | undefined;
  ref(name: string, inPackage?: string, version?: string): DbtRelation;
  source(source: string, table: string): DbtRelation;
  macro(name: string, inPackage?: string): Macro | undefined;
}

const asWritten = (...parts: string[]): DbtRelation => ({ parts, listedAs: parts.join("."), isFixed: true });

/** Where no project is in sight, a model or a source is the table of its own name. */
export const NO_DBT_FACTS: DbtFacts = {
  model: undefined,
  variable: () => undefined,
  target: () => undefined,
  ref: (name) => asWritten(name),
  source: asWritten,
  macro: () => undefined,
};
