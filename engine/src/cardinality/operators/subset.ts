import { lineOf, phrase } from "../../base";
import type { Limit, Sample } from "../../logical";
import { type Dataset, thinned, unknownData, untoldStep } from "../dataset";
import { type KnownEstimate, mapped, ranged } from "../estimate";

/** Some of the rows, picked without regard to their values. */
function subset(input: Dataset, rows: KnownEstimate): Dataset {
  const share = input.rows.known && input.rows.likely > 0 ? rows.likely / input.rows.likely : 1;
  return { ...input, rows, uniqueKeys: thinned(input.uniqueKeys, share) };
}

export function limitedData(input: Dataset, plan: Limit): Dataset {
  const { count = Infinity, offset } = plan;
  if (count === "unknown") return unknownData(untoldStep(plan, "limit"), input.uniqueKeys);
  if (input.rows.known)
    return subset(
      input,
      mapped(input.rows, (rows) => Math.min(count, Math.max(0, rows - offset))),
    );
  if (count === Infinity) return input;
  return subset(input, ranged(0, count, count, [phrase`the limit on ${lineOf(plan.origin)} is reached`]));
}

export function sampledData(input: Dataset, plan: Sample): Dataset {
  const { fraction } = plan;
  if (!input.rows.known) return input;
  if (fraction === undefined) return unknownData(untoldStep(plan, "sample"), input.uniqueKeys);
  return subset(
    input,
    mapped(input.rows, (rows) => rows * fraction),
  );
}
