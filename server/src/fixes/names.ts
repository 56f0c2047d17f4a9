import type { WrittenJoin } from "@joinlens/engine/logical";

export function unusedName(wanted: string, isTaken: (name: string) => boolean): string {
  let name = wanted;
  for (let copy = 2; isTaken(name); copy++) name = `${wanted}_${copy}`;
  return name;
}

/** A column's name that neither side has, and that `source` does not spell. */
export function unusedColumnName(wanted: string, { left, right }: WrittenJoin, source: string): string {
  const taken = new Set([...left, ...right].map(({ name }) => name.toLowerCase()));
  const isSpelt = (name: string): boolean => /^\w+$/.test(name) && new RegExp(`\\b${name}\\b`, "i").test(source);
  return unusedName(wanted, (name) => taken.has(name.toLowerCase()) || isSpelt(name));
}

/** Not plain `salt`: a table may hold a column of that name which neither the code nor the config mentions. */
export const saltColumnName = (join: WrittenJoin, source: string, suffix = ""): string =>
  unusedColumnName(`_join_salt${suffix}`, join, source);

export const quotedName = (name: string): string => `\`${name.replaceAll("`", "``")}\``;
