import { expect, test } from "vitest";
import { workspace } from "../../testing/workspace";
import { AB } from "../testing";

test.each([
  [{ "databricks.yml": "bundle: { name: shop }" }, false],
  [{}, true],
])("Databricks's own hint is no mistake in a bundle: %j", async (files, isIgnored) => {
  const job = `${AB}a.hint("range_join", 10).join(b, a.k == b.k).write.save("o")`;
  const { diagnostics } = await workspace({ ...files, "job.py": job });
  expect(diagnostics("job.py").some(({ rule }) => rule === "ignored-hint")).toBe(isIgnored);
});
