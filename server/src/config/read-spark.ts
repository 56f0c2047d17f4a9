import { closestTo } from "@joinlens/engine/base";
import { type CatalogContents, modelledVersion } from "@joinlens/engine/catalog";
import { SETTING_SPECS, type SettingSpec } from "@joinlens/engine/spark";
import { parseFlag, parseSize, parseWhole, Unreadable } from "./amounts";
import type { WrittenConfig } from "./fields";
import { type Complain, parsed, quote } from "./shapes";
import { isNull } from "./yaml-node";

const SETTINGS = new Map<string, readonly [string, SettingSpec]>(
  Object.entries(SETTING_SPECS).map((entry) => [entry[0].toLowerCase(), entry]),
);

const withoutPrefix = (key: string): string => key.toLowerCase().replace(/^(?:spark\.)?(?:sql\.)?/, "");

const BY_SHORT_NAME = new Map(Object.keys(SETTING_SPECS).map((key) => [withoutPrefix(key), key]));

/** Real settings that look like a slip for a modelled one. */
const LOOKALIKES = /^spark\.files\.(?:maxPartitionBytes|openCostInBytes)$/i;

/** Databricks's `auto`, or a placeholder that a deployment fills in. */
const STANDS_FOR_A_VALUE = /^auto$|^\$|\$\{|\{\{|^<.*>$|^%.*%$/i;

/** Spark ignores a setting that it does not know, so only one that is all but a modelled one is a mistake. */
function settingMeant(written: string): string | undefined {
  const name = withoutPrefix(written);
  const nearest = closestTo(name, [...BY_SHORT_NAME.keys()], name.length < 16 ? 1 : 2);
  return LOOKALIKES.test(written) ? undefined : BY_SHORT_NAME.get(nearest ?? "");
}

/** The value as Spark would spell it: `1.5 GB`, `2,000` and `yes` mean here what they do elsewhere in the file. */
function sparkSpelling(text: string, { kind }: SettingSpec): string | Unreadable {
  if (kind.parse(text) !== undefined) return text;
  const size = /[a-z]$/i.test(text) ? parseSize(text) : undefined;
  const respelled = [typeof size === "bigint" ? `${size}b` : "", parseWhole(text), parseFlag(text)]
    .map((spelling) => (spelling instanceof Unreadable ? "" : String(spelling)))
    .find((spelling) => kind.parse(spelling) !== undefined);
  return respelled ?? (/^[-+.\d]/.test(text) ? new Unreadable(`is not ${kind.expects}`) : text);
}

export function readSpark(spark: WrittenConfig["spark"], complain: Complain): Omit<CatalogContents, "tables"> {
  const conf = new Map<string, string>();
  for (const { key, value } of spark?.conf ?? []) {
    const [name = key.text, spec] = SETTINGS.get(key.text.toLowerCase()) ?? [];
    const meant = spec ? undefined : settingMeant(name);
    if (meant) complain(key, `Spark has no setting ${quote(name)}. Did you mean \`${meant}\`?`);
    if (!value || isNull(value)) continue;
    const text = spec ? parsed(value, name, sparkSpelling(value.text.trim(), spec), complain) : value.text;
    if (text === undefined) continue;
    // A word stays, so that what rests on the setting says that it is not known.
    conf.set(name, text);
    if (spec && spec.kind.parse(text) === undefined && !STANDS_FOR_A_VALUE.test(text))
      complain(value, `${quote(`${name}: ${text}`)} is not ${spec.kind.expects}.`);
  }
  return { ...modelledVersion(spark?.version), conf };
}
