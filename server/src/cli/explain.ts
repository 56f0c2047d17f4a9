import { analyzePaths, couldNotReadAll } from "./analyze-paths";
import { jsonReport } from "./formats/json";
import { explainLines } from "./formats/text";
import { printLines, printProblems } from "./terminal";
import { oneOf, parseOptions } from "./usage";

export async function runExplain(args: string[]): Promise<number> {
  const { values, positionals } = parseOptions(args, { format: { type: "string" }, config: { type: "string" } });
  const format = oneOf("--format", values.format ?? "text", ["text", "json"]);
  const found = await analyzePaths(positionals, values.config);
  if (format === "text" || couldNotReadAll(found)) printProblems(found.problems);
  printLines(format === "json" ? [jsonReport(found)] : explainLines(found));
  return couldNotReadAll(found) ? 2 : 0;
}
