import { cellsIn, languageNamed, notebookCells, sendsSqlToSpark } from "./cell-magics";
import {
  asParameters,
  type Document,
  type DocumentFormat,
  type FileContent,
  type NotebookCell,
  RefusedFile,
} from "./document";
import { wholeExcerpt } from "./excerpt";
import { databricksCells, fabricCells, isDatabricks, isFabric } from "./exported-notebook";
import { readJsonNotebook } from "./json-notebook";
import { isJupytext, jupytextCells } from "./jupytext";
import { withoutByteOrderMark } from "./saved-text";

export { hasParameters, isSynapseNotebook } from "./json-notebook";

/** In characters. A notebook's outputs do not count. */
export const MAX_CODE_LENGTH = 5_000_000;

const JINJA = /\{\{-?\s*(?:ref|source|config)\s*\(|\{%/;

type Contents = Pick<Document, "format" | "units" | "cells">;

function refuseIfLong(length: number): void {
  if (length > MAX_CODE_LENGTH)
    throw new RefusedFile(`The file holds more than the limit of ${MAX_CODE_LENGTH / 1e6} million characters of code.`);
}

function readNotebook(path: string, format: DocumentFormat, cells: readonly NotebookCell[]): Contents {
  refuseIfLong(cells.reduce((length, { text }) => length + text.length, 0));
  const options = { sparkSql: sendsSqlToSpark(cells.map(({ text }) => text)) };
  const parts = cells
    .filter(({ language }) => language !== "markdown")
    .map(({ cell, language, text, holdsParameters }) => ({
      unit: { path, cell, text },
      language: languageNamed(language),
      holdsParameters,
    }));
  return {
    format,
    units: parts.map(({ unit }) => unit),
    cells: parts.flatMap(({ unit, language, holdsParameters }) =>
      asParameters(notebookCells(wholeExcerpt(unit), language, options), holdsParameters),
    ),
  };
}

function readScript(path: string, text: string): Contents {
  refuseIfLong(text.length);
  const file = wholeExcerpt({ path, text });
  const units = [file.unit];
  const language = /\.[sh]ql$/i.test(path) ? "sql" : "python";
  if (isFabric(text)) return { format: "fabric", units, cells: fabricCells(file, language) };
  if (isDatabricks(text)) return { format: "databricks", units, cells: databricksCells(file, language) };
  if (language === "python" && isJupytext(text)) return { format: "jupytext", units, cells: jupytextCells(file) };
  const format = language === "sql" && JINJA.test(text) ? "dbt" : language;
  return { format, units, cells: cellsIn(language, file, { sparkSql: sendsSqlToSpark([text]) }) };
}

function readContents(path: string, source: FileContent): Contents {
  if ("cells" in source) return readNotebook(path, "jupyter", source.cells);
  const text = withoutByteOrderMark(source.text);
  if (!/\.(?:ipynb|json)$/i.test(path)) return readScript(path, text);
  const { format, cells } = readJsonNotebook(text);
  return readNotebook(path, format, cells);
}

/** Splits a file into cells of Python and SQL. Positions do not count a byte-order mark. Throws `RefusedFile`. */
export const readDocument = (path: string, source: FileContent): Document => ({
  path,
  source,
  ...readContents(path, source),
});
