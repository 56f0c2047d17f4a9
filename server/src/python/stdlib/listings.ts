/** The ways to list a folder. No storage is asked, so each gives one path that stands for all: `logs/${*}`. */

import { HOLES, hasHole } from "@joinlens/engine/base";
import { dictOfKeywords, itemsOf, list, tuple } from "../values/collections";
import type { Invocation } from "../values/invocation";
import { type FunctionHandler, functions, methods, type NativeType, native } from "../values/native";
import { ANY_FILE, concat, slicer, text, textOf } from "../values/text";
import { foreign, isForeign, NONE, type Text, truthOf, type Value } from "../values/value";
import { filesLike, joinedPath, lastPart, parentPath, splitEnding } from "./text-methods";

const everythingIn = (folder: Value): Text => joinedPath([folder, text("*")]);

/** An entry of a folder, by its path: `os.DirEntry`, Databricks' `FileInfo` or Hadoop's `FileStatus`. */
const ENTRY: NativeType<Text> = {
  name: "FileInfo",
  methods: methods({ "getPath()": (path) => path }),
  attribute: (path, name) => (name === "path" ? path : name === "name" ? lastPart(path) : undefined),
};

const entriesLike = (pattern: Text): Value =>
  list(
    itemsOf(filesLike(pattern)).items.map((path) => native(ENTRY, textOf(path), true)),
    true,
  );

export const entriesOf: FunctionHandler = (call, folder) =>
  folder ? entriesLike(everythingIn(folder)) : call.unfollowed("files");

/** Python's and Hadoop's paths are kept as their text. */
export const PATH_METHODS = methods<Text>({
  "toString toUri()": (path) => path,
  "getName()": lastPart,
  "with_name(name)": (path, _, name = NONE) => joinedPath([parentPath(path), name]),
  "with_suffix(suffix)": (path, _, suffix = NONE) => concat([splitEnding(path)[0], textOf(suffix)]),
});

/** Hadoop's `Path` is an object of the JVM, and so only known by what it was made from. */
function hadoopPath(path: Value | undefined): Text | undefined {
  const parts = path?.kind === "unknown" ? path.given?.filter((part) => !isForeign(part)) : path && [path];
  return parts?.length ? joinedPath(parts) : undefined;
}

/** A listing by Hadoop's `FileSystem` or boto3's client. Their methods' names tell them from other unknown objects. */
export function listedByClient(name: string, { args, keywords }: Invocation): Value | undefined {
  if (name === "globStatus" || name === "listStatus") {
    const path = hadoopPath(args[0]);
    return path && entriesLike(name === "globStatus" ? path : everythingIn(path));
  }
  const prefix = keywords.get("Prefix");
  if (!prefix || !/^list_objects(_v2)?$/.test(name) || keywords.has("Delimiter")) return undefined;
  const object = dictOfKeywords([["Key", concat([textOf(prefix), ANY_FILE])]], true);
  return dictOfKeywords([["Contents", list([object], true)]], true);
}

/** fsspec gives paths without their protocol. */
function withoutProtocol(path: Value): Text {
  const whole = textOf(path);
  return slicer(whole)(/^(?:s3a?|gc?s|az|abfs|file):\/\//.exec(whole.text)?.[0].length ?? 0);
}

const FILE_SYSTEM: NativeType<undefined> = {
  name: "AbstractFileSystem",
  methods: methods({
    "ls(path, detail)": (_, call, folder = NONE, detail = NONE) =>
      truthOf(detail) === false ? filesLike(everythingIn(withoutProtocol(folder))) : call.unfollowed("ls", "foreign"),
    "glob(path)": (_, __, pattern = NONE) => filesLike(withoutProtocol(pattern)),
  }),
  otherMethod: (_, call, name) => call.unfollowed(name, "foreign"),
};

const LISTS = /^\s*(?:\S*\/)?(?:(hdfs\s+dfs|hadoop\s+d?fs)\s+-ls|(gsutil(?:\s+-m)?|gcloud\s+storage)\s+ls|ls)\s+(.*)$/s;

/** These pick lines, or the column with the path. Any other program may make another path of it. */
const KEEPS_PATHS =
  /^\s*(?:(?:e?grep|sort|uniq|head|tail|tr\s+-s)\b|awk\s.*print\s+\$(?:8|NF)\s*;?\s*\}|cut\s.*-f\s*8\b|sed\s+(['"]?)(?:1d|s\/ +\*\/ \/g|;)+\1\s*$)/;

/** What a line of the command's output is, as a glob, if the command lists one folder or pattern. */
function listedBy(command: Value | undefined): Text | undefined {
  const words = command?.kind === "list" ? command.items : command ? [command] : [];
  const line = concat(words.flatMap((word) => [textOf(word), text(" ")]));
  const [first = "", ...filters] = line.text.split("|");
  const [, hadoop, cloud, rest = ""] = LISTS.exec(first) ?? [];
  const args = rest.split(/\s+/).filter((word) => word !== "" && !/^2>/.test(word));
  const [written, ...others] = args.filter((word) => !word.startsWith("-"));
  const hasFlag = (flag: RegExp): boolean => args.some((word) => word.startsWith("-") && flag.test(word));
  if (!written || others.length > 0 || /[;&`<>]|\$[\w(]/.test(written) || hasFlag(/[Rr]/)) return undefined;
  if (!filters.every((filter) => KEEPS_PATHS.test(filter))) return undefined;
  const bare = written.replace(/["']/g, "");
  const path = { ...text(bare), hasHoles: hasHole(bare), guess: line.guess };
  if (hasFlag(/d/) || /[*?[][^/]*$/.test(bare.replace(HOLES, ""))) return path;
  // A plain `ls` prints the names alone.
  return hadoop || cloud ? everythingIn(path) : text("*");
}

/** What a listing prints, or the process or stream that gives that. */
const OUTPUT: NativeType<Text> = {
  name: "output",
  methods: methods({
    "read decode strip rstrip()": (pattern) => native(OUTPUT, pattern),
    "splitlines readlines split()": filesLike,
    "communicate()": (pattern) => tuple([native(OUTPUT, pattern), foreign("stderr")]),
  }),
  attribute: (pattern, name) => (name === "stdout" ? native(OUTPUT, pattern) : undefined),
  items: (pattern) => itemsOf(filesLike(pattern)),
  otherMethod: (_, __, name) => foreign(name),
};

const runCommand: FunctionHandler = (call, command) => {
  const pattern = listedBy(command);
  return pattern ? native(OUTPUT, pattern) : call.unfollowed(call.signature.api);
};

const fileSystem = (): Value => native(FILE_SYSTEM, undefined);

export const LISTINGS = new Map([
  ...functions("glob", { "glob iglob(pathname)": (_, pattern = NONE) => filesLike(textOf(pattern)) }),
  ...functions("os", { "scandir(path)": entriesOf, "listdir()": () => filesLike(text("*")), "popen(cmd)": runCommand }),
  ...functions("subprocess", { "run check_output getoutput Popen(args)": runCommand }),
  ...functions("fsspec", { "filesystem()": fileSystem }),
  ...functions("s3fs", { "S3FileSystem()": fileSystem }),
  ...functions("gcsfs", { "GCSFileSystem()": fileSystem }),
  ...functions("adlfs", { "AzureBlobFileSystem()": fileSystem }),
]);
