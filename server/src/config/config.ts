import type { CatalogContents } from "@joinlens/engine/catalog";
import type { RuleId, Severity } from "@joinlens/engine/rules";
import type { Problem } from "../documents/document";
import type { Span } from "../documents/mapped-text";

export const CONFIG_FILE = "joinlens.yaml";

/** Values by `variableKey`. */
export type Variables = ReadonlyMap<string, string>;

/** What could be read of a `joinlens.yaml`. */
export interface Config {
  readonly path: string;
  /** As saved, or as the editor has it. */
  readonly text: string;
  readonly contents: CatalogContents;
  readonly variables: Variables;
  /** In the file's order. */
  readonly jobs: readonly { readonly glob: string; readonly variables: Variables }[];
  readonly keepsRows: readonly string[];
  readonly rules: ReadonlyMap<RuleId, Severity | "off">;
  readonly exclude: readonly string[];
  readonly tests: readonly string[];
  /** Where each table's key stands in the file. */
  readonly tableSpans: ReadonlyMap<string, Span>;
  readonly problems: readonly Problem[];
}
