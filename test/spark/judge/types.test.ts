import { typeText } from "@joinlens/engine/spark";
import { expect, test } from "vitest";
import { workspace } from "../../../server/src/testing/workspace";
import { COLUMNS, recordedTypes } from "./typed-expressions";

/** The type of the left key of a join on the expression's value, or on the two columns that it compares. */
async function typesOf(expressions: readonly string[], version: string, ansi: boolean): Promise<string[]> {
  const queries = expressions.map((expression) => {
    const [, left, right] = /^(\w+) = (\w+)$/.exec(expression) ?? [];
    return left
      ? `SELECT 1 FROM typed x JOIN typed y ON x.${left} = y.${right};`
      : `SELECT 1 FROM (SELECT ${expression} AS value FROM typed) x JOIN other y ON x.value = y.value;`;
  });
  const config = {
    spark: { version, conf: { "spark.sql.ansi.enabled": ansi } },
    tables: { typed: { columns: COLUMNS } },
  };
  const { predictions } = await workspace({ "joinlens.yaml": config, "job.sql": queries.join("\n") });
  return predictions("job.sql").map(({ written }) => typeText(written.condition.args[0].type));
}

const MODES = ["3.5", "4.1"].flatMap((version) => [false, true].map((ansi) => ({ version, ansi })));

test.each(MODES)(
  "expressions have the types that Spark $version gave them with ANSI $ansi",
  async ({ version, ansi }) => {
    const accepted = recordedTypes(version)
      .map((line) => line.split("\t"))
      .map(([expression, off, on]) => [expression, ansi ? on : off])
      .filter(([, type]) => type !== "error");
    const ours = await typesOf(
      accepted.map(([expression]) => expression),
      version,
      ansi,
    );
    // All intervals of days and smaller units are one type here.
    const expected = accepted.map(
      ([expression, type]) => `${expression}: ${type.replace(/^interval day$/, "interval day to second")}`,
    );
    expect(accepted.map(([expression], index) => `${expression}: ${ours[index]}`)).toEqual(expected);
  },
);
