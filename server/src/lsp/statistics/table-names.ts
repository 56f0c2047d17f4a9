import { formatBytes, formatRows } from "@joinlens/engine/base";
import { derivationOf, type TableStats } from "@joinlens/engine/catalog";
import { CompletionItemKind } from "vscode-languageserver";
import type { Span } from "../../documents/mapped-text";
import { markdownCode, markdownWords, phraseLine, visible } from "../../present";
import type { FileReport } from "../../service/report";
import { scansOf } from "../../service/scans";
import type { Sites } from "../../sites/sites";
import type { Feature } from "../feature";
import { markdownHover, rangeOf, touches, wholeLines } from "../spans";

/** A string's contents, or the table of a `joinlens:` comment. */
const NAMES = /(?<=["'])[^"']+(?=["'])|(?<=joinlens:\s*[\w.]+\s*=\s*)[^\s{]\S*/g;

/** The table that is read at the cursor, or whose name is under it. */
function tableAt(cursor: Span, { analysis }: FileReport): { key: string; span: Span } | undefined {
  const { unit, start, end } = wholeLines(cursor);
  const names = [...unit.text.slice(start, end).matchAll(NAMES)].map(({ 0: text, index }) => ({
    text,
    span: { unit, start: start + index, end: start + index + text.length },
  }));
  const name = names.find(({ span }) => touches(span, cursor));
  for (const { table: key, reader, origin } of scansOf(analysis)) {
    const span = name && name.text === reader?.name ? name.span : analysis?.sites.get(origin).span;
    if (span && touches(span, cursor)) return { key, span };
  }
  return undefined;
}

function whenMeasured({ measured, fromRun }: TableStats): string | undefined {
  if (!measured) return fromRun?.date && `from a run on ${fromRun.date}`;
  const share = measured.sample?.toLocaleString("en-US", { style: "percent", maximumSignificantDigits: 2 });
  const parts = [measured.date && `on ${markdownWords(visible(measured.date))}`, share && `from a ${share} sample`];
  return parts.some(Boolean) ? `measured ${parts.filter(Boolean).join(" ")}` : undefined;
}

const nameOf = (table: TableStats): string => markdownCode(visible(table.key));

function tableSummary(table: TableStats, sites: Sites, { unit }: Span): string {
  const { rows, bytes, atLeast } = table;
  const provenance = derivationOf(table)?.provenance;
  const about = provenance ? "about " : "";
  const facts = [
    rows === undefined ? atLeast?.rows && `at least ${formatRows(atLeast.rows)}` : about + formatRows(rows),
    bytes === undefined ? atLeast?.bytes && `at least ${formatBytes(atLeast.bytes)}` : about + formatBytes(bytes),
    !provenance && whenMeasured(table),
  ];
  const assumed = provenance
    ? ` It is assumed that ${markdownWords(phraseLine(provenance, sites, unit).replaceAll("`", ""))}.`
    : "";
  return `${nameOf(table)}: ${facts.filter(Boolean).join(", ") || (provenance ? "its size is not known" : "no size is stated")}.${assumed}`;
}

function datesOf(tables: readonly TableStats[]): string {
  const byDate = new Map<string, string[]>();
  for (const table of tables) {
    const when = !derivationOf(table) && whenMeasured(table);
    if (when) byDate.set(when, [...(byDate.get(when) ?? []), nameOf(table)]);
  }
  return [...byDate].map(([when, names]) => `${names.join(", ")}: ${when}.`).join(" ");
}

/** Links a table's name in the code to its entry in the config, by go-to-definition, a hover and completion. */
export const tableNames: Feature = {
  definition({ span, report, workspace }) {
    const key = report && tableAt(span, report)?.key;
    const entry = key === undefined ? undefined : report?.config?.tableSpans.get(key);
    return entry ? [workspace.locationOf(entry)] : [];
  },

  hover({ span, report }) {
    const join = report?.joins.find((each) => touches(each.span, span));
    if (join) {
      const [{ prediction, analysis }] = join.plans;
      const keys = new Set([...prediction.left.tables, ...prediction.right.tables]);
      const dates = datesOf([...keys].flatMap((key) => analysis.catalog.stats(key) ?? []));
      return dates ? markdownHover(dates, join.span) : undefined;
    }
    const found = report && tableAt(span, report);
    const analysis = report?.analysis;
    const table = found && analysis?.catalog.stats(found.key);
    return found && analysis && table && markdownHover(tableSummary(table, analysis.sites, found.span), found.span);
  },

  completion({ span: cursor, workspace }) {
    const before = cursor.unit.text.slice(wholeLines(cursor).start, cursor.start);
    const typed = /(?:#|--|\/\*)\s*joinlens:\s*[\w.]+\s*=\s*([^\s{]*)$/.exec(before)?.[1];
    if (typed === undefined) return [];
    const range = rangeOf({ ...cursor, start: cursor.start - typed.length });
    const keys = workspace.service.configFor(cursor.unit.path)?.contents.tables.map(({ key }) => key) ?? [];
    return keys
      .filter((key) => visible(key) === key)
      .map((key) => ({ label: key, kind: CompletionItemKind.Struct, textEdit: { range, newText: key } }));
  },
};
