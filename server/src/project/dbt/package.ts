// What the files of one dbt project or package hold, before any variable is filled in.
import { basename, dirname, extname, join, resolve, sep } from "node:path";
import { type Macro, type Node, parseTemplate, type Template } from "../../jinja";
import type { Reader } from "../project-files";
import { at, type Fields, fieldsOf, filesUnder, listOf, pathFrom, readYaml, scalarOf, scalarsOf } from "../yaml-file";

export const PROJECT_FILE = "dbt_project.yml";

const MAX_PACKAGES = 100;

/** As the project file's sections are called. */
export type ResourceKind = "models" | "seeds" | "snapshots";

export interface DbtPackage {
  readonly folder: string;
  readonly name: string;
  readonly settings: Fields;
}

/** A model, a seed or a snapshot. */
export interface Resource {
  readonly owner: DbtPackage;
  readonly kind: ResourceKind;
  readonly name: string;
  /** Absent where no file is found for it. */
  readonly path?: string;
  /** The folders between its kind's own and its file. */
  readonly folders: readonly string[];
  readonly version?: string;
  readonly isLatest?: boolean;
  /** The `config` of its entries in properties files. */
  readonly config: Fields;
}

interface Contents {
  readonly byName: ReadonlyMap<string, readonly Resource[]>;
  readonly byPath: ReadonlyMap<string, Resource>;
  readonly sources: readonly Fields[];
}

/** Most properties files only describe and test columns, and parsing those would take most of the time. */
const NAMES_RELATIONS = /\b(?:sources|snapshots|versions|alias|schema|database|catalog|materialized|enabled)["']?\s*:/;
const SNAPSHOT = /\{%[-+]?\s*snapshot\s+(\w+)/g;
const MACRO = /\{%[-+]?\s*macro\s+(\w+)/g;
const CONFIG = /\bconfig\s*\(/;

export const packageAt = (reader: Reader, folder: string): DbtPackage | undefined =>
  reader.derive(`package ${folder}`, (own) => {
    const settings = readYaml(own, join(folder, PROJECT_FILE));
    return settings && { folder, name: scalarOf(settings.name) ?? basename(folder), settings };
  });

function foldersOf({ folder, settings }: DbtPackage, kind: ResourceKind | "macros" | "tests"): string[] {
  const listed = scalarsOf(settings[`${kind.slice(0, -1)}-paths`]);
  return (listed.length > 0 ? listed : [kind]).map((path) => resolve(folder, path));
}

/** The packages that are installed, or that lie in a folder which the project names. */
export const packagesOf = (reader: Reader, folder: string): readonly DbtPackage[] =>
  reader.derive(`packages ${folder}`, (own) => {
    const installed = resolve(
      folder,
      scalarOf(packageAt(own, folder)?.settings["packages-install-path"]) ?? "dbt_packages",
    );
    const listed = ["packages.yml", "dependencies.yml"].flatMap((name) =>
      listOf(readYaml(own, join(folder, name))?.packages),
    );
    const folders = [
      ...listed.flatMap((entry) => scalarOf(at(entry, "local")) ?? []).map((path) => resolve(folder, path)),
      ...own.entries(installed).flatMap(({ name, isFolder }) => (isFolder ? join(installed, name) : [])),
    ];
    return folders.slice(0, MAX_PACKAGES).flatMap((other) => packageAt(own, other) ?? []);
  });

const propertiesIn = (reader: Reader, path: string): Fields =>
  reader.derive(
    `properties ${path}`,
    (own) => (NAMES_RELATIONS.test(own.text(path) ?? "") && readYaml(own, path)) || {},
  );

/** Each version of a model has a file of its own, though the latest may keep the model's plain name. */
function versionsOf(entry: Fields, name: string): Map<string, Partial<Resource>> {
  const versions = listOf(entry.versions).map(fieldsOf);
  const latest =
    scalarOf(entry.latest_version) ??
    versions
      .map(({ v }) => scalarOf(v) ?? "")
      .sort((a, b) => a.localeCompare(b, "en", { numeric: true }))
      .at(-1);
  return new Map(
    versions.flatMap(({ v, defined_in, config }) => {
      const version = scalarOf(v);
      const own = {
        name,
        version,
        isLatest: version === latest,
        config: { ...fieldsOf(entry.config), ...fieldsOf(config) },
      };
      const files = [
        scalarOf(defined_in)?.replace(/\.(?:sql|py)$/, "") ?? `${name}_v${version}`,
        ...(own.isLatest ? [name] : []),
      ];
      return files.map((file) => [file, own] as const);
    }),
  );
}

function readContents(reader: Reader, owner: DbtPackage): Contents {
  const files = (["models", "seeds", "snapshots"] as const).flatMap((kind) =>
    foldersOf(owner, kind).flatMap((root) =>
      filesUnder(reader, root).map((path) => ({ kind, path, folders: pathFrom(root, path).split("/").slice(0, -1) })),
    ),
  );
  const properties = files
    .filter(({ path }) => /\.ya?ml$/.test(path))
    .map((file) => ({ ...file, fields: propertiesIn(reader, file.path) }));
  const described = new Map<string, Partial<Resource>>();
  const resources: Resource[] = [];
  for (const { fields, folders } of properties) {
    for (const kind of ["models", "seeds", "snapshots"] as const) {
      for (const entry of listOf(fields[kind]).map(fieldsOf)) {
        const [name = "", config] = [scalarOf(entry.name), fieldsOf(entry.config)];
        described.set(name, { config });
        for (const [file, version] of versionsOf(entry, name)) described.set(file, version);
        if (kind === "snapshots" && entry.relation) resources.push({ owner, kind, name, folders, config });
      }
    }
  }
  for (const { kind, path, folders } of files) {
    if (!(kind === "seeds" ? /\.csv$/ : /\.(?:sql|py)$/).test(path)) continue;
    const names =
      kind === "snapshots"
        ? [...(reader.text(path) ?? "").matchAll(SNAPSHOT)].map((match) => match[1] as string)
        : [basename(path, extname(path))];
    for (const name of names) resources.push({ owner, kind, name, path, folders, config: {}, ...described.get(name) });
  }
  const byName = new Map<string, Resource[]>();
  for (const resource of resources) byName.set(resource.name, [...(byName.get(resource.name) ?? []), resource]);
  return {
    byName,
    byPath: new Map(resources.flatMap((resource) => (resource.path ? [[resource.path, resource] as const] : []))),
    sources: properties.flatMap(({ fields }) => listOf(fields.sources).map(fieldsOf)),
  };
}

export const contentsOf = (reader: Reader, owner: DbtPackage): Contents =>
  reader.derive(`contents ${owner.folder}`, (own) => readContents(own, packageAt(own, owner.folder) ?? owner));

/** A macro's file is parsed when the macro is first called. */
export function macroOf(reader: Reader, owner: DbtPackage, name: string): Macro | undefined {
  const paths = reader.derive(`macros ${owner.folder}`, (own) => {
    const files = foldersOf(packageAt(own, owner.folder) ?? owner, "macros").flatMap((root) => filesUnder(own, root));
    const namesIn = (path: string): string[] =>
      [...(own.text(path) ?? "").matchAll(MACRO)].map((match) => match[1] as string);
    return new Map(
      files.filter((path) => path.endsWith(".sql")).flatMap((path) => namesIn(path).map((each) => [each, path])),
    );
  });
  const path = paths.get(name);
  if (path === undefined) return undefined;
  const template = reader.derive(`template ${path}`, (own) => parseTemplate(own.text(path) ?? ""));
  const node = template.nodes.find(
    (each) => each.kind === "macro" && each.signature.kind === "call" && each.signature.callee.source === name,
  );
  return node?.kind === "macro" ? { template, node } : undefined;
}

export const holdsMacrosOrTest = (owner: DbtPackage, path: string): boolean =>
  [...foldersOf(owner, "macros"), ...foldersOf(owner, "tests")].some((folder) =>
    `${dirname(path)}${sep}`.startsWith(`${folder}${sep}`),
  );

/** The part of a resource's file up to its last `config()`. Python spells its constants as Jinja does. */
export function configTemplateOf(reader: Reader, { kind, name, path }: Resource): Template | undefined {
  if (path === undefined || kind === "seeds") return undefined;
  return reader.derive(`config ${name} ${path}`, (own) => {
    const text = own.text(path) ?? "";
    if (!CONFIG.test(text)) return undefined;
    if (path.endsWith(".py")) {
      const calls = [...text.replace(/^\s*#.*/gm, "").matchAll(/\bdbt\.(config\s*\((?:[^()]|\([^()]*\))*\))/g)];
      return parseTemplate(calls.map(([, call = ""]) => `{{ ${call.replace(/\s#[^"'\n]*$/gm, "")} }}`).join(""));
    }
    const all = parseTemplate(text).nodes;
    const block = all.find((node) => node.kind === "block" && node.tag === "snapshot" && node.head === name);
    const nodes: readonly Node[] =
      block?.kind === "block" ? [...all.filter((node) => node.kind === "set"), ...block.body] : all;
    const last = nodes.findLastIndex((node) => node.kind !== "text" && CONFIG.test(text.slice(node.start, node.end)));
    return { text, nodes: nodes.slice(0, last + 1) };
  });
}
