import { draw, mixture, type TableRecipe } from "../run-judge/recipes";

const CUSTOMERS = 4000;
const PRODUCTS = 1500;
const STORES = 60;
const SUPPLIERS = 200;
const SALES = 48_000;

/** The share of the sales, in percent, that go to the guest customer. */
export const GUEST_SHARE = 40;

const oneOf = (salt: number, values: readonly string[]) =>
  `element_at(array('${values.join("', '")}'), int(1 + ${draw(salt, values.length)}))`;

const sales = (firstId: number) => ({
  sale_id: `id + ${firstId}`,
  customer_id: `bigint(${mixture(
    1,
    [
      ["0", GUEST_SHARE],
      ["NULL", 3],
    ],
    `1 + ${draw(2, CUSTOMERS)}`,
  )})`,
  product_id: `1 + ${draw(3, PRODUCTS + 20)}`,
  store_id: `int(1 + ${draw(4, STORES)})`,
  channel: oneOf(5, ["web", "web", "app", "till"]),
  status: oneOf(6, ["paid", "paid", "paid", "paid", "open", "void"]),
  cents: `100 + ${draw(7, 20_000)}`,
  receipt: `hex(xxhash64(id + ${firstId}, 8))`,
  sold_on: `date_add(DATE'2024-03-01', int(${draw(9, 3)}))`,
});

export const TABLES = {
  sales: { rows: SALES, files: 4, columns: sales(0) },
  // The sales in so many files that no scan's task is near a straggler's size.
  orders: { rows: SALES, files: 12, columns: sales(0) },
  archive: { rows: 9000, files: 1, columns: sales(SALES), partitionedBy: "sold_on" },
  returns: {
    rows: 5000,
    files: 1,
    columns: { sale_id: "id * 11", reason: oneOf(10, ["size", "broken", "late"]), refund: draw(11, 5000) },
  },
  customers: {
    rows: CUSTOMERS,
    files: 2,
    columns: {
      customer_id: "id",
      nickname: "hex(xxhash64(id, 12))",
      segment: oneOf(13, ["new", "loyal", "lapsed"]),
      referrer_id: draw(14, CUSTOMERS),
    },
  },
  products: {
    rows: PRODUCTS,
    files: 1,
    columns: {
      product_id: "id + 1",
      category: oneOf(15, ["toys", "food", "books", "tools"]),
      title: "hex(xxhash64(id, 16))",
      supplier_id: `int(${draw(17, SUPPLIERS)})`,
    },
  },
  stores: {
    rows: STORES,
    files: 1,
    columns: { store_id: "int(id + 1)", country: oneOf(18, ["DE", "FR", "NL"]), floor_area: `50 + ${draw(19, 900)}` },
  },
  suppliers: { rows: SUPPLIERS, files: 1, columns: { id: "id", supplier: "concat('s', id)", rating: draw(20, 5) } },
  bands: { rows: 5, files: 1, columns: { low: "id * 4100", high: "(id + 1) * 4100", band: "concat('b', id)" } },
} satisfies Record<string, TableRecipe>;

export type TableName = keyof typeof TABLES;

/** Spark's thresholds, scaled down to these tables. */
export const SCALED_CONF = {
  "spark.sql.shuffle.partitions": "8",
  "spark.sql.files.maxPartitionBytes": "4MB",
  "spark.sql.autoBroadcastJoinThreshold": "20KB",
  "spark.sql.adaptive.advisoryPartitionSizeInBytes": "96KB",
  "spark.sql.adaptive.coalescePartitions.minPartitionSize": "16KB",
  "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes": "100KB",
  "spark.sql.adaptive.skewJoin.skewedPartitionFactor": "3",
};
