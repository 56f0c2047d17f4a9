/** The fewest insertions, deletions, changes and swaps of neighbours that turn one text into the other. */
export function editDistance(a: string, b: string): number {
  let [older, previous] = [[] as number[], Array.from({ length: b.length + 1 }, (_, index) => index)];
  for (let row = 1; row <= a.length; row++) {
    const current = [row];
    for (let column = 1; column <= b.length; column++) {
      const swapped = a[row - 1] === b[column - 2] && a[row - 2] === b[column - 1];
      current[column] = Math.min(
        (previous[column] as number) + 1,
        (current[column - 1] as number) + 1,
        (previous[column - 1] as number) + Number(a[row - 1] !== b[column - 1]),
        swapped ? (older[column - 2] ?? Number.POSITIVE_INFINITY) + 1 : Number.POSITIVE_INFINITY,
      );
    }
    [older, previous] = [previous, current];
  }
  return previous[b.length] as number;
}

/** The candidate that a misspelt word most likely means, ignoring case, if any is close. */
export function closestTo<Candidate extends string>(
  word: string,
  candidates: readonly Candidate[],
  maxEdits = Math.min(Math.ceil(word.length / 3), 4),
): Candidate | undefined {
  const near = candidates
    .filter((candidate) => Math.abs(candidate.length - word.length) <= maxEdits)
    .map((candidate) => ({ candidate, edits: editDistance(word.toLowerCase(), candidate.toLowerCase()) }))
    .filter(({ edits }) => edits <= maxEdits);
  return near.sort((a, b) => a.edits - b.edits)[0]?.candidate;
}

/** Spark matches the names of columns in any letter case. */
export const sameName = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();
