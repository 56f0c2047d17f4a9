import { code, type Phrase, phrase } from "@joinlens/engine/base";
import { operate, someRegistered } from "../interpreter";
import {
  areEqual,
  chosenEntry,
  contains,
  dict,
  entryKey,
  entryOf,
  extend,
  itemsOf,
  keyOf,
  list,
  noteChange,
  pairsOf,
  setEntry,
  tuple,
} from "../values/collections";
import type { Evaluation } from "../values/evaluation";
import { jobValue } from "../values/job-values";
import { methods } from "../values/native";
import { likelyText, text } from "../values/text";
import { type Dict, isTracked, type List, NONE, numberOf, unknown, type Value } from "../values/value";
import { filled } from "../values/variables";

export const LIST_METHODS = methods<List>({
  "append add(item)": (target, { evaluation }, item = NONE) =>
    extend(target, { items: [item], open: false }, evaluation.undoLog),
  "extend update(items)": (target, { evaluation }, items) => extend(target, itemsOf(items), evaluation.undoLog),
  "insert(index, item)": (target, { evaluation }, index, item = NONE) => {
    target.items.splice(numberOf(index) ?? 0, 0, item);
    return noteChange(target, evaluation.undoLog, numberOf(index) !== undefined);
  },
  "remove discard(item)": (target, { evaluation }, item = NONE) => {
    const index = target.items.findIndex((present) => areEqual(present, item));
    if (index >= 0) target.items.splice(index, 1);
    return noteChange(target, evaluation.undoLog, index >= 0 || contains(target, item) === false);
  },
  "pop(index)": (target, { evaluation }, index) => {
    const [item] = target.items.splice(numberOf(index) ?? -1, 1);
    noteChange(target, evaluation.undoLog, !index || numberOf(index) !== undefined);
    return item && (!target.open || isTracked(item)) ? item : unknown("item");
  },
  "reverse()": (target, { evaluation }) => {
    target.items.reverse();
    return noteChange(target, evaluation.undoLog);
  },
  "sort clear()": (target, { evaluation }) => noteChange(target, evaluation.undoLog, false),
  "copy()": ({ items, open, type }) => list([...items], open, type),
  "union(other)": (target, call, other = NONE) => operate("|", target, other, call),
  "difference(other)": (target, call, other = NONE) => operate("-", target, other, call),
  "intersection(other)": (target, call, other = NONE) => operate("&", target, other, call),
});

function lookUp(source: Dict, asked: Value, fallback: Value, evaluation: Evaluation): Value {
  const key = filled(asked);
  const found = chosenEntry(source, key, evaluation, fallback);
  if (found) return found;
  if (source.open && likelyText(key) && likelyText(fallback)) return jobValue(evaluation, "setting", key, fallback);
  const label = key.kind === "text" ? key.text : "item";
  const registered = someRegistered(source, key);
  if (registered) return registered;
  if (source.open || keyOf(key) === undefined) return unknown(label);
  return evaluation.assumed(fallback, label, (): Phrase => phrase`${code(label)} has its default value`);
}

/** The pairs that `dict(source)` or `update(source)` takes. */
export function pairsIn(source: Value | undefined): { pairs: [Value, Value][]; open: boolean } {
  if (!source) return { pairs: [], open: false };
  if (source.kind === "dict") return { pairs: pairsOf(source), open: source.open };
  const { items, open } = itemsOf(source);
  const pairs = items.map((item) => itemsOf(item).items as [Value, Value]).filter((pair) => pair.length === 2);
  return { pairs, open: open || pairs.length < items.length };
}

export const DICT_METHODS = methods<Dict>({
  "get(key, default)": (source, { evaluation }, key = NONE, fallback = NONE) =>
    lookUp(source, key, fallback, evaluation),
  "pop(key, default)": (source, { evaluation }, key = NONE, fallback = NONE) => {
    const value = lookUp(source, key, fallback, evaluation);
    if (source.entries.createdAt < evaluation.undoLog.conditionalSince) source.open = true;
    else source.entries.delete(entryKey(key));
    return value;
  },
  "setdefault(key, default)": (target, { evaluation }, key = NONE, fallback = NONE) => {
    if (!entryOf(target, key)) setEntry(target, key, fallback, evaluation.undoLog);
    return entryOf(target, key) ?? fallback;
  },
  "update()": (target, { args, keywords, evaluation }) => {
    const { pairs, open } = pairsIn(args[0]);
    for (const [key, value] of pairs) setEntry(target, key, value, evaluation.undoLog);
    for (const [name, value] of keywords) setEntry(target, text(name), value, evaluation.undoLog);
    target.open ||= open;
    return NONE;
  },
  "keys()": (source) => list([...itemsOf(source).items], source.open),
  "values()": (source) =>
    list(
      pairsOf(source).map(([, value]) => value),
      source.open,
    ),
  "items()": (source) => list(pairsOf(source).map(tuple), source.open),
  "copy()": (source) => ({ ...dict(pairsOf(source), source.open, source.factory), variableAt: source.variableAt }),
});
