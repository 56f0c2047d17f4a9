import { expect, test } from "vitest";
import { configFor } from "../../../test/fixes/tables";
import { eventually, session, VS_CODE } from "./testing/session";

const call = (how) => `enrich(spark.table("fact"), spark.table("dim"), "${how}").write.parquet("o")\n`;
const JOB = `def enrich(df, dim, how):\n    return df.join(dim, "k", how)\nif __name__ == "__main__":\n    ${call("left")}`;
const AUDIT = `from job import enrich\n${call("full")}`;

async function editing(files = {}) {
  const editor = await session({ "joinlens.yaml": configFor(), "job.py": JOB, ...files }, VS_CODE);
  await editor.open("job.py");
  await editor.diagnostics("job.py");
  const salts = async (only) =>
    (await editor.actions("job.py", "join", { only: [only] })).filter(({ title, edit }) => edit && /^Salt/.test(title));
  return { editor, salts };
}

test("no surface offers a salt that would break a closed file", async () => {
  const alone = await editing();
  expect(await alone.salts("quickfix")).not.toEqual([]);
  expect(await alone.editor.hover("job.py", "join")).toMatch(/Salt/);
  const { editor, salts } = await editing({ "audit.py": AUDIT });
  expect(await salts("quickfix")).toEqual([]);
  expect(await salts("refactor.rewrite")).toEqual([]);
  expect(await editor.hover("job.py", "join")).not.toMatch(/Salt/);
});

test("a caller counts as soon as it is on disk, even in a new folder", async () => {
  const { editor, salts } = await editing();
  expect(await salts("quickfix")).not.toEqual([]);
  editor.save("reports/daily/audit.py", AUDIT);
  expect(await salts("quickfix")).toEqual([]);
  editor.save("reports/daily/audit.py", "");
  await eventually(async () => expect(await salts("quickfix")).not.toEqual([]));
});

test("a caller counts before it is saved", async () => {
  const { editor, salts } = await editing({ "audit.py": "" });
  expect(await salts("quickfix")).not.toEqual([]);
  await editor.open("audit.py", AUDIT);
  expect(await salts("quickfix")).toEqual([]);
  await editor.close("audit.py");
  expect(await salts("quickfix")).not.toEqual([]);
});
