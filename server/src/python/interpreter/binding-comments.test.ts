import { expect, test } from "vitest";
import { SPARK, sidesIn } from "../testing";

test.each([
  ["above a def, stacked", '# joinlens: x = a\n# joinlens: y = b\n@cached\ndef f(x, y): return x.join(y, "k")'],
  ["beside parameters", 'def f(\n  x,  # joinlens: x = a\n  y,  # joinlens: y = b\n):\n  return x.join(y, "k")'],
  ["two on one line", 'x.join(y, "k")  # joinlens: x = a  # joinlens: y = b'],
  ["on assignments", 'x = load(1)  # joinlens: x = a\n# joinlens: y = b\ny = spark.table(name)\nx.join(y, "k")'],
  ["on a variable that is read and assigned", '# joinlens: x = a\n# joinlens: y = b\nx = x.join(y, "k")'],
  ["inside a function", 'def f(x: DataFrame, y):\n  # joinlens: x = a\n  # joinlens: y = b\n  return x.join(y, "k")'],
  ["above a loop", '# joinlens: x = a\n# joinlens: y = b\nfor x, y in pairs(): x.join(y, "k")'],
  [
    "on attributes",
    '# joinlens: y = b\nclass J:\n  def __init__(self, x):\n    self.x = x  # joinlens: self.x = a\n  def run(self): return self.x.join(self.y, "k")',
  ],
  [
    "on another object's attribute",
    '# joinlens: d.df = a\n# joinlens: e["y"] = b\ndef f(d, e): return d.df.join(e["y"], "k")',
  ],
  [
    "with entries in place",
    '# joinlens: a = { rows: 5 }\n# joinlens: b = { rows: 6 }\ndef f(a, b): return a.join(b, "k")',
  ],
])("%s", async (_, code) => {
  expect(await sidesIn(`${SPARK}${code}\n`)).toEqual(["a | b"]);
});

test("a comment binds nothing outside its function", async () => {
  const code = '# joinlens: x = a\ndef f(x): pass\ndef g(x, y): return x.join(y, "k")';
  expect(await sidesIn(SPARK + code)).toEqual(["?x | ?y"]);
});
