import { phrase } from "@joinlens/engine/base";
import type { SplitHotKeys, SplitNullKeys } from "@joinlens/engine/fixes";
import { isAggregate, otherSide, SIDES, type Side } from "@joinlens/engine/logical";
import type { TextEdit } from "../../../documents/mapped-text";
import { descendantsOf, isCallOf, type Node, unaliased } from "../../../sql/syntax/walk";
import { attempt, refuse } from "../../context";
import { appendConditions, appendToWhere, requireFixedKey } from "../conditions";
import type { Drafts } from "../draft";
import { identifier, printSql } from "../expressions";
import {
  dropsRight,
  expressionsOf,
  holds,
  isOrdered,
  joinsOf,
  pads,
  sameName,
  stableName,
  unbracketed,
} from "../from-clause";
import { JoinPlace, requireNoLaterReads } from "../join-place";
import type { Export } from "../subqueries";
import { exportItem, regroup, wrapTable } from "../subqueries";
import { insertHint } from "./hints";

export type Split = SplitHotKeys | SplitNullKeys;

/** One of the two joins whose union stands for the written one. */
interface Branch {
  readonly keeps: { readonly [side in Side]?: string };
  readonly broadcast?: Side;
  /** A side that none of the branch's rows can match. */
  readonly empty?: Side;
}

function branchesOf(place: JoinPlace, fix: Split): [Branch, Branch] {
  const { sql } = place.draft;
  if (fix.id === "split-null-keys") {
    const { side, keys } = fix;
    const { node } = place;
    if (!pads(node, place.side(otherSide(side))) && !(node.type === "left_anti" && side === "left"))
      refuse(phrase`Spark already drops this side's NULL keys before the shuffle.`);
    for (const key of keys) requireFixedKey(place, key);
    const columns = keys.map((key) => place.column(side, key[side]));
    const lacking = columns.map((key) => sql`${key} IS NULL`).join(sql` OR `);
    return [
      { keeps: { [side]: columns.map((key) => sql`${key} IS NOT NULL`).join(sql` AND `) } },
      { keeps: { [side]: keys.length > 1 ? `(${lacking})` : lacking }, empty: otherSide(side) },
    ];
  }
  const { hot, hotSide } = fix;
  requireFixedKey(place, hot.key);
  const test = (side: Side): string =>
    printSql(hot.tests[side], { cased: place.draft.style.cased, key: () => place.column(side, hot.key[side]) });
  const [left, right] = SIDES.map(test);
  return [
    // A NULL key is not `NOT IN` anything, and must stay with the rest.
    { keeps: { [hotSide]: sql`NOT coalesce(${test(hotSide)}, FALSE)` } },
    { keeps: { left, right }, broadcast: otherSide(hotSide) },
  ];
}

/** Writes a branch's filters into the join. Returns those that belong in a `WHERE` above it, and its hint. */
function restrict(place: JoinPlace, { keeps, broadcast, empty }: Branch): { where: string[]; hint?: string } {
  const { draft, node } = place;
  const where: string[] = [];
  const on: string[] = [];
  const tableOf = (side: Side) => {
    const table = unbracketed(place.side(side));
    return table.kind === "primary" ? table : refuse(phrase`The ${side} side is itself a join. Make it a CTE first.`);
  };
  const wrap = (side: Side, tail: string): string =>
    wrapTable(draft, tableOf(side), { items: "*", tail, fallback: `${side}_side` });
  for (const side of SIDES) {
    const test = keeps[side];
    const isHidden = pads(node, place.side(side)) || (side === "right" && dropsRight(node));
    if (side === empty) wrap(side, draft.sql` LIMIT 0`);
    else if (test === undefined) continue;
    else if (!isHidden) where.push(test);
    else if (node.criteria?.kind === "on" && node.type !== "full_outer") on.push(test);
    else wrap(side, draft.sql` WHERE ${test}`);
  }
  if (empty && node.type === "full_outer" && node.criteria?.kind !== "natural")
    draft.replace(node.operator, empty === "right" ? draft.sql`LEFT JOIN` : draft.sql`RIGHT JOIN`);
  if (on.length > 0 && node.criteria?.kind === "on")
    appendConditions(draft, node.criteria.condition, node.operator.start, on);
  if (!broadcast) return { where };
  const name =
    stableName(draft, tableOf(broadcast)) ?? refuse(phrase`The ${broadcast} side needs an alias for its hint.`);
  return { where, hint: `BROADCAST(${identifier(name)})` };
}

function checkCopyable({ draft }: JoinPlace, range: Node): void {
  if (descendantsOf([range]).some((node) => node.kind === "parameter" && typeof node.key === "number"))
    refuse(phrase`A split writes the join twice, which would double its positional parameters.`);
  if (descendantsOf([range]).some(({ kind }) => kind === "unknown"))
    refuse(phrase`A placeholder may hold whole clauses, which a split would write twice.`);
  if (draft.site.script.directives.some((directive) => holds(range, directive)))
    refuse(phrase`Jinja tags decide part of the query that a split writes twice.`);
}

/** Whether each row of the result comes from one row of the join alone, so that the whole `SELECT` can be split. */
function isRowWise({ block, node }: JoinPlace): boolean {
  const { select, query } = block;
  const spansRows = expressionsOf(block).some(
    (call) =>
      call.kind === "call" && (call.over || isAggregate(call.name) || isCallOf(call, "monotonically_increasing_id")),
  );
  // Spark takes no plain column beside an aggregate, which rules out the user's own aggregates too.
  const isAlias = (name: string | undefined): boolean =>
    select.items.some((item) => item.kind === "aliased" && item.names.some((each) => sameName(each, name)));
  const hasColumn = select.items
    .map(unaliased)
    .some(
      (item) => item.kind === "star" || (item.kind === "name" && (item.parts.length > 1 || !isAlias(item.parts[0]))),
    );
  const isHidden = descendantsOf(select.items).some(({ kind }) => kind === "hole");
  const later = joinsOf(select.from).filter((join) => join !== node && holds(join, node));
  const distributes = later.every((join) => holds(join.left, node) && !pads(join, node));
  return (
    hasColumn &&
    distributes &&
    !spansRows &&
    !isHidden &&
    !isOrdered(query) &&
    !select.grouping &&
    !select.having &&
    !select.qualify
  );
}

/** `SELECT … UNION ALL SELECT …`. */
function splitSelect(place: JoinPlace, branches: readonly [Branch, Branch]): void {
  const { draft, block } = place;
  const { select, query } = block;
  if (!isRowWise(place))
    refuse(phrase`The query combines or sorts the join's rows, so it cannot be run once for each part.`);
  checkCopyable(place, select);
  const copy = place.fork();
  if (!query) draft.insert(select.start, "(");
  for (const [index, target] of [place, copy].entries()) {
    const { where, hint } = restrict(target, branches[index] as Branch);
    appendToWhere(target.draft, select, where);
    if (hint) insertHint(target.draft, select, hint);
  }
  const gap = draft.softBreak(select.start);
  const union = select.distinct ? draft.sql`UNION` : draft.sql`UNION ALL`;
  draft.insert(select.end, gap + union + gap, copy.draft.copyOf(select), query ? "" : ")");
}

/** `FROM (SELECT … UNION ALL SELECT …) joined`, under the rest of the query. */
function splitJoin(place: JoinPlace, [first, second]: readonly [Branch, Branch]): void {
  const { draft, node } = place;
  const { sql } = draft;
  if (!node.criteria) refuse(phrase`The join's keys are in the WHERE clause. Move them to an ON clause first.`);
  checkCopyable(place, node);
  const alias = place.unusedName("joined");
  const exports = regroup(place, node, alias);
  const gap = draft.softBreak(node.start, 1);
  const head = (items: readonly string[], hint?: string): string =>
    sql`${gap}SELECT ${hint ? `/*+ ${hint} */ ` : ""}${items.join(", ")}${gap}FROM `;
  const tail = (where: readonly string[]): string =>
    where.length > 0 ? sql`${gap}WHERE ${where.join(sql` AND `)}` : "";
  const end = `${draft.hasLines(node.start) ? draft.lineBreak(node.start) : ""}) ${alias}`;
  const items = exports.map((entry) => exportItem(place, entry));

  draft.insert(node.start, `(${head(items).replace(/^ /, "")}`);
  const copy = place.fork();
  for (const target of [draft, copy.draft]) target.indent(node);
  const union = tail(restrict(place, first).where) + gap + sql`UNION ALL`;
  const { empty } = second;
  if (empty && exports.every(({ side }) => side !== undefined)) {
    const padded = (entry: Export): string =>
      entry.side === empty ? sql`NULL AS ${identifier(entry.name)}` : exportItem(place, entry);
    const kept = place.side(otherSide(empty));
    const plain = draft.fork();
    plain.indent(kept);
    draft.insert(
      node.end,
      union,
      head(exports.map(padded)),
      plain.copyOf(kept),
      tail(Object.values(second.keeps)),
      end,
    );
    return;
  }
  const { where, hint } = restrict(copy, second);
  draft.insert(node.end, union, head(items, hint), copy.draft.copyOf(node), tail(where), end);
}

/** Tries both shapes of split, the one that repeats less first. */
export function split(fix: Split, drafts: Drafts): readonly TextEdit[] {
  const place = new JoinPlace(drafts.main, fix.join);
  const { select, query } = place.block;
  place.draft.requireAllBranches({ start: select.start, end: (query ?? select).end });
  requireNoLaterReads(place, drafts.context, true);
  const comment = drafts.datedComment(fix.id === "split-hot-keys" ? fix.hot : undefined);
  const branches = branchesOf(place, fix);
  const isWhole = place.block.select.from === place.node && fix.id === "split-hot-keys" && isRowWise(place);
  const [preferred, other] = isWhole ? [splitSelect, splitJoin] : [splitJoin, splitSelect];
  const write = (shape: typeof splitJoin): TextEdit[] => {
    const target = place.fork();
    shape(target, branches);
    target.draft.explain(shape === splitJoin ? place.node.start : place.block.select.start, comment);
    return target.draft.edits();
  };
  const written = attempt(() => write(preferred));
  if ("edits" in written) return written.edits;
  const fallback = attempt(() => write(other));
  return "edits" in fallback ? fallback.edits : refuse(written.refused);
}
