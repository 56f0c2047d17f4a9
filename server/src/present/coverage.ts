// Words the coverage. Names are in backticks, and are not yet escaped for any surface.

import type { Coverage, Gap, Need } from "../service/coverage";
import { counted } from "./text";

/** One sentence on the joins that have no exact prediction. */
export interface Advice {
  /** What it asks for, so that a surface can add its own command. */
  readonly asks?: Need["kind"];
  readonly text: string;
}

const MAX_NAMED = 3;
const MAX_NAME_LENGTH = 60;

function quoted(name: string): string {
  const characters = [...name];
  if (characters.length <= MAX_NAME_LENGTH) return `\`${name}\``;
  // Long names mostly differ at their ends.
  const half = MAX_NAME_LENGTH / 2;
  return `\`${characters.slice(0, half).join("")}…${characters.slice(-half).join("")}\``;
}

/** "`a`, `b` and `c`", or "`a`, `b`, `c` and 4 others". */
export function namesText(names: readonly string[], most = MAX_NAMED): string {
  const others = names.length - most;
  const items = [...names.slice(0, most).map(quoted), ...(others > 0 ? [counted(others, "other")] : [])];
  return items.length === 1 ? items.join("") : `${items.slice(0, -1).join(", ")} and ${items.at(-1)}`;
}

/** `name` is one that a comment can tie to a table. */
export const commentAdvice = (name: string): string =>
  `Name a table above the code that uses it, as in \`# joinlens: ${name} = db.table\` (\`--\` in SQL).`;

const waiting = (joins: number): string => `${counted(joins, "join")} ${joins === 1 ? "waits" : "wait"} on`;

/** None of these promises a prediction, since a join may then wait on more. */
const GAP_TEXTS: Readonly<Record<Need["kind"], (gap: Gap) => string>> = {
  variable: ({ names, joins }) => `Set ${namesText(names)}, which ${waiting(joins)}.`,
  table: ({ names, joins }) =>
    `Measure ${names.length > MAX_NAMED ? counted(names.length, "table") : namesText(names)}, which ${waiting(joins)}.`,
  helper: ({ names, joins }) =>
    `${waiting(joins)} ${namesText(names)}, which cannot be followed. List ${names.length === 1 ? "it under `keepsRows` if it keeps its" : "under `keepsRows` those that keep their"} input's rows.`,
  binding: ({ names, joins }) =>
    `${waiting(joins)} the ${names.length === 1 ? "table" : "tables"} behind ${namesText(names)}. ${commentAdvice(names[0] as string)}`,
  code: ({ names, joins }) => `${waiting(joins)} what the code does not tell: ${namesText(names)}.`,
};

function boundsAdvice({ joins, waitsOn }: Coverage["upperBounds"]): Advice {
  const text = `${counted(joins, "prediction")} ${joins === 1 ? "is only an upper bound" : "are only upper bounds"}, as a filter's share is unknown.`;
  const asks = (["variable", "table"] as const).find((kind) => waitsOn.some((need) => need.kind === kind));
  if (!asks) return { text };
  const names = namesText(waitsOn.filter(({ kind }) => kind === asks).map(({ name }) => name));
  return { asks, text: `${text} ${asks === "variable" ? "Set" : "Measure"} ${names}.` };
}

/** "56 of 84 joins predicted." */
export const coverageHeadline = ({ joins, predicted }: Pick<Coverage, "joins" | "predicted">): string =>
  `${predicted} of ${counted(joins, "join")} predicted.`;

/** What to do next comes first. */
export function coverageAdvice({ unlocks, gaps, streaming, upperBounds }: Coverage): Advice[] {
  const advice: Advice[] = [];
  if (unlocks) advice.push({ asks: "variable", text: `Set ${namesText(unlocks.names)} for ${unlocks.joins} more.` });
  // A table must have its name before it can be measured. Of the rest, what most joins wait on comes first.
  const rank = (kind: Need["kind"]): number => (kind === "code" ? 0 : (gaps[kind]?.joins ?? 0));
  const others = (["helper", "table", "binding", "code"] as const).toSorted((a, b) => rank(b) - rank(a));
  for (const asks of ["variable" as const, ...others]) {
    const gap = gaps[asks];
    if (gap) advice.push({ asks, text: GAP_TEXTS[asks](gap) });
  }
  if (upperBounds.joins > 0) advice.push(boundsAdvice(upperBounds));
  if (streaming > 0)
    advice.push({ text: `${counted(streaming, "streaming join")} ${streaming === 1 ? "gets" : "get"} no prediction.` });
  return advice;
}

/** "56 of 84 joins predicted. Set `catalog` for 24 more." */
export function coverageText(coverage: Coverage): string {
  const [next] = coverageAdvice(coverage);
  return next ? `${coverageHeadline(coverage)} ${next.text}` : coverageHeadline(coverage);
}
