import type { Platform } from "../pyspark/driver";
import { DATABRICKS } from "./databricks";
import { DBT } from "./dbt";
import { DELTA } from "./delta";
import { FABRIC } from "./fabric";
import { FOUNDRY } from "./foundry";
import { GLUE } from "./glue";
import { KEDRO } from "./kedro";
import { PIPELINES } from "./pipelines";

/** The libraries that run Spark or extend it. */
export const PLATFORMS: readonly Platform[] = [DATABRICKS, DBT, DELTA, FABRIC, FOUNDRY, GLUE, KEDRO, PIPELINES];
