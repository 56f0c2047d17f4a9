import { describe, expect, test } from "vitest";
import { UnreadableRun } from "../../runs";
import { looksLikePlan, readPastedPlan } from "./pasted-plan";
import { printRunPlan } from "./testing/print-run-plan";
import { PLANTED, RECORDED } from "./testing/recorded-plans";

const { cases } = RECORDED.at(-1);
const read = (text: string) => printRunPlan(readPastedPlan(text).executions[0].plan);
const eachLine = (text: string, change: (line: string, at: number) => string) =>
  text.split("\n").map(change).join("\n");
const withoutHeading = (text: string) => text.replace("== Physical Plan ==\n", "");
const escaped = (text: string) => text.replaceAll("\n", "\\n");

const AS_SAVED: Record<string, (text: string) => string> = {
  "with CRLF and a BOM": (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`,
  indented: (text) => eachLine(text, (line) => `    ${line}`),
  "indented but for its first line": (text) => eachLine(withoutHeading(text), (line, at) => (at ? `\t${line}` : line)),
  "with non-breaking spaces": (text) => text.replaceAll(" ", "\u00A0"),
  "with a blank line after each": (text) => text.replaceAll("\n", "\n\n"),
  "as HTML": (text) => text.replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll(" ", "&nbsp;"),
  "in a Markdown fence": (text) =>
    `Why is this slow?\n\n\`\`\`text\n${text}\`\`\`\nNote: it has 2 joins (see above).\n`,
  quoted: (text) => eachLine(text, (line) => `> ${line}`),
  "in a comment": (text) => eachLine(text, (line) => `# ${line}`.trimEnd()),
  "with no heading": withoutHeading,
  "after one prefix of a log": (text) => `26/06/01 10:00:00 INFO Job: plan is ${text}26/06/01 10:00:01 INFO Done`,
  "with a prefix on each line": (text) =>
    eachLine(text, (line, at) => `[2026-06-01, 10:00:${at} UTC] {spark_submit.py:571} INFO - ${line}`),
  "with a prefix on each line and no heading": (text) =>
    eachLine(withoutHeading(text), (line, at) => `2026-06-01T10:00:00.${at}Z ${line}`),
  "in colour": (text) => eachLine(text, (line) => `\x1b[32m${line}\x1b[0m`),
  "as show prints it": (text) => `+----+\n|plan|\n+----+\n|${escaped(text)}|\n+----+\n`,
  "in a table with a border on each line": (text) => eachLine(text, (line) => `| ${line.padEnd(200)} |`),
  "as collect prints it": (text) => `[Row(plan='${escaped(text)}')]`,
  "as CSV": (text) => `plan\n"${text}"\n`,
  "as JSON": (text) => JSON.stringify([{ plan: text }]),
  "in a notebook's file": (text) => JSON.stringify({ outputs: [{ text: text.split(/^/m) }] }, null, 1),
};

describe.each(["simple", "simple after", "formatted after"])("a %s plan", (mode) => {
  const clean = cases.subqueries[mode];
  test.each(Object.entries(AS_SAVED))("reads the same %s", (_, saved) => {
    expect(looksLikePlan(saved(clean))).toBe(true);
    expect(readPastedPlan(saved(clean))).toEqual(readPastedPlan(clean));
  });
});

test.each([
  ["has lost its runs of spaces", (text: string) => text.replace(/ +/g, " ")],
  ["has lost its line breaks", (text: string) => text.replace(/\s+/g, " ")],
  [
    "is indented by two columns a level",
    (text: string) => text.replace(/^[ :]+(?=[+:]- )/gm, (drawing) => drawing.replace(/(.) {2}/g, "$1 ")),
  ],
])("a plan that %s reads the same", (_, saved) => {
  for (const clean of [
    cases["no AQE"].simple,
    cases.self["simple after"],
    cases.subqueries.simple,
    cases.pruning.simple,
  ])
    expect(read(saved(clean))).toEqual(read(clean));
});

test("several plans in a file are several executions", () => {
  const texts = [
    cases.self.cost,
    cases.pruning["formatted after"],
    withoutHeading(cases.struct.formatted),
    withoutHeading(cases.loops.simple),
  ];
  const { executions, notes } = readPastedPlan(texts.join("\nNext:\n"));
  expect(executions.map(({ plan }) => printRunPlan(plan))).toEqual(texts.map(read));
  expect(executions.map(({ id }) => id)).toEqual([0, 1, 2, 3]);
  expect(notes.join()).not.toContain("cut short");
});

describe("a plan that is cut short", () => {
  const joinsOf = (text: string) => {
    try {
      return readPastedPlan(text)?.executions[0].joins.map(({ operator }) => operator) ?? [];
    } catch (error) {
      expect(error).toBeInstanceOf(UnreadableRun);
      return [];
    }
  };

  test.each(["simple", "formatted"])(
    "gives no join that the whole %s plan lacks, wherever the cut is",
    { tags: ["slow"] },
    (mode) => {
      const text = cases["no AQE"][mode];
      const whole = joinsOf(text);
      const ids = (keys) => keys.map(({ columns }) => columns.map(({ id }) => id));
      for (let length = 0; length < text.length; length++)
        for (const { strategy, type, buildSide, keys } of joinsOf(text.slice(0, length))) {
          const same = whole.find((join) => join.strategy === strategy);
          expect(type).toBe(same.type);
          expect([undefined, same.buildSide]).toContain(buildSide);
          if (keys.left.length > 0)
            expect(ids([...keys.left, ...keys.right])).toEqual(ids([...same.keys.left, ...same.keys.right]));
        }
    },
  );

  test.each([
    ["literals", /FileScan.*?X\[\/SECRET\]/],
    ["union", /\+- Ex/],
    ["jdbc", /SECRET\[#7012\]/],
  ])("keeps no value of %s when it ends at %s", (name, end) => {
    const text = cases[name].simple;
    const { 0: last, index } = end.exec(text);
    expect(JSON.stringify(readPastedPlan(text.slice(0, index + last.length)))).not.toMatch(PLANTED);
  });

  test("gives a join whose inputs are missing, with a note and without names that may be values", () => {
    const text = "== Physical Plan ==\nSortMergeJoin [a#1L], [cast(b#2 as bigint)], LeftOuter\n:- Sort [a#1L ASC NU";
    expect(read(text).at(-1)).toBe("SortMergeJoin left_outer [?#1] [cast(?#2)]");
    expect(readPastedPlan(text).notes).toEqual([expect.stringContaining("cut short")]);
  });

  test("gives the strategy and the type from the formatted mode's tree alone", () => {
    const [tree] = cases.pruning.formatted.split("\n\n");
    expect(read(tree).at(-2)).toBe("BroadcastHashJoin inner right [] []");
    expect(readPastedPlan(tree).notes).toEqual([expect.stringContaining("cut short")]);
  });
});

test.each([
  ["Found 0 WholeStageCodegen subtrees.\n", 'Use explain("formatted")'],
  ["+--------------------+\n|== Physical Plan ==...|\n", "truncate=False"],
  [cases.self.cost.split("== Physical Plan ==")[0], "no physical plan"],
  [
    "Project [a#1]\n+- Join Inner, (a#1 = b#2)\n   :- Relation [a#1] parquet\n   +- Relation [b#2] parquet",
    "no physical plan",
  ],
  [`== Physical Plan ==\n${"\n".repeat(1_000_001)}`, "a million lines"],
  [`Union\n${":- Scan ExistingRDD[a#1]\n".repeat(200_001)}`, "200,000 operators"],
])("what cannot be read names its cause (%#)", { tags: ["slow"] }, (text, cause) => {
  expect(() => readPastedPlan(text)).toThrow(cause);
});

test.each(["", "a,b\n1,2\n", "df.join(other, 'k').explain()", "src\n+- main\n   +- Job.scala\n"])(
  "%j is no plan",
  (text) => {
    expect(looksLikePlan(text)).toBe(false);
    expect(readPastedPlan(text)).toBeUndefined();
  },
);

test("a plan of 2,000 levels is read", () => {
  const levels = Array.from({ length: 2000 }, (_, at) => `${" ".repeat(3 * at)}+- Filter isnotnull(a#1)`);
  const text = ["Sort [a#1 ASC NULLS FIRST], true, 0", ...levels, `${" ".repeat(6000)}+- Scan ExistingRDD[a#1]`].join(
    "\n",
  );
  expect(read(text)).toHaveLength(2002);
});

test("the spellings of Spark 2.4 are read", () => {
  const text = `== Physical Plan ==
*(3) SortMergeJoin [a#1], [b#7], LeftSemi, ((x#2 > y#8) && NOT (x#2 = 5))
:- *(1) Sort [a#1 ASC NULLS FIRST], false, 0
:  +- Exchange(coordinator id: 12) hashpartitioning(a#1, 200), coordinator[target post-shuffle partition size: 67108864]
:     +- HiveTableScan [a#1, x#2], HiveTableRelation \`db\`.\`t\`, org.apache.hadoop.hive.ql.io.orc.OrcSerde, [a#1, x#2]
+- *(2) FileScan csv [b#7,y#8] Batched: false, Format: CSV, Location: InMemoryFileIndex[hdfs://nn:8020/u], PartitionFilters: [], PushedFilters: [], ReadSchema: struct<b:int,y:int>`;
  expect(read(text)).toEqual([
    "scan catalog:hive:db.t [a#1:?, x#2:?]",
    "exchange hash [a#1] 200 requirement",
    "sort [a#1]",
    "scan path:csv:hdfs://nn:8020/u [b#7:int, y#8:int]",
    "SortMergeJoin left_semi [a#1] [b#7] [>(x#2,y#8), not.=(x#2)]",
  ]);
});

test("a literal's line that spells an operator is no part of the plan", () => {
  const run = readPastedPlan(`== Physical Plan ==
CartesianProduct
:- Project [s#1]
:  +- Project [s#1]
:     +- Filter (s#1 = x
+- FileScan parquet hunter.two[pw#50] Batched: true
)
:        +- FileScan parquet db.t[s#1] Batched: true
+- FileScan parquet db.u[c#2] Batched: true`);
  expect(run.executions.map(({ joins }) => joins.length)).toEqual([1]);
  expect(JSON.stringify(run)).toContain("db.u");
  expect(JSON.stringify(run)).not.toContain("hunter");
});

describe("Photon", () => {
  test("a plan that has only its initial form is read, and its explanation is not", () => {
    const text = `== Physical Plan ==
AdaptiveSparkPlan isFinalPlan=false
+- == Initial Plan ==
   PhotonResultStage
   +- PhotonShuffledHashJoin [a#1], [b#2], LeftOuter, BuildRight
      :- PhotonShuffleExchangeSource
      :  +- PhotonShuffleMapStage REPARTITION_BY_NUM, [id=#9]
      :     +- PhotonShuffleExchangeSink hashpartitioning(a#1, 16)
      :        +- PhotonScan parquet main.shop.t[a#1] DataFilters: [], Format: parquet, Location: PreparedDeltaFileIndex(1 paths)[s3://b/t], PartitionFilters: [], ReadSchema: struct<a:int>
      +- PhotonRowToColumnar
         +- LocalTableScan [b#2]

== Photon Explanation ==
Photon does not fully support the query because:
Reference node:
  SortMergeJoin [a#1], [b#2], Inner
  :- LocalTableScan [a#1]
  +- LocalTableScan [b#2]`;
    expect(readPastedPlan(text)).toMatchObject({ platform: "databricks", notes: [], executions: [{ isFinal: false }] });
    expect(read(text)).toEqual([
      "scan catalog:delta:main.shop.t [a#1:int]",
      "exchange hash [a#1] 16 repartition",
      "scan local [?#2:?]",
      "ShuffledHashJoin left_outer right [a#1] [?#2]",
    ]);
  });

  test("the formatted mode gives a broadcast's side and rows, and an aggregate's lists", () => {
    const text = `== Physical Plan ==
PhotonGroupingAgg (8)
+- PhotonBroadcastHashJoin Inner (7)
   :- PhotonShuffleExchangeSource (5)
   :  +- ShuffleQueryStage (4)
   :     +- PhotonShuffleMapStage (3)
   :        +- PhotonShuffleExchangeSink (2)
   :           +- PhotonScan parquet main.shop.t (1)
   +- PhotonScan parquet main.shop.u (6)

(1) PhotonScan parquet main.shop.t
Output [1]: [a#1]
RequiredDataFilters: [isnotnull(a#1)]

(2) PhotonShuffleExchangeSink
Arguments: SinglePartition

(3) PhotonShuffleMapStage
Arguments: EXECUTOR_BROADCAST, [id=#4]

(4) ShuffleQueryStage
Arguments: 0, Statistics(sizeInBytes=7.5 KiB, rowCount=1.92E+3, ColumnStat: N/A, isRuntime=true)

(5) PhotonShuffleExchangeSource

(6) PhotonScan parquet main.shop.u
Output [2]: [b#2, c#3]

(7) PhotonBroadcastHashJoin
Left keys [1]: [a#1]
Right keys [1]: [b#2]
Join type: Inner
Join condition: None

(8) PhotonGroupingAgg
Arguments: [a#1], [partial_avg(c#3) AS (sum#7, count#8L)], [sum#5, count#6L], [a#1, sum#7, count#8L], false`;
    expect(read(text)).toEqual([
      "scan catalog:parquet:main.shop.t [a#1:?] [isnotnull(a#1)]",
      "broadcast",
      "scan catalog:parquet:main.shop.u [b#2:?, c#3:?]",
      "BroadcastHashJoin inner left [a#1] [b#2]",
      "aggregate [a#1] [avg(c#3)] partial",
    ]);
    expect(readPastedPlan(text).executions[0].joins[0].left).toMatchObject({ rows: 1920, rowBytes: 7680 });
  });
});
