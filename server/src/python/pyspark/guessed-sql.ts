import { spanOf } from "../../documents/mapping";
import { dict, list, pairsOf } from "../values/collections";
import type { Evaluation } from "../values/evaluation";
import { Invocation } from "../values/invocation";
import { concat, guessedIn, hole, inserted, mappedOf, slicer } from "../values/text";
import type { GuessedRange, Text, Value } from "../values/value";

/** How far before a guess its clause is looked for. */
const LOOK_BEHIND = 300;
const NAME = String.raw`[\w.\`$\{\}/:=-]`;
const NAME_PART = new RegExp(`^${NAME}*$`);
/** The `FROM` of a query, and not that of `IS DISTINCT FROM` or `extract(day FROM …)`. */
const FROM = String.raw`(?<!(?:\bdistinct|\b(?:extract|trim|substring|substr|overlay)\s*\([^()]*)\s)from`;
const BEFORE_TABLE = new RegExp(
  String.raw`\b(?:${FROM}(?:\s+${NAME}+(?:\s+\w+){0,2}\s*,)*|join|into|table|using|update|view|exists|overwrite|use)\s+${NAME}*$`,
  "i",
);
const LITERALS = /^(?:'[^']*'|true|false|[-\d.\s,])+$/i;
const BEFORE_LITERAL = /(?:[=<>]|\bin\s*\(|\b(?:limit|like|interval|date|between(?:\s+\S+\s+and)?))\s*$/i;
const QUOTED = /--[^\n]*|\/\*.*?\*\/|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"/gs;

/** Whether it is a table's name or a literal in SQL. Another value there leaves the query's shape as it is. */
function keepsShape(code: string, { start, end }: GuessedRange): boolean {
  const [before, piece] = [code.slice(Math.max(start - LOOK_BEHIND, 0), start), code.slice(start, end)];
  if (NAME_PART.test(piece) && BEFORE_TABLE.test(before)) return true;
  if (LITERALS.test(piece) && BEFORE_LITERAL.test(before)) return true;
  return [...code.matchAll(QUOTED)].some(({ index, 0: quoted }) => index < start && end < index + quoted.length);
}

/**
 * SQL, or a column's name, with a placeholder for each guess that could change what it selects or joins. With
 * `readsForms`, the caller reads each branch's form itself.
 */
export function unfilledText(value: Text, readsForms = false): Text {
  if (!value.guess) return value;
  const open = guessedIn(value).filter((range) => !(readsForms && range.listed) && !keepsShape(value.text, range));
  // One branch's form may hold a default of its own.
  const ranges: GuessedRange[] = [];
  for (const range of open) if (range.start >= (ranges.at(-1)?.end ?? 0)) ranges.push(range);
  if (ranges.length === 0) return value;
  const slice = slicer({ ...value, guess: undefined, guessed: undefined });
  const parts = ranges.flatMap(({ start, end }, index) => [
    slice(ranges[index - 1]?.end ?? 0, start),
    inserted(hole("default"), () => spanOf(mappedOf(value), start, end)),
  ]);
  return concat([...parts, slice(ranges.at(-1)?.end ?? 0)]);
}

/** The same for an argument of a DataFrame's method or a column function. One with no such guess is returned itself. */
function unfilled(value: Value, depth = 0): Value {
  if (value.kind === "text") return unfilledText(value);
  if (depth > 1 || (value.kind !== "list" && value.kind !== "dict")) return value;
  const parts = value.kind === "list" ? value.items : pairsOf(value).flat();
  const changed = parts.map((part) => unfilled(part, depth + 1));
  if (changed.every((part, index) => part === parts[index])) return value;
  if (value.kind === "list") return list(changed, value.open, value.type);
  return dict(
    pairsOf(value).map((_, index) => changed.slice(2 * index, 2 * index + 2) as [Value, Value]),
    value.open,
  );
}

const holdsGuess = (value: Value): boolean => unfilled(value) !== value;

/** A value that names columns or holds SQL, as Spark is taken to get it. `open` is its form with placeholders. */
export function passed<Passed extends Value>(
  evaluation: Evaluation,
  value: Passed,
  open = unfilled(value) as Passed,
): Passed {
  evaluation.assumes ||= open !== value;
  return evaluation.overridesDefaults ? open : value;
}

/** The same for each argument of a call. */
export function passedToSpark(call: Invocation): Invocation {
  const { at, node, evaluation, open, direct } = call;
  if (!evaluation.overridesDefaults) {
    evaluation.assumes ||=
      call.args.some(holdsGuess) || (call.keywords.size > 0 && [...call.keywords.values()].some(holdsGuess));
    return call;
  }
  const args = call.args.map((arg) => passed(evaluation, arg));
  const keywords = [...call.keywords].map(([name, value]) => [name, passed(evaluation, value)] as const);
  return new Invocation(at, node, args, new Map(keywords), open, direct);
}
