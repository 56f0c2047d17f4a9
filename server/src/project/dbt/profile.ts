import { join } from "node:path";
import { code, phrase, type Variable } from "@joinlens/engine/base";
import type { Reader } from "../project-files";
import { at, fieldsOf, pathFrom, readYaml, scalarOf } from "../yaml-file";
import type { DbtPackage } from "./package";

/** Where projects commit their profiles. A user's own, in the home folder, holds credentials and is never read. */
const PROFILE_FOLDERS = [".", "profiles", "dbt_profiles", "profile", ".dbt", "config"];

const SPARK_ADAPTER = /spark|databricks|glue/;

/**
 * A field of the target that a committed `profiles.yml` gives: the one that is `chosen`, else the default, or the first
 * on Spark if the default is not. `render` fills in a field's Jinja.
 */
export function profileField(
  reader: Reader,
  { folder, settings }: DbtPackage,
  field: string,
  chosen: string | undefined,
  render: (data: unknown) => string | undefined,
): Variable | undefined {
  if (!/^(?:name|type|schema|database)$/.test(field)) return undefined;
  const name = render(settings.profile) ?? "";
  const path = PROFILE_FOLDERS.map((inner) => join(folder, inner, "profiles.yml")).find((each) =>
    at(readYaml(reader, each), name),
  );
  if (path === undefined) return undefined;
  const profile = fieldsOf(at(readYaml(reader, path), name));
  const outputs = Object.keys(fieldsOf(profile.outputs));
  const usual = [render(profile.target) ?? "default", ...outputs].filter((each) => outputs.includes(each));
  const target =
    chosen ?? usual.find((each) => SPARK_ADAPTER.test(scalarOf(at(profile.outputs, each, "type")) ?? "")) ?? usual[0];
  if (target === undefined) return undefined;
  const output = fieldsOf(at(profile.outputs, target));
  const value =
    field === "name" ? target : render(field === "database" ? (output.catalog ?? output.database) : output[field]);
  const assumption = phrase`dbt runs with the target ${code(target)} of ${code(pathFrom(folder, path))}`;
  return value === undefined ? undefined : { value, assumption };
}
