import type { Phrase } from "@joinlens/engine/base";
import { parseDocument } from "yaml";
import { dict, list, spread } from "../values/collections";
import type { Invocation } from "../values/invocation";
import { MAX_SETTINGS_LENGTH, MAX_VALUE_DEPTH } from "../values/limits";
import { type FunctionHandler, functions, methods, type NativeType, native } from "../values/native";
import { holdsHole, likelyText, text, textOf } from "../values/text";
import { NONE, type Text, unknown, type Value } from "../values/value";
import { contentOf, readFile } from "./files";

const setting = (content: string, guess: Phrase | undefined): Text => ({
  ...text(content),
  hasHoles: holdsHole(content),
  guess,
});

/** Only strings are taken. A switch or a number may be set otherwise, and a collection may have other items. */
function valueFrom(data: unknown, label: string, guess: Phrase | undefined, call: Invocation, depth = 0): Value {
  call.evaluation.steps++;
  if (typeof data === "string") return setting(data, guess);
  if (typeof data !== "object" || data === null || depth > MAX_VALUE_DEPTH || call.evaluation.exhausted)
    return unknown(label);
  const inner = (part: unknown, name: string): Value => valueFrom(part, name, guess, call, depth + 1);
  if (Array.isArray(data))
    return list(
      data.map((item) => inner(item, label)),
      true,
    );
  return dict(
    Object.entries(data).map(([key, entry]) => [text(key), inner(entry, key)]),
    true,
  );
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
    const content = contentOf(source, call);
    if (content?.kind !== "text" || content.hasHoles || content.text.length > MAX_SETTINGS_LENGTH)
      return call.unfollowed(call.signature.api);
    if (!parsed.has(content.text)) {
      if (parsed.size === MAX_REMEMBERED) parsed.clear();
      parsed.set(content.text, dataOf(content.text));
    }
    return valueFrom(parsed.get(content.text), "settings", content.guess, call);
  };
}

function parseYaml(content: string): unknown {
  // PyYAML reads version 1.1, with its `<<` merges, and lets a key be repeated.
  const document = parseDocument(content, { version: "1.1", uniqueKeys: false, logLevel: "silent" });
  return document.errors.length > 0 ? undefined : document.toJS();
}

interface Ini {
  readonly sections: Sections;
  guess?: Phrase;
}

function option({ sections, guess }: Ini, section: Value | undefined, key: Value | undefined): Value {
  const [holder, name] = [likelyText(section), likelyText(key)];
  const value = holder === undefined || name === undefined ? undefined : iniValue(sections, holder, name);
  return value === undefined ? unknown(name ?? "option") : setting(value, guess);
}

function addTo(ini: Ini, content: Value | undefined): Value {
  if (content?.kind === "text" && !content.hasHoles) {
    readIni(content.text, ini.sections);
    ini.guess ??= content.guess;
  }
  return unknown("files");
}

const SECTION: NativeType<{ readonly ini: Ini; readonly section: Value | undefined }> = {
  name: "SectionProxy",
  methods: methods({ "get __getitem__(option)": ({ ini, section }, _, key) => option(ini, section, key) }),
};

const CONFIG_PARSER: NativeType<Ini> = {
  name: "ConfigParser",
  methods: methods({
    "read(filenames)": (ini, call, paths = NONE) => {
      for (const path of spread([paths]).items) addTo(ini, readFile(path, call));
      return unknown("files");
    },
    "read_file readfp read_string(f)": (ini, call, source) => addTo(ini, contentOf(source, call)),
    "get(section, option)": (ini, _, section, key) => option(ini, section, key),
    "set(section, option, value)": ({ sections }, _, section, key, value = NONE) => {
      sections.get(textOf(section ?? NONE).text)?.set(textOf(key ?? NONE).text.toLowerCase(), textOf(value).text);
      return NONE;
    },
    "__getitem__(section)": (ini, _, section) => native(SECTION, { ini, section }),
  }),
};

export const loadYaml = loader(parseYaml);

export const SETTINGS_FILES = new Map([
  ...functions("json", { "load loads(fp)": loader(JSON.parse) }),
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
        (references++ < MAX_REFERENCES ? lookUp(other, inner) : undefined) ?? `\${${inner}}`,
    );
  return lookUp(section, key);
}
