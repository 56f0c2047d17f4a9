import { describe, expect, test } from "vitest";
import { parseTemplate, Renderer, SqlGlobals } from ".";

function render(text, variables = {}, takesValues = true) {
  const renderer = new Renderer();
  const inputs = {
    variable: ({ name }) => (name in variables ? { value: variables[name] } : undefined),
    takesValues: () => takesValues,
  };
  const { outputs } = renderer.render(parseTemplate(text), new SqlGlobals(renderer, inputs, undefined));
  return outputs.map((output) => output.text).join("");
}

describe("what is known renders as in Jinja", () => {
  test.each([
    ["{{ 1 + 2 * 3 }} {{ -7 // 2 }} {{ -7 % 3 }} {{ (1 + 1) ~ 'a' }}", "7 -4 2 2a"],
    ["a  {{- 'b' -}} \n c {#- note #} d", "abc d"],
    ["{{ 'a' if 1 > 2 else 'b' if 2 not in [1] else 'c' }}{{ 'd' if none }}", "b"],
    ["{{ '' or 'x' }} {{ 'y' and 'z' }} {{ not 1 == 2 }} {{ none is not none }}", "x z True False"],
    ["{{ ' Ab ' | trim | lower | replace('a', 'c') }} {{ 'a.b'.split('.')[-1] }} {{ 'abc'[1:] }}", "cb b bc"],
    ["{% set d = {'a': {'b': 1}} %}{{ d.a['b'] }} {{ d.c is defined }} {{ d.get('c', 2) }}", "1 False 2"],
    ["{{ '}}' }} {{ {'a': {'b': 2}}.a.b }}", "}} 2"],
    ["{% for k, v in {'a': 1, 'b': 2}.items() %}{{ k }}{{ v }}{{ ',' if not loop.last }}{% endfor %}", "a1,b2"],
    ["{% for n in range(5) if n % 2 %}{{ loop.index }}:{{ n }} {% endfor %}", "1:1 2:3 "],
    ["{% for n in [] %}a{% else %}b{% endfor %}", "b"],
    ["{% set l = [] %}{% for n in [1, 2] %}{% do l.append(n) %}{% endfor %}{{ l | join('+') }}", "1+2"],
    ["{% set n = 1 %}{% for m in [2] %}{% set n = m %}{% endfor %}{{ n }}", "1"],
    ["{% set ns = namespace(n=1) %}{% for m in [2] %}{% set ns.n = m %}{% endfor %}{{ ns.n }}", "2"],
    ["{% set t %}a_{{ 1 }}{% endset %}{{ t }}", "a_1"],
    ["{% macro m(a, b='y') %}{{ a }}{{ b }}{% endmacro %}{{ m('x') }} {{ m(b=1, a=2) }}", "xy 21"],
    ["{% macro m() %}{{ return([1, 2]) }} unseen{% endmacro %}{{ m()[1] }}", "2"],
    ["{% raw %}{{ 1 }}{% endraw %}", "{{ 1 }}"],
  ])("%s", (template, expected) => expect(render(template)).toBe(expected));
});

describe("variables", () => {
  const variables = { ds: "2024-03-01", env: "prod", days: "7", full: "false", DB: "d" };

  test.each([
    ["{{ env }} {{ params.env }} {{ params['env'] }} {{ var.value.env }}", "prod prod prod prod"],
    ["{{ dag_run.conf.get('env', 'x') }} {{ other | default('y') }} {{ env.upper() }}", "prod y PROD"],
    ["{{ ds_nodash }} {{ macros.ds_add(ds, -1) }}", "20240301 2024-02-29"],
    ["{{ var('days', 1) + 1 }} {{ var('none', 3) }} {{ env_var('DB', 'x') }}", "8 3 d"],
    ["{% if var('full', true) %}a{% elif env == 'prod' %}b{% else %}c{% endif %}", "b"],
  ])("%s", (template, expected) => expect(render(template, variables)).toBe(expected));

  test("an unset one is a hole of its name, and what is computed from it waits on it", () => {
    expect(render("{{ params.db }}.t_{{ var('env') | upper }} {{ macros.ds_add(ds, 1) }} {{ f(1) }}")).toBe(
      "${db}.t_${env} ${macros.ds_add(ds,1)←ds} ${f(1)}",
    );
  });

  test("none is taken where any value must do, and never a secret", () => {
    expect(render("{{ env }} {{ var('n', 1) }}", variables, false)).toBe("${env} ${n}");
    expect(render("{{ env_var('API_TOKEN') }}", { API_TOKEN: "s3cret" })).toBe("${API_TOKEN}");
  });
});

describe("what cannot be told", () => {
  test.each([
    ["{% if f() %}a{% else %}b{% endif %}", "a"],
    ["{% if f() %}a{% else %} join b{% endif %}", "a join b"],
    ["{% if f() and false %}a{% else %}b{% endif %}", "b"],
    ["{% for c in f() %}{{ c }};{% endfor %}", "${c…};"],
    ["{% set t = 'a' %}{% if env == 'x' %}{% set t = 'b' %}{% endif %}{{ t }}", "${t←env}"],
    ["{% set l = [] %}{% if f() %}{% do l.append(1) %}{% endif %}{{ l | length }}", "${l|length…}"],
    ["{% macro m() %}{% if env %}a{% else %}b{% endif %}{% endmacro %}{{ m() }}", "${m()←env}"],
    ["{% macro m() %}{% if f() %}{{ return(1) }}{% endif %}{{ return(2) }}{% endmacro %}{{ m() }}", "${m()}"],
  ])("%s", (template, expected) => expect(render(template)).toBe(expected));
});

describe("bad input", () => {
  test.each([
    ["a {{ b \n {{ 1 }}", "a {{ b \n 1"],
    ["{% if true %}a", "a"],
    ["a{% endif %}{% else %}b", "ab"],
    [`x LIKE '{%"id"%}'`, `x LIKE '{%"id"%}'`],
    ["{{ 1 + }}", "${1+…}"],
  ])("%s", (template, expected) => expect(render(template)).toBe(expected));

  test.each([
    "{% macro m() %}{{ m() }}{{ m() }}{{ m() }}{{ m() }}{% endmacro %}{{ m() }}",
    `{% set s = 'ab' %}${"{% set s = s ~ s %}".repeat(40)}{{ s | length }}`,
    `{{ ${"(".repeat(5000)}1${")".repeat(5000)} }}`,
    `${"{% for a in range(200) %}".repeat(60)}{{ a }}`,
  ])("work past the limits ends in unknown: %#", (template) => {
    const text = render(template);
    expect(text).toContain("${");
    expect(text.length).toBeLessThan(1_000_000);
  });
});
