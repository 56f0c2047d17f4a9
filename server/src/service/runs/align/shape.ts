// The form in which a run's plan and the code's are compared. It keeps what says which query a plan is, and drops what
// sizes and AQE decide: strategies, exchanges, local sorts and partial aggregates.
import { memoize, postOrder } from "@joinlens/engine/base";
import type { JoinType, Side } from "@joinlens/engine/logical";
import type { TableName } from "./table-names";

export type NodeKind =
  | "scan"
  /** Local data, a range, an RDD, or a part that AQE found empty. */
  | "local"
  /** All the filters and projections between two other nodes. */
  | "select"
  | "join"
  | "aggregate"
  | "window"
  | "sort"
  | "repartition"
  | "limit"
  | "generate"
  | "map-groups"
  /** Of two inputs. A longer union is a chain of these. */
  | "union"
  /** An operator's input, and one of its subqueries. */
  | "subquery"
  /** Code that is not followed. It may stand for any operators. */
  | "opaque"
  | "cache"
  | "checkpoint";

/** A column of a table or of local data, from which others are computed. */
interface SourceColumn {
  readonly name: string;
  readonly table?: TableName;
}

export interface JoinKey {
  /** Its columns' names at the join. It has none where they cannot be told. */
  readonly names: readonly string[];
  readonly sources: readonly SourceColumn[];
}

export interface JoinShape {
  /** Absent where the code does not tell. */
  readonly type: JoinType | undefined;
  /** Before the optimizer narrowed it. */
  readonly writtenType?: JoinType;
  readonly keys: readonly Readonly<Record<Side, JoinKey>>[];
  /** It ran as a nested loop or a cartesian product. */
  readonly isKeyless?: boolean;
}

export interface ShapeNode<Operator = unknown> {
  readonly kind: NodeKind;
  /** Its place among the shape's nodes. */
  readonly index: number;
  /** At most two. */
  readonly inputs: readonly ShapeNode<Operator>[];
  readonly operator: Operator;
  /** The names of a scan's columns, a step's keys, a join's other conditions, or the columns that a select filters by. */
  readonly marks: ReadonlySet<string>;
  /** Marks that Spark may spell otherwise, so that they only tell near twins apart. */
  readonly hints: ReadonlySet<string>;
  /** It may have marks or keys that the code does not tell, or whose names a run withholds. */
  readonly isOpen: boolean;
  readonly table?: TableName;
  readonly join?: JoinShape;
}

export interface Shape<Operator = unknown> {
  /** Each after its inputs. */
  readonly nodes: readonly ShapeNode<Operator>[];
  readonly root: ShapeNode<Operator>;
  /** The names of the columns that its nodes go by and that no scan or projection defines, as an aggregate's results. */
  readonly untraced: ReadonlySet<string>;
  /** The names of all the columns that it reads or defines. */
  readonly names: ReadonlySet<string>;
  /** Equal for shapes that align alike with any other. */
  readonly signature: string;
}

/** A shape's nodes without those of its runtime filters. */
export const reachedIn = memoize(({ root }: Shape): ShapeNode[] => postOrder(root, ({ inputs }) => inputs));

export interface NamedColumn {
  readonly doubtfulName?: string;
  readonly name: string | undefined;
  readonly id: number;
}

/** An expression as both kinds of plan can give it. */
export interface ExprOutline {
  readonly columns: readonly NamedColumn[];
  readonly functions: readonly string[];
}

/** The mark of a local node that is a range. */
export const RANGE = "range";

/** Starts the hint of a column that a select computes. */
export const MADE = "as ";

/** A wider expression keeps only this many of its sources. */
const MAX_SOURCES = 12;

/** Spark's own names for columns that it adds, or makes from an expression. */
const GENERATED_NAME =
  /[^\p{L}\p{N}_ -]|^(?:_(?:w\d|we\d|groupingexpression|extract_|gen_alias|common_expr|nondeterministic|aggregate|group_key|pre_|c\d+$)|pythonudf|spark_grouping_id$|gid$|exists$|alwaystrue$|sum$|vcol|min_count$|mergedvalue$|empty2null|sort key$|mark$)/u;

/** The tests that both kinds of plan spell alike. */
const TESTS = new Set(["=", "<=>", "<", "<=", ">", ">=", "in", "or", "not", "isnull"]);
const AGGREGATES = new Set(["sum", "avg", "min", "max", "count", "collect_list", "collect_set"]);

/** In lower case. Nothing of a shape is shown, so a run's doubtful name will do. */
export const spellingOf = ({ name, doubtfulName }: Omit<NamedColumn, "id">): string | undefined =>
  (name ?? doubtfulName)?.toLowerCase();

export function writtenName(column: Omit<NamedColumn, "id">): string | undefined {
  const name = spellingOf(column);
  return name === undefined || GENERATED_NAME.test(name) ? undefined : name;
}

type NodeFacts = Partial<Pick<ShapeNode, "isOpen" | "table" | "join">> & {
  readonly marks?: readonly string[];
  readonly hints?: readonly string[];
};

/** The filters and projections so far above a node. They become one node when another reads them. */
export interface Branch<Operator> {
  readonly node: ShapeNode<Operator>;
  readonly select?: Required<Pick<NodeFacts, "marks" | "hints" | "isOpen">>;
}

/** Builds a shape from a plan's operators, each after its inputs, and traces its columns on the way. */
export class ShapeBuilder<Operator> {
  private readonly nodes: ShapeNode<Operator>[] = [];
  private readonly sources = new Map<number, readonly SourceColumn[]>();
  private readonly aliases = new Map<number, string>();
  private readonly untraced = new Set<string>();
  private readonly names = new Set<string>();
  private readonly selects = new Map<Branch<Operator>, ShapeNode<Operator>>();

  read(columns: readonly NamedColumn[], table?: TableName): void {
    for (const column of columns) {
      const name = spellingOf(column);
      if (name) this.sources.set(column.id, [{ name, table }]);
    }
  }

  /** Notes columns that the plan has, wherever it makes them. */
  list(columns: readonly NamedColumn[]): void {
    for (const name of columns.map(spellingOf)) if (name) this.names.add(name);
  }

  define(column: NamedColumn, from: readonly NamedColumn[]): void {
    if (!this.sources.has(column.id)) this.sources.set(column.id, this.sourcesOf(from));
  }

  /** A union's column goes by its first input's, but may be any input's table's. */
  merge(column: NamedColumn, first: NamedColumn): void {
    this.sources.set(column.id, this.sources.get(column.id) ?? this.sourcesOf([first]).map(({ name }) => ({ name })));
  }

  /** Gives a column the name that it gets further up. */
  alias({ id }: NamedColumn, name: string): void {
    this.aliases.set(id, name);
  }

  private nameOf(column: NamedColumn): string | undefined {
    return writtenName(column) ?? this.aliases.get(column.id);
  }

  private sourcesOf(columns: readonly NamedColumn[]): SourceColumn[] {
    const all = columns.flatMap((column) => {
      const name = this.nameOf(column);
      return this.sources.get(column.id) ?? (name ? { name } : []);
    });
    return [...new Set(all)].slice(0, MAX_SOURCES);
  }

  /** A column that Spark has named goes by the names of its sources. */
  namesOf(exprs: readonly Pick<ExprOutline, "columns">[]): string[] {
    return exprs
      .flatMap(({ columns }) => columns)
      .flatMap((column) => {
        const name = this.nameOf(column);
        if (name && !this.sources.has(column.id)) this.untraced.add(name);
        return name ?? this.sourcesOf([column]).map((source) => source.name);
      });
  }

  keyOf(expr: Pick<ExprOutline, "columns">): JoinKey {
    return { names: this.namesOf([expr]), sources: this.sourcesOf(expr.columns) };
  }

  /** As `sum amount`. */
  aggregatesIn(calls: readonly ExprOutline[]): string[] {
    return calls.flatMap((call) => {
      const [name = ""] = call.functions;
      return AGGREGATES.has(name) ? `${name} ${this.namesOf([call]).sort()}` : [];
    });
  }

  /** `conditions` are the operands of an `AND`. Spark infers tests for NULL by itself, so those say little. */
  filtered(input: Branch<Operator>, conditions: readonly ExprOutline[], isOpen = false): Branch<Operator> {
    const written = conditions.filter(({ functions }) => functions[0] !== "isnotnull");
    const hints = written.flatMap((condition) => {
      const [name] = this.namesOf([condition]).sort();
      return condition.functions.filter((each) => TESTS.has(each)).map((test) => `${name} ${test}`);
    });
    return this.selected(input, this.namesOf(written), hints, isOpen);
  }

  /** Where a computed column stands depends on how projections collapse, so its name is only a hint. */
  projected(input: Branch<Operator>, made: readonly { column: NamedColumn; expr: ExprOutline }[]): Branch<Operator> {
    // Spark casts a column under its own name, to show it or to write it.
    const names = made.flatMap(({ column, expr }) => {
      const name = writtenName(column);
      if (!name || expr.columns.some((read) => writtenName(read) === name)) return [];
      if (expr.functions.length > 0 || expr.columns.length === 0) return `${MADE}${name}`;
      // A mere new name may be given inside an aggregate or a window, where a plan does not show it.
      return expr.columns.every(writtenName) ? name : [];
    });
    return this.selected(input, [], names, false);
  }

  add(kind: NodeKind, operator: Operator, inputs: readonly Branch<Operator>[], facts?: NodeFacts): Branch<Operator> {
    const closed = inputs.map((input) => this.close(input));
    const { marks, hints, isOpen = false, table, join } = facts ?? {};
    const index = this.nodes.length;
    const sets = { marks: new Set(marks), hints: new Set(hints) };
    const node = { kind, index, inputs: closed, operator, ...sets, isOpen, table, join };
    this.nodes.push(node);
    return { node };
  }

  /** Puts any number of inputs under nodes that take two. */
  chain(kind: NodeKind, operator: Operator, inputs: readonly Branch<Operator>[]): Branch<Operator> {
    return inputs.reduce((left, right) => this.add(kind, operator, [left, right]));
  }

  close(branch: Branch<Operator>): ShapeNode<Operator> {
    const { node, select } = branch;
    if (!select) return node;
    const closed = this.selects.get(branch) ?? this.add("select", node.operator, [{ node }], select).node;
    this.selects.set(branch, closed);
    return closed;
  }

  /** `extra` is whatever else an alignment reads of the plan. */
  finish(top: Branch<Operator>, extra: () => unknown): Shape<Operator> {
    const root = this.close(top);
    const { nodes, untraced, names } = this;
    const parts = nodes.map(({ kind, inputs, marks, hints, isOpen, table, join }) => [
      [kind, inputs.map(({ index }) => index), [...marks], [...hints]],
      [isOpen, table, join],
    ]);
    return { nodes, root, untraced, names, signature: JSON.stringify([parts, root.index, [...names], extra()]) };
  }

  private selected(input: Branch<Operator>, marks: string[], hints: string[], isOpen: boolean): Branch<Operator> {
    if (marks.length + hints.length === 0 && !isOpen) return input;
    const { node, select = { marks: [], hints: [], isOpen } } = input;
    return {
      node,
      select: {
        marks: [...select.marks, ...marks],
        hints: [...select.hints, ...hints],
        isOpen: isOpen || select.isOpen,
      },
    };
  }
}
