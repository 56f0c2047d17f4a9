import { expect, test } from "vitest";
import { namespaceAfter, oneNameEach, qualifiedName, tableId } from "./table-names";

test.each([
  ["sales.orders", "`Sales`.`ORDERS`"],
  ["sales.orders", "spark_catalog.sales.orders"],
  ["sales.orders", "hive_metastore.sales.orders"],
  ["orders", "default.orders"],
  ["orders", "spark_catalog.default.orders"],
  ["/mnt/lake/orders", "dbfs:/mnt/lake/orders/"],
  ["/mnt/lake/orders", "dbfs:///mnt/lake/orders"],
  ["/data/orders", "hdfs:///data/orders"],
  ["file:/data/orders", "file:///data/orders"],
  ["data/orders", "./data/./orders"],
  ["s3://lake/orders", "s3a://lake/orders/*"],
  ["s3://lake/orders", "s3://lake/orders/*.parquet"],
  ["abfs://raw@acme.dfs.core.windows.net/orders", "abfss://raw@acme.dfs.core.windows.net/orders"],
])("%s and %s are one table", (a, b) => {
  expect(tableId(a)).toBe(tableId(b));
});

test.each([
  ["sales.orders", "web.orders"],
  ["orders", "spark_catalog.orders"],
  ["sales.orders", "default.sales.orders"],
  ["/data/orders", "file:/data/orders"],
  ["/data/orders", "hdfs://other/data/orders"],
  ["/other/data/orders", "hdfs://other/data/orders"],
  ["/data/orders", "/data/Orders"],
  ["data/orders", "../data/orders"],
  ["s3://lake/orders", "s3://lake/orders/2026*"],
  ["s3://lake/orders", "s3://lake/orders/*.csv"],
])("%s and %s are two", (a, b) => {
  expect(tableId(a)).not.toBe(tableId(b));
});

test.each([
  ["orders", undefined, "orders"],
  ["orders", "sales", "sales.orders"],
  ["web.orders", "sales", "web.orders"],
  ["orders", "main.sales", "main.sales.orders"],
  ["web.orders", "main.sales", "main.web.orders"],
  ["dev.web.orders", "main.sales", "dev.web.orders"],
  ["orders_${args.env}", "${cfg.catalog}.sales", "${cfg.catalog}.sales.orders_${args.env}"],
  ["${table}", "sales", "${table}"],
  ["/lake/orders", "sales", "/lake/orders"],
])("%s in %s is %s", (name, namespace, qualified) => {
  expect(qualifiedName(name, namespace)).toBe(qualified);
});

test("a database is chosen within the current catalog", () => {
  const main = namespaceAfter("sales", "main", "catalog");
  expect(main).toBe("main.default");
  expect(namespaceAfter(main, "web", "database")).toBe("main.web");
  expect(namespaceAfter(main, "dev.web", "database")).toBe("dev.web");
  expect(namespaceAfter(undefined, "web", "database")).toBe("web");
});

test("a name without its catalog is the one table that it can be", () => {
  const names = [
    "sales.orders",
    "main.sales.orders",
    "Sales.Items",
    "dev.sales.items",
    "main.sales.items",
    "SALES.ITEMS",
  ];
  expect([...oneNameEach(names).values()]).toEqual([
    "main.sales.orders",
    "main.sales.orders",
    "Sales.Items",
    "dev.sales.items",
    "main.sales.items",
    "Sales.Items",
  ]);
});
