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

function partOf(name: string): Part | undefined {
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

function rolledLayout(name: string, parts: readonly (Part & { readonly file: StoredFile })[]): Layout {
  const written = parts.filter(({ order }) => order > 0);
  const compacted = Math.max(0, ...written.flatMap(({ order, isCompacted }) => (isCompacted ? order : [])));
  const current = written.filter(({ order, isCompacted }) => order > compacted || (isCompacted && order === compacted));
  // Unpacking a file may have left both of its forms.
  const once = groupBy(current, ({ order }) => String(order)).map(([first]) => first);
  const inOrder = once.sort((a, b) => a.order - b.order);
  const hasGap = inOrder.some(({ file, order }, at) => ROLLED.test(file.name) && order !== (compacted || 1) + at);
  const notes = [
    ...(compacted ? ["The history server has compacted this log, and dropped the jobs that had ended by then."] : []),
    ...(hasGap ? [MISSING_FILES] : []),
  ];
  return { name, files: inOrder.map(({ file }) => file), notes };
}

/** Each rolled log, and each other file by itself. */
export function layoutsOf(files: readonly StoredFile[]): Layout[] {
  const byName = files.toSorted((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  const parts = byName.map((file) => ({ file, ...(partOf(file.name) ?? { log: file.name, order: 1 }) }));
  return groupBy(parts, ({ log }) => log).map((group) => rolledLayout(group[0].log, group));
}

/** YARN starts a failed application again, and the UI's download then holds a log for each attempt. */
export const applicationOf = ({ name }: Layout): string => /application_\d+_\d+(?=_\d+(\.|$))/.exec(name)?.[0] ?? name;

/** Databricks numbers its files in their first event, from 0. */
export function rolloverNumber(text: string): number | undefined {
  const [, number] = /^[^\n]{0,500}"Rollover Number": ?(\d+)/.exec(text) ?? [];
  return number === undefined ? undefined : Number(number);
}
