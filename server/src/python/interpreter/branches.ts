import type { SavedState } from "../values/evaluation";
import type { Fork, Place } from "../values/place";
import type { Changes, Store } from "../values/undo-log";
import { isNone, isTracked, truthOf, type Value } from "../values/value";
import { mergeBindings } from "./merge";

/** How a block ended, where that was not by reaching its end. */
export type Exit = "return" | "break" | "continue" | "raise" | undefined;

interface Path {
  readonly changes: Changes;
  readonly state: SavedState;
  readonly exit: Exit;
}

/** Runs a branch and undoes it. What it built in a library remains. */
export function explore({ at }: Place, branch: () => Exit): Path {
  const { evaluation } = at;
  const before = evaluation.saveState();
  let exit: Exit;
  const changes = evaluation.undoLog.attempt(() => {
    exit = branch();
  });
  const state = evaluation.saveState();
  evaluation.restoreState(before);
  return { changes, state, exit };
}

/** Keeps the names that only a dropped path sets, since a likely value is better than none. */
export function fillUnsetFrom({ at }: Place, { changes }: Path): void {
  for (const [store, values] of changes) {
    for (const [key, value] of values) {
      const present = store.get(key);
      const isBlank = !present || (present.kind === "constant" && isNone(present) && isTracked(value));
      if (value && isBlank) at.evaluation.undoLog.write(store, key, value);
    }
  }
}

function mergePaths(fork: Fork, paths: readonly Path[]): void {
  const written = new Map<Store, Set<string>>();
  for (const { changes } of paths) {
    for (const [store, values] of changes)
      written.set(store, new Set([...(written.get(store) ?? []), ...values.keys()]));
  }
  fork.at.evaluation.mergeStates(paths.map(({ state }) => state));
  for (const [store, keys] of written) {
    for (const key of keys) {
      const bindings = paths.flatMap(({ changes }) => changes.get(store)?.get(key) ?? store.get(key) ?? []);
      if (bindings.length > 0) fork.at.evaluation.undoLog.write(store, key, mergeBindings(bindings, fork));
    }
  }
}

/** Runs each branch of a choice that cannot be told, and goes on with what the branches that reach their end agree on. */
export function exploreAll(fork: Fork, branches: readonly (() => Exit)[]): Exit {
  const paths = branches.map((branch) => explore(fork, branch));
  const leaving = paths.filter(({ exit }) => exit !== undefined && exit !== "raise");
  const onward = paths.filter(({ exit }) => exit === undefined);
  const kept = [onward, leaving, paths].find((some) => some.length > 0) as Path[];
  mergePaths(fork, kept);
  for (const path of paths) if (!kept.includes(path)) fillUnsetFrom(fork, path);
  if (onward.length > 0 && leaving.length > 0) fork.at.evaluation.undoLog.enterConditional();
  return (kept.find(({ exit }) => exit !== "return") ?? kept[0])?.exit;
}

/** The truth of a value on which the code's path depends. */
export function decide(value: Value, place: Place): boolean | undefined {
  if (value.kind === "unknown") value.onDecision?.(place);
  return truthOf(value);
}
