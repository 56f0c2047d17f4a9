// Reads a list of named expressions, as a project's: `a#1, (a#1 + 1) AS b#2`.
import { memoize } from "@joinlens/engine/base";
import type { DefinedColumn, RunColumn } from "../../runs";
import { type Columns, isPlainName, MORE_FIELDS, type NameSource } from "./columns";
import { callsBuiltIn, Fragment } from "./expressions";

interface Item {
  readonly column: RunColumn;
  /** Absent for a column that is handed on. */
  readonly expr?: string;
}

/** Each item ends in an id. The comma in `Subquery subquery#7, [id=#9]` ends none. */
const MARK = /[([]|[)\]]| AS |#(\d{1,15})L?(?:, (?!\[id=#)|$)/g;

/** Spark's fast pivot, and the one that tests each value in turn. */
export const PIVOT = /pivotfirst\(|__pivot_|\(if \(\(.{1,300}? <=> /;

function sourceOf(expr: string, name: string, isBalanced: boolean): NameSource {
  if (expr === name || PIVOT.test(expr)) return "value";
  // With no column in it, only a call of Spark's own, such as `rand(7)`, is more than the text of a literal.
  const isComputed = /#\d/.test(expr) || (expr.endsWith(")") && callsBuiltIn(expr));
  return isBalanced && isComputed ? "alias" : "unseen";
}

/** A chain of projects hands on the same columns again and again. */
const handedOn = memoize(
  (column: RunColumn): DefinedColumn => ({ column, expr: { columns: [column], functions: [] } }),
);

/**
 * Defines the list's aliases, and gives a function that reads it once all columns are known. `isOpen` tells that the
 * input has columns that no line defines, such as an aggregate's results.
 */
export function defineAliases(printed: string, columns: Columns, isOpen: boolean): () => DefinedColumn[] {
  const list = printed.replace(MORE_FIELDS, "");
  const items: Item[] = [];
  let start = 0;
  let depth = 0;
  let firstAs: number | undefined;
  let lastAs: number | undefined;

  const itemEndingAt = (hash: number, id: number): Item | undefined => {
    const known = columns.at(list, hash, id);
    if (known?.start === start) return { column: known.column };
    // A literal's brackets need not match, so a new id after an `AS` ends an item at any depth.
    if (depth !== 0 && (lastAs === undefined || columns.has(id))) return undefined;
    const isPlain = lastAs !== undefined && isPlainName(list.slice(lastAs + " AS ".length, hash));
    const as = isPlain || depth !== 0 ? lastAs : firstAs;
    if (as === undefined)
      return isOpen && !known
        ? { column: columns.define({ printed: list.slice(start, hash), id }, "unseen") }
        : undefined;
    const [expr, name] = [list.slice(start, as), list.slice(as + " AS ".length, hash)];
    return { expr, column: columns.define({ printed: name, id }, sourceOf(expr, name, depth === 0)) };
  };

  for (const { 0: mark, 1: id, index } of list.matchAll(MARK)) {
    if (mark === " AS ") {
      lastAs = index;
      if (depth === 0) firstAs ??= index;
    } else if (id === undefined) depth += mark === "(" || mark === "[" ? 1 : -1;
    else {
      const item = itemEndingAt(index, Number(id));
      if (!item) continue;
      items.push(item);
      [start, depth, firstAs, lastAs] = [index + mark.length, 0, undefined, undefined];
    }
  }
  return () =>
    items.map(({ column, expr }) =>
      expr === undefined ? handedOn(column) : { column, expr: Fragment.of(expr, columns).expr() },
    );
}
