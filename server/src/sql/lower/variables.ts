import type { UnresolvedExpr } from "@joinlens/engine/analyzer";
import {
  code,
  hasHole,
  holdsSecret,
  isVariableName,
  type Phrase,
  phrase,
  type Variable,
  withoutCredentials,
} from "@joinlens/engine/base";
import { allOf } from "../../jinja";
import type { Expression, Range } from "../syntax/nodes";
import { fillHoles } from "../syntax/placeholders";
import { isCallOf, ungrouped } from "../syntax/walk";
import type { Scope } from "./scope";

/** A text with its placeholders filled as far as they can be. */
export interface Filled {
  readonly text: string;
  readonly assumption?: Phrase;
}

/** What was assumed for the Jinja tags that a range holds. */
export const assumedIn = ({ source }: Scope, { start, end }: Range): Phrase[] =>
  source.rendered?.assumed.flatMap((tag) => (tag.start < end && start < tag.end ? tag.assumptions : [])) ?? [];

/** What Spark itself puts in place of `${label}`. */
const settingFor = ({ session }: Scope, label: string): string | undefined =>
  session.setting(label) ?? session.setting(`hivevar:${label}`) ?? session.setting(`hiveconf:${label}`);

/** A variable wins over a widget's default. */
function variableFor(
  { session, source }: Scope,
  name: string,
  isQuotable: (value: string) => boolean,
): Variable | undefined {
  if (!isVariableName(name)) return undefined;
  const { context, options, rendered } = source;
  const fallback = (session.declared.widgets.get(name.toLowerCase()) ?? options.widget?.(name)) || undefined;
  // The holes of a Python string were noted where they were read, with their true source.
  const given =
    options.host === undefined
      ? context.inputs.variable({ name, source: fallback === undefined ? "placeholder" : "widget", fallback })
      : session.environment.variable(name);
  const variable = rendered?.withheld.get(name) ?? given;
  if (variable || fallback === undefined || holdsSecret(name, fallback)) return variable;
  const value = isQuotable(fallback) ? phrase`, ${code(fallback)}` : phrase` value`;
  return { value: fallback, assumption: phrase`the widget ${code(name)} has its default${value}` };
}

function filled(scope: Scope, written: string, takes: () => boolean): Filled {
  const pass = (isQuotable: (value: string) => boolean): Filled => {
    const assumptions: (Phrase | undefined)[] = [];
    const text = fillHoles(written, (label) => {
      const setting = settingFor(scope, label);
      const variable = setting === undefined ? variableFor(scope, label, isQuotable) : undefined;
      if (!variable || !takes()) return setting;
      assumptions.push(variable.assumption);
      return variable.value;
    });
    return { text, assumption: allOf(assumptions) };
  };
  const first = pass(() => true);
  const shown = withoutCredentials(first.text);
  // A default that is part of a login is not quoted.
  return shown === first.text ? first : pass((value) => shown.includes(value));
}

/** Between quotes, `$name` is a placeholder only if something has that name. */
export const withDollarNames = (scope: Scope, text: string): string =>
  text.replace(/\$([A-Za-z_]\w*)/g, (whole, name: string) =>
    scope.session.environment.variable(name) ||
    scope.session.declared.widgets.has(name.toLowerCase()) ||
    scope.source.options.widget?.(name)
      ? `\${${name}}`
      : whole,
  );

/** Fills the placeholders of a table's name. Another table there leaves the query's shape as it is. */
export const filledName = (scope: Scope, text: string): Filled =>
  filled(scope, withDollarNames(scope, text), () => true);

/** Fills those of a constant, a column's name or a setting, which stay unknown where a fix is checked. */
export const filledValue = (scope: Scope, text: string): Filled =>
  filled(scope, text, () => scope.source.options.takesValues?.() ?? true);

export const withSettings = (scope: Scope, text: string): string => filledValue(scope, text).text;

/** The value of a string expression, as `IDENTIFIER` and `read_files` take one. What is not known stays a placeholder. */
export function constantText(scope: Scope, written: Expression): string {
  const expression = ungrouped(written);
  if (expression.kind === "literal") return expression.text;
  if (isCallOf(expression, "||") || isCallOf(expression, "concat"))
    return expression.args.map((arg) => constantText(scope, arg)).join("");
  if (isCallOf(expression, "getargument") && expression.args[0]?.kind === "literal")
    return `\${${expression.args[0].text}}`;
  if (expression.kind === "name") {
    const name = expression.parts.at(-1) as string;
    return scope.session.declared.variables.get(name.toLowerCase()) ?? (isVariableName(name) ? `\${${name}}` : name);
  }
  if (expression.kind === "hole") return `\${${expression.label}}`;
  if (expression.kind !== "parameter") return `\${${expression.kind === "call" ? expression.name : ""}(…)}`;
  const value = argumentFor(scope, expression.key);
  if (value?.kind === "literal") return String(value.value);
  if (value?.kind === "opaque" && hasHole(value.label)) return value.label;
  return `\${${expression.key}${value ? "…" : ""}}`;
}

export function argumentFor(scope: Scope, key: string | number): UnresolvedExpr | undefined {
  const { args } = scope.source.options;
  if (!args) return undefined;
  return "get" in args ? args.get(String(key)) : typeof key === "number" ? args[key] : undefined;
}
