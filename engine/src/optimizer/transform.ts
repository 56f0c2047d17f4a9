// The walks that rules use. Plans share their inputs and may be thousands deep, so each walk handles a shared operator
// once and never recurses without a limit.
import { postOrder } from "../base";
import { childrenOf, isBarrier, mapChildren, type Plan } from "../logical";

/** Recursion is the quicker walk, but past this depth a loop takes over, so that the stack is no limit. */
const MAX_RECURSION = 150;

/**
 * A property that follows from an operator and the same property of its inputs. It is worked out once for each
 * operator, however often that is shared. Subqueries are not entered.
 */
export function derived<Value extends NonNullable<unknown>>(
  compute: (plan: Plan, of: (input: Plan) => Value) => Value,
  inputsOf: (plan: Plan) => readonly Plan[] = childrenOf,
  values: Pick<WeakMap<Plan, Value>, "get" | "has"> & { set(plan: Plan, value: Value): unknown } = new WeakMap(),
): (plan: Plan) => Value {
  let depth = 0;
  const of = (plan: Plan): Value => {
    let value = values.get(plan);
    if (value !== undefined) return value;
    depth++;
    try {
      if (depth === MAX_RECURSION)
        for (const input of postOrder(plan, (next) => (values.has(next) ? [] : inputsOf(next))).slice(0, -1)) of(input);
      value = compute(plan, of);
    } finally {
      depth--;
    }
    values.set(plan, value);
    return value;
  };
  return of;
}

/** Rules do not enter a cache, as the plan beneath it is optimized by itself. */
export const rewritableInputs = (plan: Plan): readonly Plan[] => (isBarrier(plan) ? [] : childrenOf(plan));

/**
 * Applies a rule to each operator, from the leaves up. It leaves alone a subtree that `enters` rejects.
 * `done` holds what it has made of each operator.
 */
export const transformUp = (
  root: Plan,
  rule: (plan: Plan) => Plan,
  enters?: (plan: Plan) => boolean,
  done = new Map<Plan, Plan>(),
): Plan =>
  derived<Plan>(
    (plan, of) => (enters && !enters(plan) ? plan : rule(isBarrier(plan) ? plan : mapChildren(plan, of))),
    rewritableInputs,
    done,
  )(root);

export function withChildren(plan: Plan, children: readonly Plan[]): Plan {
  let index = 0;
  return children.length === 0 ? plan : mapChildren(plan, () => children[index++] as Plan);
}

/** What an operator asks of each input, and how it is put together again from their answers. */
export interface TopDownStep<Demand> {
  readonly inputs: readonly Plan[];
  readonly demands: readonly (Demand | undefined)[];
  build(inputs: readonly Plan[]): Plan;
}

/**
 * Each use of a shared operator is rewritten by itself, and self-joins can double the uses at every level.
 * These cap the copies of one operator in one pass, and of all operators in one optimization.
 */
const MAX_COPIES_OF_ONE = 64;
export const MAX_COPIES = 1500;

export class CopyBudget {
  /** Whether some use of a shared operator has been refused its own copy. */
  exhausted = false;
  private copies = 0;

  allows(existing: number): boolean {
    const allowed = existing < MAX_COPIES_OF_ONE && this.copies++ < MAX_COPIES;
    this.exhausted ||= !allowed;
    return allowed;
  }
}

export interface TopDownPass<Demand> {
  step(plan: Plan, demand: Demand | undefined): TopDownStep<Demand>;
  same(a: Demand, b: Demand): boolean;
  /** Past the budget, a shared operator is rewritten without the demand, and this then meets the demand above it. */
  satisfy(plan: Plan, demand: Demand): Plan;
}

/** One operator under one demand. */
interface Visit<Demand> {
  readonly demand: Demand | undefined;
  readonly step: TopDownStep<Demand>;
  readonly answers: Plan[];
  result: Plan | undefined;
}

/**
 * Rewrites from the root down. Unlike Catalyst's, it carries a demand, such as the conditions to test or the columns that
 * are read, so one pass does what takes Spark a round for each operator. A shared operator is copied for each demand.
 */
export function transformDown<Demand>(root: Plan, pass: TopDownPass<Demand>, budget: CopyBudget): Plan {
  const visitsOf = new Map<Plan, Visit<Demand>[]>();
  const enter = (plan: Plan, demand: Demand | undefined): Visit<Demand> => {
    const visits = visitsOf.get(plan);
    const known = visits?.find(
      (visit) => visit.demand === demand || (visit.demand && demand && pass.same(visit.demand, demand)),
    );
    if (known) return known;
    const tooMany = demand !== undefined && visits !== undefined && !budget.allows(visits.length);
    const step: TopDownStep<Demand> = tooMany
      ? { inputs: [plan], demands: [], build: (plain) => pass.satisfy(plain[0] as Plan, demand) }
      : pass.step(plan, demand);
    const visit = { demand, step, answers: [], result: undefined };
    if (!visits) visitsOf.set(plan, [visit]);
    else if (!tooMany) visits.push(visit);
    return visit;
  };
  const path = [enter(root, undefined)];
  for (;;) {
    const visit = path[path.length - 1] as Visit<Demand>;
    const { step, answers } = visit;
    if (answers.length < step.inputs.length) {
      const input = step.inputs[answers.length] as Plan;
      const demand = step.demands[answers.length];
      if (demand === undefined && input.kind === "scan") answers.push(input);
      else path.push(enter(input, demand));
      continue;
    }
    visit.result ??= step.build(answers);
    path.pop();
    if (path.length === 0) return visit.result;
    path[path.length - 1]?.answers.push(visit.result);
  }
}

/** Leaves the operator as it is, and asks its inputs for these. */
export const passThrough = <Demand>(
  plan: Plan,
  demands: readonly (Demand | undefined)[] = [],
): TopDownStep<Demand> => ({
  inputs: rewritableInputs(plan),
  demands,
  build: (inputs) => withChildren(plan, inputs),
});

/** Leaves the operator as it is, with all that is beneath it. */
export const stopAt = <Demand>(plan: Plan): TopDownStep<Demand> => ({ inputs: [], demands: [], build: () => plan });
