// What a run's joins and stages are called where no code gives them a name.
import { code, listOf, type Phrase, phrase } from "@joinlens/engine/base";
import { shortName } from "@joinlens/engine/logical";
import type { ExecutedJoin, ExecutedStage, Execution, JoinOperator, RunExpr, RunOperator } from "../../runs";
import { type ExecutedStart, startOf, stepOf, tableNames } from "../../runs/stage-steps";
import { STEP_NAMES } from "../step-view";
import { capitalized, type Text, visible } from "../text";

const MAX_KEYS = 3;

/** A run's phrases name no line, so they need no sites. */
export const textOf = (said: Phrase): Text =>
  said.flatMap((part): Text => {
    if (typeof part === "string") return [{ kind: "words", text: visible(part) }];
    return "code" in part ? [{ kind: "code", text: visible(part.code) }] : [];
  });

/** "0.4 s", "41 s", "12 min" or "2.5 h". */
export function formatSeconds(seconds: number): string {
  const [amount, unit] =
    seconds < 99.5 ? [seconds, "s"] : seconds < 5970 ? [seconds / 60, "min"] : [seconds / 3600, "h"];
  if (amount < 0.05) return "<0.1 s";
  return `${amount < 9.95 ? Math.round(amount * 10) / 10 : Math.round(amount)} ${unit}`;
}

/** "`a` and `b`". It is empty where the plan names none of the columns. */
export function keyNames(keys: readonly RunExpr[]): Phrase {
  const names = [...new Set(keys.flatMap(({ columns }) => columns.flatMap(({ name }) => name ?? [])))].map(code);
  return listOf(
    names.length > MAX_KEYS ? [...names.slice(0, MAX_KEYS - 1), `${names.length - MAX_KEYS + 1} more`] : names,
  );
}

/** " on `a` and `b`", or nothing. */
export function afterWord(preposition: string, keys: readonly RunExpr[]): Phrase {
  const names = keyNames(keys);
  return names.length > 0 ? phrase` ${preposition} ${names}` : [];
}

/** "`sales.events`", or "`sales.events` + 2 more" for the result of earlier joins. */
export function sourceName(operator: RunOperator | undefined): Phrase {
  const [first, ...others] = operator ? tableNames(operator) : [];
  if (first === undefined) return ["unnamed data"];
  return phrase`${code(shortName(first))}${others.length > 0 ? ` + ${others.length} more` : ""}`;
}

/** "`sales.events` ⋈ `sales.accounts` on `account_id`". */
export function joinName({ children: [left, right], keys }: JoinOperator): Phrase {
  return phrase`${sourceName(left)} ⋈ ${sourceName(right)}${afterWord("on", keys.left)}`;
}

/** "join on `account_id`", "read of `sales.events`". */
export function startName({ kind, keys, operator }: ExecutedStart): Phrase {
  if (kind === "join") return keys.length > 0 ? phrase`join${afterWord("on", keys)}` : ["join with no key"];
  if (kind === "read") return phrase`read of ${sourceName(operator)}`;
  if (kind === "cache") return ["read of a cache"];
  if (kind === "unknown") return phrase`shuffle${afterWord("by", keys)}`;
  if (kind === "limit") return ["limit"];
  if (keys.length === 0 && kind === "window") return ["window with no partition"];
  if (keys.length === 0 && kind === "aggregate") return ["aggregate of all rows"];
  return phrase`${STEP_NAMES[kind]}${afterWord("by", keys)}`;
}

function laterName(operator: RunOperator): string | undefined {
  if (operator.kind === "join") return operator.strategy.startsWith("Broadcast") ? "broadcast join" : "join";
  if (operator.kind === "write" || operator.kind === "coalesce") return operator.kind;
  if (operator.kind === "python") return "Python";
  if (operator.kind === "aggregate" && operator.isPartial !== false) return undefined;
  const kind = stepOf(operator)?.kind;
  return kind === "window" || kind === "aggregate" || kind === "map-groups" ? STEP_NAMES[kind] : undefined;
}

/** "Join on `account_id`, aggregate, write": what deals out its rows, and what runs in the same tasks afterwards. */
export function stageName(stage: ExecutedStage, { plan, call }: Execution): Phrase {
  const start = startOf(stage);
  if (start.kind === "unknown" && start.keys.length === 0)
    return [plan ? "Work beside the plan, such as listing files" : `RDD job${call ? ` of ${call.method}` : ""}`];
  const later = new Set(stage.operators.flatMap((each) => (each === start.operator ? [] : (laterName(each) ?? []))));
  const [first, ...rest] = startName(start);
  return [capitalized(first as string), ...rest, ...[...later].map((name) => `, ${name}`)];
}

export const sideName = ({ operator }: ExecutedJoin, side: "left" | "right"): Phrase =>
  sourceName(operator.children[side === "left" ? 0 : 1]);
