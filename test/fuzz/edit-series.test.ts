import { printPlan } from "@joinlens/engine/logical";
import fc from "fast-check";
import { expect, test } from "vitest";
import { jsonReport } from "../../server/src/cli/formats/json";
import { coverageOfFiles } from "../../server/src/service/coverage";
import { workspace } from "../../server/src/testing/workspace";
import { script, usualJob } from "../bench/usual-job";
import { anyDamage, anySeed, damaged, NO_TIMEOUT, runs } from "./damage";

const { config } = usualJob();
const tables = config.slice(0, config.indexOf("  sales.fact_6:")) + config.slice(config.indexOf("  sales.dim_0:"));

/** A job that calls into a helper module, so that an edit of either reaches the other's report. */
const WITH_HELPER = {
  "job.py": `from reports import *\n${script([0, 1, 2], 200)}report_4(spark, "2025").count()\n`,
  "reports.py": script([3, 4, 5], 200).replace(/^def main.*/ms, ""),
  "joinlens.yaml": tables.slice(0, tables.indexOf("  sales.dim_30:")),
};

/** Each line then runs three times, under different calls. */
function inFunctions(text: string): string {
  const imports = (text.match(/^(?:import|from) [^(\n]*\n/gm) ?? []).join("");
  const body = text.replace(/^(?:import|from) [^(\n]*\n/gm, "").replace(/^(?=.)/gm, "    ");
  return `${imports}LIMIT = 5\ndef called(n):\n${body}\ndef uncalled():\n${body}\ncalled(LIMIT)\ncalled(2)\n`;
}

/** Steps that share tables of unknown schema, so that what one line names changes what the others mean. */
const SHARED_SOURCES = `from pyspark.sql import Window, functions as F
a = spark.table("a")
b = spark.table("b").withColumn("n", F.lit(1))
c = spark.table("c").drop("x").cache()
a.where("x > 0").count()
b.select("Y").show()
ab = a.join(b, a.k == b.k, "left")
both = ab.unionByName(c, allowMissingColumns=True)
ab.where("x < y").groupBy("z").count().show()
both.createOrReplaceTempView("both")
c.select("k", "z").count()
ranked = both.withColumn("r", F.rank().over(Window.partitionBy("x").orderBy("y")))
ranked.join(ranked.select("k", "w"), "k").drop(a.x).write.saveAsTable("out")
narrow = a.select("k").join(c, "k").select(*other_columns)
narrow.where(a.w > 1).join(b, "n").collect()
spark.conf.set("spark.sql.ansi.enabled", "false")
spark.sql("SELECT /*+ BROADCAST(b) */ * FROM both JOIN b USING (k) WHERE EXISTS (SELECT 1 FROM c WHERE c.z = both.w)").show()
spark.sql("SELECT x, (SELECT max(z) FROM c WHERE c.k = y) FROM both GROUP BY x, y").show()
a.intersect(c).join(a, ["x", "k"]).where("k = '1'").count()
c.unpersist()
for name in ["x", "y"]:
    c = c.join(a.select(name), name)
`;

const SOME_COLUMNS = `tables:
  a: { rows: 1B, bytes: 90GB, columns: { k: { type: bigint, hot: [{ value: 1, share: 40% }] }, x: int } }
  b: { rows: 400K, bytes: 40MB, columns: { k: bigint, y: int } }
  c: { rows: 2M, bytes: 100MB }
`;

const anyProject = fc.oneof(
  fc.constant(WITH_HELPER),
  fc
    .constantFrom(SOME_COLUMNS, "version: 1\n")
    .map((config) => ({ "job.py": SHARED_SOURCES, "joinlens.yaml": config })),
  fc.constant({ "job.py": script([0, 1, 2], 200), "joinlens.yaml": WITH_HELPER["joinlens.yaml"] }),
  anySeed
    .filter(({ name }) => name.endsWith(".py"))
    .map(({ name, text, config }) => ({ [name]: inFunctions(text), "joinlens.yaml": config })),
  anySeed.map(({ name, text, config }) => ({ [name]: text, "joinlens.yaml": config })),
);

/** Everything that the reports say, with their plans and the edits of their fixes. */
function everything({ service, pathOf }, names: string[]) {
  const reports = service.reportAll(names.filter((name) => name !== "joinlens.yaml").map(pathOf));
  const problems = reports.flatMap((report) => report.problems);
  const edits = reports
    .flatMap((report) => report.diagnostics.flatMap((diagnostic) => service.fixesFor(diagnostic).offered))
    .map((fix) => fix.edits.map(({ start, end, text }) => ({ start, end, text })));
  const plans = reports.flatMap(({ analysis }) => analysis?.simulations.map(({ root }) => printPlan(root.plan)));
  const coverage = () => coverageOfFiles(reports);
  return { plans, report: JSON.parse(jsonReport({ service, reports, problems, otherDatabases: [], coverage })), edits };
}

test("the analysis after any series of edits equals a fresh one", NO_TIMEOUT, async () => {
  const step = fc.record({ file: fc.nat(), harm: fc.option(anyDamage, { freq: 4 }) });
  const property = fc.asyncProperty(anyProject, fc.array(step, { minLength: 2 }), async (original, steps) => {
    const files = { ...original };
    const names = Object.keys(files);
    const edited = await workspace(files);
    everything(edited, names);
    for (const { file, harm } of steps) {
      // Most edits are of the code.
      const name = names[file % 5 === 0 ? names.length - 1 : file % (names.length - 1)];
      files[name] = harm ? damaged(files[name], [harm]) : original[name];
      edited.write(name, files[name]);
      expect(everything(edited, names)).toEqual(everything(await workspace(files, { expectsEdits: false }), names));
    }
  });
  await fc.assert(property, runs(25));
});
