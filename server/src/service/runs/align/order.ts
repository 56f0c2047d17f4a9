// Tells twin actions apart by their order. A plan holds no literal, so two queries that differ only in one fit the same
// actions. But a script runs each of its actions once, and in turn.
import { append, groupBy, memoize } from "@joinlens/engine/base";
import type { Execution } from "../../../runs";
import type { CodeAction } from "./code-actions";
import { MARGIN } from "./evidence";
import { type Fit, leading, type Query } from "./fits";

/** The actions that are left for one execution. */
export interface Choice {
  readonly execution: Execution;
  readonly query: Query;
  /** Those that it may be, in their turns. */
  fits: readonly Fit[];
}

const byTurn = (a: Fit, b: Fit): number => a.action.turn - b.action.turn;

/** Whether the actions run once each and in their turns, whenever one of them runs. */
const runTogether = ([first, ...others]: readonly Fit[]): boolean =>
  others.every(({ action }) => action.analysis === first?.action.analysis && action.branch === first.action.branch);

/**
 * Keeps of each choice the actions that leave an earlier one for the execution before, and a later one for the next.
 * Where no such order exists, as when a notebook's cells were run again, it changes nothing.
 */
function narrowInTurn(choices: readonly Choice[]): void {
  const earliest: number[] = [];
  for (const { fits } of choices) {
    const next = fits.find(({ action }) => action.turn > (earliest.at(-1) ?? -1));
    if (!next) return;
    earliest.push(next.action.turn);
  }
  let before = Number.POSITIVE_INFINITY;
  for (const [at, choice] of [...choices.entries()].reverse()) {
    choice.fits = choice.fits.filter(({ action: { turn } }) => turn >= (earliest[at] as number) && turn < before);
    before = (choice.fits.at(-1) as Fit).action.turn;
  }
}

/** The executions for which each action is the only choice, where it runs only once. */
function claimsOf(choices: readonly Choice[]): Map<CodeAction, Choice[]> {
  const claims = new Map<CodeAction, Choice[]>();
  for (const choice of choices) {
    const [only, another] = choice.fits;
    if (!only || another || only.action.branch !== undefined || only.alignment.isFill) continue;
    append(claims, only.action, choice);
  }
  return claims;
}

const fitScore = ({ fits }: Choice): number => fits[0]?.score ?? 0;
const rootOf = ({ execution }: Choice): unknown => execution.parent ?? execution.id;

/** Of several executions that claim one action, all but one are of code that has been edited or removed, or is not here. */
function settleClaims(choices: readonly Choice[]): void {
  const chosen = new Set([...new Set(choices.map(({ fits }) => fits))].flat().map(({ action }) => action));
  const spareOf = memoize(({ fits }: Query) =>
    leading(fits.filter(({ action }) => !chosen.has(action) && action.root.action !== "none")),
  );
  for (const rivals of claimsOf(choices).values()) {
    if (new Set(rivals.map(rootOf)).size < 2) continue;
    const owner = rivals.find(({ fits }) => !fits[0]?.differs);
    const [first, second] = rivals.toSorted((a, b) => fitScore(b) - fitScore(a)) as [Choice, Choice];
    const leader = fitScore(first) - fitScore(second) >= MARGIN ? first : undefined;
    for (const choice of rivals) {
      const spare = spareOf(choice.query);
      const isOutclaimed = owner && rootOf(owner) !== rootOf(choice) && choice.fits[0]?.differs;
      if (isOutclaimed) choice.fits = spare;
      else if (choice !== leader && spare.length > 0) choice.fits = [...choice.fits, ...spare].sort(byTurn);
    }
  }
}

/** The choices of the executions that have a query, in the order of the run. */
export function chooseActions(executions: readonly Execution[], queries: readonly Query[]): Choice[] {
  const byExecution = new Map<Execution, Choice>();
  const twins = new Map<Query, string>();
  for (const query of queries) {
    const fits = leading(query.fits).sort(byTurn);
    twins.set(query, `${fits[0]?.action.analysis.entry} ${fits.map(({ action }) => action.turn)}`);
    for (const execution of query.executions) byExecution.set(execution, { execution, query, fits });
  }
  const choices = executions.flatMap((execution) => byExecution.get(execution) ?? []);
  const ordered = choices.filter(
    ({ fits }) => fits.length > 0 && runTogether(fits) && !fits.some(({ alignment }) => alignment.isFill),
  );
  // In a loop of unknown length, the twins are in turn only where it ran once, and so has as many executions as actions.
  for (const group of groupBy(ordered, ({ query }) => twins.get(query) as string))
    if (group.length === group[0].fits.length) narrowInTurn(group);
  const certain = ordered.filter(({ fits }) => fits[0]?.action.branch === undefined);
  for (const group of groupBy(certain, ({ fits }) => (fits[0] as Fit).action.analysis.entry)) narrowInTurn(group);
  settleClaims(choices);
  return choices;
}
