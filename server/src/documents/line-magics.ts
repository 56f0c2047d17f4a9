import type { Cell } from "./document";
import { codeOf, type Excerpt, endOf, isBlank, type Line, lineFrom, type Mask } from "./excerpt";
import { lineStarts } from "./python-lines";

/** `%pip …` or `!ls`, perhaps assigned to a variable. */
const MAGIC = /^(\s*(?:\w[\w, ]*=\s*)?)(?:%{1,2}[A-Za-z]|!(?!=))/;
const TIMED = /^%time(?:it)?\s+(?![\s-])/;
const RUN = /^%run\s+(?:-\w+\s+)*(?:"([^"]+)"|'([^']+)'|([^\s{]+))/;
const COMMENTED_RUN = /^# ?(?=%run\s)/;

export interface MagicOptions {
  /** `%sql` goes to Spark, and not to a database through another extension. */
  readonly sparkSql: boolean;
  /** Magics are written as comments, as Jupytext does. */
  readonly commented?: boolean;
}

const WIDGET_ARGUMENT = /\$([\w.-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s$]\S*))/g;

/** Databricks writes `$name="value"`, and Synapse and Fabric write JSON. */
function argumentsIn(written: string): object {
  if (!written.startsWith("{"))
    return Object.fromEntries(
      [...written.matchAll(WIDGET_ARGUMENT)].map(([, name, ...forms]) => [name, forms.join("")]),
    );
  try {
    return JSON.parse(written);
  } catch {
    // It is half-typed, so the notebook's own defaults hold.
    return {};
  }
}

/** The notebook that `%run` names. Databricks lets it stand on the next line. */
export function runCell({ unit, lines }: Excerpt): Cell[] {
  const [first] = lines;
  const match = RUN.exec(lines.map((line) => line.text.trim()).join(" "));
  if (!first || !match) return [];
  const target = (match[1] ?? match[2] ?? match[3]) as string;
  return [
    {
      language: "run",
      target,
      arguments: argumentsIn(match.input.slice(match[0].length).trim()),
      span: { unit, start: first.start, end: endOf(first) },
    },
  ];
}

export function codeCell(language: "python" | "sql", excerpt: Excerpt, masks?: ReadonlyMap<Line, Mask>): Cell[] {
  return excerpt.lines.every(isBlank) ? [] : [{ language, code: codeOf(excerpt, masks) }];
}

/** An indented or assigned magic leaves a name behind, so that the Python around it stays whole. */
function maskOf({ text }: Line, from: number): Mask {
  const timed = TIMED.exec(text.slice(from));
  if (timed) return { from, to: from + timed[0].length, text: "" };
  return { from, to: text.length, text: (from > 0 ? "_" : "").padEnd(text.length - from) };
}

/** The cell that a line stands for by itself, if it is `%run` or `%sql`. */
function ownCell(excerpt: Excerpt, line: Line, options: MagicOptions): Cell[] {
  const comment = options.commented ? (COMMENTED_RUN.exec(line.text)?.[0].length ?? 0) : 0;
  if (line.text.startsWith("%run", comment)) return runCell({ ...excerpt, lines: [lineFrom(line, comment)] });
  const sql = options.sparkSql && !line.text.endsWith("\\") && /^%(?:spark)?sql\s+/.exec(line.text);
  if (!sql) return [];
  return codeCell("sql", { ...excerpt, lines: [line] }, new Map([[line, { from: 0, to: sql[0].length, text: "" }]]));
}

/** Python with IPython's line magics and shell lines blanked, split where one of them is a cell of its own. */
export function pythonCells(excerpt: Excerpt, options: MagicOptions): Cell[] {
  const { lines } = excerpt;
  if (!lines.some(({ text }) => MAGIC.test(text) || COMMENTED_RUN.test(text))) return codeCell("python", excerpt);
  const starts = lineStarts(lines);
  const masks = new Map<Line, Mask>();
  const cells: Cell[] = [];
  let from = 0;
  let inMagic = false;
  const flush = (to: number): void => {
    cells.push(...codeCell("python", { ...excerpt, lines: lines.slice(from, to) }, masks));
    from = to + 1;
  };
  for (const [index, line] of lines.entries()) {
    const atStatement = starts[index] === "statement";
    const own = atStatement ? ownCell(excerpt, line, options) : [];
    const column: number | undefined = inMagic ? 0 : atStatement ? MAGIC.exec(line.text)?.[1]?.length : undefined;
    inMagic = column !== undefined && line.text.endsWith("\\") && !TIMED.test(line.text.slice(column));
    if (own.length > 0) {
      flush(index);
      cells.push(...own);
    } else if (column !== undefined) masks.set(line, maskOf(line, column));
  }
  flush(lines.length);
  return cells;
}
