import { code, formatRows, phrase } from "../../base";
import { hasNoNulls } from "../../detectors";
import { notInOf, simulateFix } from "../../fixes";
import { outputOf } from "../../logical";
import type { Rule } from "../rule";
import { nullsIn, total } from "./null-count";

export const notInNulls: Rule = {
  id: "not-in-nulls",
  severity: "warning",
  summary: "One NULL in a `NOT IN` subquery empties the result.",
  explanation: `\`x NOT IN (1, NULL)\` is never true, since \`x\` might be that NULL. Fires when the subquery's column is
declared to hold NULLs and no filter removes them. Where nothing says whether it does, it is an info.

\`NOT EXISTS\` passes over those NULLs. It also keeps the outer rows whose own key is NULL, which \`NOT IN\` drops. And it
is an ordinary anti join, where Spark broadcasts a \`NOT IN\` subquery at any size.`,
  example: {
    language: "sql",
    source: `SELECT c.click_id
FROM web.clicks c
WHERE c.page_id NOT IN (SELECT b.page_id FROM web.blocked b)`,
    config: `tables:
  web.blocked:
    rows: 5000
    bytes: 60KB
    columns: { page_id: { type: bigint, distinct: 4990, nulls: 3 }, reason: string }`,
    mended: { fix: "not-exists" },
  },
  fixes: ["not-exists"],
  checkJoin(prediction, { catalog }) {
    const subquery = notInOf(prediction);
    if (!subquery) return undefined;
    const { plan, correlated } = subquery;
    const nulls = total(outputOf(plan).map((column) => nullsIn(plan, column, catalog)));
    if (nulls === 0 || hasNoNulls(prediction, "right")) return undefined;
    const isWhole = outputOf(plan).length === 1 && correlated.length === 0;
    const effect = phrase`${code("NOT IN")} ${isWhole ? "is never true and the result is empty" : "is not true for rows that match nothing"}`;
    const fixes = () => [simulateFix("not-exists", prediction, catalog)];
    return nulls
      ? {
          message: phrase`${formatRows(nulls)} of the subquery ${nulls === 1 ? "is" : "are"} NULL, so ${effect}.`,
          weight: nulls,
          fixes,
        }
      : { message: phrase`If the subquery gives one NULL, ${effect}.`, severity: "info", fixes };
  },
};
