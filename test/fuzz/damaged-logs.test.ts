import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import fc from "fast-check";
import { zipSync } from "fflate";
import { afterAll, expect, test } from "vitest";
import { readRun, readRunText } from "../../server/src/logs";
import { shuffleJoinLog } from "../../server/src/logs/testing/event-log";
import { type SparkRun, UnreadableRun } from "../../server/src/runs";
import { anyDamage, damaged, NO_TIMEOUT, runs } from "./damage";

const fixture = (path: string) => readFileSync(new URL(`../../server/src/logs/${path}`, import.meta.url));

const SYNTHETIC = shuffleJoinLog([100, 100, 9000]).text();
const RECORDED = ["joins-4.1", "failures-3.5"].flatMap((name) => {
  const text = gunzipSync(fixture(`events/fixtures/${name}.gz`)).toString();
  const [head, ...executions] = text.split(/^(?=.{0,80}SQLExecutionStart)/m);
  return executions.map((execution) => head + execution);
});
const anyLog = fc.constantFrom(SYNTHETIC, ...RECORDED);
const spread = fc.noBias(fc.nat(1_000_000));

function expectSound(run: SparkRun): void {
  const figures: unknown[] = [run.seconds, run.cores];
  for (const { seconds, joins, stages, plan, failure } of run.executions) {
    figures.push(seconds, ...(plan?.operators ?? []).flatMap(({ metrics }) => Object.values(metrics)));
    for (const { seconds, runningSeconds, taskCount, tasks, inputs } of stages) {
      const lists = [...Object.values(tasks), ...inputs.map(({ rows }) => rows)];
      figures.push(seconds, runningSeconds, taskCount - tasks.rows.length, ...lists.flat());
      expect(new Set(lists.map(({ length }) => length)).size).toBe(1);
    }
    for (const { operator, stage, left, right } of joins) {
      figures.push(left.rows, right.rows);
      expect(plan?.operators.includes(operator)).toBe(true);
      expect(!stage || (stages.includes(stage) && stage.operators.includes(operator))).toBe(true);
    }
    expect(!failure?.join || joins.includes(failure.join)).toBe(true);
  }
  expect(figures.filter((figure) => figure !== undefined && !(Number.isFinite(figure) && Number(figure) >= 0))).toEqual(
    [],
  );
}

async function expectSoundOrRefused(read: () => SparkRun | Promise<SparkRun>): Promise<void> {
  try {
    expectSound(await read());
  } catch (error) {
    if (!(error instanceof UnreadableRun)) throw error;
  }
}

test("a log with damaged text gives a sound run, or is refused", NO_TIMEOUT, async () => {
  const damages = fc.array(fc.tuple(spread, anyDamage), { minLength: 1, maxLength: 6 });
  const property = fc.asyncProperty(anyLog, damages, async (log, harm) => {
    const lines = log.split(/^/m);
    for (const [at, damage] of harm) lines[at % lines.length] = damaged(lines[at % lines.length], [damage]);
    await expectSoundOrRefused(() => readRunText(lines.join("")));
  });
  await fc.assert(property, runs(300));
});

const VALUES = [
  undefined,
  null,
  true,
  -1,
  0,
  1,
  0.5,
  1e300,
  2 ** 31,
  2 ** 53 - 1,
  "",
  "7",
  "__proto__",
  [],
  [null],
  [[]],
  {},
];

/** Each field of an event, as its holder and its key. */
const fieldsOf = (value) =>
  value && typeof value === "object"
    ? Object.keys(value).flatMap((key) => [[value, key], ...fieldsOf(value[key])])
    : [];

test("a log with wrong values, or events out of order, gives a sound run, or is refused", NO_TIMEOUT, async () => {
  const changes = fc.array(fc.tuple(spread, spread, fc.constantFrom(...VALUES)), { minLength: 1, maxLength: 30 });
  const copies = fc.array(fc.tuple(spread, spread, fc.nat(1)), { maxLength: 4 });
  const property = fc.asyncProperty(anyLog, changes, copies, async (log, changed, copied) => {
    const lines = log.trimEnd().split("\n");
    for (const [at, field, value] of changed) {
      const event = JSON.parse(lines[at % lines.length]);
      const fields = fieldsOf(event);
      const [holder, key] = fields[field % fields.length] ?? [{}, ""];
      holder[key] = value;
      lines[at % lines.length] = JSON.stringify(event);
    }
    for (const [from, to, replaced] of copied) lines.splice(to % lines.length, replaced, lines[from % lines.length]);
    await expectSoundOrRefused(() => readRunText(lines.join("\n")));
  });
  await fc.assert(property, runs(300));
});

const scratch = mkdtempSync(join(tmpdir(), "joinlens-fuzz-"));
afterAll(() => rmSync(scratch, { recursive: true }));

const ZSTD = fixture("files/fixtures/sample.zstd");
const PACKED = [
  ...["zstd", "lz4", "snappy", "lzf"].map((codec) => fixture(`files/fixtures/sample.${codec}`)),
  gzipSync(SYNTHETIC),
  zipSync({ "app-1": Buffer.from(SYNTHETIC) }, { mtime: "2026-06-01" }),
  zipSync({ "log/events_1_app-1": gzipSync(SYNTHETIC), "log/events_2_app-1.zstd": ZSTD }, { mtime: "2026-06-01" }),
].map((bytes) => Buffer.from(bytes));

const BYTE_DAMAGES: Record<string, (bytes: Buffer, at: number, amount: number) => Buffer> = {
  cutOff: (bytes, at) => bytes.subarray(0, at),
  flipBit: (bytes, at, amount) =>
    Buffer.from(bytes.map((byte, index) => (index === at ? byte ^ (1 << (amount % 8)) : byte))),
  fill: (bytes, at, amount) =>
    Buffer.from(bytes).fill(amount % 2 ? 0xff : 0, at, Math.min(bytes.length, at + (amount % 9))),
  deleteRun: (bytes, at, amount) => Buffer.concat([bytes.subarray(0, at), bytes.subarray(at + (amount % 40))]),
  repeatRun: (bytes, at, amount) => Buffer.concat([bytes.subarray(0, at + (amount % 400)), bytes.subarray(at)]),
};

test("a file with damaged bytes gives a sound run, or is refused", NO_TIMEOUT, async () => {
  // Headers are short, and say how much to allocate, so they get as many hits as all the rest.
  const place = fc.oneof(spread, fc.nat(40));
  const damages = fc.array(fc.tuple(fc.constantFrom(...Object.keys(BYTE_DAMAGES)), place, spread), {
    minLength: 1,
    maxLength: 3,
  });
  const property = fc.asyncProperty(fc.nat(PACKED.length - 1), damages, async (which, harm) => {
    const bytes = harm.reduce(
      (sofar, [name, at, amount]) => BYTE_DAMAGES[name](sofar, at % (sofar.length + 1), amount),
      PACKED[which],
    );
    writeFileSync(join(scratch, "log"), bytes);
    await expectSoundOrRefused(() => readRun(join(scratch, "log")));
  });
  await fc.assert(property, runs(150));
});
