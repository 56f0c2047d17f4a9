import { code, lineOf, phrase } from "@joinlens/engine/base";
import type { FixExpr, HotKeys, HotList, KeyReading, SaltSource } from "@joinlens/engine/fixes";
import { operatorsOf, otherSide, type Plan, type Side, type VisibleColumn } from "@joinlens/engine/logical";
import { typeText } from "@joinlens/engine/spark";
import type { Expression, Node } from "../../python/syntax/nodes";
import { descendantsOf } from "../../python/syntax/walk";
import { provenanceOf } from "../comments";
import { refuse } from "../context";
import { dotted, printSql } from "../sql/expressions";
import { unusedColumnName } from "../text";
import { isMethodCall, isPlain } from "./chain";
import { nameOrColumn, nameString } from "./condition";
import type { Draft } from "./draft";
import type { JoinCall } from "./join-call";
import { plainString } from "./text";

/** The code for the placeholders of an expression. */
export interface PythonScope {
  /** The key's name, as SQL reads it. */
  readonly key?: string;
  readonly factor?: string;
  /** The columns that a salt hashes. */
  row?(): string;
  /** The code for each list of hot values, and for the parts of the expression that have a variable already. */
  readonly defined: ReadonlyMap<FixExpr | HotList, string>;
}

/** Prints a fix's expression as a PySpark column. What reads the key goes into `F.expr`, as 3.5 has no other `try_cast`. */
export function printPython(draft: Draft, expr: FixExpr, scope: PythonScope): string {
  const print = (part: FixExpr): string => printPython(draft, part, scope);
  const asSql = (part: FixExpr): string =>
    draft.call("expr", draft.string(printSql(part, { cased: (sql) => sql, key: () => scope.key as string })));
  const asNumber = ({ kind }: FixExpr): string | undefined =>
    kind === "zero" ? "0" : kind === "factor" ? scope.factor : kind === "last-salt" ? `${scope.factor} - 1` : undefined;
  const variable = scope.defined.get(expr);
  if (variable !== undefined) return variable;
  switch (expr.kind) {
    case "key":
    case "try-cast":
    case "type-test":
      return asSql(expr);
    case "row":
      return draft.call("struct", scope.row?.() as string);
    case "zero":
    case "factor":
    case "last-salt":
      return draft.call("lit", asNumber(expr) as string);
    case "call":
      return draft.call(expr.name, ...expr.args.map(print));
    case "cast":
      return `${print(expr.value)}.cast(${draft.string(typeText(expr.type))})`;
    case "in":
      return `${asSql(expr.value)}.isin(${scope.defined.get(expr.list)})`;
    case "is-null":
      return `${print(expr.value)}.isNull()`;
    case "and":
      return expr.args.map((part) => (part.kind === "or" ? `(${print(part)})` : print(part))).join(" & ");
    case "or":
      return expr.args.map(print).join(" | ");
    case "if": {
      // `when` and `otherwise` take a plain number.
      const [test, value, otherwise] = [expr.test, expr.value, expr.otherwise].map(
        (part) => asNumber(part) ?? print(part),
      );
      return `${draft.function("when")}(${test}, ${value}).otherwise(${otherwise})`;
    }
  }
}

const LIST_NAMES: Readonly<Record<KeyReading, string>> = {
  integer: "hot_keys",
  double: "hot_large_keys",
  date: "hot_days",
  text: "hot_texts",
  hash: "hot_key_hashes",
};

/** Gives each list of hot values a constant, and returns their names. `dated` adds when they were measured. */
export function defineHotLists(
  draft: Pick<Draft, "string" | "constant">,
  hot: HotKeys,
  dated = true,
): Map<HotList, string> {
  const note = dated ? provenanceOf(hot) : undefined;
  return new Map(
    hot.lists.map((list, index) => {
      const items = list.values.map((value) => (typeof value === "string" ? draft.string(value) : value));
      const name = hot.lists.length === 1 && list.reading !== "hash" ? "hot_keys" : LIST_NAMES[list.reading];
      return [list, draft.constant(name, `[${items.join(", ")}]`, index === 0 ? note : undefined)];
    }),
  );
}

/** One side's key under a name that SQL can read. */
interface NamedKey {
  readonly name: readonly string[];
  /** A step that reads the key, with those that give it its name and take that away again. */
  around(step: string): string[];
}

/** After an earlier join, only `df.key` may tell the key from its columns of the same name. It then gets a column for the one step. */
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
  hot: HotKeys,
  skewed: Side,
  finish: (test: string) => string = (test) => test,
): { readonly [side in Side]: NamedKey & { readonly test: string } } {
  const defined = defineHotLists(call, hot);
  const keys = { left: namedKey(call, "left", hot.key.left), right: namedKey(call, "right", hot.key.right) };
  const other = otherSide(skewed);
  const print = (side: Side, args: readonly FixExpr[]): string =>
    printPython(call, { kind: "or", args }, { key: dotted(...keys[side].name), defined });
  // Only one side tests the key's type. Without that part, both sides can most often share one variable.
  const isByType = ({ kind }: FixExpr): boolean => kind === "type-test";
  const byType = print(other, hot.tests[other].args.filter(isByType));
  if (defined.size > 0) call.note("Read this way, keys that match are hot on both sides, whatever their types.");
  const listed = call.defineForSides("is_hot", (side) =>
    finish(
      print(
        side,
        hot.tests[side].args.filter((test) => !isByType(test)),
      ),
    ),
  );
  const tests = byType ? { ...listed, [other]: call.define("may_match_hot", `${listed[other]} | ${byType}`) } : listed;
  return { left: { ...keys.left, test: tests.left }, right: { ...keys.right, test: tests.right } };
}

/** The rows that get a salt: the code that gives them, where the fix can see it, and their plan. */
export interface SaltedRows {
  readonly node: Expression | undefined;
  readonly plan: Plan;
  /** Moves that code into a variable, and returns its name, if it can be moved. */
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
