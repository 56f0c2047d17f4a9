import type { Coverage } from "../service/coverage";

/** "56 of 84 joins predicted. Set `catalog` for 24 more." Names are not yet escaped for any surface. */
export function coverageText({ joins, predicted, waitsOn }: Coverage): string {
  const variable = waitsOn.find(({ kind }) => kind === "variable");
  const next = variable ? ` Set \`${variable.name}\` for ${variable.joins} more.` : "";
  return `${predicted} of ${joins} ${joins === 1 ? "join" : "joins"} predicted.${next}`;
}
