import type { Name } from "../syntax/nodes";
import { type Context, sourceOf } from "../values/place";
import { text } from "../values/text";
import { external, resolved, unknown, type Value } from "../values/value";
import { recognized } from "./annotations";

/** Whether a bracket follows the name, with at most `spaces` between them. */
export function isCalled({ end }: Name, at: Context, spaces: number): boolean {
  return sourceOf(at, { start: end, end: end + spaces + 1 })
    .trimStart()
    .startsWith("(");
}

function undefinedName(node: Name, at: Context): Value {
  const { id } = node;
  const { evaluation } = at;
  const { libraries } = evaluation;
  // Python allows `import *` only at the top of a module.
  const { module } = at.scope;
  const starred = libraries.starredName(module.starred, id);
  if (starred) return starred;
  const home = [...module.starred, "builtins"].find((path) => libraries.functions.has(`${path}.${id}`));
  if (home) return libraries.member(home, id, evaluation);
  if (id === "__file__") return text(at.file.path);
  const path = libraries.globals.get(id);
  const given = path === undefined ? libraries.undefinedName(node, at) : external(path);
  if (given) return given;
  module.undefinedNames ??= new Map();
  const value =
    module.undefinedNames.get(id) ?? recognized(unknown(id, { named: true, place: { at, node } }), evaluation);
  module.undefinedNames.set(id, value);
  return value;
}

export const readName = (node: Name, at: Context): Value => resolved(at.scope.find(node.id)) ?? undefinedName(node, at);
