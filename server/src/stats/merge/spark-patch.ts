import { defaultSetting, isSettingKey, nearestProfile, SETTING_SPECS } from "@joinlens/engine/spark";
import { map, quoted, word } from "../../config/edit/patch";
import type { MapNode } from "../../config/yaml-node";
import type { Measurement } from "../measurement";

type Cluster = NonNullable<Measurement["spark"]>;

/** The settings that differ from what would be assumed without them. */
export function differingSettings(spark: Cluster, stated: ReadonlyMap<string, string>): [string, string][] {
  const { profile } = nearestProfile(spark.version);
  return [...spark.conf].filter(([key, value]) => {
    if (!isSettingKey(key)) return false;
    const { kind } = SETTING_SPECS[key];
    const assumed = stated.get(key) ?? defaultSetting(key, profile);
    return assumed === undefined || (kind.parse(value) ?? value) !== (kind.parse(assumed) ?? assumed);
  });
}

export function sparkPatch(spark: Cluster, stated: ReadonlyMap<string, string>): MapNode {
  const differing = differingSettings(spark, stated);
  return map({
    version: quoted(/^\d+\.\d+/.exec(spark.version)?.[0] ?? nearestProfile(spark.version).profile.version),
    conf: differing.length > 0 ? map(differing.map(([key, value]) => [key, word(value)] as const)) : undefined,
  });
}
