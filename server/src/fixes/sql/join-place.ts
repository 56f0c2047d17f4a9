import { code, phrase } from "@joinlens/engine/base";
import type { Side, VisibleColumn, WrittenJoin } from "@joinlens/engine/logical";
import { childrenOf, type Join, type Plan, type QualifiedRead } from "@joinlens/engine/logical";
import type { Block } from "../../sql/site";
import type { Body, Join as JoinNode, Relation } from "../../sql/syntax/nodes";
import { nodesOf } from "../../sql/syntax/walk";
import type { FixContext } from "../context";
import { refuse } from "../context";
import { runsOf, unknownReadersOf } from "../later-uses";
import { unusedColumnName } from "../text";
import { type Draft, UNREAD_BRANCH } from "./draft";
import { isOrdered, joinsOf, sameName, spellColumn } from "./from-clause";

/** Text that starts with one of these cannot go on with a join's condition. */
const LATER_CLAUSE =
  /^(?:where|group|having|qualify|window|order|sort|cluster|distribute|limit|union|except|intersect)\b/i;

/** A `SELECT` that is being rewritten. */
export interface SelectPlace {
  readonly draft: Draft;
  readonly block: Block;
}

/** A join of an ordinary `SELECT` that is understood in full, so that it can be rewritten. */
export class JoinPlace implements SelectPlace {
  readonly node: JoinNode;
  readonly block: Block;
  readonly written: WrittenJoin;

  constructor(
    readonly draft: Draft,
    readonly join: Join,
  ) {
    const { node, block, statement, script } = draft.site;
    if (node?.kind === "merge") refuse(phrase`A MERGE plans its own joins, which this fix cannot rewrite.`);
    if (node?.kind !== "join" || !block || !join.written)
      refuse(phrase`Spark makes this join from a subquery or a set operation. Write it as a JOIN first.`);
    const { keyword, from } = block.select;
    if (statement.damaged) refuse(phrase`Part of this statement is unfinished or not understood.`);
    if (!keyword || !from) refuse(phrase`This fix needs the join to stand in a plain SELECT … FROM.`);
    if (draft.holdsValue({ start: node.left.end, end: node.operator.end }))
      refuse(phrase`The join's type comes from a Python value, and may be another on another run.`);
    if (node.right.lateral) refuse(phrase`The right side of a lateral join depends on each row of the left.`);
    if (!joinsOf(from).includes(node)) refuse(phrase`A PIVOT, or an alias of the whole join, reads all its columns.`);
    if (script.directives.some(({ start }) => start > keyword.start && start < from.end))
      refuse(phrase`Jinja tags decide what this query selects or joins.`);
    if (!draft.unreadBranches({ start: keyword.start, end: from.end }).every((text) => LATER_CLAUSE.test(text)))
      refuse(UNREAD_BRANCH);
    // `f.{column}` may be `f.*`, and `f.id{more}` may go on with anything.
    if (block.select.items.some((item) => item.kind === "name" && /(^|[^_])\$\{[^}]*\}$/.test(item.parts.at(-1) ?? "")))
      refuse(phrase`A placeholder in the select list may stand for ${code("*")}, whose columns this fix would change.`);
    [this.node, this.block, this.written] = [node, block, join.written];
  }

  fork(): JoinPlace {
    return new JoinPlace(this.draft.fork(), this.join);
  }

  side(side: Side): Relation {
    return this.node[side];
  }

  /** How the join's condition can name one of a side's columns. */
  column(side: Side, column: VisibleColumn): string {
    return spellColumn(this.draft, this.side(side), column, [...this.written.left, ...this.written.right]);
  }

  /** A name that neither the statement nor the join's sides use. */
  unusedName(wanted: string): string {
    return unusedColumnName(wanted, this.written, this.draft.statementText);
  }
}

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

/**
 * The DataFrame of a query can still read the query's aliases, and can filter or sort by columns that it left out. This
 * refuses to move the join's tables into a subquery if later code reads such a column or, with `aliases`, an alias.
 */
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
