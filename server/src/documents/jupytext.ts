import { cellsIn, languageNamed, notebookCells, sendsSqlToSpark } from "./cell-magics";
import { asParameters, type Cell } from "./document";
import { type Excerpt, isBlank, type Line, trimmed, uncommented } from "./excerpt";
import { type Section, sectionsOf } from "./exported-notebook";
import type { MagicOptions } from "./line-magics";
import { lineStarts } from "./python-lines";

/** `# %%time` is a commented magic, not a break. */
const BREAK = /^# ?%%(?:[ \t]|$)/m;
const PROSE = /\[(?:markdown|md|raw)\]/;
const PARAMETERS = /\btags=\[[^\]]*"parameters"/;
const COMMENTED_SQL = /^# ?%(?:%(?:spark)?sql\b|sql\s*$)/;

export const isJupytext = (text: string): boolean => BREAK.test(text);

const isComment = (line: Line): boolean => line.text.startsWith("#") || isBlank(line);

/** A script still runs as a whole, so a marker inside a string or a function's body splits nothing. */
function breakTest(lines: readonly Line[]): (line: Line, index: number) => boolean {
  const starts = lineStarts(lines);
  const indented: boolean[] = [];
  for (let index = lines.length - 1; index >= 0; index--) {
    const line = lines[index] as Line;
    indented[index] = isComment(line) ? indented[index + 1] === true : /^\s/.test(line.text);
  }
  return (line, index) => BREAK.test(line.text) && starts[index] !== "string" && !indented[index];
}

function sectionCells(file: Excerpt, { heading, lines }: Section, options: MagicOptions): Cell[] {
  const excerpt = { ...file, lines: trimmed(lines) };
  const title = heading?.text ?? "";
  const hidden = excerpt.lines.every(isComment);
  if (PROSE.test(title) && hidden) return [];
  const language = languageNamed(/\blanguage="([^"]*)"/.exec(title)?.[1] ?? "python");
  if (language === "sql" && !options.sparkSql) return [];
  if (language !== "python") return cellsIn(language, hidden ? uncommented(excerpt, "#") : excerpt, options);
  const [first, ...others] = excerpt.lines;
  if (!first || !COMMENTED_SQL.test(first.text)) return notebookCells(excerpt, "python", options);
  if (hidden) return notebookCells(uncommented(excerpt, "#"), "python", options);
  return options.sparkSql ? cellsIn("sql", { ...file, lines: others }, options) : [];
}

export function jupytextCells(file: Excerpt): Cell[] {
  const options = { sparkSql: sendsSqlToSpark([file.unit.text]), commented: true };
  return sectionsOf(file.lines, breakTest(file.lines)).flatMap((section) =>
    asParameters(sectionCells(file, section, options), PARAMETERS.test(section.heading?.text ?? "")),
  );
}
