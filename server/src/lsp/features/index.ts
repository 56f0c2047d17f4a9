import type { Feature } from "../feature";
import { configCompletion, configHover } from "../statistics/config-file";
import { importPaste } from "../statistics/import-paste";
import { missingStats } from "../statistics/missing-stats";
import { projectSetUp } from "../statistics/set-up";
import { tableNames } from "../statistics/table-names";
import { completion, snippets } from "./completion";
import { fixes, secondaryActions } from "./fixes";
import { hintHover } from "./hint-hover";
import { inlayHintsAndLenses } from "./inlay-hints-and-lenses";
import { inspector } from "./inspector";
import { overview } from "./overview";
import { settingHover } from "./setting-hover";
import { subjectHover } from "./subject-hover";

export const FEATURES: readonly Feature[] = [
  subjectHover,
  hintHover,
  settingHover,
  fixes,
  inlayHintsAndLenses,
  completion,
  snippets,
  overview,
  inspector,
  missingStats,
  importPaste,
  projectSetUp,
  tableNames,
  configCompletion,
  configHover,
  secondaryActions,
];
