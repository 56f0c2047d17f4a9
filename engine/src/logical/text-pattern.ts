// `LIKE 'a%'`, `startswith` and their like in one form, by which the measuring cell and a prediction name the same test.
import { memoize } from "../base";
import { textHash } from "../spark";
import { evaluate } from "./evaluate";
import { type Attribute, type Call, type Expr, isCall } from "./expr";

/** A test that a column holds a run of characters: at its start, at its end, or anywhere. */
export interface TextPattern {
  readonly column: Attribute;
  /** The function that is applied to the column first. */
  readonly fold: "lower" | "upper" | "";
  readonly atStart: boolean;
  readonly atEnd: boolean;
  /** `null` stands for any one character. */
  readonly characters: readonly (string | null)[];
  /** The same for every spelling of the test. */
  readonly hash: number;
}

type Run = Pick<TextPattern, "atStart" | "atEnd" | "characters">;

/** It gives nothing for a pattern with a `%` within. */
function likeRun(pattern: string): Run | undefined {
  const parts = pattern.match(/\\.|./gsu) ?? [];
  const first = parts.findIndex((part) => part !== "%");
  const inner = parts.slice(first, parts.findLastIndex((part) => part !== "%") + 1);
  if (first < 0 || inner.includes("%")) return undefined;
  const characters = inner.map((part) => (part === "_" ? null : part.replace(/^\\/, "")));
  return { atStart: first === 0, atEnd: parts.at(-1) !== "%", characters };
}

/** The expression of which `substring(x, 1, length)` or `left(x, length)` takes the start. */
function startOf(expr: Expr, length: number): Expr | undefined {
  if (expr.kind !== "call" || !["left", "substring"].includes(expr.name)) return undefined;
  const bounds = expr.args.slice(1).map((arg) => Number(evaluate(arg)));
  const [from, count] = expr.name === "left" ? [1, ...bounds] : bounds;
  return (from === 0 || from === 1) && count === length ? expr.args[0] : undefined;
}

function runIn(name: string, text: string): Run | undefined {
  if (name === "like" || name === "ilike") return likeRun(name === "like" ? text : text.toLowerCase());
  return { atStart: name === "startswith" || name === "=", atEnd: name === "endswith", characters: [...text] };
}

const TESTS = new Set(["like", "ilike", "startswith", "endswith", "contains", "="]);

const patternOfCall = memoize(({ name, args }: Call): TextPattern | undefined => {
  const [tested, operand] = args as [Expr, Expr];
  const text = evaluate(operand);
  if (typeof text !== "string") return undefined;
  const subject = name === "=" ? startOf(tested, [...text].length) : tested;
  const isFolded = subject && (isCall(subject, "lower") || isCall(subject, "upper"));
  const column = isFolded ? subject.args[0] : subject;
  const run = column?.kind === "attribute" ? runIn(name, text) : undefined;
  if (column?.kind !== "attribute" || !run?.characters.some((character) => character !== null)) return undefined;
  const fold = name === "ilike" ? "lower" : isFolded ? (subject.name as "lower" | "upper") : "";
  // Configs hold this hash, so its text must not change.
  const hash = textHash(JSON.stringify([fold, run.atStart, run.atEnd, run.characters])) as number;
  return { ...run, column, fold, hash };
});

export const textPatternOf = (test: Expr): TextPattern | undefined =>
  test.kind === "call" && test.args.length === 2 && TESTS.has(test.name) ? patternOfCall(test) : undefined;
