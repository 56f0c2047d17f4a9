import { workspace } from "../../../server/src/testing/workspace";
import type { Case } from "./cases";
import { jobSections, ourPlans, sections } from "./mismatch";
import { type JudgedJoin, joinLines } from "./verdict";

const judgedSide = ({ tables, plannerBytes }): JudgedJoin["left"] => ({
  tables: tables.map((table: string) => table.split(".").at(-1)).sort(),
  bytes: plannerBytes.likely?.toString() ?? null,
});

/** The joins that the job's action runs, as JoinLens predicts them from its text and its `joinlens.yaml` alone. */
async function predict({ language, source, tables, conf }: Case, version: string) {
  const file = language === "sql" ? "query.sql" : "job.py";
  const files = await workspace({ "joinlens.yaml": { spark: { version, conf }, tables }, [file]: source });
  const simulations = files.report(file).analysis.simulations.filter(({ root }) => root.action !== "none");
  const joins: JudgedJoin[] = files
    .predictions(file)
    .filter(({ status, root }) => status === "planned" && root.action !== "none")
    .map(({ type, planned, left, right }) => ({
      type,
      strategy: planned.choice?.strategy ?? null,
      buildSide: planned.choice?.buildSide ?? null,
      left: judgedSide(left),
      right: judgedSide(right),
    }));
  return { joins, simulations };
}

export const predictedJoins = async (job: Case, version: string): Promise<JudgedJoin[]> =>
  (await predict(job, version)).joins;

/** What Spark made of a job. A recording keeps only the joins. */
export interface SparkAnswer {
  readonly joins: readonly JudgedJoin[];
  readonly optimized?: string;
  readonly physical?: string;
}

/** The job, and Spark's plans beside ours. */
export async function comparison(job: Case, version: string, spark: SparkAnswer): Promise<string> {
  const { joins, simulations } = await predict(job, version);
  return sections(`${job.name}, on Spark ${version}`, {
    ...jobSections(job),
    "Spark's joins": joinLines(spark.joins).join("\n"),
    "Our joins": joinLines(joins).join("\n"),
    "Spark's optimized plan": spark.optimized,
    "Our optimized plan": ourPlans(simulations, "optimized"),
    "Spark's physical plan": spark.physical,
    "Our physical plan": ourPlans(simulations, "physical"),
    "For Spark's whole plans": spark.optimized
      ? undefined
      : `JOINLENS_SPARK=${version} JOINLENS_SHOW=${JSON.stringify(job.name)} npm run test:spark -- judge/planner`,
  });
}
