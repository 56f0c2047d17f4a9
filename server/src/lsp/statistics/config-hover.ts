import { formatBytes, formatCount } from "@joinlens/engine/base";
import { NO_CONTENTS } from "@joinlens/engine/catalog";
import { defaultSetting, isSettingKey, PROFILES } from "@joinlens/engine/spark";
import { type Cursor, cursorAt, fieldAt } from "../../config/cursor";
import { word } from "../../config/edit/patch";
import { labelOf } from "../../config/shapes";
import { markdownCode, visible } from "../../present";
import type { Feature, Focus } from "../feature";
import { markdownHover } from "../features/join-hover";
import { isConfig } from "../workspace";

function aboutKey({ path, text }: Cursor, { workspace, span }: Focus): string | undefined {
  const { shape, summary } = fieldAt([...path, text]) ?? {};
  if (!shape || !summary) return undefined;
  if (!isSettingKey(text)) return `**${markdownCode(visible(text))}** (${labelOf(shape.form)})\n\n${summary}`;
  const { version } = workspace.service.configFor(span.unit.path)?.contents ?? NO_CONTENTS;
  const initial = defaultSetting(text, PROFILES[version]);
  const fallback = initial === undefined ? "No default is assumed." : `Spark ${version} defaults to \`${initial}\`.`;
  return `**\`${text}\`**\n\n${summary} ${fallback}`;
}

/** An amount both in full and rounded, since one of the two is hard to read. */
function aboutValue({ path, text }: Cursor): string | undefined {
  const amount = fieldAt(path)?.shape?.read(word(text), "", () => {});
  if (typeof amount === "bigint") return `${amount.toLocaleString("en-US")} bytes (${formatBytes(amount)})`;
  const isLarge = typeof amount === "number" && amount >= 1000;
  return isLarge ? `${amount.toLocaleString("en-US")} (${formatCount(amount)})` : undefined;
}

export const configHover: Feature = {
  hover(focus) {
    const { unit, start } = focus.span;
    const cursor = isConfig(unit.path) ? cursorAt(unit.text, start) : undefined;
    const text = cursor?.text && (cursor.on === "key" ? aboutKey(cursor, focus) : aboutValue(cursor));
    return cursor && text ? markdownHover(text, { unit, start: cursor.start, end: cursor.end }) : undefined;
  },
};
