import { expect, test } from "vitest";
import { forbiddenImports } from "./import-directions";

test.each([
  ["engine/src/cardinality/rows.ts", 'import { optimize } from "../optimizer";'],
  ["engine/src/cardinality/keys/tail.ts", 'import { rows } from "../rows";'],
  ["server/src/sql/lower.ts", 'import { build } from "@joinlens/engine/analyzer";'],
  ["server/src/python/values/text.ts", 'import type { Phrase } from "@joinlens/engine/base";'],
  ["server/src/python/platforms/glue.ts", 'import { SESSION } from "../pyspark/session";'],
  ["server/src/service/service.ts", 'import { loadPython } from "../python";'],
  ["server/src/cli/main.ts", 'import { readFileSync } from "node:fs";'],
  ["client/src/view.ts", 'import { Node } from "vscode-languageclient/node";'],
])("%s may %s", (file, source) => {
  expect(forbiddenImports(file, source)).toEqual([]);
});

test.each([
  ["engine/src/optimizer/sizes.ts", 'import type { Rows } from "../cardinality/estimate";', "engine/cardinality"],
  ["engine/src/spark/hash.ts", 'import {\n  createHash,\n} from "node:crypto";', "node:crypto"],
  ["server/src/sql/lower.ts", 'export { run } from "../python";', "server/python"],
  ["server/src/python/values/value.ts", 'import type { Frame } from "@joinlens/engine/analyzer";', "engine/analyzer"],
  ["server/src/python/values/value.ts", 'import type { Exit } from "../interpreter";', "server/python/interpreter"],
  ["server/src/python/interpreter/calls.ts", 'import { promote } from "../pyspark/as-frame";', "server/python/pyspark"],
  ["server/src/python/interpreter/calls.ts", 'import type { PythonSite } from "../site";', "server/python/site"],
  ["server/src/python/stdlib/files.ts", 'import type { A } from "../../sites/front-end";', "engine/analyzer"],
  ["server/src/python/stdlib/files.ts", 'import { parseName } from "../../sql";', "server/sql"],
  ["server/src/python/pyspark/sql.ts", 'import { GLUE } from "../platforms/glue";', "server/python/platforms"],
  ["server/src/python/platforms/glue.ts", 'import { isLibrary } from "..";', "server/python/index"],
  ["server/src/service/files.ts", 'const fs = await import("node:fs");', "node:fs"],
  ["client/src/view.ts", 'import { simulate } from "@joinlens/engine/runtime";', "engine/runtime"],
])("%s may not %s", (file, source, target) => {
  expect(forbiddenImports(file, source)).toEqual([expect.stringContaining(`must not import ${target}`)]);
});

test("a new folder has to be given its place", () => {
  expect(forbiddenImports("server/src/misc/a.ts", "")).toEqual([expect.stringContaining("is not listed")]);
});
