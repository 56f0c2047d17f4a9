import { expect, it } from "vitest";
import { example, script, session, VS_CODE } from "./testing/session";

const CONFIG = { "joinlens.yaml": example("joinlens.yaml") };
const JOIN = 'both = events.join(accounts, "account_id", "left")\n';
const WRITE =
  'both.groupBy("account_id").agg(F.max("contract"), F.sum("amount"), F.max("event_id")).write.saveAsTable("out")\n';

const cellUri = (name: string) => `vscode-notebook-cell:/book.ipynb#${name}`;

async function notebook(cells: Record<string, [language: string, text: string]>) {
  const editor = await session(CONFIG, VS_CODE);
  const uri = editor.uriOf("book.ipynb");
  const entries = Object.entries(cells);
  await editor.notify("notebookDocument/didOpen", {
    notebookDocument: {
      uri,
      notebookType: "jupyter-notebook",
      version: 1,
      cells: entries.map(([name, [language]]) => ({ kind: language === "markdown" ? 1 : 2, document: cellUri(name) })),
    },
    cellTextDocuments: entries.map(([name, [language, text]]) => editor.keep(cellUri(name), language, text)),
  });
  let version = 1;
  const change = (cells: object) =>
    editor.notify("notebookDocument/didChange", { notebookDocument: { uri, version: ++version }, change: { cells } });
  return { ...editor, uri, change };
}

const CELLS = {
  title: ["markdown", "# events.join(accounts)"],
  read: ["python", `%pip install x\n${script()}`],
  join: ["python", `\n${JOIN}`],
  write: ["python", WRITE],
};

it("puts a diagnostic, a hover and a fix in the join's cell", async () => {
  const editor = await notebook(CELLS);
  const [warning] = await editor.diagnostics(cellUri("join"));
  expect(warning.range).toEqual({ start: { line: 1, character: 14 }, end: { line: 1, character: 18 } });
  expect(warning.relatedInformation.map(({ location }) => location.uri)).toContain(cellUri("write"));
  expect(await editor.hover(cellUri("join"), "join")).toContain("[line 1 of cell 4](command:joinlens.reveal?");
  const [broadcast] = await editor.actions(cellUri("join"), "join");
  expect(editor.edited(cellUri("join"), broadcast.edit)).toContain("events.join(F.broadcast(accounts), ");
});

it("follows an edit of another cell, a deleted cell, and the notebook's closing", async () => {
  const editor = await notebook(CELLS);
  await editor.expectRules(cellUri("join"), ["skewed-join"]);
  const retype = (text: string, version: number) =>
    editor.change({ textContent: [{ document: { uri: cellUri("read"), version }, changes: [{ text }] }] });
  await retype(script("accounts = F.broadcast(accounts)"), 2);
  await editor.expectRules(cellUri("join"), []);
  await editor.change({ structure: { array: { start: 1, deleteCount: 1 }, didClose: [{ uri: cellUri("read") }] } });
  await editor.expectRules(cellUri("join"), ["missing-stats"]);
  const cellTextDocuments = ["title", "join", "write"].map((name) => ({ uri: cellUri(name) }));
  await editor.notify("notebookDocument/didClose", { notebookDocument: { uri: editor.uri }, cellTextDocuments });
  await editor.expectRules(cellUri("join"), []);
});

it("reads a %sql cell that arrives as Python", async () => {
  const editor = await notebook({ query: ["python", `%sql\n${example("enrich_events.sql")}`] });
  const [warning] = await editor.diagnostics(cellUri("query"));
  expect(editor.document(cellUri("query")).getText(warning.range)).toMatch(/JOIN$/);
});

it("points into the JSON of a Synapse notebook, and fixes it there", async () => {
  const synapse = (join: string) => ({
    name: "enrich",
    properties: {
      nbformat: 4,
      metadata: { language_info: { name: "python" } },
      cells: [script(), join, WRITE].map((text) => ({ cell_type: "code", source: text.split(/(?<=\n)/) })),
    },
  });
  const name = "notebook/enrich.json";
  const editor = await session({ ...CONFIG, [name]: synapse(`print("é")\n${JOIN}`) });
  await editor.open(name);
  const [warning] = await editor.diagnostics(name);
  expect(warning.range.start).toEqual(editor.at(name, ".‸join(").position);
  expect(await editor.hover(name, ".‸join(")).toContain("Sort-merge join");
  const [broadcast] = await editor.actions(name, ".‸join(");
  const fixed = JSON.parse(editor.edited(name, broadcast.edit));
  const cured = fixed.properties.cells[1].source.join("");
  expect(cured.replace(/^#.*\n/m, "")).toBe(`print("é")\n${JOIN.replace("accounts", "F.broadcast(accounts)")}`);
  expect(fixed).toEqual(synapse(cured));
});

const HINTED = {
  read: CELLS.read,
  hint: ["python", "accounts = F.broadcast(accounts)"],
  join: CELLS.join,
  write: CELLS.write,
};
const code = (name: string) => ({ kind: 2, document: cellUri(name) });

it("follows a cell that is moved, which changes no text", async () => {
  const editor = await notebook(HINTED);
  await editor.expectRules(cellUri("join"), []);
  const reorder = (...names: string[]) =>
    editor.change({ structure: { array: { start: 1, deleteCount: 2, cells: names.map(code) } } });
  await reorder("join", "hint");
  await editor.expectRules(cellUri("join"), ["skewed-join"]);
  await reorder("hint", "join");
  await editor.expectRules(cellUri("join"), []);
});

it("follows a cell that changes its kind or language, and one that is inserted", async () => {
  const editor = await notebook(HINTED);
  await editor.expectRules(cellUri("join"), []);
  await editor.change({ data: [{ kind: 1, document: cellUri("hint") }] });
  await editor.expectRules(cellUri("join"), ["skewed-join"]);
  const reopened = (language: string) => [editor.keep(cellUri("again"), language, HINTED.hint[1])];
  const array = { start: 2, deleteCount: 0, cells: [code("again")] };
  await editor.change({ structure: { array, didOpen: reopened("python") } });
  await editor.expectRules(cellUri("join"), []);
  const didClose = [{ uri: cellUri("again") }];
  await editor.change({ structure: { array: { ...array, deleteCount: 1 }, didClose, didOpen: reopened("raw") } });
  await editor.expectRules(cellUri("join"), ["skewed-join"]);
});

it("takes a cell's assignments for parameters once it is tagged so", async () => {
  const editor = await notebook({
    defaults: ["python", 'db = "scratch"\n'],
    join: ["python", `${script().replaceAll('"sales.', 'f"{db}.')}${JOIN}${WRITE}`],
  });
  await editor.open("joinlens.yaml", `${CONFIG["joinlens.yaml"]}variables: { db: sales }\n`);
  await editor.expectRules(cellUri("join"), ["missing-stats"]);
  await editor.change({
    data: [{ kind: 2, document: cellUri("defaults"), metadata: { metadata: { tags: ["parameters"] } } }],
  });
  await editor.expectRules(cellUri("join"), ["skewed-join"]);
});
