const MAX_EXPONENT = 400;

/** The digits of a number's text at `scale` places, rounded half up, or cut off if `truncate`. */
export function unscaled(text: string, scale: number, truncate = false): bigint | undefined {
  const match = /^([+-]?)(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i.exec(text.trim());
  const [, sign, whole = "", fraction = "", exponent = "0"] = match ?? [];
  if (whole + fraction === "" || Math.abs(Number(exponent)) > MAX_EXPONENT) return undefined;
  const digits = BigInt(whole + fraction);
  const shift = scale - fraction.length + Number(exponent);
  const unit = 10n ** BigInt(Math.abs(shift));
  const magnitude = shift >= 0 ? digits * unit : (digits + (truncate ? 0n : unit / 2n)) / unit;
  return sign === "-" ? -magnitude : magnitude;
}

export function decimalText(digits: bigint, scale: number): string {
  const text = String(digits < 0n ? -digits : digits).padStart(scale + 1, "0");
  const point = text.length - scale;
  return `${digits < 0n ? "-" : ""}${text.slice(0, point)}${scale > 0 ? `.${text.slice(point)}` : ""}`;
}
