/**
 * Finds circles of imports between folders. The entries of one folder are compared with each other: a subfolder counts
 * as a whole, and a file by itself. So `registry.ts → skew/ → rule.ts` is in order, since the subfolder has its place
 * between the two files. `registry.ts → skew/ → registry.ts` is a circle. Files may import each other within a folder.
 */

import { posix } from "node:path";
import { specifiersIn } from "./import-directions";

/** For each entry, the entries beside it that it imports, with one import that shows it. A folder's path ends in `/`. */
type Graph = Map<string, Map<string, string>>;

function resolve(file: string, specifier: string, sources: ReadonlyMap<string, string>): string | undefined {
  const base = specifier.startsWith(".")
    ? posix.join(posix.dirname(file), specifier)
    : specifier.replace(/^@joinlens\/(\w+)/, "$1/src");
  return [`${base}.ts`, posix.join(base, "index.ts")].find((path) => sources.has(path));
}

/** The entry that holds `file`, in the innermost folder that holds both files. */
function entryOf(file: string, other: string): string {
  let shared = 0;
  while (shared < file.length && file[shared] === other[shared]) shared++;
  const slash = file.indexOf("/", shared);
  return slash < 0 ? file : file.slice(0, slash + 1);
}

function graphOf(sources: ReadonlyMap<string, string>): Graph {
  const graph: Graph = new Map();
  for (const [file, source] of sources) {
    for (const specifier of specifiersIn(source)) {
      const target = resolve(file, specifier, sources);
      if (target === undefined) continue;
      const from = entryOf(file, target);
      graph.set(from, (graph.get(from) ?? new Map()).set(entryOf(target, file), `${file} imports ${target}`));
    }
  }
  return graph;
}

/** The steps of a shortest way from an entry back to itself, by breadth-first search. */
function circleThrough(start: string, graph: Graph): { entry: string; reason: string }[] | undefined {
  const ways = new Map([[start, [] as { entry: string; reason: string }[]]]);
  for (const [from, way] of ways) {
    for (const [entry, reason] of graph.get(from) ?? []) {
      if (entry === start) return [...way, { entry, reason }];
      if (!ways.has(entry)) ways.set(entry, [...way, { entry, reason }]);
    }
  }
  return undefined;
}

/** One message for each circle. `sources` has each file's text by its path from the repository's root. */
export function folderCircles(sources: ReadonlyMap<string, string>): string[] {
  const graph = graphOf(sources);
  const reported = new Set<string>();
  return [...graph.keys()].flatMap((folder) => {
    const circle = folder.endsWith("/") && !reported.has(folder) && circleThrough(folder, graph);
    if (!circle) return [];
    for (const { entry } of circle) reported.add(entry);
    return `${folder} is in a circle of imports:${circle.map(({ reason }) => `\n  ${reason}`).join("")}`;
  });
}
