// The tests that filters make of single columns. Their shares depend on how the rows fall on that column's values.
import { hasHole } from "@joinlens/engine/base";
import {
  type Expr,
  evaluate,
  isCall,
  operandsOf,
  referencesOf,
  type Scan,
  type TextPattern,
  textPatternOf,
} from "@joinlens/engine/logical";
import { textHash } from "@joinlens/engine/spark";

export interface ColumnTest {
  readonly name: string;
  /** It asks for more than equality, so the order of the values matters. */
  readonly isOrdered: boolean;
  /**
   * Spark's hash of each value that it names, in lower case. A value may come from a variable, and so the cell does not
   * spell it out.
   */
  readonly hashes: readonly number[];
  readonly pattern?: HashedPattern;
}

/** A pattern as the cell tests it, without its text. */
export type HashedPattern = Pick<TextPattern, "hash" | "fold"> & {
  /** The pattern of a `LIKE`, with `x` for each plain character. */
  readonly shape: string;
  /** Spark's hash of those characters. */
  readonly text: number;
};

function hashedPattern({ hash, fold, atStart, atEnd, characters }: TextPattern): HashedPattern {
  const run = characters.map((character) => (character === null ? "_" : "x")).join("");
  const shape = `${atStart ? "" : "%"}${run}${atEnd ? "" : "%"}`;
  return { hash, fold, shape, text: textHash(characters.join("")) as number };
}

/** Follows an expression to the tables' columns that it is computed from. */
interface Sources {
  of(expr: Expr): readonly { readonly scan: Scan; readonly name: string | undefined }[];
  isStored(expr: Expr): boolean;
}

const isAnyCall = (expr: Expr, names: readonly string[]): boolean => names.some((name) => isCall(expr, name));

function hashOf(expr: Expr): number[] {
  const value = evaluate(expr) ?? undefined;
  return value === undefined ? [] : [textHash(String(value).trim().toLowerCase()) as number];
}

export function columnTestsIn(condition: Expr, sources: Sources): (ColumnTest & { readonly scan: Scan })[] {
  const tests: (ColumnTest & { scan: Scan })[] = [];
  const pending = [condition];
  for (let test = pending.pop(); test; test = pending.pop()) {
    const operands = operandsOf(test);
    if (isAnyCall(test, ["and", "or", "not"])) {
      for (const operand of operands.toReversed()) pending.push(operand);
      continue;
    }
    const [subject = test, another] = operands.filter((operand) => referencesOf(operand).length > 0);
    if (another || test.kind === "subquery" || isAnyCall(test, ["isnull", "isnotnull"])) continue;
    const isEquality = isAnyCall(test, ["=", "<=>", "in"]);
    const isOrdered = !sources.isStored(isEquality ? subject : test);
    const hashes = isEquality ? operands.filter((operand) => operand !== subject).flatMap(hashOf) : [];
    const found = textPatternOf(test);
    const pattern = found && sources.isStored(found.column) ? hashedPattern(found) : undefined;
    const columns = sources.of(test);
    for (const { scan, name } of columns)
      if (name !== undefined && !hasHole(name)) tests.push({ scan, name, isOrdered, hashes, pattern });
  }
  return tests;
}
