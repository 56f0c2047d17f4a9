import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { CancellationTokenSource } from "vscode-languageserver";
import { type RunReader, readInput } from "../runs/reader-process";
import { eventually, session, VS_CODE } from "../testing/session";
import { configOf, JOB, joinLog, PLAN, WINDOW_JOB, windowLog } from "../testing/slow-run";

const JOIN = ".‸join(";
const JOIN_LINE = 7;
const MEASURED = "ran: sort-merge · largest 60M, 30× · 5 min";
const EVERYWHERE = { start: { line: 0, character: 0 }, end: { line: 999, character: 0 } };

/** A session on the job and its log, unless `files` has others under their names. */
async function workspace(files: Record<string, string> = {}, client: object = VS_CODE, options = {}) {
  const editor = await session({ "job.py": JOB, log: joinLog(), ...files }, client, options);
  const hints = async (name = "job.py") => {
    const textDocument = { uri: editor.uriOf(name) };
    const found = await editor.request("textDocument/inlayHint", { textDocument, range: EVERYWHERE });
    return Object.fromEntries(found.map(({ position, label }) => [position.line, label]));
  };
  const view = () => editor.request("joinlens/run", {});
  return {
    ...editor,
    hints,
    view,
    openRun: (name = "log", ...token) => editor.request("joinlens/openRun", { uri: editor.uriOf(name) }, ...token),
    group: async (label: string) => (await view()).rows.find((row) => row.label === label)?.children ?? [],
    inspect: (at = JOIN, scenario = {}) => {
      const address = { uri: editor.uriOf("job.py"), position: editor.at("job.py", at).position };
      return editor.request("joinlens/inspect", { address, scenario });
    },
  };
}

async function withRun(files: Record<string, string> = {}) {
  const editor = await workspace(files);
  await editor.open("job.py");
  await editor.openRun();
  return editor;
}

describe("opening a run", () => {
  it("finds a job that is not open, says what it placed, and gives the line of the straggler", async () => {
    const editor = await workspace({ "other.py": 'spark.table("a.b").join(spark.table("a.c"), "k").show()\n' });
    const { summary, worst } = await editor.openRun();
    expect(summary).toBe("Placed 1 of 1 join and 3 of 3 stages, in job.py.");
    expect(worst).toMatchObject({ uri: editor.uriOf("job.py"), range: { start: { line: JOIN_LINE } } });
    expect(readdirSync(editor.root).sort()).toEqual(["job.py", "log", "other.py"]);
  });

  it("leads from a log and a job with no config to a cure", async () => {
    const editor = await withRun();
    await editor.expectRules("job.py", ["skewed-join"]);
    const [cure] = await editor.actions("job.py", JOIN);
    await editor.type("job.py", editor.edited("job.py", cure.edit));
    expect(editor.document("job.py").getText()).toContain("orders.join(F.broadcast(buyers), ");
    expect((await editor.diagnostics("job.py")).filter(({ severity }) => severity <= 2)).toEqual([]);
    // The cure has a comment above it, and leaves the 458M orders in the 100 tasks that read them.
    expect((await editor.hints())[JOIN_LINE + 1]).toBe("changed since: ran 60M, simulated 4.6M");
    const hover = await editor.hover("job.py", JOIN);
    expect(hover).toContain("The code has changed since the run");
    expect(hover).not.toContain("⚠");
  });

  it("takes a plan's text, and does not call it measured", async () => {
    const editor = await workspace();
    await editor.open("job.py");
    expect((await editor.request("joinlens/openRun", { text: PLAN })).summary).toMatch(/^Placed 1 of 1 join, in job/);
    expect((await editor.hints())[JOIN_LINE]).toBe("Spark's plan: sort-merge");
    expect(await editor.hover("job.py", JOIN)).not.toMatch(/measured|ran as/i);
  });

  it("refuses what is no run with one message, and keeps the run that is open", async () => {
    const editor = await withRun({ "notes.txt": "hunter2" });
    expect(await editor.openRun("notes.txt")).toEqual({ refused: expect.stringMatching(/^notes\.txt: It is neither/) });
    expect((await editor.openRun("gone")).refused).toMatch(/^gone: Cannot read it/);
    expect((await editor.openRun("s3://logs/app-1")).refused).toContain("only from the disk");
    expect((await editor.request("joinlens/openRun", { text: "" })).refused).toMatch(/neither|empty/);
    expect((await editor.hints())[JOIN_LINE]).toBe(MEASURED);
  });

  it("answers hovers while it reads, and opens nothing once it is cancelled", async () => {
    const signals: AbortSignal[] = [];
    const readRun: RunReader = async (input, onProgress, signal) => {
      signals.push(signal);
      await new Promise((resolve) => signal.addEventListener("abort", resolve));
      return readInput(input, onProgress);
    };
    const editor = await workspace({}, VS_CODE, { readRun });
    await editor.open("job.py");
    const source = new CancellationTokenSource();
    const opening = editor.openRun("log", source.token);
    await eventually(() => expect(signals).toHaveLength(1));
    expect(await editor.hover("job.py", JOIN)).toContain("Its strategy is unknown");
    source.cancel();
    expect(await opening).toBeNull();
    expect(await editor.view()).toBeNull();
  });

  it("says so, and leaves no run open, where a fault stops it from placing the run", async () => {
    const readRun: RunReader = async (input, onProgress) => {
      const run = await readInput(input, onProgress);
      return { ...run, executions: run.executions.map((execution) => ({ ...execution, stages: null })) };
    };
    const editor = await workspace({}, VS_CODE, { readRun });
    expect((await editor.openRun()).refused).toMatch(/^log: A fault in JoinLens: /);
    editor.faults.length = 0;
    await editor.open("job.py");
    expect(await editor.hover("job.py", JOIN)).toContain("Its strategy is unknown");
  });

  it("replaces the run before it, also one that is still being opened", async () => {
    const editor = await withRun({ milder: joinLog({ hot: [18e6] }), even: joinLog({ hot: [0] }) });
    const [overtaken] = await Promise.all([editor.openRun("even"), editor.openRun("milder")]);
    expect(overtaken).toBeNull();
    expect((await editor.hints())[JOIN_LINE]).toBe("ran: sort-merge · largest 20M, 10×");
  });

  it("leaves everything as it was once it is closed", async () => {
    const editor = await workspace({ "joinlens.yaml": configOf() });
    await editor.open("job.py");
    const shown = async () => ({
      hints: await editor.hints(),
      diagnostics: await editor.diagnostics("job.py"),
      hover: await editor.hover("job.py", JOIN),
      inspection: await editor.inspect(),
      view: await editor.view(),
    });
    const before = await shown();
    await editor.openRun();
    await editor.expectRules("job.py", ["skewed-join"]);
    await editor.request("joinlens/closeRun", {});
    await eventually(async () => expect(await shown()).toEqual(before));
  });

  it("is opened and closed by the server's commands in another editor", async () => {
    const editor = await workspace({}, {});
    const execute = (command: string, ...args: unknown[]) =>
      editor.request("workspace/executeCommand", { command: `joinlens.run.${command}`, arguments: args });
    expect(editor.initialized.capabilities.executeCommandProvider.commands).toContain("joinlens.run.open");
    await editor.open("job.py");
    await execute("open");
    await execute("open", "log");
    expect(editor.messages).toEqual(["Name the event log or the plan to open.", expect.stringMatching(/^Placed 1 of/)]);
    expect((await editor.hints())[JOIN_LINE]).toBe(MEASURED);
    const address = { uri: editor.uriOf("job.py"), position: editor.at("job.py", JOIN).position };
    await editor.request("workspace/executeCommand", { command: "joinlens.explain", arguments: [address] });
    expect(editor.messages.at(-1)).toMatch(/^Ran as a sort-merge join[\s\S]*\nSimulated on the run's figures:\n/);
    await execute("close");
    expect(await editor.hints()).toEqual({});
  });
});

describe("measured beside predicted", () => {
  it("flags a straggler that the config does not know of", async () => {
    const editor = await withRun({ "joinlens.yaml": configOf() });
    expect((await editor.hints())[JOIN_LINE]).toMatch(/^⚠ ran: largest task 60M, predicted [\d.]+M$/);
    const [measured, simulated] = (await editor.hover("job.py", JOIN)).split("\n---\n");
    expect(measured).toContain("Stage 2 took 5 min in 200 tasks. The largest read 60M rows, 30× the median.");
    expect(measured).toMatch(/^\| Predicted .*sort-merge.*⚠ \*\*[\d.]+M\*\*/m);
    expect(measured).toMatch(/^1 task .* 60M rows\n199 others .* 2M rows each$/m);
    expect(measured.match(/⚠/g)).toHaveLength(1);
    expect(simulated).toMatch(/^\n\*Simulated on the run's figures:\*/);
  });

  it("flags another strategy", async () => {
    const editor = await withRun({ "joinlens.yaml": configOf({ buyersBytes: "2MB" }) });
    expect((await editor.hints())[JOIN_LINE]).toBe("⚠ ran: sort-merge, predicted broadcast");
  });

  it("flags nothing where the config is nearly right", async () => {
    // A tenth of 458M rows, and an even share of the rest.
    const editor = await withRun({ "joinlens.yaml": configOf({ hotShare: "10%" }) });
    expect((await editor.hints())[JOIN_LINE]).toBe("ran: largest task 60M, predicted 48M");
    expect(await editor.hover("job.py", JOIN)).not.toContain("⚠");
  });

  it("predicts no rows where it has only the run's own", async () => {
    const { table, charts } = (await (await withRun()).inspect()).run;
    expect(table.figures.filter(({ label, predicted }) => label !== "Strategy" && predicted)).toEqual([]);
    expect(charts.map(({ title }) => title)).toEqual(["Measured"]);
  });

  it("charts both, and lets no what-if move them", async () => {
    const editor = await withRun({ "joinlens.yaml": configOf({ hotShare: "10%" }) });
    const { run, charts } = await editor.inspect();
    expect(run.charts.map(({ title, bars }) => [title, Math.round(bars[0].rows / 1e6)])).toEqual([
      ["Measured", 60],
      ["Predicted", 48],
    ]);
    expect(charts.map(({ title }) => title)).toEqual(["Before AQE, simulated", "After AQE, simulated"]);
    expect((await editor.inspect(JOIN, { growth: 10 })).run).toEqual(run);
  });

  it("does the same for a step, and gives a read its stage", async () => {
    const files = { "job.py": WINDOW_JOB, log: windowLog(), "joinlens.yaml": configOf({ hotShare: "10%" }) };
    const editor = await withRun(files);
    expect(await editor.hints()).toEqual({ 4: "ran: largest task 60M, predicted 48M" });
    expect(await editor.hover("job.py", "over")).toMatch(/^\*\*Window by `buyer_id`, write\. Stage 1 took 5 min/);
    expect(await editor.hover("job.py", "table(")).toContain("Stage 0 took 23 s in 100 tasks");
    expect((await editor.inspect("withColumn")).run.charts).toHaveLength(2);
  });

  it("shows the worst of a line that ran several times, and says so", async () => {
    const looped = JOB.replace(/^named[\s\S]*/m, (body) => `for day in range(3):\n${body.replace(/^(?=.)/gm, "    ")}`);
    const editor = await withRun({ "job.py": looped, log: joinLog({ hot: [0, 58e6, 18e6] }) });
    expect((await editor.hints())[JOIN_LINE + 1]).toBe("worst of 3: sort-merge · largest 60M, 30×");
    expect(await editor.hover("job.py", JOIN)).toContain("It ran 3 times. This is the worst.");
  });

  it("calls a join that did not run simulated", async () => {
    const editor = await withRun({ "job.py": `${JOB}orders.hint("merge").join(orders, "cents").show()\n` });
    expect((await editor.hints())[10]).toMatch(/^simulated: sort-merge/);
    expect(await editor.hover("job.py", '.‸join(orders, "cents"')).toMatch(
      /^The open run has no figures for this line/,
    );
  });
});

describe("the run's places", () => {
  it("follow edits", async () => {
    const editor = await withRun();
    await editor.type("job.py", `# One.\n# Two.\n${JOB}`);
    expect((await editor.hints())[JOIN_LINE + 2]).toBe(MEASURED);
    expect(await editor.group("Joins")).toMatchObject([{ label: "job.py:10", severity: "warning" }]);
    await editor.type("job.py", "import pyspark\n");
    expect(await editor.group("Joins with no line")).toHaveLength(1);
    await editor.type("job.py", JOB);
    expect((await editor.hints())[JOIN_LINE]).toBe(MEASURED);
  });

  it("follow files that come, go and are opened later", async () => {
    const editor = await workspace({ "job.py": "" });
    expect((await editor.openRun()).summary).toMatch(/^It has 1 join and 3 stages, but no line was found/);
    const expectLines = (lines: string[]) =>
      eventually(async () => expect((await editor.group("Joins")).map(({ label }) => label)).toEqual(lines));
    editor.save("jobs/spend.py", JOB);
    await expectLines(["spend.py:8"]);
    rmSync(join(editor.root, "jobs"), { recursive: true });
    await expectLines([]);
    await editor.open("untitled:Untitled-1", JOB);
    await eventually(async () => expect((await editor.hints("untitled:Untitled-1"))[JOIN_LINE]).toBe(MEASURED));
    await editor.close("untitled:Untitled-1");
    await expectLines([]);
  });

  it("are the job's among many near copies, and a copy's once it is edited to fit", async () => {
    const near = JOB.replace('"left")', '"left").filter("cents > 5")');
    const copies = Object.fromEntries(Array.from({ length: 30 }, (_, at) => [`copy${at}.py`, near]));
    const editor = await workspace(copies);
    expect((await editor.openRun()).summary).toBe("Placed 1 of 1 join and 3 of 3 stages, in job.py.");
    editor.save("copy0.py", JOB);
    await eventually(async () => {
      const [tied] = await editor.group("Joins with no line");
      expect(tied.children.map(({ label }) => label).sort()).toEqual(["copy0.py:8", "job.py:8"]);
    });
  });

  it("are none where two files fit, until one is excluded", async () => {
    const editor = await withRun({ "copy.py": JOB });
    const [tied] = await editor.group("Joins with no line");
    expect(tied.children.map(({ label }) => label).sort()).toEqual(["copy.py:8", "job.py:8"]);
    expect(await editor.hover("job.py", JOIN)).toMatch(
      /^A join of the open run fits this line, but fits \[line 8 of copy/,
    );
    expect(Object.values(await editor.hints()).join()).not.toContain("ran:");
    editor.save("joinlens.yaml", "version: 1\nexclude: [copy.py]\n");
    await eventually(async () => expect((await editor.hints())[JOIN_LINE]).toBe(MEASURED));
  });

  it("lie in a helper that a closed job calls, and leave it with the run", async () => {
    const helper = 'def named(left, right):\n    return left.join(right, "buyer_id", "left")\n';
    const job = `import naming\n${JOB.replace(/orders\.join.*/, "naming.named(orders, buyers)")}`;
    const editor = await workspace({ "job.py": job, "naming.py": helper });
    expect((await editor.openRun()).worst.uri).toBe(editor.uriOf("naming.py"));
    await editor.open("naming.py");
    expect(await editor.hints("naming.py")).toEqual({ 1: MEASURED });
    await editor.request("joinlens/closeRun", {});
    expect(await editor.hints("naming.py")).toEqual({});
  });

  it("lie in SQL that shows no sign of Spark", async () => {
    const sql = `SELECT o.buyer_id, name, sum(cents) FROM shop.orders o
LEFT JOIN shop.buyers b ON o.buyer_id = b.buyer_id
GROUP BY o.buyer_id, name`;
    const editor = await workspace({ "job.py": "", "job.sql": sql });
    await editor.open("job.sql");
    await editor.openRun();
    expect((await editor.hints("job.sql"))[1]).toBe(MEASURED);
  });

  it("lie in the cell of a notebook, closed or open", async () => {
    const sources = JOB.split(/(?=^named)/m);
    const cells = sources.map((source) => ({ cell_type: "code", metadata: {}, outputs: [], source }));
    const editor = await workspace({ "job.py": "", "job.ipynb": JSON.stringify({ cells, metadata: {}, nbformat: 4 }) });
    expect((await editor.openRun()).worst.inCell).toMatchObject({ cell: 2, range: { start: { line: 0 } } });
    const uris = sources.map((_, at) => `vscode-notebook-cell:/job.ipynb#${at}`);
    await editor.notify("notebookDocument/didOpen", {
      notebookDocument: {
        uri: editor.uriOf("job.ipynb"),
        notebookType: "jupyter-notebook",
        version: 1,
        cells: uris.map((document) => ({ kind: 2, document })),
      },
      cellTextDocuments: uris.map((uri, at) => editor.keep(uri, "python", sources[at])),
    });
    expect((await editor.hints(uris[1]))[0]).toBe(MEASURED);
    expect(await editor.group("Joins")).toMatchObject([{ label: "job.ipynb:cell 2:1", location: { uri: uris[1] } }]);
  });
});

describe("the view of a run", () => {
  it("lists the slowest stages first, each with its line", async () => {
    const stages = await (await withRun()).group("Slowest stages");
    expect(stages.map(({ label, description, severity }) => [label, description.split(" · ")[0], severity])).toEqual([
      ["job.py:8", "5 min", "warning"],
      ["job.py:5", "23 s", "healthy"],
      ["job.py:6", "2 s", "healthy"],
    ]);
  });

  it("starts with the failure", async () => {
    const editor = await workspace({ log: joinLog({ error: "java.lang.OutOfMemoryError" }) });
    expect((await editor.openRun()).summary).toContain("The run failed: a task ran out of memory.");
    expect((await editor.view()).rows[0]).toMatchObject({ label: "Failed at job.py:8", severity: "error" });
    await editor.open("job.py");
    // The largest task is the one that failed, so the largest of the others would mislead.
    expect((await editor.hints())[JOIN_LINE]).toBe("failed: sort-merge · 5 min");
  });
});

it("keeps a log's names as text", async () => {
  const path = "/lake/**~~$x$~~**";
  const editor = await withRun({
    "job.py": JOB.replace('table("shop.orders")', () => `read.parquet("${path}")`),
    log: joinLog()
      .replaceAll("spark_catalog.shop.orders", "")
      .replaceAll("/warehouse/shop.orders", () => path),
  });
  const [measured] = (await editor.hover("job.py", JOIN)).split("\n---\n");
  expect(measured).toMatch(/in `[^`]*\*\*~~\$x\$~~\*\*` fills one task/);
  expect(measured.replace(/`.*?`/g, "")).not.toContain("~~");
  expect((await editor.inspect()).run.causes[0]).toContainEqual({ code: expect.stringContaining("**~~$x$~~**") });
});
