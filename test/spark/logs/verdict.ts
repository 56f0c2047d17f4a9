import { type Check, verdictOf } from "../run-judge/figures";
import type { ShownJoin, ShownRun, ShownStage } from "./command-line";
import type { Recording, TrueJoin, TrueStage } from "./recording";

const JOIN_FIGURES = "joins with Spark's figures";
const STAGE_FIGURES = "stages with Spark's figures";
const RIGHT_LINE = "joins on their line";
const NO_WRONG_LINE = "joins on no wrong line";

type Measure = typeof JOIN_FIGURES | typeof STAGE_FIGURES | typeof RIGHT_LINE | typeof NO_WRONG_LINE;
type Finding = Omit<Check<Measure>, "show">;

const placeOf = ({ path, line }: ShownJoin) => path && `${path}:${line}`;
const truePlaceOf = ({ at }: TrueJoin) => at && `${at.file}:${at.line}`;

const isSameKind = (spark: TrueJoin, ours: ShownJoin) => spark.type === ours.type && spark.strategy === ours.strategy;

const hasSameFigures = (spark: TrueJoin, ours: ShownJoin) =>
  isSameKind(spark, ours) &&
  spark.skewSplit === ours.skewSplit &&
  spark.outputRows === ours.outputRows &&
  spark.leftRows === ours.left.rows &&
  spark.rightRows === ours.right.rows;

/** A join has no id in the output, so it is known by its figures. Only among equal figures does its line decide. */
function pairJoins(joins: readonly TrueJoin[], shown: readonly ShownJoin[]) {
  const pairs = new Map<TrueJoin, ShownJoin>();
  const spare = new Set(shown);
  const likenesses: ((spark: TrueJoin, ours: ShownJoin) => boolean)[] = [
    (spark, ours) => hasSameFigures(spark, ours) && truePlaceOf(spark) === placeOf(ours),
    hasSameFigures,
    (spark, ours) => isSameKind(spark, ours) && truePlaceOf(spark) === placeOf(ours),
    isSameKind,
  ];
  for (const isLike of likenesses)
    for (const join of joins.filter((it) => !pairs.has(it))) {
      const ours = [...spare].find((candidate) => isLike(join, candidate));
      if (!ours) continue;
      pairs.set(join, ours);
      spare.delete(ours);
    }
  return { pairs, spare: [...spare] };
}

const described = (ours: ShownJoin) =>
  `${ours.strategy} ${ours.type}, split ${ours.skewSplit}, ${ours.left.rows} and ${ours.right.rows} to ${ours.outputRows}`;

function judgeJoins(joins: readonly TrueJoin[], shown: readonly ShownJoin[]): Finding[] {
  const { pairs, spare } = pairJoins(joins, shown);
  const findings = joins.flatMap((join): Finding[] => {
    const ours = pairs.get(join);
    const [truth, place] = [truePlaceOf(join), ours && placeOf(ours)];
    const spark = `${join.text}, ${join.leftRows} and ${join.rightRows} to ${join.outputRows}`;
    const figures: Finding = {
      measure: JOIN_FIGURES,
      agrees: ours !== undefined && hasSameFigures(join, ours),
      text: `FIGURES ${spark}, but ours is ${ours ? described(ours) : "missing"}`,
    };
    // A line that cannot be checked counts as a miss.
    const lines: Finding[] = [
      { measure: RIGHT_LINE, agrees: !!truth && place === truth, text: `MISSED ${truth} ${join.text}` },
      {
        measure: NO_WRONG_LINE,
        agrees: !truth || !place || place === truth,
        text: `WRONG ${place} for ${truth} ${join.text}`,
      },
    ];
    return [figures, ...lines];
  });
  const extra = spare.map(
    (ours): Finding => ({ measure: JOIN_FIGURES, agrees: false, text: `EXTRA ${described(ours)}` }),
  );
  return [...findings, ...extra];
}

const sum = (amounts: readonly number[]) => amounts.reduce((total, amount) => total + amount, 0);

function figuresOfStage({ rows, milliseconds, spillBytes, diskSpillBytes, hasCache }: TrueStage) {
  const ascending = rows.toSorted((a, b) => a - b);
  return {
    tasks: rows.length,
    slowestTask: Math.max(...milliseconds),
    spillBytes: sum(spillBytes),
    diskSpillBytes: sum(diskSpillBytes),
    ...(!hasCache && { rows: sum(rows), largestTask: ascending.at(-1), medianTask: ascending[(rows.length - 1) >> 1] }),
  };
}

function judgeStages(stages: readonly TrueStage[], shown: readonly ShownStage[]): Finding[] {
  return [...new Set([...stages, ...shown].map(({ id }) => id))].map((id) => {
    const [stage, ours] = [stages.find((it) => it.id === id), shown.find((it) => it.id === id)];
    const measure = STAGE_FIGURES;
    if (!stage || !ours) return { measure, agrees: false, text: `STAGE ${id} ${stage ? "is missing" : "did not run"}` };
    const figures = {
      ...ours,
      slowestTask: Math.round(1000 * ours.slowestTask?.seconds),
      largestTask: ours.largestTask?.rows,
      medianTask: ours.medianTask?.rows,
    };
    const differences = Object.entries(figuresOfStage(stage))
      .filter(([name, spark]) => figures[name] !== spark)
      .map(([name, spark]) => `${name} ${spark}, but ours is ${figures[name]}`);
    return { measure, agrees: differences.length === 0, text: `STAGE ${id} has ${differences.join("; ")}` };
  });
}

export function checksOf(
  { name, files, executions }: Pick<Recording, "name" | "files" | "executions">,
  shown: Pick<ShownRun, "executions">,
): Check<Measure>[] {
  const show = () =>
    Object.entries(files)
      .map(([file, text]) => `# ${name}/${file}\n${text}`)
      .join("\n");
  const ids = new Set([...executions, ...shown.executions].flatMap(({ id }) => id ?? []));
  return [...ids].flatMap((id) => {
    const spark = executions.find((execution) => execution.id === id);
    const ours = shown.executions.find((execution) => execution.id === id);
    const joins = judgeJoins(spark?.joins ?? [], ours?.joins ?? []);
    return [...joins, ...judgeStages(spark?.stages ?? [], ours?.stages ?? [])].map((finding) => ({
      ...finding,
      text: `${name}, execution ${id}: ${finding.text}`,
      show,
    }));
  });
}

/** `placed` is the least share of the joins that must be on their line, in percent. */
export function judge(checks: readonly Check<Measure>[], placed = 95) {
  return verdictOf({ [JOIN_FIGURES]: 100, [STAGE_FIGURES]: 100, [RIGHT_LINE]: placed, [NO_WRONG_LINE]: 100 }, checks);
}
