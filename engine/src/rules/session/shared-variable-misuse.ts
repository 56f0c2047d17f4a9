import { code, phrase } from "../../base";
import type { Rule } from "../rule";

export const sharedVariableMisuse: Rule = {
  id: "shared-variable-misuse",
  severity: "warning",
  summary: "A DataFrame is made a broadcast variable, or an accumulator's value decides something.",
  explanation: `\`sparkContext.broadcast\` pickles a Python value, such as a dict for a UDF, and fails on a DataFrame. The join
hint is \`pyspark.sql.functions.broadcast\`.

An accumulator that a transformation adds to is counted again for every action, and for every task that is retried or
run speculatively. That will do for a log line, which is not reported. It will not do for an \`if\` or an \`assert\`:
count with an aggregate or with \`DataFrame.observe\`. One that only a \`foreach\` adds to is exact, and is not reported.`,
  example: {
    language: "python",
    source: `from pyspark.sql import functions as F

customers = spark.sparkContext.broadcast(spark.table("sales.customers"))
spark.table("sales.events").join(customers.value, "customer_id").write.saveAsTable("sales.enriched")`,
    mended: {
      source: `from pyspark.sql import functions as F

customers = F.broadcast(spark.table("sales.customers"))
spark.table("sales.events").join(customers, "customer_id").write.saveAsTable("sales.enriched")`,
    },
  },
  fixes: [],
  checkProgram: ({ program }) =>
    program.sharedVariables.map(({ kind, origin }) => ({
      origin,
      message:
        kind === "broadcast-of-dataframe"
          ? phrase`${code("sparkContext.broadcast")} pickles a Python value, and fails on a DataFrame. The join hint is ${code("functions.broadcast")}.`
          : phrase`An accumulator's value decides this, but it counts again for every action and every retried task. Count with an aggregate instead.`,
    })),
};
