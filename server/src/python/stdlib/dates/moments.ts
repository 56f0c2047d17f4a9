import {
  addUnits,
  fieldsOf,
  floorDiv,
  formatMoment,
  isoWeekOf,
  MICROS_PER_DAY,
  microsFrom,
  microsOf,
  type Pattern,
  type Phrase,
  startOf,
  weekdayOf,
} from "@joinlens/engine/base";
import { tuple } from "../../values/collections";
import type { Invocation } from "../../values/invocation";
import { apply, boundMethod, type Handler, methods, type Native } from "../../values/native";
import { type Fork, guessAt } from "../../values/place";
import { given, type Text, type Value } from "../../values/value";
import { Duration, durationIn, FIELDS } from "./durations";
import { ISO_DATE, ISO_TIME, strftimePattern, tokenPattern } from "./formats";
import {
  argumentsOf,
  compared,
  numbersIn,
  presumedBy,
  presumedConstant,
  presumedText,
  sortKeyOf,
  textIn,
  unknownFrom,
} from "./operands";

/** The days from the year 1 to 1970, counted as `toordinal` does. */
const FIRST_ORDINAL = 719_163n;

const ISO_TEXT = /^(\d{4}-?\d\d-?\d\d)([ T][\d:.]+)?(Z|[+-][\d:]+)?$/;

export interface MomentFacts {
  /** Since 1970, as its own clock shows it. Spark reads it in the session's zone, which is taken to be the same. */
  readonly micros: bigint;
  readonly type: "date" | "datetime" | "time";
  readonly zone?: "utc" | "other";
  readonly presumed?: Phrase;
  /** Which reading of the clock it is worked out from. Later ones have higher numbers. */
  readonly reading?: number;
}

export function zoneOf(written: Value | undefined): MomentFacts["zone"] {
  const zone = given(written);
  return zone && (/(^|\.)utc$/i.test(zone.kind === "external" ? zone.path : (textIn(zone) ?? "")) ? "utc" : "other");
}

/** Reads ISO 8601, with or without its dashes. The time is kept as it is written, whatever its offset. */
export function isoMoment(value: Value | undefined): Moment | undefined {
  const [, day, time = "", offset] = ISO_TEXT.exec(textIn(value) ?? "") ?? [];
  const micros = day === undefined ? undefined : microsOf(day.replace(/^(\d{4})-?(\d\d)-?/, "$1-$2-") + time);
  if (!value || micros === undefined) return undefined;
  const zone = offset === undefined ? undefined : /^(Z|\+00:?00)$/.test(offset) ? "utc" : "other";
  return new Moment({ micros, type: time ? "datetime" : "date", zone, presumed: presumedBy([value]) });
}

/** A `date`, a `datetime` or a `time`, of the standard library or of Pendulum or Arrow. */
export class Moment implements Native {
  readonly kind = "native";

  constructor(readonly facts: MomentFacts) {}

  get typeName(): string {
    return this.facts.type;
  }

  get label(): string {
    return this.facts.type;
  }

  get presumed(): Phrase | undefined {
    return this.facts.presumed;
  }

  get sortKey(): string {
    return sortKeyOf(this.facts.type, this.facts.micros);
  }

  /** Another moment that is worked out from this one and from `operands`. */
  at(micros: bigint | undefined, operands: readonly Value[] = [], changes: Partial<MomentFacts> = {}): Value {
    if (micros === undefined) return unknownFrom(this.label, operands);
    const facts = { ...this.facts, presumed: this.presumed ?? presumedBy(operands), ...changes };
    return new Moment({ ...facts, micros: facts.type === "date" ? (startOf(micros, "day") as bigint) : micros });
  }

  written(pattern: Pattern | undefined, operands: readonly Value[] = []): Text | undefined {
    return pattern && presumedText(formatMoment(this.facts.micros, pattern), this.presumed ?? presumedBy(operands));
  }

  isoText(separator: string): Text | undefined {
    const { micros, type, zone } = this.facts;
    if (type === "date") return this.written(ISO_DATE);
    const fraction = fieldsOf(micros).microsecond > 0 ? (strftimePattern(".%f") as Pattern) : [];
    const time = [...ISO_TIME, ...fraction, zone ? "+00:00" : ""];
    return zone === "other" ? undefined : this.written(type === "time" ? time : [...ISO_DATE, separator, ...time]);
  }

  printed(format: string): Text | undefined {
    if (/^(!s|:|s|)$/.test(format)) return this.isoText(" ");
    return format.startsWith(":") && !format.includes("{") ? this.written(strftimePattern(format.slice(1))) : undefined;
  }

  callMethod(name: string, call: Invocation): Value {
    const method = METHODS.get(name);
    return method ? apply(method, this, call) : unknownFrom(name, argumentsOf(call));
  }

  attribute(name: string): Value {
    const field = FIELDS.find((each) => each === name);
    if (!field) return METHODS.has(name) ? boundMethod(this, name) : unknownFrom(name, []);
    // Only the day is known of the clock.
    const isKnown = this.facts.reading === undefined || FIELDS.indexOf(field) < 3;
    return isKnown
      ? presumedConstant(BigInt(fieldsOf(this.facts.micros)[field]), this.presumed)
      : unknownFrom(name, []);
  }

  item(): undefined {
    return undefined;
  }

  compute(operator: string, operands: readonly Value[]): Value | undefined {
    const [left, right] = operands;
    if (left instanceof Moment && right instanceof Moment) return between(operator, left, right);
    const other = left === this ? right : left;
    if (!(other instanceof Duration)) return undefined;
    if (operator === "+") return shifted(this, other, 1);
    return operator === "-" && left === this ? shifted(this, other, -1) : undefined;
  }

  /** Where paths give different days, the first is a guess, which a fix may not rest on. */
  merge(values: readonly Value[], fork: Fork): Value {
    if (values.every((value) => value instanceof Moment && value.sortKey === this.sortKey)) return this;
    const { evaluation } = fork.at;
    evaluation.assumes = true;
    if (fork.summary || evaluation.overridesDefaults) return unknownFrom(this.label, values);
    return new Moment({ ...this.facts, presumed: guessAt(fork) });
  }
}

function shifted(moment: Moment, duration: Duration, sign: 1 | -1): Value {
  const { micros, type } = moment.facts;
  // A date takes only the whole days of a `timedelta`, while a `relativedelta` with a time makes it a `datetime`.
  const days = floorDiv(duration.micros, MICROS_PER_DAY) * MICROS_PER_DAY;
  const taken = type === "date" && duration.isFixed ? new Duration(days, undefined) : duration;
  const changes = type === "date" && taken.hasTime ? ({ type: "datetime" } as const) : {};
  return moment.at(taken.times(sign)?.addedTo(micros), [duration], changes);
}

function between(operator: string, left: Moment, right: Moment): Value | undefined {
  const [a, b] = [left.facts, right.facts];
  if (a.type !== b.type) return undefined;
  const [apart, presumed] = [a.micros - b.micros, a.presumed ?? b.presumed];
  const later = a.type === "datetime" && a.reading && b.reading ? BigInt(a.reading - b.reading) : 0n;
  // Time passes between two readings of the clock, so a stopwatch or a deadline cannot be told.
  const isStopwatch = later !== 0n && apart > -MICROS_PER_DAY && apart < MICROS_PER_DAY;
  if (isStopwatch && (operator === "-" || apart !== 0n)) return undefined;
  if (operator === "-") return new Duration(apart, presumed);
  const holds = compared(operator, apart || later);
  return holds === undefined ? undefined : presumedConstant(holds, presumed);
}

const formatting =
  (patternOf: (format: string) => Pattern | undefined): Handler<Moment> =>
  (self, call, format) => {
    const written = textIn(format);
    const text = written === undefined ? undefined : self.written(patternOf(written), argumentsOf(call));
    return text ?? unknownFrom("date", argumentsOf(call));
  };

const shifting =
  (sign: 1 | -1): Handler<Moment> =>
  (self, call) => {
    const duration = durationIn(call);
    return duration ? shifted(self, duration, sign) : unknownFrom(self.label, argumentsOf(call));
  };

const counting =
  (count: (micros: bigint) => number | bigint): Handler<Moment> =>
  ({ facts, presumed }) =>
    presumedConstant(BigInt(count(facts.micros)), presumed);

const METHODS = methods<Moment>({
  "strftime(format)": formatting(strftimePattern),
  "format(fmt)": formatting(tokenPattern),
  "isoformat(sep)": (self, call, separator) =>
    (!call.keywords.has("timespec") && self.isoText(textIn(separator) ?? "T")) || unknownFrom("date", []),
  "to_date_string()": (self) => self.written(ISO_DATE) as Text,
  "to_datetime_string()": (self) => self.written([...ISO_DATE, " ", ...ISO_TIME]) as Text,
  "date()": (self) => self.at(self.facts.micros, [], { type: "date", zone: undefined }),
  "time()": (self) => {
    const { micros } = self.facts;
    return self.at(micros - (startOf(micros, "day") as bigint), [], { type: "time", zone: undefined });
  },
  "replace set()": (self, call) => {
    const fields = numbersIn(call, FIELDS);
    const zone = call.keywords.has("tzinfo") ? { zone: zoneOf(call.keywords.get("tzinfo")) } : {};
    return self.at(fields && microsFrom({ ...fieldsOf(self.facts.micros), ...fields }), argumentsOf(call), zone);
  },
  // Another zone shows the same day, as far as a filter's share goes.
  "astimezone in_timezone in_tz to(tz)": (self, _, zone) =>
    self.at(self.facts.micros, [], { zone: zoneOf(zone) ?? "other" }),
  "add shift()": shifting(1),
  "subtract()": shifting(-1),
  "start_of floor(unit)": (self, call, unit) =>
    self.at(startOf(self.facts.micros, textIn(unit) ?? ""), argumentsOf(call)),
  "end_of ceil(unit)": (self, call, unit) => {
    const start = startOf(self.facts.micros, textIn(unit) ?? "");
    const next = start === undefined ? undefined : addUnits(start, 1n, textIn(unit) ?? "");
    return self.at(next === undefined ? undefined : next - 1n, argumentsOf(call));
  },
  "weekday()": counting(weekdayOf),
  "isoweekday()": counting((micros) => weekdayOf(micros) + 1),
  "toordinal()": counting((micros) => floorDiv(micros, MICROS_PER_DAY) + FIRST_ORDINAL),
  "isocalendar()": ({ facts: { micros }, presumed }) => {
    const { year, week } = isoWeekOf(micros);
    return tuple([year, week, weekdayOf(micros) + 1].map((part) => presumedConstant(BigInt(part), presumed)));
  },
  "timestamp()": ({ facts, presumed }) => presumedConstant(Number(facts.micros) / 1e6, presumed),
});
