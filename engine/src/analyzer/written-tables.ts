// Follows what a script's writes leave in each table, in program order. A table's rows are known only while they all
// come from queries of the script that are sure to have run together.
import { hasHole, memoize, type Origin, variablesIn, withoutCredentials, withVariables } from "../base";
import { qualifiedName, tableId } from "../catalog";
import {
  type Attribute,
  expressionsOf,
  exprText,
  operatorsOf,
  operatorsOfAction,
  type Plan,
  type Scan,
  type TableDefinition,
  type TableVersion,
  type WriterSpec,
  type WriteTarget,
  type WrittenQuery,
} from "../logical";
import { mayBeOneTable } from "./derived-reads";
import type { Frame } from "./frame";
import type { Session } from "./session";

/** Past this many appends to one table, its rows are unknown. */
const MAX_QUERIES = 64;

interface State {
  readonly version: TableVersion;
  /** The script has emptied it, so that its next rows are all that it holds. */
  readonly isEmptied: boolean;
  /** The session's `branch` at its last write. */
  readonly branch: unknown;
}

/** The branch of a table that several have written. It equals no other. */
const SEVERAL = Symbol();

/** Equal for two evaluations of the same code, as where several jobs call the helper that writes a table. */
export function fingerprintOf({ queries }: Pick<TableVersion, "queries">): string {
  const operators = queries === "unknown" ? [] : queries.flatMap(({ plan }) => operatorsOf(plan));
  const isScalar = ([name, value]: [string, unknown]): boolean => name !== "origin" && typeof value !== "object";
  return operators
    .map((plan) => `${Object.entries(plan).filter(isScalar)} ${expressionsOf(plan).map(exprText)}`)
    .join("\n");
}

const isView = ({ mode }: WriteTarget): boolean => mode === "view" || mode === "ephemeral";

function hasKnownRows(plan: Plan): boolean {
  if (plan.kind === "scan") return !plan.streaming;
  if (plan.kind === "local") return plan.rowCount !== undefined;
  if (plan.kind === "range") return plan.bounds !== undefined;
  if (plan.kind === "sample") return plan.fraction !== undefined;
  return plan.kind === "limit" ? plan.count !== "unknown" : plan.kind !== "opaque";
}

const inputsOf = memoize((plan: Plan) => ({
  scans: operatorsOfAction(plan).filter((operator) => operator.kind === "scan"),
  areKnown: operatorsOfAction(plan).every(hasKnownRows),
}));

/** The cell cannot read it without an edit, as it needs a login, or a name that no variable fills. */
const needsEdit = ({ access, reader, table }: Scan): boolean =>
  access === "jdbc" || reader?.hadCredentials === true || (hasHole(table) && variablesIn(table).length === 0);

function definitionOf({ columns }: Frame, target: WriteTarget, layout: WriterSpec | undefined): TableDefinition {
  const { inserts, format } = target;
  const listed = typeof inserts === "object" && inserts.length === columns.length ? inserts : undefined;
  return {
    columns: columns.map(({ name, attribute }, at) => ({ name: listed?.[at] ?? name, type: attribute.type })),
    mayBePartial: inserts !== undefined || columns.some(({ listedTable }) => listedTable !== undefined),
    namesAssumed: inserts !== undefined && inserts !== "by-name" && !listed,
    format,
    layout,
  };
}

/** The values that a query with the definition `own` gives to each column of a table, if it fills them all. */
function valuesFor(
  table: TableDefinition,
  own: TableDefinition,
  values: readonly Attribute[],
): readonly Attribute[] | undefined {
  if (table.columns.length !== own.columns.length) return undefined;
  const isRestAt = ({ columns }: TableDefinition, at: number): boolean => columns[at]?.type.kind === "rest";
  if (own.namesAssumed) return values.every((_, at) => isRestAt(own, at) === isRestAt(table, at)) ? values : undefined;
  const byName = new Map(own.columns.map(({ name }, at) => [name.toLowerCase(), values[at]]));
  const named = table.columns.flatMap(({ name }) => byName.get(name.toLowerCase()) ?? []);
  return named.length === values.length ? named : undefined;
}

export class WrittenTables {
  private readonly states = new Map<string, State>();

  constructor(private readonly session: Session) {}

  latest(): TableVersion[] {
    return [...this.states.values()].map(({ version }) => version);
  }

  /** The table as the script has left it so far, unless it has at most declared it. */
  find(id: string): TableVersion | undefined {
    // Two calls print alike whatever they are given.
    if (id.includes("(…)}")) return undefined;
    const fitting = (): State[] =>
      [...this.states].flatMap(([other, state]) => (mayBeOneTable(id, other) ? state : []));
    const [state, another] = this.states.has(id) ? [this.states.get(id)] : fitting();
    return state && !another && (state.isEmptied || state.version.queries.length > 0) ? state.version : undefined;
  }

  /** `frame` has the rows that are written, where a query gives them. */
  note(target: WriteTarget, frame: Frame | undefined, origin: Origin, layout?: WriterSpec): void {
    const { environment, namespace } = this.session;
    const filled = withVariables(target.name, environment.variable);
    const name = withoutCredentials(qualifiedName(filled.text, target.access === "catalog" ? namespace : undefined));
    const id = tableId(name);
    const place = {
      name,
      id,
      isView: isView(target),
      isEphemeral: target.mode === "ephemeral",
      namespace,
      origin,
      assumption: target.assumption ?? filled.assumption,
    };
    const before = this.states.get(id);
    const { branch, isEmptied = false, ...contents } = this.after(before, target, frame, layout);
    if (!before || target.mode !== "declare")
      this.states.set(id, { version: { ...place, ...contents }, isEmptied, branch });
    // A write to one of a folder's partitions changes the folder's rows.
    for (const [other, state] of target.access === "path" ? this.states : [])
      if (id.startsWith(`${other}/`))
        this.states.set(other, { ...state, version: { ...state.version, queries: "unknown" }, isEmptied: false });
    if (target.location !== undefined)
      this.note({ ...target, name: target.location, access: "path", location: undefined }, frame, origin, layout);
  }

  /** A cluster whose catalog holds Delta tables most likely makes them by default, as Databricks does. */
  private defaultFormat({ plan }: Frame, target: WriteTarget): string | undefined {
    if (isView(target)) return undefined;
    const readsDelta = inputsOf(plan).scans.some(({ access, format }) => access === "catalog" && format === "delta");
    return this.session.setting("spark.sql.sources.default") ?? (readsDelta ? "delta" : undefined);
  }

  private queryOf({ plan, assumptions }: Frame, values: readonly Attribute[], target: WriteTarget): WrittenQuery {
    const { environment, derived, state } = this.session;
    const { scans, areKnown } = inputsOf(plan);
    const canBeKnown = (scan: Scan): boolean =>
      !needsEdit(scan) || derived.isDerived(scan.table) || environment.stats?.(scan.table) !== undefined;
    const tables = scans.map(({ table }) => table);
    const isPredictable = areKnown && scans.every(canBeKnown);
    return {
      plan,
      values,
      tables,
      isPredictable,
      assumptions,
      settings: state.settings,
      rowsPerFile: target.rowsPerFile,
    };
  }

  private after(
    before: State | undefined,
    target: WriteTarget,
    frame: Frame | undefined,
    layout: WriterSpec | undefined,
  ): Pick<TableVersion, "definition" | "queries"> & { branch: unknown; isEmptied?: boolean } {
    const { session } = this;
    const { mode, format, inserts } = target;
    const branch = target.ifMissing ? {} : session.branch();
    const { definition: existing, queries: earlier = [] } = before?.version ?? {};
    const unknown = { definition: existing, queries: "unknown", branch } as const;
    const follows = before !== undefined && before.branch === branch;
    // Of two writes that may each be the last, neither tells what the table holds.
    const isLast = follows || branch === undefined || earlier.length === 0;

    if (mode === "declare" || mode === "empty") {
      const definition = target.columns ? { columns: target.columns, format, layout } : existing;
      return isLast
        ? { definition, queries: [], branch, isEmptied: mode === "empty" }
        : { ...unknown, branch: SEVERAL };
    }
    if (!frame || mode === "change") return { ...unknown, branch: isLast ? branch : SEVERAL };

    const own = definitionOf(frame, { ...target, format: format ?? this.defaultFormat(frame, target) }, layout);
    const replaces = isView(target) || mode === "overwrite";
    const definition = replaces && !inserts ? own : (existing ?? own);
    const written = frame.columns.map(({ attribute }) => attribute);
    const values = definition === own ? written : valuesFor(definition, own, written);
    const query = values ? [this.queryOf(frame, values, target)] : [];
    const mayBePartitioned = !existing || existing.namesAssumed || existing.layout?.partitionBy.length;
    const mayKeepPartitions = inserts && mayBePartitioned && session.overwritesDynamically;
    const isWhole = (replaces && !mayKeepPartitions) || (follows && before.isEmptied);
    if (values && isWhole && (isLast || fingerprintOf({ queries: query }) === fingerprintOf({ queries: earlier })))
      return { definition, queries: query, branch };
    const adds = mode === "append" && follows && earlier !== "unknown" && earlier.length > 0;
    if (values && adds && earlier.length < MAX_QUERIES) return { definition, queries: [...earlier, ...query], branch };
    return { ...unknown, branch: isLast ? branch : SEVERAL };
  }
}

/** A table that is filled by position, under the columns and the layout that another file declares for it. */
export function declaredAs(version: TableVersion, declared: TableDefinition): TableVersion {
  const { definition, queries } = version;
  if (!definition?.namesAssumed || queries === "unknown") return version;
  const fits = queries.every(({ values }) => valuesFor(declared, definition, values));
  return fits ? { ...version, definition: declared } : version;
}
