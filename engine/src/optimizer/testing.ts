import { MB } from "../base";
import { exprText, operatorsOf, splitAt } from "../logical";
import { predict } from "../runtime/testing";

const table = (bytes: number, columns: object) => ({ rows: 1e6, bytes, partial: false, columns });

/** Each is a whole number of its own nominal rows: 48, 64 and 36 bytes wide, with the 8 that every row has. */
export const TABLES = {
  big: table(48_000 * MB, { id: "bigint", k: "bigint", v: "int", s: "string" }),
  mid: table(32 * MB, { k: "bigint", w: "bigint", t: "string", u: "string" }),
  small: table(36_000, { k: "bigint", name: "string" }),
};

const SHORT_NAMES = {
  BroadcastHashJoin: "BHJ",
  ShuffledHashJoin: "SHJ",
  SortMergeJoin: "SMJ",
  BroadcastNestedLoopJoin: "BNLJ",
  CartesianProduct: "CP",
};

/** The conditions that are tested beneath an operator, as `table: condition`. */
const filtersUnder = (plan): string[] =>
  operatorsOf(plan)
    .flatMap((filter) =>
      filter.kind === "filter"
        ? splitAt("and", filter.condition).map(
            (part) => `${filter.child.table ?? filter.child.kind}: ${exprText(part)}`,
          )
        : [],
    )
    .sort();

/** What the planner makes of a SQL script. The joins come inputs first, and the single figures are the last one's. */
export async function plan(sql: string, options = {}) {
  const { joins, said } = await predict(sql, { ...options, tables: { ...TABLES, ...options.tables } });
  const planned = joins.filter(({ status }) => status === "planned");
  const join = planned.at(-1);
  return {
    join,
    /** Such as `inner BHJ right`. */
    choices: planned.map(({ type, planned: { choice } }) =>
      [type, SHORT_NAMES[choice?.strategy] ?? "unknown", choice?.buildSide ?? []].flat().join(" "),
    ),
    sides: planned.map(({ left, right }) => `${left.tables} | ${right.tables}`),
    rightBytes: planned.map(({ right }) => Number(right.plannerBytes.likely)),
    bytes: join && [join.left, join.right].map(({ plannerBytes }) => Number(plannerBytes.likely)),
    filters: join && filtersUnder(join.join),
    reasons: said(joins.flatMap(({ reasons }) => reasons)),
    removed: joins.length - planned.length,
    said,
  };
}
