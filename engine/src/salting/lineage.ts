/**
 * Column lineage. An expression over a plan's output is rewritten, operator by operator, into one over the columns that
 * it starts from, so a salt reads the same however many `withColumn`s, views or helpers it passed through.
 */

import { memoize } from "../base";
import {
  type Attribute,
  type Call,
  type Expr,
  evaluate,
  exprText,
  followsRows,
  type Generate,
  isPassed,
  type Join,
  keepsData,
  literal,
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
import { arrayOf, BIGINT } from "../spark";

/** A step that computes a column on the way, and what the column is in terms of that step's input. */
export interface Definition {
  readonly step: Project | Generate | Join;
  readonly attribute: Attribute;
  readonly expr: Expr;
  /** The nearest operator above it whose result for one row depends on other rows. */
  readonly across: Plan | undefined;
}

/** One route by which rows reach a plan: a union has one for each of its inputs. */
export interface Route {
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

const MAX_ROUTES = 16;
const MAX_DEFINITIONS = 64;
const MAX_TRACED_SIZE = 200_000;

const computedBy = memoize(
  ({ columns }: Project): ReadonlyMap<number, Expr> =>
    new Map(columns.filter((named) => !isPassed(named)).map(({ attribute, expr }) => [attribute.id, expr])),
);

export const hasColumn = (plan: Plan, { id }: Attribute): boolean => outputOf(plan).some((column) => column.id === id);

export const substitute = (expr: Expr, replacements: ReadonlyMap<number, Expr>): Expr =>
  expr.kind === "attribute"
    ? (replacements.get(expr.id) ?? expr)
    : mapOperands(expr, (operand) => substitute(operand, replacements));

const sizeOf = (exprs: readonly Expr[]): number => exprs.reduce((sum, expr) => sum + 1 + sizeOf(operandsOf(expr)), 0);

/** The state of one route as it is followed down. */
class Tracer implements Route {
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

  fork(): Tracer {
    const { filters, narrowing, definitions, sources, open, across, flags } = this;
    return Object.assign(new Tracer(this.exprs), {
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
      // Such a filter may drop some of the copies, and which ones is unknown.
      if (traced.length > 0 && traced.length < read.length) this.filters.push(unreadable(traced));
    }
  }

  /** Takes in the columns of one side of a join, so that the trace can go on down the other. */
  absorb(join: Join, side: Side, columns: readonly Attribute[]): void {
    const [route, ...more] = lineageOf(join[side], columns);
    if (!route || more.length > 0) {
      this.settle(join, columns);
      return;
    }
    const copies = isProduct(join) ? copiesIn(route) : undefined;
    const exprs = route.exprs.map((expr) => (copies ? substitute(expr, copies) : expr));
    const replacements = new Map(columns.map(({ id }, index) => [id, exprs[index] as Expr]));
    for (const [id, source] of route.sources) this.sources.set(id, source);
    this.filters.push(...route.filters.map((expr) => (copies ? substitute(expr, copies) : expr)));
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
      this.definitions.push(...route.definitions.map((one) => ({ ...one, across: one.across ?? this.across })));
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
      case "expand":
        return this.settle(plan);
      case "eval-python":
        this.replace(new Map(plan.added.map(({ attribute, expr }) => [attribute.id, expr])));
        break;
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

function copiesIn({ exprs, sources }: Route): Map<number, Expr> | undefined {
  const copies = new Map<number, Expr>();
  for (const column of referencesOf(...exprs)) {
    const values = asExplode(sources.get(column.id), column);
    if (!values) return undefined;
    copies.set(column.id, values);
  }
  return copies;
}

/** Follows expressions over a plan's output down to where their columns start. It loops, so depth is no limit. */
export function lineageOf(plan: Plan, exprs: readonly Expr[]): Route[] {
  const routes: Route[] = [];
  const pending = [{ plan, trace: new Tracer(exprs) }];
  for (let next = pending.shift(); next; next = pending.shift()) {
    const { trace } = next;
    let at: Plan | undefined = next.plan;
    while (at && at.kind !== "union" && trace.open.length > 0) at = trace.step(at);
    const splits = at?.kind === "union" && trace.open.length > 0 ? at : undefined;
    if (!splits || routes.length + pending.length + splits.children.length > MAX_ROUTES) {
      if (splits) trace.settle(splits);
      trace.narrowing.push(...trace.flags.map(exprText));
      routes.push(trace);
      continue;
    }
    for (const child of splits.children) {
      const fork = trace.fork();
      fork.replace(new Map(splits.columns.map(({ id }, index) => [id, outputOf(child)[index] as Attribute])));
      pending.push({ plan: child, trace: fork });
    }
  }
  return routes;
}

/** Equal for the same column, also where its table is read twice. */
export function sourceName({ sources }: Route, { id, name }: Attribute): string {
  const source = sources.get(id);
  return source?.kind === "scan" ? `${source.table}.${name.toLowerCase()}` : `#${id}`;
}

const call = (name: string, type: Call["type"], args: readonly Expr[]): Call => ({ kind: "call", name, type, args });

export const isProduct = ({ type, condition }: Join): boolean =>
  (type === "cross" || type === "inner") && (!condition || evaluate(condition) === true);

/** A cross join with a `range` or with literal rows acts as an `explode` of their values. This gives that expression. */
function asExplode(source: Plan | undefined, column: Attribute): Expr | undefined {
  const exploded = (name: string, args: readonly Expr[]): Expr =>
    call("explode", column.type, [call(name, arrayOf(column.type), args)]);
  if (source?.kind === "range") {
    const { bounds } = source;
    const unknown: Expr = { kind: "opaque", cause: "constant", label: "range", args: [], type: BIGINT };
    if (!bounds || bounds.step < 0n || bounds.end <= bounds.start) return exploded("sequence", [unknown, unknown]);
    return exploded("sequence", [literal(bounds.start), literal(bounds.end - 1n), literal(bounds.step)]);
  }
  if (source?.kind !== "local" || !source.rows || source.columns.length !== 1) return undefined;
  return exploded("array", source.rows.flat());
}

/** A `range`, one column of literal rows, or a `SELECT` with no `FROM`, under steps that only name or compute. */
export function isNumberList(plan: Plan): boolean {
  let below = plan;
  while (followsRows(below)) below = below.child;
  return below.kind === "range" || below.kind === "one-row" || (below.kind === "local" && below.columns.length === 1);
}
