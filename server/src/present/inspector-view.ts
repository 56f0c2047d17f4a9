/** What the inspector draws. It is plain data, and every string in it is to be shown as text. */

export interface ChartBar {
  /** How many tasks it stands for. */
  readonly count: number;
  /** The rows of the largest of those tasks. */
  readonly rows: number;
  readonly key: string | undefined;
  readonly standsOut: boolean;
  readonly text: string;
}

/** What is said of one hot key, over all the tasks that hold it. */
export interface ChartLabel {
  /** The index of the first bar with that key. */
  readonly bar: number;
  readonly key: string;
  /** "242M", or "14 of up to 32M". */
  readonly size: string;
}

export interface Chart {
  readonly title: string;
  readonly subtitle: string;
  /** Largest first. */
  readonly bars: readonly ChartBar[];
  /** In the order of their bars. */
  readonly labels: readonly ChartLabel[];
  readonly median: number;
  /** The rows from which AQE calls a partition skewed. */
  readonly limit: number | undefined;
}

/** What a run measured, beside what was predicted. The first two are the headings. */
export interface FigureTable {
  readonly measured: string;
  readonly predicted: string | undefined;
  readonly figures: readonly {
    readonly label: string;
    readonly measured: string;
    readonly predicted: string | undefined;
    readonly differs: boolean;
  }[];
}

export interface PlanStep<Place> {
  readonly kind: "source" | "step" | "shuffle" | "broadcast" | "join" | "action";
  readonly name: string;
  readonly details: readonly string[];
  readonly place: Place | undefined;
}

/** Each list is in the order in which the rows flow. */
export interface PlanOutline<Place> {
  readonly left: readonly PlanStep<Place>[];
  readonly right: readonly PlanStep<Place>[];
  readonly join: PlanStep<Place>;
  readonly after: readonly PlanStep<Place>[];
}
