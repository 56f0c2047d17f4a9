import { concatMap } from "../../base";
import { type Call, type Expr, evaluate, isCall, isDeterministic, referencesOf, splitAt } from "../../logical";
import { type Cell, MAX_CELLS } from "./cells";
import { compared, membership, withValues } from "./comparisons";
import { MAX_TRIED_VALUES } from "./derived";
import { listed, listingOf } from "./number-line";
import { functionOutcomes, outcomes, type Scope } from "./outcomes";
import { isMany, isNull, one, scalarOf, type Values } from "./values";

/** SQL's three truth values, and `undefined` where it cannot be told. */
export type Truth = boolean | null | undefined;

/** What a condition gives for a part of a cell's rows. */
export interface Tested {
  readonly cell: Cell;
  readonly holds: Truth;
}

const CONDITIONS = new Set(["and", "or", "not", "in", "isnull", "isnotnull", "=", "<=>", "<", "<=", ">", ">="]);

export const isCondition = (call: Call): boolean => CONDITIONS.has(call.name);

const truthOf = (values: Values): Truth =>
  !isMany(values) && (typeof values.value === "boolean" || values.value === null) ? values.value : undefined;

function connective(name: "and" | "or", call: Call, cell: Cell, scope: Scope): Tested[] {
  const decides = name === "or";
  const decided: Tested[] = [];
  let open: Tested[] = [{ cell, holds: !decides }];
  for (const operand of splitAt(name, call)) {
    if (decided.length + open.length > MAX_CELLS)
      return [...decided, ...open.map((part) => ({ ...part, holds: undefined }))];
    open = concatMap(open, (before) =>
      tested(operand, before.cell, scope).flatMap((part) => {
        if (part.holds === decides) decided.push(part);
        if (part.holds === decides) return [];
        return part.holds === !decides || before.holds === undefined ? { ...part, holds: before.holds } : part;
      }),
    );
  }
  return [...decided, ...open];
}

/** Tries each value, where the condition turns on one column that has few. */
function triedOneByOne(condition: Expr, cell: Cell, scope: Scope): Tested[] | undefined {
  const valuesOf = (id: number): Values => cell.values[scope.columns.indexOf(id)] as Values;
  const [column, another] = referencesOf(condition).filter(({ id }) => isMany(valuesOf(id)));
  const even = column && valuesOf(column.id);
  if (!even || !isMany(even) || another || !isDeterministic(condition)) return undefined;
  const listing = listingOf(even);
  const candidates = listing && listing.length <= MAX_TRIED_VALUES ? listing.values() : undefined;
  const truths = candidates?.map((candidate) =>
    evaluate(condition, ({ id }) => {
      const values = valuesOf(id);
      return isMany(values) ? candidate : scalarOf(values.value);
    }),
  );
  if (!candidates || !truths || truths.includes(undefined)) return undefined;
  return [true, false, null].flatMap((holds) => {
    const [first, ...others] = candidates.filter((_, index) => truths[index] === holds);
    if (first === undefined) return [];
    if (others.length + 1 === candidates.length) return { cell, holds };
    const values = others.length > 0 ? listed([first, ...others], even.type, even) : one(first);
    const share = (others.length + 1) / candidates.length;
    return { cell: withValues(cell, share, column, values, even, scope), holds };
  });
}

function nullTest({ name, args }: Call, cell: Cell, scope: Scope): Tested[] {
  return outcomes(args[0] as Expr, cell, scope).map(({ cell: part, values }) => {
    if (name === "isnotnull") return { cell: part, holds: !isNull(values) };
    return { cell: part, holds: isMany(values) && values.nullsMissing ? undefined : isNull(values) };
  });
}

const readsColumnPlainly = ({ args }: Call): boolean =>
  args.every((arg) => ["attribute", "literal"].includes((arg.kind === "cast" ? arg.child : arg).kind));

/** Splits a cell into the parts for which the condition is true, false, NULL or not to be told. */
export function tested(condition: Expr, cell: Cell, scope: Scope): Tested[] {
  const asTruths = (found: ReturnType<typeof outcomes>): Tested[] =>
    found.map((outcome) => ({ cell: outcome.cell, holds: truthOf(outcome.values) }));
  if (condition.kind !== "call" || condition.args.length === 0 || ["case", "coalesce"].includes(condition.name))
    return asTruths(outcomes(condition, cell, scope));
  const { name } = condition;
  if (name === "and" || name === "or") return connective(name, condition, cell, scope);
  if (name === "isnull" || name === "isnotnull") return nullTest(condition, cell, scope);
  if (name === "not") {
    const parts = tested(condition.args[0] as Expr, cell, scope);
    return parts.map((part) => (typeof part.holds === "boolean" ? { ...part, holds: !part.holds } : part));
  }
  const plain = isCondition(condition) && readsColumnPlainly(condition);
  const tried = plain ? undefined : triedOneByOne(condition, cell, scope);
  if (tried) return tried;
  if (isCall(condition, "in")) return membership(condition, cell, scope);
  return isCondition(condition) ? compared(condition, cell, scope) : asTruths(functionOutcomes(condition, cell, scope));
}
