import {
  type Attribute,
  type Expr,
  exprText,
  followsRows,
  type Generate,
  isPassed,
  type Join,
  keepsData,
  mapOperands,
  operandsOf,
  otherSide,
  outputOf,
  type Plan,
  type Project,
  referencesOf,
  type Side,
  splitAt,
  traitsOf,
} from "../logical";
import { enumeration, isNumberList, isProduct } from "./number-lists";

/** A step that computes a column on the way, and what the column is in terms of that step's input. */
export interface Definition {
  readonly step: Project | Generate | Join;
  readonly attribute: Attribute;
  readonly expr: Expr;
  /** The nearest step above it whose result for one row depends on other rows. */
  readonly across: Plan | undefined;
}

/** One route by which rows reach a plan: a union has one for each of its inputs. */
export interface Branch {
  /** The traced expressions, over the columns that they start from. `explode(…)` stands for a column of copies. */
  readonly exprs: readonly Expr[];
  /** The filters on the way that read nothing but those columns, in the same terms. */
  readonly filters: readonly Expr[];
  /** The other filters and the joins on the way, as text that is equal where they are alike. */
  readonly narrowing: readonly string[];
  /** From the top down. */
  readonly definitions: readonly Definition[];
  /** The operator at which each of those columns starts, by its id. */
  readonly sources: ReadonlyMap<number, Plan>;
}

const MAX_BRANCHES = 16;
const MAX_DEFINITIONS = 64;
const MAX_TRACED_SIZE = 200_000;

const computedColumns = new WeakMap<Project, ReadonlyMap<number, Expr>>();

function computedBy(project: Project): ReadonlyMap<number, Expr> {
  const known = computedColumns.get(project);
  if (known) return known;
  const columns = new Map<number, Expr>();
  for (const named of project.columns) if (!isPassed(named)) columns.set(named.attribute.id, named.expr);
  computedColumns.set(project, columns);
  return columns;
}

export const hasColumn = (plan: Plan, { id }: Attribute): boolean => outputOf(plan).some((column) => column.id === id);

export const substitute = (expr: Expr, replacements: ReadonlyMap<number, Expr>): Expr =>
  expr.kind === "attribute"
    ? (replacements.get(expr.id) ?? expr)
    : mapOperands(expr, (operand) => substitute(operand, replacements));

const sizeOf = (exprs: readonly Expr[]): number => exprs.reduce((sum, expr) => sum + 1 + sizeOf(operandsOf(expr)), 0);
/** The state of one branch as it is followed down. */
class Trace implements Branch {
  filters: Expr[] = [];
  narrowing: string[] = [];
  definitions: Definition[] = [];
  sources = new Map<number, Plan>();
  across: Plan | undefined;
  /** Filters on a boolean column, which may yet turn out to be a test of the traced ones. */
  flags: Expr[] = [];
  /** The columns whose start has not been reached. */
  open: Attribute[];

  constructor(public exprs: readonly Expr[]) {
    this.open = referencesOf(...exprs);
  }

  fork(): Trace {
    const { filters, narrowing, definitions, sources, open, across, flags } = this;
    return Object.assign(new Trace(this.exprs), {
      filters: [...filters],
      narrowing: [...narrowing],
      definitions: [...definitions],
      sources: new Map(sources),
      open,
      across,
      flags: [...flags],
    });
  }

  settle(source: Plan, columns: readonly Attribute[] = this.open): undefined {
    for (const { id } of columns) this.sources.set(id, source);
    this.open = this.open.filter(({ id }) => !this.sources.has(id));
  }

  replace(replacements: ReadonlyMap<number, Expr>): void {
    this.exprs = this.exprs.map((expr) => substitute(expr, replacements));
    this.filters = this.filters.map((expr) => substitute(expr, replacements));
    this.open = referencesOf(...this.exprs).filter(({ id }) => !this.sources.has(id));
  }

  define(step: Definition["step"], columns: ReadonlyMap<number, Expr>): void {
    const defined = this.open.filter(({ id }) => columns.has(id));
    if (defined.length === 0) return;
    if (this.definitions.length > MAX_DEFINITIONS || sizeOf(this.exprs) > MAX_TRACED_SIZE) {
      this.settle(step);
      return;
    }
    for (const attribute of defined) {
      const expr = columns.get(attribute.id) as Expr;
      if (expr.kind !== "attribute") this.definitions.push({ step, attribute, expr, across: this.across });
    }
    this.replace(columns);
  }

  filter(condition: Expr): void {
    for (const part of splitAt("and", condition)) {
      const read = referencesOf(part);
      const traced = read.filter(({ id }) => this.open.some((column) => column.id === id));
      if (traced.length === read.length) this.filters.push(part);
      else if (read.length === 1 && read[0]?.type.kind === "boolean") this.flags.push(part);
      else this.narrowing.push(exprText(part));
      // What such a filter leaves of a column of copies cannot be told.
      if (traced.length > 0 && traced.length < read.length) this.filters.push(unreadable(traced));
    }
  }

  /** Takes in the columns of one side of a join, so that the trace can go on down the other. */
  absorb(join: Join, side: Side, columns: readonly Attribute[]): void {
    const [branch, ...more] = lineageOf(join[side], columns);
    if (!branch || more.length > 0) {
      this.settle(join, columns);
      return;
    }
    const copies = isProduct(join) ? copiesIn(branch) : undefined;
    const exprs = branch.exprs.map((expr) => (copies ? substitute(expr, copies) : expr));
    const replacements = new Map(columns.map(({ id }, index) => [id, exprs[index] as Expr]));
    for (const [id, source] of branch.sources) this.sources.set(id, source);
    this.filters.push(...branch.filters.map((expr) => (copies ? substitute(expr, copies) : expr)));
    if (copies) {
      this.definitions.push(
        ...columns.map((attribute, index) => ({
          step: join,
          attribute,
          expr: exprs[index] as Expr,
          across: this.across,
        })),
      );
    } else {
      this.definitions.push(...branch.definitions.map((one) => ({ ...one, across: one.across ?? this.across })));
      this.narrowing.push(`join@${join.origin}`);
    }
    this.replace(replacements);
  }

  /** Of a join's two sides, the rows come from the one that is not a list of numbers, or else from the left. */
  through(join: Join): Plan {
    const onRight = this.open.filter((column) => hasColumn(join.right, column));
    const columns = { left: this.open.filter((column) => !onRight.includes(column)), right: onRight };
    const isList = (side: Side): boolean => isProduct(join) && isNumberList(join[side]);
    const main = columns.left.length === 0 || isList("left") ? (isList("right") ? "left" : "right") : "left";
    const minor = otherSide(main);
    if (columns[minor].length > 0) this.absorb(join, minor, columns[minor]);
    else if (!isList(minor)) this.narrowing.push(`join@${join.origin}`);
    return join[main];
  }

  /** Returns the operator to go on with. */
  step(plan: Plan): Plan | undefined {
    if (plan.kind === "join") return this.through(plan);
    if (!followsRows(plan)) return this.settle(plan);
    if (keepsData(plan)) return plan.child;
    if (!traitsOf(plan).rowByRow) this.across = plan;
    switch (plan.kind) {
      case "project":
        this.define(plan, computedBy(plan));
        for (const flag of this.flags.splice(0)) this.filter(substitute(flag, computedBy(plan)));
        break;
      case "filter":
        this.filter(plan.condition);
        break;
      case "limit":
      case "sample":
        this.narrowing.push(`${plan.kind}@${plan.origin}`);
        break;
      case "window":
        this.settle(plan, this.addedBy(plan.added.map(({ attribute }) => attribute)));
        break;
      case "generate": {
        const [only, ...more] = plan.added;
        if (only && more.length === 0 && !plan.outer) this.define(plan, new Map([[only.id, plan.generator]]));
        else this.settle(plan, this.addedBy(plan.added));
        break;
      }
      case "distinct":
        break;
      default:
        plan satisfies never;
    }
    return plan.child;
  }

  private addedBy(added: readonly Attribute[]): Attribute[] {
    return this.open.filter(({ id }) => added.some((attribute) => attribute.id === id));
  }
}

const unreadable = (args: readonly Expr[]): Expr => ({
  kind: "opaque",
  cause: "unknown",
  label: "filter",
  args,
  type: { kind: "boolean" },
});

function copiesIn({ exprs, sources }: Branch): Map<number, Expr> | undefined {
  const copies = new Map<number, Expr>();
  for (const column of referencesOf(...exprs)) {
    const values = enumeration(sources.get(column.id), column);
    if (!values) return undefined;
    copies.set(column.id, values);
  }
  return copies;
}

/** Follows expressions over a plan's output down to where their columns start. It loops, so depth is no limit. */
export function lineageOf(plan: Plan, exprs: readonly Expr[]): Branch[] {
  const branches: Branch[] = [];
  const pending = [{ plan, trace: new Trace(exprs) }];
  for (let next = pending.shift(); next; next = pending.shift()) {
    const { trace } = next;
    let at: Plan | undefined = next.plan;
    while (at && at.kind !== "union" && trace.open.length > 0) at = trace.step(at);
    const splits = at?.kind === "union" && trace.open.length > 0 ? at : undefined;
    if (!splits || branches.length + pending.length + splits.children.length > MAX_BRANCHES) {
      if (splits) trace.settle(splits);
      trace.narrowing.push(...trace.flags.map(exprText));
      branches.push(trace);
      continue;
    }
    for (const child of splits.children) {
      const fork = trace.fork();
      fork.replace(new Map(splits.columns.map(({ id }, index) => [id, outputOf(child)[index] as Attribute])));
      pending.push({ plan: child, trace: fork });
    }
  }
  return branches;
}

/** Equal for the same column, also where its table is read twice. */
export function sourceName({ sources }: Branch, { id, name }: Attribute): string {
  const source = sources.get(id);
  return source?.kind === "scan" ? `${source.table}.${name.toLowerCase()}` : `#${id}`;
}
