import { isPhrase, type Phrase, phrase } from "../base";
import { saltOf } from "../detectors";
import { type Expr, type Join, newAttribute, outputOf, type Plan } from "../logical";
import type { JoinPrediction } from "../runtime";
import { shuffleableJoin } from "./legality";

export const filtered = (child: Plan, condition: Expr): Plan => ({
  kind: "filter",
  child,
  condition,
  origin: child.origin,
});

/** The union of a split. Its second join gets a new `written`, so that the first can still be found by the old one. */
export function union(main: Join, other: Join): Plan {
  const { origin } = main;
  const output = outputOf(main);
  const renamed = (child: Plan): Plan => ({
    kind: "project",
    child,
    columns: output.map((expr) => ({ attribute: newAttribute(expr.name, expr.type), expr })),
    origin,
  });
  const children = [main, { ...other, written: other.written && { ...other.written } }].map(renamed);
  const columns = output.map(({ name, type }) => newAttribute(name, type));
  const restored = output.map((attribute, index) => ({ attribute, expr: columns[index] as Expr }));
  return { kind: "project", child: { kind: "union", children, columns, origin }, columns: restored, origin };
}

export function splittable(prediction: JoinPrediction): Join | Phrase {
  const join = shuffleableJoin(prediction);
  return !isPhrase(join) && saltOf(prediction) ? phrase`The join is salted already.` : join;
}
