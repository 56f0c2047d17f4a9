import type { Catalog } from "@joinlens/engine/catalog";
import { lineEnding } from "../documents/excerpt";
import type { Span, TextEdit } from "../documents/mapped-text";
import { applyToText, editOf } from "../documents/mapping";
import type { Site } from "../sites/sites";
import type { SqlSite } from "../sql/site";
import { lineStart } from "./python/text";
import { fitsComment, sqlComment } from "./sql/comment";

const VARIABLE = /^(?:self\.)?[\p{L}_][\p{L}\p{N}_]*$/u;

/** An attribute, an item by a constant, or a call: `job.orders`, `frames["orders"]`, `io.load(…)`. */
const MEMBER_OR_CALL = /^[\p{L}_][\p{L}\p{N}_]*(?:\.[\p{L}\p{N}_]+|\[(?:"[^"\s#=]*"|'[^'\s#=]*'|-?\w+)\])*(?:\(…\))?$/u;
const NAME_WITH_HOLES = /^(?=.*\$\{)[^\s\p{C}]+$/u;

/** Whether `# joinlens: LABEL = db.table` ties what has this label to a table. */
export const canBindByComment = (label: string): boolean => MEMBER_OR_CALL.test(label) || NAME_WITH_HOLES.test(label);

/** The listed table that the variable is named after, else a name to type over. */
function likelyTable(variable: string, catalog: Catalog, isSql: boolean): string {
  const name = (variable.match(/[\p{L}\p{N}_]+/gu)?.at(-1) ?? "table").replace(/^_*df_|_s?df$/i, "");
  const key = catalog.findTable(name, undefined)?.key;
  return key !== undefined && (isSql ? fitsComment(key) : !/[\p{C}\p{Zl}\p{Zp}]/u.test(key)) ? key : name;
}

function inPython(comment: string, statement: Span): TextEdit {
  const { unit } = statement;
  const start = lineStart(unit.text, statement.start);
  const margin = /^(?:(?:#|--) MAGIC )?[ \t]*/.exec(unit.text.slice(start, statement.start))?.[0];
  return { unit, start, end: start, text: `${margin}# ${comment}${lineEnding(unit.text)}` };
}

function inSql(comment: string, { code, statement: { start } }: SqlSite): TextEdit | undefined {
  const indent = /[ \t]*$/.exec(code.text.slice(code.text.lastIndexOf("\n", start) + 1, start))?.[0];
  return editOf(code, start, start, `${sqlComment(comment)}\n${indent}`);
}

/** The comment that binds a variable or a placeholder, above its statement, and where the table's name then stands. */
export function writeBindingComment(
  variable: string,
  site: Site,
  catalog: Catalog,
): { edit: TextEdit; table: Span } | undefined {
  const isSql = site.syntax?.language === "sql";
  if (isSql ? !VARIABLE.test(variable) : !canBindByComment(variable)) return undefined;
  const table = likelyTable(variable, catalog, isSql);
  const comment = `joinlens: ${variable} = ${table}`;
  const edit = isSql ? inSql(comment, site.syntax as SqlSite) : inPython(comment, site.statement);
  if (!edit) return undefined;
  const unit = { ...edit.unit, text: applyToText(edit.unit.text, [edit]) };
  const start = edit.start + edit.text.indexOf(" = ") + " = ".length;
  return { edit, table: { unit, start, end: start + table.length } };
}
