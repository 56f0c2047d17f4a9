// The tasks and pipelines of a bundle that run one file, with what each passes to it.
import { sep } from "node:path";
import { code, holdsSecret, lazy, type Phrase, phrase, type VariableLookup, variableKey } from "@joinlens/engine/base";
import type { Reader } from "../project-files";
import { at, type Fields, fieldsOf, listOf, pathFrom, scalarOf } from "../yaml-file";
import type { Bundle, BundleResource } from "./definition";
import { entryPointsOf } from "./entry-points";

export interface Run {
  /** Names the task or the pipeline, and its file. */
  readonly name: Phrase;
  /** By `variableKey`. A value may hold holes. */
  readonly values: ReadonlyMap<string, string>;
  readonly namespace: string | undefined;
}

type Values = (readonly [string, string | undefined])[];

const INITIAL_CATALOG = ["spark.databricks.sql.initial.catalog.name", "spark.databricks.sql.initial.catalog.namespace"];
const EXTENSION = /\.(?:py|sql|ipynb)$/;

const OPTION = /^--?([A-Za-z][^=\s]*)(?:=(.*))?$/s;

/** Whether a word is the value of an option such as `--token`, or holds it. */
function isSecretWord(word = "", before = ""): boolean {
  const [, name, value = word] = OPTION.exec(word) ?? (before.includes("=") ? undefined : OPTION.exec(before)) ?? [];
  return name !== undefined && (word.includes("=") || !word.startsWith("-")) && holdsSecret(name, value);
}

/** What a command line gives by name, and by its place in `sys.argv`. */
function commandLine(words: readonly (string | undefined)[]): Values {
  return words.flatMap((word, index): Values => {
    const [, name, value] = OPTION.exec(word ?? "") ?? [];
    const next = words[index + 1];
    const given = value ?? (next === undefined || next.startsWith("--") ? "true" : next);
    return [
      [`argv.${index + 1}`, isSecretWord(word, words[index - 1]) ? undefined : word],
      ...(name ? [[name, given] as const] : []),
    ];
  });
}

export class Runs {
  private readonly entryPoints = lazy(() => entryPointsOf(this.reader, this.path));
  /** The file's path, with forward slashes and no extension. */
  private readonly stem: string;

  constructor(
    private readonly bundle: Bundle,
    /** The file, or the folder of a dbt project. */
    private readonly path: string,
    private readonly reader: Reader,
    private readonly stated: VariableLookup,
  ) {
    this.stem = path.split(sep).join("/").replace(EXTENSION, "");
  }

  all(): Run[] {
    const tasks = this.bundle
      .resources("jobs")
      .flatMap((job) => listOf(job.settings.tasks).flatMap((task) => this.taskRun(job, fieldsOf(task)) ?? []));
    return [...tasks, ...this.bundle.resources("pipelines").flatMap((pipeline) => this.pipelineRun(pipeline) ?? [])];
  }

  /** A path in the workspace or a repository is matched by its end: the file's name and its folder. */
  private isNamed(data: unknown, { path, settings }: BundleResource): boolean {
    const named = this.bundle.located(data, path);
    if (!named) return false;
    const stem = (named.isLocal && settings.git_source ? `/${this.bundle.text(data)}` : named.path)
      .split(sep)
      .join("/")
      .replace(EXTENSION, "");
    if (named.isLocal && !settings.git_source) {
      const [folder = "", pattern] = stem.split(/\/\*+/);
      return pattern === undefined ? stem === this.stem : this.stem.startsWith(`${folder}/`);
    }
    const inBundle = `/${pathFrom(this.bundle.folder, this.path).replace(EXTENSION, "")}`;
    return stem.endsWith(inBundle) || this.stem.endsWith(`/${stem.split("/").filter(Boolean).slice(-2).join("/")}`);
  }

  private isEntryPoint(task: unknown): boolean {
    const [wheel, name] = ["package_name", "entry_point"].map((key) => this.bundle.text(at(task, key)));
    if (name === undefined || !this.path.endsWith(".py")) return false;
    const module = this.entryPoints().get(name) ?? wheel ?? "";
    return this.stem.replace(/\/__init__$/, "").endsWith(`/${module.replaceAll(".", "/")}`);
  }

  private valuesOf(data: unknown): Values {
    return Object.entries(fieldsOf(this.bundle.followed(data))).map(([name, value]) => [name, this.bundle.text(value)]);
  }

  private wordsOf(data: unknown): (string | undefined)[] {
    return listOf(this.bundle.followed(data)).map((word) => this.bundle.text(word));
  }

  private ofCluster(data: unknown): Values {
    const cluster = this.bundle.followed(data);
    return [...this.valuesOf(at(cluster, "spark_env_vars")), ...this.valuesOf(at(cluster, "spark_conf"))];
  }

  /** What a task passes, if it runs the file. A job's parameters win over a task's, where they reach it by name. */
  private passedBy(task: Fields, job: BundleResource, ofJob: Values): Values | undefined {
    const {
      notebook_task: notebook,
      spark_python_task: script,
      python_wheel_task: wheel,
      sql_task: sql,
      dbt_task: dbt,
    } = task;
    if (this.isNamed(at(notebook, "notebook_path"), job))
      return [...this.valuesOf(at(notebook, "base_parameters")), ...ofJob];
    if (this.isNamed(at(sql, "file", "path"), job)) return [...this.valuesOf(at(sql, "parameters")), ...ofJob];
    if (this.isNamed(at(script, "python_file"), job)) return commandLine(this.wordsOf(at(script, "parameters")));
    if (
      dbt &&
      this.bundle
        .located(at(dbt, "project_directory") ?? "${workspace.file_path}", job.path)
        ?.path.replace(/[\\/]$/, "") === this.path
    ) {
      const target = /--target[= ]+(\S+)/.exec(this.wordsOf(at(dbt, "commands")).join(" "))?.[1];
      const [schema, catalog] = ["schema", "catalog"].map((key) => this.bundle.text(at(dbt, key)));
      return [
        ["target.name", target],
        ["target.schema", schema],
        ["target.database", catalog],
      ];
    }
    if (!this.isEntryPoint(wheel)) return undefined;
    const words = this.wordsOf(at(wheel, "parameters"));
    return words.length > 0 ? commandLine(words) : [...this.valuesOf(at(wheel, "named_parameters")), ...ofJob];
  }

  private taskRun(job: BundleResource, outer: Fields): Run | undefined {
    const task = fieldsOf(at(outer, "for_each_task", "task") ?? outer);
    if (!this.passedBy(task, job, [])) return undefined;
    const ofJob = listOf(this.bundle.followed(job.settings.parameters)).map((entry) => {
      const name = scalarOf(at(entry, "name")) ?? "";
      return [name, this.stated(name)?.value ?? this.bundle.text(at(entry, "default"))] as const;
    });
    const shared = listOf(this.bundle.followed(job.settings.job_clusters)).find(
      (each) => at(each, "job_cluster_key") === task.job_cluster_key,
    );
    const values = [
      ...this.ofCluster(task.new_cluster ?? at(shared, "new_cluster")),
      ...(this.passedBy(task, job, ofJob) ?? []),
    ];
    // The other references, such as the run's start or a secret, have a value only in a run. The code's default is not it.
    const resolved = (key: string, text: string | undefined): string | undefined => {
      const filled = text?.replace(
        /\{\{\s*job\.parameters\.([\w.-]+)\s*\}\}/g,
        (whole, name: string) => ofJob.find(([own, value]) => own === name && !holdsSecret(own, value))?.[1] ?? whole,
      );
      return filled?.includes("{{") ? `\${${key}}` : filled;
    };
    const name = phrase`the task ${code(scalarOf(outer.task_key) ?? job.key)} in ${this.fileOf(job)}`;
    return runOf(
      name,
      values.map(([key, value]) => [key, resolved(key, value)]),
    );
  }

  private pipelineRun(pipeline: BundleResource): Run | undefined {
    const { settings, key } = pipeline;
    const paths = listOf(settings.libraries).map(
      (library) => at(library, "notebook", "path") ?? at(library, "file", "path") ?? at(library, "glob", "include"),
    );
    if (!paths.some((path) => this.isNamed(path, pipeline))) return undefined;
    const values = [
      ...this.ofCluster(listOf(settings.clusters)[0]),
      ...this.valuesOf(settings.configuration),
      ...this.valuesOf(settings.parameters),
    ];
    const [catalog, schema] = [settings.catalog, settings.schema ?? settings.target].map((data) =>
      this.bundle.text(data),
    );
    return runOf(phrase`the pipeline ${code(key)} in ${this.fileOf(pipeline)}`, values, catalog, schema);
  }

  private fileOf({ path }: BundleResource): Phrase {
    return [code(pathFrom(this.bundle.folder, path))];
  }
}

/** Of two values with one name, the later wins. */
function runOf(name: Phrase, listed: Values, ownCatalog?: string, schema?: string): Run {
  const all = new Map(listed.map(([key, value]) => [variableKey(key), value]));
  const values = new Map([...all].flatMap(([key, value]) => (value === undefined ? [] : [[key, value] as const])));
  const catalog = ownCatalog || INITIAL_CATALOG.map((key) => values.get(key)).find(Boolean);
  return { name, values, namespace: catalog ? `${catalog}.${schema || "default"}` : schema || undefined };
}
