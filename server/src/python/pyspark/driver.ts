import type { Session } from "@joinlens/engine/analyzer";
import type { FrontEndContext } from "../../sites/front-end";
import type { Evaluation } from "../values/evaluation";
import type { Invocation } from "../values/invocation";
import type { BranchState, Budget, Library, LoopBudget } from "../values/library";
import type { Place } from "../values/place";
import type { Family, Text, Value } from "../values/value";
import { MAX_JOINS, MAX_LOOP_CALLS, MAX_LOOP_JOINS } from "./limits";
import { branchOf } from "./writer";

/** A library that runs Spark, and the ways in which it changes what PySpark does. */
export interface Platform extends Library {
  /** Called before a table is read by name. It may define the table, and give it another name. */
  resolveTable?(parts: readonly string[], call: Invocation): readonly string[];
  /** The value of a variable that a cell of SQL names. */
  sqlVariable?(name: string, evaluation: Evaluation): string | undefined;
  /** Its own hints, which choose no strategy and are no mistake in a file that runs on it. */
  readonly hints?: { readonly names: RegExp; areKnownIn(place: Place): boolean };
}

/** The family of an unknown value that a method of Spark's gave. */
export const FROM_SPARK: Family = { library: "pyspark" };

const SHORTEST_QUERY = "select 1 from a join b".length;

type SessionState = Session["state"];

/** PySpark's state in one evaluation: what the driver program has built so far. */
export class Driver implements BranchState<SessionState>, Budget {
  readonly session: Session;
  /** The longer strings that were run as SQL, or passed to a call that was not followed. */
  readonly sentTexts: Text[] = [];
  /** The function of a `foreach` is being evaluated. */
  runsInAction = false;
  joins = 0;
  /** How many DataFrames from outside each variable has held, by its name within the job. */
  readonly unboundLocals = new Map<string, number>();

  constructor(
    readonly context: FrontEndContext,
    readonly platforms: readonly Platform[],
    private readonly evaluation: Evaluation,
  ) {
    this.session = context.session;
    this.session.branch = () => branchOf(evaluation);
  }

  noteSent(values: Iterable<Value>): void {
    for (const value of values) {
      if (value.kind === "text" && value.text.length >= SHORTEST_QUERY)
        this.sentTexts.push(value, ...(value.others ?? []));
    }
  }

  save(): SessionState {
    return this.session.state;
  }

  restore(state: SessionState): void {
    this.session.state = state;
  }

  /** The first branch's state is kept, and a setting on which the branches differ is in doubt. */
  merge(states: readonly SessionState[]): void {
    const [first, ...others] = states as [SessionState, ...SessionState[]];
    this.session.state = first;
    if (others.every(({ settings }) => settings === first.settings)) return;
    for (const setting of new Set(states.flatMap(({ settings }) => settings))) {
      const valueIn = ({ settings }: SessionState): string | undefined =>
        settings.findLast(({ key }) => key === setting.key)?.value;
      if (others.some((state) => valueIn(state) !== valueIn(first))) this.session.doubt(setting);
    }
  }

  get exhausted(): boolean {
    return this.joins > MAX_JOINS;
  }

  startLoop(): LoopBudget {
    const { joins, evaluation } = this;
    const { sites } = evaluation;
    return {
      limitReached: () => {
        if (this.joins - joins >= MAX_LOOP_JOINS) return `${MAX_LOOP_JOINS} joins`;
        return evaluation.sites - sites >= MAX_LOOP_CALLS ? `${MAX_LOOP_CALLS} Spark calls` : undefined;
      },
      isProductive: () => this.joins > joins,
    };
  }
}

export const driverOf = ({ at }: Place): Driver => at.evaluation.stateOf(Driver);
export const sessionOf = (place: Place): Session => driverOf(place).session;
