// Which files make one log. Spark and Databricks both roll a long log into several.
import { groupBy } from "@joinlens/engine/base";
import type { StoredFile } from "./stored-files";

/** A file's place in a log, as its name tells it. */
interface Part {
  readonly log: string;
  readonly order: number;
  /** The history server has merged the files up to this one into it, without the jobs that had ended. */
  readonly isCompacted?: boolean;
}

const ROLLED = /^(.*\/)?events_(\d+)_([^./]+)[^/]*$/;
/** It is empty, and its name says whether the application has ended. */
const ROLLED_STATUS = /^(.*\/)?appstatus_([^./]+)[^/]*$/;
const DATABRICKS = /^(.*\/)?eventlog(?:-(\d{4}-\d\d-\d\d--\d\d-\d\d))?(?:\.gz)?$/;

/** What a browser or a file manager adds to the name of a second copy. */
const COPY = /(?: ?\(\d+\)| (?:- )?[Cc]opy(?: \(?\d+\)?)?)(?=(?:\.\w+)*$)/;

function partOf(saved: string): Part | undefined {
  const name = saved.replace(COPY, "");
  const [, folder = "", index, rolled] = ROLLED.exec(name) ?? [];
  if (index)
    return { log: `${folder}events_*_${rolled}`, order: Number(index), isCompacted: name.endsWith(".compact") };
  const [, statusFolder = "", application] = ROLLED_STATUS.exec(name) ?? [];
  if (application) return { log: `${statusFolder}events_*_${application}`, order: 0 };
  const [isDatabricks, cluster = "", hour] = DATABRICKS.exec(name) ?? [];
  return isDatabricks
    ? { log: `${cluster}eventlog*`, order: hour ? Number(hour.replace(/-/g, "")) : Infinity }
    : undefined;
}

/** What the files of one rolled log have in common. Any other file has none. */
export const rolledLogOf = (name: string): string | undefined => partOf(name)?.log;

export interface Layout {
  readonly name: string;
  /** In the order in which they were written. */
  readonly files: readonly StoredFile[];
  readonly notes: readonly string[];
}

export const MISSING_FILES = "Some of the log's rolled files are missing, so the figures are incomplete.";

function rolledLayout(
  parts: readonly (Part & { readonly file: StoredFile })[],
  name: string,
  named?: StoredFile,
): Layout {
  const written = parts.filter(({ order }) => order > 0);
  const compacted = Math.max(0, ...written.flatMap(({ order, isCompacted }) => (isCompacted ? order : [])));
  const current = written.filter(({ order, isCompacted }) => order > compacted || (isCompacted && order === compacted));
  // Unpacking a file leaves two forms of it, and a later download is longer.
  const once = groupBy(current, ({ order }) => String(order)).map(
    (forms) =>
      forms.find(({ file }) => file === named) ?? forms.reduce((a, b) => (b.file.bytes > a.file.bytes ? b : a)),
  );
  const inOrder = once.sort((a, b) => a.order - b.order);
  const hasGap = inOrder.some(({ file, order }, at) => ROLLED.test(file.name) && order !== (compacted || 1) + at);
  const notes = [
    ...(compacted ? ["The history server has compacted this log, and dropped the jobs that had ended by then."] : []),
    ...(hasGap ? [MISSING_FILES] : []),
  ];
  return { name, files: inOrder.map(({ file }) => file), notes };
}

export const isDatabricksName = (name: string): boolean => DATABRICKS.test(name.replace(COPY, ""));

/**
 * Each rolled log, and each other file by itself, or else only the log of the file that the user has `named`.
 * Databricks gives every cluster's files the same names, so `contexts` tells them apart.
 */
export function layoutsOf(
  files: readonly StoredFile[],
  contexts: ReadonlyMap<StoredFile, string | undefined>,
  named?: StoredFile,
): Layout[] {
  const byName = files.toSorted((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  const parts = byName.map((file) => ({ file, ...(partOf(file.name) ?? { log: file.name, order: 1 }) }));
  // A file that names no context, such as an empty one, goes with the files that were saved as it was.
  const copyOf = ({ name }: StoredFile): string => (isDatabricksName(name) && COPY.exec(name)?.[0]) || "";
  const savedWith = new Map(parts.flatMap(({ file, log }) => (contexts.get(file) ? [[log + copyOf(file), file]] : [])));
  const contextOf = (file: StoredFile, log: string): string =>
    contexts.get(file) ?? contexts.get(savedWith.get(log + copyOf(file)) ?? file) ?? copyOf(file);
  return groupBy(parts, ({ file, log }) => `${log} ${contextOf(file, log)}`)
    .filter((group) => !named || group.some(({ file }) => file === named))
    .map((group) => rolledLayout(group, group[0].log + contextOf(group[0].file, group[0].log), named));
}

/** YARN starts a failed application again, and the UI's download then holds a log for each attempt. */
export const applicationOf = ({ name }: Layout): string => /application_\d+_\d+(?=_\d+(\.|$))/.exec(name)?.[0] ?? name;

/** Databricks starts each file with the id of its cluster's Spark context. */
export const contextIn = (text: string): string | undefined =>
  /^[^\n]{0,500}"SparkContext Id": ?(-?\d+)/.exec(text)?.[1];

/** Databricks numbers its files in their first event, from 0. */
export function rolloverNumber(text: string): number | undefined {
  const [, number] = /^[^\n]{0,500}"Rollover Number": ?(\d+)/.exec(text) ?? [];
  return number === undefined ? undefined : Number(number);
}
