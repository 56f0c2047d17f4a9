import type { Session } from "@joinlens/engine/analyzer";
import { originAt, type Place } from "../values/place";
import type { Changes, Store } from "../values/undo-log";
import { isNone, truthOf, type Value } from "../values/value";
import { type Fork, mergeBindings } from "./merge";

/** How a block ended, where that was not by reaching its end. */
export type Exit = "return" | "break" | "continue" | "raise" | undefined;

interface Path {
  readonly changes: Changes;
  readonly state: Session["state"];
  readonly exit: Exit;
}

/** Runs a branch and takes it back. The plans that it made remain. */
export function explore({ at }: Place, branch: () => Exit): Path {
  const { session, undoLog } = at.evaluation;
  const before = session.state;
  let exit: Exit;
  const changes = undoLog.attempt(() => {
    exit = branch();
  });
  const { state } = session;
  session.state = before;
  return { changes, state, exit };
}

/** A name that only a side path sets is still better known than not at all. */
export function fillUnsetFrom({ at }: Place, { changes }: Path): void {
  for (const [store, values] of changes) {
    for (const [key, value] of values) {
      const present = store.get(key);
      const isBlank = !present || (present.kind === "constant" && isNone(present) && value?.kind === "frame");
      if (value && isBlank) at.evaluation.undoLog.write(store, key, value);
    }
  }
}

function mergeSettings(session: Session, paths: readonly Path[]): void {
  const [first, ...others] = paths as [Path, ...Path[]];
  session.state = first.state;
  if (others.every(({ state }) => state.settings === first.state.settings)) return;
  for (const setting of new Set(paths.flatMap(({ state }) => state.settings))) {
    const valueOn = ({ state }: Path): string | undefined =>
      state.settings.findLast(({ key }) => key === setting.key)?.value;
    if (others.some((path) => valueOn(path) !== valueOn(first))) session.doubt(setting);
  }
}

function mergePaths(fork: Fork, paths: readonly Path[]): void {
  const written = new Map<Store, Set<string>>();
  for (const { changes } of paths) {
    for (const [store, values] of changes)
      written.set(store, new Set([...(written.get(store) ?? []), ...values.keys()]));
  }
  mergeSettings(fork.at.evaluation.session, paths);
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
  if (value.kind === "unknown" && value.fromAccumulator)
    place.at.evaluation.session.facts.sharedVariables.push({ kind: "accumulator-decides", origin: originAt(place) });
  return truthOf(value);
}
