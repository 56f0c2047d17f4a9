import { createHash } from "node:crypto";
import { Range } from "vscode-languageserver";
import type { Span } from "../documents/mapped-text";
import { largestRows } from "../present/verdict";
import type { FileReport, JoinReport } from "../service/report";
import type { FollowParams, JoinAddress } from "./protocol";
import { focusOn } from "./requests";
import { rangeOf, sameUnit, touches } from "./spans";
import type { Workspace } from "./workspace";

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
function ranksAfterEdit(before: readonly Traits[], rank: number, after: readonly Traits[]): number[] {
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

export interface FoundJoin {
  readonly join: JoinReport;
  readonly report: FileReport;
  readonly address: JoinAddress;
}

const holds = ({ plans: [{ prediction, analysis }] }: JoinReport, cursor: Span): boolean =>
  touches(analysis.sites.get(prediction.origin).statement, cursor);

/** A join of the cursor's statement comes before any other, then the nearest by line, then by column. */
function nearest(joins: readonly JoinReport[], cursor: Span): JoinReport | undefined {
  const inStatement = joins.filter((join) => holds(join, cursor));
  const line = rangeOf(cursor).start.line;
  const lines = ({ span }: JoinReport): number => Math.abs(rangeOf(span).start.line - line);
  const columns = ({ span }: JoinReport): number => Math.abs(span.start - cursor.start);
  const candidates = inStatement.length > 0 ? inStatement : joins;
  return candidates.toSorted((a, b) => lines(a) - lines(b) || columns(a) - columns(b))[0];
}

const largestTask = ({ plans }: JoinReport): number => largestRows(plans[0].prediction) ?? 0;

function focusAt(workspace: Workspace, address: JoinAddress) {
  const position = "position" in address ? address.position : { line: 0, character: 0 };
  return focusOn(workspace, address.uri, Range.create(position, position));
}

export function findJoin(workspace: Workspace, address: JoinAddress): FoundJoin | undefined {
  const { report, span } = focusAt(workspace, address) ?? {};
  if (!report || !span) return undefined;
  const joins = report.joins.filter((join) => sameUnit(join.span.unit, span.unit));
  const among = joins.map(traitsOf);
  const candidates =
    "rank" in address
      ? ranksAfterEdit(address.among, address.rank, among).flatMap((rank) => joins[rank] ?? [])
      : [nearest(joins, span)].filter((join) => join !== undefined);
  // Of the two joins that a split leaves, the slower one is what its card promised.
  const [join] = candidates.toSorted((a, b) => largestTask(b) - largestTask(a));
  if (!join) return undefined;
  // While a join has a copy, the old address is kept: it tells the two apart as soon as the copy is edited.
  const kept = candidates.length > 1 ? address : { uri: address.uri, rank: joins.indexOf(join), among };
  return { join, report, address: kept };
}

/** The join that the inspector should turn to, or nothing if it should stay. */
export function followCursor(
  workspace: Workspace,
  { cursor, inspected, asked }: FollowParams,
): JoinAddress | undefined {
  const found = findJoin(workspace, cursor);
  if (!found || inspected?.uri !== cursor.uri) return found?.address;
  const span = focusAt(workspace, cursor)?.span;
  const isMeant = asked || (span && holds(found.join, span));
  return isMeant && found.join !== findJoin(workspace, inspected)?.join ? found.address : undefined;
}
