import { CodeActionKind, type ServerCapabilities, TextDocumentSyncKind } from "vscode-languageserver";
import { EXPLAIN } from "./protocol";

export const FIX_ALL = `${CodeActionKind.SourceFixAll}.joinlens`;

export const CAPABILITIES: ServerCapabilities = {
  textDocumentSync: { openClose: true, change: TextDocumentSyncKind.Incremental },
  // Markdown cells are synchronised too, or the cells' numbers would not be the notebook's.
  notebookDocumentSync: { notebookSelector: [{ notebook: "jupyter-notebook" }] },
  hoverProvider: true,
  definitionProvider: true,
  completionProvider: { triggerCharacters: ['"', "'", "(", "+", "-", ".", "["] },
  codeActionProvider: { codeActionKinds: [CodeActionKind.QuickFix, CodeActionKind.RefactorRewrite, FIX_ALL] },
  inlayHintProvider: true,
  codeLensProvider: {},
  executeCommandProvider: { commands: [EXPLAIN] },
  workspace: { workspaceFolders: { supported: true, changeNotifications: true } },
};
