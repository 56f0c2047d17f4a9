import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { describe, expect, it } from "vitest";
import { createMessageConnection, FileChangeType } from "vscode-languageserver/node";
import { MAX_WATCHED_FOLDERS } from "./disk-watch";
import { serveScans } from "./scan/scanner";
import { eventually, example, script, session, VS_CODE } from "./testing/session";

const CONFIG = { "joinlens.yaml": example("joinlens.yaml") };
const JOB = example("enrich_events.py");
const CURED = JOB.replace("join(accounts", "join(F.broadcast(accounts)");
const PLAIN = "print(1)\n";
const HELPER = `from pyspark.sql import DataFrame, functions as F

def enrich(events: DataFrame, accounts: DataFrame):
    return events.join(accounts, "account_id", "left").groupBy("account_id").agg(F.max("contract"))
`;
const CALLER = `from helpers import enrich
enrich(spark.table("sales.events"), spark.table("sales.accounts")).write.saveAsTable("out")
`;

/** An editor that reports no change on disk, unless the test does. */
async function workspace(files: Record<string, string | object>, options = {}) {
  const editor = await session(files, VS_CODE, options);
  const rows = async () => {
    const { joins } = await editor.request("joinlens/joins", { relist: false });
    return joins.map(
      ({ severity, location }) =>
        `${severity} ${location.uri.slice(editor.uriOf("joinlens.yaml").lastIndexOf("/") + 1)}`,
    );
  };
  return {
    ...editor,
    rename: (from: string, to: string) => renameSync(join(editor.root, from), join(editor.root, to)),
    remove: (name: string) => rmSync(join(editor.root, name), { recursive: true }),
    expectRows: (...expected: string[]) => eventually(async () => expect(await rows()).toEqual(expected)),
  };
}

describe("with only a helper open, its finding", () => {
  async function helper(files: Record<string, string>, rule: string, name = "helpers.py") {
    const editor = await workspace({ ...CONFIG, [name]: HELPER, ...files });
    await editor.open(name);
    await editor.expectRules(name, [rule]);
    const expectCaller = (caller: string) =>
      eventually(() => {
        const [{ code, relatedInformation }] = editor.latest(name).diagnostics;
        expect([code, relatedInformation.at(-1)?.location.uri]).toEqual(["skewed-join", editor.uriOf(caller)]);
      });
    return { ...editor, expectCaller };
  }

  it("stays as its caller, and the caller's folder, are renamed, and goes with the caller", async () => {
    const editor = await helper({ "jobs/job.py": CALLER }, "skewed-join");
    editor.rename("jobs/job.py", "jobs/daily.py");
    await editor.expectCaller("jobs/daily.py");
    editor.rename("jobs", "tasks");
    await editor.expectCaller("tasks/daily.py");
    editor.remove("tasks");
    await editor.expectRules("helpers.py", ["missing-stats"]);
  });

  it("comes with a new caller, and with a file that becomes one", async () => {
    const editor = await helper({ "job.py": CALLER, "plain.py": PLAIN }, "skewed-join");
    editor.save("job.py", PLAIN);
    await editor.expectRules("helpers.py", ["missing-stats"]);
    editor.save("new/deep/job.py", CALLER);
    await editor.expectCaller("new/deep/job.py");
    editor.remove("new");
    editor.save("plain.py", CALLER);
    await editor.expectCaller("plain.py");
  });

  it("comes when a caller's import is corrected", async () => {
    const wrong = CALLER.replace("from helpers", "from old.helpers");
    const editor = await helper({ "job.py": CALLER }, "skewed-join");
    editor.save("job.py", wrong);
    await editor.expectRules("helpers.py", ["missing-stats"]);
    editor.save("job.py", CALLER);
    await editor.expectCaller("job.py");
  });

  it("comes where the helper is a package", async () => {
    await (await helper({ "job.py": CALLER }, "skewed-join", "helpers/__init__.py")).expectCaller("job.py");
  });
});

describe("the workspace's joins", () => {
  it("follow a folder that is renamed, moved, written in, swapped and deleted", async () => {
    const editor = await workspace({ ...CONFIG, "a/in/job.py": JOB, "other/notes.txt": "" });
    await editor.expectRows("warning a/in/job.py");
    editor.rename("a", "b");
    await editor.expectRows("warning b/in/job.py");
    editor.rename("b", "other/c");
    await editor.expectRows("warning other/c/in/job.py");
    editor.save("other/c/in/more.py", CURED);
    await editor.expectRows("warning other/c/in/job.py", "healthy other/c/in/more.py");
    editor.remove("other/c");
    editor.save("other/c/in/job.py", CURED);
    await editor.expectRows("healthy other/c/in/job.py");
    editor.remove("other");
    await editor.expectRows();
  });

  it("include a plain file that is overwritten with Spark's code, with no config", async () => {
    const editor = await workspace({ "plain.py": PLAIN, "plain.sql": "SELECT 1" });
    await editor.expectRows();
    editor.save("plain.py", JOB);
    await editor.expectRows("unknown plain.py");
    editor.save("draft.tmp", "SELECT * FROM a LEFT ANTI JOIN b ON a.k = b.k");
    editor.rename("draft.tmp", "plain.sql");
    await editor.expectRows("unknown plain.py", "unknown plain.sql");
  });

  it("follow .gitignore and exclude, also in what a caller gives its helper", async () => {
    const editor = await workspace({ ...CONFIG, "helpers.py": HELPER, "job.py": CALLER });
    await editor.expectRows("warning helpers.py");
    editor.save(".gitignore", "job.py");
    await editor.expectRows("unknown helpers.py");
    editor.save("joinlens.yaml", `${CONFIG["joinlens.yaml"]}exclude: [helpers.py]\n`);
    await editor.expectRows();
  });

  it("follow the editor's reports past the folders that the server watches", async () => {
    const filler = Array.from({ length: MAX_WATCHED_FOLDERS }, (_, index) => [`a/${index}/notes.txt`, ""]);
    const editor = await workspace({ ...Object.fromEntries(filler), "z/old/job.py": JOB });
    await editor.expectRows("unknown z/old/job.py");
    editor.rename("z/old", "z/new");
    const changes = [
      { uri: editor.uriOf("z/old"), type: FileChangeType.Deleted },
      { uri: editor.uriOf("z/new"), type: FileChangeType.Created },
    ];
    await editor.notify("workspace/didChangeWatchedFiles", { changes });
    await editor.expectRows("unknown z/new/job.py");
  });

  it.each([
    ["a job", { "job.py": JOB }, "job.py", CURED, "warning", "healthy"],
    ["the config", { "job.py": JOB }, "joinlens.yaml", "", "warning", "unknown"],
    [
      "an ignored module",
      {
        ".gitignore": "lib",
        "lib/names.py": 'T = "sales.accounts"',
        "job.py": `from lib.names import T\n${JOB.replace('"sales.accounts"', "T")}`,
      },
      "lib/names.py",
      'T = "other"',
      "warning",
      "unknown",
    ],
  ])("are announced as changed with %s, after the scanner has ended", async (_, files, name, text, before, after) => {
    let ended = false;
    function startScanner() {
      const [up, down] = [new PassThrough(), new PassThrough()];
      serveScans(createMessageConnection(up, down));
      const connection = createMessageConnection(down, up);
      connection.onDispose(() => {
        ended = true;
      });
      return connection;
    }
    const editor = await workspace({ ...CONFIG, ...files }, { startScanner, scannerIdleMs: 100 });
    await editor.expectRows(`${before} job.py`);
    await eventually(() => expect(ended).toBe(true));
    editor.announcements.length = 0;
    editor.save(name, text);
    await eventually(() => expect(editor.announcements).not.toEqual([]));
    await editor.expectRows(`${after} job.py`);
  });

  const cells = [script(), 'x = 1\nevents.join(accounts, "account_id").show()'].map((source) => ({
    cell_type: "code",
    source,
  }));

  it("name the cell of a closed notebook", async () => {
    const editor = await workspace({ "book.ipynb": { cells: [{ cell_type: "markdown", source: "" }, ...cells] } });
    const [{ location }] = (await editor.request("joinlens/joins", { relist: false })).joins;
    const range = { start: { line: 1, character: 7 }, end: { line: 1, character: 11 } };
    expect(location).toMatchObject({ uri: editor.uriOf("book.ipynb"), inCell: { cell: 3, range } });
  });

  it("point into the JSON of a closed Synapse notebook", async () => {
    const name = "notebook/job.json";
    const editor = await workspace({ [name]: { properties: { nbformat: 4, cells } } });
    const [{ location }] = (await editor.request("joinlens/joins", { relist: false })).joins;
    await editor.open(name);
    expect(location.range.start).toEqual(editor.at(name, ".‸join(").position);
  });
});
