import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { describeOutput, fixturePath } from "../../server/src/stats/testing";
import { joinlens, scratchFolder } from "../support/cli";

const QUERY = "SELECT * FROM a JOIN b USING (k)";

test("the cell gives literals only with --values", () => {
  const folder = scratchFolder({ "q.sql": QUERY });
  const script = (...flags: string[]) => joinlens(folder, ["stats", "script", "q.sql", ...flags]);
  expect(script().stdout).toContain('VALUES: str = "hashed"');
  expect(script("--values").stdout).toContain('VALUES: str = "literal"');
  expect(script("--no-values").stdout).toContain('VALUES: str = "none"');
  expect(script("--values", "--no-values")).toMatchObject({ status: 2, stderr: expect.stringContaining("not both") });
});

test.each([
  [["import"], describeOutput("table") + describeOutput("columns")],
  [["scan", fixturePath("spark/orders")], ""],
])("stats %j keeps a column's real extremes only with --values", (args, input) => {
  const shop = (...flags: string[]) => {
    const folder = scratchFolder({ "joinlens.yaml": "" });
    joinlens(folder, ["stats", ...args, ...flags], { input });
    return /shop: .*/.exec(readFileSync(join(folder, "joinlens.yaml"), "utf8"))[0];
  };
  expect(shop()).toContain("min: -4, max: 6");
  expect(shop("--values")).toContain("min: -2, max: 4");
});

test("a slip in the config is a problem, which leaves the exit code alone", () => {
  const folder = scratchFolder({ "q.sql": QUERY, "joinlens.yaml": "tables:\n  a: { format: parqet }\n" });
  const { status, stdout } = joinlens(folder, ["check", "q.sql", "--format", "json"]);
  expect([status, JSON.parse(stdout).problems]).toMatchObject([0, [{ message: expect.stringContaining("`parquet`") }]]);
});
