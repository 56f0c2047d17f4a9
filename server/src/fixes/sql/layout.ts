import type { SqlSite } from "../../sql/site";
import { tokenize } from "../../sql/syntax/lexer";
import { lineLengthOf } from "../text";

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

const CLAUSE = /^(?:FROM|WHERE|AND|OR|ON|CROSS|CASE|WHEN|THEN|ELSE|UNION)$/;
/** A break this close to the start of a line would gain too little. */
const MIN_LINE = 12;

interface Gap {
  readonly at: number;
  /** Lower is better: few brackets are open, and a clause or an item starts there. */
  readonly cost: number;
}

function gapsIn(text: string): Gap[] {
  const { tokens } = tokenize(text);
  let depth = 0;
  return tokens.flatMap(({ key, start }, index) => {
    const before = tokens[index - 1];
    const cost = depth + (CLAUSE.test(key) ? 0 : before?.key === "," ? 1.5 : 4);
    depth += key === "(" ? 1 : key === ")" ? -1 : 0;
    return before?.end === start - 1 && text[before.end] === " " ? { at: before.end, cost } : [];
  });
}

/**
 * The offsets of the spaces at which to break the lines of `text` that pass `width`. Only those that `isNew` are taken,
 * and a new line is indented `step` further than the one that it continues.
 */
export function breaksIn(text: string, width: number, step: number, isNew: (at: number) => boolean): number[] {
  const gaps = gapsIn(text).filter(({ at }) => isNew(at));
  const breaks: number[] = [];
  for (const { 0: line, index } of text.matchAll(/^.+$/gm)) {
    const [end, indent] = [index + line.length, line.length - line.trimStart().length];
    let [start, room] = [index + indent, width - indent];
    while (end - start > room) {
      const later = gaps.filter(({ at }) => at > start + MIN_LINE && at < end);
      const fitting = later.filter(({ at }) => at - start <= room);
      const best = fitting.toSorted((a, b) => a.cost - b.cost || b.at - a.at)[0] ?? later[0];
      if (!best) break;
      breaks.push(best.at);
      [start, room] = [best.at + 1, width - indent - step];
    }
  }
  return breaks;
}
