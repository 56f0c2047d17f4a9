import { type Cell, RefusedFile } from "../documents/document";
import type { Span } from "../documents/mapped-text";
import { readDocument } from "../documents/read-document";
import { inSameUnit } from "../sites/sites";
import type { Focus } from "./feature";
import { noteShownAsText, shownSpan } from "./spans";
import { splitSql } from "./sql-text";

/** What is being typed, as the text up to the cursor. In a comment there is none of these. */
export interface CursorContext {
  /** The cursor is in the code of this Python. */
  readonly python?: string;
  /** The cursor is in a string of this Python. */
  readonly pythonString?: string;
  /** The cursor is in this SQL, which is given without its comments and strings. */
  readonly sql?: string;
  /** The cursor is in this SQL hint. */
  readonly hint?: string;
}

/** A comment, or a string with its prefix, its quote, its body, and its closing quote if it has one. */
const PYTHON_TOKEN =
  /#.*|((?<!\w)[rbuft]{1,2})?(?:("""|''')((?:(?!\2)[^\\]|\\[\s\S]?)*)(\2)?|(["'])((?:(?!\5)[^\\\n]|\\[\s\S]?)*)(\5)?)/gi;

/** How much of the code before a string tells what the string is for. */
const MAX_LEAD = 200;
const PASSED_AS_SQL = /\bsql\(\s*(?:sqlQuery\s*=\s*|(?:textwrap\.)?dedent\(\s*|\(\s*)*$/;
const NAMED_AS_SQL = /(?:sql|query|stmt|\bq)\w*\s*(?::\s*str\s*)?\+?=\s*(?:(?:textwrap\.)?dedent)?\(?\s*$/i;
/** Prose does not open with these in capitals. */
const OPENS_AS_SQL = /^[\s(]*(?:SELECT|WITH|CREATE|INSERT|MERGE|SET)\s/;
const BEFORE_DOCSTRING = /(?:^|:[ \t]*\n)\s*$/;

function inSql(text: string): CursorContext {
  const { code, tail } = splitSql(text);
  if (tail === undefined) return { sql: code };
  return tail.startsWith("/*+") && !tail.endsWith("*/") ? { hint: tail } : {};
}

interface OpenString {
  /** The code between the last string or comment and this one. */
  readonly lead: string;
  /** The string's text, with that of the adjacent literals before it. */
  readonly body: string;
}

/** Tells whether Python text ends in code, a string or a comment. The hole of an f-string is code. */
function endOfPython(python: string): OpenString | "code" | "comment" {
  let [lead, body, gap, position] = ["", "", "", 0];
  for (const match of python.matchAll(PYTHON_TOKEN)) {
    const [token, prefix = "", , long, longEnd, , short, shortEnd] = match;
    gap += python.slice(position, match.index);
    position = match.index + token.length;
    const text = long ?? short;
    if (text === undefined && position === python.length) return "comment";
    if (text === undefined) continue;
    if (body === "" || !/^[\s+\\]*$/.test(gap)) [lead, body] = [gap, ""];
    body += text;
    gap = "";
    if (position < python.length || (longEnd ?? shortEnd)) continue;
    const inHole = /[ft]/i.test(prefix) && /\{[^{}]*$/.test(text.replaceAll("{{", ""));
    return inHole ? "code" : { lead: lead.slice(-MAX_LEAD), body };
  }
  return "code";
}

function inPython(python: string): CursorContext {
  const string = endOfPython(python);
  if (string === "code") return { python };
  if (string === "comment") return {};
  const { lead } = string;
  const body = string.body.replace(/\\([\s\S])/g, (_, escaped) => (/[nrt\n]/.test(escaped) ? "\n" : escaped));
  const looksLikeSql = body.includes("/*+") || OPENS_AS_SQL.test(splitSql(body).code);
  const isSql = PASSED_AS_SQL.test(lead) || NAMED_AS_SQL.test(lead) || (looksLikeSql && !BEFORE_DOCSTRING.test(lead));
  return { pythonString: python, ...(isSql && inSql(body)) };
}

/** A cell's code up to the cursor, if the cursor is in it. */
function codeBefore(cell: Cell, cursor: Span): string | undefined {
  if (cell.language === "run") return undefined;
  for (const { start, end, source } of cell.code.segments) {
    if (!source) continue;
    const shown = shownSpan(source);
    if (!inSameUnit(shown, cursor) || cursor.start < shown.start || cursor.start > shown.end) continue;
    const offsetOf = (offset: number): number => shownSpan({ ...source, start: offset, end: offset }).start;
    let length = Math.min(cursor.start - shown.start, end - start);
    // The JSON of a notebook spends several characters on some of the code's.
    while (length > 0 && offsetOf(source.start + length) > cursor.start) length--;
    return cell.code.text.slice(0, start + length);
  }
  return undefined;
}

/** The file is split but not analysed, since editors ask at every key. */
function cellsOf({ workspace, span: { unit } }: Focus): readonly Cell[] {
  try {
    const document = readDocument(unit.path, workspace.files.source(unit.path) ?? { text: unit.text });
    noteShownAsText(document);
    return document.cells;
  } catch (error) {
    if (error instanceof RefusedFile) return [];
    throw error;
  }
}

export function cursorContext(focus: Focus): CursorContext {
  for (const cell of cellsOf(focus)) {
    const code = codeBefore(cell, focus.span);
    if (code !== undefined) return cell.language === "sql" ? inSql(code) : inPython(code);
  }
  return {};
}
