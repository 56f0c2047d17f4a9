import { spawnSync } from "node:child_process";
import { copyFileSync, cpSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, join } from "node:path";
import { type BuildOptions, build } from "esbuild";
import { notices } from "./licences";

const resolve = createRequire(__filename).resolve;
const root = join(__dirname, "..");
const dist = join(root, "dist");

const WASM = ["web-tree-sitter/web-tree-sitter.wasm", "tree-sitter-python/tree-sitter-python.wasm"].map((file) =>
  resolve(file),
);

const bundled = { absWorkingDir: root, bundle: true, metafile: true, logLevel: "warning" } satisfies BuildOptions;
const forNode = { ...bundled, platform: "node", target: "node20" } satisfies BuildOptions;

/** esbuild leaves tagged templates and patterns as they are, and one wide character doubles the memory of the whole source. */
function escapeWideCharacters(path: string): void {
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  writeFileSync(path, readFileSync(path, "utf8").replace(/[\u0080-\uffff]/g, escaped));
}

/** V8 saves only the functions that have run, so the cache is taken after a check of the examples and of a larger job. */
function writeCodeCache(): void {
  rmSync(join(dist, "main.cache"), { force: true });
  const env = { ...process.env, JOINLENS_WRITE_CODE_CACHE: "1" };
  const check = ["check", "examples", "scripts/warm_up.py", "--config", "examples/joinlens.yaml", "--format", "json"];
  spawnSync(process.execPath, [join(dist, "cli.js"), ...check], { cwd: root, env });
}

/** For Insert Snippet. With their prefixes the editor would offer them too eagerly, so the server completes those. */
function writeSnippets(): void {
  mkdirSync(join(dist, "snippets"), { recursive: true });
  for (const name of ["python.json", "sql.json"]) {
    const text = readFileSync(join(root, "syntaxes", "snippets", name), "utf8");
    const withoutPrefixes = JSON.parse(text, (key, value) => (key === "prefix" ? undefined : value));
    writeFileSync(join(dist, "snippets", name), JSON.stringify(withoutPrefixes));
  }
}

async function main(): Promise<void> {
  mkdirSync(dist, { recursive: true });
  for (const wasm of WASM) copyFileSync(wasm, join(dist, basename(wasm)));
  writeSnippets();
  const rulePages = join(root, "docs", "rules");
  if (existsSync(rulePages)) cpSync(rulePages, join(dist, "rules"), { recursive: true });
  const bundles = await Promise.all([
    build({
      ...forNode,
      entryPoints: ["server/src/cli/main.ts"],
      outfile: "dist/main.js",
      // The ES module build of web-tree-sitter cannot run inside a CommonJS bundle.
      alias: { "web-tree-sitter": resolve("web-tree-sitter") },
    }),
    build({
      ...forNode,
      entryPoints: ["server/src/cli/launch.ts"],
      outfile: "dist/cli.js",
      banner: { js: "#!/usr/bin/env node" },
    }),
    build({
      ...forNode,
      entryPoints: ["client/src/extension.ts"],
      outfile: "dist/extension.js",
      external: ["vscode"],
      minify: true,
    }),
    build({
      ...bundled,
      entryPoints: ["client/src/inspector/page/main.ts"],
      outfile: "dist/inspector/page.js",
      // The browser of VS Code 1.91.
      target: "chrome122",
      minify: true,
    }),
  ]);
  const inputs = bundles.flatMap(({ metafile }) => Object.keys(metafile.inputs).map((input) => join(root, input)));
  writeFileSync(join(dist, "THIRD-PARTY-NOTICES.txt"), notices([...inputs, ...WASM]));
  escapeWideCharacters(join(dist, "main.js"));
  writeCodeCache();
}

main().catch((error) => {
  // esbuild has printed its own errors.
  if (!error.errors) console.error(error.message);
  process.exitCode = 1;
});
