import { plainText } from "@joinlens/engine/base";
import { tablesToMeasure } from "../../stats/script/tables-to-measure";
import { workspace } from "../../testing/workspace";

export const ORDERS = {
  rows: "2B",
  bytes: "120GB",
  files: 1000,
  primaryKey: ["order_id"],
  columns: {
    order_id: { type: "bigint", distinct: "2B", nulls: 0 },
    customer_id: { type: "bigint", distinct: "50M", nulls: "10%", hot: [{ value: 7, share: "30%" }] },
    country: { type: "string", distinct: 200, nulls: 0, avgLength: 2, hot: [{ value: "US", share: "80%" }] },
    email: { type: "string", distinct: "40M", nulls: 0, avgLength: 30, hot: [{ hash: 12345, share: "20%" }] },
    day: { type: "date", distinct: 100, nulls: 0, min: "2026-01-01", max: "2026-04-10", hot: [] },
    amount: "double",
  },
};

export const CUSTOMERS = {
  rows: "50M",
  bytes: "20GB",
  primaryKey: ["customer_id"],
  columns: { customer_id: { type: "bigint", distinct: "50M", nulls: 0 }, name: { type: "string", avgLength: 400 } },
};

/** A join of a table with the customers. */
export const reading = (table: string): string =>
  `spark.table("${table}").join(spark.table("s.customers"), "customer_id", "full").write.saveAsTable("s.result")\n`;

/** A project whose config lists the orders and the customers, unless `tables` says otherwise. */
export async function project(
  files: Record<string, string>,
  tables: object = { "s.orders": ORDERS, "s.customers": CUSTOMERS },
  config = {},
) {
  const space = await workspace({ "joinlens.yaml": { tables, ...config }, ...files });
  const join = (name: string) => space.predictions(name).at(-1) as ReturnType<typeof space.predictions>[number];
  return {
    ...space,
    join,
    /** The rows on the left of a file's last join. */
    rows(name: string): number | undefined {
      const { rows } = join(name).left;
      return rows.known ? Math.round(rows.likely) : undefined;
    },
    waitsOn: (name: string): string[] => [
      ...new Set(
        join(name).missing.map((it) =>
          it.kind === "statistic" ? [it.table, it.column ?? []].flat().join(":") : it.kind,
        ),
      ),
    ],
    assumptions: (name: string): string[] => join(name).assumptions.map((text) => plainText(text, () => "a line")),
    stats: (name: string, key: string) => space.report(name).analysis?.catalog.stats(key),
    cell: (...names: string[]) => tablesToMeasure(names.flatMap((name) => space.report(name).analysis ?? [])),
  };
}
