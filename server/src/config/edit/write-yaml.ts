import { isNull, type ScalarNode, type YamlNode } from "../yaml-node";
import { doubleQuoted } from "./double-quoted";

const PLAIN = /^(?:[\p{L}\p{N}_/]|-\d)(?:[\p{L}\p{N}_./=*%+-]|:\/)*$/u;
/** Types, which outside braces need no quotes. */
const PLAIN_IN_BLOCK = /^\w+[(<](?:[\w,()<>]|:\w)*$/;

function scalarText(node: ScalarNode, inFlow: boolean): string {
  if (isNull(node)) return "null";
  const isPlain = !node.quoted && (PLAIN.test(node.text) || (!inFlow && PLAIN_IN_BLOCK.test(node.text)));
  return isPlain ? node.text : doubleQuoted(node.text);
}

/** On one line. */
export function inlineText(node: YamlNode, inFlow = true): string {
  if (node.kind === "scalar") return scalarText(node, inFlow);
  if (node.kind === "list") return `[${node.items.map((item) => inlineText(item)).join(", ")}]`;
  const entries = node.entries.map(({ key, value }) => `${inlineText(key)}: ${inlineText(value)}`);
  return entries.length === 0 ? "{}" : `{ ${entries.join(", ")} }`;
}

/** A value as it follows its key's colon in a block: the rest of that line, and the lines below, indented by `step`. */
export function blockText(node: YamlNode, step: string): { rest: string; lines: string[] } {
  // With the space, whatever is typed at the end of the line is the value.
  if (isNull(node)) return { rest: " ", lines: [] };
  if (node.kind === "scalar" || node.flow || (node.kind === "map" ? node.entries : node.items).length === 0)
    return { rest: ` ${inlineText(node, false)}`, lines: [] };
  const lines =
    node.kind === "list"
      ? node.items.map((item) => `- ${inlineText(item)}`)
      : node.entries.flatMap(({ key, value }) => entryLines(key, value, step));
  return { rest: "", lines: lines.map((line) => step + line) };
}

export function entryLines(key: ScalarNode, value: YamlNode, step: string): string[] {
  const { rest, lines } = blockText(value, step);
  return [`${inlineText(key)}:${rest}`, ...lines];
}
