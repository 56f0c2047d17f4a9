import { resolve } from "node:path";
import type { Phrase } from "@joinlens/engine/base";
import { FIX_IDS } from "@joinlens/engine/fixes";
import { applyEdits } from "../documents/apply-edits";
import { phraseLine } from "../present";
import { analyzePaths, couldNotReadAll } from "./analyze-paths";
import { outputFix } from "./fix-output";
import { type FixRequest, findFixWithUsers } from "./fix-target";
import { printProblems, shownPlace } from "./terminal";
import { Failure, oneOf, parseOptions, positiveInteger } from "./usage";

const OPTIONS = {
  line: { type: "string" },
  column: { type: "string" },
  cell: { type: "string" },
  apply: { type: "string" },
  salt: { type: "string" },
  from: { type: "string", multiple: true },
  config: { type: "string" },
  write: { type: "boolean" },
  diff: { type: "boolean" },
} as const;

function requestOf(values: Partial<Record<"line" | "column" | "cell" | "apply" | "salt", string>>): FixRequest {
  const line = positiveInteger("--line", values.line);
  if (line === undefined || values.apply === undefined) throw new Failure("fix needs --line N and --apply FIX.");
  const saltFactor = positiveInteger("--salt", values.salt);
  if (saltFactor === 1) throw new Failure("--salt must be at least 2: one salt spreads nothing.");
  const [column, cell] = [positiveInteger("--column", values.column), positiveInteger("--cell", values.cell)];
  return { id: oneOf("--apply", values.apply, FIX_IDS), line, column, cell, saltFactor };
}

export async function runFix(args: string[]): Promise<number> {
  const { values, positionals } = parseOptions(args, OPTIONS);
  const [file, ...extra] = positionals;
  if (file === undefined || extra.length > 0) throw new Failure("fix takes exactly one file.");
  if (values.write && values.diff) throw new Failure("Choose either --write or --diff.");
  const request = requestOf(values);

  const found = await analyzePaths([file, ...(values.from ?? [])], values.config);
  printProblems(found.problems);
  if (couldNotReadAll(found)) return 2;
  const report = found.reports.find(({ path }) => path === resolve(file));
  if (!report?.document || !("text" in report.document.source))
    throw new Failure(`${file} is a folder. fix takes a file.`);

  const { span, analysis, result } = findFixWithUsers(report, found.service, request);
  const say = (phrase: Phrase): string => phraseLine(phrase, analysis.sites, span.unit);
  if ("refused" in result)
    throw new Failure(`${request.id} does not apply at ${shownPlace(span)}. ${say(result.refused)}`, 1);
  const elsewhere = result.edits.find(({ unit }) => unit.path !== report.path);
  if (elsewhere)
    throw new Failure(`${request.id} would edit another file, at ${shownPlace(elsewhere)}. Apply it in the editor.`, 1);

  await outputFix(report.path, report.document.source.text, applyEdits(report.document, result.edits), values);
  const { title, outcome, caveat, keeps } = result.simulated;
  // Only the title says that a fix changes the result.
  if (values.write || keeps === "nothing")
    process.stderr.write(`${shownPlace(span)}: ${say(title)}: ${say(outcome)}.\n`);
  if (caveat) process.stderr.write(`${say(caveat)}\n`);
  return 0;
}
