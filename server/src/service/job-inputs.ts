import { holdsSecret, type Variable, type VariableLookup, variableKey } from "@joinlens/engine/base";
import type { Config, Variables } from "../config/config";
import { matchesGlobs } from "../config/globs";
import type { JobInputs, VariableUse } from "../sites/job-inputs";
import { namesFunction } from "../sites/keeps-rows";

/**
 * The command line wins over the config's `jobs`, those over its `variables`, and all over the project's own files. No
 * prediction needs a password or a token, so such a value never enters a plan, from where it could be printed.
 */
export function variablesOf(
  path: string,
  given: Variables | undefined,
  config: Config | undefined,
  ofProject: VariableLookup,
): VariableLookup {
  const jobs = config?.jobs.filter(({ glob }) => matchesGlobs(path, [glob], config)) ?? [];
  const layers = [given, ...jobs.map(({ variables }) => variables).reverse(), config?.variables];
  return (name) => {
    const key = variableKey(name);
    const value = layers.find((layer) => layer?.has(key))?.get(key);
    const found = value === undefined ? ofProject(name) : { value };
    return found && holdsSecret(name, found.value) ? undefined : found;
  };
}

/** Answers one pass over a file, and keeps what it was asked. */
export class RecordedInputs implements JobInputs {
  /** By `variableKey`. */
  readonly uses = new Map<string, VariableUse>();

  constructor(
    private readonly lookup: VariableLookup,
    readonly today: Variable | undefined,
    private readonly rowKeepers: readonly string[],
  ) {}

  variable(use: VariableUse): Variable | undefined {
    const key = variableKey(use.name);
    const known = this.uses.get(key);
    // A SQL cell's placeholder does not tell where its value comes from, and the widget that Python reads does.
    const saysLess = known && use.source === "placeholder" && use.fallback === undefined;
    if (known?.fallback === undefined && !saysLess && !holdsSecret(use.name, use.fallback)) this.uses.set(key, use);
    return this.lookup(use.name);
  }

  isStated(name: string): boolean {
    return this.lookup(name) !== undefined;
  }

  keepsRows(name: string): boolean {
    return this.rowKeepers.some((listed) => namesFunction(listed, name));
  }
}
