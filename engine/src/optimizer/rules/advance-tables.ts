import { code, endOfDay, phrase, type Variable } from "../../base";
import { type Catalog, columnStats, isPartitionColumn, spanOfColumn } from "../../catalog";
import {
  type Attribute,
  commonStretch,
  type Expr,
  isCall,
  isUnary,
  mapOperands,
  type Plan,
  predicate,
  referencesOf,
  type Scan,
  type Stretch,
  scalarText,
  someExpr,
  splitAt,
  stretchKept,
} from "../../logical";
import type { Calendar, CalendarSpan } from "../../spark";
import { columnsRead } from "../expressions";
import { operatorRule } from "../rule";

/** A column whose last value was at most this many days old when it was measured is taken to follow the calendar. */
const MOST_LAG = 35;
/** A date that lies further ahead stands for "never". */
const MOST_DAYS_AHEAD = 25 * 365;
/** A longer list of days is not looked through. */
const MAX_LISTED_DAYS = 400;
const LAST_PART = 99;

const STEPS_IN_A_DAY: Readonly<Record<Calendar["unit"], number>> = {
  second: 86_400,
  hour: 24,
  day: 1,
  month: 1 / 30,
  year: 1 / 365,
  part: 0,
};

/** From the first to the last position that the condition may keep. */
function reachOf(condition: Expr, whole: Stretch, calendar: Calendar): Stretch {
  if (isCall(condition, "and"))
    return condition.args.map((part) => reachOf(part, whole, calendar)).reduce(commonStretch);
  const options = isCall(condition, "in")
    ? condition.args.slice(1).map((item) => predicate("=", condition.args[0] as Expr, item))
    : splitAt("or", condition);
  if (options.length > MAX_LISTED_DAYS) return whole;
  if (options[0] === condition) return stretchKept(condition, whole, calendar.valueAt) ?? whole;
  const reaches = options.map((part) => reachOf(part, whole, calendar)).filter(({ first, last }) => first <= last);
  return { first: Math.min(...reaches.map(({ first }) => first)), last: Math.max(...reaches.map(({ last }) => last)) };
}

interface DateColumn extends CalendarSpan {
  readonly isPartition: boolean;
  /** The day on which its table was measured. */
  readonly measuredOn: string | undefined;
}

/** How many positions the column must have moved on, for the job to find what it asks for. */
function stepsAhead(column: DateColumn, conditions: readonly Expr[], today: Variable | undefined): number {
  const { calendar, first, last, isPartition, measuredOn } = column;
  const inDays = (days: number): number => Math.ceil(days * STEPS_IN_A_DAY[calendar.unit]);
  const [now, measured] = [today?.value, measuredOn].map((day) =>
    day === undefined ? undefined : calendar.positionAt(endOfDay(day)),
  );
  if (calendar.unit === "part" && !isPartition) return 0;
  const whole = { first, last: calendar.unit === "part" ? LAST_PART : last + inDays(MOST_DAYS_AHEAD) };
  const asked = conditions.map((condition) => reachOf(condition, whole, calendar)).reduce(commonStretch);
  if (asked.first > asked.last || asked.last <= last || (asked.first === first && first < last)) return 0;

  const byClock = conditions.some((it) => someExpr(it, (part) => part.kind === "literal" && part.fromClock === true));
  const isCurrent = measured === undefined ? isPartition || byClock : measured - last <= inDays(MOST_LAG);
  // "The last 24 hours" start within a day. Whole days keep the lag that the table had when it was measured.
  const isRolling = calendar.unit === "second" && startsWithinDay(asked);
  const since = isRolling ? last : (measured ?? last + Math.floor(STEPS_IN_A_DAY[calendar.unit]));
  const elapsed = now !== undefined && isCurrent ? Math.max(0, Math.min(now - since, asked.last - last)) : 0;
  if (asked.first <= last + elapsed) return elapsed;

  const wasEmpty = measured !== undefined && !isCurrent && asked.first <= measured;
  const isFuture = byClock && now !== undefined && asked.first > now;
  if (wasEmpty || isFuture) return 0;
  const reachesToday = now !== undefined && now >= asked.first && (isCurrent || now - asked.first <= inDays(366));
  const isOpen = asked.last === whole.last;
  const end = reachesToday ? now : isOpen ? asked.first + Math.max(0, inDays(1) - 1) : asked.last;
  return Math.min(end, asked.last) - last;
}

/** `ts > midnight` starts a second into its day, and so counts as whole days. */
const startsWithinDay = ({ first }: Stretch): boolean => first % STEPS_IN_A_DAY.second > 1;

/** The scan that gives the column, unless a filter on the way has picked from it already. */
function scanGiving(column: Attribute, input: Plan): Scan | undefined {
  let plan = input;
  while (isUnary(plan)) {
    const tests = plan.kind === "filter" ? splitAt("and", plan.condition) : [];
    if (tests.some((test) => !isCall(test, "isnotnull") && columnsRead(test).some(({ id }) => id === column.id)))
      return undefined;
    plan = plan.child;
  }
  return plan.kind === "scan" && plan.columns.some(({ id }) => id === column.id) ? plan : undefined;
}

function aheadOf(column: Attribute, conditions: readonly Expr[], input: Plan, catalog: Catalog): Attribute["ahead"] {
  const scan = scanGiving(column, input);
  const table = scan && catalog.stats(scan.table);
  const stats = columnStats(table, column.name);
  const span = stats && spanOfColumn(stats);
  if (!table || !span || column.ahead) return undefined;
  const own = conditions.filter((part) => columnsRead(part).every(({ id }) => id === column.id));
  const facts = { ...span, isPartition: isPartitionColumn(table, column.name), measuredOn: table.measured?.date };
  const steps = own.some((part) => columnsRead(part).length > 0) ? stepsAhead(facts, own, catalog.today) : 0;
  if (steps <= 0) return undefined;
  const { calendar, last } = span;
  const [was, is] = [last, last + steps].map((position) => code(scalarText(calendar.valueAt(position))));
  const name = code(`${table.key}.${column.name}`);
  return {
    steps,
    calendar,
    assumption: phrase`${name}, measured up to ${was ?? ""}, now reaches ${is ?? ""}, with its latest rows as many as they were`,
  };
}

/**
 * Statistics end on the day that they were measured, and jobs go on. Where a filter asks for later dates, this marks its
 * column as having moved forward, so that yesterday is as large as the last measured day was. Spark has no such rule.
 *
 *     Filter (day = 2026-07-01), over days up to 2026-06-01    =>    the same, with `day` 30 days ahead
 */
export const advanceTables = operatorRule({
  name: "AdvanceTables",
  on: ["filter"],
  needs: ["literal"],
  apply(filter, { planning: { catalog } }) {
    const conditions = splitAt("and", filter.condition).filter((part) => !isCall(part, "isnotnull"));
    const marked = new Map<number, Attribute>();
    for (const column of referencesOf(...conditions)) {
      const ahead = aheadOf(column, conditions, filter.child, catalog);
      if (ahead) marked.set(column.id, { ...column, ahead });
    }
    const mark = (expr: Expr): Expr =>
      expr.kind === "attribute" ? (marked.get(expr.id) ?? expr) : mapOperands(expr, mark);
    return marked.size === 0 ? filter : { ...filter, condition: mark(filter.condition) };
  },
});
