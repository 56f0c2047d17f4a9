import { type Attribute, type Expr, isCall, mapOperands, referencesOf } from "../../logical";
import type { Group } from "./cells";
import { plainSalt } from "./salts";
import { isMany } from "./values";

/** The hot values and NULLs of up to this many columns are crossed with each other. More would pass `MAX_CELLS`. */
const MAX_CROSSED_COLUMNS = 3;
/** Stands for the values of a column that states no count. One that is known to have more is the surer choice. */
const UNCOUNTED = 10_000;

/** How many values the column has, less the more of its rows share a single one. */
function varietyOf({ id }: Attribute, groups: ReadonlyMap<number, Group>): number {
  const group = groups.get(id);
  if (!group) return UNCOUNTED;
  const at = group.columns.indexOf(id);
  // The effective number of values, 1/Σp².
  const chanceOfSame = group.cells.reduce((sum, { share, values }) => {
    const held = values[at];
    return sum + share ** 2 / (held && isMany(held) ? (held.count ?? UNCOUNTED) : 1);
  }, 0);
  return 1 / chanceOfSame;
}

/** A salt that hashes a whole row spreads it about as well as the row's most varied column does, and is read as that. */
export function withNarrowSalts(expr: Expr, groups: ReadonlyMap<number, Group>): Expr {
  if (expr.kind === "attribute" || expr.kind === "literal") return expr;
  const [hash, modulus] = isCall(expr, "pmod") ? expr.args : [];
  const columns = hash && modulus && plainSalt(expr)?.varies === "derived" ? referencesOf(hash) : [];
  if (!isCall(expr, "pmod") || !hash || !modulus || columns.length <= MAX_CROSSED_COLUMNS)
    return mapOperands(expr, (operand) => withNarrowSalts(operand, groups));
  const best = columns.reduce((a, b) => (varietyOf(b, groups) > varietyOf(a, groups) ? b : a));
  if (varietyOf(best, groups) < UNCOUNTED) return expr;
  return { ...expr, args: [{ kind: "call", name: "xxhash64", args: [best], type: hash.type }, modulus] };
}
