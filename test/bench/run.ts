// npm run bench -- [--peer "cy lint"] [--only cold,editing] [--edits 5000]
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { coldCheck, extremes, tenTimes, wholeWorkspace } from "./command-line";
import { editing, editingDuringScan } from "./editing";
import { eventLogs } from "./event-logs";

export interface Figure {
  readonly name: string;
  readonly value: number;
  readonly unit: string;
  /** The most that it may be. */
  readonly target?: number;
}

function vsixSize(scratch: string): Figure[] {
  const vsix = join(scratch, "joinlens.vsix");
  execFileSync(process.execPath, [process.env.npm_execpath ?? "", "run", "package", "--", "--out", vsix]);
  return [{ name: "The VSIX", value: statSync(vsix).size / 2 ** 20, unit: "MB", target: 2 }];
}

async function main(): Promise<void> {
  const { values } = parseArgs({
    options: { peer: { type: "string" }, only: { type: "string" }, edits: { type: "string", default: "5000" } },
  });
  const parts: Record<string, (scratch: string) => Figure[] | Promise<Figure[]>> = {
    cold: (scratch) => coldCheck(scratch, values.peer?.split(" ")),
    editing: (scratch) => editing(scratch, Number(values.edits)),
    scan: editingDuringScan,
    scale: tenTimes,
    workspace: wholeWorkspace,
    limits: extremes,
    logs: eventLogs,
    vsix: vsixSize,
  };
  console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}`);
  const scratch = mkdtempSync(join(tmpdir(), "joinlens-bench-"));
  try {
    for (const name of values.only?.split(",") ?? Object.keys(parts)) {
      const part = parts[name];
      if (!part) throw new Error(`--only takes some of: ${Object.keys(parts).join(", ")}`);
      for (const { name, value, unit, target } of await part(scratch)) {
        const met = target === undefined || value <= target;
        const verdict = target === undefined ? "" : `${met ? "meets" : "MISSES"} ${target}`;
        console.log(`${name.padEnd(58)}${value.toFixed(value < 20 ? 2 : 0).padStart(8)} ${unit.padEnd(3)} ${verdict}`);
        if (!met) process.exitCode = 1;
      }
    }
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

void main();
