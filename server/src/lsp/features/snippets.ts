import { CompletionItemKind, InsertTextFormat } from "vscode-languageserver";
import pythonSnippets from "../../../../syntaxes/snippets/python.json";
import sqlSnippets from "../../../../syntaxes/snippets/sql.json";
import { cursorContext } from "../cursor-context";
import type { Feature } from "../feature";
import { rangeOf } from "../spans";
import { isConfig } from "../workspace";

const TYPED = /(?<![\w.-])join-[a-z-]*$/i;
/** Longer than any prefix. */
const MAX_LOOK_BACK = 40;

/** Offered once `join-` is typed. An editor's own matching offers them at `j` or `JOIN`, where Enter would accept one. */
export const snippets: Feature = {
  completion(focus) {
    const { unit, start } = focus.span;
    const { textDocument } = focus.workspace.client.capabilities;
    const typed = TYPED.exec(unit.text.slice(Math.max(0, start - MAX_LOOK_BACK), start))?.[0];
    if (!typed || isConfig(unit.path) || !textDocument?.completion?.completionItem?.snippetSupport) return [];
    const { python, sql } = cursorContext(focus);
    const offered = [...(python ? Object.values(pythonSnippets) : []), ...(sql ? Object.values(sqlSnippets) : [])];
    const range = rangeOf({ unit, start: start - typed.length, end: start });
    return offered.map(({ prefix, description, body }) => ({
      label: prefix,
      detail: description,
      kind: CompletionItemKind.Snippet,
      insertTextFormat: InsertTextFormat.Snippet,
      textEdit: { range, newText: body.join("\n") },
    }));
  },
};
