import { expect, test } from "vitest";
import { sidesIn } from "../testing";

const CATALOG = `
orders: { type: spark.SparkDataset, filepath: data/orders }
items: { type: spark.SparkHiveDataset, database: shop, table: items }
sheet: { type: pandas.CSVDataset, filepath: data/sheet.csv }
`;
const project = (pipeline) => ({
  "src/shop/pipeline.py": `from kedro.pipeline import node, pipeline\nfrom .nodes import priced\ndef create():\n  return ${pipeline}`,
  "src/shop/nodes.py": 'import pyspark\ndef priced(left, right):\n  return left.join(right, "k")',
  "conf/base/catalog.yml": CATALOG,
});

test.each([
  ['pipeline([node(priced, ["orders", "items"], "out")])', ["data/orders | shop.items"]],
  ['pipeline([node(func=priced, inputs={"right": "orders", "left": "items"})])', ["shop.items | data/orders"]],
  ['pipeline([node(priced, ["orders", "unlisted"], "out")])', [expect.stringMatching(/^data\/orders \| \?/)]],
  ['pipeline([node(priced, ["sheet", "sheet"], "out")])', []],
  ['pipeline(pipeline([node(priced, ["orders", "items"], "out")]), namespace="eu")', []],
])("a Kedro node's inputs are the catalog's: %s", async (pipeline, sides) => {
  expect(await sidesIn(project(pipeline))).toEqual(sides);
});
