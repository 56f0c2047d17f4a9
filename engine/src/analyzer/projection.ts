import type { Origin } from "../base";
import type { Attribute, Expr, NamedExpression, Plan } from "../logical";
import { type Frame, type FrameColumn, frameColumn } from "./frame";
import { carriedOpen } from "./open-columns";

/** A column of a projection: one of the input's as it is, or an expression under a new name. */
export type Projected = FrameColumn | { readonly name: string; readonly expr: Expr };

export interface ProjectionOptions {
  /** Gives every column a new id, so that the result can be joined to its own input. */
  readonly fresh?: boolean;
  /** Names that an open schema no longer offers above this step. */
  readonly removed?: readonly string[];
}

/** The projection keeps growing while its program is built, as later code names columns that it did not list. */
export function projection(
  input: Frame,
  items: readonly Projected[],
  origin: Origin,
  options: ProjectionOptions = {},
): Frame {
  const { session } = input;
  const named: NamedExpression[] = [];
  const carried = new Map<number, Attribute>();

  const define = (name: string, expr: Expr): Attribute => {
    const attribute = session.attributes.make(name, expr.type, origin);
    session.listedTables.defined(attribute, expr);
    named.push({ attribute, expr });
    return attribute;
  };
  const carry = (below: Attribute): Attribute => {
    const known = carried.get(below.id);
    if (known) return known;
    if (!options.fresh) named.push({ attribute: below, expr: below });
    const attribute = options.fresh ? define(below.name, below) : below;
    carried.set(below.id, attribute);
    return attribute;
  };

  const columns = items.map((item): FrameColumn => {
    if ("expr" in item) return frameColumn(define(item.name, item.expr));
    const repeated = carried.has(item.attribute.id);
    const attribute = repeated ? define(item.name, item.attribute) : carry(item.attribute);
    if (!item.open) return attribute === item.attribute ? item : { ...item, attribute };
    const open = carriedOpen(item.open, carry, options.removed ?? []);
    session.openProjections.push(open);
    return { ...item, attribute, open };
  });
  return session.frame({ kind: "project", child: input.plan, columns: named, origin }, columns, [
    { frame: input, carry, showsNames: true },
  ]);
}

export const withFreshIds = (frame: Frame, origin: Origin): Frame =>
  projection(frame, frame.columns, origin, { fresh: true });

/** Exactly the visible columns, for whatever reads whole rows: an action, a subquery or an unknown step. */
export function wholeRow(frame: Frame, origin: Origin): Plan {
  const projected = projection(frame, frame.columns, origin);
  frame.session.unconsumed.delete(projected);
  return projected.plan;
}
