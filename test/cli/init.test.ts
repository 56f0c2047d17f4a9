import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { joinlens, scratchFolder } from "../support/cli";

const QUERY = "SELECT * FROM ${catalog}.shop.orders o JOIN ${catalog}.shop.stores s ON o.shop = s.id";
const STATISTICS = `tables:
  prod.shop.orders: { rows: 1M, bytes: 90MB, columns: { shop: { type: int, distinct: 900 } } }
  prod.shop.stores: { rows: 900, bytes: 40KB, primaryKey: [id], columns: { id: int } }
`;

const configOf = (folder, name = "joinlens.yaml") => readFileSync(join(folder, name), "utf8");
const coverageOf = (folder, ...args) =>
  JSON.parse(joinlens(folder, ["check", ...args, "--format=json"]).stdout).coverage;

test("init writes the variable that a join waits on, and filling it in gets the prediction", () => {
  const folder = scratchFolder({ "jobs/q.sql": QUERY });
  const { status, stdout } = joinlens(folder, ["init"]);
  expect(status).toBe(0);
  expect(stdout).toMatch(/^Created joinlens\.yaml: 1 variable to fill in\.\n0 of 1 join predicted\./);
  expect(stdout).toMatch(
    /catalog {2}1 join\..*\(jobs\/q\.sql:1\)[\s\S]*joinlens stats script \. [\s\S]*joinlens check \.\n$/,
  );
  const written = configOf(folder);
  expect(joinlens(folder, ["check", "."]).stderr).toBe("");
  expect(joinlens(folder, ["init"]).stdout).toMatch(/^joinlens\.yaml lacks nothing\./);
  expect(configOf(folder)).toBe(written);
  writeFileSync(join(folder, "joinlens.yaml"), written.replace("catalog: ", "catalog: prod") + STATISTICS);
  expect(coverageOf(folder, ".")).toMatchObject({ joins: 1, predicted: 1 });
  expect(joinlens(folder, ["init"]).stdout).toMatch(/1 of 1 join predicted\.\n\n1\. See what needs attention/);
});

test("a dry run prints the change and none of the config's values, and writes nothing", () => {
  const config = "variables:\n  other: hunter2\n";
  const folder = scratchFolder({ "old/joinlens.yaml": config, "old/q.sql": QUERY, "q.sql": QUERY });
  const { stdout } = joinlens(folder, ["init", "--dry-run"]);
  expect(stdout).toContain("Would create joinlens.yaml");
  expect(stdout).toMatch(/\+ {2}catalog: .*\nWould update old\/joinlens\.yaml/);
  expect(stdout).not.toContain("hunter2");
  expect([existsSync(join(folder, "joinlens.yaml")), configOf(folder, "old/joinlens.yaml")]).toEqual([false, config]);
});

test("a config outside the project names each job so that its value counts", () => {
  const job = "SELECT * FROM prod.shop.${source} o JOIN prod.shop.stores s ON o.shop = s.id";
  const folder = scratchFolder({ "my repo/a.sql": job, "my repo/b.sql": job, "configs/README": "" });
  const args = ["my repo", "--config", "configs/repo.yaml"];
  const { stdout } = joinlens(folder, ["init", ...args]);
  expect(stdout).toMatch(/joinlens stats script ['"]my repo['"] --config configs\/repo\.yaml/);
  expect(stdout).toContain("joinlens stats import --config configs/repo.yaml");
  const written = configOf(folder, "configs/repo.yaml");
  expect(Object.keys(parse(written).jobs)).toEqual(["../my repo/a.sql", "../my repo/b.sql"]);
  writeFileSync(join(folder, "configs/repo.yaml"), written.replace("source: ", "source: orders") + STATISTICS);
  expect(coverageOf(folder, ...args)).toMatchObject({ joins: 2, predicted: 1 });
});

test("a project outside the working folder gets its own config, which the commands name", () => {
  const folder = scratchFolder({ "repo/q.sql": QUERY, "here/README": "" });
  const { stdout } = joinlens(join(folder, "here"), ["init", "../repo"]);
  expect(parse(configOf(folder, "repo/joinlens.yaml")).variables).toEqual({ catalog: null });
  expect(stdout).toContain("joinlens stats import --config ../repo/joinlens.yaml");
});

test("the value of --var is neither written nor printed", () => {
  const folder = scratchFolder({ "q.sql": QUERY });
  const { stdout } = joinlens(folder, ["init", "--var", "catalog=hunter2"]);
  expect(stdout).toContain("joinlens check . --var catalog=VALUE");
  expect(stdout + configOf(folder)).not.toContain("hunter2");
});

test("200 variables are all written, and the terminal shows the most useful few", () => {
  const joins = Array.from({ length: 200 }, (_, n) => `SELECT * FROM \${db_${n}}.t JOIN \${db_199}.u USING (id);`);
  const folder = scratchFolder({ "q.sql": joins.join("\n") });
  const { stdout } = joinlens(folder, ["init"]);
  const names = Object.keys(parse(configOf(folder)).variables);
  expect([names.length, names[0]]).toEqual([200, "db_199"]);
  expect(stdout).toMatch(/db_199 {2}200 joins[\s\S]*and 192 more/);
  expect(stdout.split("\n").length).toBeLessThan(25);
});

test.each([
  ["a malformed config", "tables: [\n", [], /Mend the config first on line 1/],
  ["variables that are written as a list", "variables:\n  - env: dev\n", [], /Mend the config first on line 2/],
  ["a missing path", "# mine\n", ["nothing"], /nothing: There is no such file/],
  ["a config in a missing folder", "# mine\n", ["--config", "no/such.yaml"], /Cannot write no\/such\.yaml/],
])("%s gets a message, and changes nothing", (_, config, args, message) => {
  const folder = scratchFolder({ "joinlens.yaml": config, "q.sql": QUERY });
  expect(joinlens(folder, ["init", ...args])).toEqual({
    status: 2,
    stdout: "",
    stderr: expect.stringMatching(message),
  });
  expect(configOf(folder)).toBe(config);
});
