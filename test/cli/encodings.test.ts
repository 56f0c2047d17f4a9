import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { applyPatch } from "diff";
import { describe, expect, test } from "vitest";
import { session, VS_CODE } from "../../server/src/lsp/testing/session";
import { describeOutput } from "../../server/src/stats/testing";
import { CLI, joinlens, scratchFolder } from "../support/cli";
import { CONFIG, MISSED } from "./jobs";

const utf16 = (text) => Buffer.from(`\uFEFF${text}`, "utf16le");
const latin1 = (text) => Buffer.from(text, "latin1");

const ENCODINGS = [
  ["UTF-16 from PowerShell", (text) => utf16(text.replaceAll("\n", "\r\n"))],
  ["big-endian UTF-16", (text) => utf16(text).swap16()],
  ["UTF-8 with a mark", (text) => Buffer.from(`\uFEFF${text}`)],
  ["Latin-1", latin1],
  ["UTF-8 with a mark and a stray byte", (text) => Buffer.concat([Buffer.from("\uFEFF# ñ "), latin1(`é\n${text}`)])],
];

// Both lone letters decode to U+FFFD from Latin-1, and one stands on the line that is edited.
const JOB = `# coding: latin-1, à côté\n${MISSED.trimEnd()}  # é\n`;
const SETTINGS = `# données à jour\n${CONFIG}# é\n`;
const PASTE = `WARN déjà vu\n${describeOutput("table")}`;

const bytesOf = (folder, name) => readFileSync(join(folder, name));
const lineOfJoin = (folder) =>
  String(JSON.parse(joinlens(folder, ["check", "job.py", "--format", "json"]).stdout).files[0].joins[0].line);
const fixArgs = (folder, ...more) => ["fix", "job.py", "--line", lineOfJoin(folder), "--apply", "broadcast", ...more];
const printedBytes = (cwd, args) => spawnSync(process.execPath, [CLI, ...args], { cwd }).stdout;

describe.each(ENCODINGS)("in %s", (_, saved) => {
  test("a job, a query and the config are read", () => {
    const folder = scratchFolder({
      "joinlens.yaml": saved(SETTINGS),
      "job.py": saved(JOB),
      "q.sql": saved("\n-- côté\n;SELECT * FROM orders JOIN stores USING (store_id)"),
    });
    const { stdout, stderr } = joinlens(folder, ["check", "."]);
    expect(stderr).toBe("");
    expect(stdout.match(/missed-broadcast/g)).toHaveLength(2);
  });

  test("a fix gives what it gives in UTF-8, in this encoding", () => {
    const plain = scratchFolder({ "joinlens.yaml": CONFIG, "job.py": JOB });
    const expected = saved(joinlens(plain, fixArgs(plain)).stdout);
    const folder = scratchFolder({ "joinlens.yaml": CONFIG, "job.py": saved(JOB) });
    expect(expected).not.toEqual(saved(JOB));
    expect(printedBytes(folder, fixArgs(folder))).toEqual(expected);
    expect(joinlens(folder, fixArgs(folder, "--write")).status).toBe(0);
    expect(bytesOf(folder, "job.py")).toEqual(expected);
  });

  test("a paste is imported from a file and from standard input, and the config keeps its bytes", () => {
    const plain = scratchFolder({ "joinlens.yaml": SETTINGS });
    expect(joinlens(plain, ["stats", "import"], { input: PASTE }).stdout).toContain("rows: 2B → 100");
    const input = saved(PASTE);
    for (const args of [["paste.txt"], []]) {
      const folder = scratchFolder({ "joinlens.yaml": saved(SETTINGS), "paste.txt": input });
      expect(joinlens(folder, ["stats", "import", ...args], { input }).status).toBe(0);
      expect(bytesOf(folder, "joinlens.yaml")).toEqual(saved(bytesOf(plain, "joinlens.yaml").toString()));
    }
  });

  test("the server reads a config and a module that are not open", async () => {
    const editor = await session({
      "job.py": 'from tables import *\norders.join(stores, "store_id").show() # spark\n',
    });
    writeFileSync(join(editor.root, "joinlens.yaml"), saved(SETTINGS));
    writeFileSync(join(editor.root, "tables.py"), saved(JOB.replace(/^orders\.join.*/m, "")));
    await editor.open("job.py");
    await editor.expectRules("job.py", ["missed-broadcast", "missing-stats"]);
  });
});

test.each(ENCODINGS.slice(2))("the diff of a fix applies to the bytes of a file in %s", (_, saved) => {
  const folder = scratchFolder({ "joinlens.yaml": CONFIG, "job.py": saved(JOB) });
  const [patch, fixed] = [["--diff"], []].map((more) =>
    printedBytes(folder, fixArgs(folder, ...more)).toString("latin1"),
  );
  expect(applyPatch(saved(JOB).toString("latin1"), patch)).toBe(fixed);
});

test("a baseline in UTF-16 is read, and stays so", () => {
  const folder = scratchFolder({ "joinlens.yaml": CONFIG, "job.py": MISSED });
  const check = (...args) => joinlens(folder, ["check", ".", "--fail-on", "info", ...args]).status;
  check("--write-baseline", "b.json");
  const expected = utf16(bytesOf(folder, "b.json").toString());
  writeFileSync(join(folder, "b.json"), utf16('{ "version": 1, "findings": [] }'));
  expect(check("--baseline", "b.json")).toBe(1);
  check("--write-baseline", "b.json");
  expect(bytesOf(folder, "b.json")).toEqual(expected);
  expect(check("--baseline", "b.json")).toBe(0);
});

test.each([
  ["job.py", MISSED, ["check", "job.py"]],
  ["joinlens.yaml", CONFIG, ["check", "job.py"]],
  ["joinlens.yaml", CONFIG, ["stats", "import", "paste.txt"]],
  ["paste.txt", PASTE, ["stats", "import", "paste.txt"]],
])("%s in UTF-16 without a mark is refused with that cause", (name, text, args) => {
  const bytes = Buffer.from(text, "utf16le");
  const folder = scratchFolder({ "job.py": MISSED, "paste.txt": PASTE, [name]: bytes });
  const { status, stderr } = joinlens(folder, args);
  expect({ status, stderr }).toEqual({
    status: 2,
    stderr: expect.stringMatching(`${name}.*without a byte-order mark`),
  });
  expect(bytesOf(folder, name)).toEqual(bytes);
});

test.each([
  [
    "a name beyond ASCII, for a Latin-1 config",
    latin1(SETTINGS),
    PASTE.replace("orders", "ordrés"),
    /not UTF-8, and this edit adds/,
  ],
  ["a config with half a UTF-16 character", utf16(`${CONFIG}# \uD800\n`), PASTE, /UTF-16 is damaged/],
  [
    "a name in Latin-1",
    Buffer.from(CONFIG),
    latin1(PASTE.replace("orders", "ordrés")),
    /name `shop.ordr.s` is not UTF-8/,
  ],
])("an import with %s is refused, and changes nothing", (_, config, input, reason) => {
  const folder = scratchFolder({ "joinlens.yaml": config });
  const result = joinlens(folder, ["stats", "import"], { input: Buffer.from(input) });
  expect(result).toEqual({ status: 2, stdout: "", stderr: expect.stringMatching(reason) });
  expect(bytesOf(folder, "joinlens.yaml")).toEqual(config);
});

test("a .gitignore to which PowerShell has appended still counts", () => {
  const ignored = Buffer.concat([Buffer.from("old.py\n"), Buffer.from("build\r\n", "utf16le")]);
  const folder = scratchFolder({ ".gitignore": ignored, "old.py": MISSED, "job.py": MISSED });
  expect(joinlens(folder, ["check", "."]).stdout).toContain("1 join in 1 file");
});

describe("the editor", () => {
  async function broadcastIn(saved, shown) {
    const editor = await session({ "joinlens.yaml": CONFIG }, VS_CODE);
    writeFileSync(join(editor.root, "job.py"), saved);
    await editor.open("job.py", shown);
    return (await editor.actions("job.py", "join(")).find(({ title }) => /broadcast/i.test(title));
  }

  test("offers no edit of a file whose stray bytes it would lose on saving", async () => {
    const action = await broadcastIn(latin1(JOB), latin1(JOB).toString());
    expect(action.edit).toBeUndefined();
    expect(action.disabled.reason).toContain("job.py is not UTF-8");
  });

  test("edits a file that is open in its own encoding, or that really holds U+FFFD", async () => {
    expect((await broadcastIn(latin1(JOB), JOB)).edit).toBeDefined();
    expect((await broadcastIn(`# \uFFFD\n${JOB}`, `# \uFFFD\n${JOB}`)).edit).toBeDefined();
  });

  test("imports into no config that it would damage", async () => {
    const editor = await session({ "job.py": MISSED }, VS_CODE);
    writeFileSync(join(editor.root, "joinlens.yaml"), latin1(SETTINGS));
    const { refused } = await editor.request("joinlens/import", { uri: editor.uriOf("job.py"), pasted: PASTE });
    expect(refused).toContain("joinlens.yaml is not UTF-8");
  });
});
