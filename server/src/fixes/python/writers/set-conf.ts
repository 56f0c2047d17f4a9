import { lineOf, type Origin, phrase } from "@joinlens/engine/base";
import type { SetConf } from "@joinlens/engine/fixes";
import type { TextEdit } from "../../../documents/mapped-text";
import { editOf } from "../../../documents/mapping";
import type { Expression, Statement } from "../../../python/syntax/nodes";
import { descendantsOf } from "../../../python/syntax/walk";
import { commentOn } from "../../comments";
import type { FixContext } from "../../context";
import { refuse } from "../../context";
import { Draft, editsOfDrafts } from "../draft";
import { wrapped } from "../layout";
import { sessionSetup } from "../session-setup";
import { closesLine, commentLinesAbove, indentAt, lineEnd, opensLine, plainString } from "../text";

type Setting = SetConf["settings"][number];

/** A number or a boolean stays one where the code wrote one. */
function valueLike(draft: Draft, old: Expression, value: string): string {
  const isBare = old.kind === "constant" || old.kind === "unary" || old.kind === "binary";
  if (isBare && /^(true|false)$/.test(value)) return value === "true" ? "True" : "False";
  return isBare && /^-?(0|[1-9]\d*)$/.test(value) ? value : draft.string(value);
}

/** `set(key, value)`, or the entry for the key in a dict or a list of pairs. */
function writtenSetting(draft: Draft, key: string): readonly Expression[] {
  const { call, arguments: passed } = draft.around;
  const [direct, value] = [passed.get("key"), passed.get("value")];
  if (direct && value) return [direct, value];
  const pairs = descendantsOf(call.args).map((node) =>
    node.kind === "pair" ? [node.key, node.value] : node.kind === "tuple" ? node.items : [],
  );
  return pairs.find(([name, ...rest]) => rest.length === 1 && plainString(draft, name) === key) ?? [];
}

function changeSetting(at: Origin, { key, value }: Setting, context: FixContext): Draft {
  const { sites, program } = context;
  const draft = new Draft(at, context);
  const [keyNode, valueNode] = writtenSetting(draft, key);
  const written = program.settings.filter(
    ({ origin }) => (sites.get(origin).syntax as typeof draft.site | undefined)?.call === draft.site.call,
  );
  const old = written.find((setting) => setting.key === key) ?? written[0];
  const isShared = keyNode?.kind !== "string" && new Set(written.map((setting) => setting.key)).size > 1;
  if (!keyNode || !valueNode || isShared) refuse(phrase`${lineOf(at)} takes its settings from elsewhere.`);
  if (new Set(written.filter((setting) => setting.key === key).map((setting) => setting.value)).size > 1)
    refuse(phrase`${lineOf(at)} gives this setting other values too.`);
  if (old?.key !== key) draft.replace(keyNode, draft.string(key));
  if (old?.value !== value) draft.replace(valueNode, valueLike(draft, valueNode, value));
  return draft;
}

/** Below the comments that open a cell, which may be its title, and above those that speak of the statement. */
function lineAbove(text: string, statement: Statement): number {
  const comments = commentLinesAbove(text, statement.start);
  const opensCell = /^(\s*#.*\n)*\s*$/.test(text.slice(0, comments[0]));
  return (
    comments.find((at) => !opensCell || /^#\s*joinlens:/.test(text.slice(at, lineEnd(text, at)))) ?? statement.start
  );
}

function addSettings(fix: SetConf, context: FixContext): TextEdit {
  const { sites, runs = [] } = context;
  const draft = new Draft(fix.at, context);
  const { cells } = draft.around;
  const isUndone = ({ key }: Setting): boolean =>
    cells.some(({ code }) => new RegExp(`(\\.unset\\(\\s*|RESET\\s+)["']?${key}|["']RESET["']`, "i").test(code.text));
  if (fix.settings.some(isUndone)) refuse(phrase`The code resets this setting.`);
  // A run from another entry file has that file's session, which this edit leaves alone.
  const own = runs.filter(({ join, site }) => sites.get(join.origin) === site).map(({ site }) => site);
  const calls = [sites.get(fix.at), ...own.map((site) => (site.host === undefined ? site : sites.get(site.host)))];
  const { cell, statement, side, session } = sessionSetup(calls, cells);
  const { text } = cell.code;
  const indent = indentAt(text, statement.start);
  const why = commentOn(fix);
  const lines = [
    ...(why ? [draft.comment(why, indent)] : []),
    ...fix.settings.map(({ key, value }) =>
      wrapped(`${session}.conf.set(${draft.string(key)}, ${draft.string(value)})`, indent, draft.style),
    ),
  ].join(`\n${indent}`);
  const standsAlone = opensLine(text, statement.start) && closesLine(text, statement.end);
  const [at, written] =
    side === "after"
      ? [lineEnd(text, statement.end), `\n${indent}${lines}`]
      : [lineAbove(text, statement), `${lines}\n${indent}`];
  return (
    (standsAlone ? editOf(cell.code, at, at, written) : undefined) ??
    refuse(phrase`The session is set up on a line that it shares with other code.`)
  );
}

export function setConf(fix: SetConf, context: FixContext): TextEdit[] {
  const changed = fix.settings.flatMap((setting) =>
    setting.setAt === undefined ? [] : changeSetting(setting.setAt, setting, context),
  );
  const settings = fix.settings.filter(({ setAt }) => setAt === undefined);
  return [...editsOfDrafts(changed), ...(settings.length > 0 ? [addSettings({ ...fix, settings }, context)] : [])];
}
