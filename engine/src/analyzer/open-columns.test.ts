import { expect, test } from "vitest";
import { Interner } from "../base";
import { Catalog, NO_CONTENTS } from "../catalog";
import { literal, operatorsOf, outputOf } from "../logical";
import { build, buildProgram, unresolvedFunction as call, unresolvedAttribute as column } from ".";

const catalog = new Catalog(NO_CONTENTS);
const using = (left, right, name) =>
  build.join(left, right, { type: "inner", on: { kind: "using", names: [name] } }, 0);
const scalar = (query) => ({ kind: "subquery", form: "scalar", values: [], query, origin: 0 });

/** The columns of each table, once the frame that `make` gives is written. */
function scanned(make, interner = undefined) {
  const evaluate = (session) =>
    build.action(
      make((name) => build.table(session, [name], {}, 0)),
      "write",
      0,
    );
  const [{ plan }] = buildProgram(catalog, evaluate, interner).roots;
  const scans = operatorsOf(plan).filter(({ kind }) => kind === "scan");
  return Object.fromEntries(scans.map((scan) => [scan.table, outputOf(scan)]));
}

const names = (columns) => columns.map(({ name }) => name);

test.each([
  ["a filter", (input, expr) => build.filter(input, expr, 0)],
  ["a select list", (input, expr) => build.select(input, { items: [expr] }, 0)],
  ["a grouping key", (input, expr) => build.select(input, { items: [call("count")], groupBy: [expr] }, 0)],
  ["a sort", (input, expr) => build.sort(input, [expr], true, 0)],
  ["a repartition", (input, expr) => build.repartition(input, "hash", 8, [expr], 0)],
  ["a generator", (input, expr) => build.lateralView(input, call("explode", expr), {}, 0)],
])("a subquery in %s gets the columns that it names", (_, step) => {
  const { a, b } = scanned((table) =>
    step(
      table("c"),
      scalar(() => using(table("a"), table("b"), "k")),
    ),
  );
  expect([names(a), names(b)]).toEqual([
    ["*", "k"],
    ["*", "k"],
  ]);
});

test("a qualified name tells a subquery of the same clause whose column it reads", () => {
  const { a, b } = scanned((table) => {
    const joined = using(table("a"), table("b"), "k");
    const inner = () => build.select(build.oneRow(joined.session, 0), { items: [column("y")] }, 0);
    const filtered = build.filter(joined, call("=", column("a", "y"), scalar(inner)), 0);
    expect(filtered.plan.condition.args[1].correlated.map(({ name }) => name)).toEqual(["y"]);
    return filtered;
  });
  expect([names(a), names(b)]).toEqual([
    ["*", "k", "y"],
    ["*", "k"],
  ]);
});

test("a column is carried through 10,000 steps", () => {
  const { a } = scanned((table) => {
    let frame = table("a");
    for (let step = 0; step < 10_000; step++) frame = build.withColumns(frame, [["n", literal(1n)]], step);
    return using(frame, table("b"), "k");
  });
  expect(names(a)).toEqual(["*", "k"]);
});

test("a demanded column keeps its id while the code names it, and is freed once it does not", () => {
  const interner = new Interner();
  const keyAfter = (name) => scanned((table) => using(table("a"), table("b"), name), interner).a[1];
  const first = keyAfter("k");
  for (const name of ["k", "k", "k", "k1"]) keyAfter(name);
  expect(keyAfter("k")).toBe(first);
  for (const name of ["k1", "k2", "k3"]) keyAfter(name);
  expect(keyAfter("k").id).not.toBe(first.id);
});
