import { code, lineOf, phrase } from "@joinlens/engine/base";
import type { SaltSource } from "@joinlens/engine/fixes";
import { operatorsOf, type Plan } from "@joinlens/engine/logical";
import type { Expression, Node } from "../../python/syntax/nodes";
import { descendantsOf } from "../../python/syntax/walk";
import { refuse } from "../refusal";
import { isMethodCall, isPlain } from "./chain";
import { nameString } from "./columns";
import type { Draft } from "./draft";
import { plainString } from "./literals";

/** The rows that get a salt: the code that gives them, where the fix can see it, and their plan. */
export interface SaltedRows {
  readonly node: Expression | undefined;
  readonly plan: Plan;
  /** Moves that code into a variable, and returns its name. Nothing where it cannot be moved. */
  readonly hoist?: () => string | undefined;
}

/**
 * The arguments of the `struct` that a salt hashes. A column that the statistics suggest may be gone, or missing from
 * another caller's table. So unless the rows' own chain names it, the code first looks whether it is there.
 */
export function hashedColumns(draft: Draft, by: SaltSource, { node, plan, hoist }: SaltedRows): string {
  const { columns, wholeRow, readsAll } = by;
  const star = draft.string("*");
  const mayRepeatNames = operatorsOf(plan).some(({ kind }) => kind === "join");
  const plain = columns.filter(({ name }) => nameString(draft, name) === draft.string(name));
  const names = plain.map(({ name }) => draft.string(name));
  if (wholeRow && (names.length === 0 || plain.length < columns.length)) return star;
  const spelt = new Set(descendantsOf(node ? [node] : [], isCertain).map((each) => plainString(draft, each)));
  if (!mayRepeatNames && names.length > 0 && plain.every(({ name }) => spelt.has(name))) return names.join(", ");

  const isVariable = node && isPlain(node) && draft.canHoist;
  const frame = isVariable ? draft.textOf(node) : wholeRow && readsAll ? undefined : hoist?.();
  if (!frame && wholeRow) return star;
  if (!frame || names.length === 0) {
    refuse(
      phrase`Some columns may fail, or differ when a task is retried, so the salt must pick others, such as ${code(columns[0]?.name ?? "")}. Give the rows that reach ${lineOf(draft.origin)} a variable first.`,
    );
  }
  const isThere = (name: string): string =>
    mayRepeatNames ? `${frame}.columns.count(${name}) == 1` : `${name} in ${frame}.columns`;
  const [only, another] = names;
  if (wholeRow && only && !another) return draft.define("row_id", `${only} if ${isThere(only)} else ${star}`);
  const name = draft.unusedVariable("name");
  const present = `[${name} for ${name} in [${names.join(", ")}] if ${isThere(name)}]`;
  return `*${draft.define("row_id", wholeRow ? `${present} or [${star}]` : present)}`;
}

/** The steps that fail on a column which is not there, and the parts of their arguments that always count. */
function isCertain(node: Node): boolean {
  if (isMethodCall(node))
    return /^(select|dropDuplicates|drop_duplicates|group[bB]y|agg|filter|where|col)$/.test(node.callee.name.id);
  return node.kind === "attribute" || node.kind === "list" || node.kind === "parenthesized";
}

/** One salt below `factor` for each row. The arguments are code. As text, a column of any type has a hash. */
export function oneSalt(draft: Draft, factor: string, hashed: string): string {
  const hash = draft.call("xxhash64", `${draft.call("struct", hashed)}.cast(${draft.string("string")})`);
  return `${draft.call("pmod", hash, draft.call("lit", factor))}.cast(${draft.string("int")})`;
}

/** With `isHot`, the other rows all get 0. */
export const ifHot = (draft: Draft, isHot: string | undefined, salt: string): string =>
  isHot ? `${draft.call("when", isHot, salt)}.otherwise(0)` : salt;

/** A copy of each row for every salt that it can meet. */
export function everySalt(draft: Draft, factor: string, isHot?: string): string {
  const last = isHot ? ifHot(draft, isHot, `${factor} - 1`) : draft.call("lit", `${factor} - 1`);
  return draft.call("explode", draft.call("sequence", draft.call("lit", 0), last));
}
