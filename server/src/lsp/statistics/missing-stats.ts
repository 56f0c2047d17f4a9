import { groupBy, hasHole, holdsSecret, type Missing, variableKey, variablesIn } from "@joinlens/engine/base";
import { normalName } from "@joinlens/engine/catalog";
import { type CodeAction, CodeActionKind, type Command } from "vscode-languageserver";
import { CONFIG_FILE, type Config } from "../../config/config";
import { blankRange } from "../../config/edit/apply-patch";
import type { Span } from "../../documents/mapped-text";
import { withoutByteOrderMark } from "../../documents/saved-text";
import { visible } from "../../present";
import { bindingEdit } from "../../service/fixing";
import type { Analysis, Diagnostic } from "../../service/report";
import { variableOfJob } from "../../setup/needs";
import { keysOf } from "../../setup/placement";
import { targetFor } from "../../setup/target";
import { readsOf } from "../../setup/variable-reads";
import { withBlanks, withRowKeeper } from "../../setup/write-config";
import { RefusedStatistics } from "../../stats/measurement";
import { blankEntry } from "../../stats/merge/blank-entry";
import { editConfig } from "../../stats/merge/merge";
import { measuringCell } from "../../stats/script/measuring-cell";
import { type TableToMeasure, tablesToMeasure } from "../../stats/script/tables-to-measure";
import { editorDiagnostic } from "../diagnostics";
import type { Feature, Focus } from "../feature";
import { COMMANDS } from "../protocol";
import { asksFor } from "../requests";
import { touches, wholeLines } from "../spans";
import type { Workspace } from "../workspace";
import { configEdit } from "./config-edit";

/** Each action holds its own edit of the config. */
const MAX_EDITS_OFFERED = 6;

const COPY_CELL = "Copy a cell that measures these tables";
const IMPORT = "Import statistics from the clipboard";

type Statistic = Extract<Missing, { kind: "statistic" }>;

/** Says which one is meant, where the menu has several. */
const titled = (title: string, name: string, among: number): string =>
  among > 1 ? `${title}: ${visible(name)}` : title;

function selecting(span: Span, workspace: Workspace): Command | undefined {
  if (!workspace.offers(COMMANDS.select)) return undefined;
  return { title: "Select", command: COMMANDS.select, arguments: [workspace.locationOf(span)] };
}

function measuring({ workspace, uri }: Focus, tables: readonly TableToMeasure[]): CodeAction[] {
  if (!workspace.offers(COMMANDS.copyCell))
    return [{ title: COPY_CELL, disabled: { reason: "In this editor, run `joinlens stats script` on the file." } }];
  return [
    {
      title: COPY_CELL,
      command: { title: COPY_CELL, command: COMMANDS.copyCell, arguments: [measuringCell(tables), uri] },
    },
    { title: IMPORT, command: { title: IMPORT, command: COMMANDS.importStatistics, arguments: [uri] } },
  ];
}

/** The config's new text, and the keys of the blank that the user is to fill in. */
type Rewrite = (config: Config) => { readonly text: string; readonly blank?: readonly string[] };

/** An action that edits the entry file's config. Its edit is plain LSP, and only the cursor's move needs our client. */
function editing(title: string, { entry }: Analysis, workspace: Workspace, rewrite: Rewrite): CodeAction[] {
  const target = targetFor(entry, workspace.service, workspace.client.folders);
  try {
    const { text, blank } = rewrite(target.config);
    const unit = { path: target.config.path, text: withoutByteOrderMark(text) };
    const range = blank && blankRange(unit.text, blank);
    const command = range && selecting({ unit, ...range }, workspace);
    if (text === target.config.text) return command ? [{ title, command }] : [];
    const edit = configEdit(target, text, workspace);
    if (!edit) return [{ title, disabled: { reason: `This editor cannot create ${CONFIG_FILE}. Create it first.` } }];
    return [{ title, edit, command }];
  } catch (error) {
    if (!(error instanceof RefusedStatistics)) throw error;
    return [{ title, disabled: { reason: visible(error.message) } }];
  }
}

function forStatistics(focus: Focus, missing: readonly Statistic[], analysis: Analysis): CodeAction[] {
  const { tables } = tablesToMeasure([analysis]);
  const byName = new Map(tables.map((table) => [normalName(table.scan.table), table]));
  const names = [...new Set(missing.map(({ table }) => normalName(table)))].filter((name) => byName.has(name));
  const additions = names.slice(0, MAX_EDITS_OFFERED).flatMap((name) => {
    const own = missing.filter(({ table }) => normalName(table) === name);
    const table = own[0]?.table ?? name;
    const what = own.some(({ field }) => field === "table") ? "this table" : "this table's missing fields";
    const { keys, grouped } = byName.get(name) as TableToMeasure;
    return editing(
      titled(`Add ${what} to ${CONFIG_FILE}`, table, names.length),
      analysis,
      focus.workspace,
      (config) => {
        const { text, changes } = editConfig(config, blankEntry(table, own, [...keys.flat(), ...grouped]));
        return { text, blank: changes[0]?.path };
      },
    );
  });
  // A table that the workspace writes is measured by its sources, which the hint need not name.
  const canMeasure = tables.length > 0 && missing.some(({ table }) => !hasHole(table));
  return canMeasure || names.length > 0 ? [...measuring(focus, tables), ...additions] : [];
}

function forVariables({ workspace }: Focus, missing: readonly Missing[], analysis: Analysis): CodeAction[] {
  const reads = missing.flatMap((each) => readsOf(each, analysis)).filter(({ name }) => !holdsSecret(name));
  const variables = groupBy(reads, ({ name }) => variableKey(name)).slice(0, MAX_EDITS_OFFERED);
  return variables.flatMap((same) =>
    editing(`Set \`${visible(same[0].name)}\` in ${CONFIG_FILE}`, analysis, workspace, (config) => {
      const variable = variableOfJob(same, config);
      return { text: withBlanks(config, [variable]), blank: keysOf(variable) };
    }),
  );
}

function forHelpers({ workspace }: Focus, missing: readonly Missing[], analysis: Analysis): CodeAction[] {
  const names = new Set(missing.flatMap((each) => (each.kind === "helper" ? each.name : [])));
  return [...names].slice(0, MAX_EDITS_OFFERED).flatMap((name) =>
    editing(`Declare that \`${visible(name)}\` keeps its input's rows`, analysis, workspace, (config) => ({
      text: withRowKeeper(config, name),
    })),
  );
}

/** What a comment can tie to a table: a DataFrame, a name that no variable fills, or a placeholder that is a whole table. */
function unboundIn(missing: Missing, { sites }: Analysis): (Missing & { kind: "binding" })[] {
  if (missing.kind === "binding") return [missing];
  if (missing.kind !== "statistic" || missing.field !== "table" || !hasHole(missing.table)) return [];
  const { table, origin } = missing;
  const [name] = variablesIn(table);
  if (name === undefined) return [{ kind: "binding", variable: table, origin }];
  const isPlaceholder = table === `\${${name}}` && sites.get(origin).syntax?.language === "sql";
  return isPlaceholder ? [{ kind: "binding", variable: name, origin }] : [];
}

function actionsFor(focus: Focus, { finding: { missing = [] }, analysis }: Diagnostic): CodeAction[] {
  const { workspace } = focus;
  const statistics = missing.filter((each) => each.kind === "statistic");
  const variables = new Map(missing.flatMap((each) => unboundIn(each, analysis)).map((each) => [each.variable, each]));
  const bindings = [...variables.values()].flatMap((unbound): CodeAction[] => {
    const binding = bindingEdit(unbound, analysis);
    const edit = binding && workspace.workspaceEdit([binding.edit]);
    const title = titled("Bind this variable to a table", unbound.variable, variables.size);
    return binding && edit ? [{ title, edit, command: selecting(binding.table, workspace) }] : [];
  });
  return [
    ...forVariables(focus, missing, analysis),
    ...(statistics.length > 0 ? forStatistics(focus, statistics, analysis) : []),
    ...forHelpers(focus, missing, analysis),
    ...bindings,
  ];
}

/** The code actions that supply what a `missing-stats` hint asks for. */
export const missingStats: Feature = {
  codeActions(focus, context) {
    const lines = wholeLines(focus.span);
    const hints = asksFor(context, CodeActionKind.QuickFix) ? (focus.report?.diagnostics ?? []) : [];
    const onLine = hints.filter(({ finding, span }) => finding.rule === "missing-stats" && touches(span, lines));
    const hint = onLine.find(({ span }) => touches(span, focus.span)) ?? onLine[0];
    if (!hint) return [];
    const diagnostics = [editorDiagnostic(hint, focus.workspace)];
    return actionsFor(focus, hint).map((action) => ({ ...action, kind: CodeActionKind.QuickFix, diagnostics }));
  },
};
