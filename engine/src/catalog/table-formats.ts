/** What a storage format means for a plan. */
export interface TableFormat {
  /** Chooses its `TableSource`. A `manifests` table lists its own files, as Delta does in its log. */
  readonly source: "files" | "manifests" | "jdbc";
  /** A scan skips the unread fields of a struct. */
  readonly prunesFields: boolean;
  /** Values are stored as text, and so take about as much room as in memory. */
  readonly isText: boolean;
  /** A file can be split at any line. Other files are split only between row groups. */
  readonly splitsAnywhere: boolean;
  /** Reading it twice in one query gives the same rows. */
  readonly repeatable: boolean;
  /** A `MERGE` into it first runs a join that finds the files to rewrite. */
  readonly mergeFindsFiles: boolean;
}

const UNKNOWN_FORMAT: TableFormat = {
  source: "files",
  prunesFields: false,
  isText: false,
  splitsAnywhere: false,
  repeatable: false,
  mergeFindsFiles: false,
};
const FILES: TableFormat = { ...UNKNOWN_FORMAT, repeatable: true };
const COLUMNAR: TableFormat = { ...FILES, prunesFields: true };
const LINES: TableFormat = { ...FILES, isText: true, splitsAnywhere: true };

const FORMATS = new Map<string, TableFormat>(
  Object.entries({
    parquet: COLUMNAR,
    orc: COLUMNAR,
    csv: LINES,
    json: LINES,
    text: LINES,
    xml: { ...FILES, isText: true },
    avro: FILES,
    binaryfile: FILES,
    excel: FILES,
    hive: FILES,
    delta: { ...COLUMNAR, source: "manifests", mergeFindsFiles: true },
    iceberg: { ...COLUMNAR, source: "manifests" },
    hudi: { ...FILES, source: "manifests" },
    jdbc: { ...UNKNOWN_FORMAT, source: "jdbc" },
  }),
);

/** The format of that name, in any letter case. With no name Spark reads Parquet. */
export const tableFormat = (name = "parquet"): TableFormat => FORMATS.get(name.toLowerCase()) ?? UNKNOWN_FORMAT;
