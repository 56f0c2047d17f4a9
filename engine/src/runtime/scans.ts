// The rows that a table's scan reads, and the tasks that read them.
import { type Dataset, filtered, type Rows, total } from "../cardinality";
import { type FileGroup, rowsIn, type Splits, seriesOf, type TableStats } from "../catalog";
import { type Expr, isDeterministic, referencesOf, type Scan, splitAt } from "../logical";
import { type ActionContext, parallelismOf } from "./context";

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

/** `condition` is that of the filter over the scan. Only its tests of partition columns spare the scan any rows. */
export function scanOf(scan: Scan, condition: Expr | undefined, { data, planning, settings }: ActionContext): ScanRead {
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
