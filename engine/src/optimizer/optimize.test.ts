import { describe, expect, test } from "vitest";
import { MB } from "../base";
import { plan } from "./testing";

describe("column pruning", () => {
  test("a later select can make a side small enough to broadcast", async () => {
    expect((await plan("SELECT * FROM big JOIN mid USING (k)")).choices).toEqual(["inner SMJ"]);
    expect((await plan("SELECT big.* FROM big JOIN mid USING (k)")).choices).toEqual(["inner BHJ right"]);
  });

  test("a constant column is added after the join", async () => {
    const { bytes } = await plan("SELECT id, tag FROM big JOIN (SELECT *, 'x' AS tag FROM mid) USING (k)");
    expect(bytes[1]).toBe(8 * MB);
  });

  test("each use of a CTE is pruned by itself", async () => {
    const { bytes } = await plan("WITH c AS (SELECT * FROM mid) SELECT a.t FROM c a JOIN c b USING (k)");
    expect(bytes).toEqual([18 * MB, 8 * MB]);
  });
});

describe("filters", () => {
  const [left, right] = ["big: isnotnull(k)", "mid: isnotnull(k)"];

  test.each([
    ["JOIN", [left, right]],
    ["LEFT SEMI JOIN", [left, right]],
    ["LEFT JOIN", [right]],
    ["ANTI JOIN", [right]],
    ["RIGHT JOIN", [left]],
    ["FULL JOIN", []],
  ])("%s drops NULL keys only on a side that it does not preserve", async (type, expected) => {
    expect((await plan(`SELECT * FROM big ${type} mid ON big.k = mid.k`)).filters).toEqual(expected);
  });

  test.each([
    ["upper(s) = t", ["big: isnotnull(s)", "mid: isnotnull(t)"]],
    ["trim(s) = t", ["mid: isnotnull(t)"]],
    ["s <=> t", []],
  ])("NULLs are inferred from %s", async (condition, expected) => {
    expect((await plan(`SELECT * FROM big JOIN mid ON ${condition}`)).filters).toEqual(expected);
  });

  test("a filter on a key is copied to the other side, unless that is preserved", async () => {
    const filtersOf = async (type) =>
      (await plan(`SELECT * FROM (SELECT * FROM big WHERE k > 5) a ${type} JOIN mid USING (k)`)).filters;
    expect(await filtersOf("LEFT")).toContain("mid: (k > 5)");
    expect(await filtersOf("RIGHT")).not.toContain("mid: (k > 5)");
  });

  test("ON goes into the padded side only", async () => {
    const { filters, join } = await plan("SELECT * FROM big LEFT JOIN mid ON big.k = mid.k AND v = 1 AND w = 2");
    expect([filters, join.keys.residual.length]).toEqual([["mid: (w = 2)", right], 1]);
  });

  test("nothing passes a random column", async () => {
    const { filters } = await plan(
      "SELECT * FROM (SELECT *, rand() AS r FROM big) a LEFT JOIN mid USING (k) WHERE v = 1",
    );
    expect(filters).toContain("project: (v = 1)");
  });
});

describe("outer joins", () => {
  test.each([
    ["LEFT", "w > 1", "inner"],
    ["LEFT", "coalesce(w, 0) > 1", "inner"],
    ["LEFT", "w = id", "inner"],
    ["LEFT", "w IS NULL", "left_outer"],
    ["LEFT", "coalesce(w, 0) < 1", "left_outer"],
    ["LEFT", "w > 1 OR v > 1", "left_outer"],
    ["FULL", "v > 1", "left_outer"],
    ["FULL", "w > 1", "right_outer"],
    ["FULL", "v > 1 AND w > 1", "inner"],
  ])("%s JOIN under %s is %s", async (type, condition, expected) => {
    expect((await plan(`SELECT * FROM big ${type} JOIN mid ON big.k = mid.k WHERE ${condition}`)).join.type).toBe(
      expected,
    );
  });

  test("the reason names the filter's line", async () => {
    const { reasons } = await plan("SELECT * FROM big LEFT JOIN mid USING (k)\nWHERE w > 1");
    expect(reasons).toContain("inner join: `(w > 1)` on line 2");
  });

  test.each([
    ["SELECT big.* FROM big LEFT JOIN (SELECT DISTINCT k FROM mid) USING (k)", 1],
    ["SELECT DISTINCT v FROM big LEFT JOIN mid USING (k)", 1],
    ["SELECT * FROM big JOIN (SELECT * FROM mid WHERE 1 = 0) USING (k)", 1],
    ["SELECT big.* FROM big LEFT JOIN mid USING (k)", 0],
    ["SELECT sum(v) FROM big LEFT JOIN mid USING (k)", 0],
  ])("%s loses %i joins", async (sql, expected) => {
    expect((await plan(sql)).removed).toBe(expected);
  });
});

describe("the order of inner joins", () => {
  const from = "FROM big a, mid b, small s WHERE a.k = s.k AND b.t = s.name";

  test("follows the conditions", async () => {
    expect((await plan(`SELECT * ${from}`)).sides).toEqual(["big | small", "big,small | mid"]);
  });

  test("stays as written under a hint", async () => {
    expect((await plan(`SELECT /*+ BROADCAST(s) */ * ${from}`)).choices).toEqual(["inner CP", "inner BHJ right"]);
  });
});

describe("subqueries and set operations", () => {
  test.each([
    ["k IN (SELECT k FROM small)", ["left_semi BHJ right"]],
    ["NOT EXISTS (SELECT 1 FROM big b WHERE b.k = mid.k)", ["left_anti SMJ"]],
    ["k NOT IN (SELECT k FROM big)", ["left_anti BHJ right"]],
    ["(k, w) NOT IN (SELECT k, id FROM big)", ["left_anti BNLJ right"]],
    ["w = 1 OR k IN (SELECT k FROM big)", ["existence SMJ"]],
    ["w > (SELECT max(v) FROM big b WHERE b.k = mid.k)", ["inner SMJ"]],
    ["(SELECT count(*) FROM big b WHERE b.k = mid.k) = 0", ["left_outer SMJ"]],
    ["w > (SELECT max(v) FROM big)", []],
    ["EXISTS (SELECT 1 FROM big)", []],
  ])("WHERE %s", async (condition, expected) => {
    expect((await plan(`SELECT * FROM mid WHERE ${condition}`)).choices).toEqual(expected);
  });

  // Spark 3.5 and 4.1 both filter `mid` on `w = 5` beneath the join, and then drop `w`.
  test.each([
    [
      "under an OR",
      "SELECT id FROM big WHERE k = 5 AND (v = 1 OR EXISTS (SELECT 1 FROM mid WHERE w = big.k))",
      ["existence BNLJ right", 4 * MB],
    ],
    [
      "before another subquery",
      "SELECT id FROM big WHERE k = 5 AND EXISTS (SELECT 1 FROM mid WHERE w = big.k) AND id IN (SELECT k FROM mid)",
      ["left_semi BNLJ right", 4 * MB],
    ],
    [
      "in a select list",
      "SELECT id, EXISTS (SELECT 1 FROM mid WHERE w = b.k AND mid.k = b.id) FROM (SELECT id, 5L AS k FROM big) b",
      ["existence BHJ right", 8 * MB],
    ],
  ])("a correlation with a constant filters the side of an EXISTS %s", async (_, sql, expected) => {
    const { choices, rightBytes } = await plan(sql);
    expect([choices[0], rightBytes[0]]).toEqual(expected);
  });

  test("a scalar subquery with no aggregate is never a sort-merge join", async () => {
    expect((await plan("SELECT (SELECT v FROM big b WHERE b.k = mid.k) FROM mid")).choices).toEqual([
      "left_outer BNLJ right",
    ]);
  });

  test.each([
    ["INTERSECT", ["left_semi BHJ right"]],
    ["EXCEPT", ["left_anti BHJ right"]],
    ["EXCEPT ALL", []],
  ])("%s", async (operation, expected) => {
    expect((await plan(`SELECT k FROM big ${operation} SELECT k FROM small`)).choices).toEqual(expected);
  });

  test("a semi join runs once for each branch of a union", async () => {
    const { sides } = await plan(
      "SELECT * FROM (SELECT k FROM big UNION ALL SELECT k FROM mid) LEFT SEMI JOIN small USING (k)",
    );
    expect(sides).toEqual(["big | small", "mid | small"]);
  });
});

describe("large plans", { tags: ["slow"] }, () => {
  const steps = (count: number, step: (previous: string, index: number) => string) =>
    `WITH c0 AS (SELECT k, w FROM mid), ${Array.from({ length: count }, (_, index) => `c${index + 1} AS (${step(`c${index}`, index)})`).join(",\n")}
     SELECT * FROM c${count} JOIN small USING (k)`;

  test("a relation joined to itself 40 times, with new filters at each level", async () => {
    const { join } = await plan(
      steps(
        40,
        (c, index) => `SELECT a.k, b.w FROM ${c} a JOIN ${c} b ON a.w = b.k WHERE b.w > ${index} AND a.k <> ${index}`,
      ),
    );
    expect(join.left.plannerBytes.likely).toBe(10n ** 300n);
  });

  test("a column that is doubled 500 times", async () => {
    const { bytes } = await plan(steps(500, (c) => `SELECT k + k AS k, w FROM ${c} WHERE k > w`));
    expect(bytes[0]).toBe(12 * MB);
  });

  test("200 tables in one FROM, listed against the order of their conditions", async () => {
    const names = Array.from({ length: 200 }, (_, index) => `t${index}`);
    const conditions = names.slice(1).map((name, index) => `${name}.k = ${names[index]}.k`);
    const { choices } = await plan(
      `SELECT count(*) FROM big, ${names.toReversed().map((name) => `small ${name}`)} WHERE big.k = t0.k AND ${conditions.join(" AND ")}`,
    );
    expect(choices).toEqual(names.map(() => "inner BHJ right"));
  });
});
