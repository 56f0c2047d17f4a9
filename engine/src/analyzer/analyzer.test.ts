import { describe, expect, test } from "vitest";
import { Catalog, NO_CONTENTS } from "../catalog";
import { literal, operatorsOf, outputOf } from "../logical";
import { parseDataType } from "../spark";
import { build, buildProgram, unresolvedAlias, unresolvedAttribute, unresolvedFunction } from ".";

const TABLES = { a: "x int, k int, y string", b: "z date, k bigint", keys: "k int" };
const tables = Object.entries(TABLES).map(([key, schema]) => ({
  key,
  columns: schema
    .split(", ")
    .map((column) => ({ name: column.split(" ")[0], type: parseDataType(column.split(" ")[1]) })),
}));

/** Builds one frame from the tables above, and writes it. */
function written(make) {
  let names: string[] | undefined;
  const program = buildProgram(new Catalog({ ...NO_CONTENTS, tables }), (session) => {
    const frame = make((name) => build.table(session, [name], {}, 0));
    names = build.columnNames(frame);
    build.action(frame, "write", 0);
  });
  const operators = operatorsOf(program.roots[0].plan);
  const ofKind = (kind) => operators.filter((operator) => operator.kind === kind);
  return { program, names, ofKind, output: outputOf(program.roots[0].plan) };
}

const using = (left, right, type = "inner", name = "k") =>
  build.join(left, right, { type, on: { kind: "using", names: [name] } }, 0);
const on = (left, right, condition) =>
  build.join(left, right, { type: "inner", on: { kind: "condition", condition } }, 0);
const columnOf = (frame, name) => ({ ...unresolvedAttribute(name), frame });

describe("a join's columns", () => {
  test.each([
    ["inner", ["k", "x", "y", "z"], "int"],
    ["right_outer", ["k", "x", "y", "z"], "bigint"],
    ["full_outer", ["k", "x", "y", "z"], "bigint"],
    ["left_semi", ["k", "x", "y"], "int"],
  ])("with USING, %s puts the key first, once", (type, expected, keyType) => {
    const { names, output } = written((table) => using(table("a"), table("b"), type));
    expect(names).toEqual(expected);
    expect(output[0].type).toEqual(parseDataType(keyType));
  });

  test("a condition keeps both keys", () => {
    const equal = unresolvedFunction("=", unresolvedAttribute("a", "k"), unresolvedAttribute("b", "k"));
    expect(written((table) => on(table("a"), table("b"), equal)).names).toEqual(["x", "k", "y", "z", "k"]);
  });

  test("a self-join compares one side with the other", () => {
    const [join] = written((table) => {
      const a = table("a");
      return on(a, a, unresolvedFunction("=", columnOf(a, "k"), columnOf(a, "k")));
    }).ofKind("join");
    const keyOf = (side) => outputOf(side).find(({ name }) => name === "k").id;
    expect(join.condition.args.map(({ id }) => id)).toEqual([keyOf(join.left), keyOf(join.right)]);
    expect(keyOf(join.left)).not.toBe(keyOf(join.right));
  });
});

describe("a table's listed columns", () => {
  const isOpen = (make, table) =>
    written(make)
      .ofKind("scan")
      .find((scan) => scan.table === table)
      .columns.some(({ type }) => type.kind === "rest");

  test("are its whole schema", () => {
    expect(isOpen((table) => using(table("a"), table("b")), "a")).toBe(false);
  });

  test("are not, where only join keys are listed", () => {
    expect(isOpen((table) => using(table("a"), table("keys")), "keys")).toBe(true);
  });

  test("are not, where the code reads another", () => {
    const make = (table) => using(build.filter(table("a"), unresolvedAttribute("active"), 0), table("b"));
    expect([isOpen(make, "a"), isOpen(make, "b")]).toEqual([true, false]);
  });

  test("do not gain a salt that only the other side computes", () => {
    const make = (table) =>
      using(build.withColumns(table("a"), [["salt", unresolvedFunction("rand")]], 0), table("b"), "inner", "salt");
    expect(written(make).program.failures).toMatchObject([{ kind: "one-sided-column", column: "salt" }]);
    expect(isOpen(make, "b")).toBe(false);
  });
});

test("a column of an unlisted table is carried through the steps before its first use", () => {
  const { ofKind } = written((table) => using(build.withColumns(table("other"), [["n", literal(1n)]], 0), table("b")));
  expect(ofKind("scan")[0].columns.map(({ name }) => name)).toEqual(["*", "k"]);
  expect(outputOf(ofKind("join")[0].left).map(({ name }) => name)).toEqual(["*", "n", "k"]);
});

test("a hint matches an alias, and not the table that it hides", () => {
  const hintOn = (name) =>
    written((table) => {
      const joined = using(table("a"), build.alias(table("b"), "small", 0));
      return build.hint(joined, "BROADCAST", [{ name: [name] }], 0);
    }).program.hints[0];
  expect(hintOn("SMALL").matched).toBe(true);
  expect(hintOn("b")).toMatchObject({
    matched: false,
    visible: expect.arrayContaining([{ name: "small", hides: ["b"] }]),
  });
});

test("a select with an aggregate and a window has them in Spark's order", () => {
  const total = unresolvedFunction("sum", unresolvedAttribute("x"));
  const rank = { kind: "windowed", call: unresolvedFunction("rank"), partitionBy: [], orderBy: [total] };
  const query = {
    items: [unresolvedAttribute("k"), unresolvedAlias(rank, "place")],
    groupBy: [unresolvedAttribute("k")],
  };
  const { names, ofKind } = written((table) => build.select(using(table("a"), table("b")), query, 0));
  expect(names).toEqual(["k", "place"]);
  expect(ofKind("window")[0].child).toBe(ofKind("aggregate")[0]);
});

test("a join that nothing consumes is a root, and a frame with no join is not", () => {
  const { roots } = buildProgram(new Catalog(NO_CONTENTS), (session) => {
    const table = (name) => build.table(session, [name], {}, 0);
    build.filter(using(table("a"), table("b")), unresolvedAttribute("active"), 0);
    build.action(table("c"), "write", 0);
  });
  expect(roots.map(({ action }) => action)).toEqual(["none"]);
});
