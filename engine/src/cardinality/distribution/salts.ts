import { code, type Missing, phrase } from "../../base";
import { type Expr, exprText } from "../../logical";
import { countOf, type SaltCase, type SaltValues, saltCases } from "../../salting";
import type { DataType } from "../../spark";
import { gathered } from "../estimate";
import { lazyListing, valueAt } from "./number-line";
import { COUNTLESS, type Many, many, one, shapeless, type Values } from "./values";

const salts = new WeakMap<Expr, SaltCase | undefined>();

/** The few numbers that an expression takes, where it picks among them in the same way for every row. */
export function plainSalt(expr: Expr): SaltCase | undefined {
  if (!salts.has(expr)) {
    const [only, another] = saltCases(expr) ?? [];
    salts.set(expr, !another && only?.when.length === 0 && only.varies !== "constant" ? only : undefined);
  }
  return salts.get(expr);
}

function saltAt(number: number, type: DataType): ReturnType<typeof valueAt> {
  if (type.kind === "string") return String(number);
  return type.kind === "unknown" ? BigInt(Math.round(number)) : valueAt(number, type);
}

/** Each of a salt's numbers, as often as any other. */
export function saltValues(values: SaltValues, type: DataType, gap: Missing): Values {
  const { min, max, whole, listed } = values;
  if (min === undefined || max === undefined) return shapeless(type, [gap]);
  const count = countOf(values);
  const span = type.kind === "string" ? undefined : { min, max, whole };
  if (count === undefined) return many(type, COUNTLESS, { span });
  if (count === 1) return one(saltAt(min, type) ?? null);
  if (!listed && type.kind !== "string") return many(type, count, { span });
  const numbers = (): readonly number[] => listed ?? Array.from({ length: count }, (_, index) => min + index);
  return many(type, count, { span, listing: lazyListing(count, () => numbers().map((it) => saltAt(it, type))) });
}

/** A salt that is a function of columns takes no more values than they do. `inputs` stands for those columns. */
export function derivedSalt(expr: Expr, all: Many, inputs: Many): Many {
  const { count = COUNTLESS, sources, nullsMissing } = inputs;
  const varies = inputs.shapeless ? [phrase`${code(exprText(expr))} spreads the rows evenly`] : [];
  const assumptions = gathered(inputs.assumptions, varies);
  if (all.count === undefined) return all;
  if (count >= all.count) return { ...all, sources, nullsMissing, assumptions };
  return { ...inputs, count, span: all.span };
}
