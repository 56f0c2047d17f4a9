// How much two nodes speak for being one operator. A score is like the logarithm of odds: what agrees adds to it, what
// differs takes from it, and what the code leaves unknown does neither.
import { memoize } from "@joinlens/engine/base";
import type { JoinType, Side } from "@joinlens/engine/logical";
import type { JoinKey, JoinShape, NodeKind, ShapeNode } from "./shape";
import { compareTables, type Likeness } from "./table-names";

export const IMPOSSIBLE = Number.NEGATIVE_INFINITY;

/** Scores that are closer than this are a tie. */
export const MARGIN = 0.7;

const TABLE: Readonly<Record<Likeness, number>> = { same: 3, likely: 2.5, unknown: 0.5, other: IMPOSSIBLE };

/** What a node counts for, apart from its marks. */
const PRESENCE: Readonly<Record<NodeKind, number>> = {
  scan: 2,
  local: 0.5,
  select: 0,
  join: 2,
  aggregate: 0.75,
  window: 1,
  sort: 0.75,
  repartition: 0.75,
  limit: 0.5,
  generate: 1,
  "map-groups": 1,
  union: 0.5,
  subquery: 0.25,
  opaque: 0,
  cache: 0.25,
  checkpoint: 0,
};

const MARK = 0.75;
const HINT = 0.375;
/** A wide table's columns would outweigh all else, so only this many count for it, or against it. */
const MAX_MARKS = 4;

const KEY = 2;
const FURTHER_KEY = 1;
/** Half of all tables have such a column. */
const COMMON_KEY = /^(?:id|key|k|value|name|date)$/;
/** Spark keeps a join's sides as they are written, unless it reorders by cost. */
const SWAP = 1.5;
const OTHER_TYPE = 3;

const capped = (count: number): number =>
  Math.min(count, MAX_MARKS) + Math.log2(Math.max(1, count - MAX_MARKS + 1)) / 2;

function countShared(a: ReadonlySet<string>, b: ReadonlySet<string>): number {
  let count = 0;
  for (const item of a) if (b.has(item)) count++;
  return count;
}

/** What it costs that the other plan lacks a node. */
export const weightOf = memoize(
  ({ kind, marks, hints }: ShapeNode): number =>
    PRESENCE[kind] + (kind === "scan" || kind === "local" ? 0 : MARK * capped(marks.size) + HINT * capped(hints.size)),
);

/** What one node has counts against the pair, unless the other is open. */
function compareSets(ran: ShapeNode, written: ShapeNode, setOf: (node: ShapeNode) => ReadonlySet<string>): number {
  const [a, b] = [setOf(ran), setOf(written)];
  const shared = countShared(a, b);
  return capped(shared) - capped((ran.isOpen ? 0 : b.size - shared) + (written.isOpen ? 0 : a.size - shared));
}

function compareMarks(ran: ShapeNode, written: ShapeNode): number {
  return (
    MARK * compareSets(ran, written, ({ marks }) => marks) + HINT * compareSets(ran, written, ({ hints }) => hints)
  );
}

/** The code's columns come from the run's where a schema is open, so they say less than its other marks. */
function compareColumns(ran: ShapeNode, written: ShapeNode): number {
  const stored = new Set([...written.marks].filter((name) => !ran.hints.has(name)));
  const shared = countShared(ran.marks, stored);
  return (
    HINT * capped(shared + countShared(ran.marks, written.hints)) -
    MARK * capped(stored.size - shared + (written.isOpen ? 0 : ran.marks.size - shared))
  );
}

/** A run names only the keys among the columns of local data, so those that it lacks say nothing. */
function compareLocal(ran: ShapeNode, written: ShapeNode): number {
  const shared = countShared(ran.hints, written.hints);
  return MARK * countShared(ran.marks, written.marks) + HINT * (Math.min(shared, 1) - capped(ran.hints.size - shared));
}

/** Whether two keys can be one: they share a name, and no column comes from tables that differ. */
function compareKeys(ran: JoinKey, written: JoinKey): "same" | "unknown" | "other" {
  if (ran.names.length === 0 || written.names.length === 0) return "unknown";
  const pairs = ran.sources.flatMap((a) =>
    written.sources.filter((b) => a.name === b.name).map((b) => compareTables(a.table, b.table)),
  );
  if (pairs.length > 0) return pairs.every((likeness) => likeness === "other") ? "other" : "same";
  if (!ran.names.some((name) => written.names.includes(name))) return "other";
  const tables = ran.sources.flatMap((a) => written.sources.map((b) => compareTables(a.table, b.table)));
  return tables.length > 0 && tables.every((likeness) => likeness === "other") ? "other" : "same";
}

const MIRRORED: Partial<Record<JoinType, JoinType>> = { left_outer: "right_outer", right_outer: "left_outer" };
const isFiltering = (type: JoinType): boolean => type === "left_semi" || type === "left_anti" || type === "existence";
const plain = (type: JoinType): JoinType => (type === "cross" ? "inner" : type);

/** A filter or a later join above an outer join makes it narrower. */
const narrowsTo = (wide: JoinType, narrow: JoinType): boolean =>
  wide === narrow || wide === "full_outer" || narrow === "inner";

function compareTypes(ran: JoinType, { type, writtenType }: JoinShape, swapped: boolean): number {
  if (!type) return 0;
  const actual = plain(swapped ? (MIRRORED[ran] ?? ran) : ran);
  if (isFiltering(actual) || isFiltering(type)) return actual === type && !swapped ? 1 : IMPOSSIBLE;
  if (actual === plain(type)) return 0.5;
  return narrowsTo(plain(writtenType ?? type), actual) ? -0.5 : -OTHER_TYPE;
}

const namesInJoin = ({ join, marks }: ShapeNode): Set<string> =>
  new Set([...marks, ...(join?.keys ?? []).flatMap(({ left, right }) => [...left.names, ...right.names])]);

function compareConditions(ran: ShapeNode, written: ShapeNode, swapped: boolean): number {
  const [actual, spelled] = [ran.join?.keys ?? [], written.join?.keys ?? []];
  if (actual.length === 0 || spelled.length === 0) {
    // One of the two has no keys: a condition that cannot be read, or one that an edit has made an equality.
    const [a, b] = [namesInJoin(ran), namesInJoin(written)];
    const isOpen = ran.isOpen || written.isOpen;
    const isUntold = (ran.isOpen && a.size === 0) || (written.isOpen && b.size === 0);
    // A run may withhold the names in a condition, but not that there is one, nor that it has no keys.
    if (isUntold && ran.join?.isKeyless && !written.isOpen) return spelled.length === 0 && b.size > 0 ? KEY / 2 : -KEY;
    if (isUntold) return 0;
    if (a.size + b.size === 0) return KEY / 2;
    if (countShared(a, b) === 0) return IMPOSSIBLE;
    return MARK * compareSets(ran, written, namesInJoin) - (actual.length === spelled.length || isOpen ? 0 : KEY);
  }
  const [first, second]: [Side, Side] = swapped ? ["right", "left"] : ["left", "right"];
  const free = new Set(spelled);
  let [score, agreed] = [0, 0];
  for (const key of actual) {
    const fits = [...free].map((other) => ({
      other,
      sides: [compareKeys(key[first], other.left), compareKeys(key[second], other.right)],
    }));
    const possible = fits.filter(({ sides }) => !sides.includes("other"));
    const fit = possible.find(({ sides }) => sides.includes("same")) ?? possible[0];
    if (!fit) {
      score -= written.isOpen ? 0 : FURTHER_KEY;
      continue;
    }
    free.delete(fit.other);
    const isCommon = [...key.left.names, ...key.right.names].every((name) => COMMON_KEY.test(name));
    if (fit.sides.includes("same")) score += agreed++ > 0 || isCommon ? FURTHER_KEY : KEY;
  }
  if (free.size === spelled.length) return IMPOSSIBLE;
  return score - free.size * FURTHER_KEY + compareMarks(ran, written);
}

/** For a node of the run and one of the code. `swapped` takes the run's left side for the code's right. */
export function scoreOf(ran: ShapeNode, written: ShapeNode, swapped: boolean): number {
  if (ran.kind !== written.kind || ran.inputs.length !== written.inputs.length) return IMPOSSIBLE;
  if (ran.join?.type && written.join) {
    const type = compareTypes(ran.join.type, written.join, swapped);
    return type === IMPOSSIBLE ? type : type + compareConditions(ran, written, swapped) - (swapped ? SWAP : 0);
  }
  if (swapped) return IMPOSSIBLE;
  if (ran.kind === "scan") return TABLE[compareTables(ran.table, written.table)] + compareColumns(ran, written);
  const hasOtherKeys =
    ran.kind !== "select" &&
    !ran.isOpen &&
    !written.isOpen &&
    ran.marks.size + written.marks.size > 0 &&
    countShared(ran.marks, written.marks) === 0;
  if (hasOtherKeys) return IMPOSSIBLE;
  return PRESENCE[ran.kind] + (ran.kind === "local" ? compareLocal : compareMarks)(ran, written);
}
