import type { FixId, Refusal } from "@joinlens/engine/fixes";
import type { JoinPrediction } from "@joinlens/engine/runtime";
import { asSentence, diagnosticsAt, type FixView, fixView, plain, resolver, type Text } from "../present";
import type { FixWithEdits, JoinReport, Predicted } from "../service/report";
import type { Service } from "../service/service";
import { scenarioFixes } from "../service/what-if-fixes";
import type { FoundJoin } from "./find-join";
import type { Scenario } from "./protocol";
import type { Workspace } from "./workspace";

export interface Card {
  /** Names it among the join's cures. */
  readonly key: string;
  readonly fix: FixWithEdits;
  readonly view: FixView;
  readonly before: JoinPrediction;
  /** It is what the controls are set to. */
  readonly tried: boolean;
}

export interface Withheld {
  readonly id: FixId;
  readonly reason: Text;
  readonly tried: boolean;
}

interface Candidate {
  readonly fix: FixWithEdits | Refusal;
  readonly plan: Predicted;
}

/** A report lasts until its file changes, and a slider asks for the same cures many times a second. */
const candidatesByJoin = new WeakMap<JoinReport, readonly Candidate[]>();

function candidatesAt({ join, report }: FoundJoin, service: Service): Candidate[] {
  const [worst] = join.plans;
  const asked = diagnosticsAt(join, report).flatMap((diagnostic) => {
    const { offered, refused } = service.fixesFor(diagnostic);
    const plan = { prediction: diagnostic.finding.prediction ?? worst.prediction, analysis: diagnostic.analysis };
    return [...offered, ...refused].map((fix) => ({ fix, plan }));
  });
  if (asked.some(({ fix }) => "edits" in fix)) return asked;
  return [...service.helpfulFixes(join).map((fix) => ({ fix, plan: worst })), ...asked];
}

/** The cures that help, then those that the scenario stands for, and the reason for each that gets no card. */
export function cardsOf(found: FoundJoin, scenario: Scenario, workspace: Workspace) {
  const { join } = found;
  const cards = new Map<string, Card>();
  const withheld: Withheld[] = [];
  const add = ({ fix, plan: { prediction, analysis } }: Candidate, tried: boolean): void => {
    const resolve = resolver(analysis.sites, join.span.unit);
    const obstacle = "edits" in fix ? workspace.obstacleTo(fix.edits) : undefined;
    if ("edits" in fix && obstacle === undefined) {
      const view = fixView(fix, resolve);
      cards.set(plain(view.title), { key: plain(view.title), fix, view, before: prediction, tried });
    } else {
      const reason = "refused" in fix ? fix.refused : [obstacle as string];
      withheld.push({ id: fix.id, reason: asSentence(resolve(reason)), tried });
    }
  };
  const candidates = candidatesByJoin.get(join) ?? candidatesAt(found, workspace.service);
  candidatesByJoin.set(join, candidates);
  for (const candidate of candidates) add(candidate, false);
  for (const fix of scenarioFixes(workspace.service, join, scenario)) add({ fix, plan: join.plans[0] }, true);
  return { cards: [...cards.values()], withheld };
}

/** The same, worked out anew: a file that uses this one may have changed since the cards were drawn. */
export function freshCardsOf(found: FoundJoin, scenario: Scenario, workspace: Workspace) {
  candidatesByJoin.delete(found.join);
  return cardsOf(found, scenario, workspace);
}
