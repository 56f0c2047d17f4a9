import type { Origin } from "../base";
import type { Project, SetOperation } from "../logical";
import { type Attribute, type Expr, literal, type NamedExpression } from "../logical";
import { closedInput, type Frame, type FrameColumn, type FrameInput, frameColumn, isOpen } from "./frame";
import { findVisible, unknownOver } from "./names";
import { restColumn } from "./open-columns";
import { coerce, commonType } from "./typing/coercion";

export interface UnionOptions {
  readonly byName?: boolean;
  readonly allowMissingColumns?: boolean;
}

interface Aligned {
  /** One projection for each input, with the same types in the same order. */
  readonly projections: readonly Project[];
  readonly output: readonly Attribute[];
  readonly columns: readonly FrameColumn[];
  readonly inputs: readonly FrameInput[];
}

type Inputs = readonly [Frame, ...Frame[]];

function wantedColumns([first, ...others]: Inputs, options: UnionOptions): FrameColumn[] {
  const wanted = [...first.columns];
  if (!options.allowMissingColumns) return wanted;
  for (const column of others.flatMap((frame) => frame.columns)) {
    if (!wanted.some(({ key }) => key === column.key)) wanted.push(column);
  }
  return wanted;
}

/** Where a schema is open, positions are unknown, and columns are taken to line up by name. */
function align(frames: Inputs, options: UnionOptions, sharesFirstOutput: boolean, origin: Origin): Aligned {
  const [first] = frames;
  const { attributes } = first.session;
  const byName = options.byName || frames.some(isOpen);
  const lists = frames.map((): NamedExpression[] => []);
  const output: Attribute[] = [];
  const fromFirst = new Map<number, Attribute>();

  const add = (name: string, pick: (frame: Frame) => Expr | undefined): Attribute => {
    const absent = (frame: Frame): Expr =>
      options.allowMissingColumns ? literal(null) : unknownOver(name, frame.columns);
    const exprs = frames.map((frame) => pick(frame) ?? absent(frame));
    const rest = exprs.find((expr) => expr.type.kind === "rest");
    const type =
      rest?.type ??
      commonType(
        exprs.map((expr) => expr.type),
        first.session.dialect,
      );
    const attribute = attributes.make(name, type, origin);
    for (const [index, expr] of exprs.entries()) {
      lists[index]?.push({
        attribute: index === 0 && sharesFirstOutput ? attribute : attributes.make(name, type, origin),
        expr: coerce(expr, type),
      });
    }
    if (exprs[0]?.kind === "attribute") fromFirst.set(exprs[0].id, attribute);
    output.push(attribute);
    return attribute;
  };
  const addByName = (name: string): Attribute => add(name, (frame) => findVisible(frame, [name], "columns")?.expr);

  const columns = wantedColumns(frames, options).map((column, position) => {
    const attribute = column.open
      ? add("*", (frame) => frame.columns.find(({ open }) => open)?.attribute)
      : byName
        ? addByName(column.name)
        : add(column.name, (frame) => frame.columns[position]?.attribute);
    // Spark keeps the first input's aliases.
    return {
      ...(column.open ? restColumn(attribute, addByName) : frameColumn(attribute)),
      qualifier: column.qualifier,
    };
  });
  return {
    projections: frames.map((frame, index) => ({
      kind: "project",
      child: frame.plan,
      columns: lists[index] ?? [],
      origin,
    })),
    output,
    columns,
    inputs: [
      { frame: first, carry: ({ id }) => fromFirst.get(id), showsNames: false },
      ...frames.slice(1).map(closedInput),
    ],
  };
}

/** `UNION ALL`. SQL's plain `UNION` is this and then `distinct`. */
export function union(frames: Inputs, options: UnionOptions, origin: Origin): Frame {
  const { projections, output, columns, inputs } = align(frames, options, false, origin);
  return frames[0].session.frame({ kind: "union", children: projections, columns: output, origin }, columns, inputs);
}

export function setOperation(
  left: Frame,
  right: Frame,
  operation: SetOperation["operation"],
  all: boolean,
  origin: Origin,
): Frame {
  const { projections, columns, inputs } = align([left, right], {}, true, origin);
  const [first, second] = projections as [Project, Project];
  return left.session.frame(
    { kind: "set-operation", operation, all, left: first, right: second, origin },
    columns,
    inputs,
  );
}
