import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { typeText } from "@joinlens/engine/spark";
import { describe, expect, test } from "vitest";
import { literalExpr } from "../../../server/src/sql/lower/literals";
import { parseLoneExpression } from "../../../server/src/sql/syntax/parse";
import { childrenOf } from "../../../server/src/sql/syntax/walk";
import { callSpark, SPARK_VERSIONS } from "../harness";
import { ourFacts, sparkFacts } from "./facts";

const STATEMENTS = readFileSync(new URL("statements.sql", import.meta.url), "utf8")
  .split("\n\n")
  .slice(1);

/** For a long run: a folder of `.sql` files with one statement each, such as the TPC-DS queries. */
const FOLDER = process.env.JOINLENS_SQL_FOLDER;

/** Spark's tree hides the query of these statements, or repeats it. */
const NOT_IN_TREE = /^\s*(?:explain|describe|create .*function|from\s[^;]*\sinsert)\s/im;

const OPERATORS = "* / % DIV + - || & ^ | = == <=> != < >= AND OR".split(" ");
const EXPRESSIONS = [
  ...OPERATORS.flatMap((first) => OPERATORS.map((second) => `a ${first} - b ${second} ~ c`)),
  ...OPERATORS.flatMap((operator) => [`NOT a ${operator} b`, `a ${operator} b IS NULL`, `a ${operator} b NOT IN (c)`]),
  "a BETWEEN b + 1 AND c AND d OR e NOT LIKE f || g",
  "- a[0] * b.c",
];

const LITERALS = String.raw`0 -2147483648 2147483648 -9223372036854775808 9223372036854775808 1L 1S 1Y 1.50 .5 0.00 100.
  1BD 1.5e2BD 1e3 2.5D 2.5F 'a\'b' "a\"b" 'a\\b\tc\u00e9\101\%\q' r'a\tb' 'a'"b" DATE'2025-1-5' TRUE`.split(/\s+/);

/** The text with brackets around every operand, so that Spark reads it as we grouped it. */
function bracketed(node, text) {
  const operands = [...new Set(node.kind === "call" ? childrenOf(node) : [])];
  // `NOT IN` and `BETWEEN` are several nodes over one range.
  const inner = operands.flatMap((operand) =>
    operand.start === node.start && operand.end === node.end ? childrenOf(operand) : operand,
  );
  let [result, at] = ["", node.start];
  for (const operand of new Set(inner)) {
    result += `${text.slice(at, operand.start)}(${bracketed(operand, text)})`;
    at = operand.end;
  }
  return result + text.slice(at, node.end);
}

describe.each(SPARK_VERSIONS)("our parser against that of Spark %s", (version) => {
  const ask = (name, argument) => callSpark(version, new URL("sql_parsing.py", import.meta.url), name, argument);

  /** Of the statements that Spark parses, those that we read otherwise or not in full. */
  async function compare(statements) {
    const trees = await ask("parsed_plans", statements);
    const parsed = statements.flatMap((text, index) => (trees[index] ? { text, spark: sparkFacts(trees[index]) } : []));
    const differing = parsed
      .map((entry) => ({ ...entry, ...ourFacts(entry.text) }))
      .filter(({ spark, facts, whole }) => !whole || spark.join() !== facts.join());
    return { rejected: statements.filter((_, index) => !trees[index]), differing };
  }

  test("finds the same joins, tables, set operations and hints", async () => {
    const statements = STATEMENTS.filter((text) => version !== "3.5" || !text.startsWith("-- 4.x"));
    expect(await compare(statements)).toEqual({ rejected: [], differing: [] });
    if (!FOLDER) return;
    const files = readdirSync(FOLDER)
      .map((name) => readFileSync(join(FOLDER, name), "utf8"))
      .filter((text) => !NOT_IN_TREE.test(text));
    const { rejected, differing } = await compare(files);
    console.info(`Spark parsed ${files.length - rejected.length} of ${files.length} files.`);
    expect(differing).toEqual([]);
  });

  test("groups operators alike", async () => {
    const pairs = EXPRESSIONS.map((text) => [text, bracketed(parseLoneExpression(text), text)]);
    const alike = await ask("parse_alike", [...pairs, ["a + b * c", "(a + b) * c"]]);
    expect(alike.pop()).toBe(false);
    expect(pairs.filter((_, index) => !alike[index])).toEqual([]);
  });

  test("gives literals the same types and values", async () => {
    const ours = LITERALS.map((text) => {
      const { type, value } = literalExpr(parseLoneExpression(text));
      return [typeText(type), typeof value === "number" ? value.toFixed(1) : String(value)];
    });
    expect(ours).toEqual(await ask("literals_of", LITERALS));
  });
});
