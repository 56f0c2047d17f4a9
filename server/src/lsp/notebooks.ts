import {
  type Connection,
  type DidChangeNotebookDocumentParams,
  type NotebookCell,
  NotebookCellKind,
  type TextDocumentItem,
} from "vscode-languageserver";
import { TextDocument } from "vscode-languageserver-textdocument";
import { hasParameters } from "../documents/json-notebook";

interface OpenCell {
  readonly language: string;
  readonly document: TextDocument;
  readonly holdsParameters: boolean;
}

/** The editor's open notebooks. The library's `NotebookDocuments` is silent when cells only change their order. */
export class Notebooks {
  private readonly notebooks = new Map<string, NotebookCell[]>();
  private readonly texts = new Map<string, { readonly notebook: string; readonly document: TextDocument }>();

  listen(connection: Connection, onEdit: (uri: string) => void, onClose: (uri: string) => void): void {
    const { synchronization } = connection.notebooks;
    synchronization.onDidOpenNotebookDocument(({ notebookDocument: { uri, cells }, cellTextDocuments }) => {
      this.notebooks.set(uri, cells);
      this.openTexts(uri, cellTextDocuments);
      onEdit(uri);
    });
    synchronization.onDidChangeNotebookDocument((params) => {
      if (this.change(params)) onEdit(params.notebookDocument.uri);
    });
    synchronization.onDidCloseNotebookDocument(({ notebookDocument: { uri } }) => {
      this.notebooks.delete(uri);
      for (const [cell, { notebook }] of this.texts) if (notebook === uri) this.texts.delete(cell);
      onClose(uri);
    });
  }

  /** All of a notebook's cells, in order. */
  cellsOf(uri: string): OpenCell[] {
    return (this.notebooks.get(uri) ?? []).flatMap((_, index) => this.cellAt(uri, index) ?? []);
  }

  cellAt(uri: string, index: number): OpenCell | undefined {
    const cell = this.notebooks.get(uri)?.[index];
    const document = cell && this.texts.get(cell.document)?.document;
    if (!document) return undefined;
    const language = cell.kind === NotebookCellKind.Markup ? "markdown" : document.languageId;
    return { document, language, holdsParameters: hasParameters(cell.metadata) };
  }

  notebookOf(cellUri: string): string | undefined {
    return this.texts.get(cellUri)?.notebook;
  }

  private openTexts(notebook: string, items: readonly TextDocumentItem[]): void {
    for (const { uri, languageId, version, text } of items)
      this.texts.set(uri, { notebook, document: TextDocument.create(uri, languageId, version, text) });
  }

  /** Returns whether the code may differ now. Running a cell changes only its data. */
  private change({ notebookDocument: { uri }, change }: DidChangeNotebookDocumentParams): boolean {
    const cells = this.notebooks.get(uri);
    if (!cells) return false;
    const { structure, data = [], textContent = [] } = change.cells ?? {};
    if (structure) {
      cells.splice(structure.array.start, structure.array.deleteCount, ...(structure.array.cells ?? []));
      for (const closed of structure.didClose ?? []) this.texts.delete(closed.uri);
      this.openTexts(uri, structure.didOpen ?? []);
    }
    let roleChanged = false;
    for (const { document, kind, metadata } of data) {
      const cell = cells.find((each) => each.document === document);
      if (!cell) continue;
      roleChanged ||= cell.kind !== kind || hasParameters(cell.metadata) !== hasParameters(metadata);
      Object.assign(cell, { kind, metadata });
    }
    for (const { document, changes } of textContent) {
      const text = this.texts.get(document.uri);
      if (text) TextDocument.update(text.document, changes, document.version);
    }
    return structure !== undefined || roleChanged || textContent.length > 0;
  }
}
