import { callValue, iterate, operate } from "../interpreter";
import { dict, itemsOf, list, spread, tuple } from "../values/collections";
import type { Invocation } from "../values/invocation";
import { type FunctionHandler, functions, methods, type NativeType, native } from "../values/native";
import { likelyText, text, textOf } from "../values/text";
import { Store } from "../values/undo-log";
import { bigintOf, callable, given, isTracked, NONE, numberOf, type Text, unknown, type Value } from "../values/value";
import { asProperty, mapped, toInteger } from "./builtins";
import { readFile } from "./files";
import { joinedPath, lastPart, parentPath, splitEnding } from "./text-methods";

function reduce(call: Invocation, combine: Value = NONE, source?: Value, initial?: Value): Value {
  const { items, open } = itemsOf(source);
  const [first = unknown("item"), ...others] = initial ? [initial, ...items] : items;
  // The running value is kept like a variable, so that a round of unknown count makes it unknown.
  const running = new Store().set("value", first);
  const current = (): Value => running.get("value") as Value;
  const rest = open && others.length === 0 && isTracked(first) && !initial ? [first] : others;
  iterate(call, list(rest, open), "item", (item) => {
    call.evaluation.undoLog.write(running, "value", call.invoke(combine, current(), item));
    return undefined;
  });
  return current();
}

const OPERATORS = {
  and_: "&",
  or_: "|",
  add: "+",
  sub: "-",
  mul: "*",
  eq: "==",
  ne: "!=",
  lt: "<",
  gt: ">",
  le: "<=",
  ge: ">=",
};

function draw(min: bigint | undefined, max: bigint | undefined): Value {
  return unknown("random", { draws: { min, max } });
}

/** A draw that leaves out its end, as `randrange` does. */
const drawBelow: FunctionHandler = ({ args }) => {
  const [start, end] = args.length === 1 ? [0n, bigintOf(args[0])] : args.map(bigintOf);
  return args.length > 2 ? draw(undefined, undefined) : draw(start, end === undefined ? undefined : end - 1n);
};

function copied(value: Value): Value {
  if (value.kind === "list") return list([...value.items], value.open, value.type);
  if (value.kind !== "instance" || value.class.style === "enum") return value;
  const members = new Store();
  for (const [name, member] of value.members) members.set(name, member);
  return { ...value, members };
}

const same: FunctionHandler = (_, value = NONE) => value;
const unchanging = callable((call) => call.args[0] ?? NONE);
/** A decorator that may be written with or without arguments. */
const harmless: FunctionHandler = ({ args: [first] }) => (first?.kind === "function" ? first : unchanging);

const FUTURE: NativeType<Value> = { name: "Future", methods: methods({ "result()": (value) => value }) };
const EXECUTOR: NativeType<undefined> = {
  name: "Executor",
  methods: methods({
    "submit(fn)": (_, call, task = NONE) =>
      native(FUTURE, callValue(task, call.passing(call.args.slice(1), call.keywords, call.open))),
    "map(fn, items)": (_, call, task, items) => mapped(call, task, items),
  }),
};

/** As a relative path, which is tried from each folder above the code. */
function packageFolder(anchor: Value | undefined, { at }: Invocation): Text {
  const name = likelyText(anchor);
  return name === undefined || name === "__main__" ? parentPath(text(at.file.path)) : text(name.replaceAll(".", "/"));
}

const packageFile: FunctionHandler = (call, anchor, name = NONE) =>
  readFile(joinedPath([packageFolder(anchor, call), name]), call);

/** `pathlib`'s classes, and those that give remote storage the same interface. */
const PATH_CLASSES = {
  pathlib: "Path PurePath PosixPath PurePosixPath",
  cloudpathlib: "AnyPath CloudPath S3Path GSPath AzureBlobPath to_anypath",
  upath: "UPath",
  pathy: "Pathy",
  "etils.epath": "Path",
};

export const STANDARD = new Map([
  ...functions("os", { "fspath(path)": same }),
  ...["os.path", "posixpath"].flatMap((module) => [
    ...functions(module, {
      "join()": (call) => (call.open ? call.unfollowed("path") : joinedPath(call.args)),
      "dirname(path)": (_, path = NONE) => (path.kind === "text" ? parentPath(path) : path),
      "basename(path)": (call, path) => (path?.kind === "text" ? lastPart(path) : call.unfollowed("basename")),
      "splitext(path)": (call, path) =>
        path?.kind === "text" ? tuple(splitEnding(path)) : call.unfollowed("splitext"),
      "abspath realpath normpath expanduser(path)": same,
    }),
  ]),
  ...Object.entries(PATH_CLASSES).flatMap(([module, names]) => [
    ...functions(module, { [`${names}()`]: ({ args }) => joinedPath(args) }),
  ]),
  ...functions("sys.path", {
    "append insert()": ({ args, evaluation }) => {
      const folder = likelyText(args.at(-1));
      if (folder && !evaluation.searchPath.includes(folder)) evaluation.searchPath.push(folder);
      return NONE;
    },
  }),
  ...functions("functools", {
    "reduce(function, sequence, initial)": reduce,
    "partial(func)": (made, func = NONE) =>
      callable((call) => {
        const keywords = new Map([...made.keywords, ...call.keywords]);
        return callValue(func, call.passing([...made.args.slice(1), ...call.args], keywords, call.open || made.open));
      }),
    "wraps()": () => unchanging,
    "cache lru_cache()": harmless,
    "cached_property(function)": asProperty,
  }),
  ...functions(
    "operator",
    Object.fromEntries(
      Object.entries(OPERATORS).map(([name, operator]): [string, FunctionHandler] => [
        `${name} __${name.replace("_", "")}__(a, b)`,
        (call, a = NONE, b = NONE) => operate(operator, a, b, call),
      ]),
    ),
  ),
  ...functions("itertools", {
    "chain()": ({ args, open }) => list([...spread(args).items], open !== "" || args.some((arg) => itemsOf(arg).open)),
  }),
  ...functions("collections", {
    "defaultdict(factory)": (_, factory) => dict([], false, given(factory)),
    "OrderedDict(items)": (_, items) => items ?? dict(),
  }),
  ...functions("random", {
    "randint(a, b)": (_, min, max) => draw(bigintOf(min), bigintOf(max)),
    "randrange()": drawBelow,
    "choice(items)": (_, source) => {
      const { items, open } = itemsOf(source);
      const isRun =
        !open && items.every((item, index) => numberOf(item) === (numberOf(items[0]) ?? Number.NaN) + index);
      return isRun ? draw(bigintOf(items[0]), bigintOf(items.at(-1))) : draw(undefined, undefined);
    },
    "random uniform()": () => draw(undefined, undefined),
  }),
  ...functions("numpy.random", { "randint()": drawBelow }),
  ...functions("math", { "ceil(x)": toInteger(Math.ceil), "floor(x)": toInteger(Math.floor) }),
  ...functions("textwrap", { "dedent indent(text)": same }),
  ...functions("inspect", { "cleandoc(text)": same }),
  ...functions("string", { "Template(template)": (_, template = NONE) => textOf(template) }),
  ...functions("jinja2", { "Template(source)": (_, source = NONE) => textOf(source) }),
  ...functions("importlib.resources", {
    "files(anchor)": (call, anchor) => packageFolder(anchor, call),
    "read_text(anchor, name)": packageFile,
  }),
  ...functions("pkgutil", { "get_data(package, resource)": packageFile }),
  ...functions("copy", {
    "copy deepcopy(value)": (_, value = NONE) => copied(value),
  }),
  ...functions("typing", { "cast(type, value)": (_, __, value = NONE) => value }),
  ...functions("concurrent.futures", { "ThreadPoolExecutor()": () => native(EXECUTOR, undefined) }),
]);
