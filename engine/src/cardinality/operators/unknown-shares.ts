// For a filter whose share the statistics do not tell: whether its form does, and what the user could state.
import { concatMap, type Missing, type Origin, variablesIn } from "../../base";
import { type Expr, isCall, operandsOf, operatorsOf, type Plan, readsClock, referencesOf } from "../../logical";
import { isDatetime, isNumeric } from "../../spark";
import { type ColumnGroup, marginal, merged } from "../distribution/cells";
import { isNull, isUniform, type UniformValues, type Values } from "../distribution/values";
import { total } from "../estimate";

/** The variable that sets the clock, as the config's `today` does. */
const TODAY = "today";

const partsOf = (expr: Expr): Expr[] => [expr, ...concatMap(operandsOf(expr), partsOf)];

function variablesOf(part: Expr): string[] {
  if (part.kind === "opaque") return variablesIn(part.label);
  return readsClock(part) ? [TODAY] : [];
}

/** Text has a range only where it holds dates. */
const canHaveRange = ({ type }: UniformValues, test: Expr): boolean =>
  isNumeric(type) ||
  partsOf(test).some(
    (part) =>
      isDatetime(part.type) ||
      (part.kind === "literal" && /^\d{4}[-/_]?\d\d/.test(String(part.value))) ||
      (part.kind === "opaque" && part.cause === "constant"),
  );

function statisticsFor(test: Expr, group: ColumnGroup, origin: Origin, input: Plan | undefined): readonly Missing[] {
  const [column, another] = referencesOf(test);
  if (test.kind !== "call" || !column || another) return [];
  if (partsOf(test).some((part) => part.kind === "opaque" && part.cause !== "constant")) return [];
  const place = group.columns.indexOf(column.id);
  const uniform = concatMap(group.cells, ({ values }) => values[place] ?? []).find(isUniform);
  if (!uniform) return [];
  if (test.name === "isnull") return uniform.nullsMissing ? [uniform.nullsMissing] : [];
  if (test.name === "=" || test.name === "<=>" || test.name === "in") return uniform.missing;
  if (!/^[<>]=?$/.test(test.name) || uniform.interval || uniform.span || !canHaveRange(uniform, test)) return [];
  const scan =
    input && operatorsOf(input).find((plan) => plan.kind === "scan" && plan.columns.some(({ id }) => id === column.id));
  return scan?.kind === "scan"
    ? (["min", "max"] as const).map((field) => ({
        kind: "statistic",
        table: scan.table,
        column: column.name,
        field,
        origin,
      }))
    : [];
}

/** `group` holds the condition's columns as they reach it, and `input` is the plan that gives them. */
export function settling(condition: Expr, group: ColumnGroup, origin: Origin, input: Plan | undefined): Missing[] {
  const parts = partsOf(condition);
  const variables = [...new Set(parts.flatMap(variablesOf))].map(
    (name): Missing => ({ kind: "variable", name, origin }),
  );
  const statistics = concatMap(parts, (test) => statisticsFor(test, group, origin, input));
  return [...variables, ...new Set(statistics.filter(({ kind }) => kind === "statistic"))];
}

/** A column with more values is a key or the like, of which an unknown one is taken to be ordinary. */
const MAX_FEW_VALUES = 25;
/** Values whose shares differ by more than this factor have no typical share. */
const MAX_EVEN_RATIO = 4;

/** The shares of a column's rarest and commonest value, where it has few and an unknown one could be either. */
export function unevenShares(group: ColumnGroup | undefined, id: number): { least: number; most: number } | undefined {
  const cells = group ? merged(marginal(group, [id]).cells).filter(({ values }) => !isNull(values[0] as Values)) : [];
  const counts = cells.map(({ values: [own] }) => (own && isUniform(own) ? (own.count ?? Infinity) : 1));
  if (cells.length === 0 || total(counts, (count) => count) > MAX_FEW_VALUES) return undefined;
  const shares = cells.map(({ share }, at) => share / (counts[at] as number));
  const [least, most] = [Math.min(...shares), Math.max(...shares)];
  return most > least * MAX_EVEN_RATIO ? { least, most } : undefined;
}

const BLANK = /^(0(\.0*)?|)$/;

const isPlainOrLength = (expr: Expr): boolean =>
  expr.kind === "attribute" ||
  ((expr.kind === "cast" || isCall(expr, "trim") || isCall(expr, "length")) && operandsOf(expr).every(isPlainOrLength));

/** `amount > 0` and `name <> ''` drop bad rows, and are not written to pick a few. */
export function onlyCleans(condition: Expr): boolean {
  const isNegated = isCall(condition, "not");
  const test = isNegated ? condition.args[0] : condition;
  if (test?.kind !== "call" || test.args.length !== 2) return false;
  const isMirrored = test.args[0]?.kind === "literal";
  const [subject, limit] = isMirrored ? test.args.toReversed() : test.args;
  const operators = isNegated ? /^=$/ : isMirrored ? /^<=?$/ : /^>=?$/;
  const isBlank = limit?.kind === "literal" && !limit.assumption && BLANK.test(String(limit.value));
  return isBlank && operators.test(test.name) && subject !== undefined && isPlainOrLength(subject);
}
