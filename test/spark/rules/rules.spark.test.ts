import { isSettingKey } from "@joinlens/engine/spark";
import { describe, expect, test } from "vitest";
import { intendedSetting } from "../../../engine/src/rules/session/invalid-conf";
import { HAND_WRITTEN } from "../../rules/hand-written";
import { callSpark, SPARK_VERSIONS } from "../harness";

const MODULE = new URL("rule_claims.py", import.meta.url);

describe.each(SPARK_VERSIONS)("the rules' claims on Spark %s", (version) => {
  test("each hand-written salt and split gives the rows that its case says", async () => {
    const cases = HAND_WRITTEN.map(({ language, source, how }) => ({ language, source, how }));
    const verdicts = await callSpark<string[]>(version, MODULE, "verdicts", cases);
    const named = (rows: string[]) => HAND_WRITTEN.map(({ name }, index) => `${name}: ${rows[index]}`);
    expect(named(verdicts)).toEqual(named(HAND_WRITTEN.map(({ rows }) => rows)));
  });

  test.each([
    [true, "SortMergeJoin"],
    [false, "ShuffledHashJoin"],
  ])("with AQE %s, a hash join that the real sizes do not allow runs as %s", async (adaptive, final) => {
    const strategies = await callSpark<string[]>(version, MODULE, "hash_join_by_setting", adaptive);
    expect(strategies).toEqual(["ShuffledHashJoinExec", `${final}Exec`]);
  });

  test.each([
    ["broadcast", 10],
    ["merge", 100],
  ])("with a %s hint, a join reads %i of a partitioned table's 100 rows", async (hint, rows) => {
    expect(await callSpark<number>(version, MODULE, "rows_scanned", hint)).toBe(rows);
  });

  test.each([
    ["SELECT * FROM big WHERE k IN (SELECT /*+ BROADCAST(small) */ k FROM small)", "BroadcastHashJoin"],
    [
      "SELECT * FROM big b WHERE NOT EXISTS (SELECT /*+ BROADCAST(s) */ 1 FROM small s WHERE s.k = b.k)",
      "BroadcastHashJoin",
    ],
    ["SELECT * FROM big WHERE id = 1 OR k IN (SELECT /*+ BROADCAST(small) */ k FROM small)", "BroadcastHashJoin"],
    ["SELECT /* +BROADCAST(small) */ * FROM big JOIN small USING (k)", "SortMergeJoin"],
    ["SELECT --+ BROADCAST(small)\n* FROM big JOIN small USING (k)", "SortMergeJoin"],
  ])("%s is a %s", async (query, strategy) => {
    expect(await callSpark<string>(version, MODULE, "strategy_of", query)).toBe(`${strategy}Exec`);
  });

  test("no setting of Spark's own is taken for a misspelling", async () => {
    const keys = await callSpark<string[]>(version, MODULE, "setting_keys");
    expect(keys.length).toBeGreaterThan(800);
    expect(keys.filter((key) => !isSettingKey(key) && intendedSetting(key))).toEqual([]);
  });
});
