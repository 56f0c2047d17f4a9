import { expect, test } from "vitest";
import { imported } from "../../../server/src/stats/testing";
import { joinlens, scratchFolder } from "../../support/cli";
import { callSpark, SPARK_VERSIONS } from "../harness";

const TABLES = new URL("stats_tables.py", import.meta.url);

test.each(SPARK_VERSIONS)(
  "on Spark %s, the cell says what to do about a source that needs a login",
  async (version) => {
    // A missing local folder fails to open as a locked one does, and needs no network.
    const folder = scratchFolder();
    const [locked, missing] = [`${folder}/locked`, `${folder}/missing`];
    const job = `a, b = spark.read.parquet("${locked}?sv=1&sig=HUSH"), spark.read.parquet("${missing}")
spark.table("sales.accounts").join(a, "account_id").join(b, "account_id").show()`;
    const cell = joinlens(scratchFolder({ "job.py": job }), ["stats", "script", "job.py"]).stdout;
    const followed = cell.replace(`"path": "${locked}`, "$&?sv=1&sig=HUSH");
    expect(followed).toContain("HUSH");

    for (const printed of await callSpark(version, TABLES, "measure", { folder, conf: {}, cells: [cell, followed] })) {
      expect(printed).not.toContain("HUSH");
      expect(imported(printed).notes).toEqual([
        expect.stringContaining(`${locked}: could not be read`),
        expect.stringMatching(/locked: The code reads it with credentials.*add them to its "path"/),
        expect.stringContaining(`${missing}: could not be read`),
      ]);
    }
  },
);
