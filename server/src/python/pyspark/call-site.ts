import type { PythonSite, SparkNames } from "../site";
import type { Call } from "../syntax/nodes";
import { headOf, type Invocation } from "../values/invocation";
import type { Signature } from "../values/native";
import { LazySite } from "../values/place";
import type { Scope } from "../values/scope";
import type { Binding, Value } from "../values/value";
import { FUNCTIONS, isSparkFunction } from "./function-names";

const settled = (binding: Binding | undefined): Value | undefined =>
  binding?.kind === "lazy" ? binding.loaded : binding;

/** How the code in a scope can spell PySpark's parts, using only the imports that had run by its site. */
function sparkNamesAt(scope: Scope, sitesBefore: number): SparkNames {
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

type JoinFacts = Pick<PythonSite, "on" | "keysGuessed">;

const NO_JOIN: JoinFacts = { on: undefined, keysGuessed: false };

class CallSite extends LazySite {
  private readonly signature: Signature;
  private readonly direct: boolean;
  private readonly sitesBefore: number;

  constructor(
    { at, signature, direct }: Invocation,
    private readonly call: Call,
    private readonly join: JoinFacts,
  ) {
    super(at, headOf(call));
    this.signature = signature;
    this.direct = direct;
    this.sitesBefore = at.evaluation.sites;
  }

  override get syntax(): PythonSite {
    const { at, call, direct, join } = this;
    const { api, parameters } = this.signature;
    const names = sparkNamesAt(at.scope, this.sitesBefore);
    const { cell, top } = at;
    return { language: "python", cells: at.file.cells, cell, top, call, api, parameters, direct, ...join, names };
  }
}

/** The site of a call that is written out, with the syntax that a fix edits. */
export const siteOf = (call: Invocation, join = NO_JOIN): LazySite | undefined =>
  call.node.kind === "call" ? new CallSite(call, call.node, join) : undefined;
