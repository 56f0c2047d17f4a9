import { withoutCredentials } from "../base";

/** A part of a name that the code does not spell out, as front ends write it. */
const HOLE = /\$\{[^}]*\}/;

const isPath = (name: string): boolean => name.includes("/");

/** One spelling for each table: names lose their case and backticks, and paths their credentials and spare slashes. */
export function normalName(name: string): string {
  const trimmed = withoutCredentials(name.trim());
  if (!isPath(trimmed)) return trimmed.replaceAll("`", "").toLowerCase();
  return trimmed
    .replace(/^s3[an]:/, "s3:")
    .replace(/(?<=[^:/])\/+/g, "/")
    .replace(/(?<=.)\/$/, "");
}

/** Whether `text` is the `pieces` in order, with anything between them. */
function fitsPieces(text: string, pieces: readonly string[]): boolean {
  const [first = "", ...others] = pieces;
  const last = others.pop() ?? "";
  let position = text.startsWith(first) ? first.length : -1;
  for (const piece of others) {
    const found = position < 0 ? -1 : text.indexOf(piece, position);
    position = found < 0 ? -1 : found + piece.length;
  }
  return position >= 0 && text.endsWith(last) && text.length - last.length >= position;
}

/** Whether a config key with `*` in it covers this path. */
export const globCovers = (key: string, name: string): boolean =>
  key.includes("*") && fitsPieces(name, key.split(/\*+/));

/** Whether `name` could be the table `key`, once its unknown parts or its catalog and database are filled in. */
export function couldBe(key: string, name: string): boolean {
  const pieces = name.split(HOLE);
  if (pieces.length === 1)
    return !isPath(name) && !isPath(key) && (key.endsWith(`.${name}`) || name.endsWith(`.${key}`));
  if (!pieces.some((piece) => /[\p{L}\p{N}]/u.test(piece))) return false;
  // `${catalog}.sales.orders` may be listed without its catalog, and `${root}/orders` without its root.
  return fitsPieces(key, pieces) || (pieces[0] === "" && fitsPieces(`${isPath(name) ? "/" : "."}${key}`, pieces));
}
