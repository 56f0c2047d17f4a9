import { functions, methods, type NativeType, native } from "../values/native";
import { certainText, text } from "../values/text";
import { numberOf, unknown, type Value } from "../values/value";

/** A `datetime.date`, as its ISO text. A `datetime` is not followed, since its instant depends on the driver's time zone. */
export const DATE_VALUE: NativeType<string> = {
  name: "date",
  methods: methods({ "isoformat()": (day) => text(day) }),
};

function dateOf(written: string | undefined): Value {
  const isDay = written !== undefined && /^\d{4}-\d\d-\d\d$/.test(written) && !Number.isNaN(Date.parse(written));
  return isDay ? native(DATE_VALUE, written) : unknown("date");
}

export const DATES = new Map([
  ...functions("datetime", {
    "date(year, month, day)": (_, ...parts) =>
      dateOf(parts.map((part) => String(numberOf(part)).padStart(2, "0")).join("-")),
  }),
  ...functions("datetime.date", { "fromisoformat(text)": (_, written) => dateOf(certainText(written)) }),
]);

export const DATE_MEMBERS: Readonly<Record<string, () => Value>> = {};
