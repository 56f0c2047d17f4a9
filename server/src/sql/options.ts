import type { Frame, UnresolvedExpr } from "@joinlens/engine/analyzer";
import type { Origin, Phrase } from "@joinlens/engine/base";
import type { Span } from "../documents/mapped-text";

/** Where a piece of SQL comes from, and what its placeholders stand for. An unknown part of it is written `${label}`. */
export interface SqlOptions {
  /**
   * The call that holds the text, such as `spark.sql(…)`. It lends its calls and its statement to the sites within.
   * A query under a host is lazy. Without one the text is a cell or a file, whose queries run.
   */
  readonly host?: Origin;
  /** The text is a Python string that no known call runs. */
  readonly unsent?: boolean;
  /** The `%run`s that led to a cell. */
  readonly calls?: readonly Span[];
  /** The keywords of `spark.sql("… {orders}", orders=df)`. */
  readonly formatted?: ReadonlyMap<string, Frame | UnresolvedExpr>;
  /** The values of `:name`, or of each `?`. */
  readonly args?: ReadonlyMap<string, UnresolvedExpr> | readonly UnresolvedExpr[];
  /**
   * Asked before a variable's value or a default decides more than a table's name. It answers no where a fix is checked,
   * which must be right for any value.
   */
  readonly takesValues?: () => boolean;
  /** What the text rests on, such as a default that Python put into it. It is stated for each table that it reads. */
  readonly assumption?: Phrase;
  /** The default of a widget, for `${name}` and `:name`. */
  readonly widget?: (name: string) => string | undefined;
}
