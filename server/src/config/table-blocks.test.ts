import fc from "fast-check";
import { expect, test } from "vitest";
import { describeOutput, imported } from "../stats/testing";
import { readConfig } from "./read-config";

const hot = Array.from({ length: 10 }, (_, at) => `          - { hash: ${-817158655 + at}, share: 1.2345% }\n`).join(
  "",
);
const column = (at: number) =>
  at < 2
    ? `      column_name_${at}:\n        type: string\n        distinct: 80000\n        nulls: 0\n        hot:\n${hot}`
    : `      column_name_${at}: { type: bigint, distinct: 1200000000, nulls: 0, min: 0, max: 1250000000 }\n`;
const COLUMNS = Array.from({ length: 30 }, (_, at) => column(at)).join("");
const table = (at: number) =>
  `  warehouse.table_${at}:\n    rows: 1200000000\n    bytes: 193273528320\n    measured: 2024-06-01\n    columns:\n${COLUMNS}`;
const LARGE = `version: 1\ntables:\n${Array.from({ length: 2000 }, (_, at) => table(at)).join("")}exclude: [old]\n`;

test("2,000 measured tables of 30 columns are read, and take an import", { timeout: 120_000 }, () => {
  const { tables, problems, text } = imported(describeOutput("table"), LARGE);
  expect(problems).toEqual([]);
  expect(tables.map(({ columns }) => columns.length).slice(0, 2000)).toEqual(Array(2000).fill(30));
  expect(tables[2000]).toMatchObject({ key: "shop.orders", rows: 100 });
  expect(text.replace(/ {2}shop\.orders:\n(?: {4}.*\n)+/, "") === LARGE).toBe(true);
});

const SAMPLE = `version: 1
tables: # all

  # Größen
  s3://lake/a b/:
    rows: 1,200,000  # about
    bytes:

    primaryKey: [a, "b\\"c"]
# between
  "quoted": { rows: lots,
    bytes: 5MB }
  empty:
  s3://lake/x/:
    columns:
      k:
        hot:
        - value: 17
          share: 120%
  EMPTY: {}
  last:
    rows: 5
rules:
  skewed-jion: off
`;

/** A comment that makes the file long enough to be read table by table. */
const PADDING = `\n#${"x".repeat(100_000)}\n`;

function read(text: string) {
  const { contents, rules, problems, tableSpans } = readConfig("joinlens.yaml", text);
  if (problems.some(({ fatal }) => fatal)) return "not YAML";
  const places = [...problems.map(({ span }) => span), ...tableSpans.values()].map(({ start, end }) => [start, end]);
  return { contents, rules, places, said: problems.map(({ message }) => message) };
}

test("an edit reads only its own table again, and moves the others' problems", () => {
  const before = readConfig("joinlens.yaml", SAMPLE + PADDING).contents.tables;
  const edited = SAMPLE.replace("1,200,000", "9");
  const after = readConfig("joinlens.yaml", edited + PADDING).contents.tables;
  expect(after.map((table, at) => table === before[at])).toEqual([false, true, true, true, true]);
  expect(read(edited + PADDING)).toEqual(read(edited));
  expect(read(edited).said).toHaveLength(4);
});

test("a half-typed line of a long config is reported in its place", () => {
  const text = SAMPLE.replace("  last:", "  sal\n  last:") + PADDING;
  const [{ span, message }] = readConfig("joinlens.yaml", text).problems;
  expect([text.slice(span.start, span.end), message]).toEqual(["sal", expect.stringMatching(/lacks the colon/)]);
});

test("a damaged config is read alike whether it is long or short", { timeout: 60_000 }, () => {
  // A table that is listed twice is not parsed in a long config.
  const once = SAMPLE.replace("EMPTY", "other");
  const pieces = [..." \n:#-,[]{}\"'a1", ": ", "- ", "\n  ", " #", "&a ", "*a", ""];
  const damage = fc.record({ at: fc.noBias(fc.nat(2000)), cut: fc.nat(3), piece: fc.constantFrom(...pieces) });
  fc.assert(
    fc.property(fc.constantFrom(once, once.replaceAll("\n", "\r\n")), damage, (sample, { at, cut, piece }) => {
      const start = at % (sample.length - 5);
      const text = sample.slice(0, start) + piece + sample.slice(start + cut);
      expect(read(text + PADDING), JSON.stringify(text)).toEqual(read(text));
    }),
    { seed: 1, numRuns: Number(process.env.JOINLENS_FUZZ_RUNS ?? 300) },
  );
});
