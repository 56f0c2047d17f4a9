// How the measuring cell reads a table: as the code does, but without its credentials.
import { hasHole } from "@joinlens/engine/base";
import type { Scan } from "@joinlens/engine/logical";
import { isKnown, typeText } from "@joinlens/engine/spark";
import type { TableToMeasure } from "./tables-to-measure";

/** The options that decide a file's rows and columns. Others may hold credentials, and stay out of the cell. */
const LAYOUT_OPTIONS = new Set(
  `header sep delimiter inferSchema multiLine quote escape comment encoding charset lineSep nullValue emptyValue nanValue
  dateFormat timestampFormat timestampNTZFormat timeZone locale mode columnNameOfCorruptRecord enforceSchema samplingRatio
  ignoreLeadingWhiteSpace ignoreTrailingWhiteSpace unescapedQuoteHandling charToEscapeQuoteEscaping maxColumns
  maxCharsPerColumn skipRows preferDate mergeSchema basePath recursiveFileLookup pathGlobFilter ignoreCorruptFiles
  ignoreMissingFiles compression wholetext primitivesAsString prefersDecimal dropFieldIfAllNull allowComments
  allowUnquotedFieldNames allowSingleQuotes allowNumericLeadingZeros allowBackslashEscapingAnyCharacter
  allowUnquotedControlChars datetimeRebaseMode int96RebaseMode rowTag attributePrefix valueTag dataAddress sheetName`
    .toLowerCase()
    .split(/\s+/),
);

/** The options by which connectors are told their table. */
const NAMING_OPTIONS = new Set(["table", "dbtable", "collection", "es.resource"]);

/** A file of a listing stands for all of them. */
const withGlobs = (name: string): string => name.replace(/\$\{(\*\*?)\}/g, "$1");

/** The config's key may spell out what the code leaves open. */
function nameOf({ reader, table }: Scan): string {
  const written = withGlobs(reader?.name ?? table);
  return hasHole(written) ? withGlobs(table) : written;
}

/** Its key in the config. */
export const keyOf = ({ scan }: TableToMeasure): string => withGlobs(scan.table);

/** Whether the cell can tell where to read it. */
export const isSpeltOut = ({ scan }: TableToMeasure): boolean => !hasHole(nameOf(scan));

const backticked = (name: string): string => (/^[a-z_]\w*$/i.test(name) ? name : `\`${name.replaceAll("`", "``")}\``);

export type TableRead = Readonly<Record<string, string | Readonly<Record<string, string>> | undefined>>;

/** Hadoop's globs have no `**`, so the folder before it is searched. */
function searchOf(path: string): { path: string; options: [string, string][] } {
  const [, folder, below = ""] = /^(.*?)\/\*\*(.*)$/s.exec(path) ?? [];
  if (folder === undefined) return { path, options: [] };
  const file = `*${below}`.split("/").at(-1) || "*";
  return {
    path: folder,
    options: [
      ["recursivefilelookup", "true"],
      ["pathglobfilter", file],
    ],
  };
}

export function tableRead({ scan, parts }: TableToMeasure): TableRead {
  const { name: written, options = {}, schema, format = "jdbc", hadCredentials } = scan.reader ?? {};
  const name = nameOf(scan);
  if (scan.access === "jdbc") {
    const option = Object.keys(options).find((key) => NAMING_OPTIONS.has(key));
    return format === "jdbc" || !option ? { dbtable: name } : { dbtable: name, format, options: { [option]: name } };
  }
  if (scan.access === "catalog" && !name.includes("/"))
    return { table: (parts && name === written ? parts : name.split(".")).map(backticked).join(".") };
  const search = searchOf(name);
  const layout = Object.entries(options).filter(
    ([option, value]) => LAYOUT_OPTIONS.has(option.toLowerCase()) && !hasHole(value),
  );
  return {
    path: search.path,
    credentials: hadCredentials ? "left out" : undefined,
    format: scan.format === "glueparquet" ? "parquet" : scan.format,
    options: layout.length + search.options.length > 0 ? Object.fromEntries([...search.options, ...layout]) : undefined,
    schema: schema?.every(({ type }) => isKnown(type))
      ? schema.map((field) => `${backticked(field.name)} ${typeText(field.type)}`).join(", ")
      : undefined,
  };
}
