import { lineOf, memoize, type Origin, type Phrase, phrase } from "@joinlens/engine/base";
import type { Span } from "../../documents/mapped-text";
import { spanOf } from "../../documents/mapping";
import { lineKey, mixKey, type SiteKey } from "../../sites/site-keys";
import type { Site, SiteSyntax } from "../../sites/sites";
import type { ParsedCell, Range, Statement, TopLevel } from "../syntax/nodes";
import type { SourceFile } from "../syntax/source-files";
import type { Evaluation } from "./evaluation";
import type { Scope } from "./scope";
import type { Closure, List, Value } from "./value";

/** One call of a function of the user's. */
export interface Activation {
  readonly closure: Closure;
  readonly returned: Value[];
  readonly yielded: List;
}

/** Where the evaluation stands. */
export interface Context {
  readonly evaluation: Evaluation;
  readonly scope: Scope;
  readonly file: SourceFile;
  readonly cell: ParsedCell;
  readonly top: TopLevel;
  readonly statement: Statement;
  readonly activation: Activation | undefined;
  readonly callers: Callers | undefined;
}

/** The calls and `%run`s that led somewhere, innermost first. */
export interface Callers {
  readonly span: () => Span;
  readonly outer: Callers | undefined;
}

export interface Place {
  readonly at: Context;
  readonly node: Range;
}

export const sourceOf = ({ cell, top }: Context, { start, end }: Range): string =>
  cell.code.text.slice(top.offset + start, top.offset + end);

export const spanAt = ({ cell, top }: Context, { start, end }: Range): Span =>
  spanOf(cell.code, top.offset + start, top.offset + end) as Span;

export function spansOf(callers: Callers | undefined): Span[] {
  const spans: Span[] = [];
  for (let caller = callers; caller; caller = caller.outer) spans.push(caller.span());
  return spans.reverse();
}

/** By offset in a top-level statement, whose tree outlives the edits of other statements. */
const lineKeysOf = memoize((_: Statement) => new Map<number, SiteKey>());

export const callersKey = memoize(({ span, outer }: Callers): SiteKey => {
  const { unit, start } = span();
  return lineKey(outer ? callersKey(outer) : 0, unit.text, start);
});

/** Mixes the calls, and the first lines of the enclosing definition, of the statement and of the site itself. */
function siteKey({ cell, top, statement, activation, callers }: Context, node: Range): SiteKey {
  const known = lineKeysOf(top.statement);
  let key = callers ? callersKey(callers) : 0;
  for (const { start } of [activation?.closure.node ?? statement, statement, node]) {
    const line = known.get(start) ?? lineKey(0, cell.code.text, top.offset + start);
    known.set(start, line);
    key = mixKey(key, line);
  }
  return key;
}

/** Few sites are ever shown, so each works out its positions only when asked. */
export class LazySite implements Site {
  sideNames: Site["sideNames"];
  private knownSpan: Span | undefined;

  constructor(
    protected readonly at: Context,
    private readonly node: Range,
  ) {}

  get key(): SiteKey {
    return siteKey(this.at, this.node);
  }

  get span(): Span {
    this.knownSpan ??= spanAt(this.at, this.node);
    return this.knownSpan;
  }

  get statement(): Span {
    const { statement } = this.at;
    const body = "body" in statement ? statement.body[0] : undefined;
    if (!body) return spanAt(this.at, statement);
    const header = sourceOf(this.at, { start: statement.start, end: body.start });
    const end = statement.start + header.replace(/(\n[ \t]*(#.*)?)+$/, "").trimEnd().length;
    return spanAt(this.at, { start: statement.start, end: Math.max(end, this.node.end) });
  }

  get calls(): Span[] {
    return spansOf(this.at.callers);
  }

  get syntax(): SiteSyntax | undefined {
    return undefined;
  }
}

export const originAt = ({ at, node }: Place): Origin => at.evaluation.addSite(new LazySite(at, node));

/** A label is the code that made the value, where that is short enough to show. */
export function labelAt({ at, node }: Place, otherwise: string): string {
  return node.end - node.start <= 60 ? sourceOf(at, node).replace(/\s+/g, "") : otherwise;
}

/** Where paths parted on something that cannot be told. */
export interface Fork extends Place {
  /** Set where no path is a fair guess, as after a loop of unknown length. It names the value that stands for them all. */
  readonly summary?: string;
}

export const guessAt = (fork: Fork): Phrase =>
  phrase`The first of the paths that part on ${lineOf(originAt(fork))} is taken`;
