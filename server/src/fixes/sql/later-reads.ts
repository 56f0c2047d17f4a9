/** The DataFrame of a query can still read the query's aliases, and can filter or sort by columns that it left out. */

import { code, phrase } from "@joinlens/engine/base";
import { childrenOf, type Join, type Plan, type QualifiedRead } from "@joinlens/engine/logical";
import type { Body } from "../../sql/syntax/nodes";
import { nodesOf } from "../../sql/syntax/walk";
import type { FixContext } from "../fix-context";
import { runsOf, unknownReadersOf } from "../lineage";
import { refuse } from "../refusal";
import { isOrdered, sameName } from "./from-clause";
import type { JoinPlace } from "./join-place";

/** Whether a name that is read from `start` can reach the join. An alias or a union hides what is beneath it. */
function reaches(start: Plan, { origin }: Join): boolean {
  const steps = new Set([start]);
  for (const step of steps) {
    if (step.kind === "join" && step.origin === origin) return true;
    if (step.kind !== "alias" && step.kind !== "union") for (const child of childrenOf(step)) steps.add(child);
  }
  return false;
}

const innermost = (body: Body): Body => (body.kind === "query" ? innermost(body.body) : body);

/** For a fix that moves the join's tables into a subquery. With `aliases`, their aliases are hidden too. */
export function requireNoLaterReads({ join, block, draft }: JoinPlace, context: FixContext, aliases: boolean): void {
  const isLost = ({ owner, parts }: QualifiedRead): boolean => {
    const isQualified =
      parts.length > 1 && block.from?.columns.some(({ qualifier }) => sameName(qualifier.at(-1), parts[0]));
    const name = parts[isQualified ? 1 : 0];
    const isSelected = block.result?.columns.some((column) => column.open || sameName(column.name, name));
    return !owner && (isQualified ? aliases || !isSelected : parts.length === 1 && !isSelected);
  };
  const outerSort = nodesOf(draft.site.statement).find(
    (node) => node.kind === "query" && node !== block.query && isOrdered(node) && innermost(node) === block.select,
  );
  if (outerSort) refuse(phrase`The sort after the query's brackets may read columns that the fix would hide.`);
  for (const run of runsOf(join, context)) {
    const lost = run.program.qualifiedReads.find(
      (read) => isLost(read) && read.from.some((plan) => reaches(plan, run.join)),
    );
    if (lost) {
      refuse(
        phrase`Later code reads ${code(lost.parts.join("."))} from inside this query, which the fix would hide. Select it, and read it by its own name first.`,
      );
    }
    if (
      unknownReadersOf(run.join, run.program).some((plan) => childrenOf(plan).some((child) => reaches(child, run.join)))
    )
      refuse(phrase`Later code has an expression that is not known. It may read a column that the fix would hide.`);
  }
}
