import { dictOfKeywords, list } from "../values/collections";
import { defaulted } from "../values/guesses";
import type { Invocation } from "../values/invocation";
import { type FunctionHandler, functions, methods, type NativeType, native, stateOf } from "../values/native";
import { likelyText, text } from "../values/text";
import { callable, NONE, unknown, type Value } from "../values/value";

type Arguments = Map<string, Value>;

/** An option is called after its `dest`, else a bare name among its flags, else its first long flag. */
function optionOf({ args, keywords }: Invocation): [string, Value] | undefined {
  const flags = [keywords.get("dest"), ...args].filter((flag) => flag?.kind === "text");
  const flag =
    flags.find(({ text }) => !text.startsWith("-")) ?? flags.find(({ text }) => text.startsWith("--")) ?? flags[0];
  const name = likelyText(flag)?.replace(/^-+/, "").replaceAll("-", "_");
  return name ? [name, defaulted("argument", flag, keywords.get("default"))] : undefined;
}

const ARGUMENTS: NativeType<Arguments> = {
  name: "Namespace",
  methods: methods({}),
  attribute: (values, name) => values.get(name),
};

/** What `vars` gives for parsed arguments. */
export function argumentsIn(value: Value | undefined): Value | undefined {
  const values = stateOf(value, ARGUMENTS);
  return values && dictOfKeywords(values, true);
}

const withRest = (values: Arguments): Value => list([native(ARGUMENTS, values), unknown("arguments")]);

function addOption(values: Arguments, call: Invocation): Value {
  const option = optionOf(call);
  if (option) values.set(...option);
  return NONE;
}

function setDefaults(values: Arguments, { keywords }: Invocation): Value {
  for (const [name, value] of keywords) values.set(name, defaulted("argument", text(name), value));
  return NONE;
}

const ARGUMENT_PARSER: NativeType<Arguments> = {
  name: "ArgumentParser",
  methods: methods({
    "add_argument()": addOption,
    "set_defaults()": setDefaults,
    "add_argument_group add_mutually_exclusive_group()": (values) => native(ARGUMENT_PARSER, values),
    "parse_args()": (values) => native(ARGUMENTS, values),
    "parse_known_args()": withRest,
  }),
};

const OPTION_PARSER: NativeType<Arguments> = {
  name: "OptionParser",
  methods: methods({ "add_option()": addOption, "set_defaults()": setDefaults, "parse_args()": withRest }),
};

/** Click passes each option as a parameter, so its default becomes the parameter's. */
const clickOption: FunctionHandler = (made) =>
  callable(({ args: [command = NONE] }) => {
    const option = optionOf(made);
    if (command.kind !== "function" || option?.[1].kind !== "text") return command;
    command.defaults = new Map([...command.defaults, option]);
    return command;
  });

export const COMMAND_LINE = new Map([
  ...functions("argparse", { "ArgumentParser()": () => native(ARGUMENT_PARSER, new Map()) }),
  ...functions("optparse", { "OptionParser()": () => native(OPTION_PARSER, new Map()) }),
  ...functions("click", { "option argument()": clickOption }),
  ...functions("typer", {
    "Option Argument(default)": (_, fallback) =>
      defaulted("argument", undefined, likelyText(fallback)?.startsWith("-") ? undefined : fallback),
  }),
  ...functions("types", { "SimpleNamespace()": ({ keywords }) => native(ARGUMENTS, new Map(keywords)) }),
]);
