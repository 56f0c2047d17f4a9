import { hintStrategy } from "@joinlens/engine/analyzer";
import { Cursor } from "./cursor";
import { type Token, tokenize } from "./lexer";
import { parseLiteral } from "./literals";
import { isName } from "./lookahead";
import { parseName } from "./names";
import type { Hint, HintComment, Literal, Name } from "./nodes";

function parseParameters(cursor: Cursor): (Name | Literal)[] {
  const parameters: (Name | Literal)[] = [];
  const end = cursor.index + cursor.pastBracket();
  while (cursor.index < end) {
    const isNamed = isName(cursor.peek()) || cursor.peek().kind === "model";
    const parameter = isNamed ? parseName(cursor) : parseLiteral(cursor);
    if (parameter) parameters.push(parameter);
    else cursor.next();
  }
  return parameters;
}

/** With or without commas between them. */
function parseHints(text: string, start: number, end: number): Hint[] {
  const cursor = new Cursor(text, tokenize(text.slice(0, end), start).tokens);
  const hints: Hint[] = [];
  while (!cursor.done) {
    const word = cursor.next();
    if (!isName(word)) continue;
    const parameters = cursor.at("(") ? parseParameters(cursor) : [];
    hints.push({ name: { text: word.value, start: word.start, end: word.end }, parameters, ...cursor.from(word) });
  }
  return hints;
}

/** The hints of one `/*+ … *\/`. */
export const parseHintComment = (text: string, { start, end }: Token): HintComment => ({
  hints: parseHints(text, start + 3, end - 2),
  start,
  end,
});

const NEAR_HINT = /\s*(?:\/\*\s+\+[^*]*\*\/|--\+.*)/y;

/** `/* +BROADCAST(t) *\/` and `--+ BROADCAST(t)` are comments to Spark. Each name gets a `+`, as no real hint has. */
export function parseNearHint(text: string, at: number): HintComment | undefined {
  NEAR_HINT.lastIndex = at;
  const [comment] = NEAR_HINT.exec(text) ?? [];
  if (!comment) return undefined;
  const end = at + comment.length;
  const hints = parseHints(text, at + comment.indexOf("+") + 1, comment.endsWith("*/") ? end - 2 : end)
    .filter(({ name }) => hintStrategy(name.text))
    .map((hint) => ({ ...hint, name: { ...hint.name, text: `+${hint.name.text}` } }));
  return { hints, start: end - comment.trimStart().length, end };
}
