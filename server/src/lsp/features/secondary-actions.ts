import { type CodeAction, CodeActionKind } from "vscode-languageserver";
import { comparisonCheck, ignoreFix } from "../../service/fixing";
import type { Diagnostic } from "../../service/report";
import { editorDiagnostic } from "../diagnostics";
import type { Feature } from "../feature";
import { COMMANDS } from "../protocol";
import { asksFor } from "../requests";
import type { Workspace } from "../workspace";
import { diagnosticsIn } from "./fixes";

const ADVICE =
  "Copied. Run it after a fix, with the DataFrames from before and after, to see that the rows are the same.";

function ignoreAction(diagnostic: Diagnostic, workspace: Workspace): CodeAction[] {
  const written = ignoreFix(diagnostic, workspace.service.report(diagnostic.span.unit.path).diagnostics);
  const edit = "edits" in written ? workspace.workspaceEdit(written.edits) : undefined;
  const title = `Ignore ${diagnostic.finding.rule} here`;
  return edit
    ? [{ title, kind: CodeActionKind.QuickFix, edit, diagnostics: [editorDiagnostic(diagnostic, workspace)] }]
    : [];
}

function checkAction(diagnostics: readonly Diagnostic[], workspace: Workspace): CodeAction[] {
  const { service } = workspace;
  const fixable =
    workspace.offers(COMMANDS.copy) && diagnostics.find((each) => service.fixesFor(each).offered.length > 0);
  const join = fixable && service.joinOf(fixable);
  if (!join) return [];
  const title = "Copy a check that compares the old and new results";
  const command = { title, command: COMMANDS.copy, arguments: [comparisonCheck(join), ADVICE] };
  return [{ title, kind: CodeActionKind.QuickFix, command }];
}

/** What is offered after a diagnostic's cures: to check one, or to do without. */
export const secondaryActions: Feature = {
  codeActions(focus, context) {
    const diagnostics = asksFor(context, CodeActionKind.QuickFix) ? diagnosticsIn(focus) : [];
    return [
      ...checkAction(diagnostics, focus.workspace),
      ...diagnostics.flatMap((diagnostic) => ignoreAction(diagnostic, focus.workspace)),
    ];
  },
};
