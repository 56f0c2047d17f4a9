import { describe, expect, it } from "vitest";
import { applyEdits } from "./apply-edits";
import { RefusedFile } from "./document";
import { editOf, positionOf, spanOf } from "./mapping";
import { isSynapseNotebook, MAX_CODE_LENGTH, readDocument } from "./read-document";

const lines = (...parts) => `${parts.join("\n")}\n`;
const summary = ({ cells }) => cells.map((cell) => `${cell.language}: ${cell.target ?? cell.code.text.trimEnd()}`);
const cellsOf = (path, text) => summary(readDocument(path, { text }));
const code = (source, metadata = {}) => ({ cell_type: "code", metadata, outputs: [], source });
const notebook = (cells, metadata = {}) => JSON.stringify({ cells, metadata, nbformat: 4 }, null, 1);
const jupyterCells = (...sources) => cellsOf("n.ipynb", notebook(sources.map((source) => code(source))));

function locate(document, word) {
  const mapped = document.cells.find((cell) => cell.code?.text.includes(word)).code;
  const start = mapped.text.indexOf(word);
  return [mapped, start, start + word.length];
}

function replaced(path, text, word, replacement) {
  const document = readDocument(path, { text });
  return applyEdits(document, [editOf(...locate(document, word), replacement)]);
}

const DATABRICKS = lines(
  "# Databricks notebook source",
  "# MAGIC %md",
  "# MAGIC We JOIN two tables",
  "",
  "# COMMAND ----------",
  "",
  '# MAGIC %run "./set up" $day=1',
  "",
  "# COMMAND ----------",
  "",
  "# DBTITLE 1,Read",
  "a = 1",
  "",
  "# COMMAND ----------",
  "",
  "# MAGIC %sql",
  "# MAGIC SELECT '😀'",
  "# MAGIC",
  "# MAGIC FROM a JOIN_HERE b",
);

const FABRIC = lines(
  "# Fabric notebook source",
  "# METADATA ********************",
  '# META { "kernel_info": {} }',
  "# MARKDOWN ********************",
  "# ## Title",
  "# PARAMETERS CELL ********************",
  "day = 1",
  "# CELL ********************",
  '%run Helpers {"a": 1}',
  "# CELL ********************",
  "",
  "# MAGIC %%sql",
  "# MAGIC FROM a JOIN_HERE b",
  "",
  "# METADATA ********************",
  '# META { "language": "sparksql" }',
);

const JUPYTEXT = lines(
  "import x",
  "# %% [markdown]",
  "# Text",
  "#%%",
  "# %%time",
  "a = 1",
  "# %run ./helpers",
  '# %% language="sql"',
  "# SELECT 1",
  "# FROM a JOIN_HERE b",
  "# %%",
  "# %%sql",
  "# SELECT 2",
);

const DATABRICKS_SQL = lines(
  "-- Databricks notebook source",
  "SELECT 1",
  "-- COMMAND ----------",
  "-- MAGIC %python",
  "-- MAGIC if a:",
  "-- MAGIC   JOIN_HERE",
  "-- COMMAND ----------",
  "-- MAGIC %run",
  "-- MAGIC ../shared",
);

describe("scripts", () => {
  it("splits each format into its cells", () => {
    expect(cellsOf("a.py", DATABRICKS)).toEqual([
      "run: ./set up",
      "python: a = 1",
      "sql: SELECT '😀'\n\nFROM a JOIN_HERE b",
    ]);
    expect(cellsOf("a.sql", DATABRICKS_SQL)).toEqual(["sql: SELECT 1", "python: if a:\n  JOIN_HERE", "run: ../shared"]);
    expect(cellsOf("a.py", FABRIC)).toEqual(["python: day = 1", "run: Helpers", "sql: FROM a JOIN_HERE b"]);
    expect(cellsOf("a.py", JUPYTEXT)).toEqual([
      "python: import x",
      "python: # %%time\na = 1",
      "run: ./helpers",
      "sql: SELECT 1\nFROM a JOIN_HERE b",
      "sql: SELECT 2",
    ]);
  });

  it("reads a Databricks copy that has lost its header or its MAGIC", () => {
    const text = lines(
      "a = 1",
      "# COMMAND ----------",
      "%sql SELECT 1",
      "FROM a",
      "# COMMAND ----------",
      "%md",
      "# Hi",
    );
    expect(cellsOf("a.py", text)).toEqual(["python: a = 1", "sql: SELECT 1\nFROM a"]);
  });

  it("keeps code that shares a cell with Markdown", () => {
    expect(cellsOf("a.py", lines("# MAGIC %md Hi", "a = 1", "# MAGIC more prose"))).toEqual(["python: a = 1"]);
  });

  it("does not split a function or a string at a cell marker", () => {
    const text = lines("def f():", "    a = 1", "# %%", "    return '''", "# %%", "'''");
    expect(cellsOf("a.py", text)).toEqual([`python: ${text.trimEnd()}`]);
  });

  it("leaves out a Fabric warehouse's T-SQL", () => {
    const text = lines("-- Fabric notebook source", '-- META "name": "sqldatawarehouse"', "-- CELL ******", "SELECT 1");
    expect(cellsOf("a.sql", text)).toEqual([]);
  });

  describe.each([
    ["python", "a.py", lines("!ls", "x = JOIN_HERE"), 2, 5, ""],
    ["sql", "a.HQL", lines("SELECT 1", "\tJOIN_HERE"), 2, 2, ""],
    ["dbt", "a.sql", lines("{{ ref('a') }} JOIN_HERE"), 1, 16, ""],
    ["databricks", "a.py", DATABRICKS, 19, 16, "# MAGIC "],
    ["databricks", "a.sql", DATABRICKS_SQL, 6, 12, "-- MAGIC "],
    ["fabric", "a.py", FABRIC, 13, 16, "# MAGIC "],
    ["jupytext", "a.py", JUPYTEXT, 10, 10, "# "],
  ])("%s in %s", (format, path, clean, line, column, prefix) => {
    it.each([
      ["as it is", (text) => text],
      ["with CRLF", (text) => text.replaceAll("\n", "\r\n")],
      ["with a byte-order mark", (text) => `\uFEFF${text}`],
    ])("maps and edits the file %s", (_, save) => {
      const document = readDocument(path, { text: save(clean) });
      const { unit, start, end } = spanOf(...locate(document, "JOIN_HERE"));
      expect(document.format).toBe(format);
      expect(summary(document)).toEqual(cellsOf(path, clean));
      expect([positionOf(unit, start), unit.text.slice(start, end)]).toEqual([{ line, column }, "JOIN_HERE"]);
      expect(replaced(path, save(clean), "JOIN_HERE", "one\n\n  $&two")).toBe(
        save(clean.replace("JOIN_HERE", () => `one\n${prefix.trimEnd()}\n${prefix}  $&two`)),
      );
    });
  });

  it("edits across the lines of a MAGIC cell, and never outside its prefix", () => {
    expect(replaced("a.py", DATABRICKS, "'\n\nFROM", "' FROM")).toContain("# MAGIC SELECT '😀' FROM a");
    const [mapped, start] = locate(readDocument("a.py", { text: DATABRICKS }), "\nFROM");
    expect(editOf(mapped, start, start, "x")).toBeUndefined();
  });

  it("refuses a huge file", () => {
    expect(() => cellsOf("a.py", "x".repeat(MAX_CODE_LENGTH + 1))).toThrow(/limit of 5 million/);
  });
});

describe("magics", () => {
  it("blanks line magics and shell lines, and keeps the Python whole", () => {
    const [cell] = jupyterCells("%pip install a \\\n  b\nif x:\n  !ls it's\nf = !ls\n%time y = a.join(b)");
    expect(cell.split("\n").map((line) => line.trimEnd())).toEqual([
      "python:",
      "",
      "if x:",
      "  _",
      "f = _",
      "y = a.join(b)",
    ]);
  });

  it("leaves operators and strings that start a line alone", () => {
    const source = 'x = (a\n  %b\n  != c)\nq = """\n%run it\n!ls\n"""\ny = a \\\n  %b';
    expect(jupyterCells(source)).toEqual([`python: ${source}`]);
  });

  it("follows cell magics", () => {
    expect(
      jupyterCells(
        "%%sql -o df\nSELECT 1",
        "%%time\na = 1",
        "%%configure -f\n{}",
        "%%bash\nls",
        "%%sparksql out\nSELECT 2",
        "%%spark\nval a = b.join(c)",
        "%%pyspark\nb = 2",
        "c = 3\n%run ./x.ipynb\n%sql SELECT 3\nd = 4",
      ),
    ).toEqual([
      "sql: SELECT 1",
      "python: a = 1",
      "sql: SELECT 2",
      "python: b = 2",
      "python: c = 3",
      "run: ./x.ipynb",
      "sql: SELECT 3",
      "python: d = 4",
    ]);
  });

  it("leaves out SQL that an extension sends to a database", () => {
    expect(jupyterCells("%load_ext sql", "%%sql\nSELECT 1").join()).not.toContain("SELECT");
  });

  it("refuses an edit that would wipe a magic or break its one line", () => {
    const document = readDocument("a.py", { text: "a = 1\n!ls\n%time b = c\n" });
    expect(editOf(...locate(document, "1\n   "), "2")).toBeUndefined();
    expect(editOf(...locate(document, "c"), "(\nc)")).toBeUndefined();
    expect(applyEdits(document, [editOf(...locate(document, "c"), "f(c)")])).toBe("a = 1\n!ls\n%time b = f(c)\n");
  });
});

describe("JSON notebooks", () => {
  it("are read with the NaN that Python writes into outputs", () => {
    const cell = '{"cell_type": "code", "source": ["x = NaN"], "outputs": [\n NaN,\n -Infinity\n]}';
    expect(readDocument("a.ipynb", { text: `{"cells": [${cell}]}` }).units).toMatchObject([{ text: "x = NaN" }]);
  });

  const prose = { cell_type: "markdown", source: ["a.join(b)"] };

  it("counts every cell, and lines within each", () => {
    const document = readDocument("n.ipynb", { text: notebook([prose, code(["%sql\n", "  JOIN_HERE"])]) });
    const { unit, start } = spanOf(...locate(document, "JOIN_HERE"));
    expect([unit.cell, positionOf(unit, start)]).toEqual([2, { line: 2, column: 3 }]);
  });

  it("takes the language from the notebook", () => {
    const cells = [code("SELECT 1"), code("%python\na = 1")];
    const inLanguage = (metadata) => cellsOf("n.ipynb", notebook(cells, metadata));
    expect(inLanguage({ "application/vnd.databricks.v1+notebook": { language: "sql" } })).toEqual([
      "sql: SELECT 1",
      "python: a = 1",
    ]);
    expect(inLanguage({ language_info: { name: "scala" } })).toEqual(["python: a = 1"]);
  });

  it("reads an editor's cells, where SQL may arrive as Python", () => {
    const cells = [
      { cell: 2, language: "python", text: "%sql\r\nSELECT 1" },
      { cell: 4, language: "sql", text: "SELECT 2" },
    ];
    const document = readDocument("n.ipynb", { cells });
    expect(summary(document)).toEqual(["sql: SELECT 1", "sql: SELECT 2"]);
    expect(document.units.map((unit) => unit.cell)).toEqual([2, 4]);
  });

  it.each([
    ["a list", ["x = 1\n", "OLD + 2"], ["x = 1\n", 'f("é",\n', "  1) + 2"]],
    ["a list of one", ["OLD"], ['f("é",\n', "  1)"]],
    ["one string", "x = 1\nOLD\n", 'x = 1\nf("é",\n  1)\n'],
  ])("patches a source that is %s, and nothing else", (_, before, after) => {
    const save = (source) =>
      `\uFEFF${notebook([prose, { outputs: [{ source: 'OLD \\" ]}', n: 7 }], cell_type: "code", source }])}\n`
        .replace('"n": 7', '"n": 7.0e0')
        .replace("x = 1", "x \\u003d 1")
        .replaceAll("\n", "\r\n");
    expect(replaced("n.ipynb", save(before), "OLD", 'f("é",\n  1)')).toBe(save(after));
  });

  it("reads and patches a Synapse notebook, whose lines end in CRLF", () => {
    const save = (source) =>
      JSON.stringify({ name: "n", properties: { nbformat: 4, cells: [code(source)] } }, null, "\t");
    const text = save(["%%sql\r\n", "FROM a\r\n", "JOIN b"]);
    expect(isSynapseNotebook("notebook/n.json", text)).toBe(true);
    expect(isSynapseNotebook("schema.json", '{"properties": {"cells": {}}}')).toBe(false);
    expect(replaced("n.json", text, "a\nJOIN", "x\ny\nJOIN")).toBe(
      save(["%%sql\r\n", "FROM x\r\n", "y\r\n", "JOIN b"]),
    );
  });

  it("reads and patches one with 50 MB of outputs", { tags: ["slow"] }, () => {
    const outputs = [
      { data: { "image/png": "A".repeat(40e6), "text/plain": Array(500_000).fill('a "quoted" row\n') } },
    ];
    const save = (source) => notebook([{ ...code("a = 1"), outputs }, code(source)]);
    expect(replaced("n.ipynb", save("OLD"), "OLD", "NEW") === save("NEW")).toBe(true);
  });

  it("says of a notebook that is cut off anywhere that it is", () => {
    const text = notebook([code(["a = '\u0001'"], { on: true, n: -1.5 })]);
    for (let length = 1; length < text.length; length++)
      expect(() => cellsOf("n.ipynb", text.slice(0, length))).toThrow(/cut off/);
  });

  it.each([
    ['{\n"cells": [\n<<<<<<< HEAD\n]}', /merge conflict/],
    ['{\n"cells": [] "a": 1}', /not valid JSON on line 2/],
    ['{"worksheets": []}', /nbformat 3/],
    ["null", /no list of cells/],
    [notebook([code([1])]), /cell 1/],
  ])("names why it refuses %j", (text, cause) => {
    expect(() => cellsOf("n.ipynb", text)).toThrow(RefusedFile);
    expect(() => cellsOf("n.ipynb", text)).toThrow(cause);
  });
});
