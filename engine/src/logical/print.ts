// Prints plans and expressions in the notation of Spark's `explain(true)`. What our plans do not hold, such as a sort's
// direction or a window's frame, is left out. A few lines say more than Spark's, so that each rewrite shows.
import { maskCredentials } from "../base";
import { typeText } from "../spark";
import {
  type Attribute,
  type Call,
  type Expr,
  isPassed,
  isPulledUp,
  type NamedExpression,
  type Subquery,
  splitValues,
} from "./expr";
import {
  type Alias,
  type Join,
  type JoinType,
  type Limit,
  type LocalData,
  type Plan,
  type Repartition,
  type Scan,
  SIDES,
} from "./operators";
import { childrenOf, subqueriesOf } from "./traverse";

/** How to draw one kind of tree. */
export interface TreeShape<Node> {
  /** It is called in the order of the lines, so that ids can be numbered as they appear. */
  line(node: Node): string;
  children(node: Node): readonly Node[];
  /** Trees that the node holds without reading them as inputs, such as subqueries. They are drawn one level deeper. */
  innerChildren?(node: Node): readonly Node[];
}

/** Self-joins double a plan's tree at each level. After this many lines, a subtree is drawn only once. */
const MAX_LINES_WITH_REPEATS = 500;

/** Draws a tree with Spark's `:-` and `+-` branches. It loops, so depth is no limit. */
export function drawTree<Node>(root: Node, shape: TreeShape<Node>): string {
  const lines: string[] = [];
  const firstLines = new Map<Node, number>();
  const pending = [{ node: root, branch: "", indent: "" }];
  const pushAll = (nodes: readonly Node[], indent: string): void => {
    for (const [fromEnd, node] of nodes.toReversed().entries())
      pending.push({ node, branch: indent + (fromEnd ? ":- " : "+- "), indent: indent + (fromEnd ? ":  " : "   ") });
  };
  for (let next = pending.pop(); next; next = pending.pop()) {
    const { node, branch, indent } = next;
    const [children, inner] = [shape.children(node), shape.innerChildren?.(node) ?? []];
    const firstLine = firstLines.get(node);
    const elided = firstLine && lines.length >= MAX_LINES_WITH_REPEATS && children.length + inner.length > 0;
    lines.push(branch + shape.line(node) + (elided ? ` (as on line ${firstLine})` : ""));
    if (elided) continue;
    if (!firstLine) firstLines.set(node, lines.length);
    pushAll(children, indent);
    pushAll(inner, indent + (children.length > 0 ? ":  " : "   "));
  }
  return lines.join("\n");
}

const INFIX = new Set(["=", "<=>", "<", "<=", ">", ">=", "+", "-", "*", "/", "%", "div"]);

/** Prints the expressions of one plan. It numbers ids from 1 as they appear, so that equal plans give equal text. */
export class ExprPrinter {
  readonly #numbers = new Map<number | Subquery, number>();
  /** The outer value that each parameter of a pulled-up subquery stands for. */
  readonly #parameters = new Map<number, Expr>();

  expr(expr: Expr): string {
    switch (expr.kind) {
      case "attribute": {
        const outer = this.#parameters.get(expr.id);
        const text = outer ? this.expr(outer) : this.#attribute(expr);
        return expr.ahead ? `advanced(${text}, ${expr.ahead.steps})` : text;
      }
      case "literal":
        return maskCredentials(String(expr.value));
      case "call":
        return this.#call(expr);
      case "cast":
        return `cast(${this.expr(expr.child)} as ${typeText(expr.type)})`;
      case "field":
        return `${this.expr(expr.child)}.${expr.name}`;
      case "windowed":
        return `${this.expr(expr.call)} windowspecdefinition(${this.#joined([...expr.partitionBy, ...expr.orderBy])})`;
      case "subquery":
        return this.#subquery(expr);
      case "opaque":
        return `${maskCredentials(expr.label)}(${this.#joined(expr.args)})`;
    }
  }

  /** Such as `[a#1, (b#2 + 1)]`. */
  list(exprs: readonly Expr[], separator = ", "): string {
    return `[${this.#joined(exprs, separator)}]`;
  }

  /** Such as `[a#1, (b#2 + 1) AS c#3]`. */
  namedList(columns: readonly NamedExpression[]): string {
    const named = (column: NamedExpression): string =>
      isPassed(column) ? this.expr(column.expr) : `${this.expr(column.expr)} AS ${this.#attribute(column.attribute)}`;
    return `[${columns.map(named).join(", ")}]`;
  }

  #joined(exprs: readonly Expr[], separator = ", "): string {
    return exprs.map((expr) => this.expr(expr)).join(separator);
  }

  #number(key: number | Subquery): number {
    if (!this.#numbers.has(key)) this.#numbers.set(key, this.#numbers.size + 1);
    return this.#numbers.get(key) as number;
  }

  #attribute({ name, id, type }: Attribute): string {
    return `${maskCredentials(name)}#${this.#number(id)}${type.kind === "bigint" ? "L" : ""}`;
  }

  #call({ name, args, distinct }: Call): string {
    const texts = args.map((arg) => this.expr(arg));
    if (INFIX.has(name)) return `(${texts.join(` ${name} `)})`;
    switch (name) {
      case "and":
      case "or":
        return `(${texts.join(` ${name.toUpperCase()} `)})`;
      case "not":
        return `NOT ${texts[0]}`;
      case "negative":
        return `-${texts[0]}`;
      case "like":
        return texts.join(" LIKE ");
      case "in":
        return `${texts[0]} IN (${texts.slice(1).join(",")})`;
      case "case": {
        const keyword = (index: number): string => (index % 2 ? "THEN" : index === texts.length - 1 ? "ELSE" : "WHEN");
        return `CASE ${texts.map((text, index) => `${keyword(index)} ${text}`).join(" ")} END`;
      }
      default:
        return `${name}(${distinct ? "distinct " : ""}${texts.join(", ")})`;
    }
  }

  /** Spark lists the outer columns that a subquery reads, and then the conditions that were pulled out of it. */
  #partsOf(subquery: Subquery): { tested: readonly Expr[]; correlation: readonly Expr[] } {
    if (!isPulledUp(subquery)) return { tested: subquery.values, correlation: subquery.correlated };
    const { tested, outer } = splitValues(subquery);
    for (const [index, { id }] of subquery.parameters.entries()) this.#parameters.set(id, outer[index] as Expr);
    return { tested, correlation: subquery.condition ? [...outer, subquery.condition] : outer };
  }

  #subquery(subquery: Subquery): string {
    const { tested, correlation } = this.#partsOf(subquery);
    const values = this.#joined(tested);
    const reference = `#${this.#number(subquery)} ${this.list(correlation, " && ")}`;
    switch (subquery.form) {
      case "in":
        return `${tested.length > 1 ? `(${values})` : values} IN (list${reference})`;
      case "exists":
        return `exists${reference}`;
      case "scalar":
        return `scalar-subquery${reference}`;
    }
  }
}

/** Spark's names, which its logical and its physical plans share. */
export const JOIN_TYPE_NAMES: Readonly<Record<JoinType, string>> = {
  inner: "Inner",
  cross: "Cross",
  left_outer: "LeftOuter",
  right_outer: "RightOuter",
  full_outer: "FullOuter",
  left_semi: "LeftSemi",
  left_anti: "LeftAnti",
  existence: "ExistenceJoin",
};

/** An operator's name and the arguments that it has. */
const operator = (name: string, ...args: (string | number | boolean | undefined)[]): string =>
  `${name} ${args.filter((arg) => arg !== undefined).join(", ")}`.trimEnd();

function joinLine(join: Join, print: ExprPrinter): string {
  const type = join.variant === "single" ? "LeftSingle" : JOIN_TYPE_NAMES[join.type];
  return operator(
    "Join",
    join.exists ? `${type}(${print.expr(join.exists)})` : type,
    join.condition && print.expr(join.condition),
    ...SIDES.map((side) => join.hints?.[side] && `${side}Hint=(strategy=${join.hints[side].strategy})`),
    // Spark shows these two elsewhere: as a flag of the physical join, and as a filter on the side.
    join.variant === "null-aware" ? "nullAware" : undefined,
    join.runtimeFilter && `${join.runtimeFilter.side}RuntimeFilter=${join.runtimeFilter.kind}`,
  );
}

/** One `Limit` stands for Spark's `GlobalLimit` over a `LocalLimit` over an `Offset`. */
function limitLine({ count, offset, local }: Limit): string {
  if (count === undefined) return operator("Offset", offset);
  return operator(local ? "LocalLimit" : "GlobalLimit", count, offset > 0 ? `offset=${offset}` : undefined);
}

/** The types of nested columns are shown, as schema pruning changes nothing else. */
function scanLine({ table, columns, format }: Scan, print: ExprPrinter): string {
  const relation = `${maskCredentials(table)}${print.list(columns, ",")} ${format ?? ""}`.trimEnd();
  const nested = columns.filter(({ type }) => type.kind === "struct" || type.kind === "array");
  return operator("Relation", relation, ...nested.map((column) => `${print.expr(column)}: ${typeText(column.type)}`));
}

function localLine({ source, columns, rowCount }: LocalData, print: ExprPrinter): string {
  if (source === "python") return operator("LogicalRDD", print.list(columns));
  if (rowCount === 0) return operator("LocalRelation", "<empty>", print.list(columns));
  return operator("LocalRelation", print.list(columns), rowCount && `rowCount=${rowCount}`);
}

const ALIAS_NAMES: Readonly<Record<Alias["of"], string>> = {
  table: "SubqueryAlias",
  view: "SubqueryAlias",
  alias: "SubqueryAlias",
  "sql-view": "View",
  cte: "CTERelationRef",
};

function repartitionLine({ how, count, by, sharesCte }: Repartition, print: ExprPrinter): string {
  if (sharesCte) return "CTERelationDef";
  switch (how) {
    case "hash":
      return operator("RepartitionByExpression", print.list(by), count);
    case "range":
      return operator("RepartitionByExpression", print.list(by), count, "range");
    case "round-robin":
    case "coalesce":
      return operator("Repartition", count, how === "round-robin");
    case "rebalance":
      return operator("RebalancePartitions", print.list(by), count);
  }
}

/** One operator's line, without its inputs. */
export function operatorLine(plan: Plan, print: ExprPrinter): string {
  switch (plan.kind) {
    case "eval-python":
      return operator(
        "BatchEvalPython",
        print.list(plan.added.map(({ expr }) => expr)),
        print.list(plan.added.map(({ attribute }) => attribute)),
      );
    case "expand":
      return operator(
        "Expand",
        `[${plan.projections.map((copy) => print.list(copy)).join(", ")}]`,
        print.list(plan.columns),
      );
    case "scan":
      return scanLine(plan, print);
    case "local":
      return localLine(plan, print);
    case "range": {
      const { bounds, partitions } = plan;
      const range = bounds ? `${bounds.start}, ${bounds.end}, step=${bounds.step}` : "unknown";
      const splits = partitions === undefined ? "" : `, splits=Some(${partitions})`;
      return operator("Range", `(${range}${splits})`, print.list([plan.column]));
    }
    case "one-row":
      return "OneRowRelation";
    case "opaque":
      return operator("Opaque", maskCredentials(plan.label), print.list(plan.columns));
    case "project":
      return operator("Project", print.namedList(plan.columns));
    case "filter":
      return operator("Filter", print.expr(plan.condition));
    case "aggregate": {
      const sets = plan.groupingSets && `groupingSets=${JSON.stringify(plan.groupingSets)}`;
      return operator("Aggregate", print.list(plan.groupBy), print.namedList(plan.columns), sets);
    }
    case "distinct":
      return operator("Deduplicate", print.list(plan.keys));
    case "window": {
      const { added, partitionBy, orderBy, groupLimit } = plan;
      const limit = groupLimit === undefined ? undefined : `groupLimit=${groupLimit}`;
      return operator("Window", print.namedList(added), print.list(partitionBy), print.list(orderBy), limit);
    }
    case "generate":
      return operator("Generate", print.expr(plan.generator), plan.outer, print.list(plan.added));
    case "limit":
      return limitLine(plan);
    case "sort":
      return operator("Sort", print.list(plan.by), plan.global);
    case "repartition":
      return repartitionLine(plan, print);
    case "sample":
      return operator("Sample", plan.fraction);
    case "alias":
      return operator(ALIAS_NAMES[plan.of], maskCredentials(plan.name.join(".")));
    case "hint":
      return operator("ResolvedHint", plan.strategy && `(strategy=${plan.strategy})`);
    case "cache":
      return plan.how === "cache" ? "InMemoryRelation" : "Checkpoint";
    case "write": {
      const { partitionBy, bucketBy } = plan;
      const buckets =
        bucketBy && `${bucketBy.count ?? "unknown"} buckets, bucket columns: ${print.list(bucketBy.keys)}`;
      return operator("WriteFiles", partitionBy.length > 0 ? print.list(partitionBy) : undefined, buckets);
    }
    case "union":
      return operator("Union", print.list(plan.columns));
    case "set-operation":
      return operator(plan.operation === "intersect" ? "Intersect" : "Except", plan.all ? "All" : undefined);
    case "join":
      return joinLine(plan, print);
  }
}

/** The plan as a tree of text, with each subquery under the operator that holds it. */
export function printPlan(root: Plan): string {
  const print = new ExprPrinter();
  return drawTree(root, {
    line: (plan) => operatorLine(plan, print),
    children: childrenOf,
    innerChildren: (plan) => subqueriesOf(plan).map((subquery) => subquery.plan),
  });
}
