import { code, lineOf, listOf, type Origin, phrase } from "@joinlens/engine/base";
import type { AggregateAndJoin, Fix, SetConf, SplitHotKeys, SplitNullKeys } from "@joinlens/engine/fixes";
import { addsHint, otherInputsOf, unrepeatable } from "@joinlens/engine/fixes";
import type { Sites } from "../sites/sites";
import type { EditsOrRefusal, FixContext } from "./context";
import { anchorOf, attempt, refuse } from "./context";
import { isUnlisted, readsPast, runsOf } from "./later-uses";
import { writePythonFix } from "./python";
import { writeSqlFix } from "./sql";

const isSql = (origin: Origin, sites: Sites): boolean => sites.get(origin).syntax?.language === "sql";

/** A fix may reach into both languages. Each of its parts lies in one. */
function partsOf(fix: Fix, sites: Sites): Fix[] {
  if (addsHint(fix)) {
    const isForeign = (hint: Origin): boolean => isSql(hint, sites) !== isSql(fix.join.origin, sites);
    return [
      { ...fix, replaces: fix.replaces.filter((hint) => !isForeign(hint)) },
      ...fix.replaces.filter(isForeign).map((hint): Fix => ({ id: "remove-hint", hint })),
    ];
  }
  if (fix.id !== "set-conf") return [fix];
  const added = fix.settings.filter(({ setAt }) => setAt === undefined);
  // `spark.sql` takes one statement, so a setting for it is made by the Python around it.
  const at = sites.get(fix.at).host ?? fix.at;
  return [
    ...fix.settings.flatMap((setting) =>
      setting.setAt === undefined ? [] : { ...fix, at: setting.setAt, settings: [setting] },
    ),
    ...(added.length > 0 ? [{ ...fix, at, settings: added }] : []),
  ];
}

/** A value that the code computes, or sets on only one path, is not this fix's to overwrite. */
function requireCertainSettings({ at, settings }: SetConf, { program }: FixContext): void {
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

function requireNoDroppedReads({ windows, dropped }: AggregateAndJoin, { program }: FixContext): void {
  const lost = readsPast(windows[0].select, program).find(
    (read) => dropped.has(read.parts.at(-1)?.toLowerCase() ?? "") || isUnlisted(read),
  );
  if (lost)
    refuse(
      phrase`Later code reads ${code(lost.parts.join("."))}, which is dropped before the window. It could not do that through a join.`,
    );
}

/** The plan holds only one branch of the code before the join. A split reads twice whichever runs. */
function requireRepeatableBranches(fix: SplitHotKeys | SplitNullKeys, context: FixContext): void {
  for (const { join, program } of runsOf(fix.join, context)) {
    const inputs = otherInputsOf(fix.id === "split-null-keys" ? join[fix.side] : join, program);
    if (inputs.some((input) => unrepeatable(input)))
      refuse(
        phrase`A split reads its input twice, and another branch of the code may give other rows the second time.`,
      );
  }
}

/** Writes each part of a fix in the language of its place. */
export function editsOf(fix: Fix, context: FixContext): EditsOrRefusal {
  const result = attempt(() => {
    if (fix.id === "set-conf") requireCertainSettings(fix, context);
    if (fix.id === "aggregate-and-join") requireNoDroppedReads(fix, context);
    if (fix.id === "split-hot-keys" || fix.id === "split-null-keys") requireRepeatableBranches(fix, context);
    return partsOf(fix, context.sites).flatMap((part) => {
      const written = (isSql(anchorOf(part), context.sites) ? writeSqlFix : writePythonFix)(part, context);
      return "refused" in written ? refuse(written.refused) : written.edits;
    });
  });
  if (fix.id !== "set-conf" || "edits" in result) return result;
  const settings = listOf(fix.settings.map(({ key, value }) => phrase`${code(key)} to ${code(value)}`));
  return { refused: phrase`${result.refused} Set ${settings} by hand, where the session is set up.` };
}
