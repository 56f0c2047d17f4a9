import type { Platform } from "../pyspark/driver";
import { DAGSTER } from "./dagster";
import { DATABRICKS } from "./databricks";
import { DBT } from "./dbt";
import { DELTA } from "./delta";
import { FABRIC } from "./fabric";
import { FOUNDRY } from "./foundry";
import { GLUE } from "./glue";
import { KEDRO } from "./kedro";
import { LUIGI } from "./luigi";
import { PIPELINES } from "./pipelines";

/** The libraries that run Spark or extend it. */
export const PLATFORMS: readonly Platform[] = [
  DAGSTER,
  DATABRICKS,
  DBT,
  DELTA,
  FABRIC,
  FOUNDRY,
  GLUE,
  KEDRO,
  LUIGI,
  PIPELINES,
];
