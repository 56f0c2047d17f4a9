import { FIX_IDS } from "@joinlens/engine/fixes";
import fc from "fast-check";
import { expect, test } from "vitest";
import { jsonReport } from "../../server/src/cli/formats/json";
import { applyEdits } from "../../server/src/documents/apply-edits";
import { joinView, placeMarkdown } from "../../server/src/present";
import { coverageOfFiles } from "../../server/src/service/coverage";
import { workspace } from "../../server/src/testing/workspace";
import { applyStepFix, stepRewrites } from "../fixes/steps";
import { syntaxErrorsIn } from "../fixes/syntax-errors";
import { anyDamage, anySeed, damaged, NO_TIMEOUT, runs } from "./damage";

const damages = fc.array(anyDamage, { minLength: 1, maxLength: 4 });

/** Analyses a file and presents all of it. The workspace throws at any fault that the service would only log. */
async function analysedWhole(name: string, text: string, config: string) {
  const { service, report } = await workspace({ [name]: text, "joinlens.yaml": config });
  const found = report(name);
  const problems = [...found.problems, ...(found.config?.problems ?? [])];
  const related = found.diagnostics.flatMap(({ finding, analysis }) =>
    finding.related.map(({ origin }) => analysis.sites.get(origin)),
  );
  for (const { span } of [...found.joins, ...found.diagnostics, ...related, ...problems]) {
    if (span) expect(0 <= span.start && span.start <= span.end && span.end <= span.unit.text.length).toBe(true);
  }
  const shown = [
    ...found.joins.map((join) => placeMarkdown(joinView(join, found, service), () => "")),
    jsonReport({
      service,
      reports: [found],
      problems: [],
      otherDatabases: [],
      coverage: () => coverageOfFiles([found]),
    }),
  ].join("\n");
  const written = (text + config).replaceAll(/\d+e\d+/g, (literal) => String(Number(literal)));
  for (const slip of ["NaN", "undefined", "Infinity", "[object "]) {
    if (!written.includes(slip)) expect(shown).not.toContain(slip);
  }
  return { service, found };
}

test("damaged code causes no fault, and no fix damages sound code", NO_TIMEOUT, async () => {
  const property = fc.asyncProperty(anySeed, damages, fc.constantFrom(...FIX_IDS), async (seed, harm, id) => {
    const text = damaged(seed.text, harm);
    const { service, found } = await analysedWhole(seed.name, text, seed.config);
    const fixes = [
      ...found.diagnostics.flatMap((diagnostic) => service.fixesFor(diagnostic).offered),
      ...found.joins.slice(0, 2).map((join) => service.fixAt(join, id)),
    ];
    const results = fixes.flatMap((fix) => ("edits" in fix ? applyEdits(found.document, fix.edits) : []));
    if (results.length === 0 || (await syntaxErrorsIn(found)).length > 0) return;
    for (const result of results) {
      const { report } = await workspace({ [seed.name]: result, "joinlens.yaml": seed.config });
      expect(await syntaxErrorsIn(report(seed.name))).toEqual([]);
    }
  });
  await fc.assert(property, runs(600));
});

test("a damaged config causes no fault, and hides no join", NO_TIMEOUT, async () => {
  const property = fc.asyncProperty(anySeed, damages, async ({ name, text, config }, harm) => {
    const { found } = await analysedWhole(name, text, damaged(config, harm));
    const { report } = await workspace({ [name]: text });
    const placesOf = ({ joins }) => joins.map(({ span }) => span.start);
    // A schema can show one more: whether a subquery reads the outer query.
    expect(placesOf(found)).toEqual(expect.arrayContaining(placesOf(report(name))));
  });
  await fc.assert(property, runs(200));
});

test("a fix to a step causes no fault in damaged code, and damages no sound code", NO_TIMEOUT, async () => {
  const programs = fc.constantFrom(...stepRewrites("3.5").filter(({ modules }) => !modules));
  const property = fc.asyncProperty(programs, damages, async (program, harm) => {
    const { files, name, text } = await applyStepFix({ ...program, source: damaged(program.source, harm) }, "3.5");
    if (text === undefined || (await syntaxErrorsIn(files.report(name))).length > 0) return;
    files.write(name, text);
    expect(await syntaxErrorsIn(files.report(name)), text).toEqual([]);
  });
  await fc.assert(property, runs(300));
});
