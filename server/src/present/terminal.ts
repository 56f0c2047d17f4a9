import { formatBytes, formatCount, groupBy } from "@joinlens/engine/base";
import type { ActionView, StageView } from "./action-view";
import type { Assumptions } from "./assumptions";
import { counted, histogramLines } from "./histogram";
import { SIDE_HEADINGS, type SideRow, sideCells } from "./sides";
import { joined, plain, type Text } from "./text";
import { type FixView, type Health, type PlaceView, showsSides } from "./view";

const STYLES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, blue: 34, cyan: 36 };

export type Style = keyof typeof STYLES;
export type Paint = (style: Style, text: string) => string;

export const painter = (colour: boolean): Paint =>
  colour ? (style, text) => `\x1b[${STYLES[style]}m${text}\x1b[0m` : (_, text) => text;

export interface TerminalOptions {
  readonly colour?: boolean;
  /** Sentences are wrapped to this many columns. */
  readonly width?: number;
}

/** A longer table keeps the stragglers and the stages with the largest tasks. Reads alone tell little of an unknown action. */
const MAX_STAGES: Readonly<Record<Health, number>> = { trouble: 8, healthy: 3, unknown: 0 };
const MAX_STAGE_NAME = 50;

const HEALTH_STYLES: Readonly<Record<Health, Style>> = { trouble: "yellow", unknown: "blue", healthy: "green" };

/** Breaks at spaces outside backticks, so that a name stays whole. */
export function wrapped(sentence: string, width: number, indent = ""): string[] {
  const lines: string[] = [];
  for (const word of sentence.match(/(?:`[^`]*`|\S)+/g) ?? []) {
    const last = lines.at(-1);
    if (last === undefined) lines.push(word);
    else if (last.length + 1 + word.length <= width) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(indent + word);
  }
  return lines;
}

/** Pads each column to one width. Those in `numeric` are set to the right. */
export function aligned(rows: readonly (readonly string[])[], numeric: readonly number[] = []): string[] {
  const widths =
    rows[0]?.map((_, column) => rows.reduce((most, cells) => Math.max(most, cells[column]?.length ?? 0), 0)) ?? [];
  const padded = (cell: string, column: number): string =>
    numeric.includes(column) ? cell.padStart(widths[column] ?? 0) : cell.padEnd(widths[column] ?? 0);
  return rows.map((cells) => cells.map(padded).join("  ").trimEnd());
}

function sidesTable(sides: readonly SideRow[], paint: Paint): string[] {
  const lines = aligned([["", ...SIDE_HEADINGS], ...sides.map((side) => [side.name, ...sideCells(side)])]);
  return lines.map((line, index) => (index === 0 ? paint("dim", line) : line));
}

const labelled = (label: string, items: readonly Text[], width: number): string[] =>
  items.length > 0 ? wrapped(`${label} ${plain(joined(items, "; "))}.`, width) : [];

/** They are dimmed, unless one of them could change the verdict. */
function assumedLines({ decisive, own }: Assumptions, paint: Paint, width: number): string[] {
  const lines = labelled("Assumed:", [...decisive, ...own], width);
  return decisive.length > 0 ? lines : lines.map((line) => paint("dim", line));
}

/** One line for all that differ only in their first name. */
export function commonAssumptionLines(
  common: readonly Text[],
  { colour = false, width = Infinity }: TerminalOptions,
): string[] {
  const nameAt = (text: Text): number => text.findIndex(({ kind }) => kind === "code");
  const lines = groupBy(common, (text) => plain(text.filter((_, at) => at !== nameAt(text)))).flatMap(
    ([first, ...others]) => {
      const names = others.map((text) => text.slice(nameAt(text), nameAt(text) + 1));
      const likewise = names.length > 0 ? `; likewise ${plain(joined(names, ", "))}` : "";
      return wrapped(`- ${plain(first)}${likewise}.`, width, "  ");
    },
  );
  return lines.length > 0 ? ["Assumed throughout:", ...lines].map((line) => painter(colour)("dim", line)) : [];
}

export const fixLines = (fixes: readonly FixView[], width: number): string[] =>
  fixes.flatMap(({ fix, title, outcome, caveat }, index) => {
    const risk = caveat ? ` ${plain(caveat)}` : "";
    return wrapped(`${index + 1}. ${plain(title)}: ${plain(outcome)}.${risk} [${fix}]`, width, "   ");
  });

/** The view as lines, without indentation. */
export function placeLines(view: PlaceView, { colour = false, width = Infinity }: TerminalOptions = {}): string[] {
  const paint = painter(colour);
  const tone = HEALTH_STYLES[view.health];
  const sections = [
    [
      ...wrapped(`${plain(view.heading)} ${view.verdict}`, width).map((line) => paint("bold", line)),
      ...view.causes.flatMap((cause) => wrapped(plain(cause), width)),
    ],
    histogramLines(view.histogram, (blocks, bar) => paint(bar.standsOut ? tone : "cyan", blocks)),
    showsSides(view) ? sidesTable(view.sides, paint) : [],
    fixLines(view.fixes, width),
    [
      ...view.notes.flatMap((note) => wrapped(plain(note), width)),
      ...labelled("Waits on", view.waitsOn, width),
      ...assumedLines(view.assumptions, paint, width),
    ],
  ].filter((lines) => lines.length > 0);
  const gap = view.health === "trouble" ? [""] : [];
  return sections.flatMap((lines, index) => (index === 0 ? lines : [...gap, ...lines]));
}

function stageCells(stage: StageView): string[] {
  const { name, followedBy, place, tasks, largest, median, skew, pairs, isWorst, straggles } = stage;
  const title = [...[name, ...followedBy].join(", ")];
  const shown = title.length > MAX_STAGE_NAME ? [...title.slice(0, MAX_STAGE_NAME - 1), "…"] : title;
  const lead = [isWorst ? ">" : "", place, shown.join("")];
  if (tasks === undefined || !largest || !median) return [...lead, "", "", "unknown", "", ""];
  const remarks = [
    straggles && "straggler",
    largest.isUpperBound && "at most",
    skew,
    pairs && `${formatCount(pairs)} pairs`,
    (skew || median.rows === 0) && largest.hotKeys,
    largest.spill && `spills ${formatBytes(largest.spill)}`,
  ];
  return [
    ...lead,
    tasks < 1e6 ? tasks.toLocaleString("en-US") : formatCount(tasks),
    formatCount(median.rows),
    formatCount(largest.rows),
    largest.bytes === undefined ? "" : `~${formatBytes(largest.bytes)}`,
    remarks.filter(Boolean).join(", "),
  ];
}

function stagesTable(stages: readonly StageView[], most: number, paint: Paint): string[] {
  const rowsOf = ({ largest }: StageView): number => largest?.rows ?? -1;
  // A line that stands for one stage might as well show it.
  const largest = new Set(
    stages.toSorted((a, b) => rowsOf(b) - rowsOf(a)).slice(0, stages.length === most + 1 ? Infinity : most),
  );
  const shown = stages.filter((stage) => stage.straggles || largest.has(stage));
  const headings = ["", "", "Stage", "Tasks", "Median rows", "Largest", "", ""];
  const [head = "", ...lines] = aligned([headings, ...shown.map(stageCells)], [3, 4, 5, 6]);
  const left = stages.length - shown.length;
  return [
    paint("dim", head),
    ...lines.map((line, at) => (shown[at]?.straggles ? paint(HEALTH_STYLES.trouble, line) : line)),
    ...(left > 0 ? [paint("dim", `   And ${counted(left, "more stage")}. --line shows them all.`)] : []),
  ];
}

/** A line with the verdict, and then the stages side by side. `inFull` leaves none out, however many or few they are. */
export function actionLines(
  view: ActionView,
  { colour = false, width = Infinity }: TerminalOptions,
  inFull: boolean,
): string[] {
  const paint = painter(colour);
  const { name, verdict, health, stages, waitsOn, assumptions } = view;
  const most = inFull ? Infinity : MAX_STAGES[health];
  return [
    paint("bold", `${name}. ${verdict}`),
    ...(inFull || (stages.length > 1 && most > 0) ? stagesTable(stages, most, paint) : []),
    ...labelled("Waits on", waitsOn, width),
    ...assumedLines(assumptions, paint, width),
  ];
}
