import { dirname } from "node:path";
import { code, type Phrase, phrase, type Variable, type VariableLookup, variableKey } from "@joinlens/engine/base";
import type { ProjectSettings } from "../../sites/project-settings";
import type { Reader } from "../project-files";
import { fileAbove, pathFrom } from "../yaml-file";
import { Bundle, filesOf } from "./definition";
import { type Run, Runs } from "./runs";

const BUNDLE_FILES = ["databricks.yml", "databricks.yaml"];

/** The first run's value, and a word on the first run that disagrees. Values are not quoted, since they may be secrets. */
function firstOf(
  runs: readonly Run[],
  valueIn: (run: Run) => string | undefined,
  say: (run: Run) => Phrase,
): Variable | undefined {
  const run = runs.find((each) => valueIn(each) !== undefined);
  const value = run && valueIn(run);
  if (!run || value === undefined) return undefined;
  const other = runs.find((each) => (valueIn(each) ?? value) !== value);
  return { value, assumption: other ? phrase`${say(run)}, though ${other.name} gives another` : say(run) };
}

/**
 * What the nearest Databricks bundle says of a file: what the tasks and pipelines that run it pass to it. A file that
 * none runs, such as a helper, gets the bundle's variables.
 */
export function bundleSettingsOf(
  path: string,
  reader: Reader,
  stated: VariableLookup,
  folder = dirname(path),
): ProjectSettings | undefined {
  const file = fileAbove(reader, folder, BUNDLE_FILES);
  if (file === undefined) return undefined;
  const bundle = new Bundle(file, filesOf(reader, file), stated);
  const runs = new Runs(bundle, path, reader, stated).all();
  const forTarget = bundle.target === undefined ? [] : phrase` for the target ${code(bundle.target)}`;
  const ofBundle = (name: string): Variable | undefined => {
    const own = bundle.variableNames.find((each) => variableKey(each) === variableKey(name));
    const found = own === undefined ? undefined : bundle.variable(own);
    const value = bundle.text(found?.data);
    if (!found || value === undefined) return undefined;
    return {
      value,
      assumption: phrase`${code(name)} has the value that ${code(pathFrom(bundle.folder, found.path))} gives it${forTarget}`,
    };
  };
  const ofRuns = (name: string): Variable | undefined =>
    firstOf(
      runs,
      ({ values }) => values.get(variableKey(name)),
      (run) => phrase`${code(name)} has the value that ${run.name} gives it${forTarget}`,
    );
  const known = new Map<string, Variable | undefined>();
  return {
    variable(name) {
      if (!known.has(name)) known.set(name, runs.length > 0 ? ofRuns(name) : ofBundle(name));
      return known.get(name);
    },
    model: undefined,
    isBundle: true,
    namespace: firstOf(
      runs,
      ({ namespace }) => namespace,
      (run) => phrase`names are in the catalog and schema that ${run.name} gives${forTarget}`,
    ),
  };
}
