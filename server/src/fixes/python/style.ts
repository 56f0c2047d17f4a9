import type { ParsedCell, Statement, TopLevel } from "../../python/syntax/nodes";
import { descendantsOf } from "../../python/syntax/walk";
import { lineLengthOf } from "../line-length";
import { indentAt, opensLine } from "./lines";

export interface Style {
  readonly quote: string;
  /** One level of indentation. */
  readonly indent: string;
  readonly width: number;
}

const leads = new WeakMap<Statement, number>();

/** How many more of its strings are in single quotes than in double ones. */
function singleQuoteLead({ statement }: TopLevel): number {
  let lead = leads.get(statement);
  if (lead === undefined) {
    const quotes = descendantsOf([statement]).flatMap((node) => (node.kind === "literal" ? node.quote : []));
    lead = quotes.filter((quote) => quote === "'").length - quotes.filter((quote) => quote === '"').length;
    leads.set(statement, lead);
  }
  return lead;
}

function firstIndent({ code: { text }, statements }: ParsedCell): string | undefined {
  for (const { statement, offset } of statements) {
    const nested = "body" in statement ? statement.body[0] : undefined;
    if (nested && opensLine(text, offset + nested.start)) return indentAt(text, offset + nested.start);
  }
  return undefined;
}

export function styleOf(cells: readonly ParsedCell[]): Style {
  const lead = cells.flatMap(({ statements }) => statements).reduce((sum, top) => sum + singleQuoteLead(top), 0);
  return {
    quote: lead > 0 ? "'" : '"',
    indent: cells.map(firstIndent).find((indent) => indent) ?? "    ",
    width: lineLengthOf(cells.map(({ code }) => code.text)),
  };
}
