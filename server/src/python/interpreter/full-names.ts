/**
 * Names for the values that reach a file from outside. A parameter's own name would not do, since a workspace has a
 * `df` in every other function. So it is spelt with its module, class and function: `pricing.Prices.apply.orders`.
 */

import { basename, dirname } from "node:path";
import { hasHole } from "@joinlens/engine/base";
import type { SourceFile } from "../syntax/source-files";
import type { Context, Place } from "../values/place";
import type { Unknown } from "../values/value";

const asName = (written: string): string => written.replace(/[^\p{L}\p{N}_.]+/gu, "_").replace(/^(?=\p{N})/u, "_");

export function moduleNameOf({ path }: SourceFile): string {
  const stemOf = (file: string): string => basename(file).replace(/\.\w+$/, "");
  return asName(stemOf(/^(__init__|__main__|notebook-content)$/.test(stemOf(path)) ? dirname(path) : path));
}

/** A constructor goes by its class. */
const functionName = ({ scope }: Context, name: string): string[] =>
  [scope.owner?.name ?? [], name === "__init__" ? [] : name].flat();

function parameterName({ at, node }: Place): string | undefined {
  const { statement } = at;
  const parameter = statement.kind === "function" && statement.parameters.find((one) => one === node);
  return parameter
    ? [moduleNameOf(at.file), ...functionName(at, statement.name.id), parameter.name].join(".")
    : undefined;
}

/** The name of a parameter that no call fills, or of an attribute or an item of one. */
export function fullNameOf(value: Unknown): string | undefined {
  const members: string[] = [];
  let root = value;
  for (; root.member; root = root.member.of) members.unshift(root.member.name);
  // An item under a key that cannot be told is another value each time.
  if (members.some(hasHole)) return undefined;
  const own = root.holder ? `${root.holder}.${root.label.split(".").at(-1)}` : root.place && parameterName(root.place);
  return own && asName([own, ...members].join("."));
}

/**
 * The name within the job of an unknown value: that of the variable that holds it, or else of the function that gave it.
 * Two calls share it. No argument is a part of it, since one may be a secret.
 */
export function localNameOf({ named, label, callee, given, place }: Unknown): string | undefined {
  const own = named ? label.replace(/^self\./, "") : given && (callee ?? "read");
  if (!own || !place || !/^[\p{L}\p{N}_.]+$/u.test(own)) return undefined;
  const closure = place.at.activation?.closure;
  const inside = closure?.node.kind === "function" ? functionName(closure.at, closure.node.name.id) : [];
  return [moduleNameOf(place.at.evaluation.entry), ...inside, own].join(".");
}
