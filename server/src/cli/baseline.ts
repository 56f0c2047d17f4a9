import { existsSync } from "node:fs";
import { dirname, relative, resolve, sep } from "node:path";
import { maskCredentials } from "@joinlens/engine/base";
import { lineText, positionOf } from "../documents/mapping";
import type { Diagnostic, FileReport } from "../service/report";
import { causeOf, readText } from "../workspace/disk";
import { FailedWrite, updateFile } from "../workspace/update-file";
import { Failure } from "./usage";

const VERSION = 1;

/** A finding is known by its line's code and not its number, so it may move. The path is from the baseline's folder. */
interface Accepted {
  readonly path: string;
  readonly rule: string;
  readonly code: string;
}

const keyOf = ({ path, rule, code }: Accepted): string => JSON.stringify([path, rule, code.replace(/\s+/g, "")]);
const pathFrom = (baseline: string, path: string): string =>
  relative(dirname(resolve(baseline)), path)
    .split(sep)
    .join("/");

function accepted(baseline: string, { span, finding }: Diagnostic): Accepted {
  const code = maskCredentials(lineText(span.unit, positionOf(span.unit, span.start).line).trim());
  return { path: pathFrom(baseline, span.unit.path), rule: finding.rule, code };
}

function parse(text: string): Accepted[] {
  const { version, findings } = JSON.parse(text.trim()) ?? {};
  if (version > VERSION) throw new Error(`its version ${version} is from a newer JoinLens`);
  const isEntry = (entry: Partial<Accepted> | null): boolean =>
    [entry?.path, entry?.rule, entry?.code].every((field) => typeof field === "string");
  if (version !== VERSION || !Array.isArray(findings) || !findings.every(isEntry))
    throw new Error("it is not a JoinLens baseline");
  // An older baseline may hold credentials.
  return findings.map((entry) => ({ ...entry, code: maskCredentials(entry.code) }));
}

function read(baseline: string): Accepted[] | undefined {
  try {
    const text = readText(baseline);
    return text === undefined ? undefined : parse(text);
  } catch (error) {
    throw new Failure(`Cannot use ${baseline}: ${causeOf(error)}`);
  }
}

/** The reports without the findings that the baseline accepts. Each of its entries accepts one. */
export function withoutAccepted(reports: readonly FileReport[], baseline: string): FileReport[] {
  const entries = read(baseline);
  if (!entries) throw new Failure(`There is no baseline at ${baseline}. Make one with --write-baseline ${baseline}.`);
  const left = new Map<string, number>();
  for (const key of entries.map(keyOf)) left.set(key, (left.get(key) ?? 0) + 1);
  const isNew = (diagnostic: Diagnostic): boolean => {
    const key = keyOf(accepted(baseline, diagnostic));
    const count = left.get(key) ?? 0;
    left.set(key, count - 1);
    return count <= 0;
  };
  return reports.map((report) => ({ ...report, diagnostics: report.diagnostics.filter(isNew) }));
}

/** Accepts these files' findings, and keeps what was accepted in other files that still exist. Returns the total. */
export async function writeBaseline(reports: readonly FileReport[], baseline: string): Promise<number> {
  const analysed = reports.filter((report) => !report.problems.some((problem) => problem.fatal));
  const replaced = new Set(analysed.map(({ path }) => pathFrom(baseline, path)));
  const fresh = analysed.flatMap((report) => report.diagnostics.map((diagnostic) => accepted(baseline, diagnostic)));
  try {
    const { findings } = await updateFile(baseline, (before) => {
      const kept = (before === undefined ? [] : parse(before)).filter(
        ({ path }) => !replaced.has(path) && existsSync(resolve(dirname(baseline), path)),
      );
      const findings = [...kept, ...fresh].sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
      return { findings, text: `${JSON.stringify({ version: VERSION, findings }, null, 2)}\n` };
    });
    return findings.length;
  } catch (error) {
    if (error instanceof FailedWrite) throw new Failure(`Cannot write ${baseline}: ${error.message}.`);
    throw new Failure(`Cannot use ${baseline}: ${causeOf(error)}`);
  }
}
