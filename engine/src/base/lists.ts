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

/** Whether two lists agree item by item, by identity unless `isSame` says how. */
export function sameItems<Item>(
  a: readonly Item[],
  b: readonly Item[],
  isSame?: (a: Item, b: Item) => boolean,
): boolean {
  if (a.length !== b.length) return false;
  for (let index = 0; index < a.length; index++)
    if (isSame ? !isSame(a[index] as Item, b[index] as Item) : a[index] !== b[index]) return false;
  return true;
}

/** Adds an item to the list under a key. */
export function append<Key, Item>(lists: Map<Key, Item[]>, key: Key, item: Item): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

/** The groups are in the order of their first items. */
export function groupBy<Item>(items: readonly Item[], keyOf: (item: Item) => unknown): [Item, ...Item[]][] {
  const groups = new Map<unknown, [Item, ...Item[]]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return [...groups.values()];
}
