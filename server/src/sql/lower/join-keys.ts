import { build, type Frame, type JoinOn } from "@joinlens/engine/analyzer";
import { hasHole, holeLabel } from "@joinlens/engine/base";
import type { Block, Equalities } from "../site";
import type { Call, Expression, Join, Name, Primary, Select } from "../syntax/nodes";
import { descendantsOf, isCallOf, type Node, partsOf } from "../syntax/walk";
import { conditionExpr, filledHole } from "./expressions";
import { lowerPrimary } from "./relations";
import type { Scope } from "./scope";
import { filledValue } from "./variables";

const isEquality = (node: Node): node is Call => isCallOf(node, "=") || isCallOf(node, "<=>");
const isRange = (node: Node): node is Call =>
  ["<", "<=", ">", ">="].some((operator) => isCallOf(node, operator)) &&
  (node as Call).args.every(({ kind }) => kind === "name");

const isNameless = ({ source, alias }: Primary): boolean =>
  source.kind === "unknown" ||
  (!alias &&
    source.kind === "table" &&
    source.name.kind === "name" &&
    holeLabel(source.name.parts.join()) !== undefined);

/** Tells which parts of a condition cannot be followed: placeholders, and columns of a table that one may hide. */
function unreadIn(scope: Scope): (node: Node) => boolean {
  const { block, source } = scope;
  const tables = [...(block?.tables ?? [])];
  const mayHideTables = source.statement.damaged || tables.some(([table]) => isNameless(table));
  const known = new Set(
    (mayHideTables ? tables : []).flatMap(([, { columns }]) =>
      columns.flatMap(({ name, qualifier }) => [name, ...qualifier].map((part) => part.toLowerCase())),
    ),
  );
  const isStray = (parts: readonly string[]): boolean =>
    mayHideTables && parts.length > 1 && !known.has((parts[0] as string).toLowerCase());
  return (node) =>
    (node.kind === "hole" && !filledHole(scope, node.label)) ||
    node.kind === "unknown" ||
    (node.kind === "name" && isStray(node.parts));
}

/** Whether the join's keys may lie in a placeholder or in half-typed text, with none to be seen outside. */
export function hidesKeys(scope: Scope, condition: Expression): boolean {
  const { statement, script } = scope.source;
  if (!statement.damaged && !script.templated) return false;
  const unread = unreadIn(scope);
  const isUnread = (part: Expression): boolean => descendantsOf([part], ({ kind }) => kind !== "subquery").some(unread);
  // Beside a range, the rest is as likely to be a filter as a key, so the planner is left to say that it cannot tell.
  const tiesSides = (part: Expression): boolean =>
    (isEquality(part) || isRange(part)) && !isUnread(part) && part.args.every(({ kind }) => kind !== "literal");
  const parts = partsOf("and", condition);
  return parts.some(isUnread) && !parts.some(tiesSides);
}

function readEqualities(scope: Scope, { from, where }: Select): Equalities {
  const tables = descendantsOf(from ? [from] : [], ({ kind }) => kind === "join" || kind === "lateral-view")
    .filter((node): node is Primary => node.kind === "primary" && !node.lateral)
    .sort((a, b) => a.start - b.start)
    .map((table) => lowerPrimary(scope, table));
  const tied = new Set<Frame | undefined>();
  if (!where || tables.filter((frame) => !build.columnNames(frame)).length < 2) return { unplaced: false, tied };
  const holders = new Map(
    tables.flatMap((frame) =>
      frame.columns.flatMap(({ name, qualifier }) =>
        [name, ...qualifier].map((word) => [word.toLowerCase(), frame] as const),
      ),
    ),
  );
  const outsideSubqueries = (root: Node): Node[] => descendantsOf([root], ({ kind }) => kind !== "subquery");
  const namesIn = (root: Node): Name[] => outsideSubqueries(root).filter((node) => node.kind === "name");
  let unplaced = false;
  for (const node of outsideSubqueries(where)) {
    if (!isEquality(node) || node.args.some((operand) => namesIn(operand).length === 0)) continue;
    const names = namesIn(node);
    const frames = names.map(({ parts }) => holders.get((parts.at(-2) ?? parts.join()).toLowerCase()));
    if (frames.some((frame, index) => !frame && names[index]?.parts.length === 1)) unplaced = true;
    else if (new Set(frames).size > 1) tied.add(tables.findLast((frame) => frames.includes(frame)));
  }
  return { unplaced, tied };
}

/** In `FROM a, b WHERE x = y`, the equality is likely the join's key, though it is not known whose `x` and `y` are. */
function keysAreUnplaced(scope: Scope, block: Block, { right }: Join): boolean {
  block.equalities ??= readEqualities(scope, block.select);
  const { equalities } = block;
  const frame = block.tables.get(right);
  return equalities.unplaced && frame !== undefined && !equalities.tied.has(frame);
}

export function joinOn(scope: Scope, join: Join): JoinOn | undefined {
  const { criteria, type } = join;
  const { block } = scope;
  const unknown = { kind: "unknown" } as const;
  if (!criteria) {
    const where = block?.select.where;
    const mayHaveKeys =
      block && where ? hidesKeys(scope, where) || keysAreUnplaced(scope, block, join) : scope.source.statement.damaged;
    return mayHaveKeys && type !== "cross" ? unknown : undefined;
  }
  if (criteria.kind === "on")
    return hidesKeys(scope, criteria.condition)
      ? unknown
      : { kind: "condition", condition: conditionExpr(scope, criteria.condition) };
  if (criteria.kind !== "using") return { kind: criteria.kind };
  const names = criteria.names.flatMap(({ parts }) => {
    const name = parts.join(".");
    return hasHole(name) ? filledValue(scope, name).text.split(/\s*,\s*/) : name;
  });
  return names.some((name) => name === "" || hasHole(name)) ? unknown : { kind: "using", names };
}
