// The stages of the inspected action. In a what-if each is matched with the one that the code as written has.
import { formatBytes, formatCount, groupBy } from "@joinlens/engine/base";
import { stepStragglerIn } from "@joinlens/engine/detectors";
import type { Simulation, StagePrediction } from "@joinlens/engine/runtime";
import type { Span, TextUnit } from "../documents/mapped-text";
import { type ActionView, actionView, type StageView, stageStart, type Text } from "../present";
import { counted } from "../present/histogram";
import { heavyPairs } from "../present/join-tasks";
import { isStep, type Subject } from "../service/subject";
import type { Sites } from "../sites/sites";
import type { InspectedAction, InspectedStage, Link, Sentence, StageFigures } from "./protocol";

/** Names places, and turns text into what the page shows, for the reader of one file or cell. */
export interface Reader {
  readonly unit: TextUnit;
  link(place: Span): Link;
  sentence(text: Text): Sentence;
}

interface Viewed {
  readonly stage: StagePrediction;
  readonly view: StageView;
  readonly figures: StageFigures | undefined;
}

/** One stage in two runs of an action. It lacks one of them where the what-if adds or removes it. */
interface Match {
  readonly before: Viewed | undefined;
  readonly after: Viewed | undefined;
}

/** A straggler that keeps this share of its rows in another stage has moved, and is not cured. */
const MOVED_SHARE = 0.5;

function figuresOf(view: StageView, pairs: number | undefined): StageFigures | undefined {
  const { tasks, largest, median, straggles, verdict } = view;
  if (tasks === undefined || !largest || !median) return undefined;
  const details = [
    counted(tasks, "task"),
    tasks > 1 && `median ${formatCount(median.rows)}`,
    straggles && tasks > 1 && largest.hotKeys,
    largest.isUpperBound && "an upper bound",
    largest.spill && `spills ${formatBytes(largest.spill)}`,
    pairs && `compares up to ${formatCount(pairs)} pairs`,
  ];
  return {
    largest: largest.rows,
    median: median.rows,
    straggles,
    details: details.filter((detail) => typeof detail === "string"),
    verdict,
  };
}

function viewed(action: Simulation, { stages }: ActionView): Viewed[] {
  const pairs = new Map<StagePrediction | undefined, number>();
  for (const join of action.joins) {
    const stage = action.stageOf(join);
    pairs.set(stage, Math.max(pairs.get(stage) ?? 0, heavyPairs(join)?.most ?? 0));
  }
  return action.stages.map((stage, at) => {
    const view = stages[at] as StageView;
    return { stage, view, figures: figuresOf(view, pairs.get(stage)) };
  });
}

const startKey = ({ stage: { start } }: Viewed): string => `${start.kind} ${start.origin}`;

/** Stages with the same start are matched in their order. A removed one stays behind the stage that it followed. */
function matched(before: readonly Viewed[], after: readonly Viewed[]): Match[] {
  const unmatched = new Map(groupBy(before, startKey).map((group) => [startKey(group[0]), group]));
  const matches = after.map((each): Match => ({ before: unmatched.get(startKey(each))?.shift(), after: each }));
  const kept = new Set(matches.map((match) => match.before));
  const removedAfter = new Map<Viewed | undefined, Match[]>();
  let removed: Match[] = [];
  for (const each of before.toReversed()) {
    if (kept.has(each)) {
      removedAfter.set(each, removed);
      removed = [];
    } else removed.unshift({ before: each, after: undefined });
  }
  return [...removed, ...matches.flatMap((match) => [match, ...(removedAfter.get(match.before) ?? [])])];
}

function changeOf({ before, after }: Match): InspectedStage["change"] {
  if (!before || !after) return before ? "removed" : "added";
  const shown = ({ figures }: Viewed): string => `${figures?.verdict} ${figures?.details}`;
  return shown(before) === shown(after) ? undefined : "changed";
}

const rowsOf = (stage: Viewed | undefined): number => stage?.figures?.largest ?? 0;

/** Says so where the what-if takes the straggler out of one stage and puts it into another. */
function moveOf(matches: readonly Match[]): string | undefined {
  const from = matches.find(({ before }) => before?.view.isWorst);
  const to = matches.find(({ after }) => after?.view.isWorst);
  const [was, is] = [from?.before?.view, to?.after?.view];
  if (!was?.straggles || !is?.straggles) return undefined;
  const holdsIt = (stage: Viewed | undefined): boolean => rowsOf(stage) >= MOVED_SHARE * rowsOf(from?.before);
  if (holdsIt(from?.after) || holdsIt(to?.before) || !holdsIt(to?.after)) return undefined;
  const where = was.place === is.place ? " to another stage" : `, from ${was.place} to ${is.place}`;
  return `The straggler only moves${where}.`;
}

/** `action` is `written` itself where there is no scenario. */
export function inspectedAction(
  written: Simulation,
  action: Simulation,
  subject: Subject | undefined,
  sites: Sites,
  reader: Reader,
): InspectedAction {
  const view = actionView(action, sites, reader.unit);
  const writtenView = action === written ? view : actionView(written, sites, reader.unit);
  const matches = matched(viewed(written, writtenView), viewed(action, view));
  const current = subject && (isStep(subject) ? subject.stage : action.stageOf(subject));
  const inspectable = new Set([...written.joins, ...written.steps].map(({ origin }) => origin));
  const stages = matches.map((match): InspectedStage => {
    const { before, after } = match;
    const { stage, view: shown } = (after ?? before) as Viewed;
    const { origin } = stepStragglerIn(stage, after ? action : written)?.step ?? stageStart(stage);
    const change = changeOf(match);
    return {
      name: [shown.name, ...shown.followedBy].join(", then "),
      operators: shown.operators,
      place: reader.link(shown.span),
      inspect:
        inspectable.has(origin) && origin !== subject?.origin
          ? reader.link(sites.get(origin).span).location
          : undefined,
      isCurrent: after !== undefined && stage === current,
      isWorst: after?.view.isWorst ?? false,
      change,
      figures: after?.figures,
      before: change && before?.figures,
      waitsOn: (after?.view.waitsOn ?? []).map(reader.sentence),
      reasons: shown.largest ? [] : shown.reasons.map(reader.sentence),
    };
  });
  return {
    name: view.name,
    place: reader.link(view.span),
    verdict: view.verdict,
    writtenVerdict: writtenView.verdict === view.verdict ? undefined : writtenView.verdict,
    move: moveOf(matches),
    stages,
  };
}
