import type { Frame, Session } from "@joinlens/engine/analyzer";
import type { Origin } from "@joinlens/engine/base";
import { RefusedFile } from "../../documents/document";
import type { MappedText, Span } from "../../documents/mapped-text";
import { spanOf } from "../../documents/mapping";
import type { FrontEndContext } from "../../sites/front-end";
import { type SiteKey, textKey } from "../../sites/site-keys";
import type { Site } from "../../sites/sites";
import type { SqlOptions } from "../options";
import type { Block, SqlSite } from "../site";
import type { Range, Script, Statement } from "../syntax/nodes";
import type { RenderedSql } from "../template";

/**
 * In one statement: its operands, and the columns of its tables and `SELECT`s. `BETWEEN`, `CASE x WHEN` and `*` can each
 * multiply them.
 */
const MAX_SQL_TERMS = 1_000_000;

/** What the unlisted columns of one table count for, going by the memory that they take. */
const OPEN_SCHEMA_TERMS = 10;

export interface StatementContext {
  readonly code: MappedText;
  readonly script: Script;
  readonly rendered?: RenderedSql;
  readonly statement: Statement;
  readonly context: FrontEndContext;
  readonly options: SqlOptions;
}

/** What all scopes of one statement share. */
interface Shared {
  /** The key of all its sites, so an edit inside a statement builds the whole of it anew. */
  key?: SiteKey;
  terms: number;
}

/** A query in a Python string belongs to the statement that runs it, unless its text is written elsewhere. */
function statementSpan({ code, statement, context, options: { host } }: StatementContext): Span {
  const span = spanOf(code, statement.start, statement.end);
  if (host === undefined) return span as Span;
  const outer = context.sites.get(host).statement;
  const holdsText = span?.unit === outer.unit && span.start >= outer.start && span.start < outer.end;
  return holdsText || !span ? outer : span;
}

/** Few sites are ever shown, so each works out its positions only when asked. */
class LazySqlSite implements Site {
  private knownSpan: Span | undefined;

  constructor(
    private readonly scope: Scope,
    private readonly range: Range,
    private readonly node: SqlSite["node"],
    readonly sideNames: Site["sideNames"],
  ) {}

  get key(): SiteKey {
    return this.scope.key;
  }

  get host(): Origin | undefined {
    return this.scope.source.options.host;
  }

  get span(): Span {
    const { start, end } = this.range;
    this.knownSpan ??= spanOf(this.scope.source.code, start, end) ?? this.hostSite?.span ?? this.statement;
    return this.knownSpan;
  }

  get statement(): Span {
    return statementSpan(this.scope.source);
  }

  get calls(): readonly Span[] {
    return this.hostSite?.calls ?? this.scope.source.options.calls ?? [];
  }

  get syntax(): SqlSite {
    const { code, script, rendered, statement, options } = this.scope.source;
    const inString = options.host !== undefined || options.unsent === true;
    return { language: "sql", code, inString, script, rendered, statement, block: this.scope.block, node: this.node };
  }

  private get hostSite(): Site | undefined {
    return this.host === undefined ? undefined : this.scope.source.context.sites.get(this.host);
  }
}

/** Where lowering stands within a statement: the CTEs in sight and the `SELECT` around. */
export class Scope {
  private constructor(
    readonly source: StatementContext,
    private readonly shared: Shared,
    readonly block: Block | undefined,
    private readonly tables: readonly ReadonlyMap<string, Frame>[],
  ) {}

  static of(source: StatementContext): Scope {
    return new Scope(source, { terms: 0 }, undefined, []);
  }

  get session(): Session {
    return this.source.context.session;
  }

  inBlock(block: Block): Scope {
    return new Scope(this.source, this.shared, block, this.tables);
  }

  /** `ctes` is by lower-case name, and may still grow. */
  seeing(ctes: ReadonlyMap<string, Frame>): Scope {
    return new Scope(this.source, this.shared, this.block, [ctes, ...this.tables]);
  }

  cte(name: string): Frame | undefined {
    const key = name.toLowerCase();
    return this.tables.find((ctes) => ctes.has(key))?.get(key);
  }

  textOf({ start, end }: Range): string {
    return this.source.code.text.slice(start, end);
  }

  origin(range: Range, node?: SqlSite["node"], sideNames?: Site["sideNames"]): Origin {
    return this.source.context.sites.add(new LazySqlSite(this, range, node, sideNames));
  }

  get key(): SiteKey {
    const { code, statement, options } = this.source;
    this.shared.key ??= textKey(options.host ?? 0, code.text, statement.start, statement.end);
    return this.shared.key;
  }

  countColumns({ columns }: Frame): void {
    this.countTerms(columns.reduce((count, { open }) => count + (open ? OPEN_SCHEMA_TERMS : 1), 0));
  }

  countTerms(count: number): void {
    this.shared.terms += count;
    if (this.shared.terms <= MAX_SQL_TERMS) return;
    const message = `A SQL statement holds more than the limit of ${MAX_SQL_TERMS / 1e6} million terms and columns.`;
    throw new RefusedFile(message, statementSpan(this.source));
  }
}
