import { code, formatRows, type Origin, type Phrase, phrase } from "../../base";
import { columnAt, declaredNulls } from "../../detectors";
import { typeName } from "../../fixes";
import { type SplitFault, splitFault } from "../../salting";
import { salesJob } from "../example-tables";
import type { Rule } from "../rule";
import { rowsWith } from "./salt-report";

function faultText({ kind, key, of, joins }: SplitFault, nulls: number | undefined): Phrase {
  const column = code(of.column.name);
  const rows = phrase`${nulls && nulls > 1 ? formatRows(nulls) : "Rows"} with a NULL ${column}`;
  if (kind === "unmatched")
    return phrase`${rows} are put back, but the inner join loses the other rows that find no match. Make it a left join.`;
  if (key === null) {
    const type = typeName(joins.find((join) => join.type !== "inner")?.type ?? "null-safe");
    return kind === "loses"
      ? phrase`${rows} are in no part of the split, though a ${type} join keeps them: NULL is neither equal nor unequal to the hot key.`
      : phrase`${rows} are in more than one part of the split, and come out more than once.`;
  }
  return kind === "loses"
    ? phrase`The split loses rows: no part joins both sides for ${rowsWith(key)}.`
    : phrase`The split repeats rows: more than one part takes those for ${rowsWith(key)}.`;
}

export const brokenSplit: Rule = {
  id: "broken-split",
  severity: "warning",
  summary: "A hand-written split by hot or NULL key loses rows, or repeats them.",
  explanation: `A split joins the hot keys and the rest apart, and unions the results. Each row must be in exactly one part.
JoinLens tries the parts' filters on each key that they name, on any other key, and on NULL. It fires when:

- NULL keys are in no part of an outer, anti or \`<=>\` join, since \`k != 17\` and \`NOT k IN (…)\` are both NULL for them;
- a key is in no part or in two, or the two sides of a part are filtered for different keys;
- only the optional side of an outer join is split, so that the kept side comes out once for each part;
- NULL keys are put back after an inner join, which gives the rows of neither an inner nor a left join.

A key that is declared with \`nulls: 0\` is not reported for NULLs. Parts that only pick some keys out, with no part for
the rest, are not a split.`,
  example: {
    language: "python",
    source: salesJob(`is_hot = F.col("customer_id") == 17
hot = events.filter(is_hot).join(F.broadcast(customers.filter(is_hot)), "customer_id", "left")
rest = events.filter(~is_hot).join(customers, "customer_id", "left")
result = hot.unionByName(rest)`),
    mended: {
      source: salesJob(`is_hot = F.coalesce(F.col("customer_id") == 17, F.lit(False))
hot = events.filter(is_hot).join(F.broadcast(customers.filter(is_hot)), "customer_id", "left")
rest = events.filter(~is_hot).join(customers, "customer_id", "left")
result = hot.unionByName(rest)`),
    },
  },
  fixes: [],
  checkJoinInProgram({ root, written }, catalog) {
    const fault = written && !written.written?.typeUnknown ? splitFault(root.plan, written) : undefined;
    const nulls = fault?.key === null ? declaredNulls(columnAt(fault.of.source, fault.of.column, catalog)) : undefined;
    if (!fault || nulls === 0) return undefined;
    const related = (origin: Origin, message: Phrase) => ({ origin, message });
    return ({ bySource }) => {
      const [first, ...others] = fault.joins.map(({ origin }) => origin).sort(bySource);
      return {
        origin: first,
        message: faultText(fault, nulls),
        related: [
          ...others.map((origin) => related(origin, phrase`Another part`)),
          ...(fault.union ? [related(fault.union.origin, phrase`The parts are put together here`)] : []),
        ],
        weight: nulls,
      };
    };
  },
};
