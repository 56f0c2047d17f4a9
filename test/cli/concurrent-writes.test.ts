import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { linkSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { session, VS_CODE } from "../../server/src/lsp/testing/session";
import { describeOutput, fixturePath } from "../../server/src/stats/testing";
import { updateFile } from "../../server/src/workspace/update-file";
import { CLI, scratchFolder } from "../support/cli";
import { CONFIG, MISSED } from "./jobs";

const names = Array.from({ length: 10 }, (_, index) => `t${index}`);
const textOf = (folder, name) => readFileSync(join(folder, name), "utf8");

/** Rejects unless each exits with 0. */
const atOnce = (cwd, commands) =>
  Promise.all(commands.map((args) => promisify(execFile)(process.execPath, [CLI, ...args], { cwd })));

const CRASHED = `joinlens.yaml.joinlens-${randomUUID()}.tmp`;
const LISTED = Array.from({ length: 300 }, (_, index) => `old${index}`);
const LARGE = `tables:\n${LISTED.map((name) => `  ${name}: { rows: 1 }\n`).join("")}`;

test.each([
  ["a config", { "joinlens.yaml": LARGE }, LISTED],
  ["no config yet", {}, []],
  ["the draft of a writer that crashed", { "joinlens.yaml": LARGE, [CRASHED]: "tables:\n  hal" }, LISTED],
])("imports and scans that run at once lose no table, with %s", { timeout: 120_000 }, async (_, files, listed) => {
  const folder = scratchFolder({ ...files, "paste.txt": describeOutput("table"), "joinlens.yaml.old.tmp": "mine" });
  const sources = [
    ["import", "paste.txt"],
    ["scan", fixturePath("arrow.parquet")],
  ];
  await atOnce(
    folder,
    names.map((name, index) => ["stats", ...sources[index % 2], "--table", name]),
  );
  expect(Object.keys(parse(textOf(folder, "joinlens.yaml")).tables).sort()).toEqual([...listed, ...names].sort());
  expect(readdirSync(folder).sort()).toEqual(["joinlens.yaml", "joinlens.yaml.old.tmp", "paste.txt"]);
});

test("checks that write one baseline at once lose no finding", { timeout: 120_000 }, async () => {
  const jobs = names.map((name) => `${name}.py`);
  const folder = scratchFolder({ "joinlens.yaml": CONFIG, ...Object.fromEntries(jobs.map((job) => [job, MISSED])) });
  await atOnce(
    folder,
    jobs.map((job) => ["check", job, "--write-baseline", "accepted.json"]),
  );
  const { findings } = JSON.parse(textOf(folder, "accepted.json"));
  expect(findings.filter(({ rule }) => rule === "missed-broadcast").map(({ path }) => path)).toEqual(jobs);
});

test.each([
  ["changes", { "list.txt": "old\n" }],
  ["creates", {}],
])("an update starts again if another process %s the file meanwhile", async (_, files) => {
  const folder = scratchFolder(files);
  const path = join(folder, "list.txt");
  await updateFile(path, (text = "") => {
    if (!text.includes("theirs")) writeFileSync(path, "theirs\n");
    return { text: `${text}ours\n` };
  });
  expect(textOf(folder, "list.txt")).toBe("theirs\nours\n");
});

test("the editor's import starts from the config as it is on disk, before the watcher tells of a change", async () => {
  const editor = await session({ "joinlens.yaml": CONFIG, "job.py": MISSED }, VS_CODE);
  // A write through a hard link in another folder is not told to those who watch this one.
  const link = join(scratchFolder(), "link.yaml");
  linkSync(join(editor.root, "joinlens.yaml"), link);
  await editor.open("job.py");
  await editor.diagnostics("job.py");
  const pasted = describeOutput("table");
  writeFileSync(link, `${CONFIG}  theirs: { rows: 1 }\n`);
  const { edit } = await editor.request("joinlens/import", { uri: editor.uriOf("job.py"), pasted, table: "ours" });
  editor.keep(editor.uriOf("joinlens.yaml"), "yaml", textOf(editor.root, "joinlens.yaml"));
  const { tables } = parse(editor.edited("joinlens.yaml", edit));
  expect(Object.keys(tables)).toEqual(["orders", "stores", "regions", "theirs", "ours"]);
});
