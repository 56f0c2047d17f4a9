/** One DataFrame for those that several paths through the code left. */

import { build, type Frame, unknownExpr } from "@joinlens/engine/analyzer";
import { lineOf, type Phrase, phrase } from "@joinlens/engine/base";
import { evaluate, operatorsOf, type Plan, referencesOf, subqueriesOf } from "@joinlens/engine/logical";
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

/** The plan beneath the steps that neither join nor move rows. */
function lastWorkOf({ frame }: DataFrame): Plan {
  let { plan } = frame;
  while ((plan.kind === "project" || plan.kind === "filter") && subqueriesOf(plan).length === 0) plan = plan.child;
  return plan;
}

/** Code falls back on an empty DataFrame where a table is not there yet, which is not the run to predict. */
function isEmpty(value: DataFrame): boolean {
  const rows = rowsOf(value);
  if (rows.kind === "filter") return evaluate(rows.condition) === false;
  return (rows.kind === "local" && rows.rowCount === 0) || (rows.kind === "limit" && rows.count === 0);
}

const ownColumns = ({ frame }: DataFrame, all: readonly DataFrame[]): Frame["columns"] =>
  frame.columns.filter(
    ({ open, attribute }) =>
      !open && !all.every((other) => other.frame.columns.some((column) => column.attribute.id === attribute.id)),
  );

/** The names of the columns that hold a constant on this path, and not on all. */
function ownConstants(path: DataFrame, all: readonly DataFrame[]): string[] {
  const own = ownColumns(path, all);
  const constants = new Set<number>();
  for (const plan of own.length > 0 ? operatorsOf(path.frame.plan) : []) {
    for (const { attribute, expr } of plan.kind === "project" ? plan.columns : [])
      if (referencesOf(expr).every(({ id }) => constants.has(id))) constants.add(attribute.id);
  }
  return own.filter(({ attribute }) => constants.has(attribute.id)).map(({ name }) => name);
}

/** Whether `path` is `other` before some steps that only make or drop columns. */
function isBeneath({ frame }: DataFrame, other: DataFrame): boolean {
  let { plan } = other.frame;
  while (plan.kind === "project" && plan.child !== frame.plan) plan = plan.child;
  return plan.kind === "project";
}

function onlyFillsIn(path: DataFrame, all: readonly DataFrame[]): boolean {
  const added = ownColumns(path, all).length;
  return added > 0 && ownConstants(path, all).length === added;
}

/** A path that only fills in a column gives way to the one that leaves it, if the table may hold that column. */
function likeliest(frames: readonly DataFrame[]): DataFrame {
  const first = frames.find((value) => !isEmpty(value)) ?? (frames[0] as DataFrame);
  const plain = frames.find((other) => !build.columnNames(other.frame) && isBeneath(other, first));
  return plain && onlyFillsIn(first, frames) ? plain : first;
}

function assumptionAt(fork: Fork, taken: DataFrame, first: DataFrame): Phrase {
  if (fork.summary) return phrase`the loop on ${lineOf(originAt(fork))} changes the columns as one round does`;
  if (taken === first) return guessAt(fork);
  return phrase`the path from ${lineOf(originAt(fork))} that ${isEmpty(first) ? "gives rows" : "adds no column"} is taken`;
}

/**
 * Of an `if`, one path is followed. Of a loop, one round is, if it leaves the rows as they are. Where the paths' columns
 * differ, a fix could name one that is not there, so to a fix the result is an unknown step over them all.
 */
export function mergeFrames(values: readonly Value[], fork: Fork): Value {
  const frames = values.flatMap((value) => asFrame(value, fork) ?? []);
  const first = frames[0] as DataFrame;
  if (frames.every(({ frame }) => frame === first.frame)) return first;
  const taken = fork.summary ? first : likeliest(frames);
  const { session, plan } = taken.frame;
  const label = fork.summary ?? "if";
  const isAlike = !fork.summary && frames.every(({ frame }) => sameNames(frame, taken.frame));
  const mayFollow = !fork.summary || frames.every((value) => rowsOf(value) === rowsOf(taken));
  if (!isAlike && !(mayFollow && mayAssume(fork)))
    return frameValue(build.opaque(session, { label, inputs: frames.map(({ frame }) => frame) }, originAt(fork)));
  const others = frames.filter((value) => value !== taken).map(({ frame }) => frame.plan);
  session.facts.branchings.push({ taken: plan, others });
  const assumption = assumptionAt(fork, taken, first);
  // A path that is left would be planned as an action, with all the joins before it. A fix to alike paths needs what it reads.
  for (const value of frames) {
    if (value === taken || lastWorkOf(value) !== lastWorkOf(taken)) continue;
    if (!isAlike || (isBeneath(taken, value) && onlyFillsIn(value, frames))) session.unconsumed.delete(value.frame);
  }
  if (isAlike) return taken.guessed(assumption);
  const origin = originAt(fork);
  // Folding one path's constant would remove a join, or a filter, that the other path runs.
  const doubted = ownConstants(taken, frames).map((name) => [name, { ...unknownExpr(name), args: [] }] as const);
  const input = doubted.length > 0 ? build.withColumns(taken.frame, doubted, origin) : taken.frame;
  return frameValue(build.opaque(session, { label, inputs: [input], keepsRows: assumption }, origin), taken.guess);
}
