import { holdsSecret } from "@joinlens/engine/base";
import { exprText } from "@joinlens/engine/logical";
import { expect, test } from "vitest";
import { project } from "../../server/src/service/lineage/testing";

const job = (head, value) => `import argparse, configparser, json, os, sys, tomllib
from dotenv import load_dotenv
from pyspark.sql import functions as F
${head}
a, b = spark.table("s.orders"), spark.table("s.customers")
a.join(b, F.concat(a.email, F.lit(${value})) == b.name).show()
`;

const bundle = (name, words) => `variables: { ${name}: { default: HUSH } }
resources: { jobs: { j: { tasks: [{ task_key: t, spark_python_task: { python_file: a.py, parameters: ${JSON.stringify(words)} } }] } } }`;

const model = (value) => `SELECT * FROM s.orders a JOIN s.customers b ON concat(a.email, '{{ ${value} }}') = b.name`;

/** Each puts the value `HUSH`, which it keeps under this name, into a join's key. */
const KEEPERS = {
  ".env": (name) => ({ ".env": `${name}=HUSH`, "a.py": job("load_dotenv()", `os.getenv("${name}")`) }),
  "a default": (name) => ({ "a.py": job("", `os.getenv("${name}", "HUSH")`) }),
  TOML: (name) => ({
    "s.toml": `[db]\n${name} = "HUSH"`,
    "a.py": job(`c = tomllib.load(open("s.toml", "rb"))`, `c["db"]["${name}"]`),
  }),
  "an INI reference": (name) => ({
    "s.ini": `[db]\n${name} = HUSH\nmix = x%(${name})s`,
    "a.py": job(`c = configparser.ConfigParser()\nc.read("s.ini")`, `c["db"]["mix"]`),
  }),
  "a bundle's variable": (name) => ({
    "databricks.yml": bundle(name, [`\${var.${name}}`]),
    "a.py": job("", "sys.argv[1]"),
  }),
  "a task's option": (name) => ({
    "databricks.yml": bundle(name, [`--${name}`, "HUSH"]),
    "a.py": job("", "sys.argv[2]"),
  }),
  "dbt's vars": (name) => ({
    "dbt_project.yml": `name: p\nvars: { db: { ${name}: HUSH } }`,
    "models/a.sql": model(`var("db").${name}`),
  }),
};

test.each(Object.entries(KEEPERS))("no plan holds a secret of %s", async (_, filesWith) => {
  const key = async (name) => {
    const files = filesWith(name);
    const { join } = (await project(files)).join(Object.keys(files).at(-1) as string);
    return exprText(join.condition);
  };
  expect(await key("suffix")).toContain("HUSH");
  for (const name of ["password", "password_prod", "aes_key"]) expect(await key(name), name).not.toContain("HUSH");
});

test.each([
  ["SECRET_KEY_BASE", "x", true],
  ["secrets.hashing", "x", true],
  ["storageKey", "x", true],
  ["hash_salt", "pq7", true],
  ["tables.orders.password", "x", true],
  ["salt", "16", false],
  ["salt_column", "bucket", false],
  ["password_resets_table", "x", false],
  ["tables.access_token", "x", false],
  ["secret_scope", "x", false],
  ["join_key", "x", false],
])("%s = %s is a secret: %s", (name, value, expected) => expect(holdsSecret(name, value)).toBe(expected));

test("a broken profile is not quoted", async () => {
  const files = await project({
    "dbt_project.yml": "name: p\nprofile: p",
    "profiles.yml": "p:\n  outputs:\n    dev:\n      password: *HUSH\n",
    "models/a.sql": "SELECT * FROM {{ ref('b') }} JOIN s.orders USING (k)",
  });
  files.report("models/a.sql");
  const messages = files.service.projectProblems().map(({ message }) => message);
  expect(messages).toEqual([expect.stringContaining("not valid YAML")]);
  expect(messages.join()).not.toContain("HUSH");
});
