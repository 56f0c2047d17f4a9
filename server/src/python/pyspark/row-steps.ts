import { build, type Frame } from "@joinlens/engine/analyzer";
import type { Repartition, SetOperation } from "@joinlens/engine/logical";
import { spread } from "../values/collections";
import type { Invocation } from "../values/invocation";
import { textOf } from "../values/text";
import { given, NONE, numberOf, truthOf, type Value } from "../values/value";
import { frameArgument } from "./as-frame";
import { sessionOf } from "./driver";
import { sqlColumn } from "./sql";
import { type Step, steps } from "./step";
import { isColumn, termOf, termsOf } from "./terms";
import { schemaOf } from "./types";
import { runOnWorkers } from "./udfs";

export const filter: Step = (frame, call, condition = NONE) =>
  build.filter(frame, sqlColumn(condition, call).term(), call.origin);

const repartition =
  (how: Repartition["how"]): Step =>
  (frame, call, first) => {
    const isCount = first?.kind === "constant" || (first?.kind === "unknown" && !isColumn(first));
    const by = termsOf(call.rest(isCount ? 1 : 0));
    const count = isCount ? (numberOf(first) ?? "unknown") : undefined;
    return build.repartition(frame, by.length === 0 && how === "hash" ? "round-robin" : how, count, by, call.origin);
  };

const naming: Step = (frame, call, name = NONE) => build.mention(frame, [termOf(name, "names")], call.origin);

const otherFrame = (other: Value | undefined, call: Invocation): Frame => frameArgument(other, "other", call).frame;

const setOperation =
  (operation: SetOperation["operation"], all: boolean): Step =>
  (frame, call, other) =>
    build.setOperation(frame, otherFrame(other, call), operation, all, call.origin);

/** A step that runs a Python function over the rows. */
export const mappedOnWorkers: Step = (frame, call, body, schema) => {
  runOnWorkers(body, call);
  const options = { label: call.signature.api, inputs: [frame], schema: schemaOf(schema), keepsPlannerBytes: true };
  return build.opaque(sessionOf(call), options, call.origin);
};

/** The steps that choose, order, move or combine rows. */
export const ROW_STEPS = steps({
  "filter where(condition)": filter,
  "alias(alias)": (frame, call, name = NONE) => build.alias(frame, textOf(name).text, call.origin),
  "distinct()": (frame, call) => build.distinct(frame, undefined, call.origin),
  "dropDuplicates drop_duplicates dropDuplicatesWithinWatermark(subset)": (frame, call, subset) => {
    const keys = given(subset) && termsOf(spread([subset as Value, ...call.args.slice(1)], call.open === "*"));
    return build.distinct(frame, keys, call.origin);
  },
  "limit(num)": (frame, call, rows) => build.limit(frame, numberOf(rows) ?? "unknown", 0, call.origin),
  "offset(num)": (frame, call, rows) => build.limit(frame, undefined, numberOf(rows) ?? 0, call.origin),
  "sort orderBy()": (frame, call) => build.sort(frame, termsOf(call.rest()), true, call.origin),
  "sortWithinPartitions()": (frame, call) => build.sort(frame, termsOf(call.rest()), false, call.origin),
  "repartition(numPartitions)": repartition("hash"),
  "repartitionByRange(numPartitions)": repartition("range"),
  "coalesce(numPartitions)": repartition("coalesce"),
  "sample()": (frame, { args, keywords, origin }) => {
    const isFraction = (arg: Value): boolean => arg.kind !== "constant" || typeof arg.value === "number";
    return build.sample(frame, numberOf(keywords.get("fraction") ?? args.find(isFraction)), origin);
  },
  "sampleBy(col)": (frame, call, by = NONE) =>
    build.sample(build.mention(frame, [termOf(by, "names")], call.origin), undefined, call.origin),
  "checkpoint localCheckpoint(eager)": (frame, call, eager) =>
    build.checkpoint(frame, call.origin, !eager || (eager.kind === "constant" && eager.value === true)),
  "cache persist()": (frame, call) => {
    build.cache(frame, call.origin);
    return frame;
  },
  "unpersist()": (frame) => {
    build.uncache(frame);
    return frame;
  },
  "withWatermark(eventTime)": naming,
  "withMetadata(columnName)": naming,
  "observe(observation)": (frame, call) => build.mention(frame, termsOf(call.rest(1)), call.origin),
  "union unionAll(other)": (frame, call, other) => build.union([frame, otherFrame(other, call)], {}, call.origin),
  "unionByName(other, allowMissingColumns)": (frame, call, other, allowMissing) => {
    const options = { byName: true, allowMissingColumns: allowMissing && truthOf(allowMissing) !== false };
    return build.union([frame, otherFrame(other, call)], options, call.origin);
  },
  "intersect(other)": setOperation("intersect", false),
  "intersectAll(other)": setOperation("intersect", true),
  "subtract(other)": setOperation("except", false),
  "exceptAll(other)": setOperation("except", true),
  "mapInPandas mapInArrow(func, schema)": mappedOnWorkers,
  "describe summary unpivot melt crosstab freqItems transpose()": (frame, call) =>
    build.opaque(sessionOf(call), { label: call.signature.api, inputs: [frame] }, call.origin),
});
