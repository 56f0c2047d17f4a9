// A Databricks bundle as it is deployed to one target: its files merged, and its substitutions made.
import { dirname, join, resolve } from "node:path";
import { holdsSecret, type VariableLookup } from "@joinlens/engine/base";
import type { Reader } from "../project-files";
import { at, type Fields, fieldsOf, filesUnder, isFields, listOf, readYaml, scalarOf, scalarsOf } from "../yaml-file";

const MAX_INCLUDED_FILES = 2_000;
/** Of variables that use variables, and of nested settings. */
const MAX_DEPTH = 12;
const MAX_SUBSTITUTIONS = 100_000;
/** In characters. */
const MAX_VALUE_LENGTH = 100_000;

/** A target's list overrides the entries that have the same value of one of these. */
const LIST_KEYS = ["task_key", "job_cluster_key", "name", "label"];
const REFERENCE = /\$\{([\w.[\]-]+)\}/g;

export interface BundleFile {
  readonly path: string;
  readonly fields: Fields;
}

/** A job or a pipeline. */
export interface BundleResource {
  readonly key: string;
  /** The file that defines it, to which its paths are relative. */
  readonly path: string;
  readonly settings: Fields;
}

/** Each piece between two stars is taken where it first fits, so that many stars cost no backtracking. */
function patternOf(step: string): RegExp {
  const [first, ...others] = step.split("*").map((piece) => piece.replace(/[^\w?]/g, "\\$&").replaceAll("?", "."));
  const last = others.pop();
  const inner = others.map((piece, index) => `(?=(?<p${index}>.*?${piece}))\\k<p${index}>`);
  return new RegExp(`^${first}${inner.join("")}${last === undefined ? "" : `.*${last}`}$`);
}

function matchingStep(reader: Reader, folder: string, step: string, isLast: boolean): string[] {
  if (!/[*?]/.test(step)) return [join(folder, step)];
  if (step === "**") return filesUnder(reader, folder).map((path) => dirname(path));
  const pattern = patternOf(step);
  return reader
    .entries(folder)
    .flatMap(({ name, isFolder }) => (isFolder !== isLast && pattern.test(name) ? join(folder, name) : []));
}

const matching = (reader: Reader, root: string, steps: readonly string[]): string[] =>
  steps.reduce(
    (folders, step, index) => [
      ...new Set(folders.flatMap((folder) => matchingStep(reader, folder, step, index === steps.length - 1))),
    ],
    [root],
  );

/** The bundle's own file, and then those that it includes. */
export const filesOf = (reader: Reader, path: string): readonly BundleFile[] =>
  reader.derive(`bundle ${path}`, (own) => {
    const included = scalarsOf(readYaml(own, path)?.include).flatMap((glob) =>
      matching(own, dirname(path), glob.split("/")),
    );
    return [...new Set([path, ...included])]
      .slice(0, MAX_INCLUDED_FILES)
      .map((each) => ({ path: each, fields: readYaml(own, each) ?? {} }));
  });

function merged(base: unknown, over: unknown, depth = 0): unknown {
  if (over === undefined || depth > MAX_DEPTH) return base;
  if (isFields(base) && isFields(over))
    return Object.fromEntries(
      Object.keys({ ...base, ...over }).map((key) => [key, merged(at(base, key), at(over, key), depth + 1)]),
    );
  if (!Array.isArray(base) || !Array.isArray(over)) return over;
  const key = LIST_KEYS.find((each) => over.every((item) => at(item, each) !== undefined));
  if (key === undefined) return [...base, ...over];
  const twinIn = (list: readonly unknown[], item: unknown): unknown =>
    list.find((other) => at(other, key) === at(item, key));
  return [
    ...base.map((item) => merged(item, twinIn(over, item), depth + 1)),
    ...over.filter((item) => !twinIn(base, item)),
  ];
}

export class Bundle {
  readonly folder: string;
  /** The one that is stated as `bundle.target`, else the default. */
  readonly target: string | undefined;
  private substitutions = 0;

  constructor(
    readonly path: string,
    private readonly files: readonly BundleFile[],
    private readonly stated: VariableLookup,
  ) {
    this.folder = dirname(path);
    const targets = files.flatMap(({ fields }) => Object.entries(fieldsOf(fields.targets)));
    const only = new Set(targets.map(([name]) => name)).size === 1 ? targets[0] : undefined;
    this.target =
      stated("bundle.target")?.value ?? (targets.find(([, target]) => at(target, "default") === true) ?? only)?.[0];
  }

  /** What the files hold at a path of keys, with the target's overrides last. */
  private layers(...keys: readonly string[]): { path: string; data: unknown }[] {
    const scopes = this.target === undefined ? [[]] : [[], ["targets", this.target]];
    return scopes
      .flatMap((scope) => this.files.map(({ path, fields }) => ({ path, data: at(fields, ...scope, ...keys) })))
      .filter(({ data }) => data !== undefined && data !== null);
  }

  resources(kind: "jobs" | "pipelines"): BundleResource[] {
    const found = new Map<string, BundleResource>();
    for (const { path, data } of this.layers("resources", kind)) {
      for (const [key, settings] of Object.entries(fieldsOf(data))) {
        const earlier = found.get(key);
        found.set(key, { key, path: earlier?.path ?? path, settings: fieldsOf(merged(earlier?.settings, settings)) });
      }
    }
    return [...found.values()];
  }

  get variableNames(): string[] {
    return this.layers("variables").flatMap(({ data }) => Object.keys(fieldsOf(data)));
  }

  /** A variable's value as it is written, with its file. One that is looked up in the workspace has none. */
  variable(name: string): { path: string; data: unknown } | undefined {
    const layers = this.layers("variables", name).map(({ path, data }) => {
      const isDeclaration = isFields(data) && ["default", "description", "lookup", "type"].some((key) => key in data);
      return { path, data: isDeclaration ? data.default : data, isLookup: at(data, "lookup") !== undefined };
    });
    const last = layers.findLast(({ data, isLookup }) => data !== undefined || isLookup);
    return last?.data === undefined ? undefined : last;
  }

  /** A setting, or the map or list that it stands for where it is one reference. */
  followed(data: unknown, depth = 0): unknown {
    const reference = typeof data === "string" ? /^\$\{([\w.[\]-]+)\}$/.exec(data)?.[1] : undefined;
    const found = reference === undefined || depth > MAX_DEPTH ? undefined : this.referenced(reference);
    return found === undefined ? data : this.followed(found, depth + 1);
  }

  /** A setting as text. What cannot be substituted stays a hole, labelled by the variable that would fill it. */
  text(data: unknown, depth = 0): string | undefined {
    const text = scalarOf(data)?.replace(REFERENCE, (_, reference: string) => {
      const name = reference.replace(/^var\./, "");
      if (depth > MAX_DEPTH || ++this.substitutions > MAX_SUBSTITUTIONS) return `\${${name}…}`;
      return this.text(this.referenced(reference), depth + 1) ?? `\${${name}}`;
    });
    return text !== undefined && text.length <= MAX_VALUE_LENGTH ? text : undefined;
  }

  /** The file or folder that a setting of the file `from` names. One in the workspace is given as it is written. */
  located(data: unknown, from: string): { readonly path: string; readonly isLocal: boolean } | undefined {
    const written = scalarOf(data)?.replace(
      /^(?:\/Workspace)?\/?\$\{workspace\.(?:file_path\}|root_path\}\/files)/,
      "\0",
    );
    const text = this.text(written);
    if (text === undefined) return undefined;
    if (text.startsWith("\0")) return { path: join(this.folder, text.slice(1)), isLocal: true };
    return /^(?:\/|\w+:\/|\$\{)/.test(text)
      ? { path: text, isLocal: false }
      : { path: resolve(dirname(from), text), isLocal: true };
  }

  private referenced(reference: string): unknown {
    const [first = "", ...keys] = reference.split(/[.[\]]+/).filter(Boolean);
    const inside = (data: unknown, path: readonly string[]): unknown =>
      path.reduce((inner, key) => (Array.isArray(inner) ? listOf(inner)[Number(key)] : at(inner, key)), data);
    if (first === "var") {
      const name = keys.join(".");
      const data = this.stated(name)?.value ?? inside(this.variable(keys[0] ?? "")?.data, keys.slice(1));
      return typeof data === "string" && holdsSecret(name, data) ? undefined : data;
    }
    if (reference === "bundle.target" || reference === "bundle.environment") return this.target;
    return this.stated(reference)?.value ?? this.layers(first, ...keys).at(-1)?.data;
  }
}
