import { list } from "../values/collections";
import { type FunctionHandler, functions, methods, type NativeType, native } from "../values/native";
import { hole, textOf } from "../values/text";
import { NONE, type Value } from "../values/value";
import { filesLike, joinedPath } from "./text-methods";

/** An entry of a folder, by that folder. */
const ENTRY: NativeType<Value> = {
  name: "FileInfo",
  methods: methods({}),
  attribute: (folder, name) =>
    name === "path" ? joinedPath([folder, hole("file")]) : name === "name" ? hole("file") : undefined,
};

export const entriesOf: FunctionHandler = (call, folder) =>
  folder ? list([native(ENTRY, folder, true)], true) : call.unfollowed("files");

export const LISTINGS = new Map([
  ...functions("glob", { "glob iglob(pathname)": (_, pattern = NONE) => filesLike(textOf(pattern)) }),
  ...functions("os", { "scandir(path)": entriesOf }),
]);
