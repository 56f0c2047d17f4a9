import { type AttributeIds, AttributeMaker } from "../attribute-ids";
import type { WrittenSetting } from "../program";
import type { ListedTables } from "./listed-tables";
import { closedRoots } from "./program";
import { FACTS, type Facts, type PendingRoot, Session } from "./session";

/** What some code built in a session of its own. It is plain data, and can stand for that code in a later session. */
export interface Part {
  readonly actions: readonly PendingRoot[];
  readonly unconsumed: readonly PendingRoot[];
  readonly facts: Facts;
  readonly listedTables: ListedTables;
  readonly attributeIds: AttributeIds;
  /** What it rests on: the settings, the database, and whether each table that it read was taken to be partial. */
  readonly settings: readonly WrittenSetting[];
  readonly namespace: string | undefined;
  readonly tables: readonly (readonly [table: string, partial: boolean])[];
}

/** Whether code can reach no DataFrame through the session, and so builds the same in a session of its own. */
export const holdsNoFrames = ({ views, state }: Session): boolean => views.size === 0 && state.caches.size === 0;

/** Gives sessions that stand where this one does now, with nothing built in them. `ids` are those to give out again. */
export function sessionsLike(session: Session): (ids?: AttributeIds) => Session {
  const { environment, partialTables, attributes, state, namespace } = session;
  return (ids = attributes.earlier) =>
    Object.assign(new Session(environment, partialTables, new AttributeMaker(ids)), { state, namespace });
}

/** Ends a session that `sessionsLike(parent)` gave. It has no part where it changed what later code would see. */
export function partOf(session: Session, parent: Session): Part | undefined {
  const { state, namespace, listedTables } = session;
  if (state.settings !== parent.state.settings || namespace !== parent.namespace || session.views.size > 0)
    return undefined;
  const roots = closedRoots(session);
  return {
    actions: roots.slice(0, session.roots.length),
    unconsumed: roots.slice(session.roots.length),
    facts: session.facts,
    listedTables,
    attributeIds: session.attributes.ids,
    settings: state.settings,
    namespace,
    tables: [...session.tablesRead].map((table) => [table, session.partialTables.has(table)]),
  };
}

const sameSetting = (a: WrittenSetting, b: WrittenSetting | undefined): boolean =>
  a.key === b?.key && a.value === b.value && a.phase === b.phase && a.origin === b.origin;

/** Whether the part's code would build the same here. The statistics must be those that it was built on. */
export const partFits = (part: Part, { state, namespace, partialTables }: Session): boolean =>
  part.namespace === namespace &&
  part.settings.length === state.settings.length &&
  part.settings.every((setting, index) => sameSetting(setting, state.settings[index])) &&
  part.tables.every(([table, partial]) => partialTables.has(table) === partial);

export function addPart(part: Part, session: Session): void {
  for (const root of part.actions) session.roots.push(root);
  for (const root of part.unconsumed) session.unconsumed.set(root, root.state);
  for (const kind of FACTS) for (const fact of part.facts[kind]) (session.facts[kind] as unknown[]).push(fact);
  session.listedTables.include(part.listedTables);
  for (const [origin, ids] of part.attributeIds) session.attributes.ids.set(origin, ids as number[]);
}
