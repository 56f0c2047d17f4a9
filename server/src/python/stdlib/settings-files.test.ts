import { expect, test } from "vitest";
import { workspace } from "../../testing/workspace";
import { evaluated, SPARK, sidesIn } from "../testing";

const FILES = {
  "conf/job.yaml":
    "base: &base\n  db: sales\nprod:\n  <<: *base\n  tables: { left: orders }\n  keys: [k]\n  how: left\n",
  "conf/job.json": '{ "db": "sales", "tables": { "left": "orders" } }',
  "conf/job.ini": "[DEFAULT]\ndb = sales\n; note\n[tables]\nLeft: %(db)s.orders\n[more]\nsame = ${tables:left}\n",
};
const IMPORTS = `${SPARK}import configparser, json, os, yaml\nfrom pathlib import Path\n`;
const job = (code) => `${IMPORTS}${code}\nspark.table(name).join(spark.table("b"), "k")\n`;
const NAME = `name = f"{c['db']}.{c['tables']['left']}"`;
const INI = 'c = configparser.ConfigParser()\nc.read(["missing.ini", "conf/job.ini"])\n';

test.each([
  `with open("conf/job.yaml") as f:\n  c = yaml.safe_load(f)["prod"]\n${NAME}`,
  `c = yaml.load((Path(__file__).parent.parent / "conf" / "job.yaml").read_text(), Loader=L).get("prod")\n${NAME}`,
  `c = json.load(open(os.path.join(root, "conf/job.json")))\n${NAME}`,
  `c = json.loads(open(os.getenv("CONF", "../conf/job.json")).read())\n${NAME}`,
  `${INI}name = c.get("tables", "left")`,
  `${INI}name = c["more"]["SAME"]`,
  `${INI}c.set("tables", "left", "sales.orders")\nname = c["tables"].get("left")`,
])("a name from a settings file: %s", async (code) => {
  expect(await sidesIn({ "jobs/job.py": job(code), ...FILES })).toEqual(["sales.orders | b"]);
});

test.each([
  ["is missing", {}],
  ["is malformed", { "c.yaml": "t: [a" }],
  ["holds itself", { "c.yaml": "t: &x [*x, *x]" }],
  ["is too long", { "c.yaml": `t: a\n#${"-".repeat(200_000)}` }],
])("the name is unknown where the file %s", async (_, files) => {
  const code = job('name = yaml.safe_load(open("c.yaml"))["t"]');
  expect(await sidesIn({ "job.py": code, ...files })).toEqual([expect.stringMatching(/^\??\$\{.*\} \| b$/)]);
});

test("a file outside the workspace is not read", async () => {
  const files = { "job.py": job('name = json.load(open("../c.json"))["t"]'), "../c.json": '{ "t": "a" }' };
  expect(await sidesIn(files)).toEqual(["${t} | b"]);
});

test("INI values that name each other end as unknown", async () => {
  const files = { "job.py": job(`${INI}name = "db." + c["s"]["a"]`), "conf/job.ini": "[s]\na = %(a)s" };
  expect(await sidesIn(files)).toEqual(["db.${a} | b"]);
});

test("a join type from a file is not relied on", async () => {
  const code = `${IMPORTS}c = yaml.safe_load(open("conf/job.yaml"))["prod"]\nspark.table("a").join(spark.table("b"), "k", c["how"])`;
  const { joins } = await evaluated({ "job.py": code, ...FILES });
  expect(joins[0].plan.written.typeUnknown).toBe(true);
});

test("the file is a stated assumption, and an edit of it updates the job", async () => {
  const files = await workspace({
    "job.py": job('name = json.load(open("c.json"))["t"]'),
    "c.json": { t: "a" },
    "joinlens.yaml": { tables: { a: { rows: 10, bytes: "1MB" }, b: { rows: 10, bytes: "1MB" } } },
  });
  const [before] = files.predictions("job.py");
  expect(before.left.tables).toEqual(["a"]);
  expect(JSON.stringify(before.assumptions)).toContain("c.json");
  files.write("c.json", { t: "z" });
  expect(files.predictions("job.py")[0].left.tables).toEqual(["z"]);
});
