import { memoize } from "@joinlens/engine/base";
import type { CallSyntax, PlacedCell } from "../../python/site";
import type { Import, Node } from "../../python/syntax/nodes";
import { childrenOf, descendantsOf } from "../../python/syntax/walk";

const opensScope = ({ kind }: Node): boolean =>
  kind === "function" || kind === "class" || kind === "lambda" || kind === "comprehension";

/** The names that an assignment to this target binds. */
function targetNames(target: Node | undefined): string[] {
  if (!target) return [];
  if (target.kind === "name") return [target.id];
  return /^(tuple|list|starred|parenthesized)$/.test(target.kind) ? childrenOf(target).flatMap(targetNames) : [];
}

function namesBoundBy(node: Node): readonly string[] {
  switch (node.kind) {
    case "import":
      return node.names.map(({ path, alias }) => alias ?? (path.split(".")[0] as string));
    case "assign":
      return node.targets.flatMap(targetNames);
    case "augmented":
    case "for":
    case "clause":
    case "walrus":
    case "with-item":
      return targetNames(node.target);
    case "function":
    case "class":
      return [node.name.id];
    case "parameter":
      return [node.name];
    case "arm":
      return node.binds.map(({ id }) => id);
    // Of these, only `del` takes bare names.
    case "other-statement":
      return node.parts.flatMap(targetNames);
    default:
      return [];
  }
}

/** A fix looks up each function that it calls, and would otherwise walk the whole module every time. */
const bindersOf = memoize((root: Node): readonly (readonly [string, Node])[] =>
  descendantsOf([root], (node) => !opensScope(node)).flatMap((node) =>
    [...new Set(namesBoundBy(node))].map((name) => [name, node] as const),
  ),
);

/** The nodes that bind a name in the scope that holds `nodes`, in source order. Nested scopes are passed over. */
export function bindersIn(nodes: readonly Node[], name: string): Node[] {
  const found: Node[] = [];
  for (const root of nodes) for (const [bound, node] of bindersOf(root)) if (bound === name) found.push(node);
  return found;
}

const topLevel = (cells: readonly PlacedCell[]): Node[] => cells.flatMap(({ statements }) => statements);

const declaresGlobal = (node: Node, name: string): boolean =>
  node.kind === "global" && node.names.some(({ id }) => id === name);

/** What binds a name of the module: its own statements, and the functions that declare the name `global`. */
export function globalBinders(cells: readonly PlacedCell[], name: string): Node[] {
  const declaring = cells
    .filter(({ code }) => code.text.includes("global"))
    .flatMap(({ statements }) => descendantsOf(statements))
    .flatMap((node) =>
      node.kind === "function" && node.body.some((one) => declaresGlobal(one, name)) ? node.body : [],
    );
  return bindersIn([...topLevel(cells), ...declaring], name);
}

/** All that binds the variable which a name means at the call. Python decides that by scope, whatever has run so far. */
export function bindersAt({ ancestors, cells }: CallSyntax, name: string): Node[] {
  // The body of a class is not seen from the functions in it.
  const scopes = ancestors
    .filter(opensScope)
    .filter(({ kind }, index, all) => kind !== "class" || index === all.length - 1);
  const own = scopes.map((scope) => bindersIn(childrenOf(scope), name)).findLast((binders) => binders.length > 0);
  return own ?? globalBinders(cells, name);
}

/** The module's imports, also those under `if` and `try`, in source order. */
export const moduleImports = (cells: readonly PlacedCell[]): Import[] =>
  descendantsOf(topLevel(cells), (node) => !opensScope(node) && ("body" in node || node.kind === "match")).filter(
    (node) => node.kind === "import",
  );
