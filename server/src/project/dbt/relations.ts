// The names that dbt gives to what it builds and reads.
import { type VariableLookup, variablesIn } from "@joinlens/engine/base";
import {
  allOf,
  type DbtFacts,
  type DbtRelation,
  HostObject,
  hasTags,
  isOpen,
  objectOf,
  Renderer,
  SqlGlobals,
  textOf,
  type Value,
} from "../../jinja";
import type { Reader } from "../project-files";
import { at, type Fields, isFields, pathFrom } from "../yaml-file";
import { configTemplateOf, type DbtPackage, macroOf, type Resource } from "./package";

const SETTINGS = [
  "alias",
  "schema",
  "database",
  "catalog",
  "target_schema",
  "target_database",
  "target_catalog",
  "materialized",
  "enabled",
];

/** What dbt makes of a resource. */
export interface Built {
  readonly relation: DbtRelation;
  readonly materialized: string;
  readonly isEnabled: boolean;
}

/** The settings that a project file gives a resource. Those of deeper folders win. */
function settingsFrom({ settings }: DbtPackage, { owner, kind, folders, name, version }: Resource): Fields {
  const found: Record<string, unknown> = {};
  let level = settings[kind];
  for (const next of [owner.name, ...folders, name, ...(version === undefined ? [] : [`v${version}`]), ""]) {
    for (const key of SETTINGS) {
      const value = [at(level, `+${key}`), at(level, key)].find((each) => each !== undefined && !isFields(each));
      if (value !== undefined) found[key] = value;
    }
    level = at(level, next);
  }
  return found;
}

const nameOf = (value: Value): string | undefined =>
  value === null ? undefined : textOf(value).trim().replaceAll("`", "") || undefined;

/** Works out one name, with the job's variables. */
export class Naming {
  private readonly renderer = new Renderer();
  private readonly globals: SqlGlobals;

  constructor(
    private readonly reader: Reader,
    private readonly root: DbtPackage,
    facts: DbtFacts,
    stated: VariableLookup,
  ) {
    this.globals = new SqlGlobals(
      this.renderer,
      { variable: ({ name }) => stated(name), takesValues: () => true },
      facts,
    );
  }

  /** A setting of a YAML file, with its Jinja filled in. */
  text(data: unknown): string | undefined {
    return nameOf(this.globals.fromYaml(data));
  }

  source(source: Fields, table: Fields, listedAs: string): DbtRelation {
    const identifier = table.identifier ?? table.name;
    const { value, assumptions } = this.renderer.traced(() =>
      this.partsOf(
        "database" in source || "catalog" in source
          ? this.text(source.database ?? source.catalog)
          : nameOf(this.globals.target("database")),
        this.text(source.schema ?? source.name),
        this.text(identifier),
      ),
    );
    return { parts: value, listedAs, isFixed: !hasTags(String(identifier)), assumption: allOf(assumptions) };
  }

  built(resource: Resource): Built {
    const { owner, kind, name, version } = resource;
    const template = configTemplateOf(this.reader, resource);
    const inFile = this.renderer.traced(() => template && this.renderer.render(template, this.globals));
    // For a package's resource, the project that installs it has the last word.
    const [below, above] = [
      { ...settingsFrom(owner, resource), ...resource.config },
      owner === this.root ? {} : settingsFrom(this.root, resource),
    ];
    const setting = (key: string): Value => {
      if (key in above || !this.globals.config.has(key))
        return this.globals.fromYaml(key in above ? above[key] : at(below, key));
      if (key !== "materialized" && key !== "enabled")
        for (const assumption of inFile.assumptions) this.renderer.assume(assumption);
      return this.globals.config.get(key);
    };
    const materialized =
      kind === "models"
        ? (nameOf(setting("materialized")) ?? (resource.path?.endsWith(".py") ? "table" : "view"))
        : kind.slice(0, -1);
    const { value: parts, assumptions } = this.renderer.traced(() => {
      const generated = (
        what: string,
        custom: string | undefined,
        usual: () => string | undefined,
      ): string | undefined => {
        const macro = this.globals.callable(macroOf(this.reader, this.root, `generate_${what}_name`));
        if (!macro) return usual();
        const result = macro({ args: [custom ?? null, this.nodeOf(resource, setting)], keywords: new Map() });
        const text = nameOf(result);
        const isUntold = result === undefined || (isOpen(text) && variablesIn(text ?? "").length === 0);
        // What the macro gives cannot be told, so a variable stands for it.
        if (!isUntold) return text;
        if (what !== "alias" && custom === undefined) return usual();
        return nameOf(this.globals.variableNamed(`${what}.${custom ?? name}`));
      };
      const [alias, schema] = [nameOf(setting("alias")), nameOf(setting("schema"))];
      const database = nameOf(setting("database") ?? setting("catalog"));
      const usualSchema = (): string => [textOf(this.globals.target("schema")), ...(schema ? [schema] : [])].join("_");
      return this.partsOf(
        nameOf(setting("target_database") ?? setting("target_catalog")) ??
          generated("database", database, () => database ?? nameOf(this.globals.target("database"))),
        nameOf(setting("target_schema")) ?? generated("schema", schema, usualSchema),
        generated(
          "alias",
          alias,
          () => alias ?? (version === undefined ? name : `${name}_v${version.replaceAll(".", "_")}`),
        ),
      );
    });
    const isFixed = materialized !== "ephemeral" && parts.at(-1) === name;
    return {
      relation: { parts, listedAs: name, isFixed, assumption: allOf(assumptions) },
      materialized,
      isEnabled: !/^false$/i.test(textOf(setting("enabled"))),
    };
  }

  /** A catalog that nothing names is the session's own. dbt's adapter for plain Spark writes none. */
  private partsOf(database: string | undefined, schema: string | undefined, identifier: string | undefined): string[] {
    const isLeftOut = database === undefined || database === "${target.database}" || database === schema;
    const type = isLeftOut ? undefined : this.renderer.untraced(() => this.globals.target("type"));
    return [isLeftOut || type === "spark" ? undefined : database, schema, identifier].filter(
      (part) => part !== undefined,
    );
  }

  /** The `node` that dbt hands to the macros which make names. */
  private nodeOf({ owner, kind, name, folders, path, version }: Resource, setting: (key: string) => Value): Value {
    const type = kind.slice(0, -1);
    const file = path === undefined ? undefined : pathFrom(owner.folder, path);
    return objectOf({
      name,
      resource_type: type,
      package_name: owner.name,
      unique_id: `${type}.${owner.name}.${name}`,
      fqn: [owner.name, ...folders, name],
      path: file && [...folders, file.split("/").at(-1)].join("/"),
      original_file_path: file,
      version: version ?? null,
      config: new HostObject((key) => (SETTINGS.includes(key) ? (setting(key) ?? null) : undefined)),
    });
  }
}
