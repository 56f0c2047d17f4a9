// The functions that make dates: `datetime`, `calendar` and `dateutil`, and the usual ones of Pendulum and Arrow.
import {
  daysInMonth,
  endOfDay,
  isInCalendar,
  MICROS_PER_DAY,
  microsFrom,
  microsOf,
  parseMoment,
  startOf,
  weekdayOf,
} from "@joinlens/engine/base";
import { tuple } from "../../values/collections";
import type { Invocation } from "../../values/invocation";
import { type FunctionHandler, functions, methods } from "../../values/native";
import { type External, NONE, type Text, type Value } from "../../values/value";
import { variableHole } from "../../values/variables";
import { durationIn, FIELDS } from "./durations";
import { strftimePattern } from "./formats";
import { isoMoment, Moment, type MomentFacts, zoneOf } from "./moments";
import { argumentsOf, numberIn, numbersIn, presumedBy, presumedConstant, textIn, unknownFrom } from "./operands";

export { Duration } from "./durations";
export { Moment } from "./moments";

type Kind = Pick<MomentFacts, "type" | "zone">;

/** How `strptime` reads a year of two digits, and a format with no year. */
const YEARS = { firstYear: 1969, defaultYear: 1900 };

function made(call: Invocation, micros: bigint | null | undefined, kind: Kind): Value {
  const operands = argumentsOf(call);
  if (typeof micros !== "bigint" || !isInCalendar(micros)) return unknownFrom(kind.type, operands);
  return new Moment({ ...kind, micros, presumed: presumedBy(operands) }).at(micros);
}

/** A fix must hold on any day, so to its evaluation the clock is unknown. */
function clock({ evaluation }: Invocation, kind: Kind, days?: number): Value {
  const { today } = evaluation.host.inputs;
  if (!today) return unknownFrom("today", [variableHole("today")]);
  evaluation.assumes = true;
  if (evaluation.overridesDefaults) return unknownFrom("today", []);
  const now = endOfDay(today.value);
  const micros = days === undefined ? now : (startOf(now, "day") as bigint) + BigInt(days) * MICROS_PER_DAY;
  return new Moment({ ...kind, micros, presumed: today.assumption, reading: ++evaluation.steps }).at(micros);
}

const fromFields =
  (type: Kind["type"], zone?: Kind["zone"]): FunctionHandler =>
  (call) => {
    const fields = numbersIn(call, [...FIELDS.slice(type === "time" ? 3 : 0), "tzinfo"]);
    const written = call.keywords.get("tzinfo") ?? call.keywords.get("tz") ?? call.args[FIELDS.length];
    return made(call, fields && microsFrom(fields), { type, zone: zoneOf(written) ?? zone });
  };

const fromIsoText =
  (type: Kind["type"], zone?: Kind["zone"]): FunctionHandler =>
  (call, value) => {
    const moment = value instanceof Moment ? value : isoMoment(value);
    return (
      moment?.at(moment.facts.micros, [], { type, zone: moment.facts.zone ?? zone }) ??
      unknownFrom(type, argumentsOf(call))
    );
  };

const fromSeconds =
  (type: Kind["type"]): FunctionHandler =>
  (call, value, zone) => {
    const micros = Math.round((numberIn(value) ?? Number.NaN) * 1e6);
    return made(call, Number.isFinite(micros) ? BigInt(micros) : undefined, { type, zone: zoneOf(zone) });
  };

const strptime: FunctionHandler = (call, value, format) => {
  const [text, written] = [textIn(value), textIn(format)];
  const pattern = written === undefined ? undefined : strftimePattern(written);
  return made(call, pattern && text !== undefined ? parseMoment(text, pattern, YEARS) : undefined, {
    type: "datetime",
  });
};

/** `datetime.strftime(day, format)`. */
const unbound: FunctionHandler = (call, self) =>
  self instanceof Moment
    ? self.callMethod(call.signature.api, call.passing(call.args.slice(1), call.keywords))
    : unknownFrom("date", argumentsOf(call));

const duration =
  (...positional: string[]): FunctionHandler =>
  (call) =>
    durationIn(call, positional) ?? unknownFrom("duration", argumentsOf(call));

const now =
  (days?: number): FunctionHandler =>
  (call, zone) =>
    clock(call, { type: "datetime", zone: zoneOf(zone) ?? "other" }, days);

export const DATES = new Map([
  ...functions("datetime", {
    "date()": fromFields("date"),
    "datetime()": fromFields("datetime"),
    "time()": fromFields("time"),
    "timedelta()": duration("days", "seconds", "microseconds", "milliseconds", "minutes", "hours", "weeks"),
  }),
  ...functions("datetime.date", {
    "today()": (call) => clock(call, { type: "date" }),
    "fromisoformat(date_string)": fromIsoText("date"),
    "fromtimestamp(timestamp)": fromSeconds("date"),
    "strftime isoformat(self)": unbound,
  }),
  ...functions("datetime.datetime", {
    "now today utcnow(tz)": (call, zone) => clock(call, { type: "datetime", zone: zoneOf(zone) }),
    "fromisoformat(date_string)": fromIsoText("datetime"),
    "fromtimestamp utcfromtimestamp(timestamp, tz)": fromSeconds("datetime"),
    "strptime(date_string, format)": strptime,
    "strftime isoformat date(self)": unbound,
    "combine(date, time, tzinfo)": (call, day, time, zone) =>
      day instanceof Moment && time instanceof Moment
        ? day.at((startOf(day.facts.micros, "day") as bigint) + time.facts.micros, [time], {
            type: "datetime",
            zone: zoneOf(zone) ?? time.facts.zone,
          })
        : unknownFrom("datetime", argumentsOf(call)),
  }),
  ...functions("time", {
    "strftime(format, t)": (call, format = NONE, time) => {
      const moment = time ? unknownFrom("time", [time]) : clock(call, { type: "datetime" });
      return moment instanceof Moment ? moment.callMethod("strftime", call.passing([format])) : moment;
    },
  }),
  ...functions("calendar", {
    "monthrange(year, month)": (call) => {
      const { year = 0, month = 0 } = numbersIn(call, ["year", "month"]) ?? {};
      const [first, presumed] = [microsFrom({ year, month }), presumedBy(argumentsOf(call))];
      if (first === undefined) return unknownFrom("monthrange", argumentsOf(call));
      return tuple(
        [weekdayOf(first), daysInMonth(year, month)].map((part) => presumedConstant(BigInt(part), presumed)),
      );
    },
  }),
  ...functions("dateutil.relativedelta", { "relativedelta()": duration() }),
  ...functions("dateutil.parser", { "parse isoparse(timestr)": fromIsoText("datetime") }),
  ...functions("pendulum", {
    "now(tz)": now(),
    "today(tz)": now(0),
    "yesterday(tz)": now(-1),
    "date()": fromFields("date"),
    "datetime()": fromFields("datetime", "utc"),
    "parse instance(text)": fromIsoText("datetime", "utc"),
    "duration()": duration("days"),
  }),
  ...functions("arrow", {
    "now(tz)": now(),
    "utcnow()": (call) => clock(call, { type: "datetime", zone: "utc" }),
    "get(text)": fromIsoText("datetime", "utc"),
  }),
]);

const constant = (type: Kind["type"], text: string) => (): Value =>
  new Moment({ type, micros: microsOf(text) as bigint });

export const DATE_MEMBERS: Readonly<Record<string, () => Value>> = {
  "datetime.date.min": constant("date", "0001-01-01"),
  "datetime.date.max": constant("date", "9999-12-31"),
  "datetime.datetime.min": constant("datetime", "0001-01-01"),
  "datetime.datetime.max": constant("datetime", "9999-12-31 23:59:59.999999"),
  "datetime.time.min": constant("time", "1970-01-01"),
  "datetime.time.max": constant("time", "1970-01-01 23:59:59.999999"),
};

/** `isinstance` with a class of `datetime`, of which `datetime` is itself a `date`. */
export function isDateInstance(value: Value, { path }: External): boolean | undefined {
  const wanted = /^datetime\.(date|datetime|time)$/.exec(path)?.[1];
  if (!wanted) return undefined;
  if (value instanceof Moment) return value.typeName === wanted || (value.typeName === "datetime" && wanted === "date");
  return value.kind === "text" || value.kind === "constant" ? false : undefined;
}

/**
 * No string has these methods. One that is called so is a variable that stands for a date, as a parameter's or that of
 * `click.DateTime()` does.
 */
export const DATE_METHODS_OF_TEXT = methods<Text>({
  "strftime isoformat date weekday isoweekday isocalendar()": (self, call) =>
    isoMoment(self)?.callMethod(call.signature.api, call) ?? unknownFrom("date", [self]),
});
