import { lineOf, type Origin, phrase } from "@joinlens/engine/base";
import type { Remedy } from "@joinlens/engine/fixes";
import { SIDES } from "@joinlens/engine/logical";
import type { TextEdit } from "../../documents/mapped-text";
import type { Site } from "../../sites/sites";
import type { PlacedHint, SqlSite } from "../../sql/site";
import type { FixContext, Written } from "../fix-context";
import { otherUsesOf } from "../other-uses";
import { attempt, refuse } from "../refusal";
import { datedWhyOf } from "../why";
import { anchorOf } from "../write-remedy";
import { Draft } from "./draft";
import { rewriteComment } from "./hint-comments";
import { correctHint, writeHint } from "./hints";
import { JoinPlace } from "./join-place";
import { writeKeyColumns, writeNullSafeEquals } from "./key-fixes";
import { requireNoLaterReads } from "./later-reads";
import { writeNotExists } from "./not-exists";
import { pruneColumns } from "./prune";
import { removeSalt } from "./remove-salt";
import { repairSalt } from "./repair-salt";
import { writeSalt } from "./salt";
import { definitionAt } from "./salt-definitions";
import { writeSettings } from "./settings";
import { writeSplit } from "./split";

function draftAt({ syntax }: Pick<Site, "syntax">): Draft {
  if (syntax?.language !== "sql") refuse(phrase`Part of what this fix changes is written in Python, and part in SQL.`);
  return new Draft(syntax as SqlSite);
}

const hintAt = ({ site: { node } }: Draft): PlacedHint =>
  node?.kind === "hint" ? node : refuse(phrase`There is no hint here.`);

/** The place that a fix's comment speaks of. */
function explained({ node, statement }: SqlSite): number {
  if (node?.kind === "join") return node.comma ? node.right.start : node.operator.start;
  return node && "start" in node ? node.start : statement.start;
}

function write(
  remedy: Remedy,
  site: Pick<Site, "syntax" | "sideNames">,
  context: FixContext,
  sideNames = site.sideNames,
): readonly TextEdit[] {
  const { sites } = context;
  const drafts = [draftAt(site)];
  const [draft] = drafts as [Draft];
  const another = (origin: Origin): Draft => drafts[drafts.push(draftAt(sites.get(origin))) - 1] as Draft;
  const explain = (target: Draft, at = explained(target.site)): void =>
    target.explain(at, datedWhyOf(remedy, sideNames));

  switch (remedy.fix) {
    case "broadcast":
    case "shuffle-hash":
    case "merge-hint": {
      const replaced = remedy.replaces.map(another).map((other) => ({ draft: other, placed: hintAt(other) }));
      writeHint(draft, remedy, replaced);
      break;
    }
    case "remove-hint":
      rewriteComment(draft, hintAt(draft).comment, [hintAt(draft)]);
      break;
    case "correct-hint":
      correctHint(draft, hintAt(draft), remedy.part, remedy.to);
      break;
    case "salt":
    case "salt-hot-keys":
      writeSalt(new JoinPlace(draft, remedy.join), remedy);
      break;
    case "split-hot-keys":
    case "split-null-keys": {
      const place = new JoinPlace(draft, remedy.join);
      requireNoLaterReads(place, context, true);
      return writeSplit(place, remedy, explain);
    }
    case "repair-salt":
    case "remove-salt": {
      const [left, right] = SIDES.map((side) => {
        const origin = remedy.definitions[side];
        if (origin === undefined) return undefined;
        const [use] = otherUsesOf(origin, remedy.join, context);
        if (use !== undefined)
          refuse(phrase`The query on ${lineOf(use)} also reads the salted rows, which would change.`);
        return definitionAt(another(origin), remedy.salt[side].name);
      });
      const place = new JoinPlace(draft, remedy.join);
      if (remedy.fix === "repair-salt") repairSalt(place, remedy, { left, right });
      else removeSalt(place, remedy.salt, [left ?? [], right ?? []].flat());
      break;
    }
    case "prune-columns": {
      const place = new JoinPlace(draft, remedy.join);
      requireNoLaterReads(place, context, false);
      pruneColumns(place, remedy);
      break;
    }
    case "set-conf":
      return writeSettings(draft, remedy).edits();
    case "not-exists":
      writeNotExists(draft);
      break;
    case "null-safe-equals":
      writeNullSafeEquals(draft, remedy.join, remedy.keys);
      break;
    case "add-key-columns":
      writeKeyColumns(draft, remedy.join, remedy.keys);
      break;
  }
  explain(draft);
  return drafts.flatMap((each) => each.edits());
}

const spelling = (edits: readonly TextEdit[]): string =>
  JSON.stringify(edits.map(({ start, end, text }) => [start, end, text]));

/** One join may run with several texts around it. The edit stands only if each of them asks for the same one. */
function checkOtherRuns(remedy: Remedy, site: Site, context: FixContext, edits: readonly TextEdit[]): void {
  if (!("join" in remedy) || "replaces" in remedy || "definitions" in remedy) return;
  for (const run of (context.runs ?? []).filter((other) => other.site !== site)) {
    // Whether Python reads the text decides no more than where the comment goes.
    const syntax = { ...(run.site.syntax as SqlSite), inString: (site.syntax as SqlSite).inString };
    const own = { ...context, program: run.program, runs: [] };
    const other = write({ ...remedy, join: run.join }, { syntax }, own, site.sideNames);
    if (spelling(other) !== spelling(edits))
      refuse(phrase`This SQL runs in several forms, which need different edits.`);
  }
}

export function writeSqlFix(remedy: Remedy, context: FixContext): Written {
  return attempt(() => {
    const site = context.sites.get(anchorOf(remedy));
    const edits = write(remedy, site, context);
    checkOtherRuns(remedy, site, context, edits);
    return edits;
  });
}
