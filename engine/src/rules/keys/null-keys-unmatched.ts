import { code, formatCount, formatRows, phrase } from "../../base";
import { notInOf, nullableKeys } from "../../detectors";
import { simulateFix } from "../../fixes";
import { exprText, otherSide, SIDES, type Side } from "../../logical";
import type { JoinPrediction } from "../../runtime";
import { keepsUnmatched, lineageOf } from "../../salting";
import type { Severity } from "../finding";
import type { Rule } from "../rule";
import { nameOf } from "../wording";

type NullableKey = ReturnType<typeof nullableKeys>[number];

/** The side groups a table that the other side reads too, so each of those rows is meant to find its group. */
const isJoinedBack = (prediction: JoinPrediction, side: Side, { equality }: NullableKey): boolean =>
  prediction[side].tables.some((table) => prediction[otherSide(side)].tables.includes(table)) &&
  lineageOf(prediction.join[side], [equality[side]]).some(({ sources }) =>
    [...sources.values()].some((source) => source.kind === "aggregate"),
  );

const merges = ({ written }: JoinPrediction): boolean => written?.written?.form === "merge";

function severityOf(prediction: JoinPrediction, key: NullableKey): Severity | undefined {
  const isShared = key.left >= 1 && key.right >= 1;
  const kept = merges(prediction) ? [] : SIDES.filter((side) => keepsUnmatched(prediction, side));
  const [only] = kept;
  if (!only) return isShared ? "warning" : "info";
  if (!isShared || prediction.type === "left_anti" || prediction.type === "existence") return undefined;
  const lookup = otherSide(only);
  if (kept.includes(lookup) || isJoinedBack(prediction, lookup, key)) return "warning";
  // With several NULL rows in the lookup, `<=>` would multiply the rows.
  return key[lookup] === 1 ? "info" : undefined;
}

export const nullKeysUnmatched: Rule = {
  id: "null-keys-unmatched",
  severity: "warning",
  summary: "Rows with a NULL key find no match, not even another NULL.",
  explanation: `\`NULL = NULL\` is not true. Where both sides hold NULLs in the same key, somebody may expect them to meet.
The counts come from the declared \`nulls\`, after the code's own filters.

| The join | NULL keys on both sides | On one side |
| --- | --- | --- |
| Inner or semi | A warning | An info, since those rows are dropped |
| \`MERGE\` | A warning: such rows are inserted again on every run | An info |
| Full | A warning | Nothing |
| Left or right | A warning where a \`groupBy\`'s NULL group is joined back to its table. An info where the lookup has one row for NULL. Otherwise nothing | Nothing |
| Anti, or \`NOT EXISTS\` | Nothing | Nothing |

An outer or anti join is written to keep the rows that find no match, and those with a NULL key are among them.`,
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
    const severity = key && !notInOf(prediction) ? severityOf(prediction, key) : undefined;
    if (!key || !severity) return undefined;
    const side = key.left >= key.right ? "left" : "right";
    const rows = phrase`${formatRows(key[side])} of ${nameOf(prediction, side)} with a NULL ${code(exprText(key.equality[side]))}`;
    const [fate, verb] = key[side] < 1.5 ? ["is dropped", "finds"] : ["are dropped", "find"];
    const effect = keepsUnmatched(prediction, side) || merges(prediction) ? `${verb} no match` : fate;
    if (!shared) return { severity, message: phrase`${rows} ${effect}.`, weight: key[side], fixes: () => [] };
    return {
      severity,
      message: phrase`${rows} ${effect}, though ${nameOf(prediction, otherSide(side))} has ${formatCount(key[otherSide(side)])} too: ${code("=")} never matches NULL, and ${code("<=>")} does.`,
      weight: key[side],
      fixes: () => [simulateFix("null-safe-equals", prediction, catalog)],
    };
  },
};
