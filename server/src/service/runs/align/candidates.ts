// Picks the node of the code that a node of the run is, among the actions that its execution may be.
import { append, groupBy, memoize, type Origin, postOrder } from "@joinlens/engine/base";
import { placeKey } from "../../../sites/sites";
import type { Analysis } from "../../report";
import type { Alignment, Pairing } from "./alignment";
import { originsIn } from "./code-actions";
import type { CodeNode, CodeShape } from "./code-shape";
import { MARGIN, scoreOf } from "./evidence";
import type { Fit, Query } from "./fits";
import type { Choice } from "./order";
import type { RunNode, RunShape } from "./run-shape";

export interface Candidate {
  readonly fit: Fit;
  readonly node: CodeNode;
  readonly pairing: Pairing;
  /** The best alignment of its action does not hold it, as where Spark has reordered the joins. */
  readonly isDisplaced: boolean;
  /** It is an outer join that stands elsewhere in its chain now. Spark moves none. */
  readonly isMoved?: boolean;
}

/** A displaced node needs this much for it in itself, and must lead its rivals by this much. */
const DISPLACED_SCORE = 1;
const DISPLACED_MARGIN = 4;

export const originOf = ({ operator }: CodeNode): Origin => operator.logical.origin;

const placeOf = ({ fit, node }: Candidate): string => placeKey(fit.action.analysis.sites.get(originOf(node)).span);

/** How many times a plan reads each node. */
const readsOf = memoize(({ nodes, root }: CodeShape): number[] => {
  const reads = nodes.map((node): number => (node === root ? 1 : 0));
  for (const { index, inputs } of nodes.toReversed())
    for (const input of inputs) reads[input.index] = (reads[input.index] as number) + (reads[index] as number);
  return reads;
});

/** The scores of the run's nodes that may be each node of the code, best first. */
const suitorsOf = memoize((run: RunShape) =>
  memoize(({ pairings }: Alignment): Map<number, number[]> => {
    const suitors = new Map<number, number[]>();
    for (const ran of [run.root, ...run.readerOf.keys()])
      for (const { node, score } of pairings[ran.index] ?? []) append(suitors, node, score);
    for (const scores of suitors.values()) scores.sort((a, b) => b - a);
    return suitors;
  }),
);

/** A loop of unknown length is evaluated once, under a step that is not followed. */
const loopedIn = memoize(({ nodes }: CodeShape): Set<Origin> => {
  const looped = new Set<Origin>();
  for (const { logical } of nodes.map(({ operator }) => operator)) {
    const [after, before] = logical.kind === "opaque" && logical.label.startsWith("loop") ? logical.children : [];
    for (const origin of after ? originsIn(after) : [])
      if (!before || !originsIn(before).has(origin)) looped.add(origin);
  }
  return looped;
});

/** One node of the code is as many of the run's as the plan reads it. Where more fit it equally, none is sure. */
function isFreeFor(run: RunShape, { shape, alignment }: Fit, { node, score }: Pairing): boolean {
  const outdone = suitorsOf(run)(alignment).get(node)?.[readsOf(shape)[node] as number];
  return outdone === undefined || score >= outdone + MARGIN;
}

/** For each inner join, the topmost of the unbroken run of them in which it stands. Spark may reorder those freely. */
const clustersOf = memoize(({ nodes }: CodeShape): Map<CodeNode, CodeNode> => {
  const tops = new Map<CodeNode, CodeNode>();
  for (const node of nodes.toReversed()) {
    const isInner = node.join?.type === "inner" && node.join.keys.length > 0;
    const top = tops.get(node) ?? (isInner ? node : undefined);
    if (!top || !(isInner || node.kind === "select")) {
      tops.delete(node);
      continue;
    }
    for (const member of [node, ...node.inputs]) tops.set(member, top);
  }
  return tops;
});

/** Each part has its counterpart, but among reordered joins with the same keys its position does not tell which. */
function reorderedIn(fit: Fit, pairings: readonly Pairing[], best: number): Candidate[] {
  const { shape, alignment } = fit;
  const isDisplaced = best <= alignment.score - MARGIN;
  const all = pairings.map((pairing) => ({ fit, node: shape.nodes[pairing.node] as CodeNode, pairing, isDisplaced }));
  const isNear = ({ pairing }: Candidate): boolean => pairing.score > best - (isDisplaced ? DISPLACED_MARGIN : MARGIN);
  const clusters = new Set(all.filter(isNear).flatMap(({ node }) => clustersOf(shape).get(node) ?? []));
  return all.filter(
    (candidate) => isNear(candidate) || clusters.has(clustersOf(shape).get(candidate.node) as CodeNode),
  );
}

/** The pairing whose side fits better than all the others'. */
function bestSide<Each extends Pick<Pairing, "ownSide">>(pairings: readonly Each[]): Each | undefined {
  const sideOf = (pairing?: Each): number => pairing?.ownSide ?? Number.NEGATIVE_INFINITY;
  const [first, second] = pairings.toSorted((a, b) => sideOf(b) - sideOf(a));
  return sideOf(first) > 0 && sideOf(first) - sideOf(second) >= MARGIN ? first : undefined;
}

/** For each join of the code, the pairing of the run's join that brings in the same side, if only one does. */
const sideOwnersOf = memoize((run: RunShape) =>
  memoize(({ pairings }: Alignment): Set<Pairing> => {
    const all = [run.root, ...run.readerOf.keys()].flatMap(({ index, join }) => (join && pairings[index]) || []);
    return new Set(groupBy(all, ({ node }) => node).flatMap((rivals) => bestSide(rivals) ?? []));
  }),
);

/** Joins on one key that have changed places still align by position, so each is followed by the side that it brings in. */
function candidatesIn(fit: Fit, ran: RunNode, run: RunShape): Candidate[] {
  const found = alignedIn(fit, ran, run);
  const pairing = ran.join && found.length > 0 && bestSide(fit.alignment.pairings[ran.index] ?? []);
  if (!pairing || fit.shape.isPartial || found.some((each) => each.pairing === pairing)) return found;
  if (!sideOwnersOf(run)(fit.alignment).has(pairing)) return found;
  return [
    {
      fit,
      node: fit.shape.nodes[pairing.node] as CodeNode,
      pairing,
      isDisplaced: false,
      isMoved: ran.join?.type !== "inner",
    },
  ];
}

function alignedIn(fit: Fit, ran: RunNode, run: RunShape): Candidate[] {
  const { shape, alignment } = fit;
  const isCopy = ran !== run.root && !run.readerOf.has(ran);
  const pairings = alignment.pairings[ran.index] ?? [];
  const best = pairings.reduce((most, { score }) => Math.max(most, score), Number.NEGATIVE_INFINITY);
  if (fit.isReordered) return reorderedIn(fit, pairings, best);
  const isAligned = best > alignment.score - MARGIN;
  return pairings.flatMap((pairing) => {
    const node = shape.nodes[pairing.node] as CodeNode;
    // Spark runs a pivot as two aggregates.
    const standsForMany = loopedIn(shape).has(originOf(node)) || (node.kind === "aggregate" && node.isOpen);
    if (isAligned && pairing.score <= best - MARGIN) return [];
    if (!isCopy && !standsForMany && !isFreeFor(run, fit, pairing)) return [];
    if (isAligned) return { fit, node, pairing, isDisplaced: false };
    // A loop's join whose keys are unknown has only its type to go by.
    const least =
      standsForMany && node.join && node.isOpen ? DISPLACED_SCORE / 2 : DISPLACED_SCORE - (pairing.swapped ? 1 : 0);
    const isLikely = scoreOf(ran, node, pairing.swapped) >= least;
    return isLikely && (standsForMany || pairing.score > best - DISPLACED_MARGIN)
      ? { fit, node, pairing, isDisplaced: true }
      : [];
  });
}

/** For the origins on one path of an `if` only, those on its other paths. */
const alternativesIn = memoize(({ program }: Analysis): Map<Origin, Set<Origin>> => {
  const alternatives = new Map<Origin, Set<Origin>>();
  for (const { taken, others } of program.branchings) {
    const [own, left] = [originsIn(taken), new Set(others.flatMap((plan) => [...originsIn(plan)]))];
    const rivals = [...left].filter((origin) => !own.has(origin));
    for (const origin of rivals.length > 0 ? own : [])
      if (!left.has(origin)) alternatives.set(origin, new Set([...(alternatives.get(origin) ?? []), ...rivals]));
  }
  return alternatives;
});

const joinsBeneath = memoize(
  (top: CodeNode): number => postOrder(top, ({ inputs }) => inputs).filter(({ join }) => join).length,
);

const bestBeneath = (candidates: readonly Candidate[]): Candidate[] => {
  const best = candidates.reduce((most, { pairing }) => Math.max(most, pairing.beneath), Number.NEGATIVE_INFINITY);
  return candidates.filter(({ pairing }) => pairing.beneath > best - MARGIN);
};

/**
 * An action's plan follows one path of an `if`, and the run may have taken another. What comes after the `if` speaks
 * for the path that is followed, so another is ruled out only by what it has itself.
 */
function withOtherPaths(chosen: readonly Candidate[], ran: RunNode, { nearest, shape }: Query): Candidate[] {
  return chosen.flatMap((candidate) => {
    const { analysis } = candidate.fit.action;
    const origins = alternativesIn(analysis).get(originOf(candidate.node));
    // Nothing records which code a skipped path stands in for, so it is a rival wherever it does the same.
    const doesTheSame = ({ node }: Candidate): boolean =>
      node.join?.writtenType === candidate.node.join?.writtenType &&
      joinsBeneath(node) === joinsBeneath(candidate.node) &&
      !originsIn(candidate.fit.action.root.plan).has(originOf(node));
    const rivals = nearest
      .filter(({ action }) => action.analysis === analysis && (origins || action.isLeftPath))
      .flatMap((fit) => candidatesIn(fit, ran, shape))
      .filter((rival) => origins?.has(originOf(rival.node)) || (rival.fit.action.isLeftPath && doesTheSame(rival)));
    const best = bestBeneath([candidate, ...rivals]);
    const isRefuted = !best.includes(candidate) && !candidate.fit.isExact && !candidate.fit.shape.isPartial;
    return isRefuted ? best : [candidate, ...best, ...rivals.filter(({ fit }) => !fit.differs)];
  });
}

/** These run a query of Spark's own making over a DataFrame, which is no action of the code. */
const SIDE_QUERIES = new Set("pivot describe summary crosstab freqItems rdd javaToPython".split(" "));

/** Two tables and a key. */
const SIDE_QUERY_SCORE = 5;

/** Only what lies beneath a node is the code's, so nothing else counts, and what differs above it is no edit. */
function inSideQuery(ran: RunNode, { nearest }: Query): Candidate[] {
  const all = nearest.flatMap((fit) =>
    (fit.alignment.pairings[ran.index] ?? []).map((pairing) => ({
      fit: { ...fit, differs: false },
      node: fit.shape.nodes[pairing.node] as CodeNode,
      pairing,
      isDisplaced: true,
    })),
  );
  return bestBeneath(
    all.filter(({ node, pairing }) => pairing.beneath >= (node.kind === "join" ? SIDE_QUERY_SCORE : 0)),
  );
}

function bestFor(ran: RunNode, { query, fits }: Choice): Candidate[] {
  if (SIDE_QUERIES.has(query.call?.method ?? "")) return inSideQuery(ran, query);
  const within = (among: readonly Fit[]): Candidate[] => among.flatMap((fit) => candidatesIn(fit, ran, query.shape));
  const chosen = within(fits);
  if (chosen.some(({ isDisplaced, fit }) => !isDisplaced || fit.isReordered)) return withOtherPaths(chosen, ran, query);
  // A DataFrame that nothing is seen to consume may be a part of the execution that its action does not show.
  const loose = within(query.fits.filter((fit) => fit.shape.isOpenEnded && !fits.includes(fit)));
  return withOtherPaths(bestBeneath([...chosen, ...loose]), ran, query);
}

function onePerPlace(candidates: readonly Candidate[]): Candidate[] {
  const ranked = candidates.toSorted((a, b) => b.fit.score - a.fit.score || b.pairing.score - a.pairing.score);
  return groupBy(ranked, placeOf).map(([best]) => best);
}

/** The executions of one query share their list of fits, unless their order has narrowed it. */
const knownUnder = memoize((_: readonly Fit[]) => new Map<number, Candidate[]>());

/** The nodes that fit an operator best, one for each place in the code. More than one is a tie. */
export function candidatesFor(nodes: readonly RunNode[], choice: Choice): Candidate[] {
  const known = knownUnder(choice.fits);
  // Equal plans are aligned once, so the query's shape may be that of another execution.
  const each = nodes.map(({ index }) => {
    const found = known.get(index) ?? onePerPlace(bestFor(choice.query.shape.nodes[index] as RunNode, choice));
    known.set(index, found);
    return found;
  });
  if (each.length === 1) return each[0] as Candidate[];
  return each.some(({ length }) => length === 0) ? [] : onePerPlace(each.flat());
}
