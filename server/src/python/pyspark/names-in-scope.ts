import type { SparkNames } from "../site";
import type { Scope } from "../values/scope";
import type { Binding, Value } from "../values/value";
import { isSparkFunction } from "./function-names";

const FUNCTIONS = "pyspark.sql.functions";

const settled = (binding: Binding | undefined): Value | undefined =>
  binding?.kind === "lazy" ? binding.loaded : binding;

/** How the code in a scope can spell PySpark's parts, using only the imports that had run by its site. */
export function sparkNamesAt(scope: Scope, sitesBefore: number): SparkNames {
  const imports = (): string[] =>
    scope
      .visible()
      .flatMap((outer) => [...(outer.imports ?? [])].flatMap(([name, sites]) => (sites <= sitesBefore ? name : [])));
  const nameOf = (path: string): string | undefined =>
    imports().find((name) => {
      const value = settled(scope.find(name));
      return value?.kind === "external" && value.path === path;
    });

  return {
    functionsModule: () =>
      nameOf(FUNCTIONS) ?? (imports().includes(`${FUNCTIONS}.`) && nameOf("pyspark") ? FUNCTIONS : undefined),
    functionName(member) {
      // The last star that is imported wins.
      const isLast =
        scope.module.starred.find((path) => path === FUNCTIONS || !/^(pyspark|awsglue|delta)\b/.test(path)) ===
        FUNCTIONS;
      const isStarred =
        isLast && imports().includes(`${FUNCTIONS}.*`) && isSparkFunction(member) && !scope.find(member);
      return nameOf(`${FUNCTIONS}.${member}`) ?? (isStarred ? member : undefined);
    },
    has: (name) => scope.find(name) !== undefined,
  };
}
