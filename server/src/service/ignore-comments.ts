import { closestTo } from "@joinlens/engine/base";
import { RULE_IDS, type RuleId } from "@joinlens/engine/rules";
import type { Span } from "../documents/mapped-text";
import { positionOf } from "../documents/mapping";
import { keptRowsIn } from "../sites/keeps-rows";
import { placeName } from "../sites/place-names";
import { inSameUnit, type Site, type Sites } from "../sites/sites";

export interface IgnoreComment {
  /** Each is `rule`, or `rule@place` for one of several places in a statement. */
  readonly rules: ReadonlySet<string>;
  readonly wholeFile: boolean;
  readonly span: Span;
}

const USAGE =
  "A joinlens: comment is `ignore[rule]`, `ignore-file[rule]`, `keeps-rows function`, `name = table` or `name = { rows: … }`.";

function unknownRule(rule: string): string {
  const meant = closestTo(rule, RULE_IDS);
  return `There is no rule \`${rule}\`.${meant ? ` Did you mean \`${meant}\`?` : ""}`;
}

/** Reads what follows `joinlens:`. Bindings and declarations are left to the front ends. */
export function readComment(text: string, span: Span): { ignore?: IgnoreComment; mistakes: string[] } {
  const match = /^\s*ignore(-file)?\s*\[([^\]]+)\]/i.exec(text);
  if (!match) return { mistakes: /^\s*[^\s=]+\s*=\s*\S/.test(text) || keptRowsIn(text) ? [] : [USAGE] };
  const rules = (match[2] as string)
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
  return {
    ignore: { rules: new Set(rules), wholeFile: match[1] !== undefined, span },
    mistakes: rules
      .map((rule) => rule.replace(/@[\p{L}\p{N}_-]+-\d+$/u, ""))
      .filter((rule) => !RULE_IDS.includes(rule as RuleId))
      .map(unknownRule),
  };
}

const firstLine = (span: Span): number => positionOf(span.unit, span.start).line;
const lastLine = (span: Span): number => positionOf(span.unit, span.end).line;

/** Blanks, a notebook's prefix, or a comment. A hint is code. */
const NOT_CODE = /\s+|(?:#|--)[ \t]*MAGIC\b|(?:#|--).*|\/\*(?!\+)[\s\S]*?\*\//y;

/** The line of code that a comment speaks of: its own, or the next one below. */
function targetLine({ span }: IgnoreComment): number {
  const { unit, start } = span;
  let at = start - positionOf(unit, start).column + 1;
  for (NOT_CODE.lastIndex = at; NOT_CODE.test(unit.text); ) at = NOT_CODE.lastIndex;
  return positionOf(unit, at).line;
}

/** Inside a statement with several joins, a comment covers the nearest one at or above its line. */
function covers(comment: IgnoreComment, site: Site, joins: readonly Span[]): boolean {
  const target = targetLine(comment);
  const isAt = (span: Span): boolean => inSameUnit(span, comment.span) && firstLine(span) === target;
  if (isAt(site.span) || site.calls.some(isAt)) return true;
  const { statement } = site;
  if (!inSameUnit(statement, comment.span) || target < firstLine(statement) || target > lastLine(statement))
    return false;
  const above = firstLine(comment.span) < firstLine(statement);
  const atAnEnd = target === firstLine(statement) || target === lastLine(statement);
  if (above || (atAnEnd && !joins.some(isAt))) return true;
  const line = firstLine(site.span);
  return (
    line < target &&
    !joins.some((join) => inSameUnit(join, statement) && firstLine(join) > line && firstLine(join) <= target)
  );
}

export function isIgnored(
  rule: RuleId,
  site: Site,
  comments: readonly IgnoreComment[],
  joins: readonly Span[],
  sites: Sites,
): boolean {
  return comments.some((comment) => {
    const { rules, wholeFile, span } = comment;
    if (rules.has(rule)) return wholeFile ? span.unit.path === site.span.unit.path : covers(comment, site, joins);
    if (![...rules].some((one) => one.startsWith(`${rule}@`)) || !covers(comment, site, joins)) return false;
    return rules.has(`${rule}@${placeName(site, span, targetLine(comment), sites)}`);
  });
}
