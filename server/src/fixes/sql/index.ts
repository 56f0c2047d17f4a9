import { lineOf, type Origin, phrase } from "@joinlens/engine/base";
import type { Fix } from "@joinlens/engine/fixes";
import { SIDES } from "@joinlens/engine/logical";
import type { TextEdit } from "../../documents/mapped-text";
import type { Site } from "../../sites/sites";
import type { PlacedHint, SqlSite } from "../../sql/site";
import { anchorOf } from "../edits-of";
import type { EditsOrRefusal, FixContext } from "../fix-context";
import { otherUsesOf } from "../other-uses";
import { attempt, refuse } from "../refusal";
import { datedWhyOf } from "../why";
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
  fix: Fix,
  site: Pick<Site, "syntax" | "sideNames">,
  context: FixContext,
  sideNames = site.sideNames,
): readonly TextEdit[] {
  const { sites } = context;
  const drafts = [draftAt(site)];
  const [draft] = drafts as [Draft];
  const another = (origin: Origin): Draft => drafts[drafts.push(draftAt(sites.get(origin))) - 1] as Draft;
  const explain = (target: Draft, at = explained(target.site)): void => target.explain(at, datedWhyOf(fix, sideNames));

  switch (fix.id) {
    case "broadcast":
    case "shuffle-hash":
    case "merge-hint": {
      const replaced = fix.replaces.map(another).map((other) => ({ draft: other, placed: hintAt(other) }));
      writeHint(draft, fix, replaced);
      break;
    }
    case "remove-hint":
      rewriteComment(draft, hintAt(draft).comment, [hintAt(draft)]);
      break;
    case "correct-hint":
      correctHint(draft, hintAt(draft), fix.part, fix.to);
      break;
    case "salt":
    case "salt-hot-keys":
      writeSalt(new JoinPlace(draft, fix.join), fix);
      break;
    case "split-hot-keys":
    case "split-null-keys": {
      const place = new JoinPlace(draft, fix.join);
      requireNoLaterReads(place, context, true);
      return writeSplit(place, fix, explain);
    }
    case "repair-salt":
    case "remove-salt": {
      const [left, right] = SIDES.map((side) => {
        const origin = fix.definitions[side];
        if (origin === undefined) return undefined;
        const [use] = otherUsesOf(origin, fix.join, context);
        if (use !== undefined)
          refuse(phrase`The query on ${lineOf(use)} also reads the salted rows, which would change.`);
        return definitionAt(another(origin), fix.salt[side].name);
      });
      const place = new JoinPlace(draft, fix.join);
      if (fix.id === "repair-salt") repairSalt(place, fix, { left, right });
      else removeSalt(place, fix.salt, [left ?? [], right ?? []].flat());
      break;
    }
    case "prune-columns": {
      const place = new JoinPlace(draft, fix.join);
      requireNoLaterReads(place, context, false);
      pruneColumns(place, fix);
      break;
    }
    case "set-conf":
      return writeSettings(draft, fix).edits();
    case "not-exists":
      writeNotExists(draft);
      break;
    case "null-safe-equals":
      writeNullSafeEquals(draft, fix.join, fix.keys);
      break;
    case "add-key-columns":
      writeKeyColumns(draft, fix.join, fix.keys);
      break;
  }
  explain(draft);
  return drafts.flatMap((each) => each.edits());
}

const spelling = (edits: readonly TextEdit[]): string =>
  JSON.stringify(edits.map(({ start, end, text }) => [start, end, text]));

/** One join may run with several texts around it. The edit stands only if each of them asks for the same one. */
function checkOtherRuns(fix: Fix, site: Site, context: FixContext, edits: readonly TextEdit[]): void {
  if (!("join" in fix) || "replaces" in fix || "definitions" in fix) return;
  for (const run of (context.runs ?? []).filter((other) => other.site !== site)) {
    // Whether Python reads the text decides no more than where the comment goes.
    const syntax = { ...(run.site.syntax as SqlSite), inString: (site.syntax as SqlSite).inString };
    const own = { ...context, program: run.program, runs: [] };
    const other = write({ ...fix, join: run.join }, { syntax }, own, site.sideNames);
    if (spelling(other) !== spelling(edits))
      refuse(phrase`This SQL runs in several forms, which need different edits.`);
  }
}

export function writeSqlFix(fix: Fix, context: FixContext): EditsOrRefusal {
  return attempt(() => {
    const site = context.sites.get(anchorOf(fix));
    const edits = write(fix, site, context);
    checkOtherRuns(fix, site, context, edits);
    return edits;
  });
}
