import { createHash } from "node:crypto";
import type { JoinReport } from "../service/report";

/** What a join is recognised by after an edit, the most telling first. */
export type Traits = readonly string[];

/** Keeps the work small where a line is huge. */
const MAX_TRAIT_LENGTH = 120;

const restOfLine = (text: string, start: number): string =>
  text.slice(start, start + MAX_TRAIT_LENGTH).replace(/[\r\n][\s\S]*/, "");

/** Traits are only compared, so the code that they come from, which may hold a credential, stays in the server. */
const digestOf = (text: string): string => createHash("sha256").update(text).digest("base64").slice(0, 12);

export function traitsOf({ span, plans: [{ prediction, analysis }] }: JoinReport): Traits {
  const { statement } = analysis.sites.get(prediction.origin);
  const [left, right] = [prediction.left.label, prediction.right.label];
  const call = restOfLine(span.unit.text, span.start);
  const head = restOfLine(statement.unit.text, statement.start);
  return [`${head}\n${call}\n${right}`, `${call}\n${right}`, `${left}\n${right}`, right, call, left].map(digestOf);
}

const ranksBy = (joins: readonly Traits[], ranks: Iterable<number>, level: number) => {
  const groups = new Map<string | undefined, number[]>();
  for (const rank of ranks) {
    const trait = joins[rank]?.[level];
    const group = groups.get(trait) ?? [];
    group.push(rank);
    groups.set(trait, group);
  }
  return groups;
};

/**
 * The ranks that a join may have after an edit: one as a rule, several if it was copied or split, none if it is gone.
 * Joins are paired by one trait after another, so that one which the edit left alone is never taken for another.
 */
export function ranksAfterEdit(before: readonly Traits[], rank: number, after: readonly Traits[]): number[] {
  const own = before[rank] ?? [];
  const [unpairedBefore, unpairedAfter] = [new Set(before.keys()), new Set(after.keys())];
  for (const level of own.keys()) {
    const groupsAfter = ranksBy(after, unpairedAfter, level);
    for (const [trait, olds] of ranksBy(before, unpairedBefore, level)) {
      const news = groupsAfter.get(trait) ?? [];
      if (news.length !== olds.length) continue;
      if (olds.includes(rank)) return [news[olds.indexOf(rank)] as number];
      for (const old of olds) unpairedBefore.delete(old);
      for (const now of news) unpairedAfter.delete(now);
    }
  }
  const alike = own.map((trait, level) => [...unpairedAfter].filter((now) => after[now]?.[level] === trait));
  return alike.find((ranks) => ranks.length > 0) ?? [];
}
