import { extname, join } from "node:path";
import { type Connection, TextDocuments } from "vscode-languageserver";
import { TextDocument } from "vscode-languageserver-textdocument";
import { URI } from "vscode-uri";
import type { FileContent } from "../documents/document";
import type { TextUnit } from "../documents/mapped-text";
import { Notebooks } from "./notebooks";
import type { PathStyle } from "./paths";

/** One text that the editor has open: a file, or a cell of a notebook. */
export interface OpenText {
  readonly path: string;
  readonly cell?: number;
  readonly language: string;
  readonly document: TextDocument;
  readonly holdsParameters?: boolean;
}

type FileEvent = "opened" | "edited" | "closed";

const extensionFor = ({ languageId }: TextDocument): string => (languageId.includes("sql") ? ".sql" : ".py");

/** The editor's unsaved texts, by the paths under which the service knows them. */
export class OpenFiles {
  private readonly files = new TextDocuments(TextDocument);
  private readonly notebooks = new Notebooks();
  /** These are kept by the path's key. The editor's own spelling of a URI is the only one that it is sure to recognise. */
  private readonly open = new Map<string, { readonly path: string; readonly uri: string }>();
  private readonly pathsByUri = new Map<string, string>();
  /** While set, it is read in place of the editor's text for its unit. */
  draft: TextUnit | undefined;

  /** `home` is the folder in which a file that was never saved counts as lying. */
  constructor(
    readonly style: PathStyle,
    private readonly home: () => string,
  ) {}

  listen(connection: Connection, onEvent: (path: string, event: FileEvent) => void): void {
    const edited = (uri: string, extension: string): void => {
      const known = this.pathsByUri.get(uri);
      const path = known ?? this.pathOf(uri, extension);
      this.pathsByUri.set(uri, path);
      this.open.set(this.style.key(path), { path, uri });
      onEvent(path, known ? "edited" : "opened");
    };
    const closed = (uri: string): void => {
      const path = this.pathsByUri.get(uri);
      if (path === undefined) return;
      this.pathsByUri.delete(uri);
      // A rename that changes only the letter case may open the new name before it closes the old.
      if (this.uriOf(path) === uri) this.open.delete(this.style.key(path));
      onEvent(path, "closed");
    };
    this.files.onDidChangeContent(({ document }) => edited(document.uri, extensionFor(document)));
    this.files.onDidClose(({ document }) => closed(document.uri));
    this.files.listen(connection);
    this.notebooks.listen(connection, (uri) => edited(uri, ".ipynb"), closed);
  }

  pathOf(uri: string, extension = ""): string {
    const { scheme, path } = URI.parse(uri);
    if (scheme === "file") return this.style.fromUri(uri);
    return join(this.home(), `${scheme}-${encodeURIComponent(path)}${extname(path) === extension ? "" : extension}`);
  }

  paths(): string[] {
    return [...this.open.values()].map(({ path }) => path);
  }

  has(path: string): boolean {
    return this.open.has(this.style.key(path));
  }

  /** A file's one text, or all of a notebook's cells. */
  textsOf(path: string): OpenText[] {
    const uri = this.uriOf(path);
    const file = this.files.get(uri);
    if (file) return [{ path, language: file.languageId, document: file }];
    return this.notebooks.cellsOf(uri).map((cell, index) => ({ path, cell: index + 1, ...cell }));
  }

  find(uri: string): OpenText | undefined {
    const path = this.pathsByUri.get(this.notebooks.notebookOf(uri) ?? uri);
    return path === undefined ? undefined : this.textsOf(path).find(({ document }) => document.uri === uri);
  }

  /** The text that holds a unit. For a notebook that is open as JSON, that is the whole file. */
  documentOf({ path, cell }: Pick<TextUnit, "path" | "cell">): TextDocument | undefined {
    const uri = this.uriOf(path);
    return this.files.get(uri) ?? this.notebooks.cellAt(uri, (cell ?? 0) - 1)?.document;
  }

  source(path: string): FileContent | undefined {
    if (!this.has(path)) return undefined;
    const { draft } = this;
    const textOf = (document: TextDocument): string =>
      draft && this.documentOf(draft) === document ? draft.text : document.getText();
    const file = this.files.get(this.uriOf(path));
    if (file) return { text: textOf(file) };
    const cells = this.textsOf(path).map(({ cell = 1, language, document, holdsParameters }) => ({
      cell,
      language,
      holdsParameters,
      text: textOf(document),
    }));
    return { cells };
  }

  private uriOf(path: string): string {
    return this.open.get(this.style.key(path))?.uri ?? "";
  }
}
