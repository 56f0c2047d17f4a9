import { independentOf } from "./derived";
import { distinctIn, isMany, type Values } from "./values";

/** How many different values `draws` random draws from `count` give. */
export const distinctAmong = (count: number, draws: number): number =>
  count === 0 ? 0 : -count * Math.expm1(-draws / count);

/** How many different combinations of the values `rows` rows hold. Nothing where a column's are not counted. */
export function distinctCombinations(values: readonly Values[], rows: number): number | undefined {
  const parts = independentOf(values.filter(isMany));
  if (parts.some(({ count }) => count === undefined)) return undefined;
  const copies = parts.reduce((sofar, part) => sofar * (part.copies ? (part.count as number) : 1), 1);
  const counts = parts.filter((part) => !part.copies).map((part) => distinctIn(part, rows / copies) as number);
  const possible = counts.reduce((a, b) => Math.min(a * b, Number.MAX_VALUE), 1);
  const drawn = counts.length < 2 ? possible : Math.max(...counts, distinctAmong(possible, rows / copies));
  return Math.min(rows, drawn * copies);
}
