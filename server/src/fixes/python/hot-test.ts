import { type HotList, type HotValues, readingOn, typeGuardOn } from "@joinlens/engine/fixes";
import { otherSide, type Side, type VisibleColumn } from "@joinlens/engine/logical";
import { alwaysHotSql, provenanceOf, readingSql, typeGuardSql } from "../hot-keys";
import { unusedColumnName } from "../names";
import { dotted } from "../sql/spelling";
import { nameOrColumn } from "./columns";
import type { Draft } from "./draft";
import type { JoinCall } from "./join-call";

const LIST_NAMES: Readonly<Record<HotList["reading"], string>> = {
  integer: "hot_keys",
  double: "hot_large_keys",
  date: "hot_days",
  text: "hot_texts",
  hash: "hot_key_hashes",
};

/** Gives each list of hot values a constant, and returns their names. `dated` adds when they were measured. */
export function defineHotLists(draft: Pick<Draft, "string" | "constant">, hot: HotValues, dated = true): string[] {
  const note = dated ? provenanceOf(hot) : undefined;
  return hot.lists.map(({ reading, values }, index) => {
    const items = values.map((value) => (typeof value === "string" ? draft.string(value) : value));
    const name = hot.lists.length === 1 && reading !== "hash" ? "hot_keys" : LIST_NAMES[reading];
    return draft.constant(name, `[${items.join(", ")}]`, index === 0 ? note : undefined);
  });
}

const column = (draft: Draft, sql: string): string => draft.call("expr", draft.string(sql));

function listedTest(draft: Draft, key: string, hot: HotValues, lists: readonly string[], isSkewed: boolean): string {
  const tests = hot.lists.map((list, index) => {
    const listed = `${column(draft, readingSql(readingOn(list, isSkewed), key, String.raw))}.isin(${lists[index]})`;
    const guard = typeGuardOn(list, isSkewed);
    return guard ? `${column(draft, typeGuardSql(guard, key, String.raw))} & ${listed}` : listed;
  });
  return [...tests, ...(hot.nulls ? [`${column(draft, key)}.isNull()`] : [])].join(" | ");
}

/** True for the hot rows of one side, and false or NULL for the rest. `name` is its key, and `lists` are code. */
export function hotTest(
  draft: Draft,
  name: readonly string[],
  hot: HotValues,
  lists: readonly string[],
  isSkewed: boolean,
): string {
  const key = dotted(...name);
  const listed = listedTest(draft, key, hot, lists, isSkewed);
  const byType = !isSkewed && alwaysHotSql(hot, key, String.raw);
  return byType ? `${listed} | ${column(draft, byType)}` : listed;
}

/** One side's key under a name that SQL can read. */
export interface NamedKey {
  readonly name: readonly string[];
  /** A step that reads the key, with those that give it its name and take that away again. */
  around(step: string): string[];
}

/** After an earlier join, only `df.key` may tell the key from its namesakes. It then gets a column for the one step. */
function namedKey(call: JoinCall, side: Side, key: VisibleColumn): NamedKey {
  const spelling = nameOrColumn(call, side, key);
  if ("parts" in spelling) return { name: spelling.parts, around: (step) => [step] };
  const name = unusedColumnName("_join_key", call.written, call.source);
  const quoted = call.string(name);
  return { name: [name], around: (step) => [`withColumn(${quoted}, ${spelling.column})`, step, `drop(${quoted})`] };
}

/** Defines the test for each side of a join, once where both read their keys alike. */
export function defineHotTests(
  call: JoinCall,
  hot: HotValues,
  skewed: Side,
  finish: (test: string) => string = (test) => test,
): { readonly [side in Side]: NamedKey & { readonly test: string } } {
  const lists = defineHotLists(call, hot);
  const keys = { left: namedKey(call, "left", hot.key.left), right: namedKey(call, "right", hot.key.right) };
  const other = otherSide(skewed);
  const byType = alwaysHotSql(hot, dotted(...keys[other].name), String.raw);
  if (lists.length > 0) call.note("Read this way, keys that match are hot on both sides, whatever their types.");
  const listed = call.defineForSides("is_hot", (side) =>
    finish(listedTest(call, dotted(...keys[side].name), hot, lists, side === skewed)),
  );
  const tests = byType
    ? { ...listed, [other]: call.define("may_match_hot", `${listed[other]} | ${column(call, byType)}`) }
    : listed;
  return { left: { ...keys.left, test: tests.left }, right: { ...keys.right, test: tests.right } };
}
