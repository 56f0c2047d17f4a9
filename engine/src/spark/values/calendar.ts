// Tables hold dates in many forms: `2024-06-28`, `'20240628'`, `202406`, seconds since 1970. A calendar numbers a
// column's values so that consecutive days, months or seconds have consecutive positions.

import {
  dateText,
  fieldsOf,
  floorDiv,
  formatMoment,
  MICROS_PER,
  microsFrom,
  microsOf,
  type Pattern,
  parseMoment,
  timestampText,
} from "../../base";
import { type DataType, isDatetime, isInteger } from "../data-type";
import { sparkPattern } from "./datetime";
import type { Scalar } from "./scalar";

export interface Calendar {
  /** A `part` is a number within a larger unit, such as the month beside a column of years. */
  readonly unit: "year" | "month" | "day" | "hour" | "second" | "part";
  positionOf(value: Scalar): number | undefined;
  valueAt(position: number): Scalar;
  /** The position that a moment falls in. */
  positionAt(micros: bigint): number | undefined;
}

/** The positions of a column's first and last values. */
export interface CalendarSpan {
  readonly calendar: Calendar;
  readonly first: number;
  readonly last: number;
}

function calendarOf(
  unit: Exclude<Calendar["unit"], "part">,
  read: (text: string) => bigint | null | undefined,
  write: (micros: bigint) => Scalar,
): Calendar {
  const length = MICROS_PER.get(unit);
  const perYear = unit === "month" ? 12 : 1;
  const positionAt = (micros: bigint): number => {
    if (length) return Number(floorDiv(micros, length));
    const { year, month } = fieldsOf(micros);
    return year * perYear + ((month - 1) % perYear);
  };
  return {
    unit,
    positionAt,
    positionOf(value) {
      const micros = value === null ? null : read(String(value));
      return typeof micros === "bigint" ? positionAt(micros) : undefined;
    },
    valueAt(position) {
      const micros = length
        ? BigInt(position) * length
        : microsFrom({ year: Math.floor(position / perYear), month: (position % perYear) + 1 });
      return micros === undefined ? null : write(micros);
    },
  };
}

const DATES = calendarOf("day", microsOf, dateText);
const TIMESTAMPS = calendarOf("second", microsOf, timestampText);

/** Short forms also fit ordinary numbers, so they count only under a name that suggests a time. */
const FORMS: readonly (readonly [pattern: string, unit: Exclude<Calendar["unit"], "part">, name?: RegExp])[] = [
  ["yyyy-MM-dd", "day"],
  ["yyyyMMdd", "day"],
  ["yyyy/MM/dd", "day"],
  ["yyyy_MM_dd", "day"],
  ["yyyy-MM", "month"],
  ["yyyyMM", "month", /month|mth|period|date|dt|ym|yyyymm|snapshot/i],
  ["yyyy", "year", /year|yr|yyyy/i],
  ["yyyyMMddHH", "hour"],
  ["yyyy-MM-dd-HH", "hour"],
  ["yyyyMMddHHmmss", "second"],
  ["yyyy-MM-dd HH:mm:ss", "second"],
  ["yyyy-MM-dd'T'HH:mm:ss", "second"],
  ["yyyy-MM-dd'T'HH:mm:ss'Z'", "second"],
];

const EPOCH_NAME = /time|date|epoch|created|updated|(^|_)(at|ts)($|_)/i;
const PART_NAME = /(^|_)(month|week|day|hour)$/i;
const [FIRST_YEAR, LAST_YEAR] = [1900, 2199];

function* candidates(name: string, type: DataType): Generator<Calendar> {
  const typed = (text: string): Scalar => (isInteger(type) ? BigInt(text) : text);
  for (const [written, unit, names] of FORMS) {
    if ((names && !names.test(name)) || (isInteger(type) && !/^[yMdHms]+$/.test(written))) continue;
    const pattern = sparkPattern(written) as Pattern;
    yield calendarOf(
      unit,
      (text) => parseMoment(text, pattern),
      (micros) => typed(formatMoment(micros, pattern)),
    );
  }
  for (const [digits, each] of isInteger(type) && EPOCH_NAME.test(name) ? EPOCH_UNITS : [])
    yield calendarOf(
      "second",
      (text) => (text.length === digits ? BigInt(text) * each : null),
      (micros) => micros / each,
    );
  if (PART_NAME.test(name))
    yield {
      unit: "part",
      positionOf: (value) => ((isInteger(type) ? /^\d\d?$/ : /^\d\d$/).test(String(value)) ? Number(value) : undefined),
      valueAt: (position) => typed(String(position).padStart(2, "0")),
      positionAt: () => undefined,
    };
}

/** Seconds and milliseconds since 1970, by their digits in this century. */
const EPOCH_UNITS = [
  [10, 1_000_000n],
  [13, 1000n],
] as const;

/** Where a column's least and greatest values show that it holds dates. */
export function calendarSpan(
  name: string,
  type: DataType,
  min: Scalar | undefined,
  max: Scalar | undefined,
): CalendarSpan | undefined {
  if (min === undefined || max === undefined) return undefined;
  const spanIn = (calendar: Calendar): CalendarSpan | undefined => {
    const [first, last] = [calendar.positionOf(min), calendar.positionOf(max)];
    return first !== undefined && last !== undefined && first <= last ? { calendar, first, last } : undefined;
  };
  if (isDatetime(type)) return spanIn(type.kind === "date" ? DATES : TIMESTAMPS);
  if (!isInteger(type) && type.kind !== "string" && type.kind !== "unknown") return undefined;
  for (const calendar of candidates(name, typeof max === "bigint" ? { kind: "bigint" } : type)) {
    const span = spanIn(calendar);
    const [from = -Infinity, to = Infinity] = [FIRST_YEAR, LAST_YEAR].map((year) =>
      calendar.positionAt(microsFrom({ year }) as bigint),
    );
    if (span && from <= span.first && span.last <= to) return span;
  }
  return undefined;
}

/** The value so many positions later. One that is no date stays as it is. */
export function movedBy(value: Scalar, steps: number, calendar: Calendar): Scalar {
  const position = calendar.positionOf(value);
  return position === undefined ? value : (calendar.valueAt(position + steps) ?? value);
}
