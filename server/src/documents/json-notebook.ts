import { type NotebookCell, RefusedFile } from "./document";

export interface JsonNotebook {
  readonly format: "jupyter" | "synapse";
  /** Its code cells. */
  readonly cells: readonly NotebookCell[];
}

export const CELLS_PATH = { jupyter: ["cells"], synapse: ["properties", "cells"] } as const;

/** Where notebooks state a language, the most specific first. */
const NOTEBOOK_LANGUAGE = [
  ["application/vnd.databricks.v1+notebook", "language"],
  ["microsoft", "language"],
  ["language_info", "name"],
  ["kernelspec", "language"],
];
const CELL_LANGUAGE = [
  ["microsoft", "language"],
  ["vscode", "languageId"],
];

const KERNEL_NAME = [
  ["kernelspec", "name"],
  ["kernel_info", "name"],
];
/** Of Azure Data Studio and of Fabric's warehouses. */
const T_SQL_KERNELS = /^(?:SQL|sqldatawarehouse)$/;

/** Cheap enough to ask of every `.json` file in a folder. */
export const isSynapseNotebook = (path: string, text: string): boolean =>
  /\.json$/i.test(path) &&
  /"properties"\s*:\s*\{/.test(text) &&
  text.includes('"nbformat"') &&
  text.includes('"cells"');

function at(value: unknown, path: readonly string[]): unknown {
  return path.reduce((parent, key) => (parent as Record<string, unknown> | null | undefined)?.[key], value);
}

const languageIn = (metadata: unknown, places: readonly string[][]): string | undefined =>
  places.map((path) => at(metadata, path)).find((name): name is string => typeof name === "string" && name !== "");

/** Whether a cell's metadata tags it `parameters`. VS Code keeps the file's own metadata under a key of its own. */
export const hasParameters = (metadata: unknown): boolean =>
  [["tags"], ["metadata", "tags"], ["custom", "metadata", "tags"]].some((path) =>
    [at(metadata, path)].flat().includes("parameters"),
  );

function whyNotJson(text: string, error: Error): string {
  if (text.startsWith("version https://git-lfs")) return "This is a Git LFS pointer, not the notebook itself.";
  if (/^<{7} /m.test(text)) return "The notebook holds the markers of an unresolved merge conflict.";
  const position = Number(/at position (\d+)/.exec(error.message)?.[1] ?? Number.NaN);
  if (error.message.includes("end of JSON") || position >= text.trimEnd().length)
    return "The notebook is cut off: its JSON ends early.";
  const where = Number.isNaN(position) ? "" : ` on line ${text.slice(0, position).split("\n").length}`;
  return `The notebook is not valid JSON${where}.`;
}

function parse(text: string): unknown {
  try {
    // Python writes these into outputs, although JSON has no such numbers. No string can reach the end of a line.
    return JSON.parse(text.replace(/(?:NaN|Infinity)(?=,?\r?\n)/g, (word) => "1".repeat(word.length)));
  } catch (error) {
    throw new RefusedFile(whyNotJson(text, error as Error));
  }
}

function sourceOf(cell: unknown, number: number): string {
  const lines = [at(cell, ["source"]) ?? ""].flat();
  if (lines.every((line) => typeof line === "string")) return lines.join("");
  throw new RefusedFile(`The source of cell ${number} is neither text nor a list of lines.`);
}

export function readJsonNotebook(text: string): JsonNotebook {
  // Editors create a new notebook as an empty file.
  if (text.trim() === "") return { format: "jupyter", cells: [] };
  const json = parse(text);
  const format = at(json, CELLS_PATH.synapse) ? "synapse" : "jupyter";
  const cells = at(json, CELLS_PATH[format]);
  if (at(json, ["worksheets"]))
    throw new RefusedFile("The notebook is in nbformat 3 or older. Save it again with a current Jupyter.");
  if (!Array.isArray(cells)) throw new RefusedFile("This JSON file is not a notebook: it has no list of cells.");
  const metadata = at(json, format === "synapse" ? ["properties", "metadata"] : ["metadata"]);
  const initial = languageIn(metadata, NOTEBOOK_LANGUAGE) ?? "python";
  if (T_SQL_KERNELS.test(languageIn(metadata, KERNEL_NAME) ?? "")) return { format, cells: [] };
  const codeCells = cells.flatMap((cell, index) => {
    if (at(cell, ["cell_type"]) !== "code") return [];
    const language = languageIn(at(cell, ["metadata"]), CELL_LANGUAGE) ?? initial;
    return [
      {
        cell: index + 1,
        language,
        text: sourceOf(cell, index + 1),
        holdsParameters: hasParameters(at(cell, ["metadata"])),
      },
    ];
  });
  return { format, cells: codeCells };
}
