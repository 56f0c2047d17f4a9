// Counts what only an edit explains. It compares sets of names and no positions, since Spark may move a filter or
// reorder joins in ways that JoinLens does not model.
import { append, memoize } from "@joinlens/engine/base";
import type { CodeShape } from "./code-shape";
import type { RunShape } from "./run-shape";
import { MADE, type NodeKind, reachedIn, type Shape, type ShapeNode } from "./shape";
import { compareTables } from "./table-names";

const KEYED_STEPS: readonly NodeKind[] = ["aggregate", "window", "repartition", "map-groups"];

/** Spark drops none of these that JoinLens keeps. */
const KEPT_STEPS: readonly NodeKind[] = ["union", "generate", "repartition"];

const KEPT_AGGREGATE = /^(?:sum|avg|min|max|collect_set)(?= )/;

interface Contents {
  readonly scans: readonly ShapeNode[];
  readonly keys: ReadonlySet<string>;
  /** Spark may narrow a join further than is predicted, but never makes one outer. */
  readonly hasOuterJoin: boolean;
  /** For each key, whether the joins on it are inner, outer or full. */
  readonly joinTypes: ReadonlyMap<string, string[]>;
  readonly filtered: ReadonlySet<string>;
  readonly steps: ReadonlySet<string>;
  readonly sortedBy: ReadonlySet<string>;
  /** Its aggregate functions that Spark does not rewrite to others. */
  readonly functions: ReadonlySet<string>;
  readonly read: ReadonlySet<string>;
  /** Without those made straight after an aggregate. Spark folds them into its results, which a plan does not print. */
  readonly made: ReadonlySet<string>;
  /** A join counts once for each of its readers, whether or not Spark reuses its rows. Subqueries' do not count. */
  readonly joins: number;
}

const contentsOf = memoize((shape: Shape): Contents => {
  const { nodes, root } = shape;
  const of = (...kinds: NodeKind[]): ShapeNode[] => reachedIn(shape).filter(({ kind }) => kinds.includes(kind));
  const joins: number[] = [];
  for (const { kind, inputs } of nodes)
    joins.push(
      (kind === "subquery" ? inputs.slice(0, 1) : inputs).reduce(
        (sum, { index }) => sum + (joins[index] as number),
        kind === "join" ? 1 : 0,
      ),
    );
  const pairs = of("join").flatMap(({ join }) => join?.keys ?? []);
  const joinTypes = new Map<string, string[]>();
  for (const { type, keys } of of("join").flatMap(({ join }) => join ?? []))
    for (const name of keys.flatMap(({ left, right }) => [...left.names, ...right.names]))
      append(joinTypes, name, type?.replace(/^(?:left|right)_outer$/, "outer").replace("cross", "inner") ?? "any");
  return {
    joinTypes,
    scans: of("scan"),
    keys: new Set(pairs.flatMap(({ left, right }) => [...left.names, ...right.names])),
    hasOuterJoin: of("join").some(({ join }) => !join?.type || `${join.type} ${join.writtenType}`.includes("outer")),
    filtered: new Set(of("select", "join").flatMap(({ marks }) => [...marks])),
    steps: new Set(of(...KEYED_STEPS).flatMap(({ kind, marks }) => [...marks].map((name) => `${kind} ${name}`))),
    sortedBy: new Set(of("sort").flatMap(({ marks }) => [...marks])),
    functions: new Set(
      of("aggregate").flatMap(({ hints }) => [...hints].flatMap((it) => KEPT_AGGREGATE.exec(it) ?? [])),
    ),
    read: new Set(of("scan").flatMap(({ marks }) => [...marks])),
    made: new Set(
      of("select")
        .filter(({ inputs }) => inputs[0]?.kind !== "aggregate")
        .flatMap(({ hints }) => [...hints].flatMap((hint) => (hint.startsWith(MADE) ? hint.slice(MADE.length) : []))),
    ),
    joins: joins[root.index] as number,
  };
});

/** A step's entry ends in its column's name. */
const columnIn = (entry: string): string => entry.slice(entry.lastIndexOf(" ") + 1);

const lacking = (names: ReadonlySet<string>, ...others: ReadonlySet<string>[]): string[] =>
  [...names].filter((name) => !others.some((other) => other.has(name)));

const countOf = ({ nodes }: Shape, wanted: NodeKind): number => nodes.filter(({ kind }) => kind === wanted).length;

/** Spark does not always find a cache where it is predicted to, and it prunes no column through one. */
const prunesAlike = (run: RunShape, code: CodeShape): boolean =>
  countOf(run, "cache") > 0 === countOf(code, "cache") > 0;

export const lacksCaches = (run: RunShape, code: CodeShape): boolean =>
  countOf(run, "cache") === 0 && countOf(code, "cache") > 0;

/** What the run's plan has that the code's lacks. */
function removed(run: RunShape, code: CodeShape): string[] {
  const [ran, written] = [contentsOf(run), contentsOf(code)];
  const names = [
    ...lacking(ran.keys, written.keys, written.filtered),
    ...lacking(ran.filtered, written.filtered, written.keys),
    ...lacking(ran.steps, written.steps),
    ...(written.sortedBy.size > 0 ? lacking(ran.sortedBy, written.sortedBy) : []),
    ...(prunesAlike(run, code) ? lacking(ran.made, code.names, written.read) : []),
  ];
  return [
    ...(ran.hasOuterJoin && !written.hasOuterJoin ? ["outer join"] : []),
    ...names.filter((entry) => !run.standIns?.has(columnIn(entry)) && !run.untraced.has(columnIn(entry))),
  ];
}

/** The columns that the run read, and that the code has no use for. */
function unread(run: RunShape, code: CodeShape): string[] {
  const [ran, written] = [contentsOf(run), contentsOf(code)];
  const isClosed = !code.isPartial && !written.scans.some(({ isOpen }) => isOpen);
  const namesAll = code.strays && !code.readsUnnamed;
  if (code.isOpenEnded || !prunesAlike(run, code) || !(isClosed || namesAll)) return [];
  return lacking(ran.read, written.read, code.strays ?? new Set());
}

/** What the code's plan has that the run's lacks, besides filters. */
function added(run: RunShape, code: CodeShape): string[] {
  const [ran, written] = [contentsOf(run), contentsOf(code)];
  const hasAllColumns = !run.isWide && prunesAlike(run, code);
  const partitions = new Set(ran.scans.flatMap(({ hints }) => [...hints]));
  const steps = lacking(written.steps, ran.steps);
  // Each key that the run leaves blank may be any one of the code's.
  const beyondBlanks = (kind: NodeKind, keys: readonly string[]): string[] =>
    keys.filter(isNamedIn(run, code)).slice(run.blankKeys.filter((each) => each === kind).length);
  return [
    ...(hasAllColumns ? lacking(written.read, ran.read, partitions) : []),
    ...(run.isWide ? [] : lacking(written.functions, ran.functions)),
    ...(ran.joins === written.joins ? [] : ["joins"]),
    ...widened(run, code),
    ...KEPT_STEPS.filter((kind) => countOf(code, kind) > 0 && countOf(run, kind) === 0),
    ...lacking(written.keys, ran.keys, ran.filtered).filter(isNamedIn(run, code)),
    ...KEYED_STEPS.flatMap((kind) =>
      beyondBlanks(
        kind,
        steps.filter((entry) => entry.startsWith(`${kind} `)),
      ),
    ),
    ...(ran.sortedBy.size > 0 ? beyondBlanks("sort", lacking(written.sortedBy, ran.sortedBy)) : []),
    // `show` turns each column into text under a name of its own.
    ...(!hasAllColumns || run.standIns || countOf(code, "limit") > 0 ? [] : lacking(written.made, run.names)),
  ];
}

/** The outer joins of the code that ran as another type. */
function widened(run: RunShape, code: CodeShape): string[] {
  const { joinTypes, scans } = contentsOf(run);
  // Whether a filter narrows a join depends on whose column it tests, and on a cache between the two.
  const isKnown = ({ table }: ShapeNode): boolean =>
    scans.some((ran) => ["same", "likely"].includes(compareTables(ran.table, table)));
  if (!prunesAlike(run, code) || code.strays?.size !== 0 || !contentsOf(code).scans.every(isKnown)) return [];
  return [...contentsOf(code).joinTypes].flatMap(([key, types]) =>
    types.filter((type) => type.endsWith("outer") && joinTypes.get(key)?.includes(type) === false),
  );
}

/** The tables that only one of the two reads. */
function otherTables(run: RunShape, code: CodeShape): Differences {
  const [ran, written] = [contentsOf(run).scans, contentsOf(code).scans];
  const mayBeOne = (a: ShapeNode, b: ShapeNode): boolean => compareTables(a.table, b.table) !== "other";
  const entry = ({ table }: ShapeNode): string => `table ${table?.name}`;
  return {
    removed: ran.filter((a) => !written.some((b) => mayBeOne(a, b))).map(entry),
    added: written.filter((b) => !ran.some((a) => mayBeOne(a, b))).map(entry),
  };
}

/** A plan may not show an aggregate's results, and may withhold any name but that of a table's column. */
const isNamedIn =
  (run: RunShape, code: CodeShape) =>
  (entry: string): boolean =>
    !code.untraced.has(columnIn(entry)) &&
    (!run.standIns ||
      contentsOf(code).scans.some(({ marks, hints }) => marks.has(columnIn(entry)) || hints.has(columnIn(entry))));

export interface Differences {
  /** What only the run's plan has. */
  readonly removed: readonly string[];
  /** What only the code's has. */
  readonly added: readonly string[];
}

/** A kind of step counts once, whatever its keys. */
export const countThings = (entries: readonly string[]): number =>
  new Set(entries.map((entry) => entry.split(" ")[0])).size;

/** What each has that the other lacks, as far as both are known. `isFill` says that the run's is only a part. */
export function differencesOf(run: RunShape, code: CodeShape, isFill: boolean): Differences {
  const [ran, written] = [contentsOf(run), contentsOf(code)];
  const isCodeWhole = !code.isPartial && !code.isOpenEnded;
  const isRunWhole = !run.isPartial && !isFill && countOf(code, "checkpoint") === 0;
  const strays = isRunWhole && !run.isWide && !code.isOpenEnded ? code.strays : undefined;
  const tables = isCodeWhole || (code.strays && !code.isOpenEnded) ? otherTables(run, code) : undefined;
  const onlyWritten = [
    ...((isRunWhole && tables?.added) || []),
    // A filter is the one thing that no operator above it can make Spark drop.
    ...(isRunWhole ? lacking(written.filtered, ran.filtered, ran.keys).filter(isNamedIn(run, code)) : []),
    ...(isRunWhole && isCodeWhole ? added(run, code) : []),
    ...(strays ? lacking(strays, run.names) : []),
  ];
  const onlyRan = [...(tables?.removed ?? []), ...(isCodeWhole ? removed(run, code) : []), ...unread(run, code)];
  return { removed: [...new Set(onlyRan)], added: [...new Set(onlyWritten)] };
}
