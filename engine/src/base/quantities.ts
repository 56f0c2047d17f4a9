export const KB = 2 ** 10;
export const MB = 2 ** 20;
export const GB = 2 ** 30;

const COUNT_UNITS = ["", "K", "M", "B", "T"];
const BYTE_UNITS = [" B", " KB", " MB", " GB", " TB", " PB", " EB"];

function scaled(amount: number, step: number, units: readonly string[]): string {
  let value = amount;
  for (const [index, unit] of units.entries()) {
    const rounded = index > 0 && value < 10 ? Math.round(value * 10) / 10 : Math.round(value);
    if (rounded < step) return `${rounded}${unit}`;
    value /= step;
  }
  return `${amount.toExponential(1).replace("e+", "e")}${units[0]}`;
}

/** 480000000 is "480M"; 4500000 is "4.5M". */
export const formatCount = (count: number): string => scaled(count, 1000, COUNT_UNITS);

/** "480M rows". */
export const formatRows = (rows: number): string => `${formatCount(rows)} ${Math.round(rows) === 1 ? "row" : "rows"}`;

/** In Spark's binary units: 2^30 is "1 GB". */
export const formatBytes = (bytes: number | bigint): string => scaled(Number(bytes), 1024, BYTE_UNITS);

/** "24×". */
export const formatTimes = (ratio: number): string =>
  `${ratio < 10 ? Math.round(ratio * 10) / 10 : formatCount(ratio)}×`;
