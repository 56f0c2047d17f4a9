import { readdirSync, readFileSync } from "node:fs";
import { RULE_IDS, RULES } from "@joinlens/engine/rules";
import { expect, test } from "vitest";
import { rulePages, runExample } from "../../scripts/rule-pages";

const FOLDER = new URL("../../docs/rules/", import.meta.url);

test("every rule is registered under its own id", () => {
  expect(RULES.map(({ id }) => id)).toEqual(RULE_IDS);
});

test.each(RULES)("the example of $id raises it alone, and is quiet once mended", async ({ id, severity, example }) => {
  const { before, after } = await runExample(example);
  const grave = (found) => found.filter((one) => one.rule === id || ["warning", "error"].includes(one.severity));
  expect(grave(before)).toMatchObject([{ rule: id, severity }]);
  expect(grave(before)[0].fixes).toEqual(expect.arrayContaining(example.mended.fix ? [example.mended.fix] : []));
  expect(grave(after)).toEqual([]);
});

test("docs/rules is what `npm run docs` makes", async () => {
  const saved = readdirSync(FOLDER).map((name) => [name, readFileSync(new URL(name, FOLDER), "utf8")]);
  expect(Object.fromEntries(saved)).toEqual(Object.fromEntries(await rulePages()));
});
