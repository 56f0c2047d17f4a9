import {
  addUnits,
  code,
  dateText,
  holdsSecret,
  microsOf,
  type Phrase,
  phrase,
  type Variable,
} from "@joinlens/engine/base";
import { type DbtFacts, type DbtRelation, type Macro, NO_DBT_FACTS } from "./dbt-facts";
import { knownMacro } from "./dbt-macros";
import type { Globals } from "./evaluator";
import type { Renderer } from "./renderer";
import { hasTags, parseTemplate } from "./template";
import {
  type Call,
  type Callable,
  fromData,
  fromText,
  HostObject,
  isOpen,
  objectOf,
  textOf,
  Unknown,
  type Value,
} from "./values";

/** How a template is run. */
export interface TemplateInputs {
  variable(use: { name: string; source: "environment" | "placeholder"; fallback?: string }): Variable | undefined;
  /** Where it answers no, every variable is unknown. */
  takesValues(): boolean;
}

/** A relation prints as this mark, so that SQL can tell it from a CTE of the same name. */
export const RELATION_MARK = /\{\{@((?:[^{}]|\{[^{}]*\})*)\}\}/g;

/** Airflow keeps its variables under these. */
const AIRFLOW_HOLDER = /^(?:params|var\.(?:value|json)|dag_run\.conf)\./;
export const withoutHolder = (name: string): string => name.replace(AIRFLOW_HOLDER, "");

const ON_DATABRICKS: Variable = {
  value: "databricks",
  assumption: phrase`dbt's ${code("target.type")} is ${code("databricks")}`,
};
const SILENT: Callable = () => "";

/** Airflow's `macros.ds_add`. */
function addDays({ args: [day, days] }: Call): Value {
  const start = typeof day === "string" ? microsOf(day) : undefined;
  if (start === undefined || typeof days !== "number" || !Number.isInteger(days)) return undefined;
  const moved = addUnits(start, BigInt(days), "day");
  return moved === undefined ? undefined : dateText(moved);
}

/** The names that dbt and Airflow give to templates of SQL. Outside a dbt project, any other name is a variable. */
export class SqlGlobals implements Globals {
  /** Those that were asked for, by their whole name. */
  readonly relations = new Map<string, DbtRelation>();
  /** The values that were left unknown, since the inputs take none. They may still name tables. */
  readonly withheld = new Map<string, Variable>();
  /** The arguments of `config()`. */
  readonly config = new Map<string, Value>();
  private readonly facts: DbtFacts;
  private readonly names: ReadonlyMap<string, Value>;

  constructor(
    private readonly renderer: Renderer,
    private readonly inputs: TemplateInputs,
    private readonly project: DbtFacts | undefined,
  ) {
    this.facts = project ?? NO_DBT_FACTS;
    this.names = new Map<string, Value>(
      Object.entries({
        ref: (call: Call) => this.ref(call),
        source: (call: Call) => this.source(call),
        env_var: (call: Call) => this.environment(call),
        is_incremental: () => this.isIncremental(),
        config: (call: Call) => this.configure(call),
        generate_schema_name_for_env: (call: Call) => this.schemaForEnvironment(call),
        adapter: objectOf({ dispatch: (call) => this.dispatch(call) }),
        macros: objectOf({ ds_add: addDays }),
        dbt: new HostObject((name) => knownMacro("dbt", name)),
        exceptions: new HostObject(() => SILENT),
        execute: true,
        log: SILENT,
        print: SILENT,
      }),
    );
  }

  named(name: string): Value {
    const { model } = this.facts;
    if (name === "this") return model ? this.relation(model.relation) : Unknown.from(name);
    if (name === "var") return this.variables();
    if (name === "target")
      return new HostObject(
        (field) => this.target(field),
        () => textOf(this.free([name])),
      );
    // A project's own `ref` mostly adjusts dbt's, which it reaches in ways that cannot be followed.
    return this.names.get(name) ?? this.callable(this.facts.macro(name));
  }

  /** A package's macro, as in `utils.day_of(…)`. */
  packaged(inPackage: string, name: string): Value {
    return knownMacro(inPackage, name) ?? this.callable(this.facts.macro(name, inPackage));
  }

  free(path: readonly string[], fallback?: Value): Value {
    const name = withoutHolder(path.join("."));
    if (this.project) return fallback ?? Unknown.from(name);
    const value = this.variable(name, "placeholder", fallback, (text) =>
      /^false$/i.test(text) || /^-?\d+$/.test(text) ? fromText(text) : text,
    );
    const day = name === "ds_nodash" && value instanceof Unknown ? this.free(["ds"]) : undefined;
    if (day === undefined) return value;
    return typeof day === "string" ? day.replaceAll("-", "") : Unknown.from(name, day);
  }

  /** A value of a YAML file, whose strings are templates. */
  fromYaml(data: unknown): Value {
    return fromData(data, (text) =>
      hasTags(text) ? (this.renderer.valueOfTemplate(parseTemplate(text), this) ?? "") : text,
    );
  }

  target(field: string): Value {
    const own = field === "catalog" ? "database" : field;
    const name = `target.${own}`;
    const given =
      this.stated(name, "placeholder") ??
      (own === "database" ? this.stated("target.catalog", "placeholder") : undefined);
    const known = given ?? this.facts.target(own) ?? (own === "type" ? ON_DATABRICKS : undefined);
    return known ? this.taken(name, known.value, known.assumption) : Unknown.variable(name);
  }

  variableNamed(name: string): Value {
    return this.variable(name, "placeholder", undefined, (text) => text);
  }

  callable(macro: Macro | undefined): Callable | undefined {
    return macro && this.renderer.macro(macro.template, macro.node, this);
  }

  /** What the user has stated. A dbt project's own values are looked up apart, since they have types and scopes. */
  private stated(name: string, source: "environment" | "placeholder", fallback?: Value): Variable | undefined {
    const isScalar = /^(?:string|number|boolean)$/.test(typeof fallback) && !isOpen(fallback);
    const given = this.inputs.variable({ name, source, fallback: isScalar ? textOf(fallback) : undefined });
    return this.project && given?.assumption ? undefined : given;
  }

  private taken(name: string, value: Value, assumption: Phrase | undefined): Value {
    if (holdsSecret(name, typeof value === "string" ? value : undefined)) return Unknown.variable(name);
    // Another relation leaves a query's shape as it is.
    if (value instanceof HostObject || this.inputs.takesValues()) {
      this.renderer.assume(assumption);
      return value;
    }
    if (typeof value === "string" || typeof value === "number")
      this.withheld.set(name, { value: textOf(value), assumption });
    return Unknown.variable(name);
  }

  private variable(
    name: string,
    source: "environment" | "placeholder",
    fallback: Value,
    read: (text: string) => Value,
    own?: ReturnType<DbtFacts["variable"]>,
  ): Value {
    const given = this.stated(name, source, fallback);
    if (given) return this.taken(name, read(given.value), given.assumption);
    if (own) return this.taken(name, this.fromYaml(own.data), own.assumption);
    if (fallback === undefined) return Unknown.variable(name);
    return this.taken(name, fallback, phrase`the variable ${code(name)} has its default value`);
  }

  /** dbt calls `var`, and Airflow reads its members. */
  private variables(): HostObject {
    const call: Callable = ({ args: [name, fallback], keywords }) =>
      typeof name === "string" && !isOpen(name)
        ? this.variable(
            name,
            "placeholder",
            fallback === undefined ? keywords.get("default") : fallback,
            fromText,
            this.facts.variable(name),
          )
        : undefined;
    const holder = new HostObject((name) => (name === "get" ? call : this.free([name])));
    return new HostObject(
      (name) => (name === "value" || name === "json" ? holder : undefined),
      () => textOf(this.free(["var"])),
      call,
    );
  }

  private environment({ args: [name, fallback], keywords }: Call): Value {
    if (typeof name !== "string" || isOpen(name)) return undefined;
    return this.variable(
      name,
      "environment",
      fallback === undefined ? keywords.get("default") : fallback,
      (text) => text,
    );
  }

  private isIncremental(): Value {
    const { model } = this.facts;
    if (!model) return undefined;
    if (model.materialized !== "incremental") return false;
    const given = this.stated("is_incremental", "placeholder", true);
    return this.taken(
      "is_incremental",
      given ? fromText(given.value) : true,
      given ? undefined : phrase`the run is incremental`,
    );
  }

  private configure({ args: [settings], keywords }: Call): Value {
    for (const [key, value] of [...(settings instanceof Map ? settings : []), ...keywords]) this.config.set(key, value);
    return "";
  }

  private schemaForEnvironment({ args: [custom] }: Call): Value {
    if (custom === null) return this.target("schema");
    const name = this.target("name");
    if (isOpen(name)) return Unknown.from(textOf(custom), name);
    return name === "prod" ? textOf(custom).trim() : this.target("schema");
  }

  private dispatch({ args, keywords }: Call): Value {
    const [name, inPackage] = [args[0] ?? keywords.get("macro_name"), args[1] ?? keywords.get("macro_namespace")];
    const own = (adapter: string): Macro | undefined =>
      this.facts.macro(`${adapter}__${textOf(name)}`, typeof inPackage === "string" ? inPackage : undefined);
    const forDatabricks = own("databricks");
    return this.callable(
      (forDatabricks && this.target("type") !== "spark" ? forDatabricks : undefined) ?? own("spark") ?? own("default"),
    );
  }

  private nameIn(value: Value): string | undefined {
    const text = textOf(value).replace(
      /\$\{([^}]*)\}/g,
      (hole, name: string) => this.withheld.get(name)?.value ?? hole,
    );
    return text === "" || isOpen(text) ? undefined : text;
  }

  private ref({ args, keywords }: Call): Value {
    const [name, inPackage] = args.map((arg) => this.nameIn(arg)).reverse();
    const version = keywords.get("v") ?? keywords.get("version");
    return name && this.relation(this.facts.ref(name, inPackage, this.nameIn(version)));
  }

  private source({ args, keywords }: Call): Value {
    const [source, table] = ["source_name", "table_name"].map((name, index) =>
      this.nameIn(args[index] ?? keywords.get(name)),
    );
    return source && table && this.relation(this.facts.source(source, table));
  }

  private relation(relation: DbtRelation): HostObject {
    const name = relation.parts.join(".");
    const [identifier, schema, database] = relation.parts.toReversed();
    const text = (): string => {
      this.relations.set(name, relation);
      return `{{@${name}}}`;
    };
    return objectOf({ identifier, name: identifier, table: identifier, schema, database, render: text }, text);
  }
}
