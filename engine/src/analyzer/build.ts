// What the front ends call. Each step emits an unresolved operator, and returns its frame. Both languages go through
// here, so a join means the same in both.
import { hasHole, type Origin, phrase, withoutCredentials, withVariables } from "../base";
import { GLOBAL_TEMP, qualifiedName, type TableSchema, tableFormat } from "../catalog";
import {
  type Alias,
  type Caches,
  evaluate,
  type JoinType,
  type Limit,
  operatorsOf,
  type Plan,
  type Range,
  type Repartition,
  type Root,
  type SetOperation,
  type TableAccess,
  type WriterSpec,
  type WriteTarget,
} from "../logical";
import type { Scalar } from "../spark";
import type { Frame } from "./frame";
import { resolve } from "./resolve";
import { resolveOperator } from "./resolve-operator";
import type { Session } from "./session";
import { readerOf } from "./sources";
import { bindExpr, bindExprs, bindQuery, correlatedTo } from "./subqueries";
import {
  type GeneratorOptions,
  type HintParameter,
  type JoinOn,
  type JoinOptions,
  type LocalOptions,
  type OpaqueOptions,
  type Query,
  type ReadOptions,
  type UnionOptions,
  type UnresolvedExpr,
  type UnresolvedOperator,
  unresolvedFunction,
} from "./unresolved";

export { columnNames } from "./frame";

const emit = ({ analyzer }: Frame | Session, operator: UnresolvedOperator): Frame =>
  analyzer.analyze(operator, resolveOperator);

export interface TableOptions extends ReadOptions {
  /** A second key under which the config may list it, such as a dbt model's own name. */
  readonly listedAs?: string;
}

function listedTable(
  { environment }: Session,
  name: string,
  namespace?: string,
  listedAs?: string,
): TableSchema | undefined {
  const found = environment.findTable(name, namespace);
  if (listedAs === undefined || (found && !found.assumption)) return found;
  const listed = environment.findTable(listedAs, undefined);
  return listed && (!listed.assumption || (!found && hasHole(name))) ? listed : found;
}

/** A table's name with its variables filled in and under its namespace, and the config's entry for it. */
function namedTable(session: Session, written: string, access: TableAccess, options: TableOptions) {
  const { environment, assumedNamespace } = session;
  const filled = withVariables(written, environment.variable);
  const namespace = access === "catalog" ? session.namespace : undefined;
  const qualified = qualifiedName(filled.text, namespace);
  const isAssumed = qualified !== filled.text && namespace === assumedNamespace?.value;
  const { assumption = filled.assumption ?? (isAssumed ? assumedNamespace?.assumption : undefined), listedAs } =
    options;
  const reader = readerOf(qualified, options);
  const listed = listedTable(session, withoutCredentials(filled.text), namespace, listedAs);
  const isDoubtful = listed?.assumption !== undefined && (listedAs !== undefined || !/[./]/.test(reader.name));
  return { name: reader.name, isPath: access === "path", listed, isDoubtful, reader, assumption };
}

function relationOf(
  session: Session,
  named: ReturnType<typeof namedTable>,
  access: TableAccess,
  { streaming = false }: TableOptions,
  origin: Origin,
  alias?: readonly string[],
): UnresolvedOperator {
  const { reader, assumption, listed } = named;
  const table = access === "jdbc" || streaming ? listed : session.derived.schemaOf(named, origin);
  const isPartial = table !== undefined && session.partialTables.has(table.key);
  return { kind: "relation", reader, access, table, isPartial, streaming, assumption, alias, origin };
}

/** Reads by path, over JDBC, or from the catalog without looking at views. */
export const read = (
  session: Session,
  written: string,
  access: TableAccess,
  options: ReadOptions,
  origin: Origin,
): Frame => emit(session, relationOf(session, namedTable(session, written, access, options), access, options, origin));

/** A temp view, else a view that another file defines, else a table of the catalog. */
export function table(session: Session, name: readonly string[], options: TableOptions, origin: Origin): Frame {
  const written = name.join(".");
  const view = session.views.get(written.toLowerCase());
  if (view) return reference(view, name, session.sqlViews.has(view) ? "sql-view" : "view", origin);
  const named = namedTable(session, written, "catalog", options);
  const alias = name.map(withoutCredentials);
  const stored = options.streaming ? undefined : session.derived.viewOf(named);
  if (stored) return reference(stored.frame, alias, stored.isEphemeral ? "cte" : "sql-view", origin);
  return emit(session, relationOf(session, named, "catalog", options, origin, alias));
}

export function createView(frame: Frame, name: readonly string[]): void {
  frame.session.views.set(name.join(".").toLowerCase(), frame);
}

/** Other files of the same application may read it, as they do a stored view. */
export function createGlobalView(frame: Frame, name: readonly string[], origin: Origin): void {
  const parts = [GLOBAL_TEMP, ...name];
  createView(frame, parts);
  frame.session.written.note({ name: parts.join("."), access: "catalog", mode: "view" }, frame, origin);
}

export const range = (
  session: Session,
  bounds: Range["bounds"],
  partitions: number | undefined,
  origin: Origin,
): Frame => emit(session, { kind: "range", bounds, partitions, origin });

export const oneRow = (session: Session, origin: Origin): Frame => emit(session, { kind: "one-row", origin });

/** `VALUES` and `createDataFrame`. */
export function localData(session: Session, options: LocalOptions, origin: Origin): Frame {
  const input = oneRow(session, origin);
  const rows = options.rows?.map((row) => bindExprs(input, row));
  return emit(session, { kind: "local", input, options: { ...options, rows }, origin });
}

/** A DataFrame of which nothing is known, or the result of a step that is not modelled. */
export function opaque(session: Session, { groupBy: keys, ...options }: OpaqueOptions, origin: Origin): Frame {
  const groupBy = keys && options.inputs?.map((input, at) => bindExprs(input, keys[at] ?? []));
  return emit(session, { kind: "opaque", options, groupBy, origin });
}

/** The value of an expression that reads no column, where it can be told. */
export function constantValue(session: Session, expr: UnresolvedExpr, origin: Origin): Scalar | undefined {
  const input = oneRow(session, origin);
  return evaluate(resolve(input, bindExpr(input, expr)));
}

export const select = (input: Frame, query: Query, origin: Origin): Frame =>
  emit(input, { kind: "select", input, query: bindQuery(input, query), origin });

/** `withColumn` and `withColumns`: replaces a column in place, or adds it at the end. */
export function withColumns(
  input: Frame,
  added: readonly (readonly [name: string, expr: UnresolvedExpr])[],
  origin: Origin,
): Frame {
  const columns = added.map(([name, expr]) => [name, bindExpr(input, expr)] as const);
  return emit(input, { kind: "with-columns", input, columns, origin });
}

/** A string drops every column of that name, and an expression only the one that it resolves to. */
export function dropColumns(input: Frame, dropped: readonly (string | UnresolvedExpr)[], origin: Origin): Frame {
  const names = dropped.filter((item) => typeof item === "string");
  const exprs = dropped.flatMap((item) => (typeof item === "string" ? [] : bindExpr(input, item)));
  return emit(input, { kind: "drop-columns", input, names, exprs, origin });
}

/** `withColumnRenamed`. Like Spark, it passes over a name that the input lacks. */
export const renameColumns = (
  input: Frame,
  renames: readonly (readonly [from: string, to: string])[],
  origin: Origin,
): Frame => emit(input, { kind: "rename-columns", input, renames, origin });

/** `toDF` and the column list of a SQL alias: names the columns by position. */
export const nameColumns = (input: Frame, names: readonly string[], origin: Origin): Frame =>
  emit(input, { kind: "name-columns", input, names, origin });

/** The same rows, after a step that needs these columns to be there but computes nothing from them for the result. */
export const mention = (input: Frame, exprs: readonly UnresolvedExpr[], origin: Origin): Frame =>
  emit(input, { kind: "mention", input, exprs: bindExprs(input, exprs), origin });

/** `LATERAL VIEW`, or a generator in `FROM`: the input's columns, then the generator's. */
export const lateralView = (
  input: Frame,
  generator: UnresolvedExpr,
  { names, qualifier, outer }: GeneratorOptions,
  origin: Origin,
): Frame =>
  emit(input, {
    kind: "generate",
    input,
    generator: bindExpr(input, generator),
    options: { names, qualifier, outer },
    origin,
  });

export const filter = (input: Frame, condition: UnresolvedExpr, origin: Origin): Frame =>
  emit(input, { kind: "filter", input, condition: bindExpr(input, condition), origin });

/** `dropDuplicates` on `keys`, or `distinct` without them. */
export const distinct = (input: Frame, keys: readonly UnresolvedExpr[] | undefined, origin: Origin): Frame =>
  emit(input, { kind: "distinct", input, keys: keys && bindExprs(input, keys), origin });

export const limit = (input: Frame, count: Limit["count"], offset: number, origin: Origin): Frame =>
  emit(input, { kind: "limit", input, count, offset, origin });

export const sort = (input: Frame, by: readonly UnresolvedExpr[], global: boolean, origin: Origin): Frame =>
  emit(input, { kind: "sort", input, by: bindExprs(input, by), global, origin });

export const repartition = (
  input: Frame,
  how: Repartition["how"],
  count: Repartition["count"],
  by: readonly UnresolvedExpr[],
  origin: Origin,
): Frame => emit(input, { kind: "repartition", input, how, count, by: bindExprs(input, by), origin });

export const sample = (input: Frame, fraction: number | undefined, origin: Origin): Frame =>
  emit(input, { kind: "sample", input, fraction, origin });

/** Unlike `cache`, a checkpoint is a new DataFrame. */
export const checkpoint = (input: Frame, origin: Origin, eager = true): Frame =>
  emit(input, { kind: "checkpoint", input, eager, origin });

export const alias = (input: Frame, name: string, origin: Origin): Frame =>
  emit(input, { kind: "alias", input, name: [name], of: "alias", origin });

/** One use of a CTE or a view. Each use has its own column ids. */
export const reference = (input: Frame, name: readonly string[], of: Alias["of"], origin: Origin): Frame =>
  emit(input, { kind: "reference", input, name, of, origin });

/** `df.hint(…)`, `broadcast(df)`, or one hint of a SQL comment. The hint that is applied last wins. */
export const hint = (input: Frame, name: string, parameters: readonly HintParameter[], origin: Origin): Frame =>
  emit(input, { kind: "hint", input, name, parameters, origin });

/** `UNION ALL`. SQL's plain `UNION` is this and then `distinct`. */
export const union = (inputs: readonly [Frame, ...Frame[]], options: UnionOptions, origin: Origin): Frame =>
  emit(inputs[0], { kind: "union", inputs: [...inputs], options, origin });

export const setOperation = (
  left: Frame,
  right: Frame,
  operation: SetOperation["operation"],
  all: boolean,
  origin: Origin,
): Frame => emit(left, { kind: "set-operation", left, right, operation, all, origin });

export function join(left: Frame, right: Frame, options: JoinOptions, origin: Origin): Frame {
  const sides = emit(left, { kind: "join-sides", left, right, origin });
  const written = options.on;
  const on = written?.kind === "condition" ? { ...written, condition: bindExpr(sides, written.condition) } : written;
  return emit(left, { kind: "join", sides, options: { ...options, on }, origin });
}

/** A join whose right side may read the columns of the left. */
export const lateralJoin = (left: Frame, buildRight: () => Frame, options: JoinOptions, origin: Origin): Frame =>
  join(left, correlatedTo(left, buildRight).frame, { ...options, form: "lateral" }, origin);

/** Exactly the visible columns, for an action. */
export const wholeRow = (input: Frame, origin: Origin): Plan => emit(input, { kind: "whole-row", input, origin }).plan;

function changeCaches({ session }: Frame, caches: Caches): void {
  session.state = { ...session.state, caches };
}

/** Like Spark's, it marks the DataFrame itself: every later action that holds its plan reads the cache. */
export function cache(frame: Frame, origin: Origin): void {
  const { caches } = frame.session.state;
  if (!caches.has(frame.plan)) changeCaches(frame, new Map(caches).set(frame.plan, { computed: false, origin }));
}

/** Notes that code which the plans do not show reads the DataFrame. */
export function noteEscape({ session, plan }: Frame): void {
  session.facts.escaped.push(plan);
}

/** Notes that unseen code gets the DataFrame, and may run it. */
export function handOut(frame: Frame): void {
  if (frame.isWorthPlanning) frame.session.handedOut.add(frame);
}

export function uncache(frame: Frame): void {
  changeCaches(frame, new Map([...frame.session.state.caches].filter(([plan]) => plan !== frame.plan)));
}

type Saving = Pick<Root, "writer" | "target">;

function addRoot(frame: Frame, action: Root["action"], origin: Origin, saving?: Saving): void {
  const { session, plan } = frame;
  const { state } = session;
  session.actedOn.add(frame);
  const branch = session.branch();
  if (branch !== undefined) session.facts.conditionalActions.push({ origin, branch });
  const root = { action, ...saving, origin };
  if (frame.isWorthPlanning) session.roots.push({ ...root, plan: wholeRow(frame, origin), state });
  else {
    const columns = frame.columns.some(({ open }) => open) ? undefined : frame.columns.map((it) => it.attribute);
    session.facts.otherActions.push({ ...root, plan, columns, ...state });
  }
}

/** An action that reads every row and column. One that runs fills the caches beneath it. */
export function action(frame: Frame, kind: "write" | "collect" | "explain", origin: Origin, saving?: Saving): void {
  addRoot(frame, kind, origin, saving);
  const { caches } = frame.session.state;
  if (kind === "explain" || [...caches.values()].every((entry) => entry.computed)) return;
  const read = new Set(operatorsOf(frame.plan));
  changeCaches(
    frame,
    new Map([...caches].map(([plan, entry]) => [plan, read.has(plan) ? { ...entry, computed: true } : entry])),
  );
}

/** A write's action. Later reads of its `target`, where that is known, take their statistics from it. */
export function write(frame: Frame, target: WriteTarget | undefined, origin: Origin, writer?: WriterSpec): void {
  const named = target && {
    name: withoutCredentials(target.name),
    access: target.access,
    assumption: target.assumption,
  };
  action(frame, "write", origin, { writer, target: named });
  if (target) frame.session.written.note(target, frame, origin, writer);
}

/** What dbt makes of a model's query. Any other materialization, such as an incremental one, changes what is there. */
const MODEL_MODES = new Map<string, WriteTarget["mode"]>([
  ["table", "overwrite"],
  ["materialized_view", "overwrite"],
  ["view", "view"],
  ["ephemeral", "ephemeral"],
]);

/** The query of a dbt model. */
export function writeModel(frame: Frame, model: { table: string; materialized: string }, origin: Origin): void {
  const mode = MODEL_MODES.get(model.materialized) ?? "change";
  action(frame, mode === "view" || mode === "ephemeral" ? "collect" : "write", origin);
  frame.session.written.note({ name: model.table, access: "catalog", mode }, frame, origin);
}

/** Notes that rows of the table which `target` reads are merged, updated or deleted. */
export function change(target: Frame, origin: Origin): void {
  const scan = operatorsOf(target.plan).find((plan) => plan.kind === "scan");
  if (scan?.reader && scan.access !== "jdbc")
    target.session.written.note({ name: scan.reader.name, access: scan.access, mode: "change" }, undefined, origin);
}

export function count(frame: Frame, origin: Origin): void {
  action(select(frame, { items: [unresolvedFunction("count")] }, origin), "collect", origin);
}

/** `show`, `take`, `first` and the like, which stop early and so fill no cache. */
export function take(frame: Frame, rows: number | "unknown", origin: Origin): void {
  addRoot(limit(frame, rows, 0, origin), "collect", origin);
}

export interface Merge {
  readonly target: Frame;
  readonly source: Frame;
  /** Absent where its keys cannot be told. */
  readonly condition: UnresolvedExpr | undefined;
  /** `delete-all` is a lone `WHEN MATCHED THEN DELETE` with no condition. */
  readonly matched: "none" | "delete-all" | "other";
  readonly notMatched: boolean;
  readonly notMatchedBySource: boolean;
}

/** Makes each join that a `MERGE` runs into a root. The target's format decides which those are. */
export function merge(statement: Merge, origin: Origin): void {
  const { target, source, condition, matched, notMatched, notMatchedBySource } = statement;
  const format = operatorsOf(target.plan)
    .find((plan) => plan.kind === "scan")
    ?.format?.toLowerCase();
  const assumption = format ? undefined : phrase`the target of the MERGE is a Delta table`;
  const on: JoinOn = condition ? { kind: "condition", condition } : { kind: "unknown" };
  const joined = (left: Frame, right: Frame, type: JoinType, neverCopied?: JoinOptions["neverCopied"]): Frame =>
    join(left, right, { type, on, form: "merge", neverCopied, assumption }, origin);

  change(target, origin);
  if (matched === "none" && !notMatchedBySource) {
    action(joined(source, target, "left_anti"), "write", origin);
  } else if (format === undefined || tableFormat(format).mergeFindsFiles) {
    // Delta first finds the files to rewrite, reading little more than the columns of the condition.
    count(joined(source, target, notMatchedBySource ? "right_outer" : "inner"), origin);
    action(joined(source, target, notMatched || notMatchedBySource ? "full_outer" : "right_outer"), "write", origin);
  } else {
    action(
      joined(target, source, notMatched ? "full_outer" : "left_outer", matched === "other" ? "left" : undefined),
      "write",
      origin,
    );
  }
}
