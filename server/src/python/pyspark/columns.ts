import type { UnresolvedExpr } from "@joinlens/engine/analyzer";
import type { Phrase } from "@joinlens/engine/base";
import { literal } from "@joinlens/engine/logical";
import { UNKNOWN } from "@joinlens/engine/spark";
import type { Invocation } from "../values/invocation";
import { apply, type Handler, methods, type Native } from "../values/native";
import { constantOf, likelyText, textOf } from "../values/text";
import { NONE, type Value } from "../values/value";
import { siteOf } from "./call-site";
import { DataFrame } from "./dataframe";
import {
  aliased,
  column,
  columnOver,
  conditionOf,
  exprOf,
  exprsOf,
  fieldColumn,
  isColumn,
  mayBeColumn,
  operatorColumn,
  unknownColumn,
} from "./expressions";
import { dataTypeOf } from "./types";
import { windowSpecOf } from "./windows";

/** `when(…).when(…).otherwise(…)` as one `case`. */
export function caseColumn(cases: readonly Value[]): Column {
  const operand = (value: Value, index: number): UnresolvedExpr =>
    index % 2 === 0 && index < cases.length - 1 ? conditionOf(value) : exprOf(value, "literals");
  const { expr, depth, size, guess } = columnOver(cases, () => ({
    kind: "call",
    name: "case",
    args: cases.map(operand),
  }));
  return new Column(expr, depth, size, guess, cases);
}

const calling =
  (name?: string): Handler<Column> =>
  (self, { args, keywords, signature }) =>
    operatorColumn(name ?? signature.api, [self, ...args, ...keywords.values()]);

function isIn(self: Column, call: Invocation): Value {
  const { items, open } = call.rest();
  const [first] = items;
  if (first instanceof DataFrame) {
    const { origin } = call;
    return columnOver([self], () => ({
      kind: "subquery",
      form: "in",
      values: [self.expr()],
      query: () => first.frame,
      origin,
    }));
  }
  const unsure = items.find((item) => item.kind === "unknown" && !isColumn(item) && !constantOf(item));
  if (!open && !unsure && !first) return column(literal(false));
  // Two unknown constants stand for a list of any length, where one would be read as an equality.
  const more: Value[] = open || unsure ? [unsure ?? { kind: "unknown", label: "list" }] : [];
  const values = [self, ...items, ...more, ...(first ? [] : more)];
  return columnOver([self], () => ({
    kind: "call",
    name: "in",
    args: values.map((value) => exprOf(value, "literals")),
  }));
}

function unmodelled(self: Column, label: string, args: readonly Value[]): Column {
  const operands = [self, ...args];
  return columnOver(operands, () => ({
    kind: "opaque",
    cause: "unknown",
    label,
    args: operands.map((operand) => exprOf(operand, "literals")),
  }));
}

const COLUMN_METHODS = methods<Column>({
  "alias name()": (self, { args }) =>
    aliased(
      self,
      args.map((name) => textOf(name).text),
    ),
  "cast astype try_cast(dataType)": (self, _, type) =>
    columnOver([self], () => ({ kind: "cast", child: self.expr(), type: dataTypeOf(type) ?? UNKNOWN })),
  "isNull()": calling("isnull"),
  "isNotNull()": calling("isnotnull"),
  "isNaN()": calling("isnan"),
  "eqNullSafe()": calling("<=>"),
  "__eq__()": calling("="),
  "__and__()": calling("and"),
  "__or__()": calling("or"),
  "substr()": calling("substring"),
  "bitwiseAND()": calling("&"),
  "bitwiseOR()": calling("|"),
  "bitwiseXOR()": calling("^"),
  "like ilike rlike contains startswith endswith()": calling(),
  "isin()": isIn,
  "between(lowerBound, upperBound)": (self, _, lower = NONE, upper = NONE) =>
    operatorColumn("and", [operatorColumn(">=", [self, lower]), operatorColumn("<=", [self, upper])]),
  "when(condition, value)": (self, _, condition = NONE, value = NONE) =>
    self.cases ? caseColumn([...self.cases, condition, value]) : unmodelled(self, "when", [condition, value]),
  "otherwise(value)": (self, _, value = NONE) =>
    self.cases ? caseColumn([...self.cases, value]) : unmodelled(self, "otherwise", [value]),
  "getField getItem(key)": (self, _, key = NONE) => {
    const name = likelyText(key);
    return name === undefined ? operatorColumn("get", [self, key]) : fieldColumn(self, name);
  },
  "asc desc asc_nulls_first asc_nulls_last desc_nulls_first desc_nulls_last outer()": (self) => self,
  "over(window)": (self, call, window) => {
    const { partitionBy, keys, orderBy, frame } = windowSpecOf(window);
    call.site = siteOf(call, { keys });
    const { origin } = call;
    return columnOver([self], () => ({
      kind: "windowed",
      call: self.expr(),
      partitionBy: exprsOf(partitionBy),
      orderBy: exprsOf(orderBy),
      frame,
      origin,
    }));
  },
  "transform(f)": (self, call, change = NONE) => call.invoke(change, self),
});

export const isColumnMethod = (name: string): boolean => COLUMN_METHODS.has(name);

const BINARY_OPERATORS: Readonly<Record<string, string>> = { "==": "=", "&": "and", "|": "or", "**": "pow" };

/** A Python operator, applied to columns. */
function overloaded(operator: string, operands: readonly Value[]): Column {
  const name = operands.length > 1 ? (BINARY_OPERATORS[operator] ?? operator) : operator === "-" ? "negative" : "not";
  return operatorColumn(name, operands);
}

/** `a.x == b.y` is a column if `a` or `b` proves to be a DataFrame. */
export const operateOnUnknown = (operator: string, operands: readonly Value[]): Column | undefined =>
  operands.some((operand) => operand.kind === "unknown" && mayBeColumn(operand))
    ? overloaded(operator, operands)
    : undefined;

export class Column implements Native {
  readonly kind = "native";

  constructor(
    /** Asked for only when a DataFrame uses it, by which time more is known of what its operands are. */
    readonly expr: () => UnresolvedExpr,
    readonly depth: number,
    readonly size: number,
    /** Set where the name of a column that it reads is a guess. */
    readonly guess?: Phrase,
    /** The conditions and results of a `when` that can still be extended. */
    readonly cases?: readonly Value[],
  ) {}

  get typeName(): string {
    return "Column";
  }

  get label(): string {
    return "column";
  }

  callMethod(name: string, call: Invocation): Value {
    const method = COLUMN_METHODS.get(name);
    return method ? apply(method, this, call) : unmodelled(this, name, call.args);
  }

  attribute(name: string): Value {
    return fieldColumn(this, name);
  }

  item(index: Value): Value {
    return index.kind === "text" ? fieldColumn(this, index.text) : operatorColumn("get", [this, index]);
  }

  operate(operator: string, operands: readonly Value[]): Value {
    return overloaded(operator, operands);
  }

  merge(): Value {
    return unknownColumn("condition");
  }
}
