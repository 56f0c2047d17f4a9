import type { SqlSite } from "../../sql/site";
import { tokenize } from "../../sql/syntax/lexer";
import { lineLengthOf } from "../line-length";

const FUNCTIONS = /^(?:count|sum|min|max|avg|coalesce|concat|explode|rand|hash|pmod|round|upper|lower|trim|to_date)$/i;

/** How one statement is written. */
export interface Style {
  /** Restyles SQL that is written with upper-case keywords and lower-case functions. */
  cased(sql: string): string;
  /** One level of indentation. */
  readonly step: string;
  readonly width: number;
}

function stepOf(text: string): string {
  const indents = Array.from(text.matchAll(/\n([ \t]*)\S/g), ([, indent]) => indent as string);
  const [least = "", next] = [...new Set(indents)].sort((a, b) => a.length - b.length);
  return next !== undefined && next.length - least.length <= 4 ? next.slice(least.length) : "  ";
}

export function styleOf({ code, statement }: SqlSite): Style {
  const { tokens } = tokenize(code.text.slice(0, statement.end), statement.start);
  const keyword = tokens.find(({ key }) => key === "SELECT" || key === "JOIN") ?? tokens[0];
  const called = tokens.find(({ key }, index) => FUNCTIONS.test(key) && tokens[index + 1]?.key === "(");
  const lowerKeywords = keyword !== undefined && keyword.value === keyword.value.toLowerCase();
  const upperFunctions = called !== undefined && called.value === called.key;
  return {
    cased: (sql) =>
      sql.replace(/[a-z][a-z\d_]*(?=\()|[A-Z_]+/g, (word) =>
        word === word.toUpperCase()
          ? lowerKeywords
            ? word.toLowerCase()
            : word
          : upperFunctions
            ? word.toUpperCase()
            : word,
      ),
    step: stepOf(code.text.slice(statement.start, statement.end)),
    width: lineLengthOf([code.segments.find(({ source }) => source)?.source?.unit.text ?? code.text]),
  };
}
