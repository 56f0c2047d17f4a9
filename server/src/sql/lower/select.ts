import { build, type Query as Clauses, type Frame, nameTerm, type Term, unknownTerm } from "@joinlens/engine/analyzer";
import type { Block } from "../site";
import type { Expression, Query, Select } from "../syntax/nodes";
import { unaliased } from "../syntax/walk";
import { applyHints } from "./hints";
import { lowerRelation } from "./relations";
import type { Scope } from "./scope";
import { conditionTerm, itemTerm } from "./terms";

/** The position that the `2` of `ORDER BY 2` names, from 0. */
export const ordinalOf = (key: Expression): number | undefined =>
  key.kind === "literal" && key.form === "number" && /^\d+$/.test(key.text) ? Number(key.text) - 1 : undefined;

export const isAll = (keys: readonly Expression[]): boolean =>
  keys.length === 1 && keys[0]?.kind === "name" && keys[0].parts.join().toUpperCase() === "ALL";

const isSeveralColumns = ({ kind }: Expression): boolean => kind === "star" || kind === "hole" || kind === "unknown";

function keyTerm(scope: Scope, { items }: Select, key: Expression, sorts: boolean): Term {
  const ordinal = ordinalOf(key);
  if (ordinal === undefined) return conditionTerm(scope, key);
  const item = items[ordinal];
  if (!item || items.slice(0, ordinal + 1).some(isSeveralColumns)) return unknownTerm(`column ${ordinal + 1}`);
  return sorts && item.kind === "aliased" ? nameTerm(...item.names.slice(0, 1)) : conditionTerm(scope, unaliased(item));
}

function clausesOf(scope: Scope, select: Select, orderBy: readonly Expression[] | undefined): Clauses {
  const { items, grouping, having, qualify } = select;
  return {
    items: items.map((item) => itemTerm(scope, item)),
    groupBy: grouping?.keys === "all" ? "all" : grouping?.keys.map((key) => keyTerm(scope, select, key, false)),
    groupingSets: grouping?.sets,
    having: having && conditionTerm(scope, having),
    qualify: qualify && conditionTerm(scope, qualify),
    orderBy: orderBy?.map((key) => keyTerm(scope, select, key, true)),
  };
}

/** Whether the `ORDER BY` after a `SELECT` is lowered with it, where it can read what is not selected. */
export function sortsItself({ distinct, items }: Select, { orderBy = [] }: Query): boolean {
  const countsColumns = items.some(isSeveralColumns) && orderBy.some((key) => ordinalOf(key) !== undefined);
  return !distinct && !countsColumns && !isAll(orderBy);
}

export function lowerSelect(outer: Scope, select: Select, query?: Query): Frame {
  const block: Block = { select, query, tables: new Map() };
  const scope = outer.inBlock(block);
  const { keyword, from, where, grouping, comments = [], nearHint } = select;
  // An aggregate is pointed at by its first key, which shows the reader why rows are shuffled.
  const groupKey = grouping?.keys === "all" ? undefined : grouping?.keys[0];
  const origin = scope.origin(groupKey ?? keyword ?? select, select);

  block.from = from ? lowerRelation(scope, from) : build.oneRow(scope.session, origin);
  const kept = where ? build.filter(block.from, conditionTerm(scope, where), scope.origin(where)) : block.from;
  const orderBy = query && sortsItself(select, query) ? query.orderBy : undefined;
  const selected = build.select(kept, clausesOf(scope, select, orderBy), origin);
  block.result = selected;
  scope.countColumns(selected);
  const result = select.distinct ? build.distinct(selected, undefined, origin) : selected;
  return applyHints(scope, result, nearHint ? [...comments, nearHint] : comments);
}
