import { formatRows, formatTimes, type Phrase, phrase } from "../../base";
import type { Catalog } from "../../catalog";
import { keyLoad, least, type Straggler, saltOf, sureStraggler } from "../../detectors";
import { helpfulFix, simulateFix } from "../../fixes";
import { otherSide } from "../../logical";
import type { JoinPrediction } from "../../runtime";
import type { Salt } from "../../salting";
import { NO_SKEW_SPLIT, salesConfig, salesJob } from "../example-tables";
import type { Rule } from "../rule";
import { stragglerText } from "../skew/straggler-report";
import { nameOf } from "../wording";
import { saltSteps, unlessShared } from "./salt-report";

/** A hot key that a salt for other keys passes over is plain skew. A salted one comes as several keys of like size. */
function isSalted(prediction: JoinPrediction, { task, side }: Straggler, salt: Salt): boolean {
  const [key] = task.hotKeys;
  if (!key || side !== salt.spread) return false;
  const alike = prediction[side].hotKeys.filter(({ rows }) => Math.abs(rows - key.rows) < 1);
  return (key.variants ?? 1) > 1 || (salt.combined && alike.length > 1);
}

function tooFew(prediction: JoinPrediction, salt: Salt): Phrase | undefined {
  const slow = sureStraggler(prediction);
  if (!slow || !isSalted(prediction, slow, salt)) return undefined;
  return phrase`${stragglerText(slow, prediction.observed)}: ${salt.factor ?? "the"} salts are too few for the hot key of ${nameOf(prediction, salt.spread)}.`;
}

function tooMany(prediction: JoinPrediction, salt: Salt, catalog: Catalog): Phrase | undefined {
  const { factor, spread } = salt;
  const load = factor && factor >= 8 ? keyLoad(prediction, salt, catalog) : undefined;
  if (
    !load ||
    !factor ||
    (least(prediction[otherSide(spread)].rows) ?? 0) <= load.spreadRows ||
    load.straggles(Math.floor(factor / 4))
  )
    return undefined;
  return phrase`${formatRows(load.copiedRows)} are made by copying ${nameOf(prediction, otherSide(spread))} ${factor} times, ${formatTimes(load.copiedRows / load.spreadRows)} the rows of ${nameOf(prediction, spread)}. A quarter of the salts would do.`;
}

export const saltFactor: Rule = {
  id: "salt-factor",
  severity: "warning",
  summary: "A salt has too few values to end the straggler, or far more than it needs.",
  explanation: `Too few: a salted key still makes a straggler after AQE. Salts are placed by Spark's own hash, so two of them
can share a partition. Since a salt moves the median, the task must also have 5 times the mean of the other partitions.

Too many: the copies outnumber the rows of the side that is spread, and a quarter of the salts would leave no straggler.
Salting only the hot keys avoids the copies altogether.`,
  example: {
    language: "python",
    source: salesJob(`salted = events.withColumn("salt", F.pmod(F.xxhash64("event_id"), F.lit(2)).cast("int"))
copies = customers.withColumn("salt", F.explode(F.sequence(F.lit(0), F.lit(1))))
result = salted.join(copies, ["customer_id", "salt"]).drop("salt")`),
    config: salesConfig({ key: "hot: [{ value: 17, share: 3% }]", customers: ["20M", "3GB"], conf: NO_SKEW_SPLIT }),
    mended: { fix: "repair-salt" },
  },
  fixes: ["repair-salt"],
  checkJoin(prediction, catalog) {
    const salt = saltOf(prediction);
    const few = salt && tooFew(prediction, salt);
    const message = salt && (few ?? tooMany(prediction, salt, catalog));
    if (!salt || !message) return undefined;
    const repair = few ? helpfulFix : simulateFix;
    return {
      message,
      related: saltSteps(salt),
      fixes: (context) => [unlessShared(repair("repair-salt", prediction, catalog), context)],
    };
  },
};
