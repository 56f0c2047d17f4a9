import { expect, test } from "vitest";
import { EventLog, join, scan } from "../../logs/testing/event-log";
import { workspace } from "../../testing/workspace";
import { entriesFor } from "./run-entries";

const JOB = 'spark.table("shop.events").join(spark.table("shop.accounts"), "account_id").collect()';

async function entries(files: Record<string, string>, description = ""): Promise<string[]> {
  const sides = [scan("shop.events", "account_id#1L"), scan("shop.accounts", "account_id#2L")] as const;
  const plan = join("SortMergeJoin [account_id#1L], [account_id#2L], Inner", ...sides);
  const run = new EventLog().start(0, plan, { description }).end(0).read();
  const { service, pathOf } = await workspace(files);
  const found = entriesFor(run, Object.keys(files).map(pathOf), service);
  return Object.keys(files).filter((name) => found.includes(pathOf(name)));
}

test("the job and its copy are picked, and not another job or a test", async () => {
  const other = 'spark.table("shop.orders").join(spark.table("shop.bans"), "account_id").collect()';
  const files = { "job.py": JOB, "copy.py": JOB, "other.py": other, "tests/test_job.py": JOB };
  expect(await entries(files)).toEqual(["job.py", "copy.py"]);
});

test("a file has the words of what it imports", async () => {
  const files = { "main.py": "import steps", "steps.py": "import tables", "tables.py": JOB, "other.py": "import os" };
  expect(await entries(files)).toEqual(["main.py", "steps.py", "tables.py"]);
});

test("where no file names a table, the key picks them", async () => {
  expect(await entries({ "a.py": 'a.join(b, "account_id")', "b.py": 'a.join(b, "k")' })).toEqual(["a.py"]);
});

test("the file that Spark names is picked, whatever its words", async () => {
  expect(await entries({ "job.py": JOB, "run.py": "go()" }, "collect at /app/run.py:1")).toEqual(["job.py", "run.py"]);
});
