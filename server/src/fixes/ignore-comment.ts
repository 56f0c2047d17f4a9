import { lineOf, type Origin, phrase } from "@joinlens/engine/base";
import type { MappedText, Span, TextEdit } from "../documents/mapped-text";
import { editOf, lineText, positionOf, spanOf } from "../documents/mapping";
import { callSyntaxOf, type PythonSite } from "../python/site";
import { descendantsOf } from "../python/syntax/walk";
import { placeName } from "../sites/place-names";
import { inSameUnit, type Site, type Sites } from "../sites/sites";
import type { SqlSite } from "../sql/site";
import { tokenize } from "../sql/syntax/lexer";
import type { EditsOrRefusal } from "./context";
import { sqlComment } from "./sql/comment";

/** Code in which a comment can be put. */
interface Host {
  readonly code: MappedText;
  readonly comment: (text: string) => string;
  /** The strings and comments, inside which a line does not start afresh. */
  readonly closed: readonly { readonly start: number; readonly end: number }[];
}

function hostsOf({ syntax }: Site): Host[] {
  if (syntax?.language === "python") {
    return callSyntaxOf(syntax as PythonSite).cells.map(({ code, statements }) => ({
      code,
      comment: (text) => `# ${text}`,
      closed: descendantsOf(statements).filter(({ kind }) => kind === "literal"),
    }));
  }
  if (!syntax) return [];
  const { code } = syntax as SqlSite;
  const { tokens, comments } = tokenize(code.text);
  return [{ code, comment: sqlComment, closed: [...tokens, ...comments] }];
}

/** A comment on a line of its own, above the line of the file on which `place` starts. */
function above(place: Span, { code, comment, closed }: Host, rule: string): TextEdit | undefined {
  const { line } = positionOf(place.unit, place.start);
  const isOnLine = (span: Span | undefined): span is Span =>
    span !== undefined && inSameUnit(span, place) && positionOf(span.unit, span.start).line === line;
  const start = [...code.text.matchAll(/^([ \t]*)\S/gm)].find(({ 0: lead, index }) =>
    isOnLine(spanOf(code, index + lead.length - 1, index + lead.length)),
  );
  if (!start) return undefined;
  const indent = start[1] as string;
  const at = start.index + indent.length;
  if (code.text.endsWith("\\\n", start.index) || closed.some((range) => range.start < at && at < range.end))
    return undefined;

  // The comment joins one that is there, unless that gives a reason of its own.
  const listed = /^\s*(?:#|--|\/\*)\s*joinlens:\s*ignore\[[^\]]*(?=\]\s*(?:\*\/\s*)?$)/.exec(
    code.text.slice(code.text.lastIndexOf("\n", start.index - 2) + 1, start.index),
  );
  const listEnd = listed && code.text.lastIndexOf("]", start.index);
  if (listEnd) return editOf(code, listEnd, listEnd, `, ${rule}`);

  const written = `${comment(`joinlens: ignore[${rule}]`)}\n${indent}`;
  const edit = editOf(code, at, at, written);
  const lead = edit && lineText(edit.unit, line).slice(0, positionOf(edit.unit, edit.start).column - 1);
  if (lead !== undefined && /%sql\s*$/i.test(lead)) return editOf(code, at, at, `\n${written}`);
  return lead !== undefined && /^\s*((#|--) MAGIC\s*)?$/.test(lead) ? edit : undefined;
}

const lineOfStart = ({ unit, start }: Span): number => positionOf(unit, start).line;

/**
 * Whether a plain comment above `place` would silence one of the others too. Above a statement it speaks of all of it.
 * Inside one, above a join, it speaks of that line.
 */
function reachesOthers(place: Span, around: readonly Site[], others: readonly Site[], isJoin: boolean): boolean {
  const line = lineOfStart(place);
  const isInside = isJoin && around.every(({ statement }) => lineOfStart(statement) < line);
  const isReached = (span: Span): boolean =>
    (inSameUnit(span, place) && lineOfStart(span) === line) ||
    (!isInside &&
      around.some(
        ({ statement }) => inSameUnit(span, statement) && statement.start <= span.start && span.start < statement.end,
      ));
  return others.some(({ span, calls }) => [span, ...calls].some(isReached));
}

/**
 * Silences a rule at a finding's origin: above its own line where a comment can stand there, else above its statement.
 * Where that would silence one of the `others` too, the comment names its place.
 */
export function writeIgnoreComment(
  rule: string,
  origin: Origin,
  isJoin: boolean,
  sites: Sites,
  others: readonly Site[],
): EditsOrRefusal {
  const site = sites.get(origin);
  const around = site.host === undefined ? [site] : [site, sites.get(site.host)];
  const hosts = around.flatMap(hostsOf);
  for (const place of [site.span, ...around.map(({ statement }) => statement)]) {
    const name = reachesOthers(place, around, others, isJoin)
      ? placeName(site, place, lineOfStart(place), sites)
      : undefined;
    for (const host of hosts) {
      const edit = above(place, host, name ? `${rule}@${name}` : rule);
      if (edit) return { edits: [edit] };
    }
  }
  return { refused: phrase`No comment can stand above ${lineOf(origin)}.` };
}
