import type { Analyzer } from "./analyzer";
import { dropColumns, mention, nameColumns, renameColumns, withColumns } from "./columns";
import { type Frame, frameOver } from "./frame";
import { hint } from "./hints";
import { join, joinSides } from "./joins";
import { wholeRow, withFreshIds } from "./projection";
import { resolve } from "./resolve";
import { select } from "./select";
import { setOperation, union } from "./set-operations";
import { localData, opaque, range, relation } from "./sources";
import { aliased, distinct, filter, lateralView, limit, repartition } from "./steps";
import type { UnresolvedOperator } from "./unresolved";

/** Turns names into columns, and one step of the code into the logical operators that Spark makes of it. */
export function resolveOperator(operator: UnresolvedOperator, analyzer: Analyzer): Frame {
  const { origin } = operator;
  switch (operator.kind) {
    case "relation": {
      const frame = relation(analyzer, operator);
      return operator.alias ? aliased(frame, { name: operator.alias, of: "table", origin }) : frame;
    }
    case "range":
      return range(analyzer, operator);
    case "one-row":
      return analyzer.frame({ kind: "one-row", origin }, [], []);
    case "local":
      return localData(operator);
    case "opaque":
      return opaque(analyzer, operator);
    case "select":
      return select(operator.input, operator.query, origin);
    case "with-columns":
      return withColumns(operator);
    case "drop-columns":
      return dropColumns(operator);
    case "rename-columns":
      return renameColumns(operator);
    case "name-columns":
      return nameColumns(operator);
    case "mention":
      return mention(operator);
    case "whole-row":
      return wholeRow(operator.input, origin);
    case "generate":
      return lateralView(operator);
    case "filter":
      return filter(operator);
    case "distinct":
      return distinct(operator);
    case "limit":
      return limit(operator);
    case "sort": {
      const { input, global } = operator;
      const by = operator.by.map((unresolved) => resolve(input, unresolved));
      return frameOver(input, { kind: "sort", child: input.plan, by, global, origin });
    }
    case "repartition":
      return repartition(operator);
    case "sample": {
      const { input, fraction } = operator;
      return frameOver(input, { kind: "sample", child: input.plan, fraction, origin });
    }
    case "checkpoint": {
      const { input, eager } = operator;
      return frameOver(input, { kind: "cache", child: input.plan, how: "checkpoint", computed: false, eager, origin });
    }
    case "alias":
      return aliased(operator.input, operator);
    case "reference":
      return aliased(withFreshIds(operator.input, origin), operator);
    case "hint":
      return hint(operator);
    case "union":
      return union(operator);
    case "set-operation":
      return setOperation(operator);
    case "join-sides":
      return joinSides(operator);
    case "join":
      return join(operator);
  }
}
