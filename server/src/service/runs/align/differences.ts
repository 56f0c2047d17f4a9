// Counts what only an edit explains. It compares sets of names and no positions, since Spark may move a filter or
// reorder joins in ways that JoinLens does not model.
import { memoize } from "@joinlens/engine/base";
import type { CodeShape } from "./code-shape";
import type { RunShape } from "./run-shape";
import { MADE, type NodeKind, type Shape, type ShapeNode } from "./shape";
import { compareTables } from "./table-names";

const KEYED_STEPS: readonly NodeKind[] = ["aggregate", "window", "repartition", "map-groups"];

interface Contents {
  readonly scans: readonly ShapeNode[];
  readonly keys: ReadonlySet<string>;
  readonly filtered: ReadonlySet<string>;
  readonly steps: ReadonlySet<string>;
  readonly read: ReadonlySet<string>;
  readonly made: ReadonlySet<string>;
  /** A join counts once for each of its readers, whether or not Spark reuses its rows. */
  readonly joins: number;
}

const contentsOf = memoize(({ nodes, root }: Shape): Contents => {
  const reached = new Set([root]);
  for (const node of reached) for (const input of node.inputs) reached.add(input);
  const of = (...kinds: NodeKind[]): ShapeNode[] => [...reached].filter(({ kind }) => kinds.includes(kind));
  const joins: number[] = [];
  for (const { kind, inputs } of nodes)
    joins.push(inputs.reduce((sum, { index }) => sum + (joins[index] as number), kind === "join" ? 1 : 0));
  const pairs = of("join").flatMap(({ join }) => join?.keys ?? []);
  return {
    scans: of("scan"),
    keys: new Set(pairs.flatMap(({ left, right }) => [...left.names, ...right.names])),
    filtered: new Set(of("select", "join").flatMap(({ marks }) => [...marks])),
    steps: new Set(of(...KEYED_STEPS).flatMap(({ kind, marks }) => [...marks].map((name) => `${kind} ${name}`))),
    read: new Set(of("scan").flatMap(({ marks }) => [...marks])),
    made: new Set(of("select").flatMap(({ hints }) => [...hints].filter((hint) => hint.startsWith(MADE)))),
    joins: joins[root.index] as number,
  };
});

const lacking = (names: ReadonlySet<string>, ...others: ReadonlySet<string>[]): string[] =>
  [...names].filter((name) => !others.some((other) => other.has(name)));

/** What the two have that the other lacks, as far as both are known. `isFill` says that the run's is only a part. */
export function differencesOf(run: RunShape, code: CodeShape, isFill: boolean): string[] {
  const [ran, written] = [contentsOf(run), contentsOf(code)];
  const isSame = (a: ShapeNode, b: ShapeNode): boolean => compareTables(a.table, b.table) !== "other";
  const hasCheckpoint = code.nodes.some(({ kind }) => kind === "checkpoint");
  const isCodeWhole = !code.isPartial && !code.isOpenEnded;
  const isRunWhole = !run.isPartial && !isFill && !hasCheckpoint;
  const found: string[][] = [];
  if (isCodeWhole)
    found.push(
      ran.scans.filter((a) => !written.scans.some((b) => isSame(a, b))).map(({ table }) => `table ${table?.name}`),
      lacking(ran.keys, written.keys, written.filtered),
      lacking(ran.filtered, written.filtered, written.keys),
      lacking(ran.steps, written.steps),
      lacking(ran.made, written.made),
      written.scans.some(({ isOpen }) => isOpen) ? [] : lacking(ran.read, written.read),
    );
  // A filter is the one thing that no operator above it can make Spark drop.
  if (isRunWhole) found.push(lacking(written.filtered, ran.filtered, ran.keys));
  if (isRunWhole && isCodeWhole) {
    const partitions = new Set(ran.scans.flatMap(({ hints }) => [...hints]));
    found.push(
      written.scans.filter((b) => !ran.scans.some((a) => isSame(a, b))).map(({ table }) => `table ${table?.name}`),
      lacking(written.keys, ran.keys, ran.filtered),
      lacking(written.steps, ran.steps),
      lacking(written.read, ran.read, partitions),
      // `show` turns each column into text under a name of its own.
      code.nodes.some(({ kind }) => kind === "limit") ? [] : lacking(written.made, ran.made),
      ran.joins === written.joins ? [] : ["joins"],
    );
  }
  return found.flat();
}
