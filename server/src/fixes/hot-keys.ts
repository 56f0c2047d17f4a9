import { alwaysHotTypes, type HotValues, type KeyReading, type TypeGuard } from "@joinlens/engine/fixes";

/** Writes a template of SQL in the letter case of its place. */
export type SqlTemplate = (words: TemplateStringsArray, ...values: readonly string[]) => string;

/** How a key is read before it is looked up among hot values. Python takes it as SQL too: 3.5 has no other `try_cast`. */
export function readingSql(reading: KeyReading, key: string, sql: SqlTemplate): string {
  switch (reading) {
    case "integer":
      return sql`try_cast(try_cast(trim(${key}) AS DOUBLE) AS BIGINT)`;
    case "double":
      return sql`try_cast(trim(${key}) AS DOUBLE)`;
    case "date":
      return sql`try_cast(trim(${key}) AS DATE)`;
    case "text":
      return sql`trim(${key})`;
    case "hash":
      return sql`hash(trim(${key}))`;
  }
}

export const typeGuardSql = ({ operator, type }: TypeGuard, key: string, sql: SqlTemplate): string =>
  sql`typeof(${key}) ${operator} '${type}'`;

/** The test that the side which is not skewed needs besides its lists, if any. */
export function alwaysHotSql(hot: HotValues, key: string, sql: SqlTemplate): string | undefined {
  const types = alwaysHotTypes(hot).map((type) => `'${type}'`);
  return types.length > 0 ? sql`typeof(${key}) IN (${types.join(", ")})` : undefined;
}

/** Hot keys go out of date, so the code says how old they are. */
export const provenanceOf = ({ measured }: HotValues): string =>
  measured && /^[\d-]+$/.test(measured)
    ? `Hot keys as measured on ${measured}.`
    : "Hot keys from joinlens.yaml, undated.";
