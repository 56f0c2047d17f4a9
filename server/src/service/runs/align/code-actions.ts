// The actions of the code, and an index that finds those worth aligning with an execution.
import { append, lazy, memoize, type Origin, withVariables } from "@joinlens/engine/base";
import {
  expressionsOf,
  operatorsOfAction,
  type Plan,
  type Root,
  referencesOf,
  transformUpWithSubqueries,
} from "@joinlens/engine/logical";
import { type Simulation, simulate } from "@joinlens/engine/runtime";
import { otherSimulatorOf } from "../../action-reports";
import type { Analysis } from "../../report";
import { nameOfScan } from "./code-shape";
import type { RunShape } from "./run-shape";
import type { ShapeNode } from "./shape";
import { lastPartOf, type TableName } from "./table-names";

export interface CodeAction {
  readonly analysis: Analysis;
  readonly root: Root;
  /** Rises with the order in which the script reaches its actions. */
  readonly turn: number;
  /** Set where it may not run, or run many times. Actions with the same one run together. */
  readonly branch: unknown;
  /** It is what is left by a path that the analysis skipped, as for the default of an argument. */
  readonly isLeftPath: boolean;
  readonly target: TableName | undefined;
  /** An action with no join and no step is simulated only when this is asked. */
  simulation(): Simulation;
}

export const actionsOf = memoize((analysis: Analysis): CodeAction[] => {
  const { sites, program, simulations, catalog } = analysis;
  const turns = new Map(sites.all().map((site, turn) => [site, turn]));
  const branches = new Map(program.conditionalActions.map(({ origin, branch }) => [origin, branch]));
  const merged = new Set(program.branchings.flatMap(({ others }) => others.map(({ origin }) => origin)));
  const actionOf = (root: Root, simulation: () => Simulation): CodeAction => {
    const { origin, target } = root;
    const filled = target && withVariables(target.name, catalog.variable);
    return {
      analysis,
      root,
      turn: turns.get(sites.get(origin)) ?? 0,
      branch: root.action === "none" ? root : branches.get(origin),
      isLeftPath:
        root.action === "none" &&
        branches.has(origin) &&
        !merged.has(origin) &&
        !operatorsOfAction(root.plan).some((plan) => plan.kind === "opaque" && plan.isParameter),
      target: filled && {
        name: filled.text,
        access: target.access,
        isDoubtful: !!(target.assumption ?? filled.assumption),
      },
      simulation,
    };
  };
  return [
    ...simulations.map((simulation) => actionOf(simulation.root, () => simulation)),
    ...program.otherActions.map((other) =>
      actionOf(
        other,
        lazy(() => otherSimulatorOf(analysis)(other)),
      ),
    ),
  ].sort((a, b) => a.turn - b.turn);
});

/** An action as it runs where Spark finds none of its caches. It can miss that of a view which has a `WITH`. */
export const withoutCaches = memoize(({ root }: Simulation) =>
  memoize((catalog: Analysis["catalog"]): Simulation => {
    const plan = transformUpWithSubqueries(root.plan, (each) =>
      each.kind === "cache" && each.how === "cache" ? each.child : each,
    );
    return simulate({ ...root, plan }, catalog);
  }),
);

/** The origins of the operators of a plan as it is written. */
export const originsIn = memoize(
  (plan: Plan): ReadonlySet<Origin> => new Set(operatorsOfAction(plan).map(({ origin }) => origin)),
);

const COUNTED = new Set(["join", "aggregate", "window", "union", "limit"]);

/** `join 1`, `join 2` and so on, so that two plans share as many of these words as both have joins. */
function countWords(kinds: readonly string[]): string[] {
  const counts = new Map<string, number>();
  return kinds
    .filter((kind) => COUNTED.has(kind))
    .map((kind) => `${kind} ${counts.set(kind, (counts.get(kind) ?? 0) + 1).get(kind)}`);
}

const tableWords = (table: TableName | undefined, role: "from" | "into"): string[] =>
  table && lastPartOf(table) ? [`${role} ${lastPartOf(table)}`] : [];

const wordsOfPlan = memoize((plan: Plan): string[] => {
  const operators = operatorsOfAction(plan);
  const named = operators.flatMap((operator) => {
    if (operator.kind === "scan") return tableWords(nameOfScan(operator), "from");
    const exprs = operator.kind === "aggregate" ? operator.groupBy : expressionsOf(operator);
    return operator.kind === "project" ? [] : referencesOf(...exprs).map(({ name }) => name.toLowerCase());
  });
  return [...new Set([...named, ...countWords(operators.map(({ kind }) => kind))])];
});

const keyWords = ({ join }: ShapeNode): string[] =>
  (join?.keys ?? []).flatMap(({ left, right }) => [...left.names, ...right.names]);

function wordsOfRun({ nodes, target }: RunShape): Set<string> {
  const named = nodes.flatMap((node) =>
    node.kind === "scan" ? tableWords(node.table, "from") : [...node.marks, ...keyWords(node)],
  );
  return new Set([...named, ...countWords(nodes.map(({ kind }) => kind)), ...tableWords(target, "into")]);
}

const weightOf = (word: string): number => (word.startsWith("into ") ? 6 : word.startsWith("from ") ? 3 : 1);

/** What a word of an action costs where the run lacks it. */
const STRAY_WORD = 0.3;

/** How many actions are aligned with one plan, and how many more for each of its keys. Any number may tie for first. */
const NEAREST = 16;
const NEAREST_FOR_JOIN = 4;

export class ActionIndex {
  private readonly holders = new Map<string, CodeAction[]>();
  private readonly sizes = new Map<CodeAction, number>();

  constructor(analyses: readonly Analysis[]) {
    for (const action of analyses.flatMap(actionsOf)) {
      const words = [...wordsOfPlan(action.root.plan), ...tableWords(action.target, "into")];
      this.sizes.set(action, words.length);
      for (const word of words) append(this.holders, word, action);
    }
  }

  /** The actions that share most words with a plan. A helper that nothing calls shares few, so each join adds its own. */
  nearestTo(shape: RunShape): CodeAction[] {
    const scores = new Map<CodeAction, number>();
    for (const word of wordsOfRun(shape))
      for (const action of this.holders.get(word) ?? [])
        scores.set(
          action,
          (scores.get(action) ?? -STRAY_WORD * (this.sizes.get(action) ?? 0)) + weightOf(word) + STRAY_WORD,
        );
    const scoreOf = (action: CodeAction): number => scores.get(action) ?? 0;
    const best = (actions: readonly CodeAction[], count: number): readonly CodeAction[] => {
      if (actions.length <= count) return actions;
      const ranked = Float64Array.from(actions, scoreOf).sort().reverse();
      const [most = 0, firstOut = 0] = [ranked[0], ranked[count]];
      // Actions that tie are all in or all out, so that none wins by the cut.
      const least = Math.min(firstOut + STRAY_WORD / 2, most - STRAY_WORD / 2);
      return actions.filter((action) => scoreOf(action) > least);
    };
    const keys = new Set(shape.nodes.flatMap(keyWords));
    const unconsumed = [...keys].map((key) =>
      (this.holders.get(key) ?? []).filter(({ root }) => root.action === "none"),
    );
    return [
      ...new Set([
        ...best([...scores.keys()], NEAREST),
        ...unconsumed.flatMap((actions) => best(actions, NEAREST_FOR_JOIN)),
      ]),
    ];
  }
}
