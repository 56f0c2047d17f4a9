// The formatted mode numbers its operators, and gives each a block of fields after the tree.
import type { DrawnNode } from "./drawn-tree";
import type { PrintedNode } from "./printed-node";

export interface Details {
  /** What follows the number. */
  readonly heading: string;
  readonly fields: Record<string, string | undefined>;
}

export const DETAILS_HEADING = /^\s*\((\d{1,9})\) ([!A-Z].*)/s;

const FIELD = /^\s*([A-Z][A-Za-z ]{1,30}?)(?: ?\[\d+\])? ?: ?(.*)/s;

/** Gathers one block's lines. A line that starts no field is the rest of a literal. */
export function detailsOf(heading: string, lines: readonly string[]): Details {
  const fields: Details["fields"] = {};
  let key: string | undefined;
  for (const line of lines) {
    const [, own, value = ""] = FIELD.exec(line) ?? [];
    if (own !== undefined) {
      // A field that stands twice is once part of a literal, and there is no telling which.
      fields[own] = own in fields ? undefined : value;
      key = own;
    } else if (key && line !== "" && isUnfinished(fields[key])) fields[key] += ` ${line}`;
  }
  return { heading, fields };
}

/** Text that follows the plan is no part of its last field. */
const isUnfinished = (value: string | undefined): boolean =>
  value !== undefined && value.length < MAX_BROKEN_FIELD && value.split(/[([]/).length > value.split(/[)\]]/).length;

const MAX_BROKEN_FIELD = 10_000;

/** An operator's details, as its line in the other modes would give them. */
export function asOneLine(node: DrawnNode, details: Details | undefined): Pick<PrintedNode, "text" | "fields"> {
  const fields = details?.fields ?? {};
  const { Output: output = "", Arguments: args = "" } = fields;
  const line = (text: string) => ({ text, fields: {} });
  switch (node.name.kind) {
    case "scan": {
      // A Hive table's arguments repeat its columns, and go on as its line does.
      const isHive = args.includes("HiveTableRelation");
      return { text: `${node.text} ${isHive ? args : output}`.trim(), fields };
    }
    case "join": {
      const [left, right] = [fields["Left keys"], fields["Right keys"]];
      if (args !== "" && !left) return line(node.text.startsWith("(skew") ? `(skew=true) ${args}` : args);
      const text = `${node.text} ${fields["Join type"] ?? ""}`;
      return { text, fields: { keys: left && right ? `${left}, ${right}` : "", condition: fields["Join condition"] } };
    }
    case "aggregate": {
      const { Keys: keys, Functions: functions = "[]", Results: results } = fields;
      if (keys === undefined && args !== "") return line(argumentsOfAggregate(args));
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

/** Photon gives an aggregate's lists as arguments: its keys unless it has none, its functions, their results, its output. */
function argumentsOfAggregate(args: string): string {
  const lists = args
    .replace(/(?:, (?:true|false))+$/, "")
    .slice(1, -1)
    .split("], [");
  const hasKeys = lists.length !== 3;
  const [keys, functions] = hasKeys ? [lists[0], lists.length > 2 ? lists[1] : ""] : ["", lists[0]];
  return `(keys=[${keys}], functions=[${functions}], output=[${lists.at(-1)}])`;
}
