interface JudgedSide {
  /** Without their databases, in order. */
  readonly tables: readonly string[];
  /** Planner bytes, in decimal. */
  readonly bytes: string | null;
}

export interface JudgedJoin {
  readonly type: string;
  readonly strategy: string | null;
  readonly buildSide: string | null;
  readonly left: JudgedSide;
  readonly right: JudgedSide;
}

const sizeOf = ({ bytes }: JudgedSide): bigint => {
  const size = BigInt(bytes ?? -1);
  return size < 10n ** 300n ? size : 10n ** 300n;
};

/** Spark's cartesian product has no type of its own, and its single join is a left outer one. */
const typeOf = ({ type, strategy }: JudgedJoin): string =>
  strategy === "CartesianProduct" ? "inner" : type.replace("left_single", "left_outer");

/** 0 is wrong. 1 has the tables, the type, the strategy and the build side; 2 also both sizes within 1%; 3 to the byte. */
function grade(spark: JudgedJoin, ours: JudgedJoin): number {
  const sides = ["left", "right"] as const;
  const sameTables = sides.every((side) => spark[side].tables.join() === ours[side].tables.join());
  if (
    !sameTables ||
    typeOf(spark) !== typeOf(ours) ||
    spark.strategy !== ours.strategy ||
    spark.buildSide !== ours.buildSide
  )
    return 0;
  const errors = sides.map((side) => [sizeOf(spark[side]), sizeOf(ours[side]) - sizeOf(spark[side])]);
  if (errors.every(([, error]) => error === 0n)) return 3;
  return errors.every(([size, error]) => 100n * (error < 0n ? -error : error) <= size) ? 2 : 1;
}

export function joinText(join: JudgedJoin): string {
  const { strategy, buildSide, left, right } = join;
  return `${typeOf(join)} ${strategy} ${buildSide} [${left.tables}] ${left.bytes} [${right.tables}] ${right.bytes}`;
}

/** Each different join, in an order that does not depend on the plan's. */
export const joinLines = (joins: readonly JudgedJoin[]): string[] => [...new Set(joins.map(joinText))].sort();

export function parseJoin(text: string): JudgedJoin {
  const [type, strategy, buildSide, ...sides] = text.split(" ").map((word) => (word === "null" ? null : word));
  const [left, right] = [0, 2].map((at) => ({ tables: sides[at].match(/\w+/g) ?? [], bytes: sides[at + 1] }));
  return { type, strategy, buildSide, left, right };
}

const different = (joins: readonly JudgedJoin[]): JudgedJoin[] => [
  ...new Map(joins.map((join) => [joinText(join), join])).values(),
];

export interface Verdict {
  /** For each different join of Spark's plan, its best grade. */
  readonly grades: readonly number[];
  /** Predicted joins that fit none of Spark's, beyond one for each of Spark's that is counted as wrong. */
  readonly extra: number;
}

export function judge(spark: readonly JudgedJoin[], ours: readonly JudgedJoin[]): Verdict {
  const grades = different(spark).map((join) => Math.max(0, ...ours.map((predicted) => grade(join, predicted))));
  const unfitting = different(ours).filter((predicted) => spark.every((join) => grade(join, predicted) === 0));
  return { grades, extra: Math.max(0, unfitting.length - grades.filter((best) => best === 0).length) };
}

export const isRight = ({ grades, extra }: Verdict): boolean => extra === 0 && grades.every((grade) => grade >= 2);

/** The share of Spark's joins that reach each grade. An extra join counts as one more that is wrong. */
export function tally(verdicts: readonly Verdict[]) {
  const grades = verdicts.flatMap(({ grades, extra }) => [...grades, ...Array(extra).fill(0)]);
  const share = (least: number): number => grades.filter((grade) => grade >= least).length / grades.length;
  return {
    jobs: verdicts.length,
    joins: grades.length,
    strategy: share(1),
    withinOnePercent: share(2),
    exact: share(3),
  };
}
