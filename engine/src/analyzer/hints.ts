import type { Origin } from "../base";
import type { Alias, HintStrategy, Plan, Repartition, WrittenHint } from "../logical";
import { childrenOf, mapChildren, operatorsOf } from "../logical";
import { type Frame, frameOver } from "./frame";
import { endsWithName } from "./names";
import { repartition } from "./steps";
import { type Unresolved, unresolvedAttribute } from "./unresolved";

/** Spark's names for each strategy, the usual one first. */
export const HINT_NAMES: Readonly<Record<HintStrategy, readonly string[]>> = {
  broadcast: ["BROADCAST", "BROADCASTJOIN", "MAPJOIN"],
  merge: ["MERGE", "SHUFFLE_MERGE", "MERGEJOIN"],
  shuffle_hash: ["SHUFFLE_HASH"],
  shuffle_replicate_nl: ["SHUFFLE_REPLICATE_NL"],
};

const PARTITIONING_HINTS = new Map<string, Repartition["how"]>([
  ["COALESCE", "coalesce"],
  ["REPARTITION", "hash"],
  ["REPARTITION_BY_RANGE", "range"],
  ["REBALANCE", "rebalance"],
]);

export const hintStrategy = (name: string): HintStrategy | undefined =>
  (Object.keys(HINT_NAMES) as HintStrategy[]).find((strategy) => HINT_NAMES[strategy].includes(name.toUpperCase()));

/** The operators that a hint's parameter can see. It does not look inside a named relation. */
function inSight(root: Plan): Set<Plan> {
  const seen = new Set([root]);
  for (const plan of seen) if (plan.kind !== "alias") for (const child of childrenOf(plan)) seen.add(child);
  return seen;
}

function markRelations(root: Plan, sight: ReadonlySet<Plan>, mark: (plan: Plan, relation: Alias) => Plan): Plan {
  const marked = new Map<Plan, Plan>();
  const visit = (plan: Plan): Plan => {
    const known = marked.get(plan);
    if (known || !sight.has(plan)) return known ?? plan;
    // A new hint goes outside those that the relation has, and so wins over them.
    let relation = plan;
    while (relation.kind === "hint") relation = relation.child;
    const result = relation.kind === "alias" ? mark(plan, relation) : mapChildren(plan, visit);
    marked.set(plan, result);
    return result;
  };
  return visit(root);
}

function noteHint({ analyzer }: Frame, written: WrittenHint): void {
  analyzer.record(({ facts }) => facts.hints.push(written));
}

function hintRelation(input: Frame, name: string, parameter: readonly string[], origin: Origin): Frame {
  const strategy = hintStrategy(name);
  const sight = inSight(input.plan);
  const plan = markRelations(input.plan, sight, (child, relation) =>
    endsWithName(relation.name, parameter) ? { kind: "hint", child, strategy, origin } : child,
  );
  const matched = plan !== input.plan;
  const namesIn = (root: Plan): string[] =>
    operatorsOf(root).flatMap((inner) => (inner.kind === "alias" ? inner.name.join(".") : []));
  noteHint(input, {
    name,
    strategy,
    parameter: parameter.join("."),
    matched,
    visible: [...sight].flatMap((seen) =>
      seen.kind === "alias" ? { name: seen.name.join("."), hides: matched ? [] : namesIn(seen.child) } : [],
    ),
    joins: [...sight].flatMap((seen) => (seen.kind === "join" ? seen.origin : [])),
    origin,
  });
  return matched ? frameOver(input, plan) : input;
}

export function hint({ input, name, parameters, origin }: Unresolved<"hint">): Frame {
  const names = parameters.filter((parameter) => typeof parameter !== "number");
  const how = PARTITIONING_HINTS.get(name.toUpperCase());
  if (how) {
    const count = parameters.find((parameter) => typeof parameter === "number");
    const by = names.map((parameter) => unresolvedAttribute(...parameter.name));
    return repartition({
      kind: "repartition",
      input,
      how: how === "hash" && by.length === 0 ? "round-robin" : how,
      count,
      by,
      origin,
    });
  }
  if (names.length > 0)
    return names.reduce(
      (frame, parameter) => hintRelation(frame, name, parameter.name, parameter.origin ?? origin),
      input,
    );
  const strategy = hintStrategy(name);
  noteHint(input, {
    name,
    strategy,
    parameter: undefined,
    matched: true,
    visible: [],
    joins: [],
    origin,
  });
  return frameOver(input, { kind: "hint", child: input.plan, strategy, origin });
}
