// Spark's functions of dates and times, with every session in UTC. Each gives nothing for input that is not modelled.
import {
  addMonths,
  addUnits,
  dateText,
  dayOfYear,
  daysInMonth,
  fieldsOf,
  floorDiv,
  formatMoment,
  isInCalendar,
  isoWeekOf,
  MICROS_PER,
  MICROS_PER_DAY,
  MICROS_PER_SECOND,
  MONTHS_PER,
  memoize,
  microsFrom,
  microsOf,
  type Pattern,
  parseMoment,
  startOf,
  timestampText,
  WEEKDAYS,
  weekdayOf,
} from "../base";
import { type Scalar, sparkPattern } from "../spark";
import type { Call, Expr } from "./expr";

export type Present = Exclude<Scalar, null>;
/** A function that gives NULL when any argument is NULL, and so is called on none. */
export type Strict = (args: readonly Present[], call: Call) => Scalar | undefined;

/** Microseconds since 1970, NULL, or nothing where they cannot be told. */
type Moment = bigint | null | undefined;

const CLOCKS = new Set(["current_date", "curdate", "current_timestamp", "now", "getdate", "localtimestamp"]);

export const readsClock = (expr: Expr): expr is Call & { readonly args: [] } =>
  expr.kind === "call" && expr.args.length === 0 && (CLOCKS.has(expr.name) || expr.name === "unix_timestamp");

const momentOf = (value: Present | undefined): Moment =>
  typeof value === "string" ? (microsOf(value) ?? null) : undefined;

const wholeOf = (value: Present | undefined): bigint | undefined =>
  typeof value === "bigint" ? value : /^[+-]?\d+$/.test(String(value)) ? BigInt(String(value)) : undefined;

const dayOf = (micros: bigint): bigint => floorDiv(micros, MICROS_PER_DAY);
const secondOf = (micros: bigint): bigint => floorDiv(micros, MICROS_PER_SECOND);

function given(moment: Moment, write: (micros: bigint) => Scalar | undefined): Scalar | undefined {
  if (typeof moment !== "bigint") return moment;
  return isInCalendar(moment) ? write(moment) : undefined;
}

const ofMoment =
  (apply: (micros: bigint, other: Present | undefined) => Scalar | undefined): Strict =>
  ([value, other]) =>
    given(momentOf(value), (micros) => apply(micros, other));

const between =
  (apply: (end: bigint, start: bigint) => Scalar): Strict =>
  ([end, start]) =>
    given(momentOf(end), (to) => given(momentOf(start), (from) => apply(to, from)));

const moving = (unit: string, sign: bigint): Strict =>
  ofMoment((micros, other) => {
    const amount = wholeOf(other);
    return amount === undefined ? undefined : given(addUnits(micros, sign * amount, unit), dateText);
  });

const patternsOf = memoize((_: readonly Expr[]) => new Map<string, Pattern | undefined>());

/** A filter applies one pattern to thousands of partitions. */
function patternIn({ args }: Call, written: Present = "yyyy-MM-dd HH:mm:ss"): Pattern | undefined {
  const known = patternsOf(args);
  if (!known.has(String(written))) known.set(String(written), sparkPattern(String(written)));
  return known.get(String(written));
}

function formatted(moment: Moment, written: Present | undefined, call: Call): Scalar | undefined {
  const pattern = patternIn(call, written);
  return pattern && given(moment, (micros) => formatMoment(micros, pattern));
}

/** A pattern applies only to what is not a date already. */
const parsing =
  (write: (micros: bigint) => Scalar, usual?: string): Strict =>
  ([value, written = usual], call) => {
    const kind = call.args[0]?.type.kind ?? "unknown";
    if (written === undefined || kind === "date" || kind.startsWith("timestamp")) return given(momentOf(value), write);
    const pattern = patternIn(call, written);
    const micros = pattern && parseMoment(String(value), pattern);
    // A column of unknown type may hold dates, and not text.
    return micros === null && kind === "unknown" ? undefined : given(micros, write);
  };

const sinceEpoch =
  (each: bigint, write = timestampText): Strict =>
  ([value]) =>
    typeof value === "bigint" ? given(value * each, write) : undefined;

const PARTS: Readonly<Record<string, (micros: bigint) => number>> = {
  year: (micros) => fieldsOf(micros).year,
  quarter: (micros) => Math.ceil(fieldsOf(micros).month / 3),
  month: (micros) => fieldsOf(micros).month,
  weekofyear: (micros) => isoWeekOf(micros).week,
  day: (micros) => fieldsOf(micros).day,
  dayofmonth: (micros) => fieldsOf(micros).day,
  dayofweek: (micros) => ((weekdayOf(micros) + 1) % 7) + 1,
  weekday: weekdayOf,
  dayofyear: dayOfYear,
  hour: (micros) => fieldsOf(micros).hour,
  minute: (micros) => fieldsOf(micros).minute,
};

const UNIT_NAMES: ReadonlyMap<string, string> = new Map(
  Object.entries({ yyyy: "year", yy: "year", mm: "month", mon: "month", dd: "day" }),
);
const PART_NAMES: ReadonlyMap<string, string> = new Map(
  Object.entries({ week: "weekofyear", dow: "dayofweek", doy: "dayofyear" }),
);

const lower = (value: Present | undefined): string => String(value).toLowerCase();
const unitOf = (value: Present | undefined): string => UNIT_NAMES.get(lower(value)) ?? lower(value);

const extract: Strict = ([field, value]) => {
  const name = lower(field).replace(/s$/, "");
  const key = PART_NAMES.get(name) ?? name;
  const part = Object.hasOwn(PARTS, key) ? PARTS[key] : undefined;
  return part && given(momentOf(value), (micros) => BigInt(part(micros)));
};

const timeOfDay = (micros: bigint): bigint => micros - dayOf(micros) * MICROS_PER_DAY;

function monthsApart(end: bigint, start: bigint): number {
  const [to, from] = [fieldsOf(end), fieldsOf(start)];
  return (to.year - from.year) * 12 + to.month - from.month;
}

function monthsBetween(end: bigint, start: bigint): number {
  const [to, from] = [fieldsOf(end), fieldsOf(start)];
  const areLastDays = [to, from].every(({ year, month, day }) => day === daysInMonth(year, month));
  if (to.day === from.day || areLastDays) return monthsApart(end, start);
  const seconds = (to.day - from.day) * 86_400 + Number(secondOf(timeOfDay(end)) - secondOf(timeOfDay(start)));
  return Math.round((monthsApart(end, start) + seconds / (31 * 86_400)) * 1e8) / 1e8;
}

/** Counts only the units that have passed in full. */
function unitsBetween(unit: string, start: bigint, end: bigint): Scalar | undefined {
  const [months, length] = [MONTHS_PER.get(unit), MICROS_PER.get(unit)];
  if (!months) return length && (end - start) / length;
  const inMonth = (micros: bigint): bigint => micros - (startOf(micros, "month") ?? 0n);
  const [apart, beyond] = [monthsApart(end, start), Number(inMonth(end) - inMonth(start))];
  return BigInt(Math.trunc((apart * beyond < 0 ? apart - Math.sign(apart) : apart) / months));
}

const zoneFormats = new Map<string, Intl.DateTimeFormat>();

/** How far a zone's clocks are ahead of UTC at a moment. */
function offsetOf(zone: string, micros: bigint): bigint | undefined {
  if (/^(utc|gmt|z)$/i.test(zone)) return 0n;
  try {
    const format =
      zoneFormats.get(zone) ?? new Intl.DateTimeFormat("en", { timeZone: zone, timeZoneName: "longOffset" });
    zoneFormats.set(zone, format);
    const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(format.format(Number(micros / 1000n))) ?? [];
    return BigInt((sign === "-" ? -60 : 60) * (Number(hours) * 60 + Number(minutes))) * MICROS_PER_SECOND;
  } catch {
    return undefined;
  }
}

const toDate = parsing(dateText);
const toTimestamp = parsing(timestampText);
const toSeconds = parsing(secondOf, "yyyy-MM-dd HH:mm:ss");
const daysBetween = between((end, start) => dayOf(end) - dayOf(start));

export const DATETIME_FUNCTIONS: Readonly<Record<string, Strict>> = {
  ...Object.fromEntries(Object.entries(PARTS).map(([name, part]) => [name, ofMoment((it) => BigInt(part(it)))])),
  second: ofMoment((micros) => BigInt(fieldsOf(micros).second)),
  extract,
  date_part: extract,
  datepart: extract,
  to_date: toDate,
  try_to_date: toDate,
  to_timestamp: toTimestamp,
  try_to_timestamp: toTimestamp,
  unix_timestamp: toSeconds,
  to_unix_timestamp: toSeconds,
  unix_date: ofMoment(dayOf),
  unix_seconds: ofMoment(secondOf),
  unix_millis: ofMoment((micros) => floorDiv(micros, 1000n)),
  unix_micros: ofMoment((micros) => micros),
  date_from_unix_date: sinceEpoch(MICROS_PER_DAY, dateText),
  timestamp_seconds: sinceEpoch(MICROS_PER_SECOND),
  timestamp_millis: sinceEpoch(1000n),
  timestamp_micros: sinceEpoch(1n),
  from_unixtime: ([value, written], call) => {
    const seconds = Math.trunc(Number(value));
    return Number.isFinite(seconds) ? formatted(BigInt(seconds) * MICROS_PER_SECOND, written, call) : undefined;
  },
  date_format: ([value, written], call) => formatted(momentOf(value), written, call),
  make_date: (args) => {
    const [year, month, day] = args.map((arg) => Number(wholeOf(arg)));
    return given(microsFrom({ year, month, day }) ?? null, dateText);
  },
  date_add: moving("day", 1n),
  dateadd: moving("day", 1n),
  date_sub: moving("day", -1n),
  add_months: moving("month", 1n),
  timestampadd: ([unit, amount, value]) =>
    given(momentOf(value), (micros) =>
      typeof amount === "bigint" ? given(addUnits(micros, amount, lower(unit)), timestampText) : undefined,
    ),
  datediff: daysBetween,
  date_diff: daysBetween,
  timestampdiff: ([unit, start, end]) =>
    given(momentOf(start), (from) => given(momentOf(end), (to) => unitsBetween(lower(unit), from, to))),
  months_between: (args, call) => (args.length === 2 ? between(monthsBetween)(args, call) : undefined),
  last_day: ofMoment((micros) => {
    const { year, month } = fieldsOf(micros);
    return given(microsFrom({ year, month, day: daysInMonth(year, month) }), dateText);
  }),
  next_day: ofMoment((micros, name) => {
    const spellings = (day: string): string[] => [2, 3, Infinity].map((length) => day.slice(0, length).toLowerCase());
    const wanted = WEEKDAYS.findIndex((day) => spellings(day).includes(lower(name)));
    return wanted < 0
      ? null
      : given(addUnits(micros, BigInt(((wanted + 6 - weekdayOf(micros)) % 7) + 1), "day"), dateText);
  }),
  // `trunc` takes no unit under a week.
  trunc: ofMoment((micros, written) => {
    const unit = unitOf(written);
    return unit === "week" || MONTHS_PER.has(unit) ? given(startOf(micros, unit), dateText) : null;
  }),
  date_trunc: ([unit, value]) =>
    given(momentOf(value), (micros) => given(startOf(micros, unitOf(unit)) ?? null, timestampText)),
  from_utc_timestamp: ofMoment((micros, zone) => {
    const offset = offsetOf(String(zone), micros);
    return offset === undefined ? undefined : given(micros + offset, timestampText);
  }),
  to_utc_timestamp: ofMoment((micros, zone) => {
    const offset = offsetOf(String(zone), micros - (offsetOf(String(zone), micros) ?? 0n));
    return offset === undefined ? undefined : given(micros - offset, timestampText);
  }),
};

/** `+` and `-` where an operand is a date or a timestamp. An interval's value is its months or its microseconds. */
export const datetimeArithmetic =
  (sign: bigint): Strict =>
  (values, call) => {
    const { args, type } = call;
    const at = typeof values[0] === "string" ? 0 : 1;
    const [other, kind] = [values[1 - at], args[1 - at]?.type.kind];
    if (type.kind === "day_time_interval") return between((end, start) => end - start)(values, call);
    if (typeof other !== "bigint" || !/^(date|timestamp|string)/.test(type.kind)) return undefined;
    return given(momentOf(values[at]), (micros) => {
      const result =
        kind === "year_month_interval"
          ? addMonths(micros, Number(sign * other))
          : addUnits(micros, sign * other, kind === "day_time_interval" ? "microsecond" : "day");
      return given(result, type.kind === "date" ? dateText : timestampText);
    });
  };
