import { expect, test } from "vitest";
import { folderCircles } from "./folder-circles";

/** Each file of `server/src`, with what it imports. */
const circlesIn = (files) =>
  folderCircles(
    new Map(
      Object.entries(files).map(([file, imports]) => [
        `server/src/${file}`,
        imports.map((specifier) => `import type { A } from "${specifier}";\n`).join(""),
      ]),
    ),
  );

test("two folders that import each other's types are a circle, though no two files are", () => {
  expect(
    circlesIn({
      "sql/syntax/parser.ts": ["../lower/scope"],
      "sql/syntax/nodes.ts": [],
      "sql/lower/select.ts": ["../syntax/nodes"],
      "sql/lower/scope.ts": [],
    }),
  ).toEqual([
    `server/src/sql/syntax/ is in a circle of imports:
  server/src/sql/syntax/parser.ts imports server/src/sql/lower/scope.ts
  server/src/sql/lower/select.ts imports server/src/sql/syntax/nodes.ts`,
  ]);
});

test.each([
  ["three folders", { "a/x.ts": ["../b/x"], "b/x.ts": ["../c"], "c/index.ts": ["../a/x"] }],
  ["a folder and a file beside it", { "a/registry.ts": ["./b/x"], "a/b/x.ts": [], "a/b/y.ts": ["../registry"] }],
  ["a folder and its parent's index", { "a/index.ts": ["./b/x"], "a/b/x.ts": [".."] }],
  ["two files and a folder", { "a/x.ts": ["./y"], "a/y.ts": ["./b/z"], "a/b/z.ts": ["../x"] }],
  ["subfolders of two folders", { "a/p/x.ts": ["../../b/x"], "b/x.ts": ["../a/q/x"], "a/q/x.ts": [] }],
  ["a package's name", { "a/x.ts": ["@joinlens/server/b"], "b/index.ts": ["../a/x"] }],
  ["folders whose names start alike", { "fix/x.ts": ["../fixes/x"], "fixes/x.ts": ["../fix/x"] }],
])("a circle through %s is reported once", (_, files) => {
  expect(circlesIn(files)).toHaveLength(1);
});

test.each([
  ["a folder between two files", { "a/registry.ts": ["./b/x", "./rule"], "a/b/x.ts": ["../rule"], "a/rule.ts": [] }],
  ["files of one folder", { "a/x.ts": ["./y"], "a/y.ts": ["./x"], "b/x.ts": ["../a/x"] }],
  ["a diamond", { "a/x.ts": ["../b/x", "../c/x"], "b/x.ts": ["../d/x"], "c/x.ts": ["../d/x"], "d/x.ts": ["yaml"] }],
])("%s is in order", (_, files) => {
  expect(circlesIn(files)).toEqual([]);
});
