import { code, phrase } from "@joinlens/engine/base";
import { hasHole } from "../../sql/syntax/placeholders";
import { quotedName } from "../names";
import { refuse } from "../refusal";

/** Words that are reserved under ANSI keywords, or that mean something else where a name could stand. */
const RESERVED = new Set(
  `all and anti any as authorization both case cast check collate collation column constraint create cross current_date
  current_time current_timestamp current_user distinct else end escape except false fetch filter for foreign from full
  grant group having in inner intersect interval into is join lateral leading left limit minus natural not null offset on
  only or order outer overlaps primary references right select semi session_user some table then time to trailing true
  union unique unknown user using when where window with`.split(/\s+/),
);

export function identifier(name: string): string {
  if (hasHole(name)) refuse(phrase`The name ${code(name)} is not spelled out in the code.`);
  return /^[A-Za-z_]\w*$/.test(name) && !RESERVED.has(name.toLowerCase()) ? name : quotedName(name);
}

export const dotted = (...parts: readonly (string | undefined)[]): string =>
  parts.flatMap((part) => (part === undefined ? [] : identifier(part))).join(".");

/** Braces are escaped too, since Spark, dbt and Databricks fill placeholders even inside strings. So is `;`. */
export function stringLiteral(text: string): string {
  const escaped = text.replace(/['\\]|[{}$;\p{Cc}\p{Zl}\p{Zp}]/gu, (char) =>
    char === "'" || char === "\\" ? `\\${char}` : `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  return `'${escaped}'`;
}
