// A run's figures in a scenario. The data is scaled as the tables are, and what Spark did with the old data is let go.
import { total } from "@joinlens/engine/cardinality";
import type { Observations, ObservedRows, ObservedSpread } from "@joinlens/engine/catalog";
import type { Scenario } from "./what-if-scenario";
import { LEAST_OTHERS } from "./what-if-tables";

/** NULLs keep their share. */
function reskewed(spread: ObservedSpread, rows: number, factor: number): ObservedSpread {
  const rowsOf = (isNull: boolean): number => total(spread.hot, (key) => (key.isNull === isNull ? key.rows : 0));
  const times = Math.min(factor, Math.max(1, ((rows - rowsOf(true)) * (1 - LEAST_OTHERS)) / rowsOf(false)));
  const hot = spread.hot.map((key) => (key.isNull ? key : { ...key, rows: key.rows * times }));
  return { ...spread, hot: hot.sort((a, b) => b.rows - a.rows) };
}

function scaledRows(observed: ObservedRows, growth: number, hotShare: number): ObservedRows {
  const { rows, tasks, keys } = observed;
  const spread = keys?.spread && reskewed(keys.spread, rows, hotShare);
  return {
    ...observed,
    rows: rows * growth,
    tasks: tasks && Math.ceil(tasks * growth),
    keys: keys && {
      ...keys,
      distinct: keys.distinct && keys.distinct * growth,
      spread: spread && {
        ...spread,
        hot: spread.hot.map((key) => ({ ...key, rows: key.rows * growth })),
        ceiling: spread.ceiling * growth,
      },
    },
  };
}

/** `tried` are the settings that the scenario makes. */
export function observedInScenario(
  observed: Observations,
  { growth = 1, hotShare = 1 }: Scenario,
  tried: ReadonlyMap<string, string>,
): Observations {
  const conf = observed.conf.filter(([key]) => !tried.has(key));
  if (growth === 1 && hotShare === 1) return { ...observed, conf };
  return {
    conf,
    rows: observed.rows.map((rows) => scaledRows(rows, growth, hotShare)),
    reads: observed.reads.map((read) => {
      const [rows, tasks] = [read.rows * growth, Math.ceil(read.tasks * growth)];
      return { ...read, rows, tasks, largestRows: (read.largestRows * read.tasks * growth) / tasks };
    }),
    // A side that was too large to broadcast stays so as it grows, and one that was small enough as it shrinks.
    plannings: observed.plannings.filter(
      ({ choice }) => growth === 1 || growth < 1 === choice.strategy.startsWith("Broadcast"),
    ),
    joins: [],
    stages: [],
    failedBroadcasts: growth < 1 ? [] : observed.failedBroadcasts,
  };
}

export const showsHotKey = (observed: Observations | undefined): boolean =>
  observed?.rows.some(({ keys }) => keys?.spread?.hot.some(({ isNull }) => !isNull)) ?? false;
