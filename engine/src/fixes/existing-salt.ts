import { coerce } from "../analyzer";
import type { Origin } from "../base";
import { code, isPhrase, lineOf, type Phrase, phrase } from "../base";
import type { KeyPair } from "../detectors";
import { saltOf, visibleColumn, withoutImplicitCast } from "../detectors";
import {
  allOf,
  type Expr,
  expressionsOf,
  exprKey,
  type Join,
  literal,
  newAttribute,
  operatorsOf,
  outputOf,
  type Plan,
  passed,
  referencesOf,
  SIDES,
  type Side,
  splitAt,
  transformUpWithSubqueries,
  type VisibleColumn,
} from "../logical";
import type { JoinPrediction } from "../runtime";
import { type Definition, isNumberList, type Salt } from "../salting";
import { INT } from "../spark";
import { shuffleableJoin } from "./legality";

/** What a definition's step reads: for a cross join, the side that is not the list of salts. */
export function inputOf(step: Definition["step"]): Plan {
  if (step.kind !== "join") return step.child;
  return isNumberList(step.right) ? step.left : step.right;
}

/** The step with a fixed salt, and no copies. */
function neutralized(step: Definition["step"], { attribute }: Definition): Plan {
  const zero = coerce(literal(0n), attribute.type);
  if (step.kind === "project") {
    return {
      ...step,
      columns: step.columns.map((named) => (named.attribute.id === attribute.id ? { attribute, expr: zero } : named)),
    };
  }
  const child = inputOf(step);
  const kept = new Set(outputOf(child).map(({ id }) => id));
  const columns = outputOf(step).map((column) =>
    kept.has(column.id) ? passed(column) : { attribute: column, expr: zero },
  );
  return { kind: "project", child, columns, origin: step.origin };
}

/** The join as it would be with no salt. A key that holds its salt keeps a fixed one. */
export function unsalted(join: Join, salt: Salt): Join {
  const side = (which: Side): Plan => {
    const { definition } = salt[which];
    return transformUpWithSubqueries(join[which], (plan, original) =>
      original === definition?.step ? neutralized(plan as Definition["step"], definition) : plan,
    );
  };
  const rest = splitAt("and", join.condition).filter(
    (part) => salt.combined || exprKey(part) !== exprKey(salt.equality.test),
  );
  return { ...join, left: side("left"), right: side("right"), condition: allOf(rest) };
}

/** Says which other step depends on the salt's definition, if any does. */
function otherUse(root: Plan, join: Join, definition: Definition | undefined): Phrase | undefined {
  if (!definition) return undefined;
  const { across, attribute } = definition;
  if (across) return phrase`The step on ${lineOf(across.origin)} works across rows, so it would change with the salt.`;
  const salted = new Set([attribute.id]);
  const reads = (expr: Expr): boolean => referencesOf(expr).some(({ id }) => salted.has(id));
  for (const plan of operatorsOf(root)) {
    if (plan.kind === "project") {
      for (const named of plan.columns) if (reads(named.expr)) salted.add(named.attribute.id);
    } else if (plan !== join && expressionsOf(plan).some(reads) && !isWhereOf(plan, join)) {
      return phrase`The step on ${lineOf(plan.origin)} reads ${code(attribute.name)} too.`;
    }
  }
  return undefined;
}

const isWhereOf = (plan: Plan, join: Join): boolean => plan.kind === "filter" && plan.child === join && !join.condition;

/** A salt that the code has already. */
export interface ExistingSalt {
  readonly join: Join;
  /** The two salt columns. */
  readonly salt: KeyPair;
  /** The step that makes each column: a projection, a generator or a cross join. */
  readonly definitions: { readonly [side in Side]?: Origin };
}

export interface EditableSalt extends ExistingSalt {
  readonly found: Salt;
}

/** The join's salt, if each of its columns is made by one step that serves only this join. */
export function editableSalt(prediction: JoinPrediction): EditableSalt | Phrase {
  const join = shuffleableJoin(prediction);
  if (isPhrase(join)) return join;
  const found = saltOf(prediction);
  if (!found) return phrase`The join has no salt.`;
  const columnOf = (side: Side): VisibleColumn | undefined => {
    const { definition } = found[side];
    const operand = withoutImplicitCast(found.equality[side]);
    if (operand.kind === "opaque") return visibleColumn(join, side, newAttribute(operand.label, INT));
    const column = found.combined ? definition?.attribute : operand;
    return definition && column?.kind === "attribute" ? visibleColumn(join, side, column) : undefined;
  };
  const [left, right] = [columnOf("left"), columnOf("right")];
  if (!left || !right) return phrase`The ${left ? "right" : "left"} side's salt is not a column that one step makes.`;
  const obstacle = SIDES.map((side) => otherUse(prediction.root.plan, join, found[side].definition)).find(Boolean);
  if (obstacle) return obstacle;
  const definitions = { left: found.left.definition?.step.origin, right: found.right.definition?.step.origin };
  return { join, found, salt: { left, right, type: INT }, definitions };
}
