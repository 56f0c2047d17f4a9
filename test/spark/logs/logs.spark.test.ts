import { mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { SPARK_VERSIONS, type SparkVersion } from "../harness";
import type { Verdict } from "../run-judge/figures";
import { joinlens, joinsOf, output, shownRun, stagesOf } from "./command-line";
import { editedSince } from "./edits";
import { FORMS, generateJob } from "./generator";
import { type Job, type Recording, record, trueTables, writeCode } from "./recording";
import {
  EVERYDAY_JOBS,
  EXPLAIN_MODES,
  FAILURES,
  markedLine,
  OTHER_KEYS,
  PLAN_BREAK,
  PLANS,
  SCANS,
  SPILL,
  STRAGGLERS,
  secretsJob,
  secretsOn,
} from "./scenarios";
import { GUEST_SHARE, TABLES } from "./shop";
import { checksOf, judge } from "./verdict";

// JOINLENS_JOBS=100 JOINLENS_SEED=1000 runs more jobs on each version. JOINLENS_ANSWERS keeps the runs in a folder.
const { JOINLENS_JOBS, JOINLENS_SEED, JOINLENS_ANSWERS } = process.env;
const JOBS = Number(JOINLENS_JOBS ?? FORMS.length);
const FIRST_SEED = Number(JOINLENS_SEED ?? 1);
const TIMEOUT = 1_200_000 + JOBS * 60_000;

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "joinlens-logs-")));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

function folderOf(files: Job["files"] = {}): string {
  const folder = mkdtempSync(join(scratch, "files-"));
  writeCode(folder, files);
  return folder;
}

const rootOf = (version: SparkVersion) => resolve(JOINLENS_ANSWERS ?? scratch, version);

/** The versions take the seeds in turn, a round of all forms at a time. */
function generatedOn(version: SparkVersion): Job[] {
  const roundsBefore = (at: number) => Math.floor(at / FORMS.length) + Number(version === "4.1");
  return Array.from({ length: JOBS }, (_, at) =>
    generateJob(FIRST_SEED + at + roundsBefore(at) * FORMS.length, rootOf(version)),
  );
}

const recordings = new Map<SparkVersion, Recording[]>();

beforeAll(async () => {
  const recordOn = async (version: SparkVersion) => {
    const root = rootOf(version);
    const scenarios = [...STRAGGLERS, ...FAILURES.map(([job]) => job), SPILL, SCANS, PLANS, secretsJob(version, root)];
    recordings.set(
      version,
      await record(version, root, TABLES, [...generatedOn(version), ...EVERYDAY_JOBS, ...scenarios]),
    );
  };
  await Promise.all(SPARK_VERSIONS.map(recordOn));
}, TIMEOUT);

async function inTurn<Item, Result>(items: readonly Item[], work: (item: Item, at: number) => Promise<Result>) {
  const results: Result[] = [];
  for (const [at, item] of items.entries()) results.push(await work(item, at));
  return results;
}

describe.concurrent.each(SPARK_VERSIONS)("the logs of Spark %s", { timeout: TIMEOUT }, (version) => {
  const runOf = ({ name }: Pick<Job, "name">) => recordings.get(version).find((recording) => recording.name === name);
  const generated = () => generatedOn(version).map(runOf);

  function expectToPass(title: string, { figures, report }: Verdict): void {
    console.log(`Spark ${version}, ${title}\n${report}`);
    expect(figures.filter(({ passes, checked }) => !passes || checked === 0)).toEqual([]);
  }

  describe.sequential("of generated jobs", () => {
    test("give Spark's own figures, and put the joins on their lines", async () => {
      expect(generated().flatMap(({ name, error }) => (error ? `${name}: ${error}` : []))).toEqual([]);
      const calledChanged: string[] = [];
      const checks = await inTurn(generated(), async (run) => {
        const shown = await shownRun(run.code, run.log, run.entry);
        expect(shown.spark).toMatch(`${version}.`);
        for (const { codeChanged, line } of joinsOf(shown)) if (codeChanged) calledChanged.push(`${run.name}:${line}`);
        return checksOf(run, shown);
      });
      expectToPass("each job's own file", judge(checks.flat()));
      expect(calledChanged).toEqual([]);
    });

    test("find their job among others on the same tables", async () => {
      const checks = await inTurn(generated(), async (run, at) => {
        const first = at - (at % FORMS.length);
        const folders = generated()
          .slice(first, first + FORMS.length)
          .map(({ code }) => code);
        return checksOf(run, await shownRun(run.code, run.log, ...folders));
      });
      expectToPass("among other jobs", judge(checks.flat(), 85));
    });

    test("are matched to code that has changed since, and say so", async () => {
      const results = await inTurn(generated(), async (run, at) => {
        const edited = editedSince(run, at);
        const shown = await shownRun(folderOf(edited.files), run.log, run.entry);
        return { checks: checksOf(edited, shown), saysSo: joinsOf(shown).some(({ codeChanged }) => codeChanged) };
      });
      expectToPass(
        "edited code",
        judge(
          results.flatMap(({ checks }) => checks),
          85,
        ),
      );
      expect(results.map(({ saysSo }) => saysSo)).toContain(true);
    });

    test("are read up to where they are cut off, in every codec", async () => {
      const files = generated()
        .filter(({ layout }) => layout === "file")
        .slice(0, FORMS.length);
      const checks = await inTurn(files, async (run) => {
        const [bytes, cut] = [readFileSync(run.log), join(folderOf(), basename(run.log))];
        writeFileSync(cut, bytes.subarray(0, Math.floor(bytes.length * 0.9)));
        const shown = await shownRun(run.code, cut, run.entry);
        expect(shown.notes.join("\n"), run.name).toMatch(/cut off/);
        const ended = shown.executions.filter(({ status }) => status === "succeeded");
        const executions = run.executions.filter(({ id }) => ended.some((execution) => execution.id === id));
        return checksOf({ ...run, executions }, { executions: ended });
      });
      expectToPass("cut off", judge(checks.flat(), 85));
    });

    test("place nothing in a job on other tables, nor in one that joins by other keys", async () => {
      for (const run of generated().slice(0, 4)) {
        const elsewhere = (text: string) => text.replace(/(shop\.|\/data\/)(\w+)/g, "$1stock_$2");
        const files = Object.fromEntries(Object.entries(run.files).map(([name, text]) => [name, elsewhere(text)]));
        const shown = await shownRun(folderOf({ ...files, "other.py": OTHER_KEYS }), run.log, ".");
        expect(joinsOf(shown).length).toBeGreaterThan(0);
        expect(
          joinsOf(shown).filter(({ line }) => line !== null),
          run.name,
        ).toEqual([]);
      }
    });
  });

  test("of jobs as teams write them give Spark's figures and the lines", async () => {
    const checks = await inTurn(EVERYDAY_JOBS.map(runOf), async (run) => {
      expect(run.error).toBeNull();
      return checksOf(run, await shownRun(run.code, run.log, run.entry));
    });
    expectToPass("everyday jobs", judge(checks.flat()));
  });

  describe.sequential("of jobs in trouble", () => {
    test("give the spill", async () => {
      const run = runOf(SPILL);
      const shown = await shownRun(run.code, run.log, run.entry);
      expect(stagesOf(shown).filter(({ diskSpillBytes }) => diskSpillBytes > 0).length).toBeGreaterThan(1);
      expectToPass("spill", judge(checksOf(run, shown), 100));
    });

    test.each(FAILURES.map(([job, kind]) => [kind, job] as const))("name the join behind %s", async (kind, job) => {
      const { code, log, entry, error } = runOf(job);
      expect(error).not.toBeNull();
      const { executions } = await shownRun(code, log, entry);
      const blamed = executions
        .filter(({ joins }) => joins.length > 0)
        .map(({ status, failure, joins }) => [status, failure?.kind, joins[failure?.join]?.line]);
      expect(blamed).toEqual([["failed", kind, markedLine(job)]]);
    });

    test("give a straggler its cure with no config, which keeps the rows and is seen to have come", async () => {
      const cures = await inTurn(STRAGGLERS, async (job) => {
        const { code, log, entry } = runOf(job);
        const shown = await shownRun(code, log, entry);
        const [largest] = stagesOf(shown).toSorted((a, b) => b.largestTask.rows - a.largestTask.rows);
        const line = markedLine(job);
        expect(largest.line, job.name).toBe(line);
        const fixes = shown.diagnostics.find((it) => it.line === line && it.rule.startsWith("skewed-"))?.fixes;
        expect(fixes?.length, job.name).toBeGreaterThan(0);
        const text = await output(code, "fix", entry, "--line", String(line), "--apply", fixes[0], "--log", log);
        return { ...job, name: `${job.name}-cured`, files: { [entry]: text } };
      });
      const largestTask = ({ executions }: Recording) =>
        Math.max(...executions.flatMap(({ stages }) => stages.flatMap(({ rows }) => rows)));
      const verdict = async (now: Recording, before: Recording) =>
        (await shownRun(now.code, now.log, "--against", before.log)).comparison.verdict;
      for (const [at, after] of (await record(version, rootOf(version), TABLES, cures)).entries()) {
        const before = runOf(STRAGGLERS[at]);
        expect(before.result).not.toBeNull();
        expect([after.error, after.result], after.name).toEqual([null, before.result]);
        expect(largestTask(after), after.name).toBeLessThan(largestTask(before) / 2);
        const verdicts = [await verdict(after, before), await verdict(before, before), await verdict(before, after)];
        expect(verdicts, after.name).toEqual(["cured", "not-cured", "worse"]);
      }
    });
  });

  describe.sequential("and its plans", () => {
    const cases = ["before", "after"].flatMap((when) => EXPLAIN_MODES.map((mode) => [mode, when]));

    test.each(cases.map(([mode, when], at) => [mode, when, at] as const))(
      "in the mode %s, %s the run",
      async (_, when, at) => {
        const { code, entry, printed, executions } = runOf(PLANS);
        const plan = join(folderOf({ "plan.txt": printed.split(PLAN_BREAK)[at] }), "plan.txt");
        const shown = joinsOf(await shownRun(code, plan, entry));
        const joins = executions.flatMap((execution) => execution.joins);
        expect(joins.map(({ skewSplit }) => skewSplit)).toContain(true);
        // Of these joins, AQE changes only whether they are split.
        expect(shown.map(({ line, type, strategy, skewSplit }) => [line, type, strategy, skewSplit]).sort()).toEqual(
          joins
            .map(({ at, type, strategy, skewSplit }) => [at.line, type, strategy, skewSplit && when === "after"])
            .sort(),
        );
      },
    );
  });

  describe.sequential("as statistics", () => {
    async function imported({ log }: Recording) {
      const folder = folderOf();
      await output(folder, "stats", "import", log);
      return parse(readFileSync(join(folder, "joinlens.yaml"), "utf8"));
    }

    test("give the figures of a whole scan, and lower bounds for one that is filtered, pruned or stopped", async () => {
      const { spark, tables } = await imported(runOf(SCANS));
      const truth = trueTables(rootOf(version));
      expect(spark).toMatchObject({ version, conf: { "spark.sql.autoBroadcastJoinThreshold": "20KB" } });
      const wholeFigures = {
        customers: ["rows", "bytes"],
        stores: ["rows", "bytes"],
        sales: ["bytes"],
        suppliers: ["bytes"],
        archive: [],
      };
      expect(Object.keys(tables).sort()).toEqual(
        Object.keys(wholeFigures)
          .map((name) => `shop.${name}`)
          .sort(),
      );
      for (const [name, whole] of Object.entries<string[]>(wholeFigures)) {
        const entry = tables[`shop.${name}`];
        for (const figure of ["rows", "bytes"]) {
          expect(entry[figure], `${figure} of ${name}`).toBe(whole.includes(figure) ? truth[name][figure] : undefined);
          if (!whole.includes(figure)) expect(entry.atLeast[figure]).toBeLessThanOrEqual(truth[name][figure]);
        }
        // A partition column is not in the files, so a scan gives no type for it.
        const types = Object.entries<string | { type: string }>(entry.columns)
          .filter(([column]) => !entry.partitionedBy?.includes(column))
          .map(([column, spec]) => [column, typeof spec === "string" ? spec : spec.type]);
        expect(types.length).toBeGreaterThan(0);
        expect(truth[name].columns).toMatchObject(Object.fromEntries(types));
      }
    });

    test("give a hot key's rows", async () => {
      const { tables } = await imported(runOf(STRAGGLERS[1]));
      const { hot } = tables["shop.orders"].columns.customer_id;
      expect(hot).toEqual([{ rows: expect.any(Number) }]);
      expect(hot[0].rows / TABLES.orders.rows).toBeCloseTo(GUEST_SHARE / 100, 1.5);
    });
  });

  test("keep their secrets out of every output, the config and the user's folders", async () => {
    const { files, entry, log } = runOf({ name: "secrets" });
    const spellings = (secret: string) => [secret, Buffer.from(secret).toString("hex")];
    const secretsIn = (text: string) =>
      Object.entries(secretsOn(version))
        .filter(([, secret]) => spellings(secret).some((spelling) => text.toLowerCase().includes(spelling)))
        .map(([kind]) => kind);
    expect(secretsIn(readFileSync(log, "utf8"))).toEqual(Object.keys(secretsOn(version)));

    const events = readFileSync(log, "utf8").trimEnd().split("\n");
    const plans = events.flatMap((line) => JSON.parse(line).physicalPlanDescription ?? []);
    const inputs = folderOf({
      plan: plans.findLast((plan) => secretsIn(plan).includes("AES_KEY")),
      // A reader's own errors must not quote a line either.
      damaged: events
        .map((line, at) => (at % 2 === 1 && secretsIn(line).length > 0 ? line.slice(0, -9) : line))
        .join("\n"),
    });
    const [home, plan, damaged] = [folderOf(files), join(inputs, "plan"), join(inputs, "damaged")];
    const env = { HOME: home, TMPDIR: home, XDG_CACHE_HOME: home, XDG_CONFIG_HOME: home, JOINLENS_DEBUG: "1" };
    const commands: (readonly [status: number, ...args: string[]])[] = [
      [0, "log", log, "--all"],
      [0, "log", log, entry, "--all"],
      [0, "log", log, entry, "--format", "json"],
      [0, "log", log, "--against", damaged, "--all"],
      [0, "log", damaged, entry, "--against", log, "--format", "json"],
      [0, "log", plan, entry, "--all"],
      [0, "log", plan, entry, "--format", "json"],
      [2, "check", log],
      [0, "stats", "import", log],
      [0, "stats", "import", plan, "--config", "from-plan.yaml"],
      [0, "explain", entry, "--format", "json"],
    ];
    for (const [expected, ...args] of commands) {
      const { status, stdout, stderr } = await joinlens(home, args, env);
      expect([status, secretsIn(stdout + stderr)], `${args.join(" ")}\n${stderr}`).toEqual([expected, []]);
    }
    const left = readdirSync(home, { recursive: true, encoding: "utf8" }).filter((it) =>
      statSync(join(home, it)).isFile(),
    );
    expect(left).toContain("joinlens.yaml");
    expect(left.flatMap((file) => secretsIn(file + readFileSync(join(home, file), "latin1")))).toEqual([]);
  });
});
