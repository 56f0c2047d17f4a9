import { code, dateText, HOLES, MICROS_PER, MICROS_PER_DAY, memoize, microsOf, phrase, type Variable } from "../base";
import { calendarSpan, UNKNOWN } from "../spark";
import type { ColumnStats, TableStats } from "./table-stats";

/** A later date stands for "never", as in a `valid_to` of 9999-12-31. */
const LATEST_DAY = "2100";

/** The stretch of the calendar that a column holds, if it holds dates. */
export const spanOfColumn = memoize(({ name, type = UNKNOWN, min, max }: ColumnStats) =>
  calendarSpan(name, type, min, max),
);

export const isPartitionColumn = ({ partitionedBy = [] }: TableStats, name: string): boolean =>
  partitionedBy.some((column) => column.toLowerCase() === name.toLowerCase());

function lastDayOf(column: ColumnStats): string | undefined {
  const span = spanOfColumn(column);
  const length = span && MICROS_PER.get(span.calendar.unit);
  const day = span && length && dateText(BigInt(span.last) * length);
  return day && day < LATEST_DAY ? day : undefined;
}

/** Partitions follow the calendar more surely than other dates do, which may be birthdays or due dates. */
function lastDayHeld(tables: readonly TableStats[]): Variable | undefined {
  const days = tables.flatMap((table) =>
    table.columns.flatMap((column) => {
      const day = lastDayOf(column);
      return day
        ? { day, name: `${table.key}.${column.name}`, rank: Number(isPartitionColumn(table, column.name)) }
        : [];
    }),
  );
  const [last] = days.sort((a, b) => b.rank - a.rank || b.day.localeCompare(a.day));
  return (
    last && { value: last.day, assumption: phrase`today is ${code(last.day)}, the last day in ${code(last.name)}` }
  );
}

const todayByStatistics = memoize((tables: readonly TableStats[]): Variable | undefined => {
  const day = tables
    .flatMap(({ measured }) => dayIn(measured?.date) ?? [])
    .sort()
    .at(-1);
  return day === undefined
    ? lastDayHeld(tables)
    : { value: day, assumption: phrase`today is ${code(day)}, the day on which the statistics were measured` };
});

/** Takes `2026-06-01`, with or without a time, `2026/06/01` and `20260601`. */
export function dayIn(text: string | undefined): string | undefined {
  const parts = /^(\d{4})[-/]?(\d\d)[-/]?(\d\d)(?!\d)/.exec(text?.trim() ?? "");
  const day = parts?.slice(1).join("-");
  return day && microsOf(day) !== undefined ? day : undefined;
}

/**
 * The real clock is never read: statistics describe the tables as they were on the day that they were measured. A
 * `variable` that the user states wins over the config's day, since it can be given for one run or one job.
 */
export function todayOf(
  variable: Variable | undefined,
  configured: string | undefined,
  tables: readonly TableStats[],
): Variable | undefined {
  const day = dayIn(variable?.value);
  if (day !== undefined && !(variable?.assumption && configured)) return { ...variable, value: day };
  return configured === undefined ? todayByStatistics(tables) : { value: configured };
}

/** A day in a name: `2026-06-01`, `20260601`, `2026/06/01` or `year=2026/month=06/day=01`. */
const DAY_IN_NAME = /(?<!\d)(\d{4})(?:[-_/]|\/\w+=)?(\d\d)(?:[-_/]|\/\w+=)?(\d\d)(?!\d)/g;
/** A name that the clock gives is at most this many days old. */
const MOST_DAYS_BACK = 62n;

/**
 * Where no `today` is stated, the clock moves on with each measuring, and so does a name that is made from it. This
 * finds the latest listed table whose name differs only in its day, or has an unknown part there.
 */
export function listedOnAnotherDay(
  name: string,
  tables: ReadonlyMap<string, TableStats>,
  today: Variable | undefined,
): TableStats | undefined {
  const now = today?.assumption && microsOf(today.value);
  const isRecent = ([, ...parts]: RegExpExecArray): boolean => {
    const day = microsOf(parts.join("-"));
    return !!now && day !== undefined && day <= now && now - day <= MOST_DAYS_BACK * MICROS_PER_DAY;
  };
  if (![...name.matchAll(DAY_IN_NAME)].some(isRecent)) return undefined;
  const formOf = (text: string): string => text.replace(DAY_IN_NAME, "${}").replace(HOLES, "${}");
  const keys = [...tables.keys()].filter((key) => formOf(key) === formOf(name));
  return tables.get(keys.sort().at(-1) ?? "");
}
