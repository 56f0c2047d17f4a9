import { type HotValues, readingOn, typeGuardOn } from "@joinlens/engine/fixes";
import { alwaysHotSql, readingSql, typeGuardSql } from "../hot-keys";
import type { Draft } from "./draft";
import { stringLiteral } from "./spelling";

/** True for the hot rows of one side, and false or NULL for the rest. `key` is that side's key, as code. */
export function hotTest({ sql }: Draft, hot: HotValues, key: string, isSkewed: boolean): string {
  const tests = hot.lists.map((list) => {
    const values = list.values.map((value) => (typeof value === "string" ? stringLiteral(value) : value)).join(", ");
    const listed = sql`${readingSql(readingOn(list, isSkewed), key, sql)} IN (${values})`;
    const guard = typeGuardOn(list, isSkewed);
    return guard ? sql`${typeGuardSql(guard, key, sql)} AND ${listed}` : listed;
  });
  const byType = !isSkewed && alwaysHotSql(hot, key, sql);
  const any = [...tests, ...(byType ? [byType] : []), ...(hot.nulls ? [sql`${key} IS NULL`] : [])];
  return any.length > 1 ? `(${any.join(sql` OR `)})` : any.join("");
}

const ifHot = ({ sql }: Draft, test: string | undefined, value: string): string =>
  test === undefined ? value : sql`CASE WHEN ${test} THEN ${value} ELSE 0 END`;

/** One salt for each row of the side that is spread. As text, a column of any type has a hash. */
export function spreadingSalt(draft: Draft, factor: number, hashed: string, hot: string | undefined): string {
  return ifHot(draft, hot, draft.sql`CAST(pmod(xxhash64(CAST(struct(${hashed}) AS STRING)), ${factor}) AS INT)`);
}

/** Every salt, for each row of the side that is copied. SQL has no constants, so both sides spell the same number. */
export const copyingSalt = (draft: Draft, factor: number, hot: string | undefined): string =>
  draft.sql`explode(sequence(0, ${ifHot(draft, hot, `${factor} - 1`)}))`;
