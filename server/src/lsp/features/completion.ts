import { HINT_NAMES } from "@joinlens/engine/analyzer";
import type { HintStrategy } from "@joinlens/engine/logical";
import {
  DEFAULT_PROFILE,
  defaultSetting,
  hasSetting,
  PROFILES,
  SETTING_SPECS,
  type SettingKey,
} from "@joinlens/engine/spark";
import type { CompletionItem } from "vscode-languageserver";
import { CompletionItemKind, InsertTextFormat } from "vscode-languageserver";
import pythonSnippets from "../../../../syntaxes/snippets/python.json";
import sqlSnippets from "../../../../syntaxes/snippets/sql.json";
import { visible } from "../../present";
import type { CursorContext } from "../cursor-context";
import { cursorContext } from "../cursor-context";
import type { Feature, Focus } from "../feature";
import { isConfig } from "../paths";
import { rangeOf } from "../spans";

/** How much of the text before the cursor tells what is being typed. */
const MAX_LOOK_BACK = 600;

const STAND_IN = "joinlens_cursor";

const HINTS: Readonly<Record<HintStrategy, string>> = {
  broadcast: "Send this side to every executor, so that the other is not shuffled",
  merge: "Shuffle and sort both sides",
  shuffle_hash: "Shuffle both sides, and build a hash table of this one",
  shuffle_replicate_nl: "Pair every partition with every other",
};

const JOIN_TYPES: readonly (readonly [how: string, sql: string, detail: string])[] = [
  ["inner", "INNER JOIN", "The rows that match. Either side can be broadcast"],
  ["left", "LEFT JOIN", "Every left row. Only the right side can be broadcast"],
  ["right", "RIGHT JOIN", "Every right row. Only the left side can be broadcast"],
  ["full", "FULL OUTER JOIN", "Every row of both sides. No broadcast hash join, and no skew split"],
  ["left_semi", "LEFT SEMI JOIN", "The left rows that have a match, once each"],
  ["left_anti", "LEFT ANTI JOIN", "The left rows that have no match"],
  ["cross", "CROSS JOIN", "Every pair of rows"],
];

interface Choice {
  readonly label: string;
  readonly detail: string;
  readonly text?: string;
  readonly documentation?: string;
}

/** A place where something can be completed. The pattern's last group is what has been typed of it. */
interface Slot {
  readonly within: keyof CursorContext;
  readonly before: RegExp;
  readonly kind: CompletionItemKind;
  choices(focus: Focus, typed: string): Choice[];
}

function hintNames(spell: (name: string) => string): Choice[] {
  const strategies = Object.keys(HINTS) as HintStrategy[];
  const named = (strategy: HintStrategy, names: readonly string[]): Choice[] =>
    names.map((name) => ({ label: spell(name), detail: HINTS[strategy] }));
  return [
    ...strategies.flatMap((strategy) => named(strategy, HINT_NAMES[strategy].slice(0, 1))),
    ...strategies.flatMap((strategy) => named(strategy, HINT_NAMES[strategy].slice(1))),
  ];
}

/** Finishes the half-typed hint with a stand-in name, and asks the analysis what that could have matched. */
function relationNames({ span: { unit, start }, workspace }: Focus): Choice[] {
  const rest = /^[^\r\n]*/.exec(unit.text.slice(start))?.[0] ?? "";
  const [bracket, comment] = [/^[^(]*\)/.test(rest.split("*/")[0] ?? ""), rest.includes("*/")];
  const closing = bracket ? "" : ")";
  const end = comment || !bracket ? start : start + rest.indexOf(")") + 1;
  const text = `${unit.text.slice(0, start)}${STAND_IN}${closing}${unit.text.slice(start, end)}${comment ? "" : " */"}${unit.text.slice(end)}`;
  const { analysis } = workspace.reportAsIf({ ...unit, text });
  const hint = analysis?.program.hints.find(({ parameter }) => parameter?.includes(STAND_IN));
  return [...new Set(hint?.visible.map(({ name }) => name))].sort().flatMap((name) => {
    const plain = /^[\p{L}\p{N}_.]+$/u.test(name);
    // Another name would need escaping for the string around it.
    if (!plain && !/^[\p{L}\p{N}_ -]+$/u.test(name)) return [];
    return { label: visible(name), text: plain ? name : `\`${name}\``, detail: "A relation that this hint can name" };
  });
}

function settingNames({ workspace, span }: Focus): Choice[] {
  const profile = PROFILES[workspace.service.configFor(span.unit.path)?.contents.version ?? DEFAULT_PROFILE.version];
  return (Object.keys(SETTING_SPECS) as SettingKey[])
    .filter((key) => hasSetting(key, profile))
    .map((key) => ({
      label: key,
      detail: `default: ${defaultSetting(key, profile) ?? "none"}`,
      documentation: SETTING_SPECS[key].summary,
    }));
}

/** An argument with up to two levels of brackets inside it. */
const ARGUMENT = String.raw`(?:[^,()[\]]|[([](?:[^()[\]]|[([][^()[\]]*[)\]])*[)\]])+`;
/** Inside a hint's comment, after any whole hints. */
const IN_HINT = String.raw`/\*\+(?:\s*\w+\s*\([^()]*\)\s*,?)*\s*`;
const IN_FROM = String.raw`\bSELECT\b[^;]*\bFROM\s(?:(?!\b(?:WHERE|SELECT|BY|HAVING|LIMIT)\b|;)[\s\S])+?`;
/** After a keyword or an operator comes a name, and not a join. */
const AFTER_OPERAND = String.raw`(?<=[\w)}\]'"\x60])(?<!\b(?:JOIN|ON|AS|AND|OR|NOT))`;

const SLOTS: readonly Slot[] = [
  {
    within: "pythonString",
    before: /\.hint\(\s*["'](\w*)$/,
    kind: CompletionItemKind.EnumMember,
    choices: () => hintNames((name) => name.toLowerCase()),
  },
  {
    within: "hint",
    before: new RegExp(`${IN_HINT}(\\w*)$`),
    kind: CompletionItemKind.Function,
    choices: () => hintNames(String),
  },
  {
    within: "hint",
    before: new RegExp(`${IN_HINT}\\w+\\s*\\((?:[^()]*,)?\\s*([\\w.]*)$`),
    kind: CompletionItemKind.Variable,
    choices: relationNames,
  },
  {
    within: "pythonString",
    before: new RegExp(`\\.join\\((?:(?:${ARGUMENT},){2}\\s*|(?:${ARGUMENT},)+\\s*how\\s*=\\s*)["'](\\w*)$`),
    kind: CompletionItemKind.EnumMember,
    choices: () => JOIN_TYPES.map(([label, , detail]) => ({ label, detail })),
  },
  {
    within: "sql",
    // Enter accepts what is offered, so `IN` and an alias of two letters get nothing.
    before: new RegExp(`${IN_FROM}${AFTER_OPERAND}\\s+((?:LEFT|FULL)[ \\t]+[a-z]*|[a-z]{3,})$`, "i"),
    kind: CompletionItemKind.Keyword,
    choices: (_, typed) =>
      JOIN_TYPES.filter(([, sql]) => sql.startsWith(typed.toUpperCase())).map(([, sql, detail]) => ({
        label: typed === typed.toLowerCase() ? sql.toLowerCase() : sql,
        detail,
      })),
  },
  { within: "sql", before: /\bSET\s+(spark\.[\w.]*)$/i, kind: CompletionItemKind.Property, choices: settingNames },
  {
    within: "pythonString",
    before: /(?:\.(?:conf\.(?:set|get|unset)|config)\(\s*["']|["'](?=spark\.))([\w.]*)$/i,
    kind: CompletionItemKind.Property,
    choices: settingNames,
  },
];

export const completion: Feature = {
  completion(focus) {
    const { unit, start } = focus.span;
    if (!focus.workspace.isSparks(unit.path)) return [];
    const context = cursorContext(focus);
    return SLOTS.flatMap((slot): CompletionItem[] => {
      const typed = slot.before.exec(context[slot.within]?.slice(-MAX_LOOK_BACK) ?? "")?.at(-1);
      // A comment may stand inside what was typed.
      if (typed === undefined || !unit.text.endsWith(typed, start)) return [];
      const range = rangeOf({ unit, start: start - typed.length, end: start });
      return slot.choices(focus, typed).map(({ text, ...choice }, rank) => ({
        ...choice,
        kind: slot.kind,
        sortText: String(rank).padStart(3, "0"),
        textEdit: { range, newText: text ?? choice.label },
      }));
    });
  },
};

const TYPED = /(?<![\w.-])join-[a-z-]*$/i;
/** No snippet's prefix is this long. */
const MAX_PREFIX_LENGTH = 40;

/** Offered once `join-` is typed. An editor's own matching offers them at `j` or `JOIN`, where Enter would accept one. */
export const snippets: Feature = {
  completion(focus) {
    const { unit, start } = focus.span;
    const { textDocument } = focus.workspace.client.capabilities;
    const typed = TYPED.exec(unit.text.slice(Math.max(0, start - MAX_PREFIX_LENGTH), start))?.[0];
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
