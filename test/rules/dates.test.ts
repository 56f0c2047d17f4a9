import { plainText } from "@joinlens/engine/base";
import { upperBoundOf } from "@joinlens/engine/detectors";
import { describe, expect, test } from "vitest";
import { job } from "./support";

const A_DAY = 1e6;
const range = (type: string, min, max, distinct = 365) => ({ type, distinct, nulls: 0, hot: [], min, max });

/** A million events on each day from 1 January to 30 December 2024. Each column holds the day in another form. */
const config = (top = {}, events = {}) => ({
  spark: { conf: { "spark.sql.adaptive.enabled": false, "spark.sql.optimizer.runtime.bloomFilter.enabled": false } },
  tables: {
    events: {
      rows: 365 * A_DAY,
      bytes: "365GB",
      partitionedBy: ["day"],
      columns: {
        k: { type: "bigint", distinct: 5e7, nulls: 0, hot: [] },
        day: range("date", "2024-01-01", "2024-12-30"),
        ts: range("timestamp", "2024-01-01 00:00:00", "2024-12-30 23:59:59", 3e7),
        iso: range("string", "2024-01-01", "2024-12-30"),
        compact: range("string", "20240101", "20241230"),
        number: range("int", 20240101, 20241230),
        epoch_time: range("bigint", 1704067200, 1735603199, 3e7),
        born: range("date", "1950-01-01", "2005-12-31", 20454),
        unmeasured: { type: "date", distinct: 365, nulls: 0 },
      },
      ...events,
    },
    users: { rows: 5e7, bytes: "20GB", primaryKey: ["k"], columns: { k: { type: "bigint", distinct: 5e7, nulls: 0 } } },
  },
  ...top,
});

const HEAD = `import argparse, os, time, arrow, pendulum
from datetime import date, datetime, timedelta
from pyspark.sql import functions as F
parser = argparse.ArgumentParser()
parser.add_argument("--start")
parser.add_argument("--days", type=int, default=3)
args = parser.parse_args()
events, users = spark.table("events"), spark.table("users")
`;

const source = (condition: string) => `${HEAD}events.where(${condition}).join(users, "k").write.saveAsTable("out")\n`;

async function filtered(condition: string, settings: object = config()) {
  const { predictions, file } = await job(source(condition), settings);
  const [join] = predictions(file);
  return {
    join,
    days: Number((join.left.rows.likely / A_DAY).toFixed(2)),
    assumed: join.assumptions.map((each) => plainText(each, () => "line")).join(". "),
  };
}

const sql = (condition: string) => JSON.stringify(condition);
const TODAY = config({ today: "2024-12-30", variables: { start: "2024-12-21" } });

test.each([
  ["day >= date_sub(current_date(), 1)", 2],
  ["day > current_date - 7", 7],
  ["day = current_date() - INTERVAL 1 DAY", 1],
  ["day >= now() - INTERVAL 2 DAYS", 2],
  ["day >= add_months(current_date(), -1)", 31],
  ["day >= trunc(current_date(), 'MM')", 30],
  ["day BETWEEN date_trunc('quarter', now()) AND last_day('2024-10-05')", 31],
  ["datediff(current_date(), day) <= 7", 8],
  ["NOT datediff(current_date(), day) > 7", 8],
  ["year(day) = 2024 AND month(day) = 2", 29],
  ["dayofweek(day) = 2", 53],
  ["day > current_date()", 0],
  ["day < '2024-01-11' OR day = current_date()", 11],
  ["ts >= current_timestamp() - INTERVAL 12 HOURS", 0.5],
  ["to_date(ts) = '2024-06-28'", 1],
  ["to_date(ts) >= '2024-06-01' AND to_date(ts) < '2024-06-11'", 10],
  ["CAST(ts AS DATE) IN ('2024-06-28', '2024-03-01')", 2],
  ["date_format(ts, 'yyyyMM') = '202402'", 29],
  ["unix_timestamp(ts) > unix_timestamp() - 3 * 86400", 3],
  ["epoch_time >= unix_timestamp(date_sub(current_date(), 4))", 5],
  ["to_date(from_unixtime(epoch_time)) = '2024-06-28'", 1],
  ["iso >= date_sub(current_date(), 9)", 10],
  ["iso BETWEEN '2024-02-01' AND '2024-03-01'", 30],
  ["iso LIKE '2024-02%'", 29],
  ["substring(iso, 6, 2) = '02'", 29],
  ["compact >= date_format(date_sub(current_date(), 1), 'yyyyMMdd')", 2],
  ["to_date(compact, 'yyyyMMdd') > current_date() - 5", 5],
  ["compact = '20240628'", 1],
  ["number BETWEEN 20240131 AND 20240201", 2],
  ["number >= CAST(date_format(current_date() - 30, 'yyyyMMdd') AS INT)", 31],
])("%s keeps %d days", async (condition, days) => {
  const found = await filtered(sql(condition), TODAY);
  expect([found.days, upperBoundOf(found.join)]).toEqual([days, undefined]);
});

test.each([
  ['F.col("day") >= args.start', 10],
  ['F.col("day").between(F.date_sub(F.lit(args.start), 6), args.start)', 7],
  ['F.col("day") >= os.environ.get("SINCE", "2024-12-29")', 2],
  ['F.col("day") > F.date_sub(F.current_date(), args.days)', 3],
  ['F.col("day") > date.today() - timedelta(days=args.days)', 3],
  ['F.col("day") >= date.today().replace(day=1)', 30],
  ['F.col("day") > F.current_date() - timedelta(days=7)', 7],
  ['F.col("day") >= datetime.strptime(args.start, "%Y-%m-%d") - timedelta(days=5)', 15],
  ['F.col("day").isin([date.today() - timedelta(n) for n in range(4)])', 4],
  ["date.today() - timedelta(1) <= events.day", 2],
  ['F.col("ts") >= datetime.now() - timedelta(hours=6)', 0.25],
  [`f"compact >= '{datetime.utcnow() - timedelta(days=1):%Y%m%d}'"`, 2],
  [`f"day > current_date() - INTERVAL {args.days} DAYS"`, 3],
  ['F.col("number") >= int(time.strftime("%Y%m01"))', 30],
  ['F.col("iso") >= pendulum.today().subtract(weeks=1).to_date_string()', 8],
  ['F.col("compact") >= arrow.utcnow().shift(months=-1).floor("month").format("YYYYMMDD")', 60],
])("%s keeps %d days", async (condition, days) => {
  const found = await filtered(condition, TODAY);
  expect([found.days, upperBoundOf(found.join)]).toEqual([days, undefined]);
});

describe("today", () => {
  const measured = { measured: { date: "2024-12-28" } };
  describe.each([sql("day >= date_sub(current_date(), 1)"), 'F.col("day") >= date.today() - timedelta(1)'])(
    "in %s",
    (condition) => {
      test.each([
        ["is the config's", config({ today: "2024-12-01" }, measured), 31, /^(?!.*today)/],
        ["is a variable's", config({ variables: { today: "20241201" } }, measured), 31, /^(?!.*today)/],
        [
          "is a variable's first",
          config({ today: "2024-12-20", variables: { today: "2024/12/01" } }),
          31,
          /^(?!.*today)/,
        ],
        ["is else the day of measuring", config({}, measured), 4, /today is `2024-12-28`, the day on which/],
        ["is else the last partition", config(), 2, /today is `2024-12-30`, the last day in `events.day`/],
      ])("%s", async (_, settings, days, says) => {
        expect(await filtered(condition, settings)).toMatchObject({ days, assumed: expect.stringMatching(says) });
      });

      test("is followed when it changes", async () => {
        const { predictions, write, file } = await job(source(condition), config({ today: "2024-12-01" }));
        const days = () => Math.round(predictions(file)[0].left.rows.likely / A_DAY);
        const withUsersOf = (date: string) => {
          const { tables, ...rest } = config();
          return { ...rest, tables: { ...tables, users: { ...tables.users, measured: { date } } } };
        };
        const seen = [config({ today: "2024-12-11" }), withUsersOf("2024-12-21"), withUsersOf("2024-12-26")].map(
          (next) => {
            write("joinlens.yaml", next);
            return days();
          },
        );
        expect(seen).toEqual([21, 11, 6]);
      });
    },
  );

  test("prunes the partitions that Spark's planner counts", async () => {
    const [all, week] = await Promise.all(
      ["day >= '2020-01-01'", "day > current_date() - 7"].map((it) => filtered(sql(it))),
    );
    expect((365 * Number(week.join.left.plannerBytes.likely)) / Number(all.join.left.plannerBytes.likely)).toBeCloseTo(
      7,
    );
  });

  test("removes no join for the sake of one weekday", async () => {
    // 30 December 2024 is a Monday.
    const { join, days } = await filtered(sql("dayofweek(current_date()) = 1"), TODAY);
    expect([join.status, days, upperBoundOf(join)?.settledBy]).toEqual(["planned", 365, []]);
  });

  test("does not end a wait for a deadline, or time a stopwatch", async () => {
    expect((await filtered('F.col("day") >= date.today() - (datetime.now() - datetime.now())', TODAY)).days).toBe(365);
  });
});

describe("past the last measured day, a table has moved on", () => {
  const measured = { measured: { date: "2024-12-30" } };
  test.each([
    ["day >= date_sub(current_date(), 6)", "2025-03-01", 7],
    ["day >= date_sub(current_date(), 6)", "2025-01-02", 7],
    ["day = date_sub(current_date(), 1)", "2025-03-01", 1],
    ["datediff(current_date(), day) < 3", "2025-03-01", 3],
    ["compact >= date_format(current_date() - 1, 'yyyyMMdd')", "2025-03-01", 2],
    ["ts >= now() - INTERVAL 6 HOURS", "2025-03-01", 0.25],
    ["day >= '2024-12-21'", "2025-01-09", 20],
    ["day = '2025-02-01'", undefined, 1],
    ["day IN ('2025-02-01', '2025-02-03')", undefined, 2],
    ["day BETWEEN '2025-02-01' AND '2025-02-07'", undefined, 7],
    ["to_date(ts) = '2025-02-01'", undefined, 1],
    ["number = 20250201", undefined, 1],
  ])("%s on %s", async (condition, today, days) => {
    expect(await filtered(sql(condition), config({ today }, measured))).toMatchObject({
      days,
      assumed: expect.stringMatching(/measured up to `2024-?12-?30.*`, now reaches `2025/),
    });
  });

  test.each([
    ["born >= '2010-01-01'", 0],
    ["day = '9999-12-31'", 0],
    ["day BETWEEN '2024-06-01' AND '2024-06-10'", 10],
  ])("but not for %s", async (condition, days) => {
    expect(await filtered(sql(condition), config({ today: "2025-03-01" }, measured))).toMatchObject({
      days,
      assumed: expect.not.stringContaining("now reaches"),
    });
  });

  test("so tables that were measured on different days still meet", async () => {
    const { tables, ...rest } = config({}, measured);
    const days = { rows: 335, bytes: "9KB", measured: { date: "2024-11-30" }, primaryKey: ["day"] };
    const { predictions, file } = await job(
      "SELECT * FROM events e JOIN days d ON e.day = d.day WHERE d.day > current_date() - 5",
      {
        ...rest,
        tables: { ...tables, days: { ...days, columns: { day: range("date", "2024-01-01", "2024-11-30", 335) } } },
      },
      "sql",
    );
    expect(predictions(file)[0].outputRows.likely / A_DAY).toBeCloseTo(5);
  });

  test("and its warning stays", async () => {
    const settings = config({ today: "2025-03-01" }, { ...measured, rows: 365e8 });
    settings.tables.events.columns.k.hot = [{ value: 7, share: "40%" }];
    const { found } = await job(source(sql("day = current_date() - 1")), settings);
    expect(found).toMatchObject([{ rule: "skewed-join", message: expect.stringMatching(/^4[01]M rows/) }]);
  });
});

describe("a filter whose share is unknown names what would tell it", () => {
  const bare = { tables: { ...config().tables, events: { rows: 1e9, columns: { k: "bigint", day: "date" } } } };
  test.each([
    ['F.col("day") >= args.start', config(), ["start"]],
    [`f"day >= '{args.start}'"`, config(), ["start"]],
    [`f"day >= current_date() - INTERVAL {args.start} DAYS"`, config(), ["start"]],
    ['F.col("day") >= datetime.strptime(args.start, "%Y-%m-%d").date() - timedelta(1)', config(), ["start"]],
    ['F.col("iso") >= (date.today() - timedelta(days=int(args.start))).isoformat()', config(), ["start"]],
    [sql("unmeasured >= '2024-06-01'"), config(), ["unmeasured.min", "unmeasured.max"]],
    [sql("day >= current_date() - 1"), bare, ["today", "day.min", "day.max"]],
    ['F.col("day") >= date.today() - timedelta(1)', bare, ["today", "day.min", "day.max"]],
    [sql("day = '2024-06-01'"), bare, ["day.distinct"]],
    [sql("day IS NULL"), bare, ["day.nulls"]],
    [sql("iso RLIKE '7'"), config(), []],
  ])("%s", async (condition, settings, names) => {
    const { settledBy } = upperBoundOf((await filtered(condition, settings)).join);
    expect(settledBy.map((each) => each.name ?? `${each.column}.${each.field}`)).toEqual(names);
  });
});

test.each(['F.col("day") == date.today()', sql("day = current_date()"), 'F.col("day") == args.start'])(
  "no fix lists the day that %s picks",
  async (condition) => {
    const settings = config({ today: "2024-12-30", variables: { start: "2024-12-30" } }, { rows: 365e8 });
    settings.tables.users.columns.day = range("date", "2024-01-01", "2024-12-30");
    const code = source(condition).replace('users, "k"', 'users, "day", "left"');
    const { fix, file } = await job(code, settings);
    for (const id of ["salt-hot-keys", "split-hot-keys"]) expect(fix(file, id).refused).toMatch(/A filter picks/);
    expect(fix(file, "salt").text).not.toContain("2024");
  },
);

test.each([
  ["day - timedelta(days=2)", 3],
  ['day.strftime("%Y-%m-01")', 30],
])("a variable can stand for a date in %s", async (start, days) => {
  const code = `${HEAD}def run(day: date):\n    events.where(F.col("day") >= ${start}).join(users, "k").count()\n`;
  const { predictions, file } = await job(code, config({ variables: { day: "2024-12-30" } }));
  expect(predictions(file)[0].left.rows.likely).toBeCloseTo(days * A_DAY);
});

test.each([
  ["s3://logs/2024/12/02", undefined, 77],
  ["s3://logs/${day}", undefined, 77],
  ["s3://logs/2024/12/02", "2024-12-30", undefined],
  ["s3://other/2024/12/02", undefined, undefined],
])("a path that the clock names finds %s, with today as %s", async (key, today, rows) => {
  const settings = config({ today });
  settings.tables[key] = { rows: 77, bytes: "1MB" };
  const code = `${HEAD}spark.read.parquet(f"s3://logs/{date.today():%Y/%m/%d}").join(users, "k", "full").count()\n`;
  const { predictions, file } = await job(code, settings);
  expect(predictions(file)[0].left.rows.likely).toBe(rows);
});
