// The formatted mode numbers its operators, and gives each a block of fields after the tree.
import { type DrawnNode, hasOpenBracket } from "./drawn-tree";
import type { PrintedNode } from "./printed-node";

export interface Details {
  /** What follows the number. */
  readonly heading: string;
  /** The first line that belongs to no field. A V2 scan describes itself there. */
  readonly unnamed: string | undefined;
  readonly fields: PrintedNode["fields"];
}

export const DETAILS_HEADING = /^\s*\((\d{1,9})\) ([!A-Z].*)/s;

const FIELD = /^\s*([A-Z][A-Za-z ]{1,30}?)(?: ?\[\d+\])? ?: ?(.*)/s;

/** Bounds the search for a field's end. */
const MAX_BROKEN_FIELD = 10_000;

/** Gathers one block's lines. A line that starts no field is the rest of a literal, or text that follows the plan. */
export function detailsOf(heading: string, lines: readonly string[]): Details {
  const fields = new Map<string, string | undefined>();
  let unfinished: string | undefined;
  let unnamed: string | undefined;
  for (const line of lines) {
    const [, own, value = ""] = FIELD.exec(line) ?? [];
    const key = own ?? unfinished;
    if (key === undefined) unnamed ??= line.trim();
    if (key === undefined || line === "") continue;
    // A field that stands twice is once part of a literal, and there is no telling which.
    const text = own === undefined ? `${fields.get(key)} ${line.trim()}` : fields.has(key) ? undefined : value;
    fields.set(key, text);
    unfinished = text !== undefined && text.length < MAX_BROKEN_FIELD && hasOpenBracket(text) ? key : undefined;
  }
  return { heading, unnamed, fields: Object.fromEntries(fields) };
}

/** An operator's details, as its line in the other modes would give them. */
export function asOneLine(node: DrawnNode, details: Details | undefined): Pick<PrintedNode, "text" | "fields"> {
  const fields = details?.fields ?? {};
  const { Output: output = "", Arguments: args = "" } = fields;
  const line = (text: string) => ({ text, fields: {} });
  switch (node.name.kind) {
    case "scan": {
      // A Hive table's arguments repeat its columns, and go on as its line does.
      const rest = args.includes("HiveTableRelation") ? args : `${output} ${output && (details?.unnamed ?? "")}`;
      return { text: `${node.text} ${rest}`.trim(), fields };
    }
    case "join": {
      const [left, right] = [fields["Left keys"], fields["Right keys"]];
      if (args !== "" && !left) return line(node.text.startsWith("(skew") ? `(skew=true) ${args}` : args);
      const text = `${node.text} ${fields["Join type"] ?? ""}`;
      return { text, fields: { keys: left && right ? `${left}, ${right}` : "", condition: fields["Join condition"] } };
    }
    case "aggregate": {
      const { Keys: keys, Functions: functions = "[]", Results: results } = fields;
      if (keys === undefined && args !== "") return line(argumentsOfAggregate(args, node.name.base !== "Agg"));
      return line(`(keys=${keys ?? "[]"}, functions=${functions}${results ? `, output=${results}` : ""})`);
    }
    case "filter":
      return line(fields.Condition ?? args);
    case "project":
      return line(output || args);
    case "reuse":
    case "cache":
      return line(output);
    default:
      return line(args);
  }
}

/** Photon's arguments are its keys, functions, their results and its output, without the lists that are empty. */
function argumentsOfAggregate(args: string, hasKeys: boolean): string {
  const lists = args.slice(1, args.lastIndexOf("]")).split("], [");
  const keys = hasKeys ? lists.shift() : "";
  return `(keys=[${keys}], functions=[${lists.length > 1 ? lists[0] : ""}], output=[${lists.at(-1) ?? ""}])`;
}
