import { describe, expect, test } from "vitest";
import { positionOf } from "../../documents/mapping";
import { Files } from "../../service/files";
import { projectSettingsOf } from "../../service/project-settings";
import { project } from "../testing";

const PROJECT = `
name: shop
profile: shop
vars:
  raw: landing
  region: all
  events: "{{ source('web', 'events') }}"
  shop:
    region: eu
models:
  shop:
    +materialized: table
    marts:
      +schema: marts
      old:
        +alias: older
seeds:
  +schema: seeds
`;
const PROFILES = `
shop:
  target: dev
  outputs:
    dev: { type: databricks, catalog: sandbox, schema: "{{ env_var('WHO', 'me') }}", token: hush }
    prod: { type: databricks, catalog: main, schema: dw }
    emr: { type: spark, schema: dw }
`;
const SOURCES = `
sources:
  - name: web
    schema: "{{ var('raw') }}"
    tables:
      - name: events
        identifier: events_v2
  - name: crm
    database: other
    tables: [{ name: people }]
`;
const BASE = {
  "dbt_project.yml": PROJECT,
  "profiles.yml": PROFILES,
  "models/sources.yml": SOURCES,
  "models/orders.sql": "select 1 as k",
  "models/marts/daily.sql": "select 1 as k",
};
const config = (variables, tables = {}) => ({ "joinlens.yaml": { version: 1, variables, tables } });
const reading = (table) => `select * from ${table} x join z using (k)`;

async function tableOf(table, more = {}) {
  const files = await project({ ...BASE, "models/m.sql": reading(table), ...more });
  return files.tables("models/m.sql").filter((name) => name !== "z")[0];
}

describe("the relation that dbt builds", () => {
  test.each([
    ["ref('orders')", "sandbox.me.orders", {}],
    ["ref('daily')", "sandbox.me_marts.daily", {}],
    ["this", "sandbox.me.m", {}],
    ["ref('old')", "sandbox.me_marts.older", { "models/marts/old.sql": "select 1" }],
    ["ref('daily')", "main.dw_marts.daily", config({ "target.name": "prod" })],
    ["ref('daily')", "dw_marts.daily", config({ "target.name": "emr" })],
    ["ref('daily')", "sandbox.you_marts.daily", config({ who: "you" })],
    ["ref('daily')", "${target.schema}_marts.daily", { "profiles.yml": "" }],
    ["ref('daily')", "dw_marts.daily", { "profiles.yml": "", ...config({ "target.schema": "dw" }) }],
    ["ref('daily')", "sandbox.me_a.daily", { "models/p.yml": "models: [{ name: daily, config: { schema: a } }]" }],
    [
      "ref('daily')",
      "c.me_b.d_eu",
      {
        "models/p.yml": "models: [{ name: daily, config: { schema: a } }]",
        "models/marts/daily.sql":
          "{% set r = var('region') %}{{ config(schema='b', alias='d_' ~ r, database='c') }} select 1",
      },
    ],
    ["ref('py')", "sandbox.me.snake", { "models/py.py": 'def model(dbt, session):\n    dbt.config(alias="snake")\n' }],
    ["ref('codes')", "sandbox.me_seeds.codes", { "seeds/codes.csv": "k" }],
    [
      "ref('snap')",
      "sandbox.history.snap",
      { "snapshots/s.sql": "{% snapshot snap %}{{ config(target_schema='history') }} select 1 {% endsnapshot %}" },
    ],
    [
      "ref('snap')",
      "sandbox.me_h.snap",
      { "snapshots/s.yml": "snapshots: [{ name: snap, relation: \"ref('orders')\", config: { schema: h } }]" },
    ],
    ["source('web', 'events')", "sandbox.landing.events_v2", {}],
    ["var('events')", "sandbox.live_raw.events_v2", config({ raw: "live_raw" })],
    ["source('crm', 'people')", "other.crm.people", {}],
    ["source('no', 'such')", "no.such", {}],
    ["ref('orders' if var('region') == 'eu' else 'daily')", "sandbox.me.orders", {}],
    [
      "pick('orders')",
      "sandbox.me.orders",
      { "macros/p.sql": "{% macro pick(n) %}{{ return(ref(n)) }}{% endmacro %}" },
    ],
  ])("%s is %s", async (call, expected, more) => expect(await tableOf(`{{ ${call} }}`, more)).toBe(expected));

  test("versions", async () => {
    const more = {
      "models/p.yml":
        "models: [{ name: dim, latest_version: 2, versions: [{ v: 1, config: { alias: dim } }, { v: 2 }, { v: 3 }] }]",
      ...Object.fromEntries([1, 2, 3].map((v) => [`models/dim_v${v}.sql`, "select 1"])),
    };
    const found = await Promise.all(["", ", v=1", ", version=3"].map((v) => tableOf(`{{ ref('dim'${v}) }}`, more)));
    expect(found).toEqual(["sandbox.me.dim_v2", "sandbox.me.dim", "sandbox.me.dim_v3"]);
  });

  test("a package's model, whose settings the project overrides", async () => {
    const more = {
      "dbt_packages/ads/dbt_project.yml": "name: ads\nmodels: { ads: { +schema: ads } }",
      "dbt_packages/ads/models/orders.sql": "{{ config(alias='clicks') }} select 1",
    };
    expect(await tableOf("{{ ref('ads', 'orders') }}", more)).toBe("sandbox.me_ads.clicks");
    const overriding = { ...more, "dbt_project.yml": PROJECT.replace("models:", "models:\n  ads: { +alias: own }") };
    expect(await tableOf("{{ ref('ads', 'orders') }}", overriding)).toBe("sandbox.me_ads.own");
  });

  test.each([
    [
      "{% if custom is none %}{{ target.schema }}{% else %}\n  {{ custom | trim }}\n{% endif %}",
      {},
      "sandbox.marts.daily",
    ],
    ["{{ generate_schema_name_for_env(custom, node) }}", {}, "sandbox.me.daily"],
    ["{{ generate_schema_name_for_env(custom, node) }}", { "target.name": "prod" }, "main.marts.daily"],
    ["{{ node.fqn[1] }}_{{ node.resource_type }}", {}, "sandbox.marts_model.daily"],
    ["{{ run_query('x') }}", {}, "sandbox.${schema.marts}.daily"],
    ["{{ run_query('x') }}", { "schema.marts": "gold" }, "sandbox.gold.daily"],
  ])("generate_schema_name as %s", async (body, variables, expected) => {
    const macro = `{% macro generate_schema_name(custom, node) -%}${body}{%- endmacro %}`;
    expect(await tableOf("{{ ref('daily') }}", { "macros/g.sql": macro, ...config(variables) })).toBe(expected);
  });

  test("each value names its file", async () => {
    const files = await project({ ...BASE, "models/m.sql": reading("{{ source('web', 'events') }}") });
    expect(files.assumptions("models/m.sql")).toEqual([
      "dbt runs with the target `dev` of `profiles.yml` and `raw` has the value that `dbt_project.yml` gives it",
    ]);
  });

  test("a config or a comment may still key a table by its call", async () => {
    const tables = config({}, { old: { rows: 1 }, "web.events": { rows: 2 } });
    const more = { ...tables, "models/marts/old.sql": "select 1" };
    expect(await tableOf("{{ ref('old') }}", more)).toBe("old");
    expect(await tableOf("{{ source('web', 'events') }}", more)).toBe("web.events");
    expect(await tableOf("/* joinlens: orders = a.b */ {{ ref('orders') }}")).toBe("a.b");
  });

  test("a Python model reads the same relations", async () => {
    const source = 'def model(dbt, session):\n    return dbt.ref("daily").join(dbt.source("crm", "people"), "k")\n';
    const files = await project({ ...BASE, "models/m.py": source });
    expect(files.tables("models/m.py")).toEqual(["other.crm.people", "sandbox.me_marts.daily"]);
  });
});

describe("a model's query", () => {
  const MODEL = `select * from a
    {% if var('region') == 'us' %} join us using (k) {% else %} join eu using (k) {% endif %}
    {% if is_incremental() %} join {{ this }} using (k) {% endif %}`;

  test.each([
    ["", {}, ["a", "eu"]],
    ["", { region: "us" }, ["a", "us"]],
    ["{{ config(materialized='incremental') }}", {}, ["a", "eu", "sandbox.me.m"]],
    ["{{ config(materialized='incremental') }}", { is_incremental: false }, ["a", "eu"]],
  ])("takes the branches that its variables choose: %s %j", async (head, variables, expected) => {
    const files = await project({ ...BASE, ...config(variables), "models/m.sql": head + MODEL });
    expect(files.tables("models/m.sql")).toEqual(expected);
  });

  test("a macro's join is shown where it is called, and not in its own file", async () => {
    const files = await project({
      ...BASE,
      "macros/j.sql": "{% macro with_orders() %} join {{ ref('orders') }} using (k) {% endmacro %}",
      "models/m.sql": "select * from a\n  {{ with_orders() }}\njoin b using (k)",
    });
    const places = files.report("models/m.sql").joins.map(({ span }) => positionOf(span.unit, span.start));
    expect(places).toEqual([
      { line: 2, column: 3 },
      { line: 3, column: 1 },
    ]);
    expect(files.tables("models/m.sql")).toContain("sandbox.me.orders");
    expect(files.report("macros/j.sql").joins).toEqual([]);
  });

  test("of a model's forms for several warehouses, only Spark's is read", async () => {
    const form = (type) => `{{ config(enabled=target.type == '${type}', alias='${type}') }} ${reading("a")}`;
    const more = { "models/a/t.sql": form("snowflake"), "models/b/t.sql": form("databricks") };
    const files = await project({ ...BASE, ...more });
    expect(["a", "b"].map((folder) => files.report(`models/${folder}/t.sql`).joins.length)).toEqual([0, 1]);
    expect(await tableOf("{{ ref('t') }}", more)).toBe("sandbox.me.databricks");
  });

  test("dbt_utils' series has its rows", async () => {
    const sql = "with n as ({{ dbt_utils.generate_series(52) }}) select * from a cross join n";
    const files = await project({ ...BASE, "models/m.sql": sql });
    expect(files.predictions("models/m.sql")[0].right.rows).toMatchObject({ likely: 52 });
  });
});

test.each([
  ["stage.sql", "select * from {{ source('web', 'events') }}"],
  ["stage.sql", "{{ config(materialized='ephemeral') }} select * from {{ var('events') }}"],
  ["stage.sql", "{{ config(alias='other') }} select * from {{ var('events') }}"],
  ["stage.py", 'def model(dbt, session):\n    return dbt.source("web", "events").select("k")\n'],
])("a ref() has the rows that its model gives: %s %s", async (name, text) => {
  const tables = { "sandbox.landing.events_v2": { rows: 5000, bytes: "1MB", columns: { k: "bigint" } } };
  const models = { [`models/${name}`]: text, "models/m.sql": reading("{{ ref('stage') }}") };
  const files = await project({ ...BASE, ...config({}, tables), ...models });
  expect(files.predictions("models/m.sql")[0].left.rows).toMatchObject({ likely: 5000 });
});

describe("the project's files", () => {
  test("an edit, a new file and a deletion each reach the model", async () => {
    const files = await project({ ...BASE, "models/m.sql": reading("{{ ref('daily') }}") });
    const table = () => files.tables("models/m.sql")[0];
    expect(table()).toBe("sandbox.me_marts.daily");
    files.write("dbt_project.yml", PROJECT.replace("+schema: marts", "+schema: gold"));
    expect(table()).toBe("sandbox.me_gold.daily");
    files.write("models/marts/new/p.yml", "models: [{ name: daily, config: { alias: a } }]");
    expect(table()).toBe("sandbox.me_gold.a");
    files.write("models/marts/daily.sql", "{{ config(alias='b') }} select 1");
    expect(table()).toBe("sandbox.me_gold.b");
    files.remove("dbt_project.yml");
    expect(table()).toBe("daily");
  });

  test("a broken one gives one problem, and the models are still read", async () => {
    const models = { "models/m.sql": reading("{{ ref('orders') }}"), "models/n.sql": reading("{{ ref('orders') }}") };
    const files = await project({ ...BASE, ...models, "dbt_project.yml": "name: [shop\nvars: 1" });
    for (const name of Object.keys(models)) expect(files.tables(name)).toEqual(["${target.schema}.orders", "z"]);
    expect(files.service.projectProblems()).toMatchObject([
      { path: files.pathOf("dbt_project.yml"), fatal: false, message: expect.stringContaining("not valid YAML") },
    ]);
    files.write("dbt_project.yml", PROJECT);
    files.report("models/m.sql");
    expect(files.service.projectProblems()).toEqual([]);
  });

  test("variables that name each other end in unknown", async () => {
    const more = { "dbt_project.yml": `name: shop\nvars: { a: "{{ var('b') }}{{ var('b') }}", b: "{{ var('a') }}" }` };
    expect(await tableOf("s.{{ var('a') }}", more)).toContain("${");
  });

  test("they are listed once for all models, and a model's edit lists nothing again", () => {
    const names = ["a.sql", "b.sql", "c.sql"];
    const listed = [];
    const files = new Files({
      read: (path) =>
        path === "/p/dbt_project.yml" ? { text: PROJECT } : path.endsWith(".sql") ? { text: "select 1" } : undefined,
      entries: (folder) =>
        listed.push(folder) && folder === "/p/models" ? names.map((name) => ({ name, isFolder: false })) : [],
    });
    for (const name of names) {
      const { model } = projectSettingsOf(`/p/models/${name}`, files, new Set());
      expect(model).toEqual({ table: `\${target.schema}.${name[0]}`, materialized: "table" });
      files.forget(`/p/models/${name}`);
    }
    expect(listed).toEqual([...new Set(listed)]);
  });
});
