import type { Pattern, PatternField, PatternPart } from "../../base";

// Spark's dates and timestamps are held as this text.
export { dateText, MICROS_PER_DAY, microsOf, timestampText } from "../../base";

const numeric = (letter: string, field: PatternField, most = 2): [string, PatternPart][] =>
  Array.from({ length: most }, (_, index) => [letter.repeat(index + 1), { field, width: index + 1 }]);

const SPARK_LETTERS: ReadonlyMap<string, PatternPart> = new Map<string, PatternPart>([
  ["y", { field: "year", width: 4 }],
  ["yy", { field: "shortYear", width: 2 }],
  ["yyyy", { field: "year", width: 4 }],
  ["Q", { field: "quarter", width: 1 }],
  ...numeric("M", "month"),
  ["MMM", { field: "monthName", width: 3 }],
  ["MMMM", { field: "monthName", width: Infinity }],
  ...numeric("d", "day"),
  ["DDD", { field: "dayOfYear", width: 3 }],
  ["E", { field: "weekdayName", width: 3 }],
  ["EEE", { field: "weekdayName", width: 3 }],
  ["EEEE", { field: "weekdayName", width: Infinity }],
  ...numeric("H", "hour"),
  ...numeric("m", "minute"),
  ...numeric("s", "second"),
  ["SSS", { field: "millisecond", width: 3, loose: true }],
  ["SSSSSS", { field: "microsecond", width: 6, loose: true }],
]);

/** One of Spark's datetime patterns, unless it has letters that are not modelled. */
export function sparkPattern(written: string): Pattern | undefined {
  const parts = (written.match(/'[^']*'|([a-zA-Z])\1*|./gs) ?? []).map((token) => {
    if (/^'.*'$/s.test(token)) return token.slice(1, -1) || "'";
    return /^[a-zA-Z'[\]{}#]/.test(token) ? SPARK_LETTERS.get(token) : token;
  });
  return parts.every((part) => part !== undefined) ? parts : undefined;
}
