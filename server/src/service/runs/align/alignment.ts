// Aligns two shapes as trees, in the manner of a tree edit distance. The pass upward finds the best score of each pair of
// subtrees, and the pass downward the best score of all that lies around a pair. Their sum is the score of the best
// whole alignment that holds that pair, so two places that fit one join equally well show as two equal sums.

import { memoize } from "@joinlens/engine/base";
import type { CodeNode, CodeShape } from "./code-shape";
import { IMPOSSIBLE, scoreOf, weightOf } from "./evidence";
import type { RunNode, RunShape } from "./run-shape";
import { reachedIn, type Shape, type ShapeNode } from "./shape";

/** Past this many pairs of nodes, two plans are not aligned. That is some 400 joins in each. */
const MAX_PAIRS = 2_500_000;

/** What each operator of the run costs that code which is not followed has to account for. */
const UNSEEN = 0.01;

/** A node of the code that a node of the run may be. */
export interface Pairing {
  /** Its index in the code's shape. */
  readonly node: number;
  readonly swapped: boolean;
  /** That of the best alignment in which the two are one. */
  readonly score: number;
  /** The part of it that they and their inputs give. */
  readonly beneath: number;
  /** For a join, the part that it and its right side give. That stays with it wherever it is moved in a chain. */
  readonly ownSide?: number;
}

export interface Alignment {
  readonly score: number;
  /** The run's plan is only a part of the action, which fills a cache or a checkpoint. */
  readonly isFill: boolean;
  /** By the index of the run's node. */
  readonly pairings: readonly (readonly Pairing[])[];
}

/** What it costs that the other plan lacks each node and all beneath it. */
function subtreeWeights(nodes: readonly ShapeNode[]): number[] {
  const weights: number[] = [];
  for (const node of nodes) {
    const isHidden = node.kind === "opaque" || node.kind === "checkpoint";
    const inputs = isHidden ? 0 : node.inputs.reduce((sum, { index }) => sum + (weights[index] as number), 0);
    // Shared inputs can double a weight at each level.
    weights.push(Math.min(weightOf(node) + inputs, MAX_PAIRS));
  }
  return weights;
}

const siblingWeight = (node: ShapeNode, at: number, weights: readonly number[]): number =>
  node.inputs.length === 2 ? (weights[(node.inputs[1 - at] as ShapeNode).index] as number) : 0;

/** A plan shows a checkpoint as the scan of an RDD, and nothing of what filled it. */
const readsCheckpoint = (ran: RunNode, written: CodeNode): boolean =>
  written.kind === "checkpoint" && ran.kind === "local";
const CHECKPOINT = 1;

/** The cure for a window over a hot key: the totals of each group, joined back. */
function replacesWindow(ran: RunNode, { join, inputs }: CodeNode): boolean {
  if (ran.kind !== "window" || !join) return false;
  const totals = inputs[1]?.kind === "select" ? inputs[1].inputs[0] : inputs[1];
  return (
    totals?.kind === "aggregate" &&
    totals.marks.size === ran.marks.size &&
    [...ran.marks].every((key) => totals.marks.has(key) && join.keys.some(({ left }) => left.names.includes(key)))
  );
}
const REPLACED_WINDOW = 2.5;

class Aligner {
  private readonly width: number;
  private readonly beneath: Float32Array;
  private readonly around: Float32Array;
  private readonly runWeights: number[];
  private readonly codeWeights: number[];

  constructor(
    private readonly run: RunShape,
    private readonly code: CodeShape,
  ) {
    this.width = code.nodes.length;
    this.beneath = new Float32Array(run.nodes.length * this.width);
    this.around = new Float32Array(this.beneath.length).fill(IMPOSSIBLE);
    this.runWeights = subtreeWeights(run.nodes);
    this.codeWeights = subtreeWeights(code.nodes);
  }

  align(): Alignment {
    const { run, code, around } = this;
    for (const ran of run.nodes) for (const written of code.nodes) this.scoreBeneath(ran, written);
    let score = IMPOSSIBLE;
    const start = (ran: RunNode, written: CodeNode, cost: number): void => {
      around[this.cell(ran, written)] = -cost;
      score = Math.max(score, this.below(ran, written) - cost);
    };
    for (const top of run.target ? [] : code.stored) start(run.root, top, UNSEEN);
    if (code.isOpenEnded) for (const ran of run.readerOf.keys()) start(ran, code.root, UNSEEN);
    start(run.root, code.root, 0);
    const pairings = run.nodes.map((): Pairing[] => []);
    for (const ran of run.nodes.toReversed()) {
      const own = pairings[ran.index] as Pairing[];
      for (let at = code.nodes.length - 1; at >= 0; at--) this.scoreAround(ran, code.nodes[at] as CodeNode, own);
      if (ran === run.root || run.readerOf.has(ran)) continue;
      // A runtime filter's plan is a copy of a side, so only what lies beneath it tells which.
      const best = own.reduce((most, { beneath }) => Math.max(most, beneath), IMPOSSIBLE);
      pairings[ran.index] = own.map((pairing) => ({ ...pairing, score: score + pairing.beneath - best }));
    }
    const isFill = !code.isOpenEnded && score > this.below(run.root, code.root);
    return { score, isFill, pairings };
  }

  private cell(ran: RunNode, written: CodeNode): number {
    return ran.index * this.width + written.index;
  }

  private below(ran: RunNode, written: CodeNode): number {
    return this.beneath[this.cell(ran, written)] as number;
  }

  /** Each way to go on from a pair without making the two one: to a pair of smaller subtrees, at a cost. */
  private skips(ran: RunNode, written: CodeNode, visit: (ran: RunNode, written: CodeNode, cost: number) => void): void {
    const isOpaque = written.kind === "opaque";
    const isFree = isOpaque || written.kind === "checkpoint";
    // This runs for every pair of nodes, so it makes no iterators.
    for (let at = 0; at < ran.inputs.length; at++)
      visit(
        ran.inputs[at] as RunNode,
        written,
        isOpaque ? UNSEEN : weightOf(ran) + siblingWeight(ran, at, this.runWeights),
      );
    for (let at = 0; at < written.inputs.length; at++)
      visit(
        ran,
        written.inputs[at] as CodeNode,
        isFree ? 0 : weightOf(written) + siblingWeight(written, at, this.codeWeights),
      );
  }

  /** The score of two subtrees where none of their nodes are one. */
  private apart(ran: RunNode, written: CodeNode): number {
    const isUnread = ran.kind === "local" && ran.isOpen;
    if (written.kind === "opaque" || isUnread) return -UNSEEN;
    if (readsCheckpoint(ran, written)) return CHECKPOINT;
    return -((this.runWeights[ran.index] as number) + (this.codeWeights[written.index] as number));
  }

  private inputFor(written: CodeNode, at: number, swapped: boolean): CodeNode {
    return written.inputs[swapped ? 1 - at : at] as CodeNode;
  }

  private together(ran: RunNode, written: CodeNode, swapped: boolean): number {
    const own = scoreOf(ran, written, swapped);
    if (own === IMPOSSIBLE) return own;
    return ran.inputs.reduce((sum, input, at) => sum + this.below(input, this.inputFor(written, at, swapped)), own);
  }

  private overSameRows(window: RunNode, join: CodeNode): number {
    return REPLACED_WINDOW + this.below(window.inputs[0] as RunNode, join.inputs[0] as CodeNode);
  }

  private scoreBeneath(ran: RunNode, written: CodeNode): void {
    let best = this.apart(ran, written);
    if (ran.kind === written.kind)
      best = Math.max(best, this.together(ran, written, false), this.together(ran, written, true));
    if (replacesWindow(ran, written)) best = Math.max(best, this.overSameRows(ran, written));
    this.skips(ran, written, (a, b, cost) => {
      best = Math.max(best, this.below(a, b) - cost);
    });
    // Unknown code over two DataFrames may well have joined them.
    if (written.kind === "opaque") this.bothInputs(ran, written, (score) => (best = Math.max(best, score)));
    this.beneath[this.cell(ran, written)] = best;
  }

  private bothInputs(ran: RunNode, written: CodeNode, visit: (score: number, swapped: boolean) => unknown): void {
    if (ran.inputs.length < 2 || written.inputs.length < 2) return;
    for (const swapped of [false, true]) {
      const score = ran.inputs.reduce(
        (sum, input, at) => sum + this.below(input, this.inputFor(written, at, swapped)),
        0,
      );
      visit(score - UNSEEN, swapped);
    }
  }

  private scoreAround(ran: RunNode, written: CodeNode, pairings: Pairing[]): void {
    const { around, run } = this;
    const outside = around[this.cell(ran, written)] as number;
    const reach = (a: RunNode, b: CodeNode, score: number): void => {
      const cell = this.cell(a, b);
      if (a === ran || run.readerOf.get(a) === ran) around[cell] = Math.max(around[cell] as number, score);
    };
    const reachInputs = (beneath: number, swapped: boolean): void => {
      for (const [at, input] of ran.inputs.entries()) {
        const other = this.inputFor(written, at, swapped);
        reach(input, other, outside + beneath - this.below(input, other));
      }
    };
    if (outside !== IMPOSSIBLE) this.skips(ran, written, (a, b, cost) => reach(a, b, outside - cost));
    if (written.kind === "opaque") this.bothInputs(ran, written, reachInputs);
    if (readsCheckpoint(ran, written))
      pairings.push({ node: written.index, swapped: false, score: outside + CHECKPOINT, beneath: CHECKPOINT });
    if (replacesWindow(ran, written)) {
      const beneath = this.overSameRows(ran, written);
      reachInputs(beneath, false);
      pairings.push({ node: written.index, swapped: false, score: outside + beneath, beneath });
    }
    if (ran.kind !== written.kind) return;
    const [straight, crossed] = [this.together(ran, written, false), this.together(ran, written, true)];
    if (straight !== IMPOSSIBLE) reachInputs(straight, false);
    if (crossed !== IMPOSSIBLE) reachInputs(crossed, true);
    const beneath = Math.max(straight, crossed);
    if (beneath === IMPOSSIBLE || ran.kind === "select") return;
    const swapped = crossed > straight;
    const [left] = ran.inputs;
    const ownSide = ran.join && left ? beneath - this.below(left, this.inputFor(written, 0, swapped)) : undefined;
    pairings.push({ node: written.index, swapped, score: outside + beneath, beneath, ownSide });
  }
}

export const align = (run: RunShape, code: CodeShape): Alignment | undefined =>
  run.nodes.length * code.nodes.length > MAX_PAIRS ? undefined : new Aligner(run, code).align();

/** The score of a shape against its equal. */
export const fullScoreOf = memoize((shape: Shape): number =>
  reachedIn(shape).reduce((sum, node) => sum + scoreOf(node, node, false), 0),
);

/** The score of two shapes' nodes wherever they stand, which holds up where Spark has reordered the joins. */
export function unorderedScoreOf(run: RunShape, code: CodeShape): number {
  const free = new Set(reachedIn(code));
  let score = 0;
  for (const ran of reachedIn(run)) {
    let best: { node?: ShapeNode; score: number } = { score: -weightOf(ran) };
    for (const node of free) {
      const own = node.kind === ran.kind ? Math.max(scoreOf(ran, node, false), scoreOf(ran, node, true)) : IMPOSSIBLE;
      if (own > best.score) best = { node, score: own };
    }
    if (best.node) free.delete(best.node);
    score += best.score;
  }
  return [...free].reduce((sum, node) => sum - weightOf(node), score);
}
