import { assumed, code, concatMap, lineOf, phrase } from "../../base";
import {
  type Attribute,
  type Call,
  type Expr,
  evaluate,
  exprText,
  type Generate,
  isCall,
  literal,
} from "../../logical";
import { countOf, saltCases } from "../../salting";
import { byColumn, type Dataset, groupOver, groupsBeside, settledGroup, unknownData, unmodelled } from "../dataset";
import { type Cell, coarsened, normalised, shareOf } from "../distribution/cells";
import {
  branchOutcomes,
  jointOutcomes,
  newScope,
  type Outcome,
  outcomes,
  type Scope,
  unreadable,
} from "../distribution/outcomes";
import { saltValues } from "../distribution/salts";
import { isUniform, listed, NULL, scalarOf, singleValue, unknownValues, type Values } from "../distribution/values";
import { boundedLike, gathered, mapped, ranged } from "../estimate";

/** The upper bound that is assumed for an array of unknown length. */
const LONG_ARRAY = 100;

/** A part of the input's rows with one element each. Its share counts the copies, so shares add up to the fan-out. */
type Element = Outcome & { readonly unknownLength?: boolean };

const elementColumn = ({ added }: Generate): Attribute => added.at(-1) as Attribute;

const copied = (cell: Cell, values: Values, copies: number): Element => ({
  cell: { ...cell, share: cell.share * copies },
  values: isUniform(values) ? { ...values, copies: true } : values,
});

const unknownElement = (array: Expr, plan: Generate, cell: Cell, scope: Scope): Element => ({
  cell,
  values: unknownValues(elementColumn(plan).type, [unreadable(array, scope)]),
  unknownLength: true,
});

function sequenceElements(array: Call, plan: Generate, whole: Cell, scope: Scope): Element[] {
  return jointOutcomes(array.args, whole, scope).map(({ cell, all }) => {
    const args = array.args.map((arg, at) => {
      const values = all[at] as Values;
      const value = isUniform(values) ? undefined : scalarOf(values.value);
      return value === undefined ? arg : literal(value, arg.type);
    });
    const [salt, another] = saltCases({ ...plan.generator, name: "explode", args: [{ ...array, args }] }) ?? [];
    const count = salt && !another ? countOf(salt.values) : undefined;
    if (!salt || count === undefined) return unknownElement(array, plan, cell, scope);
    return copied(cell, saltValues(salt.values, elementColumn(plan).type, unreadable(array, scope)), count);
  });
}

function elementsOf(array: Expr, plan: Generate, cell: Cell, scope: Scope): Element[] {
  if (array.kind === "cast") return elementsOf(array.child, plan, cell, scope);
  if (isCall(array, "case"))
    return branchOutcomes(array, cell, scope, (branch, part) => elementsOf(branch, plan, part, scope));
  if (isCall(array, "sequence")) return sequenceElements(array, plan, cell, scope);
  if (array.kind === "literal" && array.value === null) return plan.outer ? [{ cell, values: NULL }] : [];
  if (!isCall(array, "array")) return [unknownElement(array, plan, cell, scope)];
  const constants = array.args.map((element) => evaluate(element));
  if (constants.length === 0 || !constants.every((value) => value !== undefined && value !== null))
    return concatMap(array.args, (element) => outcomes(element, cell, scope));
  const values =
    constants.length === 1 ? singleValue(constants[0] ?? null) : listed(constants, elementColumn(plan).type);
  return [copied(cell, values, constants.length)];
}

export function generatedData(input: Dataset, plan: Generate): Dataset {
  const { generator, origin } = plan;
  const { rows } = input;
  if (!rows.known) return unknownData(rows.missing);
  const gaps = gathered(input.gaps, unmodelled(plan, exprText(generator)));
  const [array] = generator.args;
  if (generator.name === "json_tuple" || !array || plan.added.length === 0) return { ...input, gaps };
  const stacked = generator.name === "stack" ? evaluate(array) : undefined;
  if (stacked) return { ...input, gaps, uniqueKeys: [], rows: mapped(rows, (amount) => amount * Number(stacked)) };

  const read = settledGroup(groupOver(input, [array]), rows.likely);
  const scope = newScope(read.columns, origin);
  const elements = concatMap(read.cells, (cell) => elementsOf(array, plan, cell, scope));
  const { id } = elementColumn(plan);
  const cells = elements.map(({ cell, values }) => ({ share: cell.share, values: [...cell.values, values] }));
  const copies = shareOf(cells);
  const group =
    generator.name === "inline" ? read : { columns: [...read.columns, id], cells: coarsened(normalised(cells)) };
  const once = assumed(
    "share",
    phrase`${code(exprText(generator))} (${lineOf(origin)}) gives one row for each, as its length is not known`,
  );
  const areDifferent = elements.every(({ values }) => !isUniform(values) || values.copies);
  return {
    ...input,
    rows: elements.some((element) => element.unknownLength)
      ? boundedLike(
          ranged(0, rows.likely * copies, rows.high * copies * LONG_ARRAY, gathered(rows.assumptions, [once])),
          rows,
        )
      : mapped(rows, (amount) => amount * copies),
    groups: byColumn([...groupsBeside(input, read).map((other) => settledGroup(other, rows.likely)), group]),
    gaps,
    uniqueKeys: areDifferent ? input.uniqueKeys.map((key) => ({ ...key, columns: [...key.columns, id] })) : [],
  };
}
