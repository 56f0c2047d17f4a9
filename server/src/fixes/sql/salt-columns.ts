import { code, phrase } from "@joinlens/engine/base";
import type { Salting } from "@joinlens/engine/fixes";
import {
  type Expr,
  expressionsOf,
  operatorsOf,
  type Plan,
  referencesOf,
  type Side,
  type VisibleColumn,
} from "@joinlens/engine/logical";
import { refuse } from "../refusal";
import {
  afterQualifier,
  dropsRight,
  holds,
  joinsOf,
  namesOf,
  sameName,
  stableName,
  tableHolding,
  tablesOf,
} from "./from-clause";
import type { JoinPlace } from "./join-place";
import { dotted } from "./spelling";

/** What a step computes or reads, and does not just pass on. */
function namedBy(step: Plan): readonly Expr[] {
  if (step.kind === "distinct") return step.bySubset ? step.keys : [];
  if (step.kind !== "project") return expressionsOf(step);
  return step.columns.flatMap(({ attribute, expr }) =>
    expr.kind === "attribute" && expr.name === attribute.name ? [] : [attribute, expr],
  );
}

/** Whether the query could not run without this column on that side, whatever the config lists. */
function isNamedByQuery(place: JoinPlace, { spread }: Salting, column: VisibleColumn): boolean {
  const table = tableHolding(place.side(spread), column);
  const isQualified = namesOf(place.block).some(
    (name) => table && sameName(afterQualifier(table, name.parts)?.[0], column.name) && place.draft.isLiteral(name),
  );
  const steps = operatorsOf(place.join[spread]);
  const readsOneTable = steps.filter((step) => !("child" in step)).length === 1;
  return (
    isQualified ||
    (readsOneTable && referencesOf(...steps.flatMap(namedBy)).some(({ name }) => sameName(name, column.name)))
  );
}

/** The columns that a salt hashes, or nothing for the whole row. SQL cannot ask whether a column is there. */
export function hashedColumns(place: JoinPlace, salting: Salting): readonly VisibleColumn[] | undefined {
  const { columns, read, wholeRow } = salting.by;
  const isNamed = (column: VisibleColumn): boolean => isNamedByQuery(place, salting, column);
  // Part of a primary key may vary little, so it serves only where the whole row cannot.
  const best = wholeRow && !columns.every(isNamed) ? [] : columns.filter(isNamed);
  const named = best.length > 0 ? best : read.filter(isNamed);
  if (named.length > 0) return named;
  if (wholeRow) return undefined;
  return refuse(
    phrase`Some columns may fail, or differ when a task is retried, so the salt must pick others, such as ${code(columns[0]?.name ?? "")}. Name one in the query first, with its table's alias.`,
  );
}

/** Every column of a side, as a lateral subquery names them. */
export function starsOfSide(place: JoinPlace, side: Side): string {
  const relation = place.side(side);
  const names = tablesOf(relation)
    .filter(
      (table) => !table.lateral && !joinsOf(relation).some((join) => dropsRight(join) && holds(join.right, table)),
    )
    .flatMap((table) => stableName(place.draft, table) ?? []);
  if (names.length === 0) refuse(phrase`The salt hashes the rows of the ${side} side, which needs an alias for that.`);
  return names.map((name) => `${dotted(name)}.*`).join(", ");
}
