import { rootOf } from "@joinlens/engine/analyzer";
import { type Catalog, columnStats, normalName } from "@joinlens/engine/catalog";
import {
  childrenOf,
  type Expr,
  isCall,
  matchesRows,
  operandsOf,
  operatorsOf,
  outputOf,
  type Plan,
  type Program,
  type Root,
  type Scan,
  splitAt,
  subqueriesOf,
  withWrite,
} from "@joinlens/engine/logical";
import { Lineage, type TableColumn } from "./lineage";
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
}

export interface TablesToMeasure {
  readonly tables: readonly TableToMeasure[];
  /** The variables that are joined or shuffled, but tied to no table. */
  readonly unbound: readonly string[];
}

type Pair = readonly [Expr, Expr];

const zipped = (left: readonly Expr[], right: readonly Expr[]): Pair[] =>
  left.flatMap((expr, index): Pair[] => (right[index] ? [[expr, right[index]]] : []));

/** The expressions that an operator matches against each other. A comma join's are in a filter. */
function matchedIn(plan: Plan): Pair[] {
  if (plan.kind === "set-operation") return zipped(outputOf(plan.left), outputOf(plan.right));
  const pairs = subqueriesOf(plan).flatMap((subquery) => zipped(subquery.values, outputOf(subquery.plan)));
  const pending = (plan.kind === "join" || plan.kind === "filter") && plan.condition ? [plan.condition] : [];
  for (let expr = pending.pop(); expr; expr = pending.pop()) {
    if (isCall(expr, "=") || isCall(expr, "<=>")) pairs.push(...zipped(expr.args, expr.args.slice(1)));
    else if (isCall(expr, "and") || isCall(expr, "or") || isCall(expr, "not"))
      pending.push(...operandsOf(expr).toReversed());
  }
  return pairs;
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

const sameName = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();

function addName(names: string[], name: string | undefined): void {
  // `${…}` stands for a name that the code does not spell out.
  if (name !== undefined && !name.includes("${") && !names.some((other) => sameName(other, name))) names.push(name);
}

/** One key for each table and each other table that it is matched with. */
function keysOf(pairs: readonly Pair[], lineage: Lineage): [Scan, string[]][] {
  const keys = new Map<Scan, Map<Scan | undefined, string[]>>();
  const add = (own: readonly TableColumn[], other: readonly TableColumn[]): void => {
    for (const { scan, name } of own) {
      const byPartner = keys.get(scan) ?? new Map<Scan | undefined, string[]>();
      const key = byPartner.get(other[0]?.scan) ?? [];
      keys.set(scan, byPartner.set(other[0]?.scan, key));
      addName(key, name);
    }
  };
  for (const [left, right] of pairs) {
    if (isConstant(left) || isConstant(right)) continue;
    add(lineage.of(left), lineage.of(right));
    add(lineage.of(right), lineage.of(left));
  }
  return [...keys].flatMap(([scan, byPartner]) => [...byPartner.values()].map((key): [Scan, string[]] => [scan, key]));
}

/** Its condition relates two tables by more than equal keys, as a range does. */
function comparesPairs(plan: Plan, lineage: Lineage): boolean {
  const tests =
    (plan.kind === "join" || plan.kind === "filter") && plan.condition ? splitAt("and", plan.condition) : [];
  const readsTwo = (test: Expr): boolean => new Set(lineage.of(test).map(({ scan }) => scan)).size > 1;
  return tests.some((test) => !isCall(test, "=") && !isCall(test, "<=>") && readsTwo(test));
}

const isConstant = (expr: Expr): boolean => expr.kind !== "attribute" && operandsOf(expr).every(isConstant);

const NEEDS_NO_RANGE = new Set(["and", "or", "not", "=", "<=>", "in", "isnull", "isnotnull"]);

/** The columns that a condition orders or computes with. A test for equality needs only their distinct counts. */
function rangedIn(condition: Expr, lineage: Lineage): TableColumn[] {
  const columns: TableColumn[] = [];
  const pending = [condition];
  for (let expr = pending.pop(); expr; expr = pending.pop()) {
    if (expr.kind === "call" && NEEDS_NO_RANGE.has(expr.name)) for (const arg of expr.args) pending.push(arg);
    else if (!lineage.isStored(expr)) columns.push(...lineage.of(expr));
  }
  return columns.reverse();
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
});

/** Each action's plan under its write. An action that is no root may still have a writer's keys or a global `DISTINCT`. */
function plansOf({ roots, otherActions }: Program): Plan[] {
  const hasStep = (action: Root): boolean => operatorsOf(withWrite(action.plan, action)).some(stepKeysOf);
  return [...roots, ...otherActions.filter(hasStep).map(rootOf)].map((root) => withWrite(root.plan, root));
}

/** The tables that these programs join or shuffle, with their keys. Streams, and tables described in a comment, are left out. */
export function tablesToMeasure(analyses: readonly { program: Program; catalog: Catalog }[]): TablesToMeasure {
  const tables = new Map<string, TableToMeasure>();
  const unbound = new Set<string>();
  for (const { program, catalog } of analyses) {
    const listed = new Set(catalog.contents.tables.map(({ key }) => key));
    const isMeasurable = ({ streaming, table }: Scan): boolean =>
      !streaming && (listed.has(table) || !catalog.stats(table));
    const operators = [...new Set(plansOf(program).flatMap(operatorsOf))];
    const feeding = feedingShuffles(operators);
    const lineage = new Lineage();
    const byScan = new Map<Plan, TableToMeasure>();
    for (const plan of operators) {
      lineage.add(plan);
      if (plan.kind === "scan" && feeding.has(plan) && isMeasurable(plan)) {
        const table = tables.get(normalName(plan.table)) ?? unmeasured(plan);
        tables.set(normalName(plan.table), table);
        byScan.set(plan, table);
      }
      if (plan.kind === "opaque" && plan.children.length === 0 && feeding.has(plan)) unbound.add(plan.label);
      const named = plan.kind === "alias" && plan.of === "table" ? byScan.get(plan.child) : undefined;
      if (named && plan.kind === "alias" && named.scan === plan.child) named.parts = partsOf(named.scan, plan.name);
      for (const [scan, key] of keysOf(matchedIn(plan), lineage)) {
        const keys = byScan.get(scan)?.keys;
        const isSame = (other: string[]): boolean =>
          other.length === key.length && key.every((name) => other.some((own) => sameName(own, name)));
        if (key.length > 0 && keys && !keys.some(isSame)) keys.push(key);
        if (comparesPairs(plan, lineage)) for (const name of key) addName(byScan.get(scan)?.paired ?? [], name);
      }
      const { grouped = [], counted = [] } = stepKeysOf(plan) ?? {};
      for (const { scan, name } of grouped.flatMap((key) => lineage.of(key)))
        addName(byScan.get(scan)?.grouped ?? [], name);
      for (const { scan, name } of counted.flatMap((key) => lineage.of(key))) {
        const table = byScan.get(scan);
        if (table && name === undefined) table.comparedWhole = true;
        addName(table?.counted ?? [], name);
      }
      if ((plan.kind === "filter" || plan.kind === "join") && plan.condition) {
        const read = lineage.of(plan.condition);
        const renewed = read.filter(
          ({ scan, name = "" }) => columnStats(catalog.stats(scan.table), name)?.min !== undefined,
        );
        for (const { scan, name } of read) addName(byScan.get(scan)?.filtered ?? [], name);
        for (const { scan, name } of [...rangedIn(plan.condition, lineage), ...renewed])
          addName(byScan.get(scan)?.ranged ?? [], name);
      }
    }
  }
  return { tables: [...tables.values()], unbound: [...unbound] };
}
