// Writes and reads moments by a pattern. Spark's `yyyy-MM-dd` and Python's `%Y-%m-%d` both become a list of parts.
import { dayOfYear, fieldsOf, isoWeekOf, MICROS_PER_DAY, type MomentFields, microsFrom, weekdayOf } from "./datetime";

const MONTHS = "January February March April May June July August September October November December".split(" ");
export const WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split(" ");

export type PatternField =
  | keyof MomentFields
  | "shortYear"
  | "quarter"
  | "dayOfYear"
  | "isoYear"
  | "isoWeek"
  | "isoWeekday"
  | "millisecond"
  | "monthName"
  | "weekdayName";

/** A number is padded to `width`, and a name is cut to it. With `loose`, fewer digits are read too. */
export type PatternPart = string | { readonly field: PatternField; readonly width: number; readonly loose?: boolean };
export type Pattern = readonly PatternPart[];

function fieldValue(field: PatternField, micros: bigint, fields: MomentFields): number | string {
  switch (field) {
    case "shortYear":
      return fields.year % 100;
    case "quarter":
      return Math.ceil(fields.month / 3);
    case "dayOfYear":
      return dayOfYear(micros);
    case "isoYear":
      return isoWeekOf(micros).year;
    case "isoWeek":
      return isoWeekOf(micros).week;
    case "isoWeekday":
      return weekdayOf(micros) + 1;
    case "millisecond":
      return Math.floor(fields.microsecond / 1000);
    case "monthName":
      return MONTHS[fields.month - 1] as string;
    case "weekdayName":
      return WEEKDAYS[weekdayOf(micros)] as string;
    default:
      return fields[field];
  }
}

export function formatMoment(micros: bigint, pattern: Pattern): string {
  const fields = fieldsOf(micros);
  const written = (part: PatternPart): string => {
    if (typeof part === "string") return part;
    const value = fieldValue(part.field, micros, fields);
    return typeof value === "string" ? value.slice(0, part.width) : String(value).padStart(part.width, "0");
  };
  return pattern.map(written).join("");
}

const UNREAD: readonly PatternField[] = ["quarter", "isoYear", "isoWeek", "isoWeekday", "weekdayName"];

/**
 * Gives `null` for text that does not fit, and nothing for a pattern that is not modelled. A year of two digits is the
 * first such from `firstYear` on.
 */
export function parseMoment(
  text: string,
  pattern: Pattern,
  { firstYear, defaultYear } = { firstYear: 2000, defaultYear: 1970 },
): bigint | null | undefined {
  if (pattern.some((part) => typeof part !== "string" && UNREAD.includes(part.field))) return undefined;
  const read: Partial<Record<PatternField, number>> = { year: defaultYear };
  let rest = text;
  for (const part of pattern) {
    let found: string | undefined;
    if (typeof part === "string") found = rest.startsWith(part) ? part : undefined;
    else if (part.field === "monthName") {
      const names = MONTHS.map((name) => name.slice(0, part.width).toLowerCase());
      read.month = names.findIndex((name) => rest.toLowerCase().startsWith(name)) + 1;
      found = names[read.month - 1];
    } else {
      const { field, width, loose } = part;
      found = /^\d+/.exec(rest)?.[0].slice(0, Math.max(width, 2));
      if (found === undefined || (found.length < width && !loose)) return null;
      const isFraction = field === "millisecond" || field === "microsecond";
      read[isFraction ? "microsecond" : field] = Number(isFraction ? found.padEnd(6, "0") : found);
    }
    if (found === undefined) return null;
    rest = rest.slice(found.length);
  }
  if (read.shortYear !== undefined) read.year = firstYear + ((read.shortYear + 100 - (firstYear % 100)) % 100);
  const micros = rest === "" ? microsFrom(read) : undefined;
  return micros === undefined ? null : micros + BigInt((read.dayOfYear ?? 1) - 1) * MICROS_PER_DAY;
}

const BY_SIZE: readonly PatternField[] = ["year", "month", "day", "hour", "minute", "second"];

/** Whether a later moment never gives an earlier text, as under `yyyyMMdd` and not under `dd/MM/yyyy`. */
export const keepsOrder = (pattern: Pattern): boolean =>
  pattern
    .filter((part) => typeof part !== "string")
    .every(({ field, width }, index) => index >= BY_SIZE.length || (field === BY_SIZE[index] && width > 1));
