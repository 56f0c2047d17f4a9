import { expect, it } from "vitest";
import { workspace } from "../testing/workspace";
import { isOfOtherDatabase, isOtherDialect } from "./other-databases";

const UPSERT = "INSERT INTO stock SELECT * FROM arrivals ON CONFLICT (sku) DO UPDATE SET n = excluded.n;";

it.each([
  UPSERT,
  "WITH late AS (SELECT id FROM trips) UPDATE rides r SET late = true FROM late WHERE late.id = r.id",
  "SELECT DISTINCT ON (rider) * FROM rides",
  "SELECT fare::text FROM rides -- the end",
  "SELECT ARRAY['a', 'b']",
  "ALTER SEQUENCE ride_ids RESTART WITH 1",
  "CREATE MATERIALIZED VIEW v\ndistkey (id)\nsortkey (day) AS SELECT 1",
  "SELECT TOP 5 * FROM [dbo].[rides]",
  "DELETE FROM rides r USING bans b WHERE b.id = r.rider",
])("tells another database's SQL: %s", (text) => expect(isOtherDialect("a.sql", text)).toBe(true));

it.each([
  "SELECT fare::string, array[0], array['k'], sortkey(a), top FROM rides",
  "SELECT 'x::text' FROM rides -- ON CONFLICT DO NOTHING",
  "SELECT * FROM a JOIN b ON conflict(a.x, b.x)",
  "UPDATE rides SET a = b IS DISTINCT FROM c, d = (SELECT max(d) FROM e), y = extract(year FROM day)",
  "UPDATE rides SET a = 1\nSELECT * FROM rides",
  "MERGE INTO a USING b ON a.k = b.k WHEN MATCHED THEN UPDATE SET *\nFROM c SELECT 1",
  "SELECT /*+ BROADCAST(b) */ a::text FROM a JOIN b",
  "-- Ported to Spark\nSELECT a::text FROM a",
  "{% if target.type == 'postgres' %} SELECT a::text FROM a {% endif %}",
  "SELECT a::text FROM (SELECT * FROM a",
  "SELECT a::text FROM a JOIN",
  "SELECT a::text FROM a WHERE b = 'x",
])("keeps what may be Spark's: %s", (text) => expect(isOtherDialect("a.sql", text)).toBe(false));

it("keeps a file that Spark code names, but not one that only another driver runs", async () => {
  const { service, pathOf } = await workspace({
    "one.sql": UPSERT,
    "two.sql": UPSERT,
    "job.py": 'spark.sql(open("one.sql").read())',
    "load.py": 'cursor.execute(open("two.sql").read())',
  });
  expect(["one.sql", "two.sql"].map((name) => isOfOtherDatabase(pathOf(name), service))).toEqual([false, true]);
});
