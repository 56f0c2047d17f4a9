import { code, lineOf, listOf, type Origin, phrase } from "@joinlens/engine/base";
import type { Remedy } from "@joinlens/engine/fixes";
import type { Sites } from "../sites/sites";
import type { FixContext, Written } from "./fix-context";
import { writePythonFix } from "./python";
import { attempt, refuse } from "./refusal";
import { writeSqlFix } from "./sql";

export function anchorOf(remedy: Remedy): Origin {
  if ("join" in remedy) return remedy.join.origin;
  if ("hint" in remedy) return remedy.hint;
  return "at" in remedy ? remedy.at : remedy.subquery;
}

const isSql = (origin: Origin, sites: Sites): boolean => sites.get(origin).syntax?.language === "sql";

/** A remedy may reach into both languages. Each of its parts lies in one. */
function partsOf(remedy: Remedy, sites: Sites): Remedy[] {
  if ("replaces" in remedy) {
    const isForeign = (hint: Origin): boolean => isSql(hint, sites) !== isSql(remedy.join.origin, sites);
    return [
      { ...remedy, replaces: remedy.replaces.filter((hint) => !isForeign(hint)) },
      ...remedy.replaces.filter(isForeign).map((hint): Remedy => ({ fix: "remove-hint", hint })),
    ];
  }
  if (remedy.fix !== "set-conf") return [remedy];
  const added = remedy.settings.filter(({ setAt }) => setAt === undefined);
  // `spark.sql` takes one statement, so a setting for it is made by the Python around it.
  const at = sites.get(remedy.at).host ?? remedy.at;
  return [
    ...remedy.settings.flatMap((setting) =>
      setting.setAt === undefined ? [] : { ...remedy, at: setting.setAt, settings: [setting] },
    ),
    ...(added.length > 0 ? [{ ...remedy, at, settings: added }] : []),
  ];
}

/** A value that the code computes, or sets on only one path, is not this fix's to overwrite. */
function requireCertainSettings({ at, settings }: Remedy & { fix: "set-conf" }, { program }: FixContext): void {
  // A finding on the setting's own line is about just that line.
  const rewritten = settings.filter(({ setAt }) => setAt !== at);
  const uncertain = program.roots
    .flatMap((root) => root.settings)
    .find(
      ({ key, value, origin }) =>
        value === undefined && rewritten.some((one) => one.key === key && one.setAt === origin),
    );
  if (uncertain)
    refuse(phrase`The code on ${lineOf(uncertain.origin)} computes this setting, or makes it only in some runs.`);
}

/** Writes each part of a remedy in the language of its place. */
export function writeRemedy(remedy: Remedy, context: FixContext): Written {
  const result = attempt(() => {
    if (remedy.fix === "set-conf") requireCertainSettings(remedy, context);
    return partsOf(remedy, context.sites).flatMap((part) => {
      const written = (isSql(anchorOf(part), context.sites) ? writeSqlFix : writePythonFix)(part, context);
      return "refused" in written ? refuse(written.refused) : written.edits;
    });
  });
  if (remedy.fix !== "set-conf" || "edits" in result) return result;
  const settings = listOf(remedy.settings.map(({ key, value }) => phrase`${code(key)} to ${code(value)}`));
  return { refused: phrase`${result.refused} Set ${settings} by hand, where the session is set up.` };
}
