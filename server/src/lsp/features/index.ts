import type { Feature } from "../feature";
import { STATISTICS_FEATURES } from "../statistics";
import { asides } from "./asides";
import { completion } from "./completion";
import { fixes } from "./fixes";
import { hintHover } from "./hint-hover";
import { inspector } from "./inspector";
import { joinHover } from "./join-hover";
import { margins } from "./margins";
import { overview } from "./overview";
import { settingHover } from "./setting-hover";
import { snippets } from "./snippets";

export const FEATURES: readonly Feature[] = [
  joinHover,
  hintHover,
  settingHover,
  fixes,
  margins,
  completion,
  snippets,
  overview,
  inspector,
  ...STATISTICS_FEATURES,
  asides,
];
