import { expect, test } from "vitest";
import { workspace } from "../../server/src/testing/workspace";

export async function job(source: string, config: object | undefined = undefined, language = "python") {
  const file = language === "sql" ? "query.sql" : "job.py";
  const files = await workspace({ [file]: source, ...(config && { "joinlens.yaml": config }) });
  return { ...files, file, found: files.diagnostics(file) };
}

export const isGrave = ({ severity }) => severity === "warning" || severity === "error";

export const warningsOf = async (...args: Parameters<typeof job>) => (await job(...args)).found.filter(isGrave);

interface Expected {
  /** The only warning or error, or an info that must be there. Without it the job must get no warning. */
  rule?: string;
  severity?: string;
  says?: RegExp;
  /** Exactly these, best first. */
  fixes?: string[];
  /** Rules that must not fire at any severity. */
  never?: string[];
  /** A lesser trouble that the finding hid, and that some of its fixes leave. */
  hides?: string;
}

export type Case = [name: string, source: string, config: object | undefined, expected?: Expected];

const PRELUDE = `from pyspark.sql import functions as F, Window
events = spark.table("events")
dim = spark.table("dim")
`;

const summary = ({ planned, adaptive, tasksAfter }) =>
  [
    planned.choice?.strategy,
    planned.choice?.buildSide,
    adaptive?.strategy,
    tasksAfter?.largest.rows.likely?.toPrecision(2),
  ].join(" ");

export const shown = (found) =>
  found.map(({ rule, severity, message, fixes }) => `${rule} ${severity} [${fixes}] ${message}`).join("\n");

/** Each offered fix must clear its finding, raise no new warning, and give the prediction that it promised. */
async function checkFixes(
  source: string,
  config: object | undefined,
  language: string,
  { rule, fixes, line },
  hides?: string,
) {
  for (const id of fixes) {
    const { fix, file, write, diagnostics, predictions } = await job(source, config, language);
    const { text, simulated } = fix(file, id, { line });
    write(file, text);
    const left = diagnostics(file).filter((one) => (isGrave(one) && one.rule !== hides) || one.rule === rule);
    expect(shown(left), `${id} leaves ${shown(left)}\n${text}`).toBe("");
    const got = predictions(file).map(summary);
    if (simulated.after)
      expect(got, `${id} promised ${summary(simulated.after)}, and gives ${got}\n${text}`).toContain(
        summary(simulated.after),
      );
  }
}

/** A source that starts with a SQL keyword is SQL. Any other is Python over `events` and `dim`, and writes `result`. */
export function testCases(cases: Case[]) {
  test.each(cases.map(([name, body, config, expected = {}]) => ({ name, body, config, expected })))(
    "$name",
    async ({ body, config, expected }) => {
      const language = /^(SELECT|WITH|SET|MERGE)\b/.test(body) ? "sql" : "python";
      const write = /^result =/m.test(body) ? 'result.write.parquet("out")\n' : "";
      const source = language === "sql" ? body : `${PRELUDE}${body}\n${write}`;
      const { rule, severity, says, fixes, never = [] } = expected;
      const found = (await job(source, config, language)).found.filter(
        (one) => isGrave(one) || one.rule === rule || never.includes(one.rule),
      );
      const wanted = {
        rule,
        severity: severity ?? "warning",
        message: expect.stringMatching(says ?? /./),
        ...(fixes && { fixes }),
      };
      expect(found, shown(found)).toMatchObject(rule ? [wanted] : []);
      if (rule) await checkFixes(source, config, language, found[0], expected.hides);
    },
  );
}

export const SKEW_JOIN_OFF = { "spark.sql.adaptive.skewJoin.enabled": false };
export const AQE_OFF = { "spark.sql.adaptive.enabled": false };
export const CLUSTER = { "spark.driver.memory": "8g", "spark.executor.memory": "16g", "spark.executor.cores": 4 };

const DIMS = { tiny: [8000, "1MB"], small: [300_000, "40MB"], medium: [20e6, "3GB"], large: [200e6, "30GB"] };

/** A billion events, and a dimension of some size that is unique on `k`. */
export function tables(
  size: keyof typeof DIMS,
  { key = {}, dimKey = {}, conf = {}, events = {}, dim = {}, version = "4.1" } = {},
) {
  const [rows, bytes] = DIMS[size];
  return {
    spark: { version, conf: { ...CLUSTER, "spark.sql.shuffle.partitions": 2000, ...conf } },
    tables: {
      events: {
        rows: 1e9,
        bytes: "60GB",
        primaryKey: ["id"],
        columns: {
          id: "bigint",
          k: { type: "bigint", distinct: rows, nulls: 0, hot: [], ...key },
          day: { type: "date", distinct: 1000 },
          payload: { type: "string", avgLength: 60 },
        },
        ...events,
      },
      dim: {
        rows,
        bytes,
        primaryKey: ["k"],
        columns: {
          k: { type: "bigint", distinct: rows, nulls: 0, ...dimKey },
          tier: { type: "int", distinct: 1000 },
          name: { type: "string", avgLength: 160 },
        },
        ...dim,
      },
    },
  };
}

export const hot = (share: string, value: unknown = 17) => ({ hot: [{ value, share }] });
