import { isAbsolute, relative, sep } from "node:path";
import type { Problem } from "../documents/document";
import type { Span } from "../documents/mapped-text";
import { positionOf } from "../documents/mapping";
import { visible } from "../present";

const PROGRESS_AFTER_MS = 1000;

export const usesColour = (): boolean => process.stdout.isTTY === true && process.stdout.hasColors();

/** A path is shown from the working folder, with forward slashes on every system. */
export function shownPath(path: string): string {
  const inside = relative(process.cwd(), path);
  return (isAbsolute(inside) ? path : inside || ".").split(sep).join("/");
}

/** A path as it can be pasted into a shell. */
export const shellWord = (path: string): string =>
  visible(/^[\p{L}\p{N}_@%+=:,./\\-]+$/u.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`);

/** `job.py:12:18`, or `job.ipynb:cell 3:2:18`. */
export function shownPlace({ unit, start }: Span): string {
  const { line, column } = positionOf(unit, start);
  return `${visible(shownPath(unit.path))}${unit.cell === undefined ? "" : `:cell ${unit.cell}`}:${line}:${column}`;
}

export function printLines(lines: readonly string[]): void {
  if (lines.length > 0) process.stdout.write(`${lines.join("\n")}\n`);
}

/** To standard error, which leaves standard output to the report or the cell. */
export function printNotes(notes: readonly string[]): void {
  for (const note of notes) process.stderr.write(`${visible(note)}\n`);
}

export function printProblems(problems: readonly Problem[]): void {
  for (const { path, span, message } of problems) {
    process.stderr.write(`${span ? shownPlace(span) : visible(shownPath(path))}: ${visible(message)}\n`);
  }
}

interface Progress {
  report(done: number, total: number): void;
  /** `share` is from 0 to 1. */
  reportShare(share: number): void;
  clear(): void;
}

/** Counts on one line of a terminal once the work has taken a while. `clear` removes that line. */
export function startProgress(label: string): Progress {
  const started = performance.now();
  let shown = "";
  const show = (count: string): void => {
    if (count === shown || !process.stderr.isTTY || performance.now() - started < PROGRESS_AFTER_MS) return;
    shown = count;
    process.stderr.write(`\r${label} ${count}`);
  };
  return {
    report: (done, total) => show(`${done + 1} of ${total}`),
    reportShare: (share) => show(`${Math.floor(share * 100)}%`),
    clear() {
      if (shown) process.stderr.write("\r\x1b[K");
    },
  };
}

export function withProgress<Result>(
  label: string,
  total: number,
  work: (report: (done: number) => void) => Result,
): Result {
  const progress = startProgress(label);
  try {
    return work((done) => progress.report(done, total));
  } finally {
    progress.clear();
  }
}
