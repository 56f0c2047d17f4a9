import { Range } from "vscode-languageserver";
import type { Span } from "../documents/mapped-text";
import { largestRows } from "../present/verdict";
import type { FileReport, JoinReport } from "../service/report";
import type { FollowParams, JoinAddress } from "./protocol";
import { focusOn } from "./requests";
import { ranksAfterEdit, traitsOf } from "./same-join";
import { rangeOf, sameUnit, touches } from "./spans";
import type { Workspace } from "./workspace";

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
