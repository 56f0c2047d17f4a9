import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { callSpark, SPARK_VERSIONS } from "../harness";
import { PRELUDE, PYTHON, SQL } from "./cases";
import recorded from "./recorded.json";

const paired = (cases: string[], values) => Object.fromEntries(cases.map((each, index) => [each, values[index]]));

// `recorded.test.ts` holds JoinLens to these answers. JOINLENS_RECORD=1 keeps them.
test.each(SPARK_VERSIONS)("Spark %s and its Python give the recorded dates", async (version) => {
  const script = new URL("dates.py", import.meta.url);
  const answers = {
    sql: paired(SQL, await callSpark(version, script, "spark_values", SQL)),
    python: paired(PYTHON, await callSpark(version, script, "python_values", [PRELUDE, PYTHON])),
  };
  if (process.env.JOINLENS_RECORD)
    writeFileSync(new URL("recorded.json", import.meta.url), `${JSON.stringify(answers, null, 2)}\n`);
  else expect(answers).toEqual(recorded);
});
