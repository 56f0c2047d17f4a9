// The rows that a table's scan reads, and the tasks that read them.
import { type Dataset, exact, filtered, type Rows, total } from "../cardinality";
import { type FileGroup, type ObservedRead, rowsIn, type Splits, seriesOf, type TableStats } from "../catalog";
import { type Expr, isDeterministic, referencesOf, rowSourceOf, type Scan, splitAt } from "../logical";
import type { Planning } from "../optimizer";
import { type ActionContext, parallelismOf } from "./context";
import { largestOf } from "./loads";

export interface ScanRead extends Splits {
  readonly rows: Rows;
}

/** The files that are left of each partition, where a histogram counts them. `share` is that of the rows that are left. */
function filesLeft(table: TableStats | undefined, scan: Scan, left: Dataset, share: number): FileGroup[] | undefined {
  const histogram = table?.histograms?.find(({ buckets }) => buckets.every(({ files }) => files));
  const series = table && histogram && seriesOf(table, histogram);
  if (!series || !table.rows || !table.files) return undefined;
  const fine = scan.columns.map(({ id }) => left.groups.get(id)?.fine).find((it) => it?.series === series);
  // A column that nothing reads has no group, and all its partitions are left.
  const isRead = scan.columns.some(({ id, name }) => histogram.columns.includes(name) && left.groups.has(id));
  const points = fine?.points ?? (isRead ? [] : series.points);
  // Filters on other partition columns thin all of these alike.
  const thinned = (share * table.rows) / rowsIn(points);
  // The histogram's figures count only in proportion.
  const scale = (table.files * rowsIn(series.points)) / table.rows / total(histogram.buckets, ({ files = 0 }) => files);
  return points.map(({ rows, files = 0 }) => ({
    files: files * scale * thinned,
    share: (rows * thinned) / (table.rows as number),
  }));
}

/** What the run's scan read. Of several reads of one scan, it is the one that shares most tests with `condition`. */
function observedRead(scan: Scan, condition: Expr | undefined, { observed }: Planning): ObservedRead | undefined {
  const reads = observed?.reads.filter(({ origin }) => origin === scan.origin) ?? [];
  if (reads.length < 2 || !condition) return reads[0];
  const { tests } = rowSourceOf({ kind: "filter", child: scan, condition, origin: scan.origin });
  return largestOf(reads, (read) => total(read.tests, (key) => (tests.has(key) ? 1 : -1)));
}

/** As many tasks as the rows allow are like the largest, and the others share what is left. */
const fullestOf = ({ rows, largestRows }: ObservedRead): Splits["full"] =>
  largestRows > 0 ? { tasks: Math.floor(rows / largestRows), share: largestRows / rows } : undefined;

/** `condition` is that of the filter over the scan. Only its tests of partition columns spare the scan any rows. */
export function scanOf(scan: Scan, condition: Expr | undefined, { data, planning, settings }: ActionContext): ScanRead {
  const seen = observedRead(scan, condition, planning);
  if (seen) return { rows: exact(seen.rows), tasks: seen.tasks, full: fullestOf(seen) };
  const source = planning.catalog.source(scan, settings);
  const whole = data.of(scan);
  const columns = condition ? source.partitionColumns() : [];
  const prunes = (test: Expr): boolean =>
    isDeterministic(test) && referencesOf(test).every(({ id }) => columns.some((column) => column.id === id));
  const tests = condition && columns.length > 0 ? splitAt("and", condition).filter(prunes) : [];
  const left = filtered(whole, tests, scan.origin);
  const { rows } = left;
  const share = rows.known && whole.rows.known && whole.rows.likely > 0 ? rows.likely / whole.rows.likely : 1;
  const files = filesLeft(planning.catalog.stats(scan.table), scan, left, share);
  return { rows, ...source.splits(parallelismOf(settings), share, files) };
}
