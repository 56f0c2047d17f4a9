import { hasHole, isVariableName, variablesIn } from "@joinlens/engine/base";
import type { VariableSource } from "../../sites/job-inputs";
import type { Evaluation } from "./evaluation";
import { MAX_TRACED_VALUES } from "./limits";
import type { List, Text, Unknown, Value } from "./value";

/** The usual names of an object that holds a job's arguments or settings. They are no part of its members' names. */
const HOLDER =
  /^(?:self|cls|ctx|context|env|environ|environment|widgets|Variable|(?:\w*_)?(?:(?:kw)?args|arguments|opts|options|flags|params|parameters|props|properties|variables|cfg|conf|configs?|configuration|settings|constants))$/i;

export const holdsVariables = (name: string): boolean => HOLDER.test(name);

/** A key, a flag or docopt's `<name>` as a part of a variable's name. Prose, a URL or a text with holes is none. */
export function namePart(key: string): string | undefined {
  if (!/^[\p{L}\p{N}_.<>/-]{1,80}$/u.test(key)) return undefined;
  return key.replace(/^[-</]+|>$/g, "").replace(/[-</>]/g, "_") || undefined;
}

interface Traits {
  /** The other names that fill it, such as an option's environment variable. */
  readonly aliases?: readonly string[];
  /** Its members are variables under their own names. */
  readonly isHolder?: boolean;
  /** The code is sure to take it from outside, and so it is no DataFrame or other object. */
  readonly isDeclared?: boolean;
  /** Its name is a poor one, such as `argv.1`, and gives way to that of the first Python variable that holds it. */
  readonly isProvisional?: boolean;
  /** It is named after a function, and becomes a holder if it is assigned to a name such as `config`. */
  readonly isResult?: boolean;
  /** The variables to ask for in its place, such as the path of the settings file that holds it. */
  readonly awaits?: readonly string[];
}

/** A value that the job is started with, under the name by which `variables` gives it. */
export class JobVariable {
  constructor(
    readonly evaluation: Evaluation,
    readonly name: string,
    readonly source: VariableSource,
    readonly traits: Traits = {},
  ) {}

  /** Notes that the code reads it, and gives its value if one is stated. */
  read(fallback?: string): Text | undefined {
    const { evaluation, source } = this;
    const stated = evaluation.host.inputs.variable({ name: this.statedName() ?? this.name, source, fallback });
    if (!stated) return undefined;
    evaluation.assumes = true;
    return {
      kind: "text",
      text: stated.value,
      hasHoles: hasHole(stated.value),
      source: undefined,
      presumed: stated.assumption,
    };
  }

  /** A fix must hold for any value, so to its evaluation the variable stays unknown. */
  get value(): Text | undefined {
    return this.evaluation.overridesDefaults || !this.isStated ? undefined : this.read();
  }

  get isStated(): boolean {
    return this.statedName() !== undefined;
  }

  /** What stands for it in a string. A table's name is still filled when the table is read. */
  get hole(): Text {
    this.read();
    const { awaits = [] } = this.traits;
    return variableHole(this.statedName() ?? (awaits.length > 0 ? `${this.name}←${awaits.join(",")}` : this.name));
  }

  /** Its attribute or item. */
  member(key: string): JobVariable | undefined {
    const part = namePart(key);
    if (part === undefined) return undefined;
    const isPosition = /^\d+$/.test(part);
    const qualified = `${this.name}.${part}`;
    const name = this.traits.isHolder && !isPosition && !this.hasRivalFor(part) ? part : qualified;
    const traits = {
      isHolder: this.traits.isHolder && holdsVariables(part),
      isProvisional: isPosition || (this.traits.isProvisional && !this.traits.isHolder),
      awaits: this.traits.awaits,
    };
    return isVariableName(name) ? new JobVariable(this.evaluation, name, this.source, traits) : undefined;
  }

  /** `source_config` and `lookup_config`, or two settings files, each have their own `table`. The first keeps the bare key. */
  private hasRivalFor(key: string): boolean {
    const { name, evaluation } = this;
    const family = holdsVariables(name) ? /^\w+(_(?:cfg|conf|config|settings))$/i.exec(name)?.[1] : "file";
    if (family === undefined || holdsVariables(key)) return false;
    const shared = `${family} ${key}`;
    if (!evaluation.variableOwners.has(shared)) evaluation.variableOwners.set(shared, name);
    return evaluation.variableOwners.get(shared) !== name || evaluation.host.inputs.isStated(`${name}.${key}`);
  }

  private statedName(): string | undefined {
    const { inputs } = this.evaluation.host;
    return inputs.isStated(this.name) ? this.name : this.traits.aliases?.find((name) => inputs.isStated(name));
  }
}

export const variableHole = (name: string): Text => ({
  kind: "text",
  text: `\${${name}}`,
  hasHoles: true,
  source: undefined,
});

/** The variable for what the code reads as `orders`, `self.orders` or `args.orders`, and that nothing is seen to set. */
export function variableSpelled(
  dotted: string,
  source: VariableSource,
  evaluation: Evaluation,
): JobVariable | undefined {
  const parts = dotted.split(".");
  const name = parts.slice(parts.slice(0, -1).findLastIndex(holdsVariables) + 1).join(".");
  const isHolder = holdsVariables(parts.at(-1) as string);
  return isVariableName(name) ? new JobVariable(evaluation, name, source, { isHolder }) : undefined;
}

export function variableOf(value: Value | undefined): JobVariable | undefined {
  const keys: string[] = [];
  let part = value?.kind === "unknown" ? value : undefined;
  for (; part && !part.proven && !part.variable && keys.length < MAX_TRACED_VALUES; part = part.member?.of)
    keys.push(part.member?.name ?? "");
  const root = part?.proven ? undefined : part?.variable;
  return keys.reduceRight((holder: JobVariable | undefined, key) => holder?.member(key), root);
}

/** A value that the code has read by a key is a dict, whatever text is stated for another job's variable of its name. */
const isKeyed = ({ members }: Unknown): boolean => [...(members?.keys() ?? [])].some((key) => /^\[\p{L}/u.test(key));

/** The text that is stated for an unknown value. */
export function statedText(value: Value): Text | undefined {
  const variable = variableOf(value);
  return variable?.isStated && !isKeyed(value as Unknown) ? variable.value : undefined;
}

/**
 * The value, or the text that is stated for it. A parameter or an attribute may as well be a DataFrame, so it is filled
 * only where the code uses it as a string or a number.
 */
export function filled(value: Value): Value;
export function filled(value: Value | undefined): Value | undefined;
export function filled(value: Value | undefined): Value | undefined {
  return value?.kind === "unknown" ? (statedText(value) ?? value) : value;
}

function sourcesOf(value: Value): readonly Value[] {
  if (value.kind === "list")
    return value.computedFrom ?? value.items.slice(0, 1).filter((item) => item.kind === "text" && item.oneOfMany);
  if (value.kind !== "unknown" || value.proven) return [];
  return value.member ? [value.member.of, ...(value.computedFrom ?? [])] : (value.computedFrom ?? []);
}

/** The unset variables that these values are, or are computed from. */
export function awaitedBy(values: readonly Value[]): string[] {
  const names = new Set<string>();
  const traced = new Set(values);
  for (const value of traced) {
    const variable = variableOf(value);
    if (variable) {
      const { awaits = [] } = variable.traits;
      for (const name of variable.isStated ? [] : awaits.length > 0 ? awaits : [variable.name]) names.add(name);
    } else if (value.kind === "text" && value.hasHoles) for (const name of variablesIn(value.text)) names.add(name);
    else if (traced.size < MAX_TRACED_VALUES) for (const source of sourcesOf(value)) traced.add(source);
  }
  return [...names];
}

/** Notes that a result would be known if its operands were. */
export function computedFrom(result: Value, operands: readonly Value[]): Value {
  const isOpen = result.kind === "list" ? result.open : result.kind === "unknown" && typeof result.family !== "object";
  if (isOpen && !operands.includes(result)) (result as List | Unknown).computedFrom ??= operands;
  return result;
}
