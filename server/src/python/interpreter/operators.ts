import { areEqual, contains, dict, entryOf, itemsOf, list, pairsOf } from "../values/collections";
import type { Evaluation } from "../values/evaluation";
import { presumedNumber } from "../values/guesses";
import { filledLike } from "../values/job-values";
import { MAX_INTEGER_BITS, MAX_ITEMS, MAX_TEXT_LENGTH } from "../values/limits";
import { type Place, spanAt } from "../values/place";
import { formatPercents } from "../values/templates";
import { appended, concat, constantOf, hole, text, textOf } from "../values/text";
import {
  bigintOf,
  constant,
  isNone,
  type List,
  numberOf,
  type Text,
  truthOf,
  truthValue,
  unknown,
  type Value,
} from "../values/value";
import { variableOf } from "../values/variables";

const MAX_INTEGER = 1n << BigInt(MAX_INTEGER_BITS);

const floorMod = (a: bigint, b: bigint): bigint => ((a % b) + b) % b;
const isSmallPower = (a: bigint, b: bigint): boolean =>
  b >= 0n && BigInt(a.toString(2).length - 1) * b <= MAX_INTEGER_BITS;

const INTEGER_OPERATORS: Readonly<Record<string, (a: bigint, b: bigint) => bigint | undefined>> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "//": (a, b) => (b === 0n ? undefined : (a - floorMod(a, b)) / b),
  "%": (a, b) => (b === 0n ? undefined : floorMod(a, b)),
  "**": (a, b) => (isSmallPower(a, b) && b <= MAX_INTEGER_BITS ? a ** b : undefined),
  "<<": (a, b) => (isSmallPower(2n, b) ? a << b : undefined),
  ">>": (a, b) => (isSmallPower(2n, b) ? a >> b : undefined),
  "&": (a, b) => a & b,
  "|": (a, b) => a | b,
};

const NUMBER_OPERATORS: Readonly<Record<string, (a: number, b: number) => number | boolean>> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "//": (a, b) => Math.floor(a / b),
  "**": (a, b) => a ** b,
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
};

function onNumbers(operator: string, left: Value, right: Value): Value | undefined {
  const [a, b, onIntegers] = [bigintOf(left), bigintOf(right), INTEGER_OPERATORS[operator]];
  if (a !== undefined && b !== undefined && onIntegers) {
    const result = onIntegers(a, b);
    return result !== undefined && -MAX_INTEGER < result && result < MAX_INTEGER ? constant(result) : undefined;
  }
  const [x, y] = [numberOf(left), numberOf(right)];
  const result = x === undefined || y === undefined ? undefined : NUMBER_OPERATORS[operator]?.(x, y);
  return typeof result === "boolean" || Number.isFinite(result) ? constant(result as number | boolean) : undefined;
}

function onText(operator: string, left: Value, right: Value, { at, node }: Place): Value | undefined {
  const part = (value: Value): Text => appended(textOf(value), () => spanAt(at, node));
  if (operator === "+") return concat([part(left), part(right)]);
  // A string that is divided is a `Path`.
  if (operator === "/") return concat([part(left), text(textOf(left).text.endsWith("/") ? "" : "/"), part(right)]);
  if (operator === "%" && left.kind === "text") {
    const args = right.kind === "list" && right.type === "tuple" ? right.items : [right];
    return formatPercents(left, (field) =>
      typeof field === "number" ? args[field] : right.kind === "dict" ? entryOf(right, text(field)) : undefined,
    );
  }
  if (operator !== "*") return undefined;
  const [repeated, times] = left.kind === "text" ? [left, numberOf(right)] : [right as Text, numberOf(left)];
  if (times === undefined || times * repeated.text.length > MAX_TEXT_LENGTH) return hole("repeated");
  return {
    ...repeated,
    text: repeated.text.repeat(Math.max(times, 0)),
    source: undefined,
    guessed: undefined,
    others: undefined,
  };
}

function onLists(operator: string, left: Value, right: Value): Value | undefined {
  const own = (left.kind === "list" ? left : right) as List;
  if (operator === "*") {
    const times = numberOf(own === left ? right : left);
    if (times === undefined || times * Math.max(own.items.length, 1) > MAX_ITEMS) return list([], true);
    return list(Array.from({ length: times }, () => own.items).flat(), own.open, own.type);
  }
  const [a, b] = [itemsOf(left), itemsOf(right)];
  if (operator === "+" || operator === "|") return list([...a.items, ...b.items], a.open || b.open, own.type);
  if (operator !== "-" && operator !== "&") return undefined;
  const found = a.items.map((item) => contains(right, item));
  const items = a.items.filter((_, index) => found[index] !== (operator === "-"));
  return list(items, a.open || found.includes(undefined), own.type);
}

function areIdentical(left: Value, right: Value): boolean | undefined {
  const other = isNone(left) ? right : isNone(right) ? left : undefined;
  if (!other) return areEqual(left, right);
  const mayBeNone = other.kind === "unknown" || other.kind === "external" || (other.kind === "text" && other.guess);
  // A parameter of which only the type is known may be optional.
  const isDeclared = other.kind === "native" && other.isPlaceholder;
  return mayBeNone || isDeclared || (other.kind === "text" && other.hasHoles) ? undefined : isNone(other);
}

const negated = (truth: boolean | undefined): boolean | undefined => (truth === undefined ? undefined : !truth);

function onKnown(operator: string, left: Value, right: Value, place: Place): Value | undefined {
  if (operator === "==" || operator === "!=") {
    const equal = areEqual(left, right);
    return equal === undefined ? undefined : constant(equal === (operator === "=="));
  }
  if (left.kind === "text" || right.kind === "text") return onText(operator, left, right, place);
  if (left.kind === "list" || right.kind === "list") return onLists(operator, left, right);
  if (left.kind === "dict" && right.kind === "dict")
    return dict([...pairsOf(left), ...pairsOf(right)], left.open || right.open);
  return onPresumedNumbers(operator, left, right, place.at.evaluation);
}

/** Arithmetic on a default gives a value that is presumed in its turn. */
function onPresumedNumbers(operator: string, left: Value, right: Value, evaluation: Evaluation): Value | undefined {
  const [a, b] = [constantOf(left), constantOf(right)];
  const result = a && b && onNumbers(operator, a, b);
  const presumed = a?.presumed ?? b?.presumed;
  if (result?.kind !== "constant" || !presumed) return result;
  const isDefault = left.kind === "unknown" || right.kind === "unknown";
  return isDefault ? presumedNumber(result, "value", presumed, evaluation) : { ...result, presumed };
}

/** Keeps what is known of how a result came about. */
function unknownResult(operator: string, operands: readonly Value[], { libraries }: Evaluation): Value {
  const unknowns = operands.filter((operand) => operand.kind === "unknown");
  return unknown("value", {
    computedFrom: operands,
    candidate: libraries.operateOnUnknown(operator, operands),
    draws: unknowns.some((operand) => operand.draws) ? {} : undefined,
    onDecision: unknowns.find((operand) => operand.onDecision)?.onDecision,
    family: unknowns.some((operand) => operand.family === "foreign") ? "foreign" : undefined,
  });
}

function computed(operator: string, operands: readonly Value[]): Value | undefined {
  for (const operand of operands) {
    const result = operand.kind === "native" && operand.compute?.(operator, operands);
    if (result) return result;
  }
  return undefined;
}

/** A value is stated under this key, so the container is a dict and no text. A run may still leave the key out. */
const hasStatedKey = (container: Value, key: Value): boolean =>
  key.kind === "text" && variableOf(container)?.member(key.text)?.isStated === true;

export function operate(operator: string, first: Value, second: Value, place: Place): Value {
  if (/^(not )?in$/.test(operator) && hasStatedKey(second, first)) return unknown("condition");
  const [left, right] = [filledLike(first, second), filledLike(second, first)];
  if (operator === "is") return truthValue(areIdentical(left, right));
  if (operator === "is not") return truthValue(negated(areIdentical(left, right)));
  if (operator === "in" || operator === "not in") {
    place.at.evaluation.steps += right.kind === "list" ? right.items.length >> 3 : 0;
    const isIn = right.kind === "native" ? right.contains?.(left, place) : contains(right, left);
    return truthValue(operator === "in" ? isIn : negated(isIn));
  }
  if (left.kind === "native" && left.operate) return left.operate(operator, [left, right]);
  if (right.kind === "native" && right.operate) return right.operate(operator, [left, right]);
  const result =
    computed(operator, [left, right]) ??
    onKnown(operator, left, right, place) ??
    unknownResult(operator, [left, right], place.at.evaluation);
  place.at.evaluation.steps += result.kind === "list" ? result.items.length >> 3 : 0;
  return result;
}

export function operateOnOne(operator: string, written: Value, evaluation: Evaluation): Value {
  const operand = filledLike(written, constant(operator === "not" ? true : 0n));
  if (operator === "+") return operand;
  const negative = operator === "-" && onPresumedNumbers("-", constant(0n), operand, evaluation);
  if (negative && operand.kind === "unknown") return negative;
  if (operator === "not" && truthOf(operand) !== undefined) return constant(!truthOf(operand));
  if (operator !== "not" && operand.kind === "native" && operand.operate) return operand.operate(operator, [operand]);
  if (operator === "-" && operand.kind === "constant" && operand.value !== null && typeof operand.value !== "boolean")
    return constant(-operand.value);
  return computed(operator, [operand]) ?? unknownResult(operator, [operand], evaluation);
}
