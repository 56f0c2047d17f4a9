import { type Language, notebookCells } from "./cell-magics";
import { asParameters, type Cell } from "./document";
import { type Excerpt, isBlank, type Line, trimmed, uncommented } from "./excerpt";

const DATABRICKS_SIGN = /^(?:#|--) (?:Databricks notebook source|COMMAND -{5,}[ \t]*$|MAGIC +%)/m;
const DATABRICKS_BREAK = /^(?:#|--) (?:Databricks notebook source|COMMAND -{5,}\s*$|DBTITLE \d+,)/;
const FABRIC_SIGN = /^\s*(?:#|--) (?:Fabric|Synapse Analytics) notebook source/;
const FABRIC_BREAK = /^(?:#|--) (CELL|PARAMETERS CELL|MARKDOWN|METADATA) \*{5,}\s*$/;
/** Fabric also keeps its warehouse's T-SQL as notebooks. */
const FABRIC_WAREHOUSE = /^-- META .*"sqldatawarehouse"/m;

export const isDatabricks = (text: string): boolean => DATABRICKS_SIGN.test(text);
export const isFabric = (text: string): boolean => FABRIC_SIGN.test(text);

export interface Section {
  /** The line that opens it. The lines above the first such line have none. */
  readonly heading: Line | undefined;
  readonly lines: Line[];
}

export function sectionsOf(lines: readonly Line[], isBreak: (line: Line, index: number) => boolean): Section[] {
  const sections: Section[] = [{ heading: undefined, lines: [] }];
  for (const [index, line] of lines.entries()) {
    if (isBreak(line, index)) sections.push({ heading: line, lines: [] });
    else sections.at(-1)?.lines.push(line);
  }
  return sections;
}

/** Splits where lines start or stop hiding behind the marker. Blank lines go with those above them. */
function runsOf(lines: readonly Line[], marker: string): { hidden: boolean; lines: Line[] }[] {
  const runs: { hidden: boolean; lines: Line[] }[] = [];
  for (const line of trimmed(lines)) {
    const hidden = line.text.startsWith(marker);
    const run = runs.at(-1);
    if (run && (run.hidden === hidden || isBlank(line))) run.lines.push(line);
    else runs.push({ hidden, lines: [line] });
  }
  return runs;
}

function sectionCells(section: Excerpt, language: Language): Cell[] {
  const marker = language === "sql" ? "-- MAGIC" : "# MAGIC";
  const runs = runsOf(section.lines, marker);
  return runs.flatMap(({ hidden, lines }) => {
    const excerpt = { ...section, lines };
    // In a cell that mixes both, hidden lines that name no language are what is left of its Markdown.
    const initial = hidden && runs.length > 1 ? "other" : language;
    return notebookCells(hidden ? uncommented(excerpt, marker) : excerpt, initial, { sparkSql: true });
  });
}

export function databricksCells(file: Excerpt, language: Language): Cell[] {
  return sectionsOf(file.lines, ({ text }) => DATABRICKS_BREAK.test(text)).flatMap(({ lines }) =>
    sectionCells({ ...file, lines }, language),
  );
}

export function fabricCells(file: Excerpt, language: Language): Cell[] {
  if (FABRIC_WAREHOUSE.test(file.unit.text)) return [];
  return sectionsOf(file.lines, ({ text }) => FABRIC_BREAK.test(text))
    .filter(({ heading }) => heading?.text.includes("CELL"))
    .flatMap(({ heading, lines }) =>
      asParameters(sectionCells({ ...file, lines }, language), heading?.text.includes("PARAMETERS")),
    );
}
