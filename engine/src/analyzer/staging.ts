import type { Origin } from "../base";
import {
  type Attribute,
  type Expr,
  exprKey,
  exprText,
  isAggregateCall,
  isDeterministic,
  isGeneratorCall,
  mapOperands,
  type NamedExpression,
  someExpr,
  type Windowed,
} from "../logical";
import { type DataType, REST, UNKNOWN } from "../spark";
import { type Frame, type FrameColumn, frameColumn, frameOver } from "./frame";
import { findByName, unknownOver } from "./names";
import { carriedOpen, restColumn } from "./open-columns";

export interface Grouping {
  readonly groupBy: readonly Expr[];
  readonly groupingSets: readonly (readonly number[])[] | undefined;
}

export const isWindowed = (expr: Expr): boolean => expr.kind === "windowed";

/**
 * The first operator of a select that has several: its aggregate, or the projection under its windows.
 * Later clauses are rewritten to read its columns, and it gains the columns that they need.
 */
export class Stage {
  private readonly columns: NamedExpression[] = [];
  private readonly byKey = new Map<string, Attribute>();
  private readonly windows = new Map<string, { readonly spec: Windowed; readonly added: NamedExpression[] }>();
  private readonly groupKeys: ReadonlySet<string>;

  constructor(
    private readonly input: Frame,
    private readonly grouping: Grouping | undefined,
    private readonly origin: Origin,
  ) {
    this.groupKeys = new Set(grouping?.groupBy.map(exprKey));
  }

  /** Computes `expr` here, as far as windows and generators allow. */
  whole(expr: Expr): Expr {
    return someExpr(expr, (part) => isWindowed(part) || isGeneratorCall(part)) ? this.parts(expr) : this.column(expr);
  }

  /** Computes here only what must be: aggregates, grouping expressions and plain columns. */
  parts(expr: Expr): Expr {
    if (expr.kind === "windowed") return this.windowColumn(expr);
    if (expr.kind === "attribute" && this.isOuter(expr)) return expr;
    if (expr.kind === "subquery") for (const attribute of expr.correlated) this.column(attribute);
    const staged = expr.kind === "attribute" || isAggregateCall(expr) || this.groupKeys.has(exprKey(expr));
    return staged && expr.kind !== "literal" ? this.column(expr) : mapOperands(expr, (operand) => this.parts(operand));
  }

  passOn(column: FrameColumn): FrameColumn {
    const open = column.open && carriedOpen(column.open, (attribute) => this.column(attribute), []);
    return { ...column, attribute: this.column(column.attribute), open };
  }

  /** The rest of a select list that cannot be followed. A name asked of it is taken from the input where that has it. */
  unknownColumns(): FrameColumn {
    const rest = this.newAttribute("*", REST);
    this.columns.push({ attribute: rest, expr: { ...unknownOver("*", this.input.columns), type: rest.type } });
    return restColumn(rest, (name) => {
      const match = this.grouping ? undefined : findByName(this.input, [name], "columns");
      if (match) return this.column(match.expr);
      const attribute = this.newAttribute(name, UNKNOWN);
      this.columns.push({ attribute, expr: unknownOver(name, this.input.columns) });
      return attribute;
    });
  }

  frame(): Frame {
    const { input, grouping, columns, origin } = this;
    const carry = (attribute: Attribute): Attribute | undefined =>
      !grouping || this.groupKeys.has(exprKey(attribute)) ? this.column(attribute) : undefined;
    const base = { child: input.plan, columns, origin };
    const plan = grouping
      ? ({ kind: "aggregate", ...base, ...grouping } as const)
      : ({ kind: "project", ...base } as const);
    return input.session.frame(plan, [], [{ frame: input, carry, showsNames: !grouping }]);
  }

  /** One operator for each different window, as Spark makes them. */
  withWindows(frame: Frame): Frame {
    return [...this.windows.values()].reduce((below, { spec: { partitionBy, orderBy }, added }) => {
      const plan = { kind: "window", child: below.plan, partitionBy, orderBy, added, origin: this.origin } as const;
      return frameOver(
        below,
        plan,
        added.map(({ attribute }) => frameColumn(attribute)),
      );
    }, frame);
  }

  private newAttribute(name: string, type: DataType): Attribute {
    return this.input.session.attributes.make(name, type, this.origin);
  }

  private isOuter({ id }: Attribute): boolean {
    return this.input.session.outerScopes.some((scope) => scope.read.has(id));
  }

  private column(expr: Expr): Attribute {
    const key = exprKey(expr);
    const known = this.byKey.get(key);
    if (known && isDeterministic(expr)) return known;
    // Under a rollup a grouping column gains NULLs, so it is no longer the input's column.
    const passes = expr.kind === "attribute" && !this.grouping?.groupingSets;
    const attribute = passes ? expr : this.newAttribute(exprText(expr), expr.type);
    this.input.session.listedTables.defined(attribute, expr);
    this.byKey.set(key, attribute);
    this.columns.push({ attribute, expr });
    return attribute;
  }

  private windowColumn(written: Windowed): Attribute {
    const operand = (expr: Expr): Expr => (expr.kind === "literal" ? expr : this.whole(expr));
    const call = mapOperands(written.call, operand);
    const spec = {
      ...written,
      call,
      partitionBy: written.partitionBy.map(operand),
      orderBy: written.orderBy.map(operand),
    };
    const key = `${spec.partitionBy.map(exprKey)};${spec.orderBy.map(exprKey)}`;
    const window = this.windows.get(key) ?? { spec, added: [] };
    this.windows.set(key, window);
    const known = window.added.find(({ expr }) => exprKey(expr) === exprKey(call));
    const attribute = known?.attribute ?? this.newAttribute(exprText(written), written.type);
    if (!known) window.added.push({ attribute, expr: call });
    return attribute;
  }
}
