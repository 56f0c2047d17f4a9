import type { Scope } from "../evaluator/scope";
import { mappedOf } from "../values/text";
import type { Binding, Closure } from "../values/value";

/** Plain data that is equal, item by item, where two values are the same to any code that reads them. */
export type Print = readonly unknown[];

/** A function that the entry file's own statements define, and that so sees nothing but their variables. */
const isTopLevel = ({ at, role }: Closure): boolean =>
  at.file === at.run.entry && at.scope === at.scope.module && !at.callers && !role;

/** Nothing for a value that can change, or that leads to a DataFrame. */
export function printOf(value: Binding | undefined): Print | undefined {
  switch (value?.kind) {
    case undefined:
      return [];
    case "constant":
      return [value.kind, value.value];
    case "external":
      return [value.kind, value.path];
    case "native":
      return value.state === undefined && !value.oneOfMany ? [value.kind, value.type] : undefined;
    case "text": {
      if (value.guess || value.others || value.oneOfMany) return undefined;
      const placed = mappedOf(value).segments.flatMap(({ end, source }) => [end, source !== undefined]);
      return [value.kind, value.text, value.hasHoles, ...placed];
    }
    case "function": {
      // A default could be a function that has this one as its own default.
      const defaults = [...value.defaults.values()].map((one) => (one.kind === "function" ? undefined : printOf(one)));
      if (!isTopLevel(value) || defaults.includes(undefined)) return undefined;
      return [value.kind, value.node, ...value.defaults.keys(), ...defaults.flat()];
    }
    default:
      return undefined;
  }
}

export const samePrint = (a: Print | undefined, b: Print | undefined): boolean =>
  a && b ? a.length === b.length && a.every((item, index) => Object.is(item, b[index])) : a === b;

/** What a name stands for in the module. An undefined `spark` stands for the session, once some code has read it. */
export function printOfName(name: string, module: Scope): Print | undefined {
  const binding = module.variables.get(name);
  const print = printOf(binding ?? module.undefinedNames?.get(name));
  return binding || !print ? print : ["undefined", ...print];
}
