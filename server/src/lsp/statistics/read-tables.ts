import { setTimeout as sleep } from "node:timers/promises";
import { TABLE_READS } from "../scan/messages";
import { type TableRead, tableReads } from "../scan/table-reads";
import type { Workspace } from "../workspace";

/** How long completion waits for the files that are not open. Their search goes on, for the next time. */
const MAX_WAIT_MS = 1500;

interface Search {
  running?: Promise<void>;
  /** What the last whole search found. */
  found: readonly TableRead[];
}

const searches = new WeakMap<Workspace, Search>();

/** The tables that the files under a config read. */
export async function readsUnder(configPath: string, workspace: Workspace): Promise<TableRead[]> {
  const search = searches.get(workspace) ?? { found: [] };
  searches.set(workspace, search);
  const run = async (): Promise<void> => {
    search.found = (await workspace.scan.ask(TABLE_READS)) ?? [];
  };
  search.running ??= run().finally(() => {
    search.running = undefined;
  });
  await Promise.race([search.running, sleep(MAX_WAIT_MS, undefined, { ref: false })]);
  const open = tableReads(workspace.files.paths().flatMap((path) => workspace.report(path) ?? []));
  return [...open, ...search.found].filter(({ config }) => config === configPath);
}
