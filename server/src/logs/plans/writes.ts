// Finds the target of a write. Its line also holds the write's options, with their passwords.
import type { RunColumn, RunTable } from "../../runs";
import type { Columns } from "./columns";
import { exprsIn, Fragment } from "./expressions";
import type { PrintedNode } from "./printed-node";
import { catalogTable, formatOf, pathTable } from "./table-names";

const QUOTED = "(?:`[^`]{1,255}`\\.){0,3}`[^`]{1,255}`";
const FIRST_ARGUMENT = new RegExp(`^(${QUOTED}),`);
const AFTER_MODE = new RegExp(`[\\])], (?:Append|Overwrite|ErrorIfExists|Ignore), (${QUOTED}), `, "g");
/** Older versions describe the table in full. */
const DESCRIBED = /(?:^\[|CatalogTable\(\s)(?:Catalog: \w+\s)?Database: ?(\w+)[,\s]\s?Table(?:Name)?: (\w+)/;
/** After the catalog's class and address. */
const V2_TABLE = /^(?:\[[^\]]{0,200}\], )?[\w.$]+(?:@[\da-f]+|\(\w+\)), ([^\s,]+),/;
const ICEBERG = /, Iceberg\w*Write\(table=([^\s,]+),/;
const DELTA_PATH = /^OutputSpec\(([^,]+),/;
/** A file write starts with its path, static partitions, a flag, its partition columns, its buckets and its format. */
const FILE_WRITE = /^([^,]*), (?:[[M].*?, )??(?:true|false), (?:\[(.*?)\], )?(?:\d+ buckets, .*?\], )?(\w+)/s;
const MAX_FILE_WRITE = 2000;

function fileTable(text: string): RunTable | undefined {
  const [, path = "", , word] = FILE_WRITE.exec(text.slice(0, MAX_FILE_WRITE)) ?? [];
  const folder = pathTable(path, formatOf(word));
  // The table follows the options, so the last match is no option's value.
  const table = catalogTable([...text.matchAll(AFTER_MODE)].at(-1)?.[1] ?? describedIn(text), formatOf(word));
  return table && folder && !folder.isInexact ? { ...table, location: folder.name } : (table ?? folder);
}

const describedIn = (text: string): string => DESCRIBED.exec(text)?.slice(1).join(".") ?? "";

export function writtenTable({ name, text }: PrintedNode): RunTable | undefined {
  if (name.base === "InsertIntoHadoopFsRelationCommand") return fileTable(text);
  if (name.base === "WriteIntoDeltaCommand") return pathTable(DELTA_PATH.exec(text)?.[1] ?? "", "delta");
  if (name.base.includes("Hive")) return catalogTable(FIRST_ARGUMENT.exec(text)?.[1] ?? describedIn(text), "hive");
  const named = (FIRST_ARGUMENT.exec(text) ?? (name.base.endsWith("TableAsSelect") ? V2_TABLE.exec(text) : null))?.[1];
  return named ? catalogTable(named, undefined) : catalogTable(ICEBERG.exec(text)?.[1] ?? "", "iceberg");
}

export function writtenPartitions({ name, text }: PrintedNode, columns: Columns): RunColumn[] {
  const list =
    name.base === "InsertIntoHadoopFsRelationCommand" ? FILE_WRITE.exec(text.slice(0, MAX_FILE_WRITE))?.[2] : "";
  return exprsIn(Fragment.of(list ?? "", columns)).flatMap((expr) => expr.columns);
}
