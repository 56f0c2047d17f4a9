import type { Attribute } from "../logical";
import { type FrameColumn, frameColumn } from "./frame";

/**
 * The unlisted columns of an open schema. One comes into being when the code first names it: `take` adds it to its
 * source and to every projection on the way up.
 */
export interface OpenColumns {
  /** The names that the code has read so far, by their lower case. */
  readonly seen: ReadonlyMap<string, string>;
  /** Names, in lower case, that a step on the way dropped or replaced. */
  readonly removed: ReadonlySet<string>;
  take(name: string): Attribute;
}

function remembered(make: (name: string) => Attribute): (name: string) => Attribute {
  const made = new Map<string, Attribute>();
  return (name) => {
    const attribute = made.get(name.toLowerCase()) ?? make(name);
    made.set(name.toLowerCase(), attribute);
    return attribute;
  };
}

/** The rest of a source, whose columns `add` makes on demand. */
export function restColumn(rest: Attribute, add: (name: string) => Attribute): FrameColumn {
  const seen = new Map<string, string>();
  const take = remembered((name) => {
    seen.set(name.toLowerCase(), name);
    return add(name);
  });
  return { ...frameColumn(rest), open: { seen, removed: new Set(), take } };
}

/** The same columns one step further up. */
export function carriedOpen(
  below: OpenColumns,
  carry: (attribute: Attribute) => Attribute,
  removed: readonly string[],
): OpenColumns {
  return {
    seen: below.seen,
    removed:
      removed.length === 0 ? below.removed : new Set([...below.removed, ...removed.map((name) => name.toLowerCase())]),
    take: remembered((name) => carry(below.take(name))),
  };
}

/** Carries up the columns that only other branches named, since a step that keeps the rest keeps those too. */
export function takeAllSeen(open: OpenColumns): void {
  for (const [key, name] of open.seen) if (!open.removed.has(key)) open.take(name);
}
