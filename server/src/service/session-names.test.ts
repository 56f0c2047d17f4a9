// Names that look like tables and are none, and results that look unused and are not.
import { describe, expect, it } from "vitest";
import { joinCoverage } from "./coverage";
import { project, reading } from "./lineage/testing";

async function cellOf(files: Record<string, string>, name = Object.keys(files)[0] as string) {
  const { tables } = (await project(files, {})).cell(name);
  return tables.map(({ scan }) => scan.table).sort();
}

describe("the cell holds no", () => {
  it("view of an earlier statement in a list", async () => {
    const job = `import pyspark
LOAD = ["CREATE TEMP VIEW paid AS SELECT * FROM s.bills WHERE paid", "SELECT * FROM s.homes JOIN paid USING (id)"]`;
    expect(await cellOf({ "job.py": job })).toEqual(["s.bills", "s.homes"]);
  });

  it.each(["spark.sql(query)", "return query"])("CTE that a branch sets along with its join: %s", async (use) => {
    const job = `import pyspark
def report(priced):
    if priced:
        head, tail = "rates AS (SELECT * FROM s.rates), ", "JOIN rates USING (id)"
    else:
        head, tail = "", ""
    query = f"WITH {head}base AS (SELECT * FROM s.bills) SELECT * FROM base {tail}"
    ${use}`;
    expect(await cellOf({ "job.py": job })).toEqual(["s.bills", "s.rates"]);
  });

  it("CTE that is written without AS", async () => {
    const text = "CREATE TEMP VIEW v AS (WITH paid (SELECT * FROM s.bills) SELECT * FROM s.homes JOIN paid USING (id))";
    expect(await cellOf({ "a.sql": text })).toEqual(["s.bills", "s.homes"]);
  });

  it("column of an upsert", async () => {
    const text = "INSERT INTO t SELECT * FROM s.a JOIN s.b USING (k) ON CONFLICT (k) DO UPDATE SET x = 1, y = 2, z = 3";
    expect(await cellOf({ "a.sql": text })).toEqual(["s.a", "s.b"]);
  });

  it("unnested column, which is no join either", async () => {
    const text = "SELECT part FROM s.carts c, c.doc.items AS i, i.parts part JOIN s.shops h ON h.id = c.shop";
    const space = await project({ "a.sql": text }, {});
    expect(space.report("a.sql").joins).toHaveLength(1);
    expect(await cellOf({ "a.sql": text })).toEqual(["s.carts", "s.shops"]);
  });

  it.each([
    ["make.py", 'spark.table("s.orders").where("amount > 0").createOrReplaceGlobalTempView("sold")'],
    ["make.sql", "USE main.other; CREATE GLOBAL TEMP VIEW sold AS SELECT * FROM main.s.orders WHERE amount > 0"],
  ])("global view that %s makes", async (name, text) => {
    const tables = await cellOf({ "job.py": reading("global_temp.sold"), [name]: text });
    expect(tables.map((table) => table.replace("main.", "")).sort()).toEqual(["s.customers", "s.orders"]);
  });
});

it("predicts a global view from the file that makes it", async () => {
  const space = await project({
    "job.py": reading("global_temp.sold"),
    "make.py": 'spark.table("s.orders").createGlobalTempView("sold")',
  });
  expect(space.rows("job.py")).toBe(2e9);
});

it.each([
  ["SELECT * FROM shop.carts shop, shop.items i", ["shop.carts", "shop.items"]],
  ["SELECT * FROM s.carts shop JOIN shop.items i ON i.id = shop.id", ["s.carts", "shop.items"]],
])("still reads a database that is spelt like an alias: %s", async (text, tables) => {
  expect(await cellOf({ "a.sql": text })).toEqual(tables);
});

it("asks for no table behind a recursive CTE", async () => {
  const text = `WITH RECURSIVE chain AS (SELECT id, boss FROM s.staff UNION ALL
    SELECT c.id, s.boss FROM chain c JOIN s.staff s ON s.id = c.boss) SELECT * FROM chain`;
  const space = await project({ "a.sql": text }, {});
  const needs = space.report("a.sql").joins.flatMap((join) => joinCoverage(join).needs);
  expect(needs.map(({ kind }) => kind)).not.toContain("binding");
  expect(space.cell("a.sql").unbound).toEqual([]);
});

it("takes dbt.this for the Python model's own table", async () => {
  const model = `import pyspark
def model(dbt, session):
    old = session.table(f"{dbt.this}").join(session.table(f"{dbt.this.schema}_raw.log"), "id")
    return old.join(session.table(dbt.this), "id")`;
  const files = { "models/visits.py": model, "dbt_project.yml": "name: shop" };
  const space = await project(files, {}, { variables: { "target.schema": "dw" } });
  const { tables, variables, unbound } = space.cell("models/visits.py");
  expect(tables.map(({ scan }) => scan.table).sort()).toEqual(["dw.visits", "dw_raw.log"]);
  expect([...variables, ...unbound]).toEqual([]);
});

it.each([
  ["return homes", true],
  ['return {"homes": Asset(homes)}', true],
  ["publish(homes)", true],
  ["self.results = [homes]", true],
  ["pass", false],
])("a join that a count does not need still runs after `%s`: %s", async (end, runs) => {
  const job = `from company import Asset, publish
class Stage:
  def build(self):
    homes = spark.table("s.homes").join(spark.table("s.bills").groupBy("id").count(), "id", "left")
    assert homes.count()
    ${end}`;
  const space = await project({ "job.py": job }, {});
  expect(space.predictions("job.py").some(({ status }) => status !== "removed")).toBe(runs);
});

it.each([
  ["s.teams b ON a.id <> b.id", "info"],
  ["s.teams b ON a.id < b.id", "info"],
  ["s.games b ON a.id <> b.id", "warning"],
  ["s.teams b ON a.opened < b.closed", "warning"],
])("with no sizes, a join of s.teams with %s gets: %s", async (join, severity) => {
  const space = await project({ "a.sql": `SELECT * FROM s.teams a JOIN ${join}` }, {});
  expect(space.diagnostics("a.sql").find(({ rule }) => rule === "nested-loop-join")?.severity).toBe(severity);
});
