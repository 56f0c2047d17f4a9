import { callMethod } from "../interpreter";
import { jobValue } from "../values/job-values";
import type { BuiltinTypes, Library } from "../values/library";
import { words } from "../values/native";
import { likelyText, textOf } from "../values/text";
import { variableOf } from "../values/variables";
import { BUILTINS } from "./builtins";
import { DICT_METHODS, LIST_METHODS } from "./collection-methods";
import { COMMAND_LINE, COMMAND_LINE_MEMBERS } from "./command-line";
import { DATE_MEMBERS, DATE_METHODS_OF_TEXT, DATES, isDateInstance } from "./dates";
import { Declared, ENVIRONMENT } from "./environment";
import { LISTINGS, listedByClient, PATH_METHODS } from "./listings";
import { RECORDS } from "./records";
import { SETTINGS_FILES } from "./settings-files";
import { STANDARD } from "./standard";
import { pathAttribute, TEXT_METHODS } from "./text-methods";

/** Methods that no DataFrame, column or reader has. */
const ONLY_OF_TEXT = /^(?:lower|upper|[lr]?strip|r?split|r?partition|removeprefix|removesuffix|zfill)$/;

export const BUILTIN_TYPES: BuiltinTypes = {
  text: new Map([...TEXT_METHODS, ...DATE_METHODS_OF_TEXT, ...PATH_METHODS]),
  list: LIST_METHODS,
  dict: DICT_METHODS,
  textAttribute: pathAttribute,
};

/** Python's standard library, and the few common packages that jobs read their settings with. */
export const STDLIB: Library = {
  packages:
    words(`__future__ abc absl argparse attr attrs builtins click collections concurrent configparser contextlib copy
    dataclasses datetime decimal enum functools glob importlib inspect itertools jinja2 json logging math numpy operator
    optparse os pathlib pkgutil posixpath pydantic random string sys textwrap time typer types typing uuid warnings yaml
    calendar dateutil pendulum arrow zoneinfo pytz pydantic_settings omegaconf dotenv toml tomli tomlkit tomllib
    subprocess cloudpathlib upath pathy etils fsspec s3fs gcsfs adlfs`),
  foreignPackages: words("threading multiprocessing queue shlex re"),
  functions: [BUILTINS, STANDARD, RECORDS, COMMAND_LINE, ENVIRONMENT, SETTINGS_FILES, LISTINGS, DATES],
  members: {
    ...COMMAND_LINE_MEMBERS,
    ...DATE_MEMBERS,
    "sys.maxsize": () => ({ kind: "constant", value: 2n ** 63n - 1n }),
  },
  // Python 2 has it built in.
  globals: { reduce: "functools.reduce" },
  isInstance: isDateInstance,
  start: () => ({ state: new Declared() }),
  callOnUnknown(receiver, name, call) {
    const listed = listedByClient(name, call);
    if (listed) return listed;
    const variable = variableOf(receiver);
    const isText = ONLY_OF_TEXT.test(name) || variable?.traits.isDeclared || (variable?.value && name !== "join");
    if (variable && isText && BUILTIN_TYPES.text.has(name)) return callMethod(textOf(receiver), name, call);
    // `settings.get(key, default="x")` on an object that no variable stands for is taken at its default.
    const { args, keywords, evaluation } = call;
    const fallback = name === "get" && !variable ? (keywords.get("default") ?? keywords.get("fallback")) : undefined;
    return likelyText(fallback)
      ? jobValue(evaluation, "setting", keywords.get("key") ?? args.at(-1), fallback)
      : undefined;
  },
};
