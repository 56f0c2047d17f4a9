import { formatBytes, lineOf, MB, type Origin, phrase } from "../../base";
import { broadcastExcess, driverMemory, EASY_SHARE_OF_DRIVER, likely, surelyMissedBroadcast } from "../../detectors";
import { type SimulatedFix, settingsTitle, THRESHOLD } from "../../fixes";
import { otherSide } from "../../logical";
import type { JoinPrediction } from "../../runtime";
import { salesConfig, salesJob } from "../example-tables";
import type { Report, Rule, RuleContext } from "../rule";
import { nameOf } from "../wording";

const THRESHOLDS = [THRESHOLD, "spark.sql.adaptive.autoBroadcastJoinThreshold"] as const;
type ThresholdKey = (typeof THRESHOLDS)[number];

const DEFAULT_THRESHOLD = 10 * MB;
/** Files grow several times in memory, so a sound threshold is well under the most that a driver can take. */
const ADVISED_SHARE_OF_DRIVER = 32;

function switchedOff(prediction: JoinPrediction): Report | undefined {
  const { settings, planned } = prediction;
  const { value, origin, uncertain } = settings.describe(THRESHOLD);
  const side = value < 0 && !uncertain && planned.cause !== "hint" ? surelyMissedBroadcast(prediction) : undefined;
  if (!side) return undefined;
  const estimate = prediction[side].plannerBytes.likely ?? prediction[side].plannerBytes.high;
  const measured = settings.get("spark.sql.adaptive.enabled") ? likely(prediction[side].rowBytes) : undefined;
  if (![estimate, measured].some((bytes) => bytes !== undefined && bytes <= DEFAULT_THRESHOLD)) return undefined;
  const shuffled = likely(prediction[otherSide(side)].rowBytes) ?? 0;
  const where = origin === undefined ? [] : phrase` on ${lineOf(prediction.origin)}`;
  return {
    origin,
    message: phrase`${formatBytes(shuffled)} of ${nameOf(prediction, otherSide(side))} is shuffled${where} to meet ${nameOf(prediction, side)}, because a broadcast threshold of ${String(value)} turns automatic broadcasts off, AQE's too.`,
    related: origin === undefined ? [] : [{ origin: prediction.origin, message: phrase`The join that it costs` }],
    weight: shuffled,
  };
}

function lowered(key: ThresholdKey, driver: number, at: Origin, setAt: Origin | undefined): SimulatedFix {
  const settings = [{ key, value: `${Math.max(1, Math.floor(driver / ADVISED_SHARE_OF_DRIVER / MB))}m`, setAt }];
  const outcome = phrase`larger sides are shuffled`;
  return {
    fix: { id: "set-conf", at, settings },
    title: settingsTitle(settings),
    outcome,
    keeps: "rows",
    after: undefined,
  };
}

/** Each line that sets the threshold, and the config's own value at the first join that runs under it. */
function tooHigh(key: ThresholdKey, { program, catalog, joins }: RuleContext): Report[] {
  const startup = program.settings.filter(({ phase }) => phase === "startup");
  const fromConfig = joins.find(({ settings }) => settings.describe(key).source === "config");
  const places = [
    ...program.settings
      .filter((written) => written.key === key)
      .map((written) => ({ at: written.origin, settings: catalog.settings([...startup, written]) })),
    ...(fromConfig ? [{ at: fromConfig.origin, settings: fromConfig.settings }] : []),
  ];
  return places.flatMap(({ at, settings }) => {
    const { value, origin, uncertain } = settings.describe(key);
    const driver = driverMemory(settings);
    if (!driver || uncertain || value === undefined || value <= driver / EASY_SHARE_OF_DRIVER) return [];
    const isItsDoing = (join: JoinPrediction): boolean =>
      (key !== THRESHOLD || join.planned.cause === "size") && join.settings.describe(key).origin === origin;
    if (joins.some((join) => isItsDoing(join) && broadcastExcess(join))) return [];
    const [what, growth] =
      key === THRESHOLD
        ? ["compressed files", "Files grow several times in memory"]
        : ["rows", "Their hash table is larger still"];
    return {
      origin: at,
      message: phrase`${formatBytes(value)} of ${what} may be broadcast unasked, which is over an eighth of the driver's ${formatBytes(driver)}. ${growth}.`,
      weight: Number(value),
      fixes: () => [lowered(key, driver, at, origin)],
    };
  });
}

export const broadcastThreshold: Rule = {
  id: "broadcast-threshold",
  severity: "warning",
  summary: "Automatic broadcasts are switched off at a cost, or allowed too large for the driver.",
  explanation: `Fires when \`spark.sql.autoBroadcastJoinThreshold\` is -1 and a side of 1 GB or more is shuffled to meet one
that Spark would otherwise broadcast. -1 also stops AQE from switching to a broadcast. Where it costs no join, it is not
reported.

It also fires when that threshold, or AQE's own, is over an eighth of the declared driver memory. Spark compares the first
with compressed file sizes, so what it lets through can be several times larger in memory.

The finding is on the line that sets the threshold. Where \`joinlens.yaml\` sets it, it is on the join.`,
  example: {
    language: "python",
    source: salesJob(`spark.conf.set("spark.sql.autoBroadcastJoinThreshold", -1)
result = events.join(customers, "customer_id")`),
    config: salesConfig({ customers: ["8000", "1MB"] }),
    mended: { fix: "set-conf" },
  },
  fixes: ["set-conf", "broadcast"],
  checkJoin: switchedOff,
  checkProgram: (context) => THRESHOLDS.flatMap((key) => tooHigh(key, context)),
};
