import { expect, test } from "vitest";
import { forbiddenImports } from "./import-directions";

test.each([
  ["engine/src/cardinality/rows.ts", 'import { optimize } from "../optimizer";'],
  ["engine/src/cardinality/keys/tail.ts", 'import { rows } from "../rows";'],
  ["server/src/sql/lower.ts", 'import { build } from "@joinlens/engine/analyzer";'],
  ["server/src/cli/main.ts", 'import { readFileSync } from "node:fs";'],
  ["client/src/view.ts", 'import { Node } from "vscode-languageclient/node";'],
])("%s may %s", (file, source) => {
  expect(forbiddenImports(file, source)).toEqual([]);
});

test.each([
  ["engine/src/optimizer/sizes.ts", 'import type { Rows } from "../cardinality/estimate";', "engine/cardinality"],
  ["engine/src/spark/hash.ts", 'import {\n  createHash,\n} from "node:crypto";', "node:crypto"],
  ["server/src/sql/lower.ts", 'export { run } from "../python";', "server/python"],
  ["server/src/service/files.ts", 'const fs = await import("node:fs");', "node:fs"],
  ["client/src/view.ts", 'import { simulate } from "@joinlens/engine/runtime";', "engine/runtime"],
])("%s may not %s", (file, source, target) => {
  expect(forbiddenImports(file, source)).toEqual([expect.stringContaining(`must not import ${target}`)]);
});

test("a new folder has to be given its place", () => {
  expect(forbiddenImports("server/src/misc/a.ts", "")).toEqual([expect.stringContaining("is not listed")]);
});
