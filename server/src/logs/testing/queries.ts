// Logs of whole queries over `shop.events` and `shop.accounts`, which differ in what their tasks read.
import {
  broadcast,
  EventLog,
  exchange,
  join,
  node,
  type PlanNode,
  ROWS,
  scan,
  shuffling,
  type Task,
} from "./event-log";

const ACCOUNTS_IN_A_TASK = 100;

/** So many tasks of those rows, of which the first has `first`. */
export const tasksOf = (count: number, rows: number, first = rows): number[] =>
  Array.from({ length: count }, (_, at) => (at === 0 ? first : rows));

/** A task gets through 100,000 rows a second. */
const reading = (input: PlanNode, metric: string, rows: number): Task => ({
  seconds: rows / 1e5,
  bytes: rows * 20,
  updates: [[input, metric, rows]],
});

const sum = (rows: readonly number[]): number => rows.reduce((sofar, each) => sofar + each, 0);

/** Files are read in 20 even tasks. */
const inEvenTasks = (shuffle: PlanNode, rows: number): Task[] =>
  tasksOf(20, rows / 20).map((each) => shuffling(shuffle, each));

const events = (table = "shop.events"): PlanNode => scan(table, "account_id#1L,amount#2L");
const accounts = (): PlanNode => scan("shop.accounts", "account_id#3L,name#4");

export const window = (child: PlanNode, key = "account_id#1L"): PlanNode =>
  node(
    `Window [row_number() windowspecdefinition(${key}, amount#2L ASC NULLS FIRST, specifiedwindowframe(RowFrame, unboundedpreceding$(), currentrow$())) AS n#9], [${key}], [amount#2L ASC NULLS FIRST]`,
    [child],
  );

interface JoinQuery {
  /** The events that each task of the join reads. */
  readonly rows: readonly number[];
  readonly type?: string;
  readonly table?: string;
  readonly isSalted?: boolean;
  readonly isAdaptive?: boolean;
  /** The rows of each task of a window that follows in a stage of its own. */
  readonly windowRows?: readonly number[];
  /** What runs over the join in its own stage. */
  above?(joined: PlanNode): PlanNode;
  /** Changes a task of the join. */
  task?(task: Task, index: number, joined: PlanNode): Task;
  /** The error that ends the join's stage and the query. */
  readonly error?: string;
  readonly isRunning?: boolean;
}

/** Each method appends one query, whose stages take the next ids. */
export class QueryLog extends EventLog {
  private queries = 0;
  private stages = 0;

  private query(plan: PlanNode, isAdaptive = true): number {
    this.start(this.queries, isAdaptive ? node("AdaptiveSparkPlan isFinalPlan=true", [plan]) : plan);
    return this.queries++;
  }

  private run(execution: number, tasks: Task[], rest: { failure?: string; isRunning?: boolean } = {}): void {
    this.stage({ id: this.stages++, execution, tasks, ...rest });
  }

  /** Two reads, and then a sort-merge join on `account_id`. */
  shuffleJoin({
    rows,
    type = "Inner",
    table,
    isSalted,
    isAdaptive,
    windowRows,
    above,
    task,
    error,
    isRunning,
  }: JoinQuery): this {
    const [leftKeys, rightKeys] = isSalted
      ? ["account_id#1L, salt#5", "account_id#3L, salt#6"]
      : ["account_id#1L", "account_id#3L"];
    const [left, right] = [
      exchange(leftKeys, events(table), rows.length),
      exchange(rightKeys, accounts(), rows.length),
    ];
    const joined = join(`SortMergeJoin [${leftKeys}], [${rightKeys}], ${type}`, left, right);
    const again = windowRows && exchange("account_id#1L", joined, windowRows.length);
    const id = this.query(again ? window(again) : (above?.(joined) ?? joined), isAdaptive);
    this.run(id, inEvenTasks(left, sum(rows)));
    this.run(id, [shuffling(right, ACCOUNTS_IN_A_TASK * rows.length)]);
    const tasks = rows.map((each, index) => {
      const own = reading(left, "records read", each);
      own.updates?.push([right, "records read", ACCOUNTS_IN_A_TASK], [joined, ROWS, each]);
      if (again) own.updates?.push([again, "shuffle records written", each], [again, "data size", each * 100]);
      return task?.(own, index, joined) ?? own;
    });
    this.run(id, tasks, { failure: error, isRunning });
    if (again)
      this.run(
        id,
        windowRows.map((each) => reading(again, "records read", each)),
      );
    return isRunning ? this : this.end(id, error);
  }

  /** The same join with the accounts broadcast. `rows` are those of the tasks that read the events. */
  broadcastJoin(rows: readonly number[], error?: string): this {
    const [left, right] = [events(), accounts()];
    const sent = broadcast(right);
    const joined = join("BroadcastHashJoin [account_id#1L], [account_id#3L], Inner, BuildRight, false", left, sent);
    const id = this.query(joined);
    this.run(id, [reading(right, ROWS, 2000)]);
    if (error) return this.end(id, error);
    this.driverUpdates(id, [sent, ROWS, 2000], [sent, "data size", 2 ** 20]);
    const tasks = rows.map(
      (each): Task => ({
        seconds: each / 1e5,
        updates: [
          [left, ROWS, each],
          [joined, ROWS, each],
        ],
      }),
    );
    this.run(id, tasks);
    return this.end(id);
  }

  /** A read of the events, and a stage of `step` over their shuffle. */
  shuffleStep(rows: readonly number[], step: (shuffle: PlanNode) => PlanNode = window): this {
    const shuffle = exchange("account_id#1L", events(), rows.length);
    const id = this.query(step(shuffle));
    this.run(id, inEvenTasks(shuffle, sum(rows)));
    this.run(
      id,
      rows.map((each) => reading(shuffle, "records read", each)),
    );
    return this.end(id);
  }

  /** One stage, in which `step` reads the events' files. */
  fileRead(rows: readonly number[], step: (files: PlanNode) => PlanNode = (files) => files): this {
    const files = events();
    const id = this.query(step(files));
    this.run(
      id,
      rows.map((each) => reading(files, ROWS, each)),
    );
    return this.end(id);
  }
}
