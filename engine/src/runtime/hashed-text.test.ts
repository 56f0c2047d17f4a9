import { describe, expect, test } from "vitest";
import { about, predict } from "./testing";

// What Spark's hash() gives for these texts.
const GUEST = -817158655;
const UNKNOWN = 677635436;

const conf = { "spark.sql.adaptive.enabled": false, "spark.sql.autoBroadcastJoinThreshold": -1 };
const text = (distinct, hot = [], nulls = 0) => ({ type: "string", avgLength: 12, distinct, nulls, hot });
const tables = (named = { hash: GUEST }, others = {}) => ({
  clicks: {
    rows: 1e9,
    bytes: "64GB",
    primaryKey: ["id"],
    columns: {
      id: "bigint",
      k: text(1e7, [{ ...named, share: "40%" }], "10%"),
      day: { type: "int", distinct: 4, nulls: 0 },
    },
  },
  users: { rows: 1e7, bytes: "1GB", primaryKey: ["k"], columns: { k: text(1e7), day: "int" } },
  ...others,
});
const joined = async (sql, given = tables()) => (await predict(sql, { tables: given, conf })).join;
const PLAIN = "SELECT * FROM clicks c JOIN users u ON c.k = u.k";

describe("a hot value that is given as its hash", () => {
  test("lies in the partition of that hash", async () => {
    const { left, outputRows } = await joined(PLAIN);
    // pmod(-817158655, 200)
    expect(left.hotKeys).toEqual([{ values: [{ hash: GUEST }], rows: 4e8, partition: 145, variants: undefined }]);
    expect(about(outputRows)).toBe(9e8);
  });

  test("is placed in a composite key only where it comes first", async () => {
    const partition = async (on, named) =>
      (await joined(`SELECT * FROM (SELECT * FROM clicks WHERE day = 1) c JOIN users u ON ${on}`, tables(named))).left
        .hotKeys[0].partition;
    const [first, second] = ["c.k = u.k AND c.day = u.day", "c.day = u.day AND c.k = u.k"];
    const spelt = await partition(first, { value: "guest" });
    expect(spelt).toBeTypeOf("number");
    expect(await partition(first, { hash: GUEST })).toBe(spelt);
    expect(await partition(second, { hash: GUEST })).toBeUndefined();
  });

  test.each([
    ["the same hash", { hash: GUEST }, 4e8 * 1000],
    ["a literal with that hash", { value: "guest" }, 4e8 * 1000],
    ["no other hash", { hash: UNKNOWN }, 0],
    ["no other literal", { value: "unknown" }, 0],
  ])("matches %s on the other side", async (_, named, rows) => {
    const users = { rows: 1000, bytes: "1MB", columns: { k: text(1, [{ ...named, share: "100%" }]) } };
    const sql = "SELECT * FROM (SELECT * FROM clicks WHERE k = 'guest') c JOIN users u ON c.k = u.k";
    expect(about((await joined(sql, tables(undefined, { users }))).outputRows)).toBe(rows);
  });

  test.each([
    [`hash(k) IN (${GUEST}, ${UNKNOWN})`, 4e8],
    [`hash(trim(k)) = ${GUEST}`, 4e8],
    [`hash(trim(cast(k AS string))) IN (${GUEST})`, 4e8],
    [`NOT hash(trim(k)) IN (${GUEST})`, 6e8],
    [`hash(k) IN (${GUEST}) OR k IS NULL`, 5e8],
    [`NOT coalesce(hash(k) IN (${GUEST}) AND k IS NOT NULL, false)`, 6e8],
    [`CASE WHEN hash(k) = ${GUEST} THEN 1 ELSE 0 END = 1`, 4e8],
    ["k = 'guest'", 4e8],
    ["k <> 'guest'", 5e8],
    ["k IN ('guest', 'unknown')", 4e8],
    ["k = 'unknown'", 50],
    ["k IS NULL", 1e8],
    ["try_cast(k AS int) IS NULL AND k = 'guest'", 4e8],
  ])("%s keeps its share", async (condition, rows) => {
    const { left } = await joined(
      `SELECT * FROM (SELECT * FROM clicks WHERE ${condition}) c LEFT JOIN users u ON c.k = u.k`,
    );
    expect(about(left.rows)).toBe(rows);
  });

  test("is spread by a salt that tests for its hash", async () => {
    const isHot = `hash(trim(k)) IN (${GUEST})`;
    const { left, right, outputRows, tasksBefore } = await joined(`
      SELECT * FROM (SELECT *, CASE WHEN ${isHot} THEN pmod(hash(id), 50) ELSE 0 END AS salt FROM clicks) c
      JOIN (SELECT *, explode(CASE WHEN ${isHot} THEN sequence(0, 49) ELSE array(0) END) AS salt FROM users) u
      ON c.k = u.k AND c.salt = u.salt`);
    expect(left.hotKeys[0]).toMatchObject({ values: [{ hash: GUEST }, undefined], variants: 50, rows: 8e6 });
    expect(about(right.rows)).toBe(1e7);
    expect(about(outputRows)).toBe(9e8);
    expect(tasksBefore.largest.rows.likely).toBeLessThan(4e7);
  });

  test("is gone from the rest of a split, and matched in its hot part", async () => {
    const part = (test) =>
      joined(
        `SELECT * FROM (SELECT * FROM clicks WHERE ${test}) c JOIN (SELECT * FROM users WHERE ${test}) u ON c.k = u.k`,
      );
    const [hot, rest] = [await part(`hash(trim(k)) IN (${GUEST})`), await part(`hash(trim(k)) NOT IN (${GUEST})`)];
    expect([hot.right.rows, hot.outputRows, rest.outputRows].map(about)).toEqual([1, 4e8, 5e8]);
    expect(rest.left.hotKeys).toEqual([]);
  });
});
