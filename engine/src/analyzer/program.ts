import type { Environment } from "../catalog";
import type { Plan, Program, Root } from "../logical";
import { AttributeMaker, transformUpWithSubqueries } from "../logical";
import { takeAllSeen } from "./open-columns";
import { wholeRow } from "./projection";
import { type Caches, type PendingRoot, Session } from "./session";

function withCaches(root: Plan, caches: Caches): Plan {
  return transformUpWithSubqueries(root, (child, original) => {
    const entry = caches.get(original);
    return entry ? { kind: "cache", child, how: "cache", ...entry } : child;
  });
}

/** The actions and then the unconsumed DataFrames, once no more code can name a column or fill a cache. */
export function closedRoots(session: Session): PendingRoot[] {
  const unconsumed = [...session.unconsumed].map(([frame, state]): PendingRoot => {
    const { origin } = frame.plan;
    return { plan: wholeRow(frame, origin), action: "none", state, origin };
  });
  session.openProjections.forEach(takeAllSeen);
  return [...session.roots, ...unconsumed].map((root) => {
    const { plan, state } = root;
    if (state.caches.size === 0) return root;
    return { ...root, plan: withCaches(plan, state.caches), state: { ...state, caches: new Map() } };
  });
}

function finish(session: Session): Program {
  const roots = closedRoots(session).map(
    ({ plan, action, state, origin }): Root => ({ plan, action, settings: state.settings, origin }),
  );
  return { roots, ...session.facts, attributeIds: session.attributes.ids };
}

/**
 * Runs a front end and returns what it built. Whether a table's listed columns are its whole schema shows only at the
 * end, so `evaluate` is run a second time, on a new session, when some table turns out to have more.
 */
export function buildProgram(
  environment: Environment,
  evaluate: (session: Session) => void,
  earlier?: Program,
): Program {
  const run = (partialTables: ReadonlySet<string>): Session => {
    const session = new Session(environment, partialTables, new AttributeMaker(earlier?.attributeIds));
    evaluate(session);
    return session;
  };
  const first = run(new Set());
  const partialTables = first.listedTables.partialTables();
  return finish(partialTables.size === 0 ? first : run(partialTables));
}
