import type { Cell, Document, Problem } from "../../documents/document";
import { spanOf } from "../../documents/mapping";
import { type Comments, commentsIn } from "./comments";
import { MAX_BRACKET_DEPTH } from "./lines";
import type { ParsedCell } from "./nodes";
import { parseCell, type StatementCache } from "./parse-cell";
import type { StatementParser } from "./parser";

/** A document with its Python parsed. */
export interface SourceFile extends Comments {
  readonly path: string;
  readonly format: Document["format"];
  /** All its cells, in order. */
  readonly steps: readonly (ParsedCell | Cell)[];
  readonly cells: readonly ParsedCell[];

  readonly hasBindingComments: boolean;
  readonly problems: readonly Problem[];
}

interface Entry {
  readonly document: Document;
  readonly file: SourceFile;
  readonly statements: StatementCache;
}

const TOO_DEEP = `This statement was passed over: its brackets nest deeper than the limit of ${MAX_BRACKET_DEPTH}.`;

/** Keeps each file's statements, so that an edit converts only those that it changed. */
export class SourceFiles {
  private readonly entries = new Map<string, Entry>();

  constructor(private readonly parser: StatementParser) {}

  get(document: Document): SourceFile {
    const { path, format } = document;
    const before = this.entries.get(path);
    if (before?.document === document) return before.file;
    const statements: StatementCache = new Map();
    const problems: Problem[] = [];
    const steps = document.cells.map((cell): ParsedCell | Cell => {
      if (cell.language !== "python") return cell;
      const { code, holdsParameters } = cell;
      const { tooDeep, ...parsed } = parseCell(this.parser, code.text, before?.statements ?? new Map(), statements);
      for (const { start } of tooDeep)
        problems.push({ path, message: TOO_DEEP, span: spanOf(code, start, start + 1), fatal: false });
      return { code, holdsParameters, ...parsed };
    });
    const cells = steps.filter((step) => "statements" in step);
    const comments = commentsIn(cells);
    const hasBindingComments = comments.bindingComments.size > 0;
    const file = {
      path,
      format,
      steps,
      cells,

      ...comments,
      hasBindingComments,
      problems,
    };
    this.entries.set(path, { document, file, statements });
    return file;
  }

  forget(path: string): void {
    this.entries.delete(path);
  }
}
