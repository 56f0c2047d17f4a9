import { expect, test } from "vitest";
import { broadcast, EventLog, exchange, join, node, type PlanNode, ROWS, scan } from "../../logs/testing/event-log";
import { partitionsWith } from "../../runs/testing";
import { columnSpreadsOf } from "./column-spreads";

const ALL = 80_000;

/** What is learnt where `steps` lie between a scan and a shuffle by `key` in which one has 60%. */
function spreads(key: string, steps: (events: PlanNode) => PlanNode, scanned = ALL) {
  const events = scan("shop.events", "k#1L,v#2");
  const last = steps(events);
  const shuffle = exchange(key, last, 32);
  const counted = last !== events && last.metrics.length > 0 ? [[last, ROWS, ALL]] : [];
  const updates = [[events, ROWS, scanned], ...counted, [shuffle, "shuffle records written", ALL]];
  const tasks = partitionsWith(32, { 3: 49_000 }).map((rows) => ({ updates: [[shuffle, "records read", rows]] }));
  const log = new EventLog().start(0, node("Sort [k#1L ASC NULLS FIRST], false, 0", [shuffle]));
  log.stage({ id: 0, execution: 0, tasks: [{ updates }] }).stage({ id: 1, execution: 0, tasks });
  return [...columnSpreadsOf(log.end(0).read()).values()].flat();
}

const hotColumns = (...run: Parameters<typeof spreads>): string[] => spreads(...run).map(({ column }) => column);

const project = (columns: string) => (events: PlanNode) => node(`Project [${columns}]`, [events]);
const lookUp = (type: string) => (events: PlanNode) =>
  join(`BroadcastHashJoin [v#2], [v#4], ${type}, BuildRight, false`, events, broadcast(scan("shop.codes", "c#3L,v#4")));

test.each([
  ["a bare column", "k#1L", (events) => events],
  ["a rename", "id#9L", project("k#1L AS id#9L")],
  ["a widened integer", "cast(k#1L as decimal(20,0))", (events) => events],
  ["a join that gives a row for each", "k#1L", lookUp("Inner")],
])("a key is followed through %s", (_, key, steps) => {
  expect(hotColumns(key, steps)).toEqual(["k"]);
});

test.each([
  ["an expression", "id#9L", project("(k#1L % 10) AS id#9L")],
  ["a cast that merges values", "d#9", project("cast(v#2 as date) AS d#9")],
  ["an aggregate", "k#1L", (events) => node("HashAggregate(keys=[k#1L, v#2], functions=[])", [events])],
  ["a join that repeats rows", "k#1L", lookUp("LeftOuter"), 500],
  ["a join to the side that it looks up", "c#3L", lookUp("Inner")],
])("but not through %s", (_, key, steps, scanned = ALL) => {
  expect(hotColumns(key, steps, scanned)).toEqual([]);
});

test("a composite key bounds each of its columns, unless its part may be NULL", () => {
  const known = (events: PlanNode) => node("Filter isnotnull(k#1L)", [events], [ROWS]);
  expect(spreads("k#1L, v#2", known)).toMatchObject([
    { column: "k", isWhole: false, hot: [{ rows: 48_000 }], hasDoubtfulKey: false },
    { column: "v", isWhole: false, hot: [], hasDoubtfulKey: true },
  ]);
});

test("a key is followed through a cache that an earlier query has filled", () => {
  const cacheOf = (events: PlanNode): PlanNode =>
    node("InMemoryTableScan [k#1L, v#2]", [node("InMemoryRelation [k#1L, v#2], StorageLevel(memory)", [events])]);
  const [filling, repeated] = [scan("shop.events", "k#1L,v#2"), scan("shop.events", "k#1L,v#2")];
  const shuffle = exchange("k#1L", cacheOf(repeated), 32);
  const tasks = partitionsWith(32, { 3: 49_000 }).map((rows) => ({ updates: [[shuffle, "records read", rows]] }));
  const run = new EventLog()
    .start(0, cacheOf(filling))
    .stage({ id: 0, execution: 0, tasks: [{ updates: [[filling, ROWS, ALL]] }] })
    .end(0)
    .start(1, node("Sort [k#1L ASC NULLS FIRST], false, 0", [shuffle]))
    .stage({ id: 1, execution: 1, tasks: [{ updates: [[shuffle, "shuffle records written", ALL]] }] })
    .stage({ id: 2, execution: 1, tasks })
    .end(1)
    .read();
  expect([...columnSpreadsOf(run).values()]).toMatchObject([[{ column: "k", hot: [{ share: 0.6 }] }]]);
});
