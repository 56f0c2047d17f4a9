const NAME_PART = /`((?:[^`]|``)*)`|((?:\$\{[^}]*\}|[^.])+)/g;

/** The parts of a name that comes as a string, as PySpark's methods take one. Only dots and backticks are special. */
export function nameParts(text: string): string[] {
  if (!text.includes(".") && !text.includes("`")) return [text];
  if (/^\w+(?:\.\w+)+$/.test(text)) return text.split(".");
  return Array.from(text.matchAll(NAME_PART), ([, quoted, bare]) => bare ?? (quoted as string).replaceAll("``", "`"));
}
