import type { Host } from "../values/evaluation";
import type { BuiltinTypes, Libraries, Library } from "../values/library";
import { external, foreign } from "../values/value";

type Hook<Args extends unknown[], Result> = ((...args: Args) => Result) | undefined;

/** Chains hooks once, when libraries register. A hook that one library alone gives is called with no indirection. */
function chain<Args extends unknown[], Result>(
  hooks: readonly Hook<Args, Result>[],
  noAnswer: NoInfer<Result>,
): (...args: Args) => Result {
  const given = hooks.filter((hook) => hook !== undefined);
  if (given.length === 0) return () => noAnswer;
  return given.reduceRight((next, hook) => (...args) => {
    const answer = hook(...args);
    return answer === noAnswer ? next(...args) : answer;
  });
}

/** Makes one lookup of all the libraries' tables, and one function of each hook. Earlier libraries are asked first. */
export function combine<Given extends Host>(builtinTypes: BuiltinTypes, all: readonly Library<Given>[]): Libraries {
  const each = <Key extends keyof Library>(key: Key): Library<Given>[Key][] => all.map((library) => library[key]);
  const merged = <Item>(tables: readonly (Readonly<Record<string, Item>> | undefined)[]): Map<string, Item> =>
    new Map(tables.flatMap((table) => Object.entries(table ?? {})));
  const packages = new Set(each("packages").flat());
  const foreignPackages = new Set(each("foreignPackages").flat());
  const modules = each("modules");
  const aliases = merged(each("aliases"));
  const members = merged(each("members"));
  return {
    builtinTypes,
    functions: new Map(each("functions").flatMap((tables = []) => tables.flatMap((table) => [...table]))),
    globals: merged(each("globals")),
    packageNamed: (name) =>
      foreignPackages.has(name) ? foreign(name) : packages.has(name) ? external(name) : undefined,
    moduleNamed: (dotted) => (modules.some((pattern) => pattern?.test(dotted)) ? external(dotted) : undefined),
    member(owner, name, { patches }) {
      const written = `${owner}.${name}`;
      const path = aliases.get(written) ?? written;
      return patches.get(path) ?? members.get(path)?.() ?? external(path);
    },

    starredName: chain(each("starredName"), undefined),
    undefinedName: chain(each("undefinedName"), undefined),
    callUnlisted: chain(each("callUnlisted"), undefined),
    isInstance: chain(each("isInstance"), undefined),
    recognizeByName: chain(each("recognizeByName"), undefined),
    recognizeByType: chain(each("recognizeByType"), undefined),
    callOnUnknown: chain(each("callOnUnknown"), undefined),
    itemOfUnknown: chain(each("itemOfUnknown"), undefined),
    operateOnUnknown: chain(each("operateOnUnknown"), undefined),
    siteOf: chain(each("siteOf"), undefined),
    valueOfComment: chain(each("valueOfComment"), undefined),
    evaluateDiscarded: chain(each("evaluateDiscarded"), undefined),

    isMisread: chain(each("isMisread"), false),
    isDelegated: chain(each("isDelegated"), false),
    isForeignAttribute: chain(each("isForeignAttribute"), false),
    isPreferred: chain(each("isPreferred"), false),
    hasImportEffects: chain(each("hasImportEffects"), false),
    isWorthReaching: chain(each("isWorthReaching"), false),

    onEscape: chain(each("onEscape"), undefined),
    onSqlCell: chain(each("onSqlCell"), undefined),
    onFinish: chain(each("onFinish"), undefined),
  };
}
