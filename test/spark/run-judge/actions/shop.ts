import type { Random } from "../../judge/generator/random";
import { draw, mixture, type TableRecipe } from "../recipes";

/** A shop's tables, and the cluster's settings. */
export interface Shop {
  readonly tables: Readonly<Record<string, TableRecipe>>;
  readonly conf: Readonly<Record<string, string>>;
}

/** One of `count` ids, with about the share that Zipf's law gives its rank. The ids are in rank's order, or shuffled. */
function zipf(random: Random, salt: number, count: number, exponent: number): string {
  const uniform = `(${draw(salt, 1_000_000)} / 1e6)`;
  const power = (1 - exponent).toFixed(1);
  const rank =
    exponent === 1 ? `pow(${count}, ${uniform})` : `pow(1 + ${uniform} * (pow(${count}, ${power}) - 1), 1 / ${power})`;
  return `1 + pmod(floor(${rank}) * ${random.pick([1, 7919])} - 1, ${count})`;
}

const label = (salt: number, name: string, topShare: number, others: number) =>
  mixture(salt, [[`'${name}-top'`, topShare]], `concat('${name}-', ${draw(salt + 1, others)})`);

/** Spark's thresholds are scaled down to tables of some tens of megabytes. */
const settings = (random: Random) => ({
  "spark.sql.shuffle.partitions": String(random.pick([24, 32, 48, 64])),
  "spark.sql.files.maxPartitionBytes": random.pick(["2MB", "4MB", "8MB"]),
  "spark.sql.autoBroadcastJoinThreshold": "32KB",
  "spark.sql.adaptive.advisoryPartitionSizeInBytes": random.pick(["128KB", "256KB", "512KB"]),
  "spark.sql.adaptive.coalescePartitions.minPartitionSize": "64KB",
  "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes": random.pick(["512KB", "1MB"]),
});

export function generateShop(random: Random): Shop {
  const customers = random.pick([40_000, 100_000, 150_000]);
  const products = random.pick([5000, 30_000, 80_000]);
  const stores = random.pick([120, 300, 800]);
  const customerId = random.chance(0.25) ? (id: string) => `concat('c-', ${id})` : (id: string) => `bigint(${id})`;
  const guestsAndNulls = random.pick<[string, number][]>([
    [],
    [["0", 30]],
    [["NULL", 25]],
    [
      ["0", 20],
      ["NULL", 8],
    ],
  ]);
  const buyer = mixture(1, guestsAndNulls, zipf(random, 2, customers, random.pick([0.6, 1, 1.2, 1.5])));
  const product = zipf(random, 3, products, random.pick([0.8, 1, 1.3]));
  const store = random.chance(0.7) ? `1 + ${draw(4, stores)}` : zipf(random, 4, stores, 0.7);
  const channel = label(5, "channel", random.pick([45, 70]), 3);
  const days = random.pick([6, 10]);
  // Below 1, later days have more rows.
  const growth = random.pick([1, 0.5, 0.3]);
  const sales = (firstId: number, rows: number) => ({
    sale_id: `id + ${firstId}`,
    customer_id: customerId(buyer),
    product_id: `bigint(${product})`,
    store_id: `int(${store})`,
    channel,
    status: mixture(
      7,
      [
        ["'paid'", 85],
        ["'returned'", 12],
      ],
      "'void'",
    ),
    cents: `100 + ${draw(8, 20_000)}`,
    receipt: `hex(xxhash64(id + ${firstId}, 9))`,
    sold_on: `date_add(DATE'2024-03-01', int(${days} * pow(id / ${rows}, ${growth})))`,
  });
  const rows = random.pick([800_000, 1_000_000, 1_200_000]);
  const tables = {
    sales: {
      rows,
      files: random.pick([20, 30]),
      columns: sales(0, rows),
      ...(random.chance(0.5) ? { partitionedBy: "sold_on" } : {}),
    },
    archive: { rows: 200_000, files: 5, columns: sales(rows, 200_000) },
    customers: {
      rows: customers + 1,
      files: 5,
      columns: { customer_id: customerId("id"), nickname: "hex(xxhash64(id, 10))" },
    },
    products: {
      rows: products,
      files: 3,
      columns: { product_id: "id + 1", category: label(11, "category", 40, 9), title: "hex(xxhash64(id, 13))" },
    },
    stores: {
      rows: stores,
      files: 1,
      columns: { store_id: "int(id + 1)", country: label(14, "country", random.pick([40, 60, 80]), 6) },
    },
  };
  return { tables, conf: settings(random) };
}
