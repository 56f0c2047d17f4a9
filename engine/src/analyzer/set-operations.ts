import type { Origin } from "../base";
import type { Project } from "../logical";
import { type Attribute, type Expr, literal, type NamedExpression, newAttribute } from "../logical";
import { closedInput, type Frame, type FrameColumn, type FrameInput, frameColumn, isOpen } from "./frame";
import { findVisible, unknownOver } from "./names";
import { ColumnList, restColumn } from "./open-columns";
import { coerce, commonType } from "./typing/coercion";
import type { UnionOptions, Unresolved } from "./unresolved";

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
  const { analyzer } = first;
  const { dialect } = first.session;
  const byName = options.byName || frames.some(isOpen);
  const lists = frames.map(() => new ColumnList<NamedExpression>(analyzer));
  const output = new ColumnList<Attribute>(analyzer);
  // The output's column for each of the first input's.
  const fromFirst = new ColumnList<Attribute>(analyzer);

  const add = (name: string, pick: (frame: Frame) => Expr | undefined): Attribute => {
    const absent = (frame: Frame): Expr =>
      options.allowMissingColumns ? literal(null) : unknownOver(name, frame.columns);
    const exprs = frames.map((frame) => pick(frame) ?? absent(frame));
    const rest = exprs.find((expr) => expr.type.kind === "rest");
    const type =
      rest?.type ??
      commonType(
        exprs.map((expr) => expr.type),
        dialect,
      );
    const key = name.toLowerCase();
    const attribute = output.stable(key, newAttribute(name, type));
    for (const [index, list] of lists.entries()) {
      list.add(key, {
        attribute: index === 0 && sharesFirstOutput ? attribute : list.stable(key, newAttribute(name, type)),
        expr: coerce(exprs[index] as Expr, type),
      });
    }
    if (exprs[0]?.kind === "attribute") fromFirst.add(exprs[0].id, attribute);
    return output.add(key, attribute);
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
      ...(column.open ? restColumn(analyzer, attribute, addByName) : frameColumn(attribute)),
      qualifier: column.qualifier,
    };
  });
  for (const list of [...lists, output, fromFirst]) list.seal();
  return {
    projections: frames.map((frame, index) => ({
      kind: "project",
      child: frame.plan,
      columns: lists[index]?.items ?? [],
      origin,
    })),
    output: output.items,
    columns,
    inputs: [
      { frame: first, carry: ({ id }) => fromFirst.find(id), showsNames: false },
      ...frames.slice(1).map(closedInput),
    ],
  };
}

export function union({ inputs: frames, options, origin }: Unresolved<"union">): Frame {
  const { projections, output, columns, inputs } = align(frames, options, false, origin);
  return frames[0].analyzer.frame({ kind: "union", children: projections, columns: output, origin }, columns, inputs);
}

export function setOperation({ left, right, operation, all, origin }: Unresolved<"set-operation">): Frame {
  const { projections, columns, inputs } = align([left, right], {}, true, origin);
  const [first, second] = projections as [Project, Project];
  return left.analyzer.frame(
    { kind: "set-operation", operation, all, left: first, right: second, origin },
    columns,
    inputs,
  );
}
