import { HINT_NAMES } from "@joinlens/engine/analyzer";
import { hasHole, phrase } from "@joinlens/engine/base";
import type { AddHint, CorrectHint } from "@joinlens/engine/fixes";
import type { HintStrategy, Join, Side } from "@joinlens/engine/logical";
import type { TextEdit } from "../../../documents/mapped-text";
import type { PlacedHint } from "../../../sql/site";
import { UNNAMED_SUBQUERY } from "../../../sql/site";
import { nameParts } from "../../../sql/syntax/name-parts";
import type { Hint, HintComment, Merge, Primary, Relation, Select, Subquery } from "../../../sql/syntax/nodes";
import { refuse } from "../../context";
import type { Draft, Drafts } from "../draft";
import { dotted, identifier } from "../expressions";
import { qualifierOf, sameName, stableName, tablesOf, unbracketed } from "../from-clause";
import { JoinPlace } from "../join-place";
import { exportItem, freshAlias, regroup, wrapTable } from "../subqueries";

/** Puts a hint first, where it wins over the others on its table. */
export function insertHint(draft: Draft, { keyword, comments }: Select, hint: string): void {
  const first = comments?.flatMap(({ hints }) => hints)[0];
  if (first) draft.insert(first.start, `${hint}, `);
  else if (keyword) draft.insert(keyword.end, ` /*+ ${hint} */`);
  else refuse(phrase`There is no SELECT for the hint to follow.`);
}

/** Takes hints or single parameters out of one comment. `added` goes first among those that stay. */
function rewriteComment(draft: Draft, comment: HintComment, removed: readonly PlacedHint[], added?: string): void {
  const remains = (hint: Hint): string[] => {
    const own = removed.filter((placed) => placed.hint === hint);
    if (own.length === 0) return [draft.textOf(hint)];
    const kept = hint.parameters.filter(({ start }) =>
      own.every(({ parameter }) => parameter && parameter.start !== start),
    );
    return kept.length > 0 ? [`${hint.name.text}(${kept.map((parameter) => draft.textOf(parameter)).join(", ")})`] : [];
  };
  const hints = [...(added ? [added] : []), ...comment.hints.flatMap(remains)];
  const [first, last] = [comment.hints[0], comment.hints.at(-1)];
  if (hints.length > 0 && first && last) draft.replace({ start: first.start, end: last.end }, hints.join(", "));
  else draft.remove(comment);
}

/** The hint's name is in lower case if the statement's other hints are. */
function hintName({ site: { block } }: Draft, strategy: HintStrategy): string {
  const name = HINT_NAMES[strategy][0] as string;
  const other = block?.select.comments?.[0]?.hints[0]?.name.text;
  return other !== undefined && other === other.toLowerCase() ? name.toLowerCase() : name;
}

/** What a hint can call the table and no other of its `FROM` clause. A table with no name is given one. */
function parameterFor(draft: Draft, from: Relation | undefined, table: Primary, side: Side): string {
  const name = stableName(draft, table);
  if (name === undefined) {
    const alias = freshAlias(draft, table, `${side}_side`);
    draft.insert(table.end, ` ${alias}`);
    return alias;
  }
  if (!tablesOf(from).some((other) => other !== table && sameName(qualifierOf(other), name))) return identifier(name);
  const written = !table.alias && table.source.kind === "table" ? table.source.name : undefined;
  const isDistinct = written?.kind === "name" && written.parts.length > 1;
  if (
    !isDistinct ||
    tablesOf(from).some(
      (other) =>
        other !== table &&
        other.source.kind === "table" &&
        !other.alias &&
        draft.textOf(other.source.name) === draft.textOf(written),
    )
  )
    refuse(phrase`Two tables of this query have the same name, so a hint would reach both. Give them aliases first.`);
  return draft.textOf(written);
}

/** A table that no `SELECT` reads, as in a `MERGE` or a pipe, is wrapped in one that carries the hint. */
function hintInSubquery(draft: Draft, table: Primary, name: string, side: Side): undefined {
  const own = stableName(draft, table);
  const hint = own === undefined ? name : `${name}(${identifier(own)})`;
  wrapTable(draft, table, { items: `/*+ ${hint} */ *`, fallback: `${side}_side` });
}

function hintMerge(draft: Draft, { source }: Merge, join: Join, side: Side, name: string): undefined {
  // Delta's joins and every insert-only join have the source on the left.
  const qualifiers = join.written?.[side].map(({ qualifier }) => qualifier.at(-1)) ?? [];
  if (!qualifiers.some((qualifier) => sameName(qualifier, qualifierOf(source) ?? UNNAMED_SUBQUERY)))
    refuse(phrase`The target of a MERGE takes no hint.`);
  return hintInSubquery(draft, source, name, side);
}

interface Placed {
  readonly select: Select;
  readonly hint: string;
}

function hintSubquery(draft: Draft, { query: { body } }: Subquery, side: Side, name: string): Placed {
  if (side === "left") refuse(phrase`Only the subquery's side of this join can be named in a hint.`);
  if (body.kind !== "select") refuse(phrase`A hint does not pass through the subquery's set operation.`);
  const table = body.from?.kind === "primary" ? stableName(draft, body.from) : undefined;
  return { select: body, hint: table === undefined ? name : `${name}(${identifier(table)})` };
}

/** A hint names one table, so a side that is itself a join becomes a subquery. */
function hintGroup(place: JoinPlace, group: Relation, name: string): Placed {
  const { draft, block } = place;
  const alias = place.unusedName("joined");
  const items = regroup(place, group, alias).map((entry) => exportItem(place, entry));
  draft.insert(group.start, draft.sql`(SELECT ${items.join(", ")} FROM `);
  draft.insert(group.end, `) ${alias}`);
  return { select: block.select, hint: `${name}(${alias})` };
}

/** Makes the side nameable, and returns the hint for a `SELECT` to carry, unless it is written already. */
function placeHint(draft: Draft, join: Join, side: Side, name: string): Placed | undefined {
  const { node, block } = draft.site;
  if (node?.kind === "merge") return hintMerge(draft, node, join, side, name);
  if (node?.kind === "subquery") return hintSubquery(draft, node, side, name);
  if (node?.kind !== "join" || !block) return refuse(phrase`Spark drops the hints on the sides of a set operation.`);
  const table = unbracketed(node[side]);
  if (table.kind !== "primary") return hintGroup(new JoinPlace(draft, join), node[side], name);
  if (table.source.kind === "unknown") refuse(phrase`The ${side} side of the join is not written yet.`);
  const { select } = block;
  if (!select.keyword || !tablesOf(select.from).includes(table)) return hintInSubquery(draft, table, name, side);
  return { select, hint: `${name}(${parameterFor(draft, select.from, table, side)})` };
}

export const hintAt = ({ site: { node } }: Draft): PlacedHint =>
  node?.kind === "hint" ? node : refuse(phrase`There is no hint here.`);

export function addHint({ join, side, strategy, replaces }: AddHint, drafts: Drafts): TextEdit[] {
  const draft = drafts.main;
  const replaced = replaces.map((hint) => drafts.at(hint)).map((other) => ({ draft: other, placed: hintAt(other) }));
  let added = placeHint(draft, join, side, hintName(draft, strategy));
  for (const comment of new Set(replaced.map(({ placed }) => placed.comment))) {
    const own = replaced.filter(({ placed }) => placed.comment === comment);
    const takesNew = added?.select.comments?.[0] === comment;
    rewriteComment(
      own[0]?.draft ?? draft,
      comment,
      own.map(({ placed }) => placed),
      takesNew ? added?.hint : undefined,
    );
    if (takesNew) added = undefined;
  }
  if (added) insertHint(draft, added.select, added.hint);
  return drafts.finish();
}

export function removeHint(drafts: Drafts): TextEdit[] {
  const placed = hintAt(drafts.main);
  rewriteComment(drafts.main, placed.comment, [placed]);
  return drafts.finish();
}

export function correctHint({ part, to }: CorrectHint, drafts: Drafts): TextEdit[] {
  const draft = drafts.main;
  const { hint, parameter } = hintAt(draft);
  const { name } = hint;
  if (part === "name") draft.replace(name, name.text === name.text.toLowerCase() ? to.toLowerCase() : to.toUpperCase());
  else if (!parameter || to === UNNAMED_SUBQUERY || hasHole(to))
    refuse(phrase`The table that the hint means has no name of its own. Give it an alias first.`);
  else draft.replace(parameter, dotted(...nameParts(to)));
  return drafts.finish();
}
