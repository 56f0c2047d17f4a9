import { dictOfKeywords, itemsOf, list, spread } from "../values/collections";
import type { Evaluation } from "../values/evaluation";
import type { Invocation } from "../values/invocation";
import {
  asList,
  asNumber,
  asSwitch,
  type Conversion,
  conversionLike,
  conversionTo,
  declaredVariable,
  jobValue,
  valueOfVariable,
  variablesDict,
} from "../values/job-values";
import {
  type FunctionHandler,
  functions,
  methods,
  type Native,
  type NativeType,
  native,
  stateOf,
} from "../values/native";
import type { Place } from "../values/place";
import { likelyText, text } from "../values/text";
import { Store } from "../values/undo-log";
import {
  bigintOf,
  callable,
  constant,
  foreign,
  given,
  isNone,
  NONE,
  numberOf,
  resolved,
  type Text,
  truthOf,
  unknown,
  type Value,
} from "../values/value";
import { JobVariable } from "../values/variables";
import { Declared } from "./environment";

/** One option of a parser. Its value is worked out when the arguments are parsed, since its default may still change. */
interface Option {
  /** The names that fill it: its flag first. */
  readonly names: readonly (string | undefined)[];
  readonly fallback: Value | undefined;
  readonly convert: Conversion | undefined;
  /** The function that `type=` names, through which a default that is a string goes too. */
  readonly parse?: (value: Text) => Value;
}

function valueOfOption({ names, fallback, convert, parse }: Option, evaluation: Evaluation): Value {
  const variable = declaredVariable(evaluation, "argument", names);
  if (!variable) return unknown("argument");
  const value = valueOfVariable(variable, fallback, convert ?? conversionLike(fallback));
  return parse && value.kind === "text" && !variable.isStated ? parse(value) : value;
}

const textsIn = (values: readonly (Value | undefined)[]): string[] =>
  spread(values.filter((value) => value !== undefined)).items.flatMap((value) => likelyText(value) ?? []);

/** What `type=` makes of a string. Where that cannot be told, as for `click.Path()`, the string stays. */
function parserOf(call: Invocation): ((value: Text) => Value) | undefined {
  const type = call.keywords.get("type");
  const named = type?.kind === "external" && /^click\./.test(type.path) ? type.path : likelyText(type);
  if (named !== undefined) return conversionTo(named);
  if (!type || !/^(function|external|callable|class)$/.test(type.kind)) return undefined;
  return (value) => {
    const parsed = call.invoke(type, value);
    return parsed.kind === "unknown" && !parsed.likely ? value : parsed;
  };
}

function conversionOf(
  { keywords }: Invocation,
  parse: Conversion | undefined,
  flags: readonly string[],
): Conversion | undefined {
  const action = keywords.get("action");
  const kind = action?.kind === "external" ? action.path : (likelyText(action) ?? "");
  const isSwitch = /^store_(true|false)$|Boolean/.test(kind) || flags.some((flag) => flag.includes("/"));
  if (isSwitch || truthOf(keywords.get("is_flag"))) {
    // The variable says whether the flag is given.
    return kind === "store_false" ? (stated) => negated(asSwitch(stated)) : asSwitch;
  }
  const count = keywords.get("nargs");
  const isCounted =
    /^[*+]$/.test(likelyText(count) ?? "") || Math.abs(numberOf(count) ?? 0) > 1 || numberOf(count) === -1;
  const isList = isCounted || /^(append|extend)$/.test(kind) || truthOf(keywords.get("multiple"));
  return isList ? (stated) => asList(stated, parse) : parse;
}

const negated = (value: Value): Value => (value.kind === "constant" ? constant(!value.value) : value);

/** The code reads an option by its `dest`, else by a bare name among its flags, else by its first long flag. */
function optionOf(call: Invocation): [string, Option] | undefined {
  const { args, keywords } = call;
  const written = textsIn(args);
  const flags = written.map((flag) => flag.split("/")[0] as string);
  const long = flags.filter((flag) => flag.startsWith("--"));
  const dest = likelyText(keywords.get("dest")) ?? flags.find((flag) => !flag.startsWith("-")) ?? long[0] ?? flags[0];
  if (dest === undefined) return undefined;
  const parse = parserOf(call);
  const isNegative = likelyText(keywords.get("action")) === "store_false";
  const names = [...long, ...(isNegative && long.length > 0 ? [] : [dest]), ...textsIn([keywords.get("envvar")])];
  const option = { names, fallback: keywords.get("default"), convert: conversionOf(call, parse, written), parse };
  return [dest.replace(/^-+/, "").replaceAll("-", "_"), option];
}

interface Namespace {
  readonly values: Store;
  /** Set for parsed arguments, where code that was not followed may have added others. */
  readonly evaluation?: Evaluation;
}

function namespaceMember({ values, evaluation }: Namespace, name: string): Value | undefined {
  if (name === "__dict__") return argumentsIn(native(NAMESPACE, { values, evaluation }));
  if (evaluation && !values.has(name)) values.set(name, jobValue(evaluation, "argument", text(name)));
  return resolved(values.get(name));
}

const NAMESPACE: NativeType<Namespace> = {
  name: "Namespace",
  methods: methods({}),
  attribute: namespaceMember,
  members: ({ values }) => values,
};

const namespace: FunctionHandler = ({ keywords, open, evaluation }) =>
  native(NAMESPACE, { values: new Store(keywords), evaluation: open ? evaluation : undefined });

/** What `vars` gives for parsed arguments. */
export function argumentsIn(value: Value | undefined): Value | undefined {
  const { values, evaluation } = stateOf(value, NAMESPACE) ?? {};
  const entries = values && [...values].map(([name, value]) => [name, resolved(value)] as const);
  return entries && (evaluation ? variablesDict(evaluation, "argument", entries) : dictOfKeywords(entries, true));
}

/** By `dest`. A parser shares them with its groups and its subcommands. */
type Options = Map<string, Option>;

function parsed(options: Options, { evaluation }: Invocation): Value {
  const values = new Store([...options].map(([dest, option]) => [dest, valueOfOption(option, evaluation)]));
  return native(NAMESPACE, { values, evaluation });
}

const withRest = (options: Options, call: Invocation): Value =>
  list([parsed(options, call), positionalArguments("args", call.evaluation)]);

function addOption(options: Options, call: Invocation): Value {
  const [dest, option] = optionOf(call) ?? [];
  if (dest === undefined || !option) return NONE;
  const before = options.get(dest);
  // Subcommands may each declare the option, and only some with a default.
  const fallback = option.fallback ?? (before?.names.length === 1 && !before.convert ? before.fallback : undefined);
  options.set(dest, { ...option, fallback });
  return NONE;
}

function setDefaults(options: Options, { keywords }: Invocation): Value {
  for (const [dest, fallback] of keywords)
    options.set(dest, { names: [dest], convert: undefined, ...options.get(dest), fallback });
  return NONE;
}

const sameParser = (options: Options): Value => native(PARSER, options);

const PARSER: NativeType<Options> = {
  name: "ArgumentParser",
  methods: methods({
    "add_argument()": addOption,
    "set_defaults()": setDefaults,
    "add_argument_group add_mutually_exclusive_group add_subparsers add_parser()": sameParser,
    "parse_args parse_intermixed_args()": parsed,
    "parse_known_args()": withRest,
  }),
};

const OPTION_PARSER: NativeType<Options> = {
  name: "OptionParser",
  methods: methods({ "add_option()": addOption, "set_defaults()": setDefaults, "parse_args()": withRest }),
};

function argumentParser({ keywords }: Invocation): Value {
  const parents = itemsOf(keywords.get("parents")).items;
  return native(PARSER, new Map(parents.flatMap((parent) => [...(stateOf(parent, PARSER) ?? [])])));
}

/** Click passes each option as a parameter. */
const clickOption: FunctionHandler = (made) =>
  callable(({ args: [command = NONE], evaluation }) => {
    const [dest, option] = optionOf(made) ?? [];
    if (command.kind === "function" && dest !== undefined && option)
      command.supplied = new Map(command.supplied).set(dest.toLowerCase(), valueOfOption(option, evaluation));
    return command;
  });

const NO_MEMBERS: NativeType<undefined> = { name: "OptionInfo", methods: methods({}) };

/** Typer's option learns its name from the parameter whose default it is. */
const typerOption: FunctionHandler = ({ args, keywords, evaluation }, first) => {
  const flags = textsIn(args).filter((flag) => flag.startsWith("--"));
  const fallback = likelyText(first)?.startsWith("-") ? undefined : first;
  const asDefaultOf = (name: string, type: string): Value => {
    const names = [...flags.map((flag) => flag.split("/")[0]), name, ...textsIn([keywords.get("envvar")])];
    return valueOfOption({ names, fallback, convert: conversionTo(type) }, evaluation);
  };
  return Object.assign(native(NO_MEMBERS, undefined), { asDefaultOf });
};

const defineFlag =
  (convert: Conversion): FunctionHandler =>
  ({ evaluation }, name, fallback) => {
    const value = jobValue(evaluation, "argument", name, given(fallback), convert);
    evaluation.stateOf(Declared).flags.set(likelyText(name) ?? "", value);
    return native(NAMESPACE, { values: new Store([["value", value]]) });
  };

const FLAG_VALUES: NativeType<undefined> = {
  name: "FlagValues",
  methods: methods({}),
  attribute: (_, name, { at: { evaluation } }) =>
    namespaceMember({ values: evaluation.stateOf(Declared).flags, evaluation }, name),
};

const positionalArguments = (name: string, evaluation: Evaluation): Value =>
  unknown(name, { family: "foreign", variable: new JobVariable(evaluation, name, "argument") });

/** An item is named after the Python variable that takes it, and until then after its position. */
class ArgumentVector implements Native {
  readonly kind = "native";
  readonly typeName = "list";
  readonly label = "argv";

  constructor(private readonly offset = 0n) {}

  slice(start: Value): Value | undefined {
    const position = isNone(start) ? 0n : bigintOf(start);
    return position === undefined || position < 0n ? undefined : new ArgumentVector(this.offset + position);
  }

  callMethod(name: string): Value {
    return foreign(name);
  }

  attribute(name: string): Value {
    return foreign(name);
  }

  item(index: Value, { at: { evaluation } }: Place): Value {
    const position = bigintOf(index);
    if (position === undefined) return foreign("argument");
    const { flags } = evaluation.stateOf(Declared);
    const name = `argv.${position < 0n ? position : this.offset + position}`;
    const variable = new JobVariable(evaluation, name, "argument", { isProvisional: true, isDeclared: true });
    if (!flags.has(name)) flags.set(name, unknown(name, { variable }));
    return resolved(flags.get(name)) as Value;
  }

  /** `"--name" in sys.argv`. A flag that is not stated may still be given. */
  contains(item: Value, { at: { evaluation } }: Place): boolean | undefined {
    const flag = likelyText(item);
    const stated = flag?.startsWith("--") ? declaredVariable(evaluation, "argument", [flag])?.value : undefined;
    return stated && stated.text.toLowerCase() !== "false" ? true : undefined;
  }
}

const ARGV = new ArgumentVector();

const resolvedOptions: FunctionHandler = ({ evaluation }, _, names) =>
  variablesDict(
    evaluation,
    "argument",
    textsIn([names]).map((name) => [name.replaceAll("-", "_"), jobValue(evaluation, "argument", text(name))]),
  );

export const COMMAND_LINE = new Map([
  ...functions("argparse", {
    "ArgumentParser()": argumentParser,
    "Namespace()": namespace,
  }),
  ...functions("optparse", { "OptionParser()": () => native(OPTION_PARSER, new Map()) }),
  ...functions("click", { "option argument()": clickOption }),
  ...functions("typer", { "Option Argument(default)": typerOption }),
  ...functions("absl.flags", {
    "DEFINE_string DEFINE_enum(name, default)": defineFlag((stated) => stated),
    "DEFINE_integer DEFINE_float(name, default)": defineFlag(asNumber),
    "DEFINE_bool DEFINE_boolean(name, default)": defineFlag(asSwitch),
    "DEFINE_list DEFINE_multi_string(name, default)": defineFlag(asList),
  }),
  ...functions("awsglue.utils", { "getResolvedOptions(args, options)": resolvedOptions }),
  ...functions("types", {
    "SimpleNamespace()": namespace,
  }),
]);

export const COMMAND_LINE_MEMBERS = {
  "sys.argv": (): Value => ARGV,
  "absl.flags.FLAGS": (): Value => native(FLAG_VALUES, undefined),
};
