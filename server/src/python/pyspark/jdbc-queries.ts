/** What a JDBC reader reads where it is given a query. That is another database's SQL, so it is not parsed as Spark's. */

import { HOLES, hasHole, variablesIn } from "@joinlens/engine/base";
import type { Text } from "../values/value";

/** A query is a key of the config, and a name in messages. */
const MAX_NAMING_QUERY = 400;

const ALIASED = /^\((.*)\)(?: ?(?:as )?\w+)?$/i;
const WHOLE_ROWS = /^select \* from ((?:\$\{[^}]*\}|[\w.[\]"`])+)(?: where (.*))?$/i;
/** After `WHERE`, these make other rows than some of the table's. */
const CHANGES_ROWS = /\b(?:select|group|union|intersect|except|minus|limit|fetch|offset|rownum|connect)\b/i;

export interface JdbcSource {
  /** What `dbtable` would be given to read it. */
  readonly name: Text;
  /** The query keeps some of its rows. */
  readonly isFiltered: boolean;
}

/** The table whose rows the query picks, or else the query itself, if that can be its name. */
export function sourceOfQuery(written: Text): JdbcSource | undefined {
  if (/--|\/\*/.test(written.text)) return undefined;
  const line = written.text.trim().replace(/\s+/g, " ");
  const query = ALIASED.exec(line)?.[1]?.trim() ?? line;
  const named = (text: string): Text => ({ ...written, text, hasHoles: hasHole(text), source: undefined });
  const [, table, condition] = WHOLE_ROWS.exec(query) ?? [];
  if (table && !CHANGES_ROWS.test(condition ?? "")) return { name: named(table), isFiltered: condition !== undefined };
  // A string may be a secret or someone's data. A part that no variable fills differs from read to read.
  const isOpen = (query.match(HOLES) ?? []).some((hole) => variablesIn(hole).length === 0);
  const isLong = query.replace(HOLES, "").length > MAX_NAMING_QUERY;
  if (isOpen || isLong || query.includes("'") || !/^select /i.test(query)) return undefined;
  return { name: named(`(${query}) q`), isFiltered: false };
}
