import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { parseAnyYaml } from "./parse-yaml";
import { parseSimpleYaml } from "./simple-yaml";

const BLOCKS = `# Größen
tables:   # all
  s3://lake/a b/:
    rows: 1,200,000  # about

    primaryKey: [a, "b c", 'd']
    columns:
      größe: decimal(12,2)
      k:
        min: -5
        hot:
        - value: 17
          share: 20 %
        - { value: "x: #", rows: 5k }
      e: { hot: [] }
variables:
  catalog:   # 24 joins
  day:
keepsRows:
exclude:
  - legacy/**`;

const SAMPLES = [
  BLOCKS,
  BLOCKS.replaceAll("\n", "\r\n"),
  JSON.stringify(parse(BLOCKS), null, 1),
  readFileSync(new URL("../../../examples/joinlens.yaml", import.meta.url), "utf8"),
];

test.each(SAMPLES)("an ordinary config is read without the library, and just as by it (%#)", (text) => {
  expect(parseSimpleYaml(text)).toEqual(parseAnyYaml(text));
});

test("whatever it reads of a damaged config, the library reads alike", () => {
  const pieces = [
    ..." \n\r\t:#-,[]{}\"'&*!|>?%@`\\~a1\u00A0\u2028\u0085\uFEFF",
    ": ",
    "- ",
    "\n  ",
    " #",
    "<<",
    "---\n",
    "",
  ];
  const damage = fc.record({ at: fc.noBias(fc.nat(2000)), cut: fc.nat(3), piece: fc.constantFrom(...pieces) });
  let read = 0;
  fc.assert(
    fc.property(
      fc.constantFrom(...SAMPLES.slice(0, 3)),
      fc.array(damage, { minLength: 1, maxLength: 3 }),
      (sample, damages) => {
        const text = damages.reduce((sofar, { at, cut, piece }) => {
          const start = at % sofar.length;
          return sofar.slice(0, start) + piece + sofar.slice(start + cut);
        }, sample);
        const simple = parseSimpleYaml(text);
        if (simple && ++read) expect(simple, JSON.stringify(text)).toEqual(parseAnyYaml(text));
      },
    ),
    { seed: 1, numRuns: Number(process.env.JOINLENS_FUZZ_RUNS ?? 2000) },
  );
  expect(read).toBeGreaterThan(200);
});
