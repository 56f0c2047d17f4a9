// biome-ignore-all lint/suspicious/noTemplateCurlyInString: a hole is written so
import { expect, test } from "vitest";
import { compareTables, type TableName } from "./table-names";

const named = (name: string): TableName => ({ name, access: name.includes("/") ? "path" : "catalog" });

test.each([
  ["shop.events", "SHOP.Events", "same"],
  ["shop.events", "events", "same"],
  ["default.events", "events", "same"],
  ["shop.events", "staging.events", "other"],
  ["default.events", "staging.events", "other"],
  ["shop.events", "${db}.events", "likely"],
  ["default.events", "${db}.events", "likely"],
  ["shop.events", "${db}.accounts", "other"],
  ["shop.events", "${db}.${table}", "unknown"],
  ["/home/etl/data/events", "./data/events/", "same"],
  ["/home/etl/data/events", "../data/events", "same"],
  ["/home/etl/data/old_events", "data/events", "other"],
  ["s3://lake/events", "s3a://lake/events", "same"],
  ["s3://lake/events", "s3://pond/events", "other"],
  ["s3://lake/events", "s3://lake/events/day=${day}", "same"],
  ["s3://lake/events/2026/a.json", "s3://lake/events/*/*.json", "likely"],
  ["s3://lake/events", "s3://lake/events/*.json", "likely"],
  ["s3://lake/events", "${root}/events", "likely"],
  ["s3://lake/events", "${root}/accounts", "other"],
  ["s3://lake/events", "${root}/${name}.parquet", "unknown"],
  ["/warehouse/shop.db/events", "shop.events", "likely"],
  ["/warehouse/shop.db/accounts", "shop.events", "other"],
  ["s3://lake/tables/0f3a-77", "shop.events", "unknown"],
])("the run's %s and the code's %s are %s", (ran, written, likeness) => {
  expect(compareTables(named(ran), named(written))).toBe(likeness);
});

test("a name that rests on a default contradicts nothing", () => {
  const written = { ...named("dev.events"), isDoubtful: true };
  expect(["prod.events", "prod.clicks"].map((name) => compareTables(named(name), written))).toEqual([
    "likely",
    "unknown",
  ]);
});
