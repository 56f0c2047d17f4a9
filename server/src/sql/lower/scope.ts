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

/**
 * In one statement: its operands, and the columns of its tables and `SELECT`s. `BETWEEN`, `CASE x WHEN` and `*` can each
 * multiply them.
 */
const MAX_SQL_TERMS = 1_000_000;

/** What the unlisted columns of one table count for, going by the memory that they take. */
const OPEN_SCHEMA_TERMS = 10;

export interface Source {
  readonly code: MappedText;
  readonly script: Script;
  readonly statement: Statement;
  readonly context: FrontEndContext;
  readonly options: SqlOptions;
}

interface Shared extends Source {
  readonly place: Pick<Site, "statement" | "calls" | "host">;
  /** All sites of a statement share it, so an edit inside a statement builds the whole of it anew. */
  readonly key: SiteKey;
  terms: number;
}

const keyOf = ({ code, statement, options }: Source): SiteKey =>
  textKey(options.host ?? 0, code.text, statement.start, statement.end);

function placeOf({ code, statement, context, options: { host, calls = [] } }: Source): Shared["place"] {
  if (host === undefined) return { statement: spanOf(code, statement.start, statement.end) as Span, calls };
  const site = context.sites.get(host);
  const span = spanOf(code, statement.start, statement.end);
  const holdsText =
    span?.unit === site.statement.unit && span.start >= site.statement.start && span.start < site.statement.end;
  return { statement: holdsText || !span ? site.statement : span, calls: site.calls, host };
}

/** Where lowering stands within a statement: the CTEs in sight and the `SELECT` around. */
export class Scope {
  private constructor(
    readonly source: Shared,
    readonly block: Block | undefined,
    private readonly tables: readonly ReadonlyMap<string, Frame>[],
  ) {}

  static of(source: Source): Scope {
    return new Scope({ ...source, place: placeOf(source), key: keyOf(source), terms: 0 }, undefined, []);
  }

  get session(): Session {
    return this.source.context.session;
  }

  inBlock(block: Block): Scope {
    return new Scope(this.source, block, this.tables);
  }

  /** `ctes` is by lower-case name, and may still grow. */
  seeing(ctes: ReadonlyMap<string, Frame>): Scope {
    return new Scope(this.source, this.block, [ctes, ...this.tables]);
  }

  cte(name: string): Frame | undefined {
    const key = name.toLowerCase();
    return this.tables.find((ctes) => ctes.has(key))?.get(key);
  }

  textOf({ start, end }: Range): string {
    return this.source.code.text.slice(start, end);
  }

  origin({ start, end }: Range, node?: SqlSite["node"], sideNames?: Site["sideNames"]): Origin {
    const { code, script, statement, context, place, key, options } = this.source;
    const span =
      spanOf(code, start, end) ?? (place.host === undefined ? place.statement : context.sites.get(place.host).span);
    const inString = place.host !== undefined || options.unsent === true;
    const syntax: SqlSite = { language: "sql", code, inString, script, statement, block: this.block, node };
    const { calls, host } = place;
    return context.sites.add({ span, statement: place.statement, calls, host, syntax, sideNames }, key);
  }

  countColumns({ columns }: Frame): void {
    this.countTerms(columns.reduce((count, { open }) => count + (open ? OPEN_SCHEMA_TERMS : 1), 0));
  }

  countTerms(count: number): void {
    this.source.terms += count;
    if (this.source.terms <= MAX_SQL_TERMS) return;
    const message = `A SQL statement holds more than the limit of ${MAX_SQL_TERMS / 1e6} million terms and columns.`;
    throw new RefusedFile(message, this.source.place.statement);
  }
}
