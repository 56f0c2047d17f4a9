import { FIX_IDS } from "@joinlens/engine/fixes";

const ANALYSIS = `  --var NAME=VALUE       A job's argument, widget, environment variable or placeholder; may be repeated
  --config FILE          Use this config, not each file's nearest joinlens.yaml`;

const fixIds = FIX_IDS.join(", ").replace(/(.{1,76})(?: |$)/g, "  $1\n");

export const OVERVIEW = `JoinLens predicts the joins and stragglers of a PySpark or Spark SQL job before it runs.

Usage: joinlens COMMAND [options]

  init [PATH...]     Write a joinlens.yaml with the variables that the code needs
  check PATH...      Report the joins and steps that need attention
  explain PATH...    Show every join, every action's stages, and the cures
  fix FILE           Apply a fix to one join or step
  log LOG [PATH...]  Show a run that has happened, on the lines of its code
  stats              Collect table statistics into joinlens.yaml
  lsp --stdio        Run the language server

Examples:
  joinlens init
  joinlens check jobs/
  joinlens explain jobs/enrich.py
  joinlens fix jobs/enrich.py --line 12 --apply broadcast --diff
  joinlens log spark-events/app-20260601-0042 jobs/
  joinlens stats script jobs/enrich.py

joinlens COMMAND --help lists a command's options. --version prints the version.`;

/** The help of each command but `stats`, which prints its own. */
export const COMMAND_HELP: Readonly<Record<string, string>> = {
  init: `Usage: joinlens init [PATH...] [options]

Reads the code, adds the variables that it needs to joinlens.yaml, and says what to do next. PATH is . by default.
All that the config already holds stays as it is.

  --dry-run              Print the change as a diff, and write nothing
  --config FILE          Create or add to this config, not each file's nearest joinlens.yaml
  --var NAME=VALUE       Take a variable as set. Its value is not written

Exit code: 0 done; 2 bad usage, or an unreadable file or config.

Examples:
  joinlens init
  joinlens init jobs/ --dry-run`,

  check: `Usage: joinlens check PATH... [options]

Reports the joins and steps that need attention. A folder is searched for .py, .sql, .hql and notebooks.
Tests are passed over. The summary says how many joins were predicted, and what the others wait on.

  --format FORMAT        text (default), json, sarif or github
  --fail-on SEVERITY     hint, info, warning (default) or error
  --hints                List each place that waits on a statistic, as --fail-on hint does
  --baseline FILE        Leave out the findings that FILE accepts
  --write-baseline FILE  Accept today's findings into FILE
${ANALYSIS}

Exit code: 0 nothing at or above --fail-on; 1 something is; 2 bad usage, or an unreadable file or config.

Examples:
  joinlens check .
  joinlens check jobs/ --var catalog=prod
  joinlens check jobs/ --format github --fail-on error
  joinlens check . --baseline joinlens-baseline.json`,

  explain: `Usage: joinlens explain PATH... [options]

Shows every join, each step that has a finding, and each action's stages.

  --format FORMAT        text (default) or json
  --line N               Only the joins, steps and actions on that line of one file, in full
  --cell N               With --line, the cell of a notebook
${ANALYSIS}

Examples:
  joinlens explain jobs/enrich.py
  joinlens explain jobs/enrich.py --line 17
  joinlens explain queries/ --format json`,

  fix: `Usage: joinlens fix FILE --line N --apply FIX [options]

Applies a fix to the join, step or diagnostic on line N, and prints the whole new file.

  --write                Change the file instead
  --diff                 Print a unified diff instead
  --column N, --cell N   Choose among the joins of a line, or the cells of a notebook
  --salt N               The number of salts, in place of the simulated best
  --from PATH            Also analyse the files that call the join's function
  --log LOG              Work the fix out on the figures of this run, which needs no config
${ANALYSIS}

Fixes:
${fixIds}
Exit code: 0 applied; 1 it does not apply, with the reason; 2 bad usage, or an unreadable file or config.

Examples:
  joinlens fix jobs/enrich.py --line 12 --apply broadcast --diff
  joinlens fix report.sql --line 4 --apply salt --salt 32 --write
  joinlens fix jobs/enrich.py --line 12 --apply salt --log eventlog.zip --diff`,

  log: `Usage: joinlens log LOG [PATH...] [options]

Shows a run that has happened: its slowest stages with their causes, its joins beside their predictions, and the cures.
LOG is a Spark event log (a file, a rolled log's folder, or a zip), a file of explain() text, or - for standard input.
PATH is the job's code, or a folder that holds it. Without it, joins go by their tables and keys.

  --format FORMAT        text (default) or json
  --against OTHER        Compare LOG, the new run, with OTHER, an earlier one, and say whether the cure came
  --all                  List every stage, join and finding
${ANALYSIS}

Exit code: 0 shown; 2 bad usage, or a log that cannot be read.

Examples:
  joinlens log eventlog.zip
  joinlens log spark-events/app-20260601-0042 jobs/
  joinlens log after.zstd --against before.zstd
  joinlens log - jobs/enrich.py < plan.txt`,

  lsp: `Usage: joinlens lsp --stdio

Runs the language server on standard input and output, for any editor that speaks LSP.`,
};
