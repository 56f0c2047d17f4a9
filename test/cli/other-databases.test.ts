import { expect, it } from "vitest";
import { joinlens, scratchFolder } from "../support/cli";

const FILES = {
  "job.sql": "SELECT * FROM s.a JOIN global_temp.b USING (k)",
  "db/report.sql": "SELECT DISTINCT ON (x) * FROM pg_a JOIN pg_b ON x < y",
};

it("passes over another database's SQL in a search, says so, and reads it when it is named", () => {
  const folder = scratchFolder(FILES);
  const searched = joinlens(folder, ["check", "."]);
  expect(searched.stdout).toContain("1 join in 1 file");
  expect(searched.stdout).toContain("1 SQL file of another database passed over: db/report.sql.");
  expect(JSON.parse(joinlens(folder, ["check", ".", "--format", "json"]).stdout).otherDatabases).toEqual([
    "db/report.sql",
  ]);
  expect(joinlens(folder, ["check", ".", "db/report.sql"]).stdout).toContain("2 joins in 2 files");
});

it("leaves its tables out of the cell, and says where a global view can be measured", () => {
  const { stdout, stderr } = joinlens(scratchFolder(FILES), ["stats", "script", "."]);
  expect(stdout).not.toContain("pg_a");
  expect(stderr).toContain("1 SQL file of another database");
  expect(stderr).toContain("To measure `global_temp.b`, run the cell after your set-up code.");
});
