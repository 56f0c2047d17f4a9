import { expect, test } from "vitest";
import { workspace } from "../../server/src/testing/workspace";

// Each of these would run for hours, or fill the memory, without its cap.

const QUERY = "SELECT * FROM a JOIN b USING (k)";
const ENDLESS = `&a {${Array.from({ length: 30 }, (_, index) => `k${index}: *a`).join(", ")}}`;

test.each([
  ["dbt_project.yml", `name: p\nvars: { v: ${ENDLESS} }`],
  ["databricks.yml", `resources: { jobs: { j: ${ENDLESS} } }\ntargets: { d: { resources: { jobs: { j: *a } } } }`],
])("%s that holds itself is passed over", async (name, text) => {
  const files = await workspace({ [name]: text, "models/m.sql": `${QUERY} WHERE x = '{{ var("v") }}'` });
  expect(files.report("models/m.sql").joins).toHaveLength(1);
  expect(files.service.projectProblems().map(({ message }) => message)).toEqual([
    expect.stringContaining("within its own anchor"),
  ]);
});

test("a bundle's globs may have many stars", async () => {
  const files = await workspace({
    "databricks.yml": `include: ["${"*a".repeat(25)}b.yml", "${"**/".repeat(14)}v*r?.yml"]`,
    [`${"a".repeat(60)}.yml`]: "variables: { t: { default: wrong } }",
    "b/c/d/e/f/g/h/i/j/k/vars.yml": "variables: { t: { default: right } }",
    "q.sql": "SELECT * FROM ${t} JOIN b USING (k)",
  });
  expect(files.predictions("q.sql")[0].left.tables).toEqual(["right"]);
});

test("loops may repeat a long text", async () => {
  const loop = "{% for i in range(200) %}";
  const files = await workspace({ "q.sql": `${QUERY}${loop}${loop}${" ".repeat(20_000)}{% endfor %}{% endfor %}` });
  expect(files.report("q.sql").joins).toHaveLength(1);
});
