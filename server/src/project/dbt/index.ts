import { dirname, join } from "node:path";
import { code, hasHole, lazy, phrase, type Variable, type VariableLookup } from "@joinlens/engine/base";
import { type DbtFacts, type DbtRelation, hasTags, type Macro, NO_DBT_FACTS } from "../../jinja";
import type { DbtProject, ProjectSettings } from "../../sites/project-settings";
import type { Reader } from "../project-files";
import { at, fieldsOf, fileAbove, listOf, pathFrom, scalarOf } from "../yaml-file";
import {
  contentsOf,
  type DbtPackage,
  holdsMacrosOrTest,
  macroOf,
  PROJECT_FILE,
  packageAt,
  packagesOf,
  type Resource,
} from "./package";
import { profileField } from "./profile";
import { type Built, Naming } from "./relations";

/** One dbt project under one job's variables. */
class Project {
  private readonly resolved = new Map<Resource, Built>();
  private readonly targets = new Map<string, Variable | undefined>();
  private readonly packages = lazy(() => packagesOf(this.reader, this.root.folder));

  constructor(
    private readonly reader: Reader,
    readonly root: DbtPackage,
    private readonly stated: VariableLookup,
    private readonly deployed: VariableLookup,
  ) {}

  /** What a package's settings can ask. They name no other relation, so that working one out always ends. */
  factsFor(owner: DbtPackage): DbtFacts {
    return {
      ...NO_DBT_FACTS,
      variable: (name) => this.variable(owner, name),
      target: (field) => this.target(field),
      macro: (name, inPackage) => this.macro(name, inPackage),
    };
  }

  built(resource: Resource): Built {
    const built = this.resolved.get(resource) ?? this.naming(resource.owner).built(resource);
    this.resolved.set(resource, built);
    return built;
  }

  /** Of several resources with one name, dbt lets only one be enabled. */
  find(name: string, inPackage?: string, version?: string): Resource | undefined {
    return this.firstIn(inPackage, (owner) => {
      const named = contentsOf(this.reader, owner).byName.get(name) ?? [];
      const fitting = named.filter((each) =>
        version === undefined ? each.isLatest !== false : each.version === version,
      );
      return (fitting.length > 1 ? fitting.find((each) => this.built(each).isEnabled) : undefined) ?? fitting[0];
    });
  }

  ref(name: string, inPackage?: string, version?: string): DbtRelation {
    const found = this.find(name, inPackage, version);
    if (found) return this.built(found).relation;
    const owner =
      inPackage === undefined || inPackage === this.root.name
        ? this.root
        : { ...this.root, name: inPackage, settings: {} };
    const { relation } = this.built({ owner, kind: "models", name, version, folders: [], config: {} });
    return {
      ...relation,
      assumption: phrase`the model ${code(name)}, whose file is not in sight, has no schema or alias of its own`,
    };
  }

  source(name: string, tableName: string): DbtRelation {
    const found = this.firstIn(undefined, (owner) => {
      for (const source of contentsOf(this.reader, owner).sources) {
        const table =
          source.name === name && listOf(source.tables).find((each) => scalarOf(at(each, "name")) === tableName);
        if (table) return this.naming(owner).source(source, fieldsOf(table), `${name}.${tableName}`);
      }
      return undefined;
    });
    return found ?? NO_DBT_FACTS.source(name, tableName);
  }

  target(field: string): Variable | undefined {
    if (!this.targets.has(field)) {
      // A profile cannot read the target that it defines.
      const naming = new Naming(this.reader, this.root, NO_DBT_FACTS, this.stated);
      const chosen = this.stated("target.name")?.value;
      const deployed = chosen === undefined ? this.deployed(`target.${field}`) : undefined;
      this.targets.set(
        field,
        deployed ?? profileField(this.reader, this.root, field, chosen, (data) => naming.text(data)),
      );
    }
    return this.targets.get(field);
  }

  /** The project's own value wins over a package's, and one under the package's name over one for all. */
  variable(owner: DbtPackage, name: string): ReturnType<DbtFacts["variable"]> {
    for (const { folder, settings } of [this.root, owner]) {
      const data = [at(settings.vars, owner.name, name), at(settings.vars, name)].find((each) => each !== undefined);
      const file = code(pathFrom(this.root.folder, join(folder, PROJECT_FILE)));
      if (data !== undefined) return { data, assumption: phrase`${code(name)} has the value that ${file} gives it` };
    }
    return undefined;
  }

  private macro(name: string, inPackage: string | undefined): Macro | undefined {
    return this.firstIn(inPackage ?? this.root.name, (owner) => macroOf(this.reader, owner, name));
  }

  private naming(owner: DbtPackage): Naming {
    return new Naming(this.reader, this.root, this.factsFor(owner), this.stated);
  }

  /** The packages are read only where the project itself has no answer. */
  private firstIn<Found>(
    only: string | undefined,
    search: (owner: DbtPackage) => Found | undefined,
  ): Found | undefined {
    const own = only === undefined || only === this.root.name ? search(this.root) : undefined;
    if (own !== undefined || only === this.root.name) return own;
    for (const owner of this.packages()) {
      const found = only === undefined || only === owner.name ? search(owner) : undefined;
      if (found !== undefined) return found;
    }
    return undefined;
  }
}

/**
 * What its dbt project says of a model, a snapshot or any other SQL file in it. `deployed` gives the target's fields
 * where a bundle's task sets them.
 */
export function dbtSettingsOf(
  path: string,
  reader: Reader,
  stated: VariableLookup,
  deployed: (folder: string) => VariableLookup,
): ProjectSettings | undefined {
  const file = /\.(?:sql|py)$/.test(path) ? fileAbove(reader, dirname(path), [PROJECT_FILE]) : undefined;
  const root = file === undefined ? undefined : packageAt(reader, dirname(file));
  if (!root) return undefined;
  const resource = contentsOf(reader, root).byPath.get(path);
  // Scripts and notebooks that only lie in the project's folder are not dbt's.
  if (!resource && !(path.endsWith(".sql") && /\{\{-?\s*(?:ref|source|var)\s*\(|\{%/.test(reader.text(path) ?? "")))
    return undefined;
  const project = new Project(reader, root, stated, deployed(root.folder));
  const model = resource && project.built(resource);
  const isReplaced =
    resource !== undefined &&
    !model?.isEnabled &&
    project.find(resource.name, root.name, resource.version) !== resource;
  const dbt: DbtProject = {
    ...project.factsFor(root),
    model,
    isLeftOut: resource ? isReplaced : holdsMacrosOrTest(root, path),
    ref: (...named) => project.ref(...named),
    source: (...named) => project.source(...named),
  };
  const variable: VariableLookup = (name) => {
    const own = project.variable(root, name);
    const value = scalarOf(own?.data);
    const found = name.startsWith("target.")
      ? project.target(name.slice("target.".length))
      : value === undefined
        ? undefined
        : { value, assumption: own?.assumption };
    return found && !hasTags(found.value) && !hasHole(found.value) ? found : undefined;
  };
  return {
    variable,
    dbt,
    model:
      model && !isReplaced ? { table: model.relation.parts.join("."), materialized: model.materialized } : undefined,
  };
}
