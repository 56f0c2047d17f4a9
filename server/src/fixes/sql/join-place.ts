import { code, phrase } from "@joinlens/engine/base";
import type { Join, Side, VisibleColumn, WrittenJoin } from "@joinlens/engine/logical";
import type { Block } from "../../sql/site";
import type { Join as JoinNode, Relation } from "../../sql/syntax/nodes";
import { unusedColumnName } from "../names";
import { refuse } from "../refusal";
import type { Draft } from "./draft";
import { joinsOf, spellColumn } from "./from-clause";

/** A join of an ordinary `SELECT` that is understood in full, so that it can be rewritten. */
export class JoinPlace {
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
