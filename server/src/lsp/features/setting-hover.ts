import { code, lineOf, type Phrase, phrase } from "@joinlens/engine/base";
import type { WrittenSetting } from "@joinlens/engine/spark";
import { defaultSetting, isSettingKey, SETTING_SPECS, type SettingKey } from "@joinlens/engine/spark";
import type { Span } from "../../documents/mapped-text";
import { briefOf, joinLabel, markdownCode, markdownText, markdownWords, resolver } from "../../present";
import type { Analysis, FileReport, Predicted } from "../../service/report";
import { withoutSettings } from "../../service/what-if";
import type { Feature } from "../feature";
import { markdownHover, sameUnit, touches, wholeLines } from "../spans";

/** Each of these joins is simulated again without the setting, while the user waits for the hover. */
const MAX_COMPARED_JOINS = 12;

function settingAt(cursor: Span): { key: SettingKey; span: Span } | undefined {
  const { unit, start, end } = wholeLines(cursor);
  for (const { 0: key, index } of unit.text.slice(start, end).matchAll(/\bspark(\.\w+)+/g)) {
    const span = { unit, start: start + index, end: start + index + key.length };
    if (touches(span, cursor) && isSettingKey(key)) return { key, span };
  }
  return undefined;
}

function valueHere(key: SettingKey, here: readonly WrittenSetting[], { catalog }: Analysis): Phrase {
  const initial = defaultSetting(key, catalog.profile);
  const configured = catalog.contents.conf.get(key);
  const fallback =
    configured === undefined
      ? phrase`Spark ${catalog.profile.version} ${initial === undefined ? "has no default that JoinLens assumes" : phrase`defaults to ${code(initial)}`}.`
      : phrase`${code("joinlens.yaml")} says ${code(configured)}.`;
  const [written] = here;
  if (!written) return fallback;
  if (written.value === undefined) return phrase`Its value here cannot be told from the code. ${fallback}`;
  return phrase`It is ${code(written.value)} here. ${fallback}`;
}

function decided(key: SettingKey, here: readonly WrittenSetting[], analysis: Analysis): Phrase[] {
  const origins = new Set(here.map(({ origin }) => origin));
  const plans: Predicted[] = analysis.simulations
    .flatMap(({ joins }) => joins)
    .filter(({ settings }) => here.some(({ origin }) => origin === settings.describe(key).origin))
    .map((prediction) => ({ prediction, analysis }));
  if (plans.length === 0) return [["It is in force at no join."]];
  const compared = plans.slice(0, MAX_COMPARED_JOINS);
  const without = withoutSettings(compared, origins, key);
  const changes = compared.flatMap(({ prediction }, index): Phrase[] => {
    const [now = "unknown", otherwise = "unknown"] = [prediction, without[index] ?? prediction].map(briefOf);
    const join = phrase`${code(joinLabel(prediction))} on ${lineOf(prediction.origin)}`;
    return now === otherwise ? [] : [phrase`${join}: ${now}. Without it: ${otherwise}.`];
  });
  const scope = plans.length > compared.length ? `the first ${compared.length} of its ${plans.length} joins` : "";
  if (changes.length > 0) return [[scope ? `Of ${scope}, it decides:` : "It decides:"], ...changes];
  const joins = scope || (plans.length === 1 ? "its one join" : `its ${plans.length} joins`);
  return [[`It changes neither the strategy nor the largest task of ${joins}, as far as they are known.`]];
}

/** The settings that the statement under the cursor writes under this key, or else the last one above it. */
function writtenAt(key: SettingKey, span: Span, { program, sites }: Analysis): WrittenSetting[] {
  const all = program.settings.filter((setting) => setting.key === key);
  const statementOf = ({ origin }: WrittenSetting): Span => sites.get(origin).statement;
  const here = all.filter((setting) => touches(statementOf(setting), span));
  const isAbove = (place: Span): boolean => sameUnit(place.unit, span.unit) && place.end <= span.start;
  return here.length > 0 ? here : all.filter((setting) => isAbove(statementOf(setting))).slice(-1);
}

function describe(key: SettingKey, span: Span, { analysis }: FileReport, render: (phrase: Phrase) => string): string[] {
  if (!analysis) return [];
  const here = writtenAt(key, span, analysis);
  const [lead, ...joins] = here.length > 0 ? decided(key, here, analysis).map(render) : [];
  return [
    render(valueHere(key, here, analysis)),
    lead ?? "",
    [...new Set(joins)].map((join) => `- ${join}`).join("\n"),
  ];
}

export const settingHover: Feature = {
  hover({ span: cursor, report, workspace }) {
    const { key, span } = settingAt(cursor) ?? {};
    const sites = report?.analysis?.sites;
    if (!key || !span || !report || !sites) return undefined;
    const render = (text: Phrase): string => markdownText(resolver(sites, span.unit)(text), workspace.link);
    const title = `**${markdownCode(key)}**  \n${markdownWords(SETTING_SPECS[key].summary)}`;
    return markdownHover([title, ...describe(key, span, report, render)].filter(Boolean).join("\n\n"), span);
  },
};
