import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { PROFILES } from "../spark";
import { batchesOf } from "./batches";

const rulesOf = (profile) => [...new Set(batchesOf(profile).flatMap(({ rules }) => rules))];
const ALL_RULES = [...new Set(Object.values(PROFILES).flatMap(rulesOf))];

test("each rule has a test in which it changes a plan", () => {
  const folder = new URL("rules/", import.meta.url);
  const tested = readdirSync(folder)
    .filter((file) => file.endsWith(".test.ts"))
    .flatMap((file) =>
      readFileSync(new URL(file, folder), "utf8")
        .split(/^testRule\(\s*/m)
        .slice(1),
    )
    .filter((example) => !example.includes('after: "unchanged"'))
    .map((example) => /^"(\w+)"/.exec(example)?.[1]);
  expect(ALL_RULES.map(({ name }) => name).filter((name) => !tested.includes(name))).toEqual([]);
});

test("no two rules share a name", () => {
  expect(new Set(ALL_RULES.map(({ name }) => name)).size).toBe(ALL_RULES.length);
});

test("only Spark 4 reads a null-safe equality that is spelled out", () => {
  const has = (profile) => rulesOf(profile).some(({ name }) => name === "OptimizeJoinCondition");
  expect([has(PROFILES["3.5"]), has(PROFILES["4.0"])]).toEqual([false, true]);
});
