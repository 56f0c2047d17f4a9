import { equalData, type Phrase } from "../base";
import type { Attribute, Plan, VisibleColumn } from "../logical";
import type { Analyzer } from "./analyzer";
import type { OpenColumns } from "./open-columns";
import type { Session } from "./session";

export interface FrameColumn extends VisibleColumn {
  /** The name in lower case. */
  readonly key: string;
  /** Set on the one column that stands for the rest of an open schema. */
  readonly open?: OpenColumns;
  /** The table whose listed columns all arrive here. A name that resolves to nothing shows that list to be partial. */
  readonly listedTable?: string;
}

export interface FrameInput {
  readonly frame: Frame;
  /** Brings one of the input's columns up through this step, where the step allows it. */
  readonly carry: (attribute: Attribute) => Attribute | undefined;
  /** Spark lets a name reach a column that a `select` dropped, but not through an alias or an aggregate. */
  readonly showsNames: boolean;
}

const NO_ASSUMPTIONS: readonly Phrase[] = [];
/** As many as one sentence can list. */
const MAX_ASSUMPTIONS = 6;

/**
 * A DataFrame or a SQL relation: a resolved plan, and the names that code can use for its columns. The plan lacks the
 * columns that later code demands of it, until the program is finished.
 */
export class Frame {
  /** What is assumed of the steps beneath it that cannot be read. */
  assumptions: readonly Phrase[] = NO_ASSUMPTIONS;

  constructor(
    readonly analyzer: Analyzer,
    readonly plan: Plan,
    readonly columns: readonly FrameColumn[],
    readonly inputs: readonly FrameInput[],
    /** A join or a hint lies somewhere beneath it. */
    readonly isWorthPlanning: boolean,
  ) {
    for (const { frame } of inputs) {
      if (this.assumptions.length === 0) this.assumptions = frame.assumptions;
      else for (const assumption of frame.assumptions) this.assuming(assumption);
    }
  }

  /** For a frame that is still being made. */
  assuming(assumption: Phrase): this {
    const isNew = !this.assumptions.some((known) => equalData(known, assumption));
    if (isNew && this.assumptions.length < MAX_ASSUMPTIONS) this.assumptions = [...this.assumptions, assumption];
    return this;
  }

  get session(): Session {
    return this.analyzer.session;
  }
}

export const frameColumn = (attribute: Attribute, name = attribute.name): FrameColumn => ({
  name,
  key: name.toLowerCase(),
  qualifier: [],
  attribute,
});

/** Spelt out, since a spread costs many times as much, and every read of a table copies all its columns. */
export const columnWith = (
  { name, key, attribute, open }: FrameColumn,
  qualifier: readonly string[],
  listedTable: string | undefined,
): FrameColumn => ({ name, key, qualifier, attribute, open, listedTable });

export const passingInput = (frame: Frame, showsNames = true): FrameInput => ({
  frame,
  carry: (attribute) => attribute,
  showsNames,
});

export const closedInput = (frame: Frame): FrameInput => ({ frame, carry: () => undefined, showsNames: false });

/** A step that keeps its input's columns, and may add some. */
export function frameOver(input: Frame, plan: Plan, added: readonly FrameColumn[] = []): Frame {
  const columns = added.length === 0 ? input.columns : [...input.columns, ...added];
  return input.analyzer.frame(plan, columns, [passingInput(input)]);
}

export const isOpen = (frame: Frame): boolean => frame.columns.some((column) => column.open);

/** What `df.columns` gives, or nothing where the schema is open. */
export const columnNames = (frame: Frame): string[] | undefined =>
  isOpen(frame) ? undefined : frame.columns.map((column) => column.name);
