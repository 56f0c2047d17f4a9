import type { Pattern, PatternField, PatternPart } from "@joinlens/engine/base";

type Token = PatternPart | Pattern;

const part = (field: PatternField, width: number, loose = true): PatternPart => ({
  field,
  width,
  loose,
});

const [YEAR, MONTH, DAY] = [part("year", 4, false), part("month", 2), part("day", 2)];
const [HOUR, MINUTE, SECOND] = [part("hour", 2), part("minute", 2), part("second", 2)];

export const ISO_DATE: Pattern = [YEAR, "-", MONTH, "-", DAY];
export const ISO_TIME: Pattern = [HOUR, ":", MINUTE, ":", SECOND];

const DIRECTIVES: ReadonlyMap<string, Token> = new Map(
  Object.entries<Token>({
    Y: YEAR,
    y: part("shortYear", 2, false),
    m: MONTH,
    "-m": part("month", 1),
    d: DAY,
    "-d": part("day", 1),
    H: HOUR,
    "-H": part("hour", 1),
    M: MINUTE,
    S: SECOND,
    f: part("microsecond", 6),
    j: part("dayOfYear", 3),
    b: part("monthName", 3),
    B: part("monthName", Infinity),
    a: part("weekdayName", 3),
    A: part("weekdayName", Infinity),
    G: part("isoYear", 4),
    V: part("isoWeek", 2),
    u: part("isoWeekday", 1),
    F: ISO_DATE,
    T: ISO_TIME,
    "%": "%",
  }),
);

const whole = (tokens: readonly (Token | undefined)[]): Pattern | undefined =>
  tokens.every((token) => token !== undefined) ? tokens.flat() : undefined;

/** A format of `strftime`, unless it has a directive that is not modelled. */
export const strftimePattern = (format: string): Pattern | undefined =>
  whole(
    (format.match(/%-?.?|[^%]+/gs) ?? []).map((token) => (token[0] === "%" ? DIRECTIVES.get(token.slice(1)) : token)),
  );

const TOKENS: ReadonlyMap<string, string> = new Map(
  Object.entries({ YYYY: "Y", YY: "y", MM: "m", M: "-m", DD: "d", D: "-d", HH: "H", mm: "M", ss: "S" }),
);

/** A format of Pendulum or Arrow, such as `YYYY-MM-DD`. */
export const tokenPattern = (format: string): Pattern | undefined =>
  whole(
    (format.match(/([a-zA-Z])\1*|./gs) ?? []).map((token) =>
      /^[a-zA-SU-Z[]/.test(token) ? DIRECTIVES.get(TOKENS.get(token) ?? "") : token,
    ),
  );
