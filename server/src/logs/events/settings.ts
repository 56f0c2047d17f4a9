import { SETTING_SPECS, type SettingSpec } from "@joinlens/engine/spark";
import { objectOf, textOf } from "../json";

const SPECS = Object.entries<SettingSpec>(SETTING_SPECS);
const LONGEST_VALUE = 40;
const UTC_OFFSET = /^(Z|(UTC|GMT)?([+-]\d\d?(:\d\d)?)?)$/;

const knownZones = new Set<string>();

function isTimeZone(name: string): boolean {
  if (UTC_OFFSET.test(name) || knownZones.has(name)) return true;
  try {
    new Intl.DateTimeFormat("en", { timeZone: name });
    knownZones.add(name);
    return true;
  } catch {
    return false;
  }
}

/** The settings that JoinLens models, where the value is of the setting's type. So no free text passes. */
export function listedSettings(properties: unknown): Map<string, string> {
  const settings = new Map<string, string>();
  const all = objectOf(properties);
  for (const [key, { kind }] of SPECS) {
    const text = textOf(all[key])?.trim();
    if (!text || text.length > LONGEST_VALUE) continue;
    const value = kind.parse(text);
    if (typeof value === "string" ? key === "spark.sql.session.timeZone" && isTimeZone(value) : value !== undefined)
      settings.set(key, text);
  }
  return settings;
}
