import { Interner, memoize } from "../base";
import type { Environment } from "../catalog";
import {
  type Caches,
  mapInputs,
  type OtherAction,
  operatorsOfAction,
  type Plan,
  type Program,
  passed,
  type Root,
  type TableVersion,
} from "../logical";
import { wholeRow } from "./build";
import { completer } from "./open-columns";
import { type PendingRoot, Session, type SessionOptions } from "./session";

const operatorSet = memoize((plan: Plan) => new Set(operatorsOfAction(plan)));

function withCaches(root: Plan, caches: Caches): Plan {
  const rewritten = new Map<Plan, Plan>();
  const lookUp = (plan: Plan): Plan => rewritten.get(plan) ?? plan;
  for (const plan of operatorsOfAction(root)) {
    const child = rewritten.size === 0 ? plan : mapInputs(plan, lookUp);
    const entry = caches.get(plan);
    if (entry || child !== plan) rewritten.set(plan, entry ? { kind: "cache", child, how: "cache", ...entry } : child);
  }
  return lookUp(root);
}

/** Those of the session's caches that a completed plan reads. */
function cachesReadBy(plan: Plan, all: Caches, complete: (plan: Plan) => Plan): Caches {
  if (all.size === 0) return all;
  const operators = operatorSet(plan);
  return new Map(
    [...all].filter(([cached]) => operators.has(complete(cached))).map(([cached, entry]) => [complete(cached), entry]),
  );
}

/** A root is interned by the caches that it reads, so another's `cache()` leaves it as it was. */
function finishRoot(pending: PendingRoot, complete: (plan: Plan) => Plan, interner: Interner): Root {
  const { action, writer, target, origin, state } = pending;
  const { settings } = state;
  const plan = complete(pending.plan);
  const caches = cachesReadBy(plan, state.caches, complete);
  return interner.intern(
    origin,
    ["root", plan, ...caches.keys()],
    [action, writer, target, settings, ...caches.values()],
    () => ({
      plan: caches.size === 0 ? plan : withCaches(plan, caches),
      action,
      writer,
      target,
      settings,
      origin,
    }),
  );
}

/** Makes one of the other actions into a root that can be simulated. Nothing is spent on that until it is asked for. */
export const rootOf = memoize(({ plan, columns, caches, ...action }: OtherAction): Root => {
  const child = caches.size === 0 ? plan : withCaches(plan, caches);
  const { origin } = action;
  return { ...action, plan: columns ? { kind: "project", child, columns: columns.map(passed), origin } : child };
});

/** A count or a peek does not use up a DataFrame that is handed out. Where no write is seen, its receiver runs it. */
function keepHandedOut({ handedOut, actedOn, roots, unconsumed }: Session): void {
  for (const frame of handedOut) {
    if (actedOn.has(frame) || unconsumed.has(frame)) continue;
    const readers = roots.filter(({ plan }) => operatorSet(plan).has(frame.plan));
    const last = readers.at(-1);
    if (last && readers.every(({ action }) => action !== "write")) unconsumed.set(frame, last.state);
  }
}

/** The roots are the actions and then the unconsumed DataFrames, once no more code can name a column. */
function finish(session: Session): Program {
  const { demands, interner, facts } = session;
  keepHandedOut(session);
  const unconsumed = [...session.unconsumed].map(([frame, state]): PendingRoot => {
    const { origin } = frame.plan;
    if (session.branches.has(frame)) facts.conditionalActions.push({ origin, branch: session.branches.get(frame) });
    return { plan: wholeRow(frame, origin), action: "none", state, origin };
  });
  for (const open of session.openProjections) open.takeAllSeen();
  const complete = completer(demands, interner);
  const completeCaches = memoize(
    (caches: Caches): Caches => new Map([...caches].map(([cached, entry]) => [complete(cached), entry])),
  );
  const completeVersion = memoize((version: TableVersion): TableVersion => {
    const { queries } = version;
    if (queries === "unknown") return version;
    return { ...version, queries: queries.map((query) => ({ ...query, plan: complete(query.plan) })) };
  });
  return {
    ...facts,
    written: session.written.latest().map(completeVersion),
    derivedReads: session.derived.reads.map((read) => ({
      ...read,
      version: read.version && completeVersion(read.version),
    })),
    roots: [...session.roots, ...unconsumed].map((root) => finishRoot(root, complete, interner)),
    otherActions: facts.otherActions.map((action) => ({
      ...action,
      plan: complete(action.plan),
      caches: completeCaches(action.caches),
    })),
  };
}

/**
 * Runs a front end and returns what it built. Whether a table's listed columns are its whole schema shows only at the
 * end, so `evaluate` is run a second time, on a new session, when some table turns out to have more, or to need a second key. With the `interner`
 * of an earlier version of the code, every root that the edit did not reach is the same object as before.
 */
export function buildProgram(
  environment: Environment,
  evaluate: (session: Session) => void,
  interner = new Interner(false),
  options: SessionOptions = {},
): Program {
  const run = (learnt?: ConstructorParameters<typeof Session>[3]): Session => {
    interner.nextPass();
    const session = new Session(environment, interner, options, learnt);
    evaluate(session);
    return session;
  };
  interner.nextRevision();
  const first = run();
  const partialTables = first.listedTables.partialTables();
  const { hasClash, plainKeys } = first.derived;
  return finish(partialTables.size === 0 && !hasClash ? first : run({ partialTables, plainKeys }));
}
