import type { Platform } from "../pyspark/driver";
import { entriesOf } from "../stdlib/listings";
import { functions } from "../values/native";

/** The notebooks of Microsoft Fabric and Azure Synapse. */
export const FABRIC: Platform = {
  packages: ["notebookutils", "mssparkutils"],
  functions: ["mssparkutils", "notebookutils", "notebookutils.mssparkutils"].map((utilities) =>
    functions(`${utilities}.fs`, { "ls(dir)": entriesOf }),
  ),
};
