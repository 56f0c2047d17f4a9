import { code, formatCount, formatRows, phrase } from "../../base";
import { notInOf, nullableKeys } from "../../detectors";
import { simulateFix } from "../../fixes";
import { exprText, otherSide } from "../../logical";
import { keepsUnmatched } from "../../salting";
import type { Rule } from "../rule";
import { nameOf } from "../wording";

export const nullKeysUnmatched: Rule = {
  id: "null-keys-unmatched",
  severity: "warning",
  summary: "Rows with a NULL key find no match, not even another NULL.",
  explanation: `\`NULL = NULL\` is not true. Where both sides hold NULLs in the same key, somebody most likely expects them to
meet: a lookup's row for "unknown", or a \`groupBy\`'s NULL group that is joined back. That is a warning. In a \`MERGE\`,
such rows are inserted again on every run.

Where only one side holds NULL keys it is an info, since an inner join drops those rows. The counts come from the
declared \`nulls\`, after the code's own filters.`,
  example: {
    language: "sql",
    source: `SELECT v.visit_id, b.owner
FROM web.visits v
JOIN web.budgets b ON v.campaign = b.campaign`,
    config: `tables:
  web.visits:
    rows: 900M
    bytes: 40GB
    columns: { visit_id: bigint, campaign: { type: string, distinct: 400, nulls: 30% } }
  web.budgets:
    rows: 401
    bytes: 20KB
    columns: { campaign: { type: string, distinct: 400, nulls: 1 }, owner: string }`,
    mended: { fix: "null-safe-equals" },
  },
  fixes: ["null-safe-equals"],
  checkJoin(prediction, catalog) {
    const keys = nullableKeys(prediction);
    const shared = keys.find(({ left, right }) => left >= 1 && right >= 1);
    const key = shared ?? keys[0];
    if (!key || notInOf(prediction)) return undefined;
    const side = key.left >= key.right ? "left" : "right";
    const rows = phrase`${formatRows(key[side])} of ${nameOf(prediction, side)} with a NULL ${code(exprText(key.equality[side]))}`;
    const [fate, verb] = key[side] < 1.5 ? ["is dropped", "finds"] : ["are dropped", "find"];
    const merges = prediction.written?.written?.form === "merge";
    const effect = keepsUnmatched(prediction, side) || merges ? `${verb} no match` : fate;
    // `NOT EXISTS` is how one asks for NULLs to be passed over.
    if (!shared || (!prediction.written && prediction.type === "left_anti"))
      return { severity: "info", message: phrase`${rows} ${effect}.`, weight: key[side], fixes: () => [] };
    return {
      message: phrase`${rows} ${effect}, though ${nameOf(prediction, otherSide(side))} has ${formatCount(key[otherSide(side)])} too: ${code("=")} never matches NULL, and ${code("<=>")} does.`,
      weight: key[side],
      fixes: () => [simulateFix("null-safe-equals", prediction, catalog)],
    };
  },
};
