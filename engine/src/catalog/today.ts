import { code, phrase, type Variable } from "../base";
import type { TableStats } from "./table-stats";

/** The real clock is never read: statistics describe the tables as they were on the day that they were measured. */
export function todayOf(stated: string | undefined, tables: readonly TableStats[]): Variable | undefined {
  if (stated !== undefined) return { value: stated };
  const day = tables
    .flatMap(({ measured }) => measured?.date ?? [])
    .sort()
    .at(-1);
  return day === undefined
    ? undefined
    : { value: day, assumption: phrase`today is ${code(day)}, the day on which the statistics were measured` };
}
