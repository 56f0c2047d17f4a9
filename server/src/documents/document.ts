import type { MappedText, Span, TextUnit } from "./mapped-text";

export type DocumentFormat = "python" | "sql" | "databricks" | "jupyter" | "jupytext" | "fabric" | "synapse" | "dbt";

export type Cell =
  /** Magics and shell lines are blanked, and the code's line breaks are `\n`. */
  | { readonly language: "python" | "sql"; readonly code: MappedText; readonly holdsParameters?: boolean }
  /** `%run target`, with what it passes. */
  | { readonly language: "run"; readonly target: string; readonly arguments: object; readonly span: Span };

/** The parts of a cell whose assignments a run may replace, as papermill, Synapse and Fabric do. */
export const asParameters = (cells: readonly Cell[], holdsParameters: boolean | undefined): readonly Cell[] =>
  holdsParameters ? cells.map((cell) => (cell.language === "python" ? { ...cell, holdsParameters } : cell)) : cells;

export interface NotebookCell {
  /** Counts all cells, from 1. */
  readonly cell: number;
  readonly language: string;
  readonly text: string;
  /** It is tagged `parameters`. */
  readonly holdsParameters?: boolean;
}

/** A file as its host has it: its text, or the cells of a notebook that is open in the editor. */
export type FileContent = { readonly text: string } | { readonly cells: readonly NotebookCell[] };

export interface FolderEntry {
  readonly name: string;
  readonly isFolder: boolean;
}

export interface Document {
  readonly path: string;
  readonly source: FileContent;
  readonly format: DocumentFormat;
  readonly units: readonly TextUnit[];
  readonly cells: readonly Cell[];
}

/** Something wrong with a file or a config, worded for the user. */
export interface Problem {
  readonly path: string;
  readonly message: string;
  readonly span?: Span;
  /** The file could not be used at all. Otherwise one part of it was passed over. */
  readonly fatal: boolean;
}

/** A file that cannot be read, or that is past a limit. The message names the cause. */
export class RefusedFile extends Error {
  constructor(
    message: string,
    readonly span?: Span,
  ) {
    super(message);
  }
}
