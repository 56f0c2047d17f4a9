import type { Cursor } from "./cursor";
import { atBoundary, isName } from "./lookahead";
import { nameParts } from "./name-parts";
import type { Alias, Name } from "./nodes";
import { bracketed } from "./recovery";

/** One part of a name. Empty where it has not been typed yet. */
export function parseIdentifier(cursor: Cursor): string {
  if (isName(cursor.peek()) || cursor.peek().kind === "string") return cursor.next().value;
  cursor.damaged = true;
  return "";
}

/** `a.b.c`. It stops before `.*`. */
export function parseName(cursor: Cursor): Name {
  const first = cursor.peek();
  const parts = first.kind === "model" ? nameParts(cursor.next().value) : [parseIdentifier(cursor)];
  while (cursor.at(".") && cursor.key(1) !== "*") {
    cursor.next();
    const cutOff = cursor.key() !== "" && atBoundary(cursor);
    if (cutOff) cursor.damaged = true;
    parts.push(cutOff ? "" : parseIdentifier(cursor));
  }
  return { kind: "name", parts, ...cursor.from(first) };
}

export const parseNames = (cursor: Cursor): Name[] => bracketed(cursor, () => cursor.list(parseName));

export const parseIdentifiers = (cursor: Cursor): string[] => parseNames(cursor).map(({ parts }) => parts.join("."));

/** Whether an alias without `AS` comes next. A placeholder there is more likely a whole clause. */
export function atBareAlias(cursor: Cursor): boolean {
  const { kind } = cursor.peek();
  return (kind === "word" || kind === "quoted") && cursor.key(1) !== "." && !atBoundary(cursor);
}

const HALF_TYPED_JOIN = new Set(["INNER", "CROSS", "LEFT", "RIGHT", "FULL", "NATURAL", "SEMI", "ANTI", "LATERAL"]);

export function parseTableAlias(cursor: Cursor): Alias | undefined {
  const first = cursor.peek();
  const isHole = first.kind === "hole" && ["ON", "USING"].includes(cursor.key(1));
  if (!cursor.accept("AS") && !isHole && (!atBareAlias(cursor) || HALF_TYPED_JOIN.has(first.key))) return undefined;
  const name = parseIdentifier(cursor);
  const columns =
    cursor.at("(") && isName(cursor.peek(1)) && cursor.key(1) !== "SELECT" ? parseIdentifiers(cursor) : [];
  return { name, columns, ...cursor.from(first) };
}
