import { hintStrategy } from "@joinlens/engine/analyzer";
import { code, phrase } from "@joinlens/engine/base";
import type { AggregateAndJoin } from "@joinlens/engine/fixes";
import type { TextEdit } from "../../../documents/mapped-text";
import type { SqlSite } from "../../../sql/site";
import type { Call, Over, Relation } from "../../../sql/syntax/nodes";
import { descendantsOf, inlinedWindow } from "../../../sql/syntax/walk";
import { type FixContext, refuse } from "../../context";
import { readsPast } from "../../later-uses";
import { columnNamer, totalColumns } from "../../text";
import { sqlComment } from "../comment";
import type { Drafts } from "../draft";
import { holds, namesOf } from "../from-clause";
import type { SelectPlace } from "../join-place";
import { excludeFrom, hasStarExcept, starByTable, starsOf } from "../stars";
import { insertHint } from "./hints";

/** The `FROM` clause, if the totals can be joined after it, and it and the `WHERE` can be written a second time. */
function joinableFrom({ draft, block: { select } }: SelectPlace): Relation {
  const { keyword, from, qualify } = select;
  const { statement, script } = draft.site;
  if (statement.damaged) refuse(phrase`Part of this statement is unfinished or not understood.`);
  if (!keyword || (from?.kind !== "primary" && from?.kind !== "join"))
    refuse(
      phrase`This fix needs a plain SELECT … FROM, with no ${code("LATERAL VIEW")} or ${code("PIVOT")} at its end.`,
    );
  if (qualify) refuse(phrase`${code("QUALIFY")} needs a window to filter by.`);
  if (script.directives.some(({ start }) => start > keyword.start && start < select.end))
    refuse(phrase`Jinja tags decide what this query selects or reads.`);
  draft.requireAllBranches(select);
  if (descendantsOf([select]).some((node) => node.kind === "parameter" && typeof node.key === "number"))
    refuse(phrase`The query takes its parameters by position, and the fix would repeat or move them.`);
  return from;
}

/** Whether the `FROM` clause can become a subquery, which hides the aliases of its tables. */
function hidesNothing(
  { block }: SelectPlace,
  from: Relation,
  { windows }: AggregateAndJoin,
  { program }: FixContext,
): boolean {
  const isQualified = namesOf(block).some((name) => name.parts.length > 1 && !holds(from, name));
  return !isQualified && !block.select.comments?.length && readsPast(windows[0].select, program).length === 0;
}

/** Keeps the joined columns out of every `*`. Returns the alias that the `FROM` clause needs for that, if any. */
function keepStars(place: SelectPlace, added: readonly string[], mayWrap: boolean): string | undefined {
  const { draft } = place;
  const stars = starsOf(place);
  const wraps = mayWrap && stars.every(({ qualifier }) => qualifier.length === 0);
  let alias: string | undefined;
  for (const star of stars.filter(({ qualifier }) => qualifier.length === 0)) {
    const byTable = star.except.length === 0 ? starByTable(place, star) : undefined;
    if (byTable !== undefined) draft.replace(star, byTable);
    else if (hasStarExcept(place) || star.except.length > 0 || !wraps) excludeFrom(place, star, added);
    else {
      alias = draft.unusedName("input_rows");
      draft.replace(star, `${alias}.*`);
    }
  }
  return alias;
}

/** A column of the subquery of totals. */
interface Column {
  readonly sql: string;
  readonly name: string;
}

/** The subquery reads the same `FROM` and `WHERE`, under the same join hints. */
function insertTotals(
  { draft, block: { select } }: SelectPlace,
  from: Relation,
  keys: readonly Column[],
  totals: readonly Column[],
  breaks: Breaks,
): void {
  const input = { start: from.start, end: select.where?.end ?? from.end };
  const copy = draft.fork();
  copy.indent(input);
  const joinHints = (select.comments ?? []).flatMap(({ hints }) => hints).filter(({ name }) => hintStrategy(name.text));
  const hints = joinHints.length > 0 ? `/*+ ${joinHints.map((hint) => draft.textOf(hint)).join(", ")} */ ` : "";
  const items = [...keys, ...totals].map(({ sql, name }) => draft.sql`${sql} AS ${name}`);
  const groupBy = keys.length > 0 ? draft.sql`${breaks.inner}GROUP BY ${keys.map(({ sql }) => sql).join(", ")}` : "";
  const inBrackets = (gap: string): string => (gap === " " ? "" : gap);
  draft.insert(
    from.end,
    draft.sql`(${inBrackets(breaks.inner)}SELECT ${hints}${items.join(", ")}${breaks.inner}FROM `,
    copy.copyOf(input),
    `${groupBy}${inBrackets(breaks.outer)})`,
  );
}

/** What parts the query's own clauses, and those of a subquery in it. A statement on one line stays on one. */
interface Breaks {
  readonly outer: string;
  readonly inner: string;
}

function breaksOf({ draft, block: { select } }: SelectPlace): Breaks {
  if (!draft.statementText.includes("\n")) return { outer: " ", inner: " " };
  return { outer: draft.softBreak(select.start), inner: draft.softBreak(select.start, 1) };
}

type WindowCall = Call & { readonly over: Over };

export function aggregateAndJoin(fix: AggregateAndJoin, { main: draft, context, comment = "" }: Drafts): TextEdit[] {
  const { block } = draft.site;
  if (!block || fix.windows.some(({ select }) => select !== fix.windows[0].select))
    return refuse(phrase`A later step has a window over the same groups. Write both in one SELECT first.`);
  const place = { draft, block };
  const from = joinableFrom(place);
  const nodes = fix.windows.flatMap(({ calls }) =>
    calls.map((call) => (context.sites.get(call).syntax as SqlSite).node),
  );
  const calls = [...new Set(nodes)] as [WindowCall, ...WindowCall[]];
  if (!calls.every((call) => holds(block.query ?? block.select, call)))
    refuse(phrase`The window is not written in this query.`);

  const newColumn = columnNamer(fix.windows[0].input, draft.statementText);
  const aggregateOf = ({ over }: WindowCall): string => draft.textOf(over.applied);
  const names = totalColumns(calls.map(aggregateOf), newColumn);
  for (const call of calls) draft.replace(call, names.get(aggregateOf(call)) as string);
  const totals = [...names].map(([sql, name]) => ({ sql, name }));
  const partition = fix.hasKeys ? inlinedWindow(calls[0].over, block.select).partitionBy : [];
  // A number would be read as a position in `GROUP BY`, and no constant parts the rows.
  const keys = partition
    .filter(({ kind }) => kind !== "literal")
    .map((key) => ({ sql: draft.textOf(key), name: newColumn("_group_key"), isBare: key.kind === "name" }));

  const added = [...keys, ...totals].map(({ name }) => name);
  const wrapper = keepStars(place, added, hidesNothing(place, from, fix, context));
  if (wrapper) {
    draft.insert(from.start, draft.sql`(SELECT * FROM `);
    draft.insert(from.end, `) ${wrapper}`);
  }
  const breaks = breaksOf(place);
  const alias = draft.unusedName("group_totals");
  const join = keys.length > 0 ? draft.sql`JOIN` : draft.sql`CROSS JOIN`;
  const equalities = keys.map(({ sql, name, isBare }) => `${isBare ? sql : `(${sql})`} <=> ${name}`);
  draft.insert(from.end, `${breaks.outer}${sqlComment(comment)}${breaks.outer}${join} `);
  insertTotals(place, from, keys, totals, breaks);
  draft.insert(from.end, ` ${alias}${keys.length > 0 ? draft.sql` ON ${equalities.join(draft.sql` AND `)}` : ""}`);
  if (fix.broadcasts) insertHint(draft, block.select, `${draft.sql`BROADCAST`}(${alias})`);
  return draft.edits();
}
