import type { Origin } from "@joinlens/engine/base";
import { phrase } from "@joinlens/engine/base";
import type { HotKeys } from "@joinlens/engine/fixes";
import type { Segment, TextEdit } from "../../documents/mapped-text";
import { applyToText, editOf, sliceMapped, spanOf } from "../../documents/mapping";
import type { Site } from "../../sites/sites";
import type { SqlSite } from "../../sql/site";
import { tokenize } from "../../sql/syntax/lexer";
import type { Range } from "../../sql/syntax/nodes";
import { provenanceOf } from "../comments";
import type { FixContext } from "../context";
import { refuse } from "../context";
import { filled, unusedName } from "../text";
import { sqlComment } from "./comment";
import type { Style } from "./layout";
import { breaksIn, styleOf } from "./layout";

/** SQL to be encoded for its place, or source text that is encoded already. */
export type Piece = string | { readonly source: string };

interface Change extends Range {
  readonly pieces: readonly Piece[];
}

const NOT_EDITABLE = phrase`The SQL to change is put together from several strings or values, so no one edit reaches it.`;
const WRITTEN_BY_JINJA = phrase`A Jinja macro or loop writes this part of the query, so no one edit reaches it alone.`;

export const UNREAD_BRANCH = phrase`Another run may take another Jinja branch in this query, for which the fix may be wrong.`;

/** Jinja's comments, and its tags that printed nothing. */
const SILENT_TAG = /\{#.*?#\}|\{\{.*?\}\}/gs;

/** An f-string's or `format`'s named hole, which means the same when it is written twice. */
const isNamedHole = ({ source }: Segment): boolean =>
  source !== undefined && /^\{[^{}:!]+(?:[:!][^{}]*)?\}$/.test(source.unit.text.slice(source.start, source.end));

/** Changes to one SQL text, by its own offsets. They become edits of whatever file or string holds it. */
export class Draft {
  private readonly changes: Change[] = [];
  private indented: Range | undefined;

  constructor(
    readonly site: SqlSite,
    readonly style: Style = styleOf(site),
  ) {}

  get text(): string {
    return this.site.code.text;
  }

  get changedRanges(): readonly Range[] {
    return this.changes;
  }

  get statementText(): string {
    return this.text.slice(this.site.statement.start, this.site.statement.end);
  }

  /** A name that the statement does not use. */
  unusedName(wanted: string): string {
    const words = new Set(this.statementText.toLowerCase().match(/\w+/g));
    return unusedName(wanted, (name) => words.has(name));
  }

  /** Tags a template of SQL, whose own words then take the file's letter case. */
  readonly sql = (words: TemplateStringsArray, ...values: readonly (string | number)[]): string =>
    words.map((word, index) => this.style.cased(word) + (values[index] ?? "")).join("");

  /** An empty draft of the same text. */
  fork(): Draft {
    return new Draft(this.site, this.style);
  }

  replace({ start, end }: Range, ...pieces: Piece[]): void {
    this.changes.push({ start, end, pieces });
  }

  /** Insertions at one place keep their order. */
  insert(at: number, ...pieces: Piece[]): void {
    this.replace({ start: at, end: at }, ...pieces);
  }

  /** Takes the blank before the range with it. */
  remove({ start, end }: Range): void {
    let from = start;
    while (/\s/.test(this.text[from - 1] ?? "")) from--;
    // The line break that ends a comment must stay.
    const endsComment = this.site.script.comments.some((comment) => comment.end === from);
    const keepsBlank = endsComment || !/^(?:[\s,);]|$)/.test(this.text.slice(end, end + 1));
    this.replace({ start: keepsBlank || !editOf(this.site.code, from, end, "") ? start : from, end }, "");
  }

  /** Removes one entry of a list, with its separator. */
  removeEntry(entries: readonly Range[], entry: Range): void {
    const index = entries.indexOf(entry);
    const [before, after] = [entries[index - 1], entries[index + 1]];
    const range = before
      ? { start: before.end, end: entry.end }
      : { start: entry.start, end: after?.start ?? entry.end };
    const comments = this.site.script.comments.filter(({ start }) => start >= range.start && start < range.end);
    // A program may drop the lines that start with `--` before it joins the others, so such a comment keeps its line.
    const kept = comments.map(
      ({ start, end }, index) =>
        `${index > 0 || this.startsLine(start) ? this.lineBreak(start) : " "}${this.text.slice(start, end)}`,
    );
    this.replace(range, kept.length > 0 ? `${kept.join("")}${this.lineBreak(entry.start)}` : "");
  }

  /** Whether the range is spelled out in the source, with no value of Python's in it. */
  isLiteral({ start, end }: Range): boolean {
    return sliceMapped(this.site.code, start, end).segments.every(({ encode }) => encode);
  }

  /** Whether a Jinja tag gives part of the range a text that may be another on another run. */
  isRendered({ start, end }: Range): boolean {
    return this.site.rendered?.values.some((tag) => tag.start < end && start < tag.end) === true;
  }

  /** The text of each Jinja branch that another run may have within the range, or right after it, and that was not read. */
  unreadBranches({ start, end }: Range): string[] {
    const { rendered, script } = this.site;
    if (!rendered?.unread.length) return [];
    // Tags and comments may stand between the range and a branch that goes on with it.
    const skipped = [...script.directives, ...script.comments, ...rendered.unread].sort((a, b) => a.start - b.start);
    let reach = end;
    for (const next of skipped)
      if (
        next.start >= start &&
        next.end > reach &&
        this.text.slice(reach, next.start).replace(SILENT_TAG, "").trim() === ""
      )
        reach = next.end;
    return rendered.unread.flatMap((branch) => (start < branch.start && branch.start < reach ? branch.text : []));
  }

  /** Refuses a fix that must know all of a `SELECT`. */
  requireAllBranches(range: Range): void {
    if (this.unreadBranches(range).length > 0) refuse(UNREAD_BRANCH);
  }

  /** Whether Python puts a value into the range, even an empty one. */
  holdsValue(range: Range): boolean {
    const span = spanOf(this.site.code, range.start, range.end);
    const hasHole = span?.unit.text.slice(span.start, span.end).includes("{") === true;
    return !this.isLiteral(range) || (hasHole && !this.textOf(range).includes("{"));
  }

  /** The range's text, to be written again elsewhere. */
  textOf(range: Range): string {
    this.requireWholeTags(range);
    return this.isLiteral(range) ? this.text.slice(range.start, range.end) : refuse(NOT_EDITABLE);
  }

  /** A range that starts or ends with a Jinja tag may stand for only a part of that tag's text. */
  private requireWholeTags({ start, end }: Range): void {
    if (this.site.rendered?.expansions.some((tag) => tag.start === start || tag.end === end)) refuse(WRITTEN_BY_JINJA);
  }

  private lineStart(at: number): number {
    return at === 0 ? 0 : this.text.lastIndexOf("\n", at - 1) + 1;
  }

  indentAt(at: number): string {
    return /^[ \t]*/.exec(this.text.slice(this.lineStart(at), at + 1))?.[0] ?? "";
  }

  /** Whether a line break written here is one in the file too, which it is not in a one-line string. */
  hasLines(at: number): boolean {
    return editOf(this.site.code, at, at, "\n")?.text.includes("\n") === true;
  }

  startsLine(at: number): boolean {
    return this.text.slice(this.lineStart(at), at).trim() === "" && this.hasLines(at);
  }

  /** A break to a line that is indented like the one at `at`, and `deeper` levels more. */
  lineBreak(at: number, deeper = 0): string {
    const moves = this.indented && this.indented.start <= at && at <= this.indented.end;
    const indent = `${this.indentAt(at)}${this.style.step.repeat(deeper + (moves ? 1 : 0))}`;
    return indent === "" ? this.bareBreak() : `\n${indent}`;
  }

  /** Where every line break has a blank beside it, the program may be deleting them, and words would run together. */
  private bareBreak(): string {
    const { code, statement } = this.site;
    const span = spanOf(code, statement.start, statement.end);
    const written = span?.unit.text.slice(span.start, span.end).replaceAll("\r", "") ?? "";
    if (!written.includes("\n") || /\S\n+\S/.test(written)) return "\n";
    return /[ \t]\n/.test(written) ? " \n" : `\n${this.style.step}`;
  }

  /** A line break where the SQL has lines, and otherwise a space. */
  softBreak(at: number, deeper = 0): string {
    return this.hasLines(at) ? this.lineBreak(at, deeper) : " ";
  }

  /** Moves the range's lines one level in, except those inside a string or a comment. */
  indent(range: Range): void {
    this.indented = range;
    const { tokens, comments } = tokenize(this.text.slice(0, range.end), range.start);
    for (const { start } of [...tokens, ...comments]) {
      if (start > range.start && this.startsLine(start)) this.insert(start, this.style.step);
    }
  }

  /** Says why, above the line of `at`. Where there is no such line, the comment goes just before `at`. */
  explain(at: number, reason: string | undefined): void {
    if (reason === undefined) return;
    const { statement, code, inString } = this.site;
    const first = this.lineStart(at) + this.indentAt(at).length;
    const { tokens, comments } = tokenize(this.text.slice(0, at + 1), statement.start);
    const isInside =
      first < statement.start || [...tokens, ...comments].some(({ start, end }) => start < first && first < end);
    const isAbove = !isInside && this.hasLines(first) && (!inString || this.lineStart(at) > 0);
    const indent = this.indentAt(at);
    const lines = sqlComment(reason)
      .slice(3, -3)
      .split(/(?<=\.) /)
      .flatMap((sentence) => filled(sentence, this.style.width - indent.length - "/*  */".length));
    const above = lines.map((line) => `${sqlComment(line)}\n${indent}`).join("");
    const [place, comment] = isAbove ? [first, above] : [at, `${sqlComment(reason)} `];
    if (editOf(code, place, place, comment)) this.changes.unshift({ start: place, end: place, pieces: [comment] });
  }

  private editFor({ start, end, pieces }: Change): TextEdit {
    const encoded = (sql: string): TextEdit => editOf(this.site.code, start, end, sql) ?? refuse(NOT_EDITABLE);
    if (pieces.every((piece) => typeof piece === "string")) return encoded(pieces.join(""));
    const text = pieces.map((piece) => (typeof piece === "string" ? encoded(piece).text : piece.source)).join("");
    return { ...encoded(""), text };
  }

  edits(): TextEdit[] {
    if (this.changes.some((change) => this.reachesFurther(change))) refuse(WRITTEN_BY_JINJA);
    return this.laidOut().map((change) => this.editFor(change));
  }

  /** Whether a change is one to the text of a macro, or one that a loop would repeat within its `SELECT`. */
  private reachesFurther({ start, end, pieces }: Change): boolean {
    if (start === end && pieces.every((piece) => typeof piece === "string" && piece.trim() === "")) return false;
    const { rendered, block, node } = this.site;
    const own = node?.kind === "join" ? node.keyword.start : undefined;
    const select = block?.select.start ?? start;
    const holds = (tag: Range, at: number | undefined): boolean => at !== undefined && tag.start <= at && at < tag.end;
    return (
      rendered !== undefined &&
      (rendered.expansions.some(
        (tag) => (tag.start <= end && start <= tag.end) || holds(tag, own) || holds(tag, select),
      ) ||
        rendered.loops.some((loop) => (holds(loop, start) || holds(loop, own)) && !holds(loop, select)))
    );
  }

  /** The changes, with the lines that they make too long broken. A statement on one line stays on one. */
  private laidOut(): readonly Change[] {
    const { statement } = this.site;
    const isPlain = this.changes.every(({ pieces }) => pieces.every((piece) => typeof piece === "string"));
    if (!isPlain || !this.statementText.includes("\n")) return this.changes;
    const changes = this.changes.toSorted((a, b) => a.start - b.start || a.end - b.end);
    let [text, position] = ["", this.lineStart(statement.start)];
    const placed = changes.map((change) => {
      const start = text.length + Math.max(0, change.start - position);
      text += this.text.slice(position, change.start) + change.pieces.join("");
      position = change.end;
      return { change, start, end: text.length };
    });
    text += this.text.slice(position, statement.end);
    const isNew = (at: number): boolean =>
      placed.some(({ change, start, end }) => start <= at && at < end && this.hasLines(change.start));
    const breaks = new Set(breaksIn(text, this.style.width, this.style.step.length, isNew));
    const lineBreak = (at: number): string =>
      `\n${/^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", at) + 1))?.[0]}${this.style.step}`;
    return placed.map(({ change, start, end }) => ({
      ...change,
      pieces: [
        text.slice(start, end).replace(/ /g, (space, at) => (breaks.has(start + at) ? lineBreak(start + at) : space)),
      ],
    }));
  }

  /** The range with this draft's changes, to be inserted at its end. Python's values stay the holes that they are. */
  copyOf(range: Range): Piece {
    const { start, end } = range;
    this.requireWholeTags(range);
    if (this.isLiteral(range)) {
      const unit = { path: "", text: this.text.slice(start, end) };
      const edits = this.changes.map((change) => ({
        unit,
        start: change.start - start,
        end: change.end - start,
        text: change.pieces.join(""),
      }));
      return applyToText(unit.text, edits);
    }
    const { segments } = sliceMapped(this.site.code, start, end);
    const [from, to] = [this.editFor({ start, end: start, pieces: [] }), this.editFor({ start: end, end, pieces: [] })];
    const literals = new Set(segments.flatMap(({ encode }) => encode ?? []));
    const inPlace = ({ source }: Segment): boolean =>
      source?.unit === from.unit && source.start >= from.start && source.end <= to.end;
    if (literals.size > 1 || !segments.every((segment) => inPlace(segment) && (segment.encode || isNamedHole(segment))))
      refuse(NOT_EDITABLE);
    const edits = this.changes
      .map((change) => this.editFor(change))
      .map((edit) => ({ ...edit, start: edit.start - from.start, end: edit.end - from.start }));
    return { source: applyToText(from.unit.text.slice(from.start, to.end), edits) };
  }
}

function draftAt({ syntax }: Pick<Site, "syntax">): Draft {
  if (syntax?.language !== "sql") refuse(phrase`Part of what this fix changes is written in Python, and part in SQL.`);
  return new Draft(syntax as SqlSite);
}

/** The place that a fix's comment speaks of. */
function commentPlace({ node, statement }: SqlSite): number {
  if (node?.kind === "join") return node.comma ? node.right.start : node.operator.start;
  if (node?.kind === "distribution") return node.query.body.start;
  return node && "start" in node ? node.start : statement.start;
}

/** The drafts of one fix, one for each piece of SQL that it changes. */
export class Drafts {
  /** The draft at the fix's own place, such as its join. */
  readonly main: Draft;
  private readonly others: Draft[] = [];

  constructor(
    site: Pick<Site, "syntax">,
    readonly context: FixContext,
    readonly comment: string | undefined,
  ) {
    this.main = draftAt(site);
  }

  at(origin: Origin): Draft {
    const draft = draftAt(this.context.sites.get(origin));
    this.others.push(draft);
    return draft;
  }

  /** Adds the fix's comment, and returns the edits of all the drafts. */
  finish(comment = this.comment): TextEdit[] {
    this.main.explain(commentPlace(this.main.site), comment);
    return [this.main, ...this.others].flatMap((draft) => draft.edits());
  }

  /** The comment with the date of the hot values, which have no definition of their own in SQL to bear it. */
  datedComment(hot: HotKeys | undefined): string | undefined {
    return hot?.lists.length ? `${this.comment} ${provenanceOf(hot)}` : this.comment;
  }
}
