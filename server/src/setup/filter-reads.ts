import { variableKey, variablesIn } from "@joinlens/engine/base";
import { type Expr, operandsOf, operatorsOf } from "@joinlens/engine/logical";
import { isPredicted } from "../service/coverage";
import type { Analysis, JoinReport } from "../service/report";
import type { VariableRead } from "./variable-reads";

function variablesOf(condition: Expr): string[] {
  const parts = [condition];
  for (const part of parts) for (const operand of operandsOf(part)) parts.push(operand);
  return parts.flatMap((part) => (part.kind === "opaque" ? variablesIn(part.label) : []));
}

/** A function's parameter or a setting is more often a value that the code works out for itself. */
function startsJob(name: string, { variables }: Analysis): boolean {
  const source = variables.get(variableKey(name))?.source;
  return source !== undefined && source !== "parameter" && source !== "setting";
}

/**
 * The unset variables that filter a join's inputs, such as the day of the run. Only statistics show whether a prediction
 * waits on one. It is asked for before that, so that a project is set up in one round.
 */
export const inFiltersBefore = ({ plans }: JoinReport): VariableRead[] =>
  plans.flatMap(({ prediction, analysis }) => {
    if (isPredicted(prediction) || prediction.status === "streaming") return [];
    const filters = operatorsOf(prediction.written ?? prediction.join).filter((plan) => plan.kind === "filter");
    return filters.flatMap(({ condition, origin }) =>
      variablesOf(condition)
        .filter((name) => startsJob(name, analysis) && !analysis.catalog.variable(name))
        .map((name) => ({ name, analysis, span: analysis.sites.get(origin).span })),
    );
  });
