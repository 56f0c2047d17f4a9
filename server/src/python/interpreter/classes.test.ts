import { expect, test } from "vitest";
import { AB, evaluated, sidesIn } from "../testing";

const DATASET = `${AB}import copy
from dataclasses import dataclass, replace
c = spark.table("c")
@dataclass
class Dataset:
  _df: DataFrame
  def __post_init__(self):
    match self._df:
      case DataFrame(): pass
      case _: raise TypeError()
  @property
  def df(self): return self._df
  @df.setter
  def df(self, new): self._df = new
  @classmethod
  def read(cls, name): return cls(_df=spark.table(name))
  def plus(self, other):
    rest = {k: v for k, v in self.__dict__.items() if k != "_df"}
    return type(self)(self._df.union(other), **rest)
class Studies(Dataset): pass
x = Studies.read("a")
`;

test.each([
  ["x.df = c", "x._df", "c"],
  ["x.df = x.df.union(c)", "x.plus(c).df", "a+c"],
  ["if flag: x.df = x.df.union(c).select('k')", "x._df", "a+c"],
  ["y = replace(x, _df=c)", "y.df", "c"],
  ["y = copy.copy(x)\ny.df = c", "x.df", "a"],
  ["y = library.clean(x)", "y.df", "a"],
])("a wrapper's DataFrame is followed: %s", async (before, left, sources) => {
  expect(await sidesIn(`${DATASET}${before}\n${left}.join(b, "k")`)).toEqual([`${sources} | b`]);
});

test("a wrapper that one path replaces is a stated guess", async () => {
  const { joins } = await evaluated(`${DATASET}if flag: x = Studies.read("c")\nx.df.join(b, "k")`);
  expect(joins.map(({ sides, plan }) => [sides, plan.assumption?.[0]])).toEqual([
    ["c | b", expect.stringContaining("first of the paths")],
  ]);
});

test("__getattr__ hands a method on to the DataFrame, with no unknown step", async () => {
  const { joins, operators } = await evaluated(`${AB}class Table:
  def __init__(self, df, other): self._df, self.other = df, other
  def __getattr__(self, name): return getattr(self._df, name)
t = Table(a, b)
t.join(b, t.k == b.k)`);
  expect(joins.map(({ sides, line, on }) => [sides, line, on.includes("unknown")])).toEqual([["a | b", 8, false]]);
  expect(operators.filter(({ kind }) => kind === "opaque")).toEqual([]);
});

test("a wrapping __getattr__ leaves each join where it is written", async () => {
  const { joins } = await evaluated(`${AB}class Table:
  def __init__(self, df): self._df = df
  def __getattr__(self, name):
    def call(*args): return Table(getattr(self._df, name)(*args))
    return call
Table(a).join(b, "k")`);
  expect(joins.map(({ sides, line }) => [sides, line])).toEqual([["a | b", 9]]);
});

test.each([
  [
    "a context manager",
    `class Lake:
  def __enter__(self): return spark.table("a")
with Lake() as left: left.join(b, "k")`,
  ],
  [
    "a descriptor",
    `class Source:
  def __init__(self, name): self.name = name
  def __get__(self, job, owner): return spark.table(self.name)
class Job:
  left = Source("a")
Job().left.join(b, "k")`,
  ],
  [
    "classes that register themselves",
    `READERS = {}
class Reader:
  def __init_subclass__(cls, kind): READERS[kind] = cls
class One(Reader, kind="one"):
  def read(self): return a
READERS["one"]().read().join(b, "k")`,
  ],
  [
    "an interface with one implementation",
    `class Repository(ABC):
  @abstractmethod
  def orders(self): ...
class Lake(Repository):
  def orders(self): return spark.table("a")
def run(repository: Repository): repository.orders().join(b, "k")`,
  ],
  [
    "an abstract step",
    `class Job:
  def clean(self, df): raise NotImplementedError
  def run(self): self.clean(a).join(b, "k")`,
  ],
])("%s", async (_, code) => {
  expect(await sidesIn(AB + code)).toEqual(["a | b"]);
});

const STEPS = {
  "steps.py": `def first(df, other): return df.join(other, "k")
def second(df, other): return other.join(df, "k")
class First:
  def run(self, df, other): return first(df, other)
class Second:
  def run(self, df, other): return second(df, other)`,
};

test.each([
  '{"1": first, "2": second}.get(kind)(a, b)',
  '{"1": first, "2": second}[kind](a, b)',
  '{"1": First, "2": Second}[kind]().run(a, b)',
])("each entry of a registry is followed under an unknown key: %s", async (code) => {
  expect(await sidesIn({ "job.py": `${AB}from steps import *\n${code}`, ...STEPS })).toEqual(["a | b", "b | a"]);
});

test("a setting of one of several environments is not guessed", async () => {
  const code = `${AB}import os
class Dev: db = "dev"
class Prod: db = "prod"
spark.table({"dev": Dev, "prod": Prod}[os.environ["STAGE"]].db + ".a").join(b, "k")`;
  expect((await sidesIn(code))[0]).toMatch(/^\$\{.*\}\.a \| b$/);
  expect(await sidesIn(code, { version: 1, variables: { stage: "prod" } })).toEqual(["prod.a | b"]);
});

test("a variable wins over the default of a field that is set from outside", async () => {
  const code =
    'from dataclasses import dataclass\n@dataclass\nclass S:\n  db: str = "dev"\ndef run(config: S): spark.table(f"{config.db}.a").join(b, "k")';
  expect(await sidesIn(AB + code)).toEqual(["dev.a | b"]);
  expect(await sidesIn(AB + code, { version: 1, variables: { db: "prod" } })).toEqual(["prod.a | b"]);
});
