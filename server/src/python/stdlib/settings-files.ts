import { hasHole, holdsSecret, isVariableName } from "@joinlens/engine/base";
import { parse as parseToml } from "smol-toml";
import { parseDocument } from "yaml";
import { dict, list, spread } from "../values/collections";
import type { Evaluation } from "../values/evaluation";
import { presumedNumber } from "../values/guesses";
import type { Invocation } from "../values/invocation";
import { asNumber, asSwitch, conversionLike, dataValue, statedValue, valueOfVariable } from "../values/job-values";
import { MAX_SETTINGS_LENGTH, MAX_VALUE_DEPTH } from "../values/limits";
import { type FunctionHandler, functions, methods, type NativeType, native } from "../values/native";
import { likelyText, text, textOf } from "../values/text";
import { type Constant, NONE, type Text, unknown, type Value } from "../values/value";
import { awaitedBy, computedFrom, filled, JobVariable, namePart, variableHole } from "../values/variables";
import { contentOf, openFile, pathOfFile, readFile } from "./files";

/** A placeholder in a value, such as `${env}`, is filled when a table is read. */
const setting = (content: string, { guess, presumed }: Pick<Text, "guess" | "presumed">): Text => ({
  ...text(content),
  hasHoles: hasHole(content),
  guess,
  presumed,
});

/** A setting's text, unless its key or its section shows it to be a secret. */
function settingAt(path: readonly string[], content: string, file: Pick<Text, "guess" | "presumed">): Value {
  const name = path.join(".");
  return holdsSecret(name, content) ? variableHole(namePart(name) ?? "secret") : setting(content, file);
}

/** A variable that is named like a setting, with its sections before it, replaces it or stands in where it is missing. */
function variableFor(
  path: readonly string[],
  entry: Value | undefined,
  fallback: Value | undefined,
  evaluation: Evaluation,
) {
  const parts = path.map(namePart);
  const name = parts.includes(undefined) ? "" : parts.join(".");
  if (!isVariableName(name) || entry?.kind === "dict") return undefined;
  const variable = new JobVariable(evaluation, name, "setting");
  if (!entry) return valueOfVariable(variable, fallback);
  if (!variable.isStated) return undefined;
  return statedValue(variable, entry.kind === "unknown" ? (entry.likely ? asNumber : asSwitch) : conversionLike(entry));
}

/** A switch may be set otherwise, and a collection may have other items. */
function valueFrom(data: unknown, path: readonly string[], file: Text, evaluation: Evaluation): Value {
  evaluation.steps++;
  const label = path.at(-1) ?? "settings";
  if (typeof data === "string") return settingAt(path, data, file);
  if (data instanceof Date) return setting(data.toISOString().replace("T00:00:00.000Z", ""), file);
  const number = typeof data === "number" && file.guess ? (dataValue(data, undefined) as Constant) : undefined;
  if (number && file.guess) return presumedNumber(number, label, file.guess, evaluation) ?? unknown(label);
  if (typeof data !== "object" || data === null || path.length > MAX_VALUE_DEPTH || evaluation.exhausted)
    return unknown(label);
  const inner = (part: unknown, key: string): Value => valueFrom(part, [...path, key], file, evaluation);
  if (Array.isArray(data))
    return list(
      data.map((item, index) => inner(item, String(index))),
      true,
    );
  const pairs = Object.entries(data).map(([key, entry]) => {
    const value = inner(entry, key);
    return [text(key), variableFor([...path, key], value, undefined, evaluation) ?? value] as const;
  });
  return {
    ...dict(pairs, true),
    variableAt: (key, entry, fallback) =>
      entry ? undefined : variableFor([...path, key], undefined, fallback, evaluation),
  };
}

const MAX_REMEMBERED = 16;

/** Each keystroke evaluates the file again, so the last few texts are parsed only once. */
function loader(parse: (content: string) => unknown): FunctionHandler {
  const parsed = new Map<string, unknown>();
  const dataOf = (content: string): unknown => {
    try {
      return parse(content);
    } catch {
      // The job's own parser would refuse it too, or it is a template.
      return undefined;
    }
  };
  return (call, source) => {
    const content = filled(contentOf(source, call));
    if (content?.kind !== "text" || content.hasHoles || content.text.length > MAX_SETTINGS_LENGTH) {
      const result = call.unfollowed(call.signature.api);
      // The keys of a file that cannot be read are variables, whatever holds them. Its path would give them all.
      const isFile = pathOfFile(source) || (content?.kind === "unknown" && content.label === "text");
      const traits = { isHolder: true, isProvisional: true, awaits: awaitedBy(content ? [content] : []) };
      if (isFile && call.evaluation.loopDepth === 0)
        result.variable = new JobVariable(call.evaluation, "settings", "setting", traits);
      return result;
    }
    if (!parsed.has(content.text)) {
      if (parsed.size === MAX_REMEMBERED) parsed.clear();
      parsed.set(content.text, dataOf(content.text));
    }
    const data = parsed.get(content.text);
    return content.guess ? valueFrom(data, [], content, call.evaluation) : dataValue(data, content.presumed);
  };
}

function parseYaml(content: string): unknown {
  // PyYAML reads version 1.1, with its `<<` merges, and lets a key be repeated.
  const document = parseDocument(content, { version: "1.1", uniqueKeys: false, logLevel: "silent" });
  return document.errors.length > 0 ? undefined : document.toJS();
}

interface Ini {
  readonly sections: Sections;
  file?: Text;
}

function option(
  ini: Ini,
  call: Invocation,
  section: Value | undefined,
  key: Value | undefined,
  fallback?: Value,
): Value {
  const [holder, name] = [likelyText(section), likelyText(key)];
  if (holder === undefined || name === undefined)
    return computedFrom(unknown(name ?? "option"), [section ?? NONE, key ?? NONE]);
  const value = iniValue(ini.sections, holder, name);
  const path = holder === "DEFAULT" ? [name] : [holder, name];
  const entry = value === undefined ? undefined : settingAt(path, value, ini.file ?? {});
  return variableFor(path, entry, call.keywords.get("fallback") ?? fallback, call.evaluation) ?? entry ?? unknown(name);
}

function addTo(ini: Ini, content: Value | undefined): Value {
  if (content?.kind === "text" && !content.hasHoles) {
    readIni(content.text, ini.sections);
    if (!ini.file?.guess) ini.file = content;
  }
  return unknown("files");
}

const SECTION: NativeType<{ readonly ini: Ini; readonly section: Value | undefined }> = {
  name: "SectionProxy",
  methods: methods({
    "get __getitem__(option, fallback)": ({ ini, section }, call, key, fallback) =>
      option(ini, call, section, key, fallback),
  }),
};

const CONFIG_PARSER: NativeType<Ini> = {
  name: "ConfigParser",
  methods: methods({
    "read(filenames)": (ini, call, paths = NONE) => {
      for (const path of spread([paths]).items) addTo(ini, readFile(path, call));
      return unknown("files");
    },
    "read_file readfp read_string(f)": (ini, call, source) => addTo(ini, contentOf(source, call)),
    "get(section, option)": (ini, call, section, key) => option(ini, call, section, key),
    "set(section, option, value)": ({ sections }, _, section, key, value = NONE) => {
      sections.get(textOf(section ?? NONE).text)?.set(textOf(key ?? NONE).text.toLowerCase(), textOf(value).text);
      return NONE;
    },
    "__getitem__(section)": (ini, _, section) => native(SECTION, { ini, section }),
  }),
};

export const loadYaml = loader(parseYaml);

/** For loaders that take a path as well as an open file. */
const fileAt = (source: Value | undefined): Value | undefined => (pathOfFile(source) ? source : openFile(source));

const loadToml = loader(parseToml);

export const SETTINGS_FILES = new Map([
  ...["tomllib", "tomli", "tomlkit"].flatMap((module) => [...functions(module, { "load loads parse(fp)": loadToml })]),
  ...functions("toml", {
    "load(f)": (call, source) => loadToml(call, fileAt(source)),
    "loads(s)": loadToml,
  }),
  ...functions("json", { "load loads(fp)": loader(JSON.parse) }),
  ...functions("omegaconf.OmegaConf", {
    "load(file_)": (call, source) => loadYaml(call, fileAt(source)),
    "create to_container to_object(obj)": (call, data) => data ?? call.unfollowed("create"),
  }),
  ...functions("yaml", { "load safe_load full_load(stream)": loadYaml }),
  ...functions("configparser", {
    "ConfigParser RawConfigParser SafeConfigParser()": () => native(CONFIG_PARSER, { sections: new Map() }),
  }),
]);

type Section = Map<string, string>;
type Sections = Map<string, Section>;

/** Values that name each other would otherwise grow without end. */
const MAX_REFERENCES = 32;
const REFERENCE = /%\((\w+)\)s|\$\{(?:([^:{}]+):)?([^:{}]+)\}/g;

/** Adds a file's sections as `configparser` reads them, with keys in lower case. */
function readIni(content: string, sections: Sections): void {
  let section: Section | undefined;
  let key: string | undefined;
  let indent = 0;
  for (const line of content.split(/\r?\n/)) {
    const bare = line.trim();
    if (bare === "" || /^[#;]/.test(bare)) continue;
    const depth = line.search(/\S/);
    if (section && key !== undefined && depth > indent) {
      section.set(key, `${section.get(key)}\n${bare}`);
      continue;
    }
    indent = depth;
    const header = /^\[(.+)\]/.exec(bare)?.[1];
    const mark = bare.search(/[=:]/);
    key = header === undefined && mark > 0 ? bare.slice(0, mark).trim().toLowerCase() : undefined;
    if (header !== undefined) {
      section = sections.get(header) ?? new Map();
      sections.set(header, section);
    } else if (section && key !== undefined) section.set(key, bare.slice(mark + 1).trim());
  }
}

/** Fills in `%(key)s`, `${key}` and `${section:key}`. One that names nothing stays, as an unknown part. */
function iniValue(sections: Sections, section: string, key: string): string | undefined {
  let references = 0;
  const lookUp = (holder: string, name: string): string | undefined =>
    (sections.get(holder)?.get(name.toLowerCase()) ?? sections.get("DEFAULT")?.get(name.toLowerCase()))?.replace(
      REFERENCE,
      (_, basic, other = holder, inner = basic) =>
        (references++ < MAX_REFERENCES && !holdsSecret(inner) ? lookUp(other, inner) : undefined) ?? `\${${inner}}`,
    );
  return lookUp(section, key);
}
