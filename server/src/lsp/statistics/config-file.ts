import { formatBytes, formatCount, variablesIn } from "@joinlens/engine/base";
import { NO_CONTENTS, normalName } from "@joinlens/engine/catalog";
import { defaultSetting, isSettingKey, PROFILES } from "@joinlens/engine/spark";
import { type CompletionItem, CompletionItemKind } from "vscode-languageserver";
import { type Cursor, cursorAt, fieldAt, itemForm } from "../../config/cursor";
import { word } from "../../config/edit/patch";
import { inlineText } from "../../config/edit/write-yaml";
import { type Fields, type Form, foldKey, labelOf } from "../../config/shapes";
import { markdownCode, visible } from "../../present";
import type { ConfigNeeds, NeededVariable } from "../../setup/needs";
import type { Feature, Focus } from "../feature";
import { isConfig } from "../paths";
import { NEEDS, TABLE_READS } from "../scan/messages";
import type { TableRead } from "../scan/summaries";
import { tableReads } from "../scan/summaries";
import { markdownHover, rangeOf } from "../spans";
import type { Workspace } from "../workspace";

/** How long completion waits for the files that are not open. Their search goes on, for the next time. */
const MAX_WAIT_MS = 1500;

/** The tables that the files under a config read. */
async function readsUnder(configPath: string, workspace: Workspace): Promise<TableRead[]> {
  const found = await workspace.scan.recent(TABLE_READS, MAX_WAIT_MS);
  const open = tableReads(workspace.files.paths().flatMap((path) => workspace.report(path) ?? []));
  return [...open, ...found].filter(({ config }) => config === configPath);
}

interface Choice {
  readonly name: string;
  readonly kind: CompletionItemKind;
  readonly detail?: string;
  readonly documentation?: string;
}

async function tableChoices(focus: Focus): Promise<Choice[]> {
  const reads = await readsUnder(focus.span.unit.path, focus.workspace);
  return reads
    .filter(({ table }) => variablesIn(table).length === 0)
    .map(({ table, name }) => ({
      name: variablesIn(name).length === 0 ? name : table,
      kind: CompletionItemKind.Struct,
      detail: "A table that the code reads",
    }));
}

/** The columns that the entry lists, and those that the code reads of its table. */
async function columnChoices(focus: Focus, [, table = ""]: readonly string[]): Promise<Choice[]> {
  const isIt = (name: string): boolean => normalName(name) === normalName(table);
  const reads = (await readsUnder(focus.span.unit.path, focus.workspace)).filter(
    (read) => isIt(read.table) || isIt(read.name),
  );
  const listed = focus.workspace.service.configFor(focus.span.unit.path)?.contents.tables.find(({ key }) => isIt(key));
  const names = [...(listed?.columns ?? []).map(({ name }) => name), ...reads.flatMap(({ columns }) => columns)];
  return names.map((name) => ({ name, kind: CompletionItemKind.Field }));
}

async function needsUnder({ workspace, span }: Focus): Promise<ConfigNeeds | undefined> {
  return (await workspace.scan.recent(NEEDS, MAX_WAIT_MS)).find(({ config }) => config === span.unit.path);
}

async function neededVariables(focus: Focus): Promise<NeededVariable[]> {
  const needs = await needsUnder(focus);
  return needs ? [...needs.variables, ...needs.overrides] : [];
}

/** Under `jobs`, that job's own come first. */
async function variableChoices(focus: Focus, path: readonly string[]): Promise<Choice[]> {
  const here = path.length > 1 ? path[1] : undefined;
  const variables = await neededVariables(focus);
  return variables
    .toSorted((a, b) => Number(b.job === here) - Number(a.job === here))
    .map(({ name, note }) => ({ name, kind: CompletionItemKind.Variable, detail: note }));
}

async function jobChoices(focus: Focus): Promise<Choice[]> {
  return (await neededVariables(focus)).flatMap(({ name, job }) =>
    job === undefined ? [] : { name: job, kind: CompletionItemKind.File, detail: `Has its own ${visible(name)}` },
  );
}

async function helperChoices(focus: Focus): Promise<Choice[]> {
  const helpers = (await needsUnder(focus))?.helpers ?? [];
  return helpers.map(({ name, note }) => ({ name, kind: CompletionItemKind.Function, detail: note }));
}

const fieldChoices = (fields: Fields): Choice[] =>
  Object.entries(fields).map(([name, { shape, summary }]) => ({
    name,
    kind: CompletionItemKind.Property,
    detail: labelOf(shape.form),
    documentation: summary,
  }));

async function choicesAt(focus: Focus, cursor: Cursor, form: Form | undefined): Promise<Choice[]> {
  if (form?.kind === "value") {
    if (form.label === "column") return columnChoices(focus, cursor.path);
    if (form.label === "function") return helperChoices(focus);
    return (form.choices ?? []).map((name) => ({ name, kind: CompletionItemKind.EnumMember }));
  }
  if (form?.kind === "record") {
    if (cursor.on === "key") return fieldChoices(form.fields);
    return choicesAt(focus, cursor, form.fields[form.shortFor ?? ""]?.shape.form);
  }
  if (form?.kind !== "map" || cursor.on === "value") return [];
  if (form.known) return fieldChoices(form.known);
  if (form.keys === "table") return tableChoices(focus);
  if (form.keys === "variable") return variableChoices(focus, cursor.path);
  if (form.keys === "glob") return jobChoices(focus);
  return form.keys === "column" ? columnChoices(focus, cursor.path) : [];
}

/** Fields, settings, rules, types, and the workspace's tables, columns, variables and helpers, in a `joinlens.yaml`. */
export const configCompletion: Feature = {
  async completion(focus) {
    const { unit, start } = focus.span;
    const cursor = isConfig(unit.path) ? cursorAt(unit.text, start) : undefined;
    if (!cursor) return [];
    const form = itemForm(fieldAt(cursor.path)?.shape?.form);
    const isKey = cursor.on === "key" && form?.kind !== "value";
    const fold = (name: string): string => (isKey ? foldKey(form, name) : name);
    const taken = new Set(isKey ? cursor.siblings.map(fold) : []);
    const choices = (await choicesAt(focus, cursor, form)).filter(
      ({ name }) => !taken.has(fold(name)) && taken.add(fold(name)),
    );
    const range = rangeOf({ unit, start: cursor.start, end: cursor.end });
    const [before, after] = [unit.text[cursor.start - 1] === ":" ? " " : "", isKey && !cursor.hasColon ? ": " : ""];
    return choices.map(
      ({ name, ...choice }, rank): CompletionItem => ({
        ...choice,
        label: visible(name),
        sortText: String(rank).padStart(5, "0"),
        textEdit: { range, newText: before + inlineText(word(name), cursor.inBraces) + after },
      }),
    );
  },
};

function aboutKey({ path, text }: Cursor, { workspace, span }: Focus): string | undefined {
  const { shape, summary } = fieldAt([...path, text]) ?? {};
  if (!shape || !summary) return undefined;
  if (!isSettingKey(text)) return `**${markdownCode(visible(text))}** (${labelOf(shape.form)})\n\n${summary}`;
  const { version } = workspace.service.configFor(span.unit.path)?.contents ?? NO_CONTENTS;
  const initial = defaultSetting(text, PROFILES[version]);
  const fallback = initial === undefined ? "No default is assumed." : `Spark ${version} defaults to \`${initial}\`.`;
  return `**\`${text}\`**\n\n${summary} ${fallback}`;
}

/** An amount both in full and rounded, since one of the two is hard to read. */
function aboutValue({ path, text }: Cursor): string | undefined {
  const amount = fieldAt(path)?.shape?.read(word(text), "", () => {});
  if (typeof amount === "bigint") return `${amount.toLocaleString("en-US")} bytes (${formatBytes(amount)})`;
  const isLarge = typeof amount === "number" && amount >= 1000;
  return isLarge ? `${amount.toLocaleString("en-US")} (${formatCount(amount)})` : undefined;
}

export const configHover: Feature = {
  hover(focus) {
    const { unit, start } = focus.span;
    const cursor = isConfig(unit.path) ? cursorAt(unit.text, start) : undefined;
    const text = cursor?.text && (cursor.on === "key" ? aboutKey(cursor, focus) : aboutValue(cursor));
    return cursor && text ? markdownHover(text, { unit, start: cursor.start, end: cursor.end }) : undefined;
  },
};
