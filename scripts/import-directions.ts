import { posix } from "node:path";

/** Each may import only those before it. */
const ENGINE_ORDER = [
  "base",
  "spark",
  "logical",
  "catalog",
  "analyzer",
  "optimizer",
  "salting",
  "cardinality",
  "physical",
  "runtime",
  "lineage",
  "detectors",
  "fixes",
  "rules",
];

const engine = (...folders: string[]): string[] => folders.map((folder) => `engine/${folder}`);
const server = (...folders: string[]): string[] => folders.map((folder) => `server/${folder}`);

const PLANS = engine("base", "spark", "logical", "catalog", "analyzer");
const ENGINE = engine(...ENGINE_ORDER);
const FRONT_END = [...PLANS, ...server("documents", "sites")];
const OVER_THE_SERVICE = [...ENGINE, ...server("documents", "sites", "config", "runs", "service")];
const TRANSPORT = [...OVER_THE_SERVICE, ...server("present", "stats", "setup", "workspace", "logs"), "node"];

/** Of the engine and the server, the Python interpreter may import only this, so that it knows nothing of Spark. */
const WITHOUT_SPARK = ["engine/base", ...server("documents", "sites")];
const WITH_SPARK = [...FRONT_END, "server/sql"];

/** The layers of the Python front end. Each may import those before it, and what is listed. */
const PYTHON_ORDER: Readonly<Record<string, readonly string[]>> = {
  syntax: [...WITHOUT_SPARK, "node", "web-tree-sitter"],
  values: WITHOUT_SPARK,
  interpreter: [...WITHOUT_SPARK, "node:path"],
  stdlib: [...WITHOUT_SPARK, "node:path", "yaml", "smol-toml"],
  site: WITH_SPARK,
  pyspark: WITH_SPARK,
  platforms: WITH_SPARK,
  index: WITH_SPARK,
};
const PYTHON = Object.keys(PYTHON_ORDER).map((layer) => `server/python/${layer}`);

/** What each layer may import, besides itself: layers, `node`, Node's modules by name, and packages. */
const ALLOWED: Readonly<Record<string, readonly string[]>> = {
  ...Object.fromEntries(ENGINE.map((layer, index) => [layer, ENGINE.slice(0, index)])),
  "server/documents": ["engine/base", "node:path"],
  "server/jinja": ["engine/base"],
  "server/sites": [...PLANS, ...server("documents", "jinja")],
  "server/project": ["engine/base", ...server("documents", "jinja", "sites"), "node:path", "yaml", "smol-toml"],
  "server/config": [...PLANS, "engine/rules", "server/documents", "node:path", "yaml", "ignore"],
  "server/sql": [...FRONT_END, "server/jinja"],
  ...Object.fromEntries(
    Object.values(PYTHON_ORDER).map((others, index) => [PYTHON[index], [...PYTHON.slice(0, index), ...others]]),
  ),
  "server/fixes": [...FRONT_END, ...engine("detectors", "fixes"), ...PYTHON, "server/sql"],
  "server/runs": [...PLANS, ...engine("cardinality", "physical", "runtime")],
  "server/logs": [
    ...PLANS,
    "engine/physical",
    ...server("runs", "documents", "workspace"),
    "node",
    ...["hyparquet", "hyparquet-compressors", "yauzl", "zstddec"],
  ],
  "server/service": [...OVER_THE_SERVICE, ...PYTHON, ...server("sql", "fixes", "project"), "node:path"],
  "server/present": OVER_THE_SERVICE,
  "server/workspace": ["engine/base", ...server("documents", "config"), "node", "ignore", "@exodus"],
  "server/stats": [...OVER_THE_SERVICE, ...server("workspace", "logs"), "node", "yaml", "hyparquet"],
  "server/setup": [...OVER_THE_SERVICE, ...server("present", "stats"), "node:path"],
  "server/lsp": [...TRANSPORT, "vscode-languageserver", "vscode-languageserver-textdocument", "vscode-uri"],
  "server/cli": [...TRANSPORT, "server/lsp", "diff"],
  client: ["server/protocol", "node", "vscode", "vscode-languageclient", "uplot"],
};

function layerOf(path: string): string | undefined {
  if (path.startsWith("client/")) return "client";
  const [, workspace, folder, inner = "index"] = /^(engine|server)\/src\/([^/]+)(?:\/([^/.]+))?/.exec(path) ?? [];
  if (workspace === "server" && folder === "python") return `server/python/${inner}`;
  return workspace && `${workspace}/${folder}`;
}

function targetOf(file: string, specifier: string): string | undefined {
  // A front end's context holds the analyzer's session, which must not reach the interpreter that way.
  if (specifier.endsWith("/sites/front-end")) return "engine/analyzer";
  if (specifier.startsWith(".")) return layerOf(posix.join(posix.dirname(file), specifier));
  return specifier.startsWith("@joinlens/") ? specifier.slice("@joinlens/".length) : specifier.split("/")[0];
}

/** What a source file imports or re-exports, types included. */
export function specifiersIn(source: string): string[] {
  const imports = source.matchAll(
    /^(?:import|export|\})[^"\n]*\bfrom "([^"]+)";$|^import "([^"]+)"|\bimport\("([^"]+)"\)/gm,
  );
  return [...imports].map((match) => (match[1] ?? match[2] ?? match[3]) as string);
}

/** The imports of one source file that its layer may not make. `file` is from the repository's root. */
export function forbiddenImports(file: string, source: string): string[] {
  const layer = layerOf(file) ?? file;
  const allowed = ALLOWED[layer];
  if (!allowed) return [`${file}: ${layer} is not listed in scripts/import-directions.ts`];
  return specifiersIn(source).flatMap((specifier) => {
    const target = targetOf(file, specifier);
    if (target === undefined || target === layer || allowed.includes(target)) return [];
    return target.startsWith("node:") && allowed.includes("node") ? [] : `${file}: ${layer} must not import ${target}`;
  });
}
