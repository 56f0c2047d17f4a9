// What a run's joins and stages are called where no code gives them a name.
import { code, listOf, type Phrase, phrase } from "@joinlens/engine/base";
import type {
  ExecutedJoin,
  ExecutedStage,
  Execution,
  JoinOperator,
  RunExpr,
  RunOperator,
  ScanOperator,
} from "../../runs";
import { type ExecutedStart, startOf, stepOf, tableNames } from "../../runs/stage-steps";
import { scansBeneath } from "../../runs/walk";
import { STEP_NAMES } from "../step-view";
import { capitalized, plain, type Text, visible } from "../text";

const MAX_KEYS = 3;
const MAX_PATH = 24;

/** A run's phrases name no line, so they need no sites. */
export const textOf = (said: Phrase): Text =>
  said.flatMap((part): Text => {
    if (typeof part === "string") return [{ kind: "words", text: visible(part) }];
    return "code" in part ? [{ kind: "code", text: visible(part.code) }] : [];
  });

export const sentenceOf = (said: Phrase): string => plain(textOf(said));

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

const UNNAMED_SOURCES: Readonly<Record<ScanOperator["source"], string>> = {
  table: "a table",
  local: "local data",
  range: "a range",
  rdd: "an RDD",
  unknown: "unnamed data",
};

/** A long path goes by its last folder that is a word, and what follows that: `…/orders/2026-06-01`. */
function tableLabel(name: string): string {
  const folders = name.split("/").filter((part) => part && !part.startsWith("part-"));
  const last = folders.findLastIndex((part) => /^\p{L}{3}.*(?<!\d)$/u.test(part));
  return name.length <= MAX_PATH || last < 1 ? name : `…/${folders.slice(last).join("/")}`;
}

/** "`sales.events`", or "`sales.events` + 2 more" for the result of earlier joins. */
export function sourceName(operator: RunOperator | undefined): Phrase {
  const [first, ...others] = operator ? tableNames(operator) : [];
  if (first === undefined) return [UNNAMED_SOURCES[(operator && scansBeneath(operator)[0]?.source) ?? "unknown"]];
  return phrase`${code(tableLabel(first))}${others.length > 0 ? ` + ${others.length} more` : ""}`;
}

/** "`sales.events` ⋈ `sales.accounts` on `account_id`". */
export function joinName({ children: [left, right], keys }: JoinOperator): Phrase {
  return phrase`${sourceName(left)} ⋈ ${sourceName(right)}${afterWord("on", keys.left)}`;
}

const START_NAMES: Readonly<Record<ExecutedStart["kind"], string>> = {
  ...STEP_NAMES,
  join: "join",
  limit: "limit",
  read: "read",
  cache: "read of a cache",
  unknown: "shuffle",
};

const WITH_NO_KEY: Partial<typeof START_NAMES> = {
  join: " with no key",
  window: " with no partition",
  aggregate: " of all rows",
};

export const stepWord = ({ kind }: ExecutedStart): string => START_NAMES[kind];

/** "join on `account_id`", "read of `sales.events`". */
export function startName(start: ExecutedStart): Phrase {
  const { kind, keys, operator } = start;
  if (kind === "read") return phrase`read of ${sourceName(operator)}`;
  return phrase`${stepWord(start)}${keys.length > 0 ? afterWord(kind === "join" ? "on" : "by", keys) : (WITH_NO_KEY[kind] ?? "")}`;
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
    return [plan ? "Other work of the query" : `RDD job${call ? ` of ${call.method}` : ""}`];
  const later = new Set(stage.operators.flatMap((each) => (each === start.operator ? [] : (laterName(each) ?? []))));
  const [first, ...rest] = startName(start);
  return [capitalized(first as string), ...rest, ...[...later].map((name) => `, ${name}`)];
}

export const sideName = ({ operator }: ExecutedJoin, side: "left" | "right"): Phrase =>
  sourceName(operator.children[side === "left" ? 0 : 1]);
