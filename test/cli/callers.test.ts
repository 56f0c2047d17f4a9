import { join } from "node:path";
import { expect, test } from "vitest";
import { configFor } from "../fixes/tables";
import { joinlens, scratchFolder } from "../support/cli";

const HELPER = `def enrich(df, dim, how):\n    return df.join(dim, "k", how)\n`;
const call = (how) => `enrich(spark.table("fact"), spark.table("dim"), "${how}").write.parquet("o")\n`;
const PROJECT = {
  "joinlens.yaml": JSON.stringify(configFor()),
  "lib/job.py": `${HELPER}if __name__ == "__main__":\n    ${call("left")}`,
};
const AUDITED = { ...PROJECT, "reports/audit.py": `from lib.job import enrich\n${call("full")}` };
const SALT = ["--line", "2", "--apply", "salt"];

test("fix finds another caller, from whatever folder it is run", () => {
  const root = scratchFolder(AUDITED);
  const places = [
    [root, "lib/job.py"],
    [join(root, "lib"), "job.py"],
    [scratchFolder({}), join(root, "lib/job.py")],
  ];
  for (const [folder, file] of places) {
    const { status, stdout, stderr } = joinlens(folder, ["fix", file, ...SALT]);
    expect({ status, stdout }).toEqual({ status: 1, stdout: "" });
    expect(stderr).toMatch(/audit\.py.* also runs this code.*full outer/);
  }
});

test("check lists a salt only where fix writes it", () => {
  const listed = (files) =>
    JSON.parse(
      joinlens(scratchFolder(files), ["check", "lib/job.py", "--format", "json"]).stdout,
    ).files[0].diagnostics.flatMap(({ fixes }) => fixes);
  expect(listed(PROJECT)).toContain("salt");
  expect(listed(AUDITED)).not.toContain("salt");
});

test("fix takes a helper's tables from its callers", () => {
  const root = scratchFolder({
    ...PROJECT,
    "lib/job.py": HELPER.replace('"k", how', '"k", "left"'),
    "main.py": `from lib.job import enrich\n${call("left")}`,
  });
  expect(joinlens(root, ["fix", "lib/job.py", "--line", "2", "--apply", "salt-hot-keys"]).stdout).toContain("17");
});

test("a test counts as a caller, although it gives no findings", () => {
  const root = scratchFolder({ ...PROJECT, "tests/test_job.py": AUDITED["reports/audit.py"] });
  const { status, stderr } = joinlens(root, ["fix", "lib/job.py", ...SALT]);
  expect({ status, stderr }).toEqual({
    status: 1,
    stderr: expect.stringMatching(/test_job\.py.* also runs this code/),
  });
});
