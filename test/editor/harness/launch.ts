import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";
import { runInCodeServer } from "./code-server";
import { downloadDesktop, runOnDesktop } from "./desktop";
import type { Stage } from "./stage";

export const ROOT = join(__dirname, "..", "..", "..");

const SETTINGS = {
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.tips.enabled": false,
  "workbench.reduceMotion": "on",
  "chat.disableAIFeatures": true,
  "telemetry.telemetryLevel": "off",
  "update.mode": "none",
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "git.enabled": false,
  "remote.autoForwardPorts": false,
  "explorer.autoReveal": false,
  "files.autoSave": "off",
  // A test cannot reach the system's own dialog.
  "files.simpleDialog.enable": true,
  // The editor would suggest a file's own words, and take Enter for accepting one.
  "editor.wordBasedSuggestions": "off",
  "editor.minimap.enabled": false,
  "editor.stickyScroll.enabled": false,
};

const freePort = () =>
  new Promise<number>((resolve) => {
    const server = createServer().listen(0, "127.0.0.1", () => {
      const { port } = server.address() as { port: number };
      server.close(() => resolve(port));
    });
  });

async function packageExtension(vsix: string) {
  const resolve = createRequire(__filename).resolve;
  execFileSync(process.execPath, [resolve("tsx/cli"), "scripts/build.ts"], { cwd: ROOT, stdio: "inherit" });
  await createVSIX({
    cwd: ROOT,
    packagePath: vsix,
    dependencies: false,
    allowMissingRepository: true,
    rewriteRelativeLinks: false,
  });
}

/** An editor runs tests only beside an extension under development. This one is empty, so JoinLens runs as installed. */
async function writeDriver(entry: string, { driver, suite }: Stage) {
  const playwright = createRequire(__filename).resolve("playwright-core");
  await build({
    entryPoints: [entry],
    outfile: suite,
    bundle: true,
    platform: "node",
    external: ["vscode", playwright],
    alias: { "playwright-core": playwright },
    logLevel: "warning",
  });
  const manifest = { name: "driver", publisher: "joinlens", version: "0.0.0", engines: { vscode: "*" }, main: "suite" };
  const trust = { capabilities: { untrustedWorkspaces: { supported: true } } };
  writeFileSync(join(driver, "package.json"), JSON.stringify({ ...manifest, ...trust }));
}

async function prepare(home: string, entry: string, env: Record<string, string>): Promise<Stage> {
  const [debugPort, port] = await Promise.all([freePort(), freePort()]);
  const [log, vsix] = [join(home, "log.txt"), join(home, "joinlens.vsix")];
  const stage = {
    home,
    port,
    debugPort,
    log,
    vsix,
    workspace: join(home, "spark jobs"),
    userData: join(home, "user-data"),
    extensions: join(home, "extensions"),
    driver: join(home, "driver"),
    suite: join(home, "driver", "suite.js"),
    env: { ...env, JOINLENS_TEST_LOG: log, JOINLENS_TEST_VSIX: vsix, JOINLENS_TEST_DEBUG_PORT: String(debugPort) },
  };
  cpSync(join(ROOT, "examples"), join(stage.workspace, "examples"), { recursive: true });
  mkdirSync(join(stage.userData, "User"), { recursive: true });
  writeFileSync(join(stage.userData, "User", "settings.json"), JSON.stringify(SETTINGS));
  await Promise.all([packageExtension(stage.vsix), writeDriver(entry, stage)]);
  return stage;
}

/** The suite's console is out of reach in some editors, so it writes to a file. Returns what prints the new part. */
function follow(log: string) {
  let printed = 0;
  return () => {
    const text = existsSync(log) ? readFileSync(log, "utf8") : "";
    process.stdout.write(text.slice(printed));
    printed = text.length;
    return text;
  };
}

/** Installs the packaged extension in a real editor, and there calls the `run` that `entry` exports. */
export async function launch(entry: string, env: Record<string, string> = {}) {
  const desktop = process.env.JOINLENS_EDITOR === "code-server" ? undefined : await downloadDesktop();
  const home = realpathSync(mkdtempSync(join(tmpdir(), "joinlens-")));
  let timer: NodeJS.Timeout | undefined;
  try {
    const stage = await prepare(home, entry, env);
    const print = follow(stage.log);
    timer = setInterval(print, 500);
    await (desktop ? runOnDesktop(desktop, stage) : runInCodeServer(stage)).finally(print);
    if (!/^\d+ passed, 0 failed$/m.test(print())) throw new Error("The editor closed before the suite had passed.");
  } finally {
    clearInterval(timer);
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  }
}

export function fail(error: Error) {
  console.error(error.message);
  process.exit(1);
}
