import { expect, test } from "vitest";
import { applyEdits } from "../../documents/apply-edits";
import { bindingEdit } from "../../service/fixing";
import { workspace } from "../../testing/workspace";
import { sqlComment } from "./comment";

const CONFIG = {
  version: 1,
  spark: { conf: { "spark.sql.adaptive.skewJoin.enabled": false } },
  tables: {
    events: {
      rows: "1B",
      bytes: "60GB",
      columns: { k: { type: "bigint", hot: [{ value: 7, share: "30%" }] }, v: "int" },
    },
    users: { rows: "20M", bytes: "1GB", primaryKey: ["k"], columns: { k: "bigint", name: "string" } },
  },
};
const QUERY = "SELECT v, name\nFROM events e\nJOIN users u ON e.k = u.k\nWHERE name > 'a'";

test.each(["a */ b", "a /* b", "+ MERGE(a)", "{a} ${b} %s :c ?", "a -- b --- c", "a; 'b\" `c` \\\nd"])(
  "a comment of %j holds nothing that SQL or a template acts on",
  (text) => {
    const [, inside] = /^\/\* (.*) \*\/$/.exec(sqlComment(text));
    expect(inside).not.toMatch(/[*+{}$%?;'"`\\]|--|:\w/);
  },
);

test.each([
  ["job.sql", QUERY],
  ["job.py", `spark.sql("""\n${QUERY}""").show()`],
  ["job.py", `# Databricks notebook source\n${`%sql\n${QUERY}`.replace(/^/gm, "# MAGIC ")}\n`],
])("no fix writes a line comment into %s", async (name, source) => {
  const files = await workspace({ "joinlens.yaml": CONFIG, [name]: source });
  for (const id of ["broadcast", "shuffle-hash", "salt", "salt-hot-keys"]) {
    const { text } = files.fix(name, id);
    expect(text).toMatch(/\/\* \w/);
    expect(text).not.toContain("--");
  }
});

test.each([
  ["blanks end", "job.sql", QUERY.replaceAll("\n", " \n")],
  ["Python strips", "job.py", `spark.sql("""${QUERY.replaceAll("\n", "\n  ")}""".replace("\\n", "")).show()`],
  ["blanks start", "job.sql", "SELECT v, name FROM events e JOIN users u ON e.k = u.k\n  WHERE name > 'a'"],
])("where %s the lines, a fix survives the deletion of line breaks", async (_, name, source) => {
  const files = await workspace({ "joinlens.yaml": CONFIG, [name]: source });
  for (const id of ["salt", "salt-hot-keys"]) expect(files.fix(name, id).text).not.toMatch(/\w\n+\w/);
});

test.each([
  "/* joinlens: src = events */\nSELECT * FROM ${src} JOIN users USING (k)",
  "/*joinlens: src = events*/ SELECT * FROM ${src} JOIN users USING (k)",
  "/* joinlens: src = { rows: 1B,\n  bytes: 60GB, columns: { k: { type: bigint, distinct: 1B } } } */\nSELECT * FROM ${src} JOIN users USING (k)",
  "/* joinlens: ignore-file[missing-stats] */ SELECT 1;\nSELECT * FROM a JOIN b USING (k)",
  "SELECT * FROM a JOIN b USING (k) /* joinlens: ignore[missing-stats] not\nmeasured */",
  "SELECT * FROM a\n-- joinlens: ignore[missing-stats]\n/* Why\nit is so. */\nJOIN b USING (k)",
])("reads %j", async (source) => {
  const files = await workspace({ "joinlens.yaml": CONFIG, "job.sql": source });
  expect(files.report("job.sql").problems).toEqual([]);
  expect(files.diagnostics("job.sql").map(({ rule }) => rule)).not.toContain("missing-stats");
});

test("a binding is written as a block comment", async () => {
  const source = "SELECT * FROM {{ latest() }} events JOIN users USING (k)";
  const files = await workspace({ "joinlens.yaml": CONFIG, "job.sql": source });
  const { document, analysis } = files.report("job.sql");
  const missing = files.predictions("job.sql")[0].missing.find(({ kind }) => kind === "binding");
  const { edit } = bindingEdit(missing, analysis);
  expect(applyEdits(document, [edit])).toBe(`/* joinlens: events = events */\n${source}`);
});
