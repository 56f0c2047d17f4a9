/** `flatMap` by plain loops, for the paths that every keystroke takes. V8's own is some ten times slower. */
export function concatMap<Item, Result>(
  items: readonly Item[],
  change: (item: Item, index: number) => Result | readonly Result[],
): Result[] {
  const results: Result[] = [];
  for (let index = 0; index < items.length; index++) {
    const result = change(items[index] as Item, index);
    if (!Array.isArray(result)) results.push(result as Result);
    else for (let at = 0; at < result.length; at++) results.push(result[at]);
  }
  return results;
}
