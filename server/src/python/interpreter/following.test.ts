import { describe, expect, test } from "vitest";
import { AB, evaluated, SPARK, sidesIn } from "../testing";

describe("a join reached through", () => {
  test.each([
    ["defaults and keywords", 'def f(x, y=b, *, on="k"): return x.join(y, on)\nf(a)'],
    ["*args and **kwargs", 'def f(*dfs, **kw): return dfs[0].join(*dfs[1:], **kw)\nf(a, b, on="k")'],
    ["a closure", 'def with_(y):\n  def step(x): return x.join(y, "k")\n  return step\na.transform(with_(b))'],
    ["a lambda", '(lambda x, y: x.join(y, "k"))(a, b)'],
    ["transform's arguments", 'def f(x, y): return x.join(y, "k")\na.transform(f, y=b)'],
    ["reduce", 'from functools import reduce\nreduce(lambda x, y: x.join(y, "k"), [a, b])'],
    ["an unbound method", 'import functools\nfunctools.reduce(functools.partial(DataFrame.join, on="k"), [a, b])'],
    ["a bound method", 'attach = a.join\nattach(b, "k")'],
    ["a dict", 'dfs = {n: spark.table(n) for n in "ab"}\ndfs["a"].join(dfs.get("b"), "k")'],
    ["unpacking", 'def load(): return a, b, a\nx, y, *_ = load()\nx.join(y, "k")'],
    ["a list that grows", 'dfs = []\nfor n in ("a", "b"): dfs.append(spark.table(n))\ndfs[0].join(dfs[-1], "k")'],
    ["a global", 'x = None\ndef load():\n  global x\n  x = a\nload()\nx.join(b, "k")'],
    ["with and try", 'with timer() as t:\n  try: x = a\n  except E: x = None\n  finally: y = b\nx.join(y, "k")'],
    ["a named tuple", 'from collections import namedtuple\np = namedtuple("P", "x, y")(a, y=b)\np.x.join(p[1], "k")'],
    ["globals()", 'for n in "ab": globals()[f"df_{n}"] = spark.table(n)\ndf_a.join(df_b, "k")'],
    ["a generator", 'def each():\n  yield a\n  yield b\nx, y = each()\nx.join(y, "k")'],
    ["a walrus", "(x := a).join(b, x.k == b.k)"],
    ["match", 'match "b":\n  case "a": y = a\n  case "b": y = b\n  case _: y = a\na.join(y, "k")'],
    ["an unknown decorator", '@retry(3)\ndef f(x): return x.join(b, "k")\nf(a)'],
    [
      "a decorator of the file's",
      'def timed(f):\n  def run(*p, **k): return f(*p, **k)\n  return run\n@timed\ndef f(x): return x.join(b, "k")\nf(a)',
    ],
    [
      "a class",
      'class Base:\n  def __init__(self, x): self.x = x\n  @property\n  def y(self): return b\nclass Job(Base):\n  def __init__(self): super().__init__(a)\n  def run(self): return self.x.join(self.y, "k")\nJob().run()',
    ],
    [
      "a class that nothing makes",
      'class Job:\n  def combine(self): return self.x.join(self.y, "k")\n  def read(self): self.x, self.y = a, b\n  def run(self):\n    self.read()\n    self.combine()',
    ],
    [
      "class and static methods",
      'class T:\n  NAME = "b"\n  @classmethod\n  def read(cls): return spark.table(cls.NAME)\n  @staticmethod\n  def add(x, y): return x.join(y, "k")\nT().add(a, T.read())',
    ],
    [
      "a dataclass",
      'from dataclasses import dataclass\n@dataclass(frozen=True)\nclass C:\n  x: DataFrame\n  name: str = "b"\nc = C(a)\nc.x.join(spark.table(c.name), "k")',
    ],
    [
      "an enum",
      'from enum import Enum\nclass T(str, Enum):\n  A = "a"\n  B = "b"\nspark.table(T.A.value).join(spark.table(T("b")), "k")',
    ],
    ["an uncalled caller", 'def helper(x, y): return x.join(y, "k")\ndef main(): helper(a, b)'],
    ["a method added to DataFrame", 'def add(self, y): return self.join(y, "k")\nDataFrame.add = add\na.add(b)'],
    ["an unknown method", 'a.tidy().join(b, "k")'],
    ["an unknown function", 'from elsewhere import tidy\ntidy(a).join(b, "k")'],
    ["pandas and back", 'spark.createDataFrame(a.toPandas().dropna()).join(b, "k")'],
    ["an RDD and back", 'a.rdd.map(f).toDF().join(b, "k")'],
    [
      "a thread pool",
      'from concurrent.futures import ThreadPoolExecutor as P\nwith P() as p: p.submit(lambda x: x.join(b, "k"), a)',
    ],
  ])("%s", async (_, code) => {
    expect(await sidesIn(`${AB}${code}\n`)).toEqual(["a | b"]);
  });
});

describe("a table's name", () => {
  test.each([
    ['DB = "db"', 'f"{DB}.t"', "db.t"],
    ["", '"{}.{name}".format("db", name="t")', "db.t"],
    ["", '"%s.t%02d" % ("db", 7)', "db.t07"],
    ["", '"%(d)s.t" % {"d": "db"}', "db.t"],
    ["", '"db" + "." "t"', "db.t"],
    ["", '".".join(["DB", " t ".strip()]).lower()', "db.t"],
    ["import os", 'os.path.join("/lake/", "raw", "t")', "/lake/raw/t"],
    ["from pathlib import Path", 'str(Path("/lake") / "t")', "/lake/t"],
    ["from string import Template", 'Template("$d.t").substitute(d="db")', "db.t"],
    ["", 'f"{catalog}.db.t"', "${catalog}.db.t"],
    ["", 'root + "/t"', "${root}/t"],
  ])("%s; %s", async (before, name, table) => {
    expect(await sidesIn(`${AB}${before}\na.join(spark.read.load(${name}), "k")`)).toEqual([`a | ${table}`]);
  });

  test.each([
    ['dbutils.widgets.text("db", "sales")\ndb = dbutils.widgets.get("db")'],
    ['import os\ndb = os.getenv("DB", "sales")'],
    ['import os\ndb = os.environ.get("DB", "sales")'],
    ['db = spark.conf.get("my.db", "sales")'],
    ['import argparse\np = argparse.ArgumentParser()\np.add_argument("--db", default="sales")\ndb = p.parse_args().db'],
    ['db = "sales" if is_live() else "test"'],
    ['db = given or "sales"'],
    ['import os\ndb = {"live": {"db": "sales"}, "dev": {"db": "test"}}[os.getenv("ENV", "live")]["db"]'],
  ])("from a default is an assumption: %s", async (code) => {
    const { operators } = await evaluated(`${AB}${code}\na.join(spark.table(f"{db}.t"), "k")`);
    expect(operators.find((plan) => plan.table === "sales.t").assumption).toBeDefined();
  });

  test.each(['spark.table(f"{catalog}.sales.orders")', 'io.load("sales.orders")'])(
    "is guessed for %s",
    async (read) => {
      const { operators } = await evaluated(`${AB}a.join(${read}, "k")`, { tables: { "sales.orders": { rows: 1 } } });
      expect(operators.find((plan) => plan.table === "sales.orders").assumption).toBeDefined();
    },
  );
});

describe("a condition that cannot be told", () => {
  test("follows the first branch where the columns agree, and says so", async () => {
    const { joins } = await evaluated(`${AB}if fast: b = F.broadcast(b)\na.join(b, "k")`);
    expect(joins.map(({ plan }) => [plan.right.kind, plan.assumption !== undefined])).toEqual([["hint", true]]);
  });

  test("follows it where they differ too, with columns that may be more", async () => {
    const { joins } = await evaluated(`${AB}if wide: b = b.withColumn("x", F.lit(1)).distinct()\na.join(b, "k")`);
    expect(joins.map(({ plan, sides }) => [plan.assumption?.[0], sides])).toEqual([
      [expect.stringContaining("first of the paths"), "a | b"],
    ]);
  });

  test("leaves a join's type unknown", async () => {
    const { joins } = await evaluated(`${AB}a.join(b, "k", "left" if keep else "inner")`);
    expect(joins[0].plan.written.typeUnknown).toBe(true);
  });

  test("leaves the keys unknown when a branch adds one", async () => {
    const { joins } = await evaluated(`${AB}keys = ["k"]\nif daily: keys.append("d")\na.join(b, keys)`);
    expect(joins[0].plan.written.using).toBeUndefined();
    expect(joins[0].plan.condition).toBeDefined();
  });

  test("leaves a setting unknown", async () => {
    const { program } = await evaluated(`${AB}if big: spark.conf.set("s", 1)\na.join(b, "k").collect()`);
    expect(program.roots[0].settings.at(-1)).toMatchObject({ key: "s", value: undefined });
  });

  test("reads each form of a query", async () => {
    const code = 'q = "select * from a "\nif x: q += "join b using (k)"\nelse: q += "join c using (k)"\nspark.sql(q)';
    expect((await sidesIn(SPARK + code)).sort()).toEqual(["a | b", "a | c"]);
  });

  test("does not stop at a guard", async () => {
    const code = 'def f(x):\n  if x.isEmpty(): return None\n  return x.filter("v > 1")\nf(a).join(b, "k")';
    expect(await sidesIn(AB + code)).toEqual(["a | b"]);
  });
});

describe("code that does not run still has its joins listed", () => {
  test.each([
    'if False: a.join(b, "k")',
    'def f():\n  return 1\n  a.join(b, "k")\nf()',
    'for _ in []: a.join(b, "k")',
    'x = a.join(b, "k") if 0 else a',
    'False and a.join(b, "k")',
    'try: pass\nexcept E: a.join(b, "k")',
    'steps = {"x": lambda: a.join(b, "k")}',
  ])("%s", async (code) => {
    expect(await sidesIn(`${AB}${code}\n`)).toEqual(["a | b"]);
  });

  test("but only once, where another call runs it", async () => {
    const code = 'def f(x, on):\n  if on: x.join(b, "k")\nf(b, False)\nf(a, True)';
    expect(await sidesIn(AB + code)).toEqual(["a | b"]);
  });

  test("and its settings reach no other join", async () => {
    const code = 'def f(): spark.conf.set("s", 1)\ndef g(): a.join(b, "k").collect()';
    expect((await evaluated(AB + code)).program.roots[0].settings).toEqual([]);
  });
});

const WRAPPER = "from elsewhere import Wrapper\nclass Prices(Wrapper):\n";

test.each([
  ["its own __init__", "  def __init__(self, df):\n    super().__init__(df, schema)\n"],
  ["no __init__", "  pass\n"],
])("a wrapper with an unread base class and %s keeps its DataFrame's tables", async (_, body) => {
  const code = `${AB}${WRAPPER}${body}p = Prices(a)\np.df.join(b, "k")\np.lookup.join(b, "k")`;
  expect(await sidesIn(code)).toEqual(["a | b", "?p.lookup | b"]);
});

test("an empty cache holds no key, known or not", async () => {
  const code = `${AB}CACHE = {}
def cached(name):
    if name in CACHE:
        return CACHE[name]
    CACHE[name] = a
    return a
cached(which).join(b, "k")`;
  expect(await sidesIn(code)).toEqual(["a | b"]);
});

test("Python 2's reduce needs no import", async () => {
  const { joins } = await evaluated(`${AB}reduce(lambda x, y: x.join(y, "k"), [a, b])`);
  expect(joins.map(({ sides }) => sides)).toEqual(["a | b"]);
});

test("super() gives a wrapper's DataFrame too", async () => {
  const code = `${AB}${WRAPPER}  def both(self, other):\n    return super().df.join(other, "k")\nPrices(a).both(b)`;
  expect(await sidesIn(code)).toEqual(["a | b"]);
});

test.each(['name = name or "t"', 'name = name if name else "t"', 'if name is None or name == "":\n    name = "t"'])(
  "an optional name falls back on its default: %s",
  async (line) => {
    const code = `${AB}def job(name: str | None = None):\n  ${line}\n  return spark.table(name).join(b, "k")`;
    expect(await sidesIn(code)).toEqual(["t | b"]);
  },
);

test("dicts merge where an unknown key has been given a name since", async () => {
  const code = `${AB}seen = {load(): 1}\nkey = list(seen)[0]\nfor key in seen:\n  pass\nseen = seen if flag else {}\na.join(b, "k")`;
  expect(await sidesIn(code)).toEqual(["a | b"]);
});
