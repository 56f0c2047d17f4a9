import { basename, dirname, resolve, sep } from "node:path";
import { code, hasHole, phrase } from "@joinlens/engine/base";
import { foldersAbove } from "../interpreter";
import { presumedText } from "../values/guesses";
import type { Invocation } from "../values/invocation";
import { MAX_SETTINGS_LENGTH } from "../values/limits";
import { methods, type NativeType, native, stateOf } from "../values/native";
import { likelyText, text } from "../values/text";
import { foreign, type Text, type Value } from "../values/value";
import { filled } from "../values/variables";

/** The folder that the job runs in is taken to be one above the code. */
const placesOf = (name: string, { at }: Invocation): string[] => [
  ...new Set(foldersAbove(at.file.path).map((folder) => resolve(folder, name))),
];

function readSqlFile(path: Value | undefined, call: Invocation): Text | undefined {
  const name = likelyText(path);
  if (name === undefined || !/\.(sql|hql)$/i.test(name)) return undefined;
  for (const place of placesOf(name, call)) {
    const [cell, ...others] = call.evaluation.host.open(place)?.cells ?? [];
    if (cell?.language === "sql" && others.length === 0)
      return { kind: "text", text: cell.code.text, hasHoles: false, source: () => cell.code };
  }
  return undefined;
}

/** A job may be deployed with other settings, so the text is a guess. Nothing outside the workspace is read. */
function readSettingsFile(written: Value | undefined, call: Invocation): Text | undefined {
  const path = filled(written);
  if (path?.kind !== "text") return undefined;
  // An unknown folder at the start is most likely the project's own.
  const name = path.text.replace(/^\$\{[^}]*\}\//, "");
  if (hasHole(name) || !/\.(json|ya?ml|toml|ini|cfg|conf|env)$/i.test(name)) return undefined;
  const { host, entry } = call.evaluation;
  const folders = [dirname(entry.path), ...host.roots].map((folder) => (folder.endsWith(sep) ? folder : folder + sep));
  for (const place of placesOf(name, call)) {
    const content = folders.some((folder) => place.startsWith(folder)) ? host.readText(place) : undefined;
    if (content === undefined) continue;
    if (content.length > MAX_SETTINGS_LENGTH) return undefined;
    return presumedText(
      text(content),
      phrase`The job runs with the workspace's ${code(basename(name))}`,
      call.evaluation,
    );
  }
  return undefined;
}

/** The text of a file of SQL or of settings. */
export const readFile = (path: Value | undefined, call: Invocation): Value =>
  readSqlFile(path, call) ?? readSettingsFile(path, call) ?? { ...foreign("text"), computedFrom: path && [path] };

const FILE: NativeType<Value | undefined> = {
  name: "file",
  methods: methods({ "read()": (path, call) => readFile(path, call) }),
  otherMethod: (_, __, name) => foreign(name),
};

export const openFile = (path: Value | undefined): Value => native(FILE, path);

export const pathOfFile = (value: Value | undefined): Value | undefined => stateOf(value, FILE);

/** What a parser is handed: an open file's text, or a string as it is. */
export function contentOf(source: Value | undefined, call: Invocation): Value | undefined {
  const path = stateOf(source, FILE);
  return path ? readFile(path, call) : source;
}
