import { formatRows, phrase } from "../../base";
import { broadcastSide, finalChoice, keyLoad, saltOf } from "../../detectors";
import { simulateFix } from "../../fixes";
import { otherSide } from "../../logical";
import { salesJob } from "../example-tables";
import type { Rule } from "../rule";
import { nameOf } from "../wording";
import { saltSteps, unlessShared } from "./salt-report";

export const needlessSalt: Rule = {
  id: "needless-salt",
  severity: "warning",
  summary: "A salt copies a side for nothing.",
  explanation: `Fires when a salted join is a broadcast, by a hint, by size or by AQE. A broadcast has no shuffle to skew, so
the salt only makes it larger. With a hint, this needs no statistics.

It also fires when the key's declared \`hot\` values would make no straggler without the salt. \`hot: []\` counts as
declared. A key that says nothing of hot values is given the benefit of the doubt, and so is one that was hot in a run.`,
  example: {
    language: "python",
    source: salesJob(`salted = events.withColumn("salt", (F.rand() * 8).cast("int"))
copies = customers.withColumn("salt", F.explode(F.sequence(F.lit(0), F.lit(7))))
result = salted.join(F.broadcast(copies), ["customer_id", "salt"]).drop("salt")`),
    mended: { fix: "remove-salt" },
  },
  fixes: ["remove-salt"],
  checkJoin(prediction, catalog) {
    const salt = saltOf(prediction);
    const copied = salt && otherSide(salt.spread);
    if (!salt || !copied || salt[copied].varies !== "copies") return undefined;
    const isBroadcast = broadcastSide(finalChoice(prediction)) !== undefined;
    const load = isBroadcast ? undefined : keyLoad(prediction, salt, catalog);
    if (!isBroadcast && (!load || load.straggles(1))) return undefined;
    const why = load
      ? phrase`the busiest key has ${formatRows(load.hotRows)}, which makes no straggler`
      : phrase`the join is a broadcast, which has no shuffle to skew`;
    return {
      message: phrase`${salt.factor ? `${salt.factor} copies` : "Copies"} of ${nameOf(prediction, copied)} are made for nothing: ${why}.`,
      related: saltSteps(salt),
      weight: salt.factor,
      fixes: (context) => [unlessShared(simulateFix("remove-salt", prediction, catalog), context)],
    };
  },
};
