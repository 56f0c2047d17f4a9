import {
  type CancellationToken,
  type CodeActionContext,
  CodeActionKind,
  CodeActionTriggerKind,
  type Connection,
  type Hover,
  LSPErrorCodes,
  MarkupContent,
  MarkupKind,
  type Position,
  Range,
  RequestType,
  ResponseError,
  type ServerCapabilities,
  TextDocumentSyncKind,
  uinteger,
} from "vscode-languageserver";
import { withoutByteOrderMark } from "../documents/saved-text";
import type { Feature, Focus, OnRequest } from "./feature";
import { EXPLAIN, RUN_COMMANDS } from "./protocol";
import type { Workspace } from "./workspace";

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
  executeCommandProvider: { commands: [EXPLAIN, ...Object.values(RUN_COMMANDS)] },
  workspace: { workspaceFolders: { supported: true, changeNotifications: true } },
};

type LogFault = (error: unknown, subject: string) => void;

const WHOLE_TEXT = Range.create(0, 0, uinteger.MAX_VALUE, 0);

/** There is no focus in a text that is not open. The file is analysed only if a feature asks for its report. */
export function focusOn(workspace: Workspace, uri: string, range: Range): Focus | undefined {
  const open = workspace.files.find(uri);
  if (!open) return undefined;
  const { path, cell, document } = open;
  const text = withoutByteOrderMark(document.getText());
  const mark = document.getText().length - text.length;
  const offsetAt = (position: Position): number => Math.max(0, document.offsetAt(position) - mark);
  return {
    workspace,
    uri,
    span: { unit: { path, cell, text }, start: offsetAt(range.start), end: offsetAt(range.end) },
    get report() {
      return workspace.report(path);
    },
  };
}

function merged(hovers: readonly Hover[]): Hover | null {
  if (hovers.length < 2) return hovers[0] ?? null;
  const values = hovers.map(({ contents }) => (MarkupContent.is(contents) ? contents.value : ""));
  return { ...hovers[0], contents: { kind: MarkupKind.Markdown, value: values.join("\n\n---\n\n") } };
}

/** Whether the editor wants code actions of this kind. */
export const asksFor = ({ only }: CodeActionContext, kind: string): boolean =>
  only?.some((wanted) => kind === wanted || kind.startsWith(`${wanted}.`)) ?? true;

/** Hands each request to the features. A fault in one is logged, and the others still answer. */
export function answerRequests(
  connection: Connection,
  workspace: Workspace,
  features: readonly Feature[],
  logFault: LogFault,
  pause: () => Promise<void>,
): void {
  function guarded<T>(uri: string, work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      logFault(error, uri);
      return undefined;
    }
  }

  function gather<T>(uri: string, range: Range, ask: (feature: Feature, focus: Focus) => T | T[] | undefined): T[] {
    const focus = guarded(uri, () => focusOn(workspace, uri, range));
    return focus ? features.flatMap((feature) => guarded(uri, () => ask(feature, focus)) ?? []) : [];
  }

  /** Editors ask for some things at every key. Those wait for the pause in typing, by when most are cancelled. */
  async function unlessStale<T>(token: CancellationToken, waits: boolean, answer: () => T | Promise<T>): Promise<T> {
    if (waits) await pause();
    if (token.isCancellationRequested) throw new ResponseError(LSPErrorCodes.RequestCancelled, "Cancelled.");
    return answer();
  }

  const at = (position: Position): Range => Range.create(position, position);
  connection.onHover(({ textDocument: { uri }, position }, token) =>
    unlessStale(token, false, () => merged(gather(uri, at(position), (feature, focus) => feature.hover?.(focus)))),
  );
  connection.onCompletion(({ textDocument: { uri }, position }, token) =>
    unlessStale(token, false, async () => {
      const answers = gather(uri, at(position), async (feature, focus) => feature.completion?.(focus));
      const items = await Promise.all(answers.map((answer) => answer.catch((error) => logFault(error, uri))));
      return items.flatMap((each) => each ?? []);
    }),
  );
  connection.onDefinition(({ textDocument: { uri }, position }, token) =>
    unlessStale(token, false, () => gather(uri, at(position), (feature, focus) => feature.definition?.(focus))),
  );
  connection.onCodeAction(({ textDocument: { uri }, range, context }, token) =>
    unlessStale(token, context.triggerKind === CodeActionTriggerKind.Automatic, () => {
      const actions = gather(uri, range, (feature, focus) => feature.codeActions?.(focus, context));
      return actions.filter(({ kind = "" }) => asksFor(context, kind));
    }),
  );
  connection.languages.inlayHint.on(({ textDocument: { uri }, range }, token) =>
    unlessStale(token, true, () => gather(uri, range, (feature, focus) => feature.inlayHints?.(focus))),
  );
  connection.onCodeLens(({ textDocument: { uri } }, token) =>
    unlessStale(token, true, () => gather(uri, WHOLE_TEXT, (feature, focus) => feature.codeLenses?.(focus))),
  );

  const onRequest: OnRequest = (method, answer) => {
    const type = new RequestType<Parameters<typeof answer>[0], unknown, void>(method);
    connection.onRequest(type, async (params, token) => {
      try {
        return (await answer(params, token)) ?? null;
      } catch (error) {
        logFault(error, method);
        return null;
      }
    });
  };
  for (const feature of features) feature.requests?.(onRequest, workspace);
}
