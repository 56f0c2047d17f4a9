// What the open run says of each place in the code.
import { memoize } from "@joinlens/engine/base";
import type { Span } from "../../documents/mapped-text";
import { joined, placeName, type Text, words } from "../../present";
import { type MeasuredView, measuredAt } from "../../present/run";
import type { ReportedJoin, ReportedStage, RunReport } from "../../service/runs/run-report";
import { placeKey } from "../../sites/sites";

const MAX_NAMED_TIES = 3;

export interface RunPlace {
  readonly span: Span;
  readonly joins: ReportedJoin[];
  /** Those that start there, or that ran a step there. */
  readonly stages: Set<ReportedStage>;
}

/** What the run adds to a join or a step, in a file that it is placed in. */
export interface RunAt {
  readonly measured: MeasuredView | undefined;
  /** The run is only a plan, which may not have run yet. */
  readonly isPlan: boolean;
  /** Heads what is simulated, so that it is taken neither for a measurement nor for the config's prediction. */
  readonly basis: string;
  /** Why nothing is measured there. */
  readonly absence: Text | undefined;
}

export class RunPlaces {
  private readonly places = new Map<string, RunPlace>();
  private readonly ties = new Map<string, readonly Span[]>();
  private readonly paths = new Set<string>();
  private readonly viewOf = memoize(({ span, joins, stages }: RunPlace) =>
    measuredAt(span, { ...this.report, joins, stages: [...stages] }),
  );

  constructor(readonly report: RunReport) {
    for (const join of report.joins) {
      if (join.place) this.placeAt(join.place.span).joins.push(join);
      for (const tie of join.ties) {
        this.ties.set(placeKey(tie), join.ties);
        this.paths.add(tie.unit.path);
      }
    }
    for (const stage of report.stages)
      for (const span of stage.place ? [stage.place.span, ...stage.place.steps] : [])
        this.placeAt(span).stages.add(stage);
  }

  all(): RunPlace[] {
    return [...this.places.values()];
  }

  /** Whether a part of the run stands in this file, or fits it as well as another. */
  reaches(path: string): boolean {
    return this.paths.has(path);
  }

  measuredAt(span: Span): MeasuredView | undefined {
    const place = this.places.get(placeKey(span));
    return place && this.viewOf(place);
  }

  at(span: Span): RunAt | undefined {
    if (!this.reaches(span.unit.path)) return undefined;
    const measured = this.measuredAt(span);
    const isPlan = this.report.run.source === "plan";
    const basis =
      measured && !isPlan ? "Simulated on the run's figures" : "Simulated with what the run tells of its tables";
    return { measured, isPlan, basis, absence: measured ? undefined : this.absenceAt(span) };
  }

  private absenceAt(span: Span): Text {
    const others = this.ties.get(placeKey(span))?.filter((other) => placeKey(other) !== placeKey(span)) ?? [];
    if (others.length === 0) return words("The open run has no figures for this line.");
    const named = others
      .slice(0, MAX_NAMED_TIES)
      .map((other): Text => [{ kind: "place", text: placeName(other, span.unit), span: other }]);
    const more = others.length - named.length;
    return [
      ...words("A join of the open run fits this line, but fits "),
      ...joined([...named, ...(more > 0 ? [words(`${more} more`)] : [])], " and "),
      ...words(" as well. So its figures are shown at none."),
    ];
  }

  private placeAt(span: Span): RunPlace {
    const place = this.places.get(placeKey(span)) ?? { span, joins: [], stages: new Set() };
    this.places.set(placeKey(span), place);
    this.paths.add(span.unit.path);
    return place;
  }
}

export const placesOf = memoize((report: RunReport) => new RunPlaces(report));
