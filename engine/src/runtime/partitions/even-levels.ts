/** Partitions that get about the same rows. */
export interface Level {
  readonly count: number;
  readonly rows: number;
}

/** From this many keys in a partition on, their number is close to normally distributed. */
const MANY_KEYS = 30;
/** Partitions that differ by less than this share count as equal. */
const NO_DIFFERENCE = 0.005;
/** The mean of the top quarter of a normal distribution, in standard deviations. */
const TOP_QUARTER = 1.27;

/** How many partitions get 0, 1, 2, … keys, by the Poisson distribution. */
function byKeyCount(keys: number, partitions: number): Level[] {
  const mean = keys / partitions;
  const levels: Level[] = [];
  let [chance, below, placed] = [Math.exp(-mean), 0, 0];
  for (let each = 0; placed < partitions && each <= MANY_KEYS * 4; each++) {
    below += chance;
    const upTo = each === MANY_KEYS * 4 ? partitions : Math.round(below * partitions);
    const count = (each === 0 ? Math.min(upTo, partitions - 1) : Math.min(upTo, partitions)) - placed;
    if (count > 0) levels.unshift({ count, rows: each });
    placed += Math.max(0, count);
    chance *= mean / (each + 1);
  }
  return levels;
}

function aroundMean(keys: number, partitions: number): Level[] {
  const deviation = Math.sqrt((partitions - 1) / keys);
  // Close to the expected largest of that many normal draws.
  const extreme =
    Math.min(MANY_KEYS ** 0.5, 1.32 * Math.log(partitions) ** 0.5 - 0.5 + 0.04 * Math.log(partitions)) * deviation;
  if (extreme < NO_DIFFERENCE) return [{ count: partitions, rows: 1 }];
  const shoulder = Math.max(0, Math.floor(partitions / 4) - 1);
  const step = Math.min(TOP_QUARTER * deviation, extreme);
  return [
    { count: 1, rows: 1 + extreme },
    { count: shoulder, rows: 1 + step },
    { count: partitions - 2 - 2 * shoulder, rows: 1 },
    { count: shoulder, rows: 1 - step },
    { count: 1, rows: 1 - extreme },
  ].filter(({ count }) => count > 0);
}

/**
 * How keys of equal weight are likely to fill the partitions when their hashes are not worked out, largest first. Few
 * keys fill them unevenly.
 */
export function evenLevels(rows: number, keys: number, partitions: number): Level[] {
  if (rows === 0 || partitions === 1) return [{ count: partitions, rows }];
  const levels = (keys < MANY_KEYS * partitions ? byKeyCount : aroundMean)(Math.max(1, keys), partitions);
  const whole = levels.reduce((sofar, level) => sofar + level.count * level.rows, 0);
  return levels.map((level) => ({ count: level.count, rows: (level.rows / whole) * rows }));
}
