import type { Frame } from "@joinlens/engine/analyzer";
import type { MappedText } from "../documents/mapped-text";
import type { SiteSyntax } from "../sites/sites";
import type {
  Call,
  Hint,
  HintComment,
  Join,
  KeyClause,
  LateralView,
  Merge,
  Name,
  Primary,
  Query,
  Script,
  Select,
  Setting,
  Statement,
  Subquery,
} from "./syntax/nodes";
import type { RenderedSql } from "./template";

/** Spark names a subquery that has no alias, so a hint cannot see into that either. */
export const UNNAMED_SUBQUERY = "(subquery)";

/** What the equalities of a `WHERE` say of the tables that commas join. */
export interface Equalities {
  /** Some equality reads a column that several tables of unknown schema could have. */
  readonly unplaced: boolean;
  /** The tables that another equality is seen to tie to an earlier one. */
  readonly tied: ReadonlySet<Frame | undefined>;
}

/** One `SELECT`, as it was lowered. */
export interface Block {
  readonly select: Select;
  /** The query of which it is the whole body, and whose `ORDER BY` can read its tables. */
  readonly query: Query | undefined;
  /** What its `FROM` gives. */
  from?: Frame;
  /** What its select list gives. */
  result?: Frame;
  /** What each table of its `FROM` gives. */
  readonly tables: Map<Primary, Frame>;
  equalities?: Equalities;
}

export interface PlacedHint {
  readonly kind: "hint";
  readonly comment: HintComment;
  readonly hint: Hint;
  readonly parameter?: Name;
}

/** A `DISTRIBUTE BY` or a `CLUSTER BY`. */
export interface Distribution {
  readonly kind: "distribution";
  readonly query: Query;
  readonly clause: KeyClause;
  /** What the query's body gives. */
  readonly input: Frame;
}

/** Kept for every origin that SQL makes. */
export interface SqlSite extends SiteSyntax {
  readonly language: "sql";
  readonly code: MappedText;
  /** It is a Python string, which holds one statement, and whose lines the code may join. */
  readonly inString: boolean;
  readonly script: Script;
  /** Set where the text is a Jinja template. */
  readonly rendered?: RenderedSql;
  readonly statement: Statement;
  /** The innermost `SELECT` around it. */
  readonly block: Block | undefined;
  /** Absent where no fix starts from the origin. */
  readonly node:
    | Join
    | Merge
    | Subquery
    | Select
    | Call
    | Distribution
    | LateralView
    | Setting
    | PlacedHint
    | undefined;
}
