import { printLines } from "./terminal";
import { Failure, suggestion } from "./usage";

const HELP = `Usage: joinlens stats script PATH... [options]
       joinlens stats import [FILE | LOG] [options]
       joinlens stats scan PATH [options]

Collects table statistics into joinlens.yaml. JoinLens itself never connects to a cluster.

script prints a PySpark cell that measures the tables and keys that the files join or shuffle.
  --sample SHARE         Read only this share of each large table, such as 5%
  --where CONDITION      Read only these rows of the tables that have its columns
  --values               Give hot text and ranges as they are, not hashed and rounded
  --no-values            Leave out hot values, their hashes and ranges, and keep the shares
  --var NAME=VALUE       A variable in the tables' names; may be repeated

import merges that cell's output, or what DESCRIBE EXTENDED or DESCRIBE DETAIL printed.
It reads standard input unless FILE is given. From an event log or a printed plan, it adds
the settings, sizes, columns and hot keys that the run shows, and replaces nothing better.

scan merges what the footers of a local Parquet file, folder or Delta table say.

import and scan take:
  --table NAME           The table's name in joinlens.yaml
  --values               Keep the real extremes of DESCRIBE or the footers, not rounded
  --dry-run              Say what would change, and write nothing

All take:
  --config FILE          Use this config, not the nearest joinlens.yaml

Examples:
  joinlens stats script jobs/enrich.py > measure.py
  joinlens stats script jobs/ --sample 5% --where "day = '2024-06-01'"
  spark-submit measure.py | joinlens stats import
  joinlens stats import logs/application_1700000000000_0042
  joinlens stats scan data/events --table sales.events`;

/** Each is loaded on use. */
const SUBCOMMANDS = new Map<string, (args: string[]) => Promise<number>>([
  ["script", async (args) => (await import("./stats-script")).runScript(args)],
  ["import", async (args) => (await import("./stats-import")).runImport(args)],
  ["scan", async (args) => (await import("./stats-scan")).runScan(args)],
]);

export async function runStats(args: string[]): Promise<number> {
  const [name, ...rest] = args;
  if (args.includes("--help") || args.includes("-h")) {
    printLines([HELP]);
    return 0;
  }
  const subcommand = SUBCOMMANDS.get(name ?? "");
  if (subcommand) return subcommand(rest);
  const meant = suggestion(name ?? "", [...SUBCOMMANDS.keys()]);
  throw new Failure(`stats needs script, import or scan.${meant} See joinlens stats --help.`);
}
