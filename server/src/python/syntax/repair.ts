import { BLOCK_HEADER, type LogicalLine } from "./lines";

const spaces = (length: number): string => " ".repeat(length);

/** The line on one row, with every character at its own offset. */
export function flattened(text: string, line: LogicalLine): string {
  let flat = "";
  let position = line.start;
  for (const { start, end } of line.gaps) {
    flat += text.slice(position, start) + spaces(end - start);
    position = end;
  }
  return (flat + text.slice(position, line.end)).slice(0, line.end - line.start);
}

/** Replaces a broken line by valid code of the same length. A header keeps its block, and an assignment makes its variable unknown. */
export function standIn(code: string, opensBlock: boolean): string {
  const target = /^[\p{L}_][\p{L}\p{N}_.]*(?<!\.)(?= *=[^=])/u.exec(code)?.[0];
  const name = /^def +[\p{L}_][\p{L}\p{N}_]*/u.exec(code)?.[0];
  const choices = opensBlock ? [name && `${name}():`, "if _:"] : [target && `${target}=_`, "_"];
  return (choices.find((choice) => choice && choice.length <= code.length) ?? "_").padEnd(code.length);
}

const NEEDED_BEFORE: readonly (readonly [RegExp, string])[] = [
  [/^(elif|else)\b/, "if _:_\n"],
  [/^(except|finally)\b/, "try:_\n"],
  [/^case\b.*:$/s, "match _:\n "],
];

/** The line as a program of its own, so that the parser can judge it alone. */
export function standalone(code: string): string {
  if (code.startsWith("@")) return `${code}\ndef _():_`;
  if (/^match\b.*:$/s.test(code)) return `${code}\n case _:_`;
  const before = NEEDED_BEFORE.find(([pattern]) => pattern.test(code))?.[1] ?? "";
  return `${before}${code}${code.endsWith(":") ? "_" : ""}${/^try\b/.test(code) ? "\nfinally:_" : ""}`;
}

export const opensBlock = (code: string, line: LogicalLine, next: LogicalLine | undefined): boolean =>
  next !== undefined && next.indent > line.indent && BLOCK_HEADER.test(code);
