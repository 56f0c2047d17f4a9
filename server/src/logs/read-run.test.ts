import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { zipSync } from "fflate";
import { afterAll, describe, expect, test } from "vitest";
import { UnreadableRun } from "../runs";
import { kindOfRun, readRun, readRunStream, readRunText } from ".";
import { shuffleJoinLog } from "./testing/event-log";

const scratch = mkdtempSync(join(tmpdir(), "joinlens-logs-"));
afterAll(() => rmSync(scratch, { recursive: true }));

/** Writes the files into a new folder, and gives the path of one of them, or of the folder. */
function saved(files, name = "") {
  const folder = mkdtempSync(join(scratch, "log-"));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return join(folder, name);
}
const file = (content) => saved({ log: content }, "log");
const zip = (files) =>
  zipSync(Object.fromEntries(Object.entries(files).map(([name, text]) => [name, Buffer.from(text)])));

const log = shuffleJoinLog([...Array(19).fill(100), 9000]);
const [TEXT, RUN] = [log.text(), log.read()];
const PLAN = `== Physical Plan ==
CartesianProduct
:- Range (0, 10, step=1, splits=2)
+- Range (0, 20, step=1, splits=2)
`;

const cutInto = (count) => {
  const each = Math.ceil(log.lines.length / count);
  return Array.from({ length: count }, (_, at) => `${log.lines.slice(at * each, (at + 1) * each).join("\n")}\n`);
};
// With eleven files, the order of the names is not that of the numbers.
const ROLLED = {
  ...Object.fromEntries(cutInto(11).map((text, at) => [`eventlog_v2_app-1/events_${at + 1}_app-1`, text])),
  "eventlog_v2_app-1/appstatus_app-1.inprogress": "",
  "eventlog_v2_app-1/.events_1_app-1.crc": "crc",
};
const rollovers = cutInto(3).map(
  (text, at) =>
    `{"Event":"DBCEventLoggingListenerMetadata","Spark Version":"3.5.3","Rollover Number":${at},"SparkContext Id":7}\n${text}`,
);
const DATABRICKS = {
  "run/eventlog": rollovers[2],
  "run/eventlog-2026-06-01--13-00.gz": gzipSync(rollovers[1]),
  "run/eventlog-2026-06-01--12-00.gz": gzipSync(rollovers[0]),
  "run/pricing.json": '{"dbu": 1}',
  "__MACOSX/run/._eventlog": TEXT,
};
const without = (files, part) => Object.fromEntries(Object.entries(files).filter(([name]) => !name.includes(part)));

const renamed = (files, part, name) =>
  Object.fromEntries(Object.entries(files).map(([path, content]) => [path.replace(part, name), content]));
const DOWNLOADS = {
  ...renamed(DATABRICKS, /eventlog$/, "eventlog (1)"),
  "run/eventlog": rollovers[0].replace('Id":7', 'Id":8'),
};
const EVENTS = log.lines.map((line) => JSON.parse(line));

function linkTo(path) {
  const link = saved({}, "latest");
  symlinkSync(path, link);
  return link;
}

describe("every layout gives the same run", () => {
  test.each([
    ["a plain file", () => file(TEXT)],
    ["gzip", () => file(gzipSync(TEXT))],
    ["CRLF and a byte-order mark", () => file(`\uFEFF${TEXT.replaceAll("\n", "\r\n")}`)],
    ["UTF-16", () => file(Buffer.from(`\uFEFF${TEXT}`, "utf16le"))],
    ["no last line feed", () => file(TEXT.trimEnd())],
    ["a tool's warning before it", () => file(`WARN NativeCodeLoader: Unable to load\n\n${TEXT}`)],
    ["a folder with other files", () => saved({ "app-1.inprogress": TEXT, "notes.txt": "slow" })],
    ["a rolled folder", () => saved(ROLLED, "eventlog_v2_app-1")],
    ["the folder above it", () => saved(ROLLED)],
    ["one of its files", () => saved(ROLLED, "eventlog_v2_app-1/events_4_app-1")],
    ["its status file", () => saved(ROLLED, "eventlog_v2_app-1/appstatus_app-1.inprogress")],
    ["a rolled file in two forms", () => saved({ events_1_a: TEXT, "events_1_a.gz": gzipSync(TEXT) })],
    ["pretty-printed events", () => file(EVENTS.map((event) => JSON.stringify(event, null, 2)).join("\r\n"))],
    ["an array", () => file(JSON.stringify(EVENTS))],
    ["a pretty-printed array", () => file(`\uFEFF${JSON.stringify(EVENTS, null, "\t")}`)],
    ["lone carriage returns", () => file(TEXT.replaceAll("\n", "\r"))],
    ["numbers in quotes", () => file(TEXT.replace(/":(\d+)/g, '":"$1"'))],
    ["indented lines", () => file(TEXT.replace(/^/gm, "  "))],
    ["the name last", () => file(EVENTS.map(({ Event, ...rest }) => JSON.stringify({ ...rest, Event })).join("\n"))],
    ["a second download of a rolled file", () => saved(renamed(ROLLED, /events_4_app-1$/, "$& (1).gz"))],
    ["a shorter first download", () => saved({ events_1_a: TEXT.slice(0, 900), "events_1_a (1)": TEXT })],
    ["a link to a rolled file", () => linkTo(saved(ROLLED, "eventlog_v2_app-1/events_4_app-1"))],
    ["a zip from Windows", () => file(zip(renamed(ROLLED, /\//, "\\")))],
    ["a zip with absolute names", () => file(zip({ "/": "", "/logs/app-1": TEXT }))],
    ["a zip of a file", () => file(zip({ "app-1.gz": gzipSync(TEXT) }))],
    ["a zip of a rolled folder", () => file(zip(ROLLED))],
  ])("%s", async (_, save) => {
    expect(await readRun(save())).toEqual(RUN);
  });

  test.each([
    ["a folder", () => saved(DATABRICKS)],
    ["a zip", () => file(zip(DATABRICKS))],
    ["the newest file", () => saved(DATABRICKS, "run/eventlog")],
    ["a download beside another cluster's", () => saved(DOWNLOADS, "run/eventlog (1)")],
  ])("Databricks's files as %s", async (_, save) => {
    expect(await readRun(save())).toEqual({ ...RUN, platform: "databricks" });
  });

  test("text and a pipe", async () => {
    expect(readRunText(TEXT)).toEqual(RUN);
    expect(await readRunStream(pipeOf([gzipSync(TEXT)]))).toEqual(RUN);
  });
});

async function* pipeOf(chunks) {
  yield* chunks;
}

describe("a log that is not whole says so", () => {
  test.each([
    ["a rolled file", () => saved(without(ROLLED, "events_7_")), "rolled files are missing"],
    ["one of Databricks's", () => saved(without(DATABRICKS, "--13-00")), "rolled files are missing"],
    ["a cut", () => file(TEXT.slice(0, -500)), "cut off"],
    [
      "damage",
      () => file(Buffer.concat([gzipSync(TEXT + " ".repeat(2e6)).subarray(0, -8), Buffer.alloc(8)])),
      "damaged",
    ],
    ["a compaction", () => saved({ events_1_a: "{}", "events_2_a.compact": TEXT }), "compacted"],
  ])("%s", async (_, save, note) => {
    expect((await readRun(save())).notes).toContainEqual(expect.stringContaining(note));
  });

  test("the last of several attempts is read", async () => {
    const first = shuffleJoinLog([5]).text();
    const run = await readRun(file(zip({ application_1_7_10: TEXT, application_1_7_9: first })));
    expect(run).toEqual({ ...RUN, notes: ["This is the last of the application's attempts."] });
  });
});

test("progress rises to the whole", async () => {
  const shares = [];
  await readRun(saved(ROLLED), { onProgress: (share) => shares.push(share) });
  expect(shares).toEqual(shares.toSorted((a, b) => a - b));
  expect([shares.length, shares.at(-1)]).toEqual([11, 1]);
});

test("a file of plan text is read as a plan", async () => {
  const run = await readRun(file(Buffer.from(`\uFEFF${PLAN}`, "utf16le")));
  expect([run.source, run.executions[0].joins[0].operator.strategy]).toEqual(["plan", "CartesianProduct"]);
});

describe("what cannot be read gets one message", () => {
  const tar = Buffer.concat([Buffer.alloc(257), Buffer.from("ustar"), Buffer.alloc(249), Buffer.from(`\n${TEXT}`)]);
  test.each([
    ["other text", () => file("password=hunter2"), /^It is neither a Spark event log nor a plan/],
    ["other JSON", () => file('{"version": 1}'), /^It is neither/],
    ["an empty file", () => file(""), /^It is empty/],
    ["no file", () => join(scratch, "absent"), /no such file/],
    ["a folder with no log", () => saved({ "a.py": "x", "b.py": "y" }), /holds no Spark event log/],
    ["two logs", () => saved({ "app-1": TEXT, "app-2": TEXT }), /more than one log, such as app-1 and app-2/],
    ["two clusters' logs", () => saved(DOWNLOADS), /more than one log, such as run\/eventlog/],
    ["a tar archive", () => file(gzipSync(tar)), /tar archive/],
    ["a zip in a zip", () => file(zip({ "log.zip": zip({ log: TEXT }) })), /zip within/],
    ["half a zip", () => file(zip(ROLLED).subarray(0, 900)), /zip is incomplete/],
    ["damaged bytes", () => file(Buffer.from(`28b52ffd${"ff".repeat(40)}`, "hex")), /damaged/],
  ])("%s", async (_, save, message) => {
    const error = await readRun(save()).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(UnreadableRun);
    expect(error.message).toMatch(message);
  });
});

describe("limits", { tags: "slow" }, () => {
  function* endless(start, repeated) {
    yield gzipSync(start);
    for (const packed = gzipSync(repeated); ; ) yield packed;
  }

  test.each([
    ["one line", "x".repeat(2 ** 24), /no event in it passes the limit of 512 MB/],
    ["blank lines", "\n".repeat(2 ** 24), /no event in it passes the limit/],
    ["tiny events", '{"Event":"SparkListenerJobEnd"}\n'.repeat(2 ** 16), /expands to over 2 GB/],
    ["events", `{"Event":"Other","text":"${"x".repeat(4000)}"}\n`.repeat(4000), /expands to over 2 GB/],
  ])("a stream of %s without end is refused", async (_, repeated, message) => {
    await expect(readRunStream(pipeOf(endless(TEXT, repeated)))).rejects.toThrow(message);
  });

  test("a zip is refused by the size that it declares", async () => {
    const bytes = Buffer.from(zip({ log: TEXT }));
    bytes.writeUInt32LE(3 * 2 ** 30, bytes.indexOf("PK\x01\x02") + 24);
    await expect(readRun(file(bytes))).rejects.toThrow(/expands to over 2 GB/);
  });

  test("an event past its limit costs only itself", async () => {
    const long = `{"Event":"Other","text":"${"x".repeat(49 * 2 ** 20)}"}`;
    const run = await readRun(file(log.lines.toSpliced(5, 0, long).join("\n")));
    expect(run).toEqual({ ...RUN, notes: ["An event was passed over, being longer than 48 MB."] });
  });
});

test.each([
  ["event-log", () => file(gzipSync(TEXT))],
  ["event-log", () => file(zip(DATABRICKS))],
  ["event-log", () => saved(ROLLED, "eventlog_v2_app-1")],
  ["plan", () => file(PLAN)],
  [undefined, () => file(readFileSync(new URL("index.ts", import.meta.url)))],
  [undefined, () => saved(ROLLED)],
  [undefined, () => join(scratch, "absent")],
])("a quick look finds %s", async (kind, save) => {
  expect(await kindOfRun(save())).toBe(kind);
});
