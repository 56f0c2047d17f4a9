import type { Feature } from "../feature";
import { STATISTICS_FEATURES } from "../statistics";
import { completion } from "./completion";
import { fixes } from "./fixes";
import { hintHover } from "./hint-hover";
import { inlayHintsAndLenses } from "./inlay-hints-and-lenses";
import { inspector } from "./inspector";
import { joinHover } from "./join-hover";
import { overview } from "./overview";
import { secondaryActions } from "./secondary-actions";
import { settingHover } from "./setting-hover";
import { snippets } from "./snippets";

export const FEATURES: readonly Feature[] = [
  joinHover,
  hintHover,
  settingHover,
  fixes,
  inlayHintsAndLenses,
  completion,
  snippets,
  overview,
  inspector,
  ...STATISTICS_FEATURES,
  secondaryActions,
];
