// The rows of each partition, in few lines. `measure.py` does the same on the cluster, by the same rules.
import { groupBy } from "@joinlens/engine/base";
import { axisOf, rowsIn } from "@joinlens/engine/catalog";
import { castScalar, parseDataType, STRING } from "@joinlens/engine/spark";
import type { MeasuredColumn, MeasuredHistogram } from "../measurement";

/** So few partitions each get a line, and so do the latest of more. */
const ALL_PARTITIONS = 31;
const LATEST_PARTITIONS = 14;
const MAX_LINES = 40;
const MAX_SPIKES = 4;
/** The rows from any partition on are within this share, as far as the lines allow. */
const HISTOGRAM_ERROR = 0.02;
const NOTED_ERROR = 0.1;
const MAX_HOT_VALUES = 25;
const DATE_PARTS = [
  /^(y|yr|yyyy|.*year)$/i,
  /^(m|mm|mon|.*month)$/i,
  /^(d|dd|.*day|.*day_?of_?month)$/i,
  /^(h|hh|hr|.*hour)$/i,
];

export interface PartitionFile {
  readonly partition: ReadonlyMap<string, string | null>;
  readonly rows: number;
}

interface Partition {
  readonly text: string;
  readonly position: number;
  readonly rows: number;
  readonly files: number;
}

/**
 * Where the runs start, and their error. A run spreads its rows evenly, so it is cut where that is furthest from the
 * truth for a filter that keeps all from there on.
 */
function cutsOf(partitions: readonly Partition[]): { cuts: number[]; error: number } {
  const { length } = partitions;
  const from = (first: number): number[] => Array.from({ length: length + 1 - first }, (_, at) => first + at);
  if (length <= ALL_PARTITIONS) return { cuts: from(0), error: 0 };
  const sums = [0];
  for (const { rows } of partitions) sums.push((sums.at(-1) as number) + rows);
  const below = (at: number): number => sums[at] as number;
  const position = (at: number): number => (partitions[at] as Partition).position;
  const total = below(length);
  const cuts = [0, ...from(length - LATEST_PARTITIONS)];
  const runs = (): [number, number][] => cuts.slice(1).map((stop, at) => [cuts[at] as number, stop]);
  const worstCut = (): { error: number; at: number } => {
    let worst = { error: 0, at: 0 };
    for (const [first, stop] of runs()) {
      const slope = (below(stop) - below(first)) / (position(stop - 1) + 1 - position(first));
      for (let at = first + 1; at < stop; at++) {
        const offAt = (edge: number): number => Math.abs(below(first) + slope * (edge - position(first)) - below(at));
        const off = Math.max(offAt(position(at - 1) + 1), offAt(position(at)));
        const error = off / Math.min(total - below(at) + total / 500, below(at) + total / 50);
        if (error >= worst.error) worst = { error, at };
      }
    }
    return worst;
  };
  let worst = worstCut();
  for (; worst.error > HISTOGRAM_ERROR && cuts.length <= MAX_LINES - 2 * MAX_SPIKES; worst = worstCut()) {
    cuts.push(worst.at);
    cuts.sort((a, b) => a - b);
  }
  const spikes = runs()
    .flatMap(([first, stop]) =>
      partitions
        .slice(first, stop)
        .flatMap(({ rows }, at) =>
          rows >= (2 * (below(stop) - below(first))) / (stop - first) ? { rows, at: first + at } : [],
        ),
    )
    .sort((a, b) => a.rows - b.rows)
    .slice(-MAX_SPIKES);
  const all = new Set([...cuts, ...spikes.flatMap(({ at }) => [at, at + 1])]);
  return { cuts: [...all].sort((a, b) => a - b), error: worst.error };
}

/** The files by their values in these columns. Those with a NULL or with no rows are left out. */
function byValue(files: readonly PartitionFile[], names: readonly string[]) {
  const valuesOf = ({ partition }: PartitionFile) => names.map((name) => partition.get(name) ?? null);
  const present = files.filter((file) => file.rows > 0 && !valuesOf(file).includes(null));
  return groupBy(present, (file) => valuesOf(file).join("/")).map((same) => ({
    texts: valuesOf(same[0]) as string[],
    rows: rowsIn(same),
    files: same.length,
  }));
}

function histogramOf(files: readonly PartitionFile[], columns: readonly MeasuredColumn[]): MeasuredHistogram {
  const names = columns.map(({ name }) => name);
  const typed = columns.map(({ name, type = "" }) => ({ name, type: parseDataType(type) ?? STRING }));
  const groups = byValue(files, names);
  // A folder may spell the number 6 as 06.
  const values = groups.map(({ texts }) => {
    const own = texts.map((text, at) => castScalar(text, STRING, typed[at]?.type ?? STRING) ?? null);
    return own.length > 1 ? own.join("/") : (own[0] ?? null);
  });
  const positions = groups.length > 0 ? axisOf(typed, values)?.positions : undefined;
  if (!positions) return { columns: names, buckets: [] };
  const partitions = groups
    .map((group, at) => ({ ...group, text: String(values[at]), position: positions[at] as number }))
    .sort((a, b) => a.position - b.position);
  const { cuts, error } = cutsOf(partitions);
  const buckets = cuts.slice(1).map((stop, at) => {
    const run = partitions.slice(cuts[at], stop);
    const [from = "", to = ""] = [run[0]?.text, run.at(-1)?.text];
    return { from, to, distinct: run.length, rows: rowsIn(run), files: run.reduce((sum, each) => sum + each.files, 0) };
  });
  return { columns: names, buckets, error: error > NOTED_ERROR ? error : undefined };
}

/** One for each partition column, or for those that spell a date together. A column that has no order gets no buckets. */
export function partitionHistograms(
  files: readonly PartitionFile[],
  columns: readonly MeasuredColumn[],
): MeasuredHistogram[] {
  const parts = DATE_PARTS.map((part) => columns.find(({ name }) => part.test(name)));
  const dated = parts.slice(0, [...parts, undefined].indexOf(undefined)) as MeasuredColumn[];
  const date = dated
    .map((_, at) => dated.slice(0, at + 1))
    .slice(1)
    .map((some) => histogramOf(files, some))
    .findLast(({ buckets }) => buckets.length > 0);
  const others = columns.filter(({ name }) => !date?.columns.includes(name));
  return [...(date ? [date] : []), ...others.map((column) => histogramOf(files, [column]))];
}

/** The largest partitions of a column that has no order. */
export function largestPartitions(files: readonly PartitionFile[], name: string): MeasuredColumn["hot"] {
  const all = rowsIn(files);
  return byValue(files, [name])
    .sort((a, b) => b.rows - a.rows)
    .slice(0, MAX_HOT_VALUES)
    .map(({ texts: [value], rows }) => ({ value, share: rows / all }));
}
