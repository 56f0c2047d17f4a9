import { variablesIn } from "@joinlens/engine/base";
import { exprText } from "@joinlens/engine/logical";
import { describe, expect, test } from "vitest";
import { canBindByComment } from "../fixes/binding-comment";
import { workspace } from "../testing/workspace";
import { evaluated, SPARK, sidesIn } from "./testing";

const IMPORTS = `${SPARK}import argparse, click, json, optparse, os, sys, tomllib, typer, yaml\n`;
/** `READ(x)` stands for a join of the table `x`. */
const job = (code: string) => IMPORTS + code.replace(/READ\((.*)\)$/gm, 'spark.table($1).join(spark.table("b"), "k")');
const filesOf = (code, others = {}) => ({ "job.py": job(code), ...others });
const tablesIn = async (files, variables = undefined) =>
  (await sidesIn(files, variables && { variables })).map((sides) => sides.replace(" | b", ""));

const PARSER = "p = argparse.ArgumentParser()\n";
const GLUE = "from awsglue.utils import getResolvedOptions\n";

describe("the variable that is asked for names the table", () => {
  test.each([
    ["src_table", `${PARSER}p.add_argument("-s", "--src-table")\nREAD(p.parse_args().src_table)`],
    ["src", `${PARSER}p.add_argument("--src", dest="t")\nREAD(vars(p.parse_args())["t"])`],
    ["src", `${PARSER}p.add_subparsers().add_parser("run").add_argument("src")\nREAD(p.parse_known_args()[0].src)`],
    ["src", `${PARSER}add_common_options(p)\nREAD(p.parse_args().src)`],
    ["src", `${PARSER}p.add_argument("--src")\ndef main(src):\n  READ(src)\nmain(**vars(p.parse_args()))`],
    ["src", 'p = optparse.OptionParser()\np.add_option("--src")\no, _ = p.parse_args()\nREAD(o.src)'],
    ["src", '@click.command()\n@click.option("--src", "t")\ndef main(t):\n  READ(t)\nmain()'],
    ["src", 'def main(src: str = typer.Option(..., help="x")):\n  READ(src)\ntyper.run(main)'],
    ["src", "import fire\ndef main(src):\n  READ(src)\nfire.Fire(main)"],
    ["src", 'from absl import flags\nflags.DEFINE_string("src", None, "x")\nREAD(flags.FLAGS.src)'],
    ["src", 'from docopt import docopt\nargs = docopt(__doc__)\nREAD(args["<src>"])'],
    ["src", `${GLUE}args = getResolvedOptions(sys.argv, ["src"])\nREAD(args["src"])`],
    ["src", "src = sys.argv[1]\nREAD(src)"],
    ["src", "_, src, out = sys.argv\nREAD(src)"],
    ["src", "def main(src):\n  READ(src)\nmain(sys.argv[1])"],
    ["src", "def main(argv):\n  src = argv[1]\n  READ(src)\nmain(sys.argv)"],
    ["src", "import tables\nsrc = tables.name(3)\nREAD(src)"],
    ["argv.3", "READ(sys.argv[1:][2])"],
    ["src", 'opts = dict(arg.split("=") for arg in sys.argv[1:])\nREAD(opts["src"])'],
    ["src", 'import boto3\nsrc = boto3.ssm.get_item(Name="/a/b")["Item"]["Value"]\nREAD(src)'],
    ["SRC", 'READ(os.path.expandvars("$SRC"))'],
    ["spark.job.src", 'READ(spark.sparkContext.getConf().get("spark.job.src"))'],
    ["argv.2", "READ(sys.argv[2])"],
    ["SRC", 'READ(os.environ["SRC"])'],
    ["SRC", 't: str = os.getenv("SRC")\nREAD(t.strip())'],
    [
      "APP_src",
      'from pydantic_settings import *\nclass S(BaseSettings):\n  model_config = SettingsConfigDict(env_prefix="APP_")\n  src: str\nREAD(S().src)',
    ],
    ["src", 'READ(dbutils.widgets.get("src"))'],
    ["src", 'dbutils.widgets.text("src", "")\nREAD(dbutils.widgets.getAll()["src"])'],
    ["src", 'def f(dbutils):\n  READ(dbutils.widgets.getArgument("src"))'],
    ["src", 'READ(dbutils.jobs.taskValues.get(taskKey="load", key="src"))'],
    ["spark.job.src", 'READ(spark.conf.get("spark.job.src"))'],
    [
      "src",
      `${GLUE}def var(key, default=None):\n  if f"--{key}" in sys.argv:\n    return getResolvedOptions(sys.argv, [key])[key]\n  return default\nREAD(var("src", ""))`,
    ],
    ["src", 'def get_arg(name):\n  return sys.argv[sys.argv.index("--" + name) + 1]\nREAD(get_arg("src"))'],
    ["src", 'from company import get_arg\nREAD(get_arg("src"))'],
    ["src", 'from company import config\nREAD(config.get("src"))'],
    ["orders.table", 'cfg = load_somehow()\nREAD(cfg["orders"]["table"])'],
    ["orders.table", "def main(cfg):\n  READ(cfg.orders.table)"],
    ["orders.table", 'job = yaml.safe_load(open("/etc/job.yaml"))\nREAD(job["orders"]["table"])'],
    ["tables.table_of.orders", 'from company import tables\nREAD(tables.table_of("orders"))'],
    ["catalog.table", "def get_catalog():\n  return ask_a_service()\nREAD(get_catalog().table)"],
    ["src", "def run(spark, src: str):\n  READ(src)"],
    ["src", 'def run(**kwargs):\n  READ(kwargs["src"])'],
    ["src", "class Job:\n  def __init__(self, src):\n    self.t = src\n  def run(self):\n    READ(self.t)"],
    ["src", "class Job(Unread):\n  def run(self):\n    READ(self.src)"],
    ["SRC", "from missing import SRC\nREAD(SRC)"],
    ["src", 'def read(table_name: str):\n  READ(f"{table_name}")\nread(os.environ["src"])'],
  ])("%s in %j", async (name, code) => {
    expect(await tablesIn(filesOf(code))).toEqual([`\${${name}}`]);
    expect(await tablesIn(filesOf(code), { [name]: "s.orders" })).toEqual(["s.orders"]);
  });
});

describe("the code computes with a variable", () => {
  const ENV = 'env = os.environ["ENV"]\n';
  test.each([
    [`${ENV}READ(f"{env.lower()}.t")`, { env: "PROD" }, ["prod.t"]],
    [`${ENV}READ({"dev": "d.t", "prod": "p.t"}[env])`, { env: "prod" }, ["p.t"]],
    [
      `${ENV}dbs = {"dev": {"db": "d"}, "prod": {"db": "p"}}\nREAD(dbs.get(env)["db"] + ".t")`,
      { env: "prod" },
      ["p.t"],
    ],
    [`${ENV}for t in env.split(","):\n  READ("s." + t)`, { env: "x,y" }, ["s.x", "s.y"]],
    [`${ENV}db, t = env.split("/")\nREAD(f"{db}.{t}")`, { env: "x/y" }, ["x.y"]],
    [`${ENV}READ(env.rsplit(".", 1)[0] + ".t")`, { env: "a.b.c" }, ["a.b.t"]],
    [`${ENV}READ(env.partition(".")[2] + ".t")`, { env: "a.b.c" }, ["b.c.t"]],
    [
      `import enum\nclass E(enum.Enum):\n  P = "p"\nenv = E(os.environ["ENV"])\nREAD(env.value + ".t")`,
      { env: "p" },
      ["p.t"],
    ],
    [`${ENV}READ(json.loads(env)["t"])`, { env: '{"t": "s.x"}' }, ["s.x"]],
    [`${ENV}READ(f"s.t{int(env) + 1:02d}")`, { env: 6 }, ["s.t07"]],
    [`${ENV}READ(env.replace("-", "_") + ".t")`, { env: "a-b" }, ["a_b.t"]],
    [
      `${PARSER}p.add_argument("--env", nargs="+")\nfor t in p.parse_args().env:\n  READ(t)`,
      { env: "x y" },
      ["x", "y"],
    ],
    ['def run(env):\n  for t in env:\n    READ(t["name"])', { env: '[{"name": "x"}, {"name": "y"}]' }, ["x", "y"]],
    ['def run(env):\n  READ({"a": "x", "b": "y"}[env.lower()])', { env: "B" }, ["y"]],
  ])("%j", async (code, variables, tables) => {
    expect((await tablesIn(filesOf(code))).flatMap(variablesIn).map((name) => name.toLowerCase())).toEqual(["env"]);
    expect(await tablesIn(filesOf(code), variables)).toEqual(tables);
  });

  test.each([
    [`${ENV}t = "d.t" if env == "dev" else "p.t"\nREAD(t)`, { env: "prod" }],
    [
      `${PARSER}p.add_argument("--test", action="store_true")\nREAD("d.t" if p.parse_args().test else "p.t")`,
      { test: false },
    ],
    [`${PARSER}p.add_argument("--n", type=int, default=1)\nREAD("d.t" if p.parse_args().n < 5 else "p.t")`, { n: 9 }],
    ['def run(test):\n  READ("d.t" if test else "p.t")', { test: false }],
    ['def run(t="d.t"):\n  READ(t)', { t: "p.t" }],
    ['@click.option("--t", envvar="TABLE", default="d.t")\ndef main(t):\n  READ(t)', { table: "p.t" }],
    ['dbutils.widgets.text("t", "d.t")\nREAD(dbutils.widgets.get("t"))', { t: "p.t" }],
    ['from company import get_arg\nREAD(get_arg("t", "d.t"))', { t: "p.t" }],
  ])("it wins over a default or a guess: %j", async (code, variables) => {
    expect(await tablesIn(filesOf(code))).toEqual(["d.t"]);
    expect(await tablesIn(filesOf(code), variables)).toEqual(["p.t"]);
  });
});

describe("a variable leaves alone", () => {
  test.each([
    ['t = "d.t"\nREAD(t)', "d.t"],
    ['def run(t="x"):\n  READ(t)\nrun("d.t")', "d.t"],
    ['os.environ["T"] = "d.t"\nREAD(os.getenv("T"))', "d.t"],
    ['spark.conf.set("t", "d.t")\nREAD(spark.conf.get("t"))', "d.t"],
    ['def run(t):\n  t.join(spark.table("b"), "k")', "?t"],
  ])("%j", async (code, table) => {
    expect(await tablesIn(filesOf(code), { t: "p.t" })).toEqual([table]);
  });

  test("a token, which is neither asked for nor filled", async () => {
    const files = filesOf(`READ("s.t_" + os.environ["API_TOKEN"])`);
    const [table] = await tablesIn(files, { api_token: "hunter2" });
    expect(table).not.toContain("hunter2");
    expect(variablesIn(table)).toEqual([]);
  });
});

describe("two values never share a variable", () => {
  test.each([
    'def read(name):\n  path = find_path(name, 1)\n  READ("s." + path)\nread("x")\nread("y")',
    'path = find_path(1)\nREAD("s." + path)\npath = find_path(2)\nREAD("s." + path)',
    'for n in (1, 2):\n  path = find_path(n)\n  READ("s." + path)',
    'path = os.environ["PATH"]\nREAD("s." + path)\npath = find_path(path)\nREAD("s." + path)',
    'def first(path):\n  READ("s." + path)\ndef second(path):\n  READ("s." + path)',
    "def run(source, target):\n  READ(source.path)\n  READ(target.path)",
    'READ(config.get("tables", "x"))\nREAD(config.get("tables", "y"))',
  ])("%j", async (code) => {
    const tables = await tablesIn(filesOf(code));
    const names = tables.flatMap(variablesIn).map((name) => name.toLowerCase());
    expect(tables).toHaveLength(2);
    expect(new Set(names).size).toBe(names.length);
  });

  test("a listing's file is no variable", async () => {
    const code = 'for f in dbutils.fs.ls("logs/"):\n  spark.read.csv(f.path).join(spark.table("b"), "k")';
    expect(await tablesIn(filesOf(code))).toEqual(["logs/${*}"]);
  });
});

describe("settings files", () => {
  const TOML = { "conf/prod.toml": '[orders]\ntable = "p.t"\n', "conf/dev.toml": '[orders]\ntable = "d.t"\n' };
  test.each([
    'c = tomllib.load(open("conf/prod.toml", "rb"))',
    'import toml\nc = toml.load("conf/prod.toml")',
    'import tomlkit, pathlib\nc = tomlkit.parse(pathlib.Path("conf/prod.toml").read_text())',
    'c = tomllib.load(open(f"conf/{os.environ[\'ENV\']}.toml", "rb"))',
  ])("TOML is read: %j", async (load) => {
    const files = filesOf(`${load}\nREAD(c["orders"]["table"])`, TOML);
    expect(await tablesIn(files, { env: "prod" })).toEqual(["p.t"]);
    expect(await tablesIn(files, { env: "prod", "orders.table": "x.t" })).toEqual(["x.t"]);
  });

  test("a variable picks the section", async () => {
    const code = 'c = yaml.safe_load(open("c.yaml"))[os.environ["ENV"]]\nREAD(c["db"] + ".t")';
    const files = filesOf(code, { "c.yaml": "dev: { db: d }\nprod: { db: p }" });
    expect((await tablesIn(files)).flatMap(variablesIn)).toEqual(["ENV"]);
    expect(await tablesIn(files, { env: "prod" })).toEqual(["p.t"]);
  });

  test("a variable picks the file", async () => {
    const files = filesOf(
      'c = tomllib.load(open(f"conf/{os.environ[\'ENV\']}.toml"))\nREAD(c["orders"]["table"])',
      TOML,
    );
    expect((await tablesIn(files)).flatMap(variablesIn)).toEqual(["ENV"]);
  });

  test("a file that an argument names is asked for, and its keys may be stated instead", async () => {
    const files = filesOf('path = sys.argv[1]\nc = tomllib.load(open(path))\nREAD(c["orders"]["table"])', TOML);
    expect((await tablesIn(files)).flatMap(variablesIn)).toEqual(["path"]);
    expect(await tablesIn(files, { path: "conf/dev.toml" })).toEqual(["d.t"]);
    expect(await tablesIn(files, { "orders.table": "x.t" })).toEqual(["x.t"]);
  });

  test("OmegaConf's attributes", async () => {
    const code = 'from omegaconf import OmegaConf\nREAD(OmegaConf.load("c.yaml").orders.table)';
    expect(await tablesIn(filesOf(code, { "c.yaml": "orders: { table: p.t }" }))).toEqual(["p.t"]);
  });

  test("a .env file gives defaults", async () => {
    const files = filesOf('from dotenv import load_dotenv\nload_dotenv()\nREAD(os.getenv("T", "x"))', {
      ".env": '# tables\r\nexport T="d.t" # the left\r\n',
    });
    expect(await tablesIn(files)).toEqual(["d.t"]);
    expect(await tablesIn(files, { t: "p.t" })).toEqual(["p.t"]);
  });
});

describe("notebooks", () => {
  const JOIN = job('READ(f"{db}.{t}")');
  const ipynb = (tags: string[]) =>
    JSON.stringify({
      cells: [
        { cell_type: "code", metadata: { tags }, source: 'db = ""\nt = "x"' },
        { cell_type: "code", metadata: {}, source: JOIN },
      ],
    });
  const stars = "*".repeat(20);
  const fabric = `# Fabric notebook source\n# PARAMETERS CELL ${stars}\ndb = None\nt = "x"\n# CELL ${stars}\n${JOIN}`;

  test.each([
    { "job.ipynb": ipynb(["parameters"]) },
    { "job.py": fabric },
    { "job.py": `# %% tags=["parameters"]\ndb = ""\nt = "x"\n# %%\n${JOIN}` },
  ])("a parameter cell gives only defaults: %#", async (files) => {
    expect(await tablesIn(files)).toEqual(["${db}.x"]);
    expect(await tablesIn(files, { db: "s", t: "y" })).toEqual(["s.y"]);
  });

  test("another cell gives constants", async () => {
    expect((await tablesIn({ "job.ipynb": ipynb([]) }, { t: "y" }))[0]).toMatch(/x$/);
  });

  test("%run passes widgets, which win over variables", async () => {
    const files = {
      "job.py": '# Databricks notebook source\n# MAGIC %run ./load $t="s.x"\n',
      "load.py": `# Databricks notebook source\n${job('READ(dbutils.widgets.get("t"))')}`,
    };
    expect(await tablesIn(files, { t: "s.y" })).toEqual(["s.x"]);
  });

  test("%run passes parameters as JSON", async () => {
    const files = {
      "job.py": `# Fabric notebook source\n# CELL ${stars}\n%run load {"db": "s", "t": "z"}\n`,
      "load.py": fabric,
    };
    expect(await tablesIn(files)).toEqual(["s.z"]);
  });
});

describe("a filter's constant", () => {
  const conditionIn = async (code: string, variables = {}) => {
    const { operators } = await evaluated(job(`${code}.join(spark.table("b"), "k")`), { variables });
    return operators.find(({ kind }) => kind === "filter").condition;
  };
  const OPTIONS = `${PARSER}p.add_argument("--s", default="new")\np.add_argument("--n", default="7")\na = p.parse_args()\n`;

  test.each([
    [`${OPTIONS}spark.table("a").where(F.col("c") == a.s)`, {}, "new"],
    [`${OPTIONS}spark.table("a").where(F.col("c") == a.s)`, { s: "old" }, "old"],
    [`${OPTIONS}spark.table("a").where(F.col("c") == int(a.n) * 2)`, {}, "14"],
    [`${OPTIONS}spark.table("a").where(f"c = '{a.s}'")`, { s: "old" }, "old"],
    ['def run(s):\n  spark.table("a").where(F.col("c") == s)', { s: "old" }, "old"],
  ])("%j with %j", async (code, variables, value) => {
    const { args } = await conditionIn(code, variables);
    expect([args[1].kind, String(args[1].value)]).toEqual(["literal", value]);
  });

  test("names its variable while that is unset", async () => {
    const condition = await conditionIn('spark.table("a").where(F.col("c") == os.environ["S"])');
    expect(variablesIn(exprText(condition))).toEqual(["S"]);
  });
});

describe("a comment binds a name with holes", () => {
  const READ = 'spark.read.parquet(PATH).join(spark.table("b"), "k")';
  test.each([
    ["orders_path", "${orders_path}"],
    ['f"{root}/dt=1/{t}"', "${root}/dt=1/${t}"],
    ["find_path(1)", "${find_path(…)}"],
  ])("%s", async (path, label) => {
    const code = `x = ${READ.replace("PATH", path)}\n`;
    expect((await tablesIn(filesOf(code)))[0].replace(/^\?/, "")).toBe(label);
    expect(canBindByComment(label)).toBe(true);
    const comment = `# joinlens: ${label} = s.orders\n`;
    expect(await tablesIn(filesOf(comment + code))).toEqual(["s.orders"]);
    expect(await tablesIn(filesOf(`${code}${comment}x.count()`))).toEqual(["s.orders"]);
  });

  test("or one part of it", async () => {
    expect(await tablesIn(filesOf('# joinlens: ${db} = s\nREAD(f"{db}.orders")'))).toEqual(["s.orders"]);
  });

  test.each([
    ["orders", 'orders = spark.table(t)\n# joinlens: orders = s.orders\norders.join(spark.table("b"), "k")'],
    [
      "frames['o']",
      `frames = {"o": spark.table(t)}\n# joinlens: frames['o'] = s.orders\nframes['o'].join(spark.table("b"), "k")`,
    ],
    ["load(…)", '# joinlens: load(…) = s.orders\nload(1).join(spark.table("b"), "k")'],
  ])("or what holds the read: %s", async (_, code) => {
    expect(await tablesIn(filesOf(code))).toEqual(["s.orders"]);
  });
});

describe("a fix holds for any value", () => {
  const tables = {
    "s.orders": {
      rows: "2B",
      bytes: "120GB",
      columns: { id: "bigint", k: { type: "bigint", distinct: "50M", nulls: 0, hot: [{ value: 7, share: "30%" }] } },
    },
    "s.users": {
      rows: "50M",
      bytes: "20GB",
      columns: { k: { type: "bigint", distinct: "50M", nulls: 0 }, name: "string" },
    },
  };
  const salted = async (code: string, variables: object) => {
    const files = await workspace({ "job.py": job(code), "joinlens.yaml": { tables, variables } });
    expect(files.predictions("job.py")[0].left.tables).toEqual(["s.orders"]);
    return files.fix("job.py", "salt", { saltFactor: 8 });
  };
  const join = (table: string, on: string, how: string) =>
    `spark.table(${table}).join(spark.table("s.users"), ${on}, ${how}).write.saveAsTable("o")`;

  test.each([join('os.environ["V"]', '"k"', '"left"'), `def run(v):\n  ${join("v", '"k"', '"left"')}`])(
    "it is written without the table's name: %j",
    async (code) => {
      const { text } = await salted(code, { v: "s.orders" });
      expect(text).toContain("salt");
      expect(text).not.toContain("s.orders");
    },
  );

  test.each([
    [join('"s.orders"', '"k"', 'os.environ["V"]'), "left"],
    [`def run(v):\n  ${join('"s.orders"', '"k"', "v")}`, "left"],
    [`def run(v: str):\n  ${join('"s.orders"', '"k"', "v")}`, "left"],
    [join('"s.orders"', '"k"', '"left" if os.environ["V"] == "a" else "full"'), "a"],
    [`def run(v):\n  ${join('"s.orders"', '"k"', '"left" if v == "a" else "full"')}`, "a"],
  ])("it does not rely on a stated join type: %j", async (code, v) => {
    expect(await salted(code, { v })).toHaveProperty("refused");
  });

  test.each([
    join('"s.orders"', 'os.environ["V"]', '"left"'),
    `def run(v):\n  ${join('"s.orders"', "v", '"left"')}`,
    `def run(v: str):\n  ${join('"s.orders"', "[v]", '"left"')}`,
  ])("it does not spell out a stated key: %j", async (code) => {
    expect((await salted(code, { v: "k" })).text ?? "").not.toMatch(/["']k["']/);
  });
});
