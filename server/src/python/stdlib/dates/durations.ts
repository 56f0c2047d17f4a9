import {
  daysInMonth,
  fieldsOf,
  floorDiv,
  isInCalendar,
  MICROS_PER,
  MICROS_PER_DAY,
  MICROS_PER_SECOND,
  MONTHS_PER,
  type MomentFields,
  microsFrom,
  type Phrase,
} from "@joinlens/engine/base";
import type { Invocation } from "../../values/invocation";
import { boundMethod, type Native } from "../../values/native";
import type { Value } from "../../values/value";
import { isoMoment } from "./moments";
import {
  argumentsOf,
  compared,
  numberIn,
  numbersIn,
  presumedBy,
  presumedConstant,
  sortKeyOf,
  unknownFrom,
} from "./operands";

/** Python's longest `timedelta`. */
const MAX_MICROS = 1e9 * Number(MICROS_PER_DAY);

export const FIELDS = ["year", "month", "day", "hour", "minute", "second", "microsecond"] as const;

/** A `timedelta`, or with months or fields a `relativedelta`. */
export class Duration implements Native {
  readonly kind = "native";
  readonly typeName = "timedelta";
  readonly label = "duration";

  constructor(
    readonly micros: bigint,
    readonly presumed: Phrase | undefined,
    readonly months = 0,
    /** The fields that it sets, as `relativedelta(day=1)` does. */
    readonly sets: Partial<MomentFields> = {},
  ) {}

  get isFixed(): boolean {
    return this.months === 0 && Object.keys(this.sets).length === 0;
  }

  get sortKey(): string | undefined {
    return this.isFixed ? sortKeyOf("duration", this.micros) : undefined;
  }

  /** Whether it moves a moment within a day. */
  get hasTime(): boolean {
    return this.micros % MICROS_PER_DAY !== 0n || FIELDS.slice(3).some((field) => field in this.sets);
  }

  /** Fields are set first, then months are added, and the fixed length last. */
  addedTo(micros: bigint): bigint | undefined {
    const fields = { ...fieldsOf(micros), ...this.sets };
    const count = fields.year * 12 + fields.month - 1 + this.months;
    const [year, month] = [Math.floor(count / 12), (count % 12) + 1];
    const moved = microsFrom({ ...fields, year, month, day: Math.min(fields.day, daysInMonth(year, month)) });
    return moved !== undefined && isInCalendar(moved + this.micros) ? moved + this.micros : undefined;
  }

  times(factor: number, presumed = this.presumed): Duration | undefined {
    const length = Number(this.micros) * factor;
    if (!(Math.abs(length) < MAX_MICROS)) return undefined;
    const micros = Number.isInteger(factor) ? this.micros * BigInt(factor) : BigInt(Math.round(length));
    return new Duration(micros, presumed, Math.trunc(this.months * factor) || 0, this.sets);
  }

  callMethod(name: string, call: Invocation): Value {
    if (name !== "total_seconds" || !this.isFixed) return unknownFrom(name, argumentsOf(call));
    return presumedConstant(Number(this.micros) / 1e6, this.presumed);
  }

  attribute(name: string): Value {
    if (name === "total_seconds") return boundMethod(this, name);
    const days = floorDiv(this.micros, MICROS_PER_DAY);
    const value = name === "days" ? days : (this.micros - days * MICROS_PER_DAY) / MICROS_PER_SECOND;
    return this.isFixed && /^(days|seconds)$/.test(name)
      ? presumedConstant(value, this.presumed)
      : unknownFrom(name, []);
  }

  item(): undefined {
    return undefined;
  }

  compute(operator: string, operands: readonly Value[]): Value | undefined {
    const [left, right] = operands;
    const presumed = presumedBy(operands);
    if (!right) return operator === "-" ? this.times(-1) : undefined;
    if (left instanceof Duration && right instanceof Duration) return combined(operator, left, right, presumed);
    const other = left === this ? right : left;
    // No string can be added to it, so this one is a variable that stands for a date.
    const day = /^[+-]$/.test(operator) ? isoMoment(other) : undefined;
    if (day)
      return day.compute(
        operator,
        operands.map((operand) => (operand === other ? day : operand)),
      );
    const number = numberIn(other);
    if (number === undefined) return undefined;
    if (operator === "*") return this.times(number, presumed);
    return operator === "/" && left === this ? this.times(1 / number, presumed) : undefined;
  }
}

function combined(operator: string, a: Duration, b: Duration, presumed: Phrase | undefined): Value | undefined {
  if (operator === "+" || operator === "-") {
    const sign = operator === "+" ? 1 : -1;
    const sets = sign > 0 ? { ...a.sets, ...b.sets } : { ...b.sets, ...a.sets };
    return new Duration(a.micros + BigInt(sign) * b.micros, presumed, a.months + sign * b.months, sets);
  }
  if (!a.isFixed || !b.isFixed) return undefined;
  const holds = compared(operator, a.micros - b.micros);
  if (holds !== undefined) return presumedConstant(holds, presumed);
  if (b.micros === 0n) return undefined;
  if (operator === "//") return presumedConstant(floorDiv(a.micros, b.micros), presumed);
  return operator === "/" ? presumedConstant(Number(a.micros) / Number(b.micros), presumed) : undefined;
}

/** Reads `days=7`, `months=-1` and `day=1`. `positional` names the arguments that may come without a keyword. */
export function durationIn(call: Invocation, positional: readonly string[] = []): Duration | undefined {
  const amounts = numbersIn(call, positional);
  if (!amounts) return undefined;
  let [micros, months] = [0, 0];
  const sets: Partial<Record<keyof MomentFields, number>> = {};
  for (const [name, amount] of Object.entries(amounts)) {
    const [field, unit] = [FIELDS.find((each) => each === name), name.slice(0, -1)];
    if (field) sets[field] = amount;
    else if (MONTHS_PER.has(unit) && Number.isInteger(amount)) months += amount * (MONTHS_PER.get(unit) as number);
    else if (MICROS_PER.has(unit)) micros += amount * Number(MICROS_PER.get(unit));
    else return undefined;
  }
  if (!(Math.abs(micros) < MAX_MICROS)) return undefined;
  return new Duration(BigInt(Math.round(micros)), presumedBy(argumentsOf(call)), months, sets);
}
