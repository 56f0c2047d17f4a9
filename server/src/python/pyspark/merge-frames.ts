/** One DataFrame for those that several paths through the code left. */

import { build, type Frame } from "@joinlens/engine/analyzer";
import { lineOf, type Phrase, phrase } from "@joinlens/engine/base";
import type { Plan } from "@joinlens/engine/logical";
import { type Fork, guessAt, originAt } from "../values/place";
import type { Value } from "../values/value";
import { asFrame, frameValue } from "./as-frame";
import type { DataFrame } from "./dataframe";
import { mayAssume } from "./outside-frames";

const sameNames = (a: Frame, b: Frame): boolean =>
  a.columns.length === b.columns.length && a.columns.every(({ key }, index) => key === b.columns[index]?.key);

/** The plan beneath the steps that only make or drop columns. */
function rowsOf({ frame }: DataFrame): Plan {
  let rows = frame.plan;
  while (rows.kind === "project" || rows.kind === "window") rows = rows.child;
  return rows;
}

/** Code falls back on an empty DataFrame where a table is not there yet, which is not the run to predict. */
function isEmpty(value: DataFrame): boolean {
  const rows = rowsOf(value);
  return rows.kind === "local" && rows.rowCount === 0;
}

function assumptionAt(fork: Fork, isFirst: boolean): Phrase {
  if (fork.summary) return phrase`the loop on ${lineOf(originAt(fork))} changes the columns as one round does`;
  return isFirst ? guessAt(fork) : phrase`the path from ${lineOf(originAt(fork))} that gives rows is taken`;
}

/**
 * Of an `if`, one path is followed. Of a loop, one round is, if it leaves the rows as they are. Where the paths' columns
 * differ, a fix could name one that is not there, so to a fix the result is an unknown step over them all.
 */
export function mergeFrames(values: readonly Value[], fork: Fork): Value {
  const frames = values.flatMap((value) => asFrame(value, fork) ?? []);
  const first = frames[0] as DataFrame;
  if (frames.every(({ frame }) => frame === first.frame)) return first;
  const taken = (fork.summary ? undefined : frames.find((value) => !isEmpty(value))) ?? first;
  const { session, plan } = taken.frame;
  const label = fork.summary ?? "if";
  const isAlike = !fork.summary && frames.every(({ frame }) => sameNames(frame, taken.frame));
  const mayFollow = !fork.summary || frames.every((value) => rowsOf(value) === rowsOf(taken));
  if (!isAlike && !(mayFollow && mayAssume(fork)))
    return frameValue(build.opaque(session, { label, inputs: frames.map(({ frame }) => frame) }, originAt(fork)));
  const others = frames.filter((value) => value !== taken).map(({ frame }) => frame.plan);
  session.facts.branchings.push({ taken: plan, others });
  const assumption = assumptionAt(fork, taken === first);
  if (isAlike) return taken.guessed(assumption);
  const options = { label, inputs: [taken.frame], keepsRows: assumption };
  return frameValue(build.opaque(session, options, originAt(fork)), taken.guess);
}
