// Works out the statistics of a written table, by simulating the query that fills it.
import { coerce } from "../analyzer";
import { type Assumption, assumed, code, equalData, lineOf, type Missing, memoize, phrase } from "../base";
import {
  type Dataset,
  gathered,
  isLowerBound,
  type KnownEstimate,
  mapped,
  missingOf,
  RealData,
  unknown,
} from "../cardinality";
import { FULL, type Width } from "../cardinality/column-widths";
import {
  type DerivedColumn,
  type DerivedData,
  type DerivedTable,
  derivedDataOf,
  sourcesOf,
} from "../cardinality/derived-data";
import { type Catalog, columnStats, type TableStats, tableFormat } from "../catalog";
import {
  type Attribute,
  newAttribute,
  operatorsOf,
  outputOf,
  type Plan,
  type Scan,
  type TableDefinition,
  type TableVersion,
  type WrittenQuery,
} from "../logical";
import { plannerBytes } from "../optimizer";
import { type Simulation, simulate } from "../runtime";
import { isKnown } from "../spark";
import { Lineage, type TableColumn } from "./column-lineage";
import { columnStatsOf } from "./column-stats";
import { fileCount, storedBytes } from "./stored-size";

/** The size of files is within this factor of its estimate, for a known number of rows. */
const SIZE_ERROR = 1.5;
/** Spark multiplies the sizes of a join's sides. Past this factor, the product decides nothing more. */
const MAX_SIZE_FACTOR = 1e12;
/** A column that is computed from more is not traced to them all. */
const MAX_COLUMN_SOURCES = 8;

const MAX_RECORDS = "spark.sql.files.maxRecordsPerFile";

const queriesOf = ({ queries }: TableVersion): readonly WrittenQuery[] => (queries === "unknown" ? [] : queries);

/** One plan that gives all the rows of a derivable table, under the table's own names and types. */
export const queryOf = memoize((version: TableVersion): Plan => {
  const { definition, origin } = version;
  const fields = definition?.columns ?? [];
  const branches = queriesOf(version).map(({ plan, values }): Plan => {
    const columns = fields.map(({ name, type }, at) => {
      const expr = coerce(values[at] as Attribute, type);
      return { attribute: newAttribute(name, isKnown(type) ? type : expr.type), expr };
    });
    return { kind: "project", child: plan, columns, origin };
  });
  const [first, second] = branches as [Plan, ...Plan[]];
  const columns = outputOf(first).map(({ name, type }) => newAttribute(name, type));
  return second ? { kind: "union", children: branches, columns, origin } : first;
});

function provenanceOf({ name, origin, isView, definition, queries }: TableVersion): Assumption {
  const [table, line] = [code(name), lineOf(origin)];
  if (isView) return assumed("guess", phrase`${table} is the view on ${line}, and is computed apart from its readers`);
  const writer = queries.length > 1 ? phrase`the ${queries.length} writes up to ${line} leave` : phrase`${line} writes`;
  const names = definition?.namesAssumed ? ", under the names of that query's columns" : "";
  return assumed("guess", phrase`${table} holds what ${writer}${names}`);
}

/** What can be told of a table without its rows. */
function layoutOf(
  { name, isView }: TableVersion,
  { format, layout }: TableDefinition,
  columns: readonly Attribute[],
): TableStats {
  const partitionedBy = layout?.partitionBy.flatMap((by) => (by.transform ? [] : (by.name ?? []))) ?? [];
  const { columns: keys = [], count } = layout?.bucketBy ?? {};
  const bucketed = keys.flatMap((key) => key.name ?? []);
  const hasBuckets = count && bucketed.length === keys.length && tableFormat(format).source === "files";
  return {
    key: name,
    format,
    // Nothing has analysed a table that has just been written.
    analyzed: partitionedBy.length > 0 && !isView ? false : undefined,
    partitionedBy: partitionedBy.length > 0 ? partitionedBy : undefined,
    bucketedBy: hasBuckets ? { columns: bucketed, buckets: count } : undefined,
    columns: columns.flatMap(({ name, type }) => (type.kind === "rest" ? [] : { name, type })),
  };
}

const keyOf = ({ name, type }: Attribute): string | undefined =>
  type.kind === "rest" ? undefined : name.toLowerCase();

/** The sources that have no statistics at all. With any of them, there is nothing to simulate. */
const unlistedAmong = (scans: readonly Scan[], catalog: Catalog): readonly Missing[] =>
  gathered(
    ...[...new Map(scans.map((scan) => [scan.table, scan])).values()].map(({ table, origin }): readonly Missing[] => {
      const stats = catalog.stats(table);
      const rows = derivedDataOf(stats)?.rows;
      return stats ? (rows ? missingOf(rows) : []) : [{ kind: "statistic", table, field: "table", origin }];
    }),
  );

const withoutRepeats = (missing: readonly Missing[]): Missing[] => [
  ...new Map(missing.map((each) => [JSON.stringify({ ...each, origin: 0 }), each])).values(),
];

/** One derivation under way. */
class Derivation {
  private readonly plan: Plan;
  private readonly scans: readonly Scan[];
  private readonly lineage = new Lineage();
  private readonly layout: TableStats;
  private readonly provenance: Assumption;

  constructor(
    private readonly version: TableVersion,
    private readonly definition: TableDefinition,
    private readonly catalog: Catalog,
  ) {
    this.plan = queryOf(version);
    const operators = operatorsOf(this.plan);
    for (const operator of operators) this.lineage.add(operator);
    this.scans = operators.filter((operator) => operator.kind === "scan");
    this.layout = layoutOf(version, definition, outputOf(this.plan));
    this.provenance = provenanceOf(version);
  }

  table(): DerivedTable | undefined {
    const unlisted = unlistedAmong(this.scans, this.catalog);
    if (unlisted.length > 0) return this.waitingOn(unlisted);
    const { origin } = this.version;
    const { settings = [] } = queriesOf(this.version).at(-1) ?? {};
    const root = { plan: this.plan, action: "write", writer: this.definition.layout, settings, origin } as const;
    const simulation = simulate(root, this.catalog);
    const { optimized } = simulation;
    // A step that reads every column has them all worked out.
    const reader: Plan = { kind: "distinct", child: optimized, keys: outputOf(optimized), origin };
    const real = new RealData(operatorsOf(reader), this.catalog);
    const { rows } = real.of(optimized);
    // A query that gives no rows only makes the table, for something else to fill.
    if (rows.known) return rows.high > 0 ? this.predicted(simulation, real, rows) : undefined;
    const canBeStated = rows.missing.length > 0 && rows.missing.every(({ kind }) => kind === "statistic");
    return canBeStated ? this.waitingOn(rows.missing) : undefined;
  }

  private common(): Pick<DerivedData, "provenance" | "sources"> {
    const sources = this.scans.flatMap(({ table }) => derivedDataOf(this.catalog.stats(table))?.sources ?? table);
    return { provenance: this.provenance, sources: [...new Set(sources)].sort() };
  }

  private sourcesOf(column: Attribute): DerivedColumn["sources"] {
    const own = this.lineage.isTold(column) ? this.lineage.of(column) : [];
    const sources = own.flatMap(({ scan, name }) => sourcesOf({ table: scan.table, column: name }, this.catalog));
    return [...new Map(sources.map((it) => [`${it.table} ${it.column}`, it])).values()].slice(0, MAX_COLUMN_SOURCES);
  }

  private waitingOn(lacking: readonly Missing[]): DerivedTable {
    const missing = withoutRepeats(lacking);
    const width = { extra: unknown(missing), compressed: 0 };
    const columns = outputOf(this.plan).map((column) => ({ name: keyOf(column), sources: [], width }));
    const derivation = { ...this.common(), size: { missing }, rows: unknown(missing), uniqueKeys: [], columns };
    return { ...this.layout, derivation };
  }

  /** The source column that one holds unchanged, with each of its rows as likely to be kept as another. */
  private untouched(column: Attribute): TableColumn | undefined {
    const [source, another] = this.lineage.of(column);
    return source && !another && this.lineage.isStored(column) && !this.lineage.isTested(source) ? source : undefined;
  }

  /** The rows along a column, as of each partition, stay in proportion unless the query picks or groups by it. */
  private histograms(): TableStats["histograms"] {
    const untouched = outputOf(this.plan).map((column) => ({ name: column.name, source: this.untouched(column) }));
    const scans = this.lineage.mergesRows ? [] : this.scans;
    const kept = scans.flatMap((scan) =>
      (this.catalog.stats(scan.table)?.histograms ?? []).flatMap((histogram) => {
        const columns = histogram.columns.flatMap(
          (name) =>
            untouched.find(({ source }) => source?.scan === scan && source.name?.toLowerCase() === name.toLowerCase())
              ?.name ?? [],
        );
        return columns.length === histogram.columns.length ? { ...histogram, columns } : [];
      }),
    );
    return kept.length > 0 ? kept : undefined;
  }

  private column(column: Attribute, optimized: Attribute, real: RealData, data: Dataset) {
    const { extra, compressed } = real.widths.of(optimized);
    const { filled, varied } = data.thinning.get(optimized.id) ?? FULL;
    const width: Width = {
      extra: extra.known ? mapped(extra, (bytes) => bytes * filled) : extra,
      compressed: compressed * varied,
    };
    const hasValues = !/^(rest|array|map|struct|variant)$/.test(column.type.kind);
    const { stats, values } = hasValues
      ? columnStatsOf(data, optimized, this.version.origin)
      : { stats: {}, values: undefined };
    const source = this.untouched(column);
    // Text has no interval, though it may hold dates.
    const { min, max } = (source?.name && columnStats(this.catalog.stats(source.scan.table), source.name)) || {};
    const derived: DerivedColumn = { name: keyOf(column), sources: this.sourcesOf(column), width, values };
    return { stats: { name: column.name, type: column.type, min, max, ...stats }, width, derived };
  }

  private predicted(simulation: Simulation, real: RealData, estimate: KnownEstimate): DerivedTable {
    const { catalog, scans, version } = this;
    const data = real.of(simulation.optimized);
    const optimized = outputOf(simulation.optimized);
    const columns = outputOf(this.plan).map((column, at) =>
      this.column(column, optimized[at] as Attribute, real, data),
    );
    const names = new Map(optimized.map(({ id }, at) => [id, columns[at]?.derived.name]));
    const uniqueKeys = data.uniqueKeys.flatMap((key) => {
      const own = key.columns.flatMap((id) => names.get(id) ?? []);
      return own.length === key.columns.length ? [own] : [];
    });

    const read = scans.flatMap(({ table }) => catalog.stats(table) ?? []);
    const date = read.flatMap(({ measured }) => measured?.date ?? []).sort()[0];
    const sized: TableStats = {
      ...this.layout,
      rows: Math.round(estimate.likely),
      columns: columns.flatMap(({ stats, derived }) => (derived.name === undefined ? [] : stats)),
      histograms: this.histograms(),
      measured: date === undefined ? undefined : { date },
    };
    const files = version.isView ? undefined : fileCount(sized, simulation, catalog, this.rowsPerFile());
    const unmeasured = withoutRepeats(columns.flatMap(({ width }) => missingOf(width.extra)));
    const bytes = unmeasured.length > 0 ? undefined : storedBytes({ ...sized, files }, columns, scans, catalog);

    // Each table names only its own writer, or a long chain would bury all other assumptions.
    const upstream = read.map((table) => derivedDataOf(table)?.provenance);
    const ofCode = [version.assumption ?? [], ...queriesOf(version).flatMap(({ assumptions }) => assumptions)];
    const assumptions = gathered(
      estimate.assumptions.filter((one) => !upstream.some((other) => equalData(one, other))),
      ofCode.filter((text) => text.length > 0).map((text) => assumed("guess", text)),
    );
    const derivation: DerivedData = {
      ...this.common(),
      size: bytes === undefined ? { missing: unmeasured } : this.plannerSize(simulation, estimate, bytes),
      rows: { ...estimate, assumptions },
      uniqueKeys,
      columns: columns.map(({ derived }) => derived),
    };
    return { ...sized, files, bytes, derivation };
  }

  private rowsPerFile(): number | undefined {
    const { rowsPerFile, settings = [] } = queriesOf(this.version).at(-1) ?? {};
    const setting =
      settings.findLast(({ key }) => key === MAX_RECORDS)?.value ?? this.catalog.initialSetting(MAX_RECORDS);
    const most = rowsPerFile ?? Number(setting);
    return most > 0 ? most : undefined;
  }

  private plannerSize({ optimized, settings }: Simulation, rows: KnownEstimate, bytes: bigint): DerivedData["size"] {
    const table = code(this.version.name);
    const believed = this.version.isView ? plannerBytes(optimized, { catalog: this.catalog, settings }) : undefined;
    if (believed?.likely !== undefined) {
      const factor = (size = believed.likely): number => Math.min(MAX_SIZE_FACTOR, Number(size) / Number(bytes));
      const assumption = assumed("size", phrase`Spark sizes the view ${table} as it does its query alone`);
      return { low: factor(believed.low) / SIZE_ERROR, likely: factor(), high: factor(believed.high), assumption };
    }
    const share = (amount: number): number => Math.min(MAX_SIZE_FACTOR, Math.max(1, amount) / Math.max(1, rows.likely));
    const assumption = assumed(
      "size",
      phrase`the files of ${table} are as large as estimated from its writer, as it is not measured`,
    );
    const [low, high] = [share(rows.low) / SIZE_ERROR, share(rows.high) * SIZE_ERROR];
    return { low, likely: 1, high, isLowerBound: isLowerBound(rows) || undefined, assumption };
  }
}

/**
 * The statistics of a derivable table, or what they wait on among its sources. It gives nothing where no statistic of
 * theirs would tell its rows.
 */
export const deriveTable = (version: TableVersion, catalog: Catalog): DerivedTable | undefined =>
  version.definition && new Derivation(version, version.definition, catalog).table();
