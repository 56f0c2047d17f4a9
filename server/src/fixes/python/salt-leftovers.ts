import type { Range, Statement } from "../../python/syntax/nodes";
import { descendantsOf } from "../../python/syntax/walk";
import { saltRemarks, uncovered } from "../salt-remarks";
import type { Draft } from "./draft";
import { closesLine, lineEnd, lineStart, opensLine } from "./lines";

/** The variables that a salt's fix defines. Any other may be one that another file imports. */
const OWN_VARIABLE =
  /^(salt_factor|hot_(keys|large_keys|days|texts|key_hashes)|is_hot(_left|_right)?|may_match_hot|row_id|row_salt|every_salt)(_\d+)?$/i;

const holds = (outer: Range, inner: Range): boolean => outer.start <= inner.start && inner.end <= outer.end;

/** The statements before the draft's own whose variables only the removed code read, nearest first. */
function deadStatements({ around, source }: Draft, removed: readonly Range[]): Statement[] {
  const dead: Statement[] = [];
  const candidates = around.block.slice(0, around.block.indexOf(around.statement)).reverse();
  for (const statement of candidates) {
    const [target, another] = statement.kind === "assign" ? statement.targets : [];
    if (target?.kind !== "name" || another || !OWN_VARIABLE.test(target.id)) continue;
    const isRead = around.cells.some((cell) =>
      descendantsOf(cell.statements).some(
        (node) =>
          node.kind === "name" &&
          node.id === target.id &&
          node !== target &&
          !(cell === around.cell && [...removed, ...dead].some((range) => holds(range, node))),
      ),
    );
    if (!isRead && opensLine(source, statement.start) && closesLine(source, statement.end)) dead.push(statement);
  }
  return dead;
}

/** Takes out what served only a salt that the drafts have removed: its variables, and the comments on it. */
export function removeLeftovers(drafts: readonly Draft[]): void {
  for (const draft of drafts) {
    const { around, source } = draft;
    const changes = (): Range[] => drafts.flatMap((other) => (other.around.cell === around.cell ? other.changes : []));
    const dead = deadStatements(draft, changes());
    const lines = dead.map(({ start, end }) => ({ start: lineStart(source, start), end: lineEnd(source, end) + 1 }));
    const remarks = saltRemarks(source, around.cell.comments, [around.statement, ...dead]);
    for (const range of [...lines, ...remarks]) for (const part of uncovered(range, changes())) draft.move(part, "");
  }
}
