import type { Origin } from "../base";
import type { Root } from "../logical";
import { operatorsOf } from "../logical";
import type { Frame } from "./frame";
import { wholeRow } from "./projection";
import { select } from "./select";
import type { Caches } from "./session";
import { limit } from "./steps";
import { callTerm } from "./unresolved";

function changeCaches({ session }: Frame, caches: Caches): void {
  session.state = { ...session.state, caches };
}

/** Like Spark's, it marks the DataFrame itself: every later action that holds its plan reads the cache. */
export function cache(frame: Frame, origin: Origin): void {
  const { caches } = frame.session.state;
  if (!caches.has(frame.plan)) changeCaches(frame, new Map(caches).set(frame.plan, { computed: false, origin }));
}

export function uncache(frame: Frame): void {
  changeCaches(frame, new Map([...frame.session.state.caches].filter(([plan]) => plan !== frame.plan)));
}

function addRoot(frame: Frame, action: Root["action"], origin: Origin): void {
  const { session } = frame;
  if (session.worthPlanning.has(frame))
    session.roots.push({ plan: wholeRow(frame, origin), action, state: session.state, origin });
  else session.facts.otherActions.push({ plan: frame.plan, origin });
}

/** An action that reads every row and column. One that runs fills the caches beneath it. */
export function action(frame: Frame, kind: "write" | "collect" | "explain", origin: Origin): void {
  addRoot(frame, kind, origin);
  const { caches } = frame.session.state;
  if (kind === "explain" || [...caches.values()].every((entry) => entry.computed)) return;
  const read = new Set(operatorsOf(frame.plan));
  changeCaches(
    frame,
    new Map([...caches].map(([plan, entry]) => [plan, read.has(plan) ? { ...entry, computed: true } : entry])),
  );
}

export function count(frame: Frame, origin: Origin): void {
  action(select(frame, { items: [callTerm("count")] }, origin), "collect", origin);
}

/** `show`, `take`, `first` and the like, which stop early and so fill no cache. */
export function take(frame: Frame, rows: number | "unknown", origin: Origin): void {
  addRoot(limit(frame, rows, 0, origin), "collect", origin);
}
