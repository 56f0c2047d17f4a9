import { phrase } from "@joinlens/engine/base";
import type { SetConf } from "@joinlens/engine/fixes";
import type { TextEdit } from "../../../documents/mapped-text";
import { spanOf } from "../../../documents/mapping";
import { tokenize } from "../../../sql/syntax/lexer";
import type { Command } from "../../../sql/syntax/nodes";
import { refuse } from "../../context";
import type { Drafts } from "../draft";
import { Draft } from "../draft";

const DBT = /\{\{-?\s*(?:ref|source|config)\s*\(/;
/** A Databricks cell may hold several statements. Other notebooks may send a cell to Spark as one statement. */
const DATABRICKS = /^\W*Databricks notebook source/;

/** Where a script's new settings go: at the first statement after those that set its session up. */
function afterSetup(draft: Draft, { settings }: SetConf): number {
  const { code, script, statement, inString } = draft.site;
  if (DBT.test(code.text) || script.directives.length > 0)
    refuse(phrase`A dbt model is one query, and takes its settings from its pre_hook.`);
  if (inString) refuse(phrase`A string holds one statement, and the code that runs it is not in sight.`);
  const upToJoin = script.statements.filter(({ start }) => start <= statement.start);
  if (upToJoin.some(({ runsOn }) => runsOn)) refuse(phrase`A statement before this one lacks its semicolon.`);
  // The script lists only the statements that bear on joins.
  const { tokens } = tokenize(code.text);
  const firsts = tokens.filter(
    ({ key, kind }, index) => key !== ";" && kind !== "end" && (tokens[index - 1]?.key ?? ";") === ";",
  );
  // A block from BEGIN to END is one statement, however many it holds.
  const isScript = firsts.length > 1 && firsts[0]?.key !== "BEGIN";
  if (!isScript && !DATABRICKS.test(spanOf(code, statement.start, statement.end)?.unit.text ?? ""))
    refuse(phrase`This is one query, and a program that runs it would fail on a second statement.`);
  const setsUp = (command: Command): boolean =>
    command.kind === "reset"
      ? settings.some(({ key }) => (command.key ?? key) === key)
      : /^(set|use)$/.test(command.kind);
  const setupEnd = upToJoin.findLast(({ commands }) => commands.some(setsUp))?.end ?? 0;
  const start = Math.min(statement.start, firsts.find((token) => token.start >= setupEnd)?.start ?? Infinity);
  // A `joinlens:` comment speaks of the next line of code, so it stays with its statement.
  const directive = script.comments.find(
    (comment) =>
      setupEnd <= comment.start &&
      comment.end <= start &&
      draft.startsLine(comment.start) &&
      /joinlens:/i.test(code.text.slice(comment.start, comment.end)),
  );
  return directive?.start ?? start;
}

export function setConf(fix: SetConf, { main: draft, comment }: Drafts): TextEdit[] {
  const { node } = draft.site;
  if (node?.kind === "set") {
    for (const { key, value } of fix.settings) {
      if (node.key.text !== key) draft.replace(node.key, key);
      if (node.value.text !== value) draft.replace(node.value, value);
    }
    return draft.edits();
  }
  const start = afterSetup(draft, fix);
  const above = new Draft({ ...draft.site, statement: { ...draft.site.statement, start } }, draft.style);
  for (const { key, value } of fix.settings)
    above.insert(start, draft.sql`SET ${key} = ${value};`, above.lineBreak(start));
  above.explain(start, comment);
  return above.edits();
}
