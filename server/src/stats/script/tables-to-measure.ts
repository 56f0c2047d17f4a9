import { rootOf } from "@joinlens/engine/analyzer";
import { groupBy, sameName, variableKey, variablesIn } from "@joinlens/engine/base";
import { type Catalog, columnStats, oneNameEach, type TableWriter } from "@joinlens/engine/catalog";
import { Lineage, queryOf, type TableColumn } from "@joinlens/engine/lineage";
import {
  type Attribute,
  childrenOf,
  matchesRows,
  operatorsOf,
  outputOf,
  type Plan,
  type Program,
  type Root,
  type Scan,
  subqueriesOf,
  type TableVersion,
  withWrite,
} from "@joinlens/engine/logical";
import type { Analysis } from "../../service/report";
import { type ColumnTest, columnTestsIn } from "./column-tests";
import { addName, comparesPairs, keysOf, matchedIn, rangedIn } from "./compared-columns";
import { stepKeysOf } from "./step-keys";

export interface TableToMeasure {
  readonly scan: Scan;
  /** The parts of a catalog name, which may themselves hold dots. */
  parts?: readonly string[];
  /** The sets of columns that it is joined on. */
  readonly keys: string[][];
  /** The keys of the joins that go on to compare each pair of rows within a key. */
  readonly paired: string[];
  /** The columns by which other steps bring its rows together. */
  readonly grouped: string[];
  /** The columns of which such steps need only the number of values. */
  readonly counted: string[];
  /** A step compares its rows in all their columns, which the config does not list. */
  comparedWhole: boolean;
  /** The columns that filters read, on which the rows that reach a join or a step depend. */
  readonly filtered: string[];
  /** Those of them whose range is needed to tell what a filter keeps, or is in the config and must not go stale. */
  readonly ranged: string[];
  /** What filters ask of single columns. */
  readonly tests: ColumnTest[];
}

export interface TablesToMeasure {
  readonly tables: readonly TableToMeasure[];
  /** The variables that are joined or shuffled, but tied to no table. */
  readonly unbound: readonly string[];
  /** The job variables without which some tables have no name, and are left out. That of most tables comes first. */
  readonly variables: readonly string[];
}

/** The operators at and below a join, a subquery, a set operation or a step. `operators` has inputs first. */
function feedingShuffles(operators: readonly Plan[]): Set<Plan> {
  const feeding = new Set<Plan>();
  for (const plan of operators.toReversed()) {
    const subqueries = subqueriesOf(plan).map((subquery) => subquery.plan);
    if (matchesRows(plan) || subqueries.length > 0 || stepKeysOf(plan)) feeding.add(plan);
    if (feeding.has(plan)) for (const input of [...childrenOf(plan), ...subqueries]) feeding.add(input);
  }
  return feeding;
}

/** `written` lacks the namespace, and the values of variables. */
function partsOf({ reader }: Scan, written: readonly string[]): readonly string[] | undefined {
  const [name, own] = [`.${reader?.name}`, `.${written.join(".")}`];
  return name.endsWith(own) ? [...name.slice(0, -own.length).split(".").slice(1), ...written] : undefined;
}

const unmeasured = (scan: Scan): TableToMeasure => ({
  scan,
  keys: [],
  paired: [],
  grouped: [],
  counted: [],
  comparedWhole: false,
  filtered: [],
  ranged: [],
  tests: [],
});

/** Each action's plan under its write. An action that is no root may still have a writer's keys or a global `DISTINCT`. */
function plansOf({ roots, otherActions }: Program): Plan[] {
  const hasStep = (action: Root): boolean => operatorsOf(withWrite(action.plan, action)).some(stepKeysOf);
  return [...roots, ...otherActions.filter(hasStep).map(rootOf)].map((root) => withWrite(root.plan, root));
}

/** A column of few values takes little room in a file. Those of a written table are counted, unless it has more than this. */
const MAX_SIZED_COLUMNS = 16;

const ROLES = ["paired", "grouped", "counted", "filtered", "ranged"] as const;
type Role = (typeof ROLES)[number];

function addKey({ keys }: TableToMeasure, key: readonly string[]): void {
  const isSame = (other: string[]): boolean =>
    other.length === key.length && key.every((name) => other.some((own) => sameName(own, name)));
  if (key.length > 0 && !keys.some(isSame)) keys.push([...key]);
}

/** The query that writes a table, and what has been asked of it so far. */
interface Trace {
  readonly output: readonly Attribute[];
  readonly lineage: Lineage;
  readonly isEphemeral: boolean;
  readonly asked: Set<string>;
}

/** What is needed of one scan's table. */
interface Need {
  readonly table: TableToMeasure;
  /** Set where the workspace writes it, so that the need falls on the writer's sources. */
  readonly trace: Trace | undefined;
  isMeasured: boolean;
}

/** The columns of the writer's sources that a written column is computed from. No name stands for all the columns. */
function traced({ output, lineage }: Trace, name: string | undefined) {
  const named = output.filter((column) => name === undefined || sameName(column.name, name));
  const own = named.length > 0 ? named : output.filter(({ type }) => type.kind === "rest");
  return {
    columns: own.flatMap((column) => lineage.of(column)).map((source) => ({ ...source, name: source.name ?? name })),
    isTold: own.length > 0 && own.every((column) => lineage.isTold(column)),
    isStored: own.every((column) => lineage.isStored(column)),
  };
}

/** Gathers what plans need of their tables, and follows each written table back to its sources. */
class Needs {
  readonly byScan = new Map<Scan, Need>();
  readonly unbound = new Set<string>();
  /** The keys of the tables that a config lists. */
  readonly listed = new Set<string>();
  private readonly traces = new Map<TableVersion, Trace>();

  /** `needsAll` is for a writer's query, whose rows matter whether or not it shuffles them. */
  addPlans(plans: readonly Plan[], catalog: Catalog, needsAll = false): Lineage {
    const operators = [...new Set(plans.flatMap(operatorsOf))];
    const feeding = needsAll ? new Set(operators) : feedingShuffles(operators);
    const lineage = new Lineage();
    for (const plan of operators) {
      lineage.add(plan);
      if (plan.kind === "scan" && feeding.has(plan)) this.addScan(plan, catalog);
      if (plan.kind === "opaque" && plan.children.length === 0 && feeding.has(plan)) this.unbound.add(plan.label);
      const named = plan.kind === "alias" && plan.of === "table" ? this.byScan.get(plan.child as Scan) : undefined;
      if (named && plan.kind === "alias") named.table.parts = partsOf(named.table.scan, plan.name);
      for (const [scan, key] of keysOf(matchedIn(plan), lineage)) {
        this.addKey(scan, key);
        if (comparesPairs(plan, lineage)) for (const name of key) this.add("paired", { scan, name });
      }
      const { grouped = [], counted = [] } = stepKeysOf(plan) ?? {};
      for (const column of grouped.flatMap((key) => lineage.of(key))) this.add("grouped", column);
      for (const column of counted.flatMap((key) => lineage.of(key))) this.add("counted", column);
      if ((plan.kind === "filter" || plan.kind === "join") && plan.condition) {
        const read = lineage.of(plan.condition);
        const renewed = read.filter(
          ({ scan, name = "" }) =>
            !this.byScan.get(scan)?.trace && columnStats(catalog.stats(scan.table), name)?.min !== undefined,
        );
        for (const column of read) this.add("filtered", column);
        for (const { scan, ...test } of columnTestsIn(plan.condition, lineage)) this.addTest(scan, test);
        for (const column of [...rangedIn(plan.condition, lineage), ...renewed]) this.add("ranged", column);
      }
    }
    return lineage;
  }

  private addScan(scan: Scan, catalog: Catalog): void {
    const entry = catalog.contents.tables.find(({ key }) => key === scan.table);
    const writer = scan.streaming ? undefined : catalog.writerOf(scan.table);
    const isDescribed = !entry && !writer && catalog.stats(scan.table) !== undefined;
    if (scan.streaming || isDescribed || writer === "ephemeral" || this.byScan.has(scan)) return;
    if (entry) this.listed.add(entry.key);
    const trace = writer && this.traceOf(writer);
    // Another file may only fill it with sample rows, for a trial run.
    const isMadeUp = writer?.isElsewhere && !operatorsOf(queryOf(writer.version)).some(({ kind }) => kind === "scan");
    // A second version of one table has a key of its own.
    // A run's entry may only resemble what the code reads, which then gets an entry of its own.
    const isListed = entry && !(entry.fromRun && scan.assumption);
    const table = unmeasured(isListed || !scan.reader ? scan : { ...scan, table: scan.reader.name });
    const isStored = !writer?.version.isEphemeral;
    this.byScan.set(scan, {
      table,
      trace,
      isMeasured: !writer || (isStored && (isMadeUp || entry?.rows !== undefined)),
    });
  }

  private traceOf({ version, catalog }: TableWriter): Trace {
    const known = this.traces.get(version);
    if (known) return known;
    const query = queryOf(version);
    const root = {
      plan: query,
      action: "write",
      writer: version.definition?.layout,
      settings: [],
      origin: version.origin,
    } as const;
    const lineage = this.addPlans([withWrite(query, root)], catalog, true);
    const trace = { output: outputOf(query), lineage, isEphemeral: version.isEphemeral, asked: new Set<string>() };
    this.traces.set(version, trace);
    const stored = version.isView ? [] : trace.output.filter((it) => it.type.kind !== "rest" && lineage.isStored(it));
    if (stored.length <= MAX_SIZED_COLUMNS)
      for (const column of stored.flatMap((it) => lineage.of(it))) if (column.name) this.add("counted", column);
    return trace;
  }

  private addKey(scan: Scan, key: readonly string[]): void {
    const need = this.byScan.get(scan);
    if (!need) return;
    addKey(need.table, key);
    const { trace } = need;
    if (!trace) return;
    const columns = key.map((name) => traced(trace, name));
    // No source can tell the values of a key such as a maximum.
    if (!columns.every(({ isTold }) => isTold)) need.isMeasured ||= !trace.isEphemeral;
    if (!isNew(trace, `key ${key}`)) return;
    const sources = columns.flatMap((it) => it.columns);
    for (const source of new Set(sources.map((column) => column.scan))) {
      const names: string[] = [];
      for (const column of sources) if (column.scan === source) addName(names, column.name);
      this.addKey(source, names);
    }
  }

  private addTest(scan: Scan, test: ColumnTest): void {
    const need = this.byScan.get(scan);
    need?.table.tests.push(test);
    if (!need?.trace || !isNew(need.trace, `test ${JSON.stringify(test)}`)) return;
    const { columns, isStored } = traced(need.trace, test.name);
    for (const { scan: source, name } of columns)
      if (name !== undefined) this.addTest(source, { ...test, name, isOrdered: test.isOrdered || !isStored });
  }

  private add(role: Role, { scan, name }: TableColumn): void {
    const need = this.byScan.get(scan);
    if (!need || (name === undefined && role !== "counted")) return;
    if (name === undefined) need.table.comparedWhole = true;
    addName(need.table[role], name);
    if (!need.trace || !isNew(need.trace, `${role} ${name}`)) return;
    const { columns, isStored, isTold } = traced(need.trace, name);
    if (role === "grouped" && !isTold) need.isMeasured ||= !need.trace.isEphemeral;
    for (const column of columns) {
      this.add(role, column);
      if (role === "filtered" && !isStored) this.add("ranged", column);
    }
  }
}

const isNew = ({ asked }: Trace, need: string): boolean => !asked.has(need) && asked.add(need).has(need);

/** The needs of one table's scans together, under the scan that names it best. */
function merged(tables: readonly [TableToMeasure, ...TableToMeasure[]], name: string): TableToMeasure {
  const { scan, parts } = tables.find((table) => table.scan.table === name) ?? tables[0];
  const whole = { ...unmeasured(scan), parts };
  for (const table of tables) {
    for (const key of table.keys) addKey(whole, key);
    for (const role of ROLES) for (const column of table[role]) addName(whole[role], column);
    for (const test of table.tests) whole.tests.push(test);
    whole.comparedWhole ||= table.comparedWhole;
  }
  return whole;
}

const variablesOf = ({ scan }: TableToMeasure): string[] => variablesIn(scan.table);

type Measurable = Pick<Analysis, "program" | "catalog"> & Partial<Pick<Analysis, "simulations">>;

/**
 * The tables that these programs join or shuffle, with their keys. In place of one that the workspace writes stand the
 * sources that it is made from. Streams, and tables described in a comment, are left out.
 */
export function tablesToMeasure(analyses: readonly Measurable[]): TablesToMeasure {
  const needs = new Needs();
  for (const { program, catalog } of analyses) needs.addPlans(plansOf(program), catalog);
  // What the sources leave open, as a size near the broadcast threshold, only the written table can tell.
  const joins = analyses.flatMap(({ simulations = [] }) => simulations.flatMap((simulation) => simulation.joins));
  const open = new Set(
    joins.flatMap(({ missing }) =>
      missing.flatMap((it) => (it.kind === "statistic" && it.field === "bytes" ? it.table : [])),
    ),
  );
  for (const [scan, need] of needs.byScan) need.isMeasured ||= open.has(scan.table) && !need.trace?.isEphemeral;
  const all = [...needs.byScan.values()];
  const names = oneNameEach([...needs.listed, ...all.map(({ table }) => table.scan.table)]);
  const nameOf = ({ table: { scan } }: Need): string =>
    needs.listed.has(scan.table) ? scan.table : (names.get(scan.table) as string);
  const tables = groupBy(all, nameOf)
    .filter((same) => same.some(({ isMeasured }) => isMeasured))
    .map((same) => merged(same.map(({ table }) => table) as [TableToMeasure], nameOf(same[0])));
  const variables = groupBy(tables.flatMap(variablesOf), variableKey).sort((a, b) => b.length - a.length);
  return {
    tables: tables.filter((table) => variablesOf(table).length === 0),
    unbound: [...needs.unbound],
    variables: variables.map(([name]) => name),
  };
}
