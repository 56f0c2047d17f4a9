// Reads a join's line: `BroadcastHashJoin [a#1L], [cast(b#2 as bigint)], Inner, BuildRight, (c#3 > d#4), false`.
import type { JoinType, Side } from "@joinlens/engine/logical";
import type { Strategy } from "@joinlens/engine/physical";
import type { JoinOperator, RunExpr } from "../../runs";
import { type Columns, splitColumns } from "./columns";
import { exprsIn, Fragment } from "./expressions";
import { exchangeNodeAt, type PrintedNode } from "./printed-node";

type JoinDetails = Omit<JoinOperator, "name" | "children" | "subqueries" | "metrics">;

const TYPES: Readonly<Record<string, JoinType>> = {
  Inner: "inner",
  Cross: "cross",
  LeftOuter: "left_outer",
  LeftSingle: "left_outer",
  RightOuter: "right_outer",
  FullOuter: "full_outer",
  LeftSemi: "left_semi",
  LeftAnti: "left_anti",
  ExistenceJoin: "existence",
};

const TYPE = String.raw`(?<type>${Object.keys(TYPES).join("|")})(?:\(exists#(?<exists>\d{1,15})\))?`;
const BUILD = "(?:Gpu)?Build(?<build>Left|Right)";
const AFTER_KEYS = new RegExp(String.raw`\], ${TYPE}(?:, ${BUILD})?(?:, |$)`, "g");
/** Photon puts the type first. */
const WITHOUT_KEYS = [`${BUILD}, ${TYPE}`, `${TYPE}(?:, ${BUILD})?`].map((start) => new RegExp(`^${start}(?:, |$)`));

/** Keys in which no literal can hide. */
const PLAIN_KEYS = /^\[[\p{L}\p{N}_#, ]*\], \[[\p{L}\p{N}_#, ]*\]$/u;
/** The flags that end the line, and the range join's bin size on Databricks. */
const FLAG = /^(?:true|false|None|(?:Gpu)?Build(?:Left|Right)|\[\w+=#?\d+\])$/;
const SKEW = /^\((?:skew|isSkew)=true\) ?/;

function strategyOf(base: string): Strategy {
  if (base === "SortMergeJoin" || base === "CartesianProduct") return base;
  return base === "BroadcastHashJoin" || base === "BroadcastNestedLoopJoin" ? base : "ShuffledHashJoin";
}

interface Parts {
  readonly groups: Readonly<Record<string, string | undefined>>;
  /** Empty where a literal leaves in doubt where they end. */
  readonly keys: string;
  readonly rest: string;
}

/** A literal in a key can spell a join's type. Where the line allows two readings that differ, there is none. */
function partsOf(text: string, strategy: Strategy): Parts | undefined {
  if (strategy === "CartesianProduct") return { groups: { type: "Inner" }, keys: "", rest: text };
  if (strategy === "BroadcastNestedLoopJoin") {
    const start = WITHOUT_KEYS.map((pattern) => pattern.exec(text)).find((match) => match);
    return start ? { groups: start.groups ?? {}, keys: "", rest: text.slice(start[0].length) } : undefined;
  }
  const [first, ...others] = text.matchAll(AFTER_KEYS);
  if (!first) return undefined;
  const groups = first.groups ?? {};
  const keys = text.slice(0, first.index + 1);
  if (others.length === 0 || PLAIN_KEYS.test(keys))
    return { groups, keys, rest: text.slice(first.index + first[0].length) };
  const agree = others.every((other) => other.groups?.type === groups.type && other.groups?.build === groups.build);
  return agree ? { groups, keys: "", rest: "" } : undefined;
}

function keyLists(keys: string, columns: Columns): (Fragment | undefined)[] {
  const lists = Fragment.of(keys, columns).items();
  return lists.length === 2 ? lists.map((list) => list.inside()) : [];
}

/** What stands before an operand. */
const OPERAND = /(?:\(|, | [-+*/%] )([\p{L}\p{M}\p{N}_]{1,255}#\d{1,15}L?)/u;

/** A key is never a constant. So if it has only one id, that is a column's, even where no line defines it. */
function defineSoleColumn(key: string, columns: Columns): void {
  if (key.indexOf("#") !== key.lastIndexOf("#")) return;
  const [whole] = /#\d+L?$/.test(key) ? splitColumns(key) : [];
  if (whole) columns.define(whole, "unseen");
  columns.defineKey(whole ? key : (OPERAND.exec(key)?.[1] ?? ""));
}

function keysIn(text: string, columns: Columns): Record<Side, RunExpr[]> {
  const [left = [], right = []] = keyLists(text, columns).map(exprsIn);
  const isSure = left.length === right.length && [...left, ...right].every((key) => key.columns.length > 0);
  return isSure ? { left, right } : { left: [], right: [] };
}

function conditionIn(rest: string, columns: Columns): RunExpr[] {
  const whole = Fragment.of(rest, columns);
  const items = whole.items().filter(({ text }) => !FLAG.test(text));
  return items.length > 1 ? [whole.expr()] : (items[0]?.conjuncts() ?? []);
}

function partsOfJoin({ name, text: printed, fields }: PrintedNode): Parts | undefined {
  const text = printed.replace(SKEW, "");
  const strategy = strategyOf(name.base);
  if (fields.keys === undefined) return partsOf(text, strategy);
  // The formatted mode has the type in its tree, and the rest in fields.
  const [type, build] = [TYPE, BUILD].map((pattern) => new RegExp(pattern).exec(text)?.groups);
  const groups = { ...(strategy === "CartesianProduct" ? { type: "Inner" } : type), ...build };
  return { groups, keys: fields.keys, rest: fields.condition ?? "" };
}

function buildSideOf(node: PrintedNode, parts: Parts | undefined): Side | undefined {
  if (parts?.groups.build) return parts.groups.build === "Left" ? "left" : "right";
  if (!node.name.base.startsWith("Broadcast") || node.children.length < 2) return undefined;
  // Photon's formatted mode does not print the side.
  const [left, right] = node.children
    .map(exchangeNodeAt)
    .map((input) => input?.name.kind === "broadcast" || input?.text.startsWith("SinglePartition") === true);
  return left === right ? undefined : left ? "left" : "right";
}

/** The input that a join has broadcast. */
export function broadcastInputOf(node: PrintedNode): PrintedNode | undefined {
  const isBroadcast = node.name.kind === "join" && node.name.base.startsWith("Broadcast");
  const side = isBroadcast ? buildSideOf(node, partsOfJoin(node)) : undefined;
  return side && node.children[side === "left" ? 0 : 1];
}

/** Gives nothing for a join whose type cannot be told. */
export function defineJoin(node: PrintedNode, columns: Columns): (() => JoinDetails) | undefined {
  const parts = partsOfJoin(node);
  const type = TYPES[parts?.groups.type ?? ""];
  if (!parts || !type) return undefined;
  if (parts.groups.exists) columns.define({ printed: "exists", id: Number(parts.groups.exists) }, "alias");
  const [left = [], right = []] = keyLists(parts.keys, columns).map((list) => (list?.isBalanced ? list.items() : []));
  for (const { text } of [...left, ...right]) defineSoleColumn(text, columns);
  for (const [at, { text }] of left.entries()) columns.noteKeyPair(text, right[at]?.text ?? "");
  return () => ({
    kind: "join",
    strategy: strategyOf(node.name.base),
    type,
    buildSide: buildSideOf(node, parts),
    keys: keysIn(parts.keys, columns),
    condition: conditionIn(parts.rest, columns),
    skewSplit: SKEW.test(node.text),
  });
}
