import { expect, test } from "vitest";
import { readConfig } from "../config/read-config";
import { readDocument } from "../documents/read-document";
import { isTestFile } from "./test-files";

const JOB = 'spark.table("a").join(spark.table("b"), "k").write.saveAsTable("c")\n';
const NOTEBOOK = "# Databricks notebook source\n";

function isTest(path, text = JOB, { folders = ["/p"], beside = [], config = undefined } = {}) {
  const files = {
    text: (other) => (beside.includes(other) ? "" : undefined),
    peek: () => readDocument(path, { text }),
  };
  return isTestFile(path, config && readConfig(config.path, config.text ?? ""), folders, files);
}

test.each([
  ["tests/data.py", JOB],
  ["src/pkg/test/util/frames.py", JOB],
  ["jobs/unittest_data/schemas.py", JOB],
  ["integration_tests/models/expected.sql", "SELECT 1"],
  ["Test Notebooks/orders.py", JOB],
  ["tests/assert_no_orphans.sql", "SELECT 1"],
  ["conftest.py", JOB],
  ["notebooks/py_unit_tests_orders.py", JOB],
  ["test_orders.py", "def test_total(spark):\n    total(spark.range(1)).show()\n"],
  ["orders_test.py", `import pytest\n${JOB}`],
  ["test.py", "class Orders(base.TestCase):\n    pass\n"],
  ["OrdersTest.py", `${NOTEBOOK}from runtime.nutterfixture import NutterFixture\n`],
  ["test_orders.py", `${NOTEBOOK}assert spark.table("a").count() == 2\n`],
  ["fixtures/frames.py", "import pytest\n"],
  ["macros/test_unique_pair.sql", "{% test unique_pair(model) %} SELECT 1 {% endtest %}"],
])("%s is a test", (name, text) => {
  expect(isTest(`/p/${name}`, text)).toBe(true);
});

test.each([
  ["ab_test.py", JOB],
  ["ab_test.py", "def test_lift(df):\n    assert df\n    return df\ntest_lift(spark.table('a')).show()\n"],
  ["test_accounts_load.py", JOB],
  ["test_accounts_load.py", `assert limit > 0\n${JOB}`],
  ["test_accounts.py", "import dlt\n@dlt.table\ndef test_accounts():\n    return spark.table('a')\n"],
  ["lab_tests/results.py", JOB],
  ["fixtures/results.py", JOB],
  ["latest/contest.py", "import unittest\n"],
  ["models/test_results.sql", "SELECT 1"],
])("%s is a job", (name, text) => {
  expect(isTest(`/p/${name}`, text)).toBe(false);
});

test.each([
  ["the working folder", "/test/p/job.py", { folders: ["/test/p"] }],
  ["a working folder of that name", "/home/test/job.py", { folders: ["/home/test"] }],
  ["a named folder", "/home/test/p/job.py", { folders: ["/home/test/p", "/home"] }],
  ["a config", "/p/test/q/job.py", { config: { path: "/p/test/q/joinlens.yaml" } }],
  ["a repository", "/p/test/q/job.py", { beside: ["/p/test/q/.git/HEAD"] }],
  ["a project's file", "/p/test/q/job.py", { beside: ["/p/test/q/pyproject.toml"] }],
  ["nothing", "/tmp/test/job.py", {}],
])("a folder named test does not count above a root that %s marks", (_, path, options) => {
  expect(isTest(path, JOB, options)).toBe(false);
});

test("a folder of tests stays one when the command names it, or when it has a project's file", () => {
  expect(isTest("/p/tests/data.py", JOB, { folders: ["/p/tests", "/p"] })).toBe(true);
  expect(isTest("/p/tests/data.py", JOB, { beside: ["/p/tests/pyproject.toml"] })).toBe(true);
});
