import type { Origin } from "../base";
import type { Attribute, Expr, NamedExpression } from "../logical";
import { type Frame, type FrameColumn, frameColumn } from "./frame";
import { ColumnList } from "./open-columns";

/** A column of a projection: one of the input's as it is, or an expression under a new name. */
export type Projected = FrameColumn | { readonly name: string; readonly expr: Expr };

export interface ProjectionOptions {
  /** Gives every column a new id, so that the result can be joined to its own input. */
  readonly fresh?: boolean;
  /** Names that an open schema no longer offers above this step. */
  readonly removed?: readonly string[];
}

/** Later code may name a column that the projection did not list. It is then demanded of it. */
export function projection(
  input: Frame,
  items: readonly Projected[],
  origin: Origin,
  options: ProjectionOptions = {},
): Frame {
  const { analyzer } = input;
  const list = new ColumnList<NamedExpression>(analyzer);
  const define = (name: string, expr: Expr): Attribute => {
    const attribute = analyzer.define(name, expr.type, expr);
    return list.add(attribute.id, { attribute, expr }).attribute;
  };
  const carried = (below: Attribute): NamedExpression => ({
    attribute: options.fresh ? list.stable(below.id, analyzer.define(below.name, below.type, below)) : below,
    expr: below,
  });
  const carry = (below: Attribute): Attribute => list.findOrAdd(below.id, () => carried(below)).attribute;

  const columns = items.map((item): FrameColumn => {
    if ("expr" in item) return frameColumn(define(item.name, item.expr));
    const { id } = item.attribute;
    const attribute = list.find(id)
      ? define(item.name, item.attribute)
      : list.add(id, carried(item.attribute)).attribute;
    if (!item.open) return attribute === item.attribute ? item : { ...item, attribute };
    const open = item.open.above(carry, options.removed);
    analyzer.record((session) => session.openProjections.push(open));
    return { ...item, attribute, open };
  });
  return analyzer.frame({ kind: "project", child: input.plan, columns: list.seal().items, origin }, columns, [
    { frame: input, carry, showsNames: true },
  ]);
}

export const withFreshIds = (frame: Frame, origin: Origin): Frame =>
  projection(frame, frame.columns, origin, { fresh: true });

/** Exactly the visible columns, for whatever reads whole rows: an action, a subquery or an unknown step. */
export function wholeRow(frame: Frame, origin: Origin): Frame {
  const projected = projection(frame, frame.columns, origin);
  if (projected.isWorthPlanning) frame.analyzer.record((session) => session.unconsumed.delete(projected));
  return projected;
}
