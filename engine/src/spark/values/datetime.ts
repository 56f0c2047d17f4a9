export const MICROS_PER_DAY = 86_400_000_000n;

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
