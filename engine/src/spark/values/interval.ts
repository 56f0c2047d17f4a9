import { MICROS_PER, MONTHS_PER } from "../../base";

const AMOUNTS = /^(?:[+-]?\s*\d{1,18}\s*[a-z]+\s*)+$/;

export interface IntervalLength {
  /** Months for an interval of years and months, and otherwise microseconds. */
  readonly amount: bigint;
  /** It is written in days or weeks alone, so a date that it is added to stays a date. */
  readonly inDays: boolean;
}

/** Reads `INTERVAL 7 DAYS`, `INTERVAL '-1' MONTH` or `INTERVAL '1 day 2 hours'`. Spark rejects months beside days. */
export function parseInterval(written: string): IntervalLength | undefined {
  const text = written
    .toLowerCase()
    .replace(/['"]/g, " ")
    .replace(/^(\s*interval)+\s*/, "");
  if (!AMOUNTS.test(text)) return undefined;
  const parts = [...text.matchAll(/([+-]?)\s*(\d+)\s*([a-z]+?)s?\b/g)].map(([, sign, digits = "", unit = ""]) => ({
    count: BigInt(digits) * (sign === "-" ? -1n : 1n),
    unit,
  }));
  const lengths = [MONTHS_PER, MICROS_PER].find((units) => parts.every(({ unit }) => units.has(unit)));
  return (
    lengths && {
      amount: parts.reduce((sum, { count, unit }) => sum + count * BigInt(lengths.get(unit) ?? 0), 0n),
      inDays: parts.every(({ unit }) => unit === "day" || unit === "week"),
    }
  );
}
