import { tokenize } from "../../sql/syntax/lexer";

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
