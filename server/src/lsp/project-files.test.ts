import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { eventually, session, VS_CODE } from "./testing/session";

const CONFIG = {
  version: 1,
  tables: {
    "dw.events": { rows: "2B", bytes: "300GB", columns: { k: { type: "bigint", distinct: 1000, nulls: 0 } } },
    "dw.kinds": { rows: 1000, bytes: "20MB", columns: { k: { type: "bigint", distinct: 1000, nulls: 0 } } },
  },
};
const FILES = {
  "joinlens.yaml": CONFIG,
  "databricks.yml": "include: [resources/*.yml]",
  "resources/other.yml": "resources: {}",
  "job.sql": "SELECT * FROM dw.events LEFT JOIN ${lookup} USING (k)",
};
const JOB = {
  resources: {
    jobs: { j: { tasks: [{ sql_task: { file: { path: "../job.sql" }, parameters: { lookup: "dw.kinds" } } }] } },
  },
};

test("an open file follows a bundle's file that comes, breaks and goes on disk", async () => {
  const editor = await session(FILES, VS_CODE);
  await editor.open("job.sql");
  await editor.expectRules("job.sql", ["missing-stats"]);
  editor.save("resources/job.yml", JOB);
  await editor.expectRules("job.sql", ["missed-broadcast"]);
  editor.save("resources/job.yml", "resources: [");
  await editor.expectRules("job.sql", ["missing-stats"]);
  await eventually(() => expect(editor.latest("resources/job.yml")?.diagnostics).toHaveLength(1));
  rmSync(join(editor.root, "resources/job.yml"));
  await eventually(() => expect(editor.latest("resources/job.yml")?.diagnostics).toEqual([]));
});

test("the workspace's joins follow a dbt properties file in a new folder", async () => {
  const model = "select * from dw.events left join {{ source('s', 't') }} using (k)";
  const editor = await session(
    { "joinlens.yaml": CONFIG, "dbt_project.yml": "name: p", "models/m.sql": model, "target/m.sql": model },
    VS_CODE,
  );
  const expectSeverities = (...expected) =>
    eventually(async () => {
      const { joins } = await editor.request("joinlens/joins", { relist: false });
      expect(joins.map(({ severity }) => severity)).toEqual(expected);
    });
  await expectSeverities("unknown");
  editor.save("models/new/sources.yml", {
    sources: [{ name: "s", schema: "dw", tables: [{ name: "t", identifier: "kinds" }] }],
  });
  await expectSeverities("warning");
});
