export const MICROS_PER_SECOND = 1_000_000n;
export const MICROS_PER_DAY = 86_400n * MICROS_PER_SECOND;

/** The units of time that have a fixed length. */
export const MICROS_PER: ReadonlyMap<string, bigint> = new Map([
  ["week", 7n * MICROS_PER_DAY],
  ["day", MICROS_PER_DAY],
  ["hour", 3600n * MICROS_PER_SECOND],
  ["minute", 60n * MICROS_PER_SECOND],
  ["second", MICROS_PER_SECOND],
  ["millisecond", 1000n],
  ["microsecond", 1n],
]);

export const MONTHS_PER: ReadonlyMap<string, number> = new Map([
  ["year", 12],
  ["quarter", 3],
  ["month", 1],
]);

const MOMENT =
  /^(\d{4})(?:-(\d\d?)(?:-(\d\d?)(?:[ T](\d\d?):(\d\d?)(?::(\d\d?)(?:\.(\d{1,9}))?)?\s*(?:Z|UTC|([+-]\d\d):?(\d\d))?)?)?)?$/;

/** Microseconds since 1970 of a date or a timestamp, which is in UTC unless it has an offset. */
export function microsOf(text: string): bigint | undefined {
  const match = MOMENT.exec(text.trim());
  if (!match) return undefined;
  const [
    ,
    year,
    month = "1",
    day = "1",
    hour = "0",
    minute = "0",
    second = "0",
    fraction = "",
    zoneHours = "+0",
    zoneMinutes = "0",
  ] = match;
  const moment = new Date(0);
  moment.setUTCFullYear(Number(year), Number(month) - 1, Number(day));
  const rolledOver = moment.getUTCMonth() !== Number(month) - 1;
  if (rolledOver || Number(hour) > 23 || Number(minute) > 59 || Number(second) > 59) return undefined;
  const offset = Number(zoneHours) * 60 + Number(`${zoneHours[0]}${zoneMinutes}`);
  moment.setUTCHours(Number(hour), Number(minute) - offset, Number(second));
  return BigInt(moment.getTime()) * 1000n + BigInt(fraction.padEnd(6, "0").slice(0, 6));
}

export function timestampText(micros: bigint): string {
  const fraction = ((micros % 1_000_000n) + 1_000_000n) % 1_000_000n;
  const seconds = new Date(Number((micros - fraction) / 1000n)).toISOString().slice(0, -5).replace("T", " ");
  return fraction === 0n ? seconds : `${seconds}.${String(fraction).padStart(6, "0").replace(/0+$/, "")}`;
}

export const dateText = (micros: bigint): string => timestampText(micros).split(" ")[0] as string;

/** The years 1 to 9999, which are all that Python has and that are written with four digits. */
export const isInCalendar = (micros: bigint): boolean =>
  micros >= -62_135_596_800n * MICROS_PER_SECOND && micros < 253_402_300_800n * MICROS_PER_SECOND;

export const floorDiv = (a: bigint, b: bigint): bigint => (a - (((a % b) + b) % b)) / b;

/** A moment as a calendar and a clock show it. January is month 1. */
export interface MomentFields {
  readonly year: number;
  readonly month: number;
  readonly day: number;
  readonly hour: number;
  readonly minute: number;
  readonly second: number;
  readonly microsecond: number;
}

export function fieldsOf(micros: bigint): MomentFields {
  const seconds = floorDiv(micros, MICROS_PER_SECOND);
  const moment = new Date(Number(seconds) * 1000);
  return {
    year: moment.getUTCFullYear(),
    month: moment.getUTCMonth() + 1,
    day: moment.getUTCDate(),
    hour: moment.getUTCHours(),
    minute: moment.getUTCMinutes(),
    second: moment.getUTCSeconds(),
    microsecond: Number(micros - seconds * MICROS_PER_SECOND),
  };
}

const isLeapYear = (year: number): boolean => year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);

export const daysInMonth = (year: number, month: number): number =>
  month === 2 ? 28 + Number(isLeapYear(year)) : [4, 6, 9, 11].includes(month) ? 30 : 31;

/** Gives nothing where the fields name no moment, as 30 February does. */
export function microsFrom(fields: Partial<MomentFields>): bigint | undefined {
  const { year = 1970, month = 1, day = 1, hour = 0, minute = 0, second = 0, microsecond = 0 } = fields;
  const within = (value: number, min: number, max: number): boolean =>
    Number.isInteger(value) && min <= value && value <= max;
  const isDay = within(year, 1, 9999) && within(month, 1, 12) && within(day, 1, daysInMonth(year, month));
  const isTime = within(hour, 0, 23) && within(minute, 0, 59) && within(second, 0, 59);
  if (!isDay || !isTime || !within(microsecond, 0, 999_999)) return undefined;
  const moment = new Date(0);
  moment.setUTCFullYear(year, month - 1, day);
  return BigInt(moment.setUTCHours(hour, minute, second)) * 1000n + BigInt(microsecond);
}

/** A day that the new month lacks becomes its last. */
export function addMonths(micros: bigint, months: number): bigint | undefined {
  const fields = fieldsOf(micros);
  const count = fields.year * 12 + fields.month - 1 + months;
  const [year, month] = [Math.floor(count / 12), (count % 12) + 1];
  return microsFrom({ ...fields, year, month, day: Math.min(fields.day, daysInMonth(year, month)) });
}

/** `unit` is in lower case and singular. */
export function addUnits(micros: bigint, amount: bigint, unit: string): bigint | undefined {
  const [months, length] = [MONTHS_PER.get(unit), MICROS_PER.get(unit)];
  if (months) return addMonths(micros, Number(amount) * months);
  const result = length && micros + amount * length;
  return result !== undefined && isInCalendar(result) ? result : undefined;
}

/** Monday is 0. */
export const weekdayOf = (micros: bigint): number => (((Number(floorDiv(micros, MICROS_PER_DAY)) + 3) % 7) + 7) % 7;

/** The start of the moment's year, week, hour or other unit. A week starts on Monday. */
export function startOf(micros: bigint, unit: string): bigint | undefined {
  const [months, length] = [MONTHS_PER.get(unit), MICROS_PER.get(unit)];
  if (unit === "week") return (floorDiv(micros, MICROS_PER_DAY) - BigInt(weekdayOf(micros))) * MICROS_PER_DAY;
  if (!months) return length && floorDiv(micros, length) * length;
  const { year, month } = fieldsOf(micros);
  return microsFrom({ year, month: month - ((month - 1) % months) });
}

export const dayOfYear = (micros: bigint): number =>
  Number((micros - (startOf(micros, "year") ?? micros)) / MICROS_PER_DAY) + 1;

/** By ISO 8601, a week belongs to the year of its Thursday. */
export function isoWeekOf(micros: bigint): { year: number; week: number } {
  const thursday = micros + BigInt(3 - weekdayOf(micros)) * MICROS_PER_DAY;
  return { year: fieldsOf(thursday).year, week: Math.ceil(dayOfYear(thursday) / 7) };
}

/** The clock is taken to show the last second of today, so that "the last hour" lies within the day. */
export const endOfDay = (day: string): bigint => (microsOf(day) ?? 0n) + MICROS_PER_DAY - MICROS_PER_SECOND;
