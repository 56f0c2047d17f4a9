import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { imported } from "../../../server/src/stats/testing";
import { callSpark, SPARK_VERSIONS } from "../harness";

const CLI = fileURLToPath(new URL("../../../dist/cli.js", import.meta.url));

const JOB = `users, visits = spark.table("s.users"), spark.table("s.visits")
chosen = users.where("birth_date < '2010-01-01' AND salary > 0 AND badge = 5 AND day = '2024-06-02'")
chosen = chosen.where("balance > 0 AND score > 0 AND level > 0 AND seen < ends AND ratio > 0 AND bonus > 0")
spark.table("s.orders").join(chosen, "email", "left").show()
visits.join(spark.table("s.stores"), "email").join(spark.table("s.broken"), "email").show()
visits.join(visits, "token").show()
users.join(spark.table("s.desks"), "desk").show()
members = spark.table("s.members").where("born > '2001-01-01' AND joined > '2023-11-20'")
members.join(spark.table("s.members"), "id").show()
`;

const folder = mkdtempSync(join(tmpdir(), "joinlens-personal-"));
afterAll(() => rmSync(folder, { recursive: true, force: true }));

const cell = (...flags: string[]) =>
  execFileSync(process.execPath, [CLI, "stats", "script", "job.py", ...flags], { cwd: folder, encoding: "utf8" });

const columnsOf = (printed: string, key: string) =>
  Object.fromEntries(
    imported(printed)
      .tables.find((table) => table.key === key)
      .columns.map((column) => [column.name, column]),
  );
const hotOf = (printed: string, key: string, name = "email") => columnsOf(printed, key)[name].hot.map((it) => it.value);
const rangesOf = (printed: string, key: string) =>
  Object.fromEntries(
    Object.values(columnsOf(printed, key)).flatMap(({ name, min, max }) =>
      (min ?? max) === undefined ? [] : [[name, [min, max]]],
    ),
  );

describe.each(SPARK_VERSIONS)("personal data in the cell's output on Spark %s", (version) => {
  let [plain, literal] = ["", ""];
  let hashes: number[];

  beforeAll(async () => {
    writeFileSync(join(folder, "job.py"), JOB);
    const request = { cells: [cell(), cell("--values")] };
    const answer = await callSpark<{ printed: string[]; hashes: number[] }>(
      version,
      new URL("personal_tables.py", import.meta.url),
      "measure",
      request,
    );
    [plain, literal] = answer.printed;
    hashes = answer.hashes;
  });

  test("no free text is printed, not even by an error", () => {
    expect(plain).not.toMatch(/@example|Norway|xxx/);
    expect(imported(plain).problems).toEqual([]);
    expect(imported(plain).notes).toEqual([
      expect.stringMatching(/^s\.broken: could not measure its columns\. Spark gave \w+/),
    ]);
  });

  test("no histogram gives one row's day or time", () => {
    const lines = (printed: string, name: string) =>
      printed.split("\n").find((line) => line.includes(`"histogram": ["${name}"]`));
    expect(lines(literal, "born")).toContain("2007-04-02");
    expect(lines(plain, "born")).toContain("2020-01-01");
    expect(lines(plain, "born")).not.toContain("2007-04-02");
    expect(lines(literal, "joined")).toMatch(/\d\d:\d\d:\d\d/);
    expect(lines(plain, "joined")).not.toMatch(/\d\d:\d\d:\d\d/);
  });

  test("a dozen rows of 2,000 are no hot value", () => {
    expect(columnsOf(plain, "s.orders").email).toMatchObject({ distinct: 1979, hot: [] });
  });

  test("free text is hashed, and text that reads as another type is not", () => {
    const typed = ["007", "1e3", "2024-06-01", "2024-06-01 10:00:00", "yes", "", "  "];
    expect(hotOf(plain, "s.visits")).toEqual([
      { hash: hashes[0] },
      { hash: hashes[1] },
      ...typed,
      undefined,
      undefined,
    ]);
  });

  test("binary values, and a large share of a few rows, keep only their shares", () => {
    expect(hotOf(plain, "s.visits", "token")).toEqual(Array(11).fill(undefined));
    expect(columnsOf(plain, "s.stores").email.hot).toEqual([{ value: undefined, portion: { share: 0.6 } }]);
  });

  test("ranges are rounded outward, and taken only where they are needed", () => {
    // Each step is the largest of 2, 5, 10, 20 and so on that fits 25 times into the range.
    expect(rangesOf(plain, "s.users")).toEqual({
      birth_date: ["1950-02-25", "1951-01-01"],
      salary: [30_000n, 61_000n],
      balance: ["-20.00", "290.00"],
      score: [0, 43],
      level: [0n, 127n],
      seen: ["2023-11-14 22:13:20", "2023-11-18 09:33:20"],
      ends: [expect.stringMatching(/^9999-0[23]-/), "9999-12-31 23:59:59"],
      desk: [4000n, 4155n],
      day: ["2024-06-01", "2024-06-03"],
    });
    expect(rangesOf(plain, "s.desks")).toEqual({ desk: [4000n, 4012n] });
  });

  test("--values gives literals", () => {
    expect(hotOf(literal, "s.orders")).toEqual(["user1@example.com", "user2@example.org"]);
    expect(rangesOf(literal, "s.users")).toMatchObject({
      birth_date: ["1950-03-04", "1950-12-28"],
      salary: [31_000n, 60_003n],
      badge: [770_001n, 770_300n],
    });
    expect(imported(literal).notes).toEqual([expect.stringMatching(/^s\.broken: could not measure its columns/)]);
  });
});
