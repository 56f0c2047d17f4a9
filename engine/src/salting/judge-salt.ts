import {
  type Attribute,
  type Expr,
  exprKey,
  exprText,
  type JoinType,
  otherSide,
  type Plan,
  SIDES,
  someExpr,
} from "../logical";
import { combinationFault } from "./combined-faults";
import { nestsGenerator, type Salt, type SaltBranch, type SaltSide } from "./find-salt";
import { isKept } from "./key-equalities";
import { type Definition, lineageOf } from "./lineage";
import { withoutCasts } from "./probes";
import type { SaltCase } from "./salt-cases";
import { valueFault } from "./salt-coverage";
import type { SaltFault } from "./salt-fault";
import { countOf } from "./salt-values";

const picksFreely = ({ branches }: SaltSide): boolean =>
  branches.some((branch) => branch.cases.some((one) => (countOf(one.values) ?? 2) > 1 && !isOfKey(one, branch)));

function isOfKey({ varies, by }: SaltCase, { realKeys }: SaltBranch): boolean {
  const keys = realKeys.map(withoutCasts);
  const isKey = ({ id }: Attribute): boolean => keys.some((key) => key.kind === "attribute" && key.id === id);
  return varies === "constant" || (varies === "derived" && by.every(isKey));
}

/** A loop whose length is not known is followed once, so the copies that it makes look like one unknown constant. */
const mayBeLoopCounter = ({ branches }: SaltSide): boolean =>
  branches.some(({ salt }) =>
    someExpr(salt, (part) => part.kind === "opaque" && part.cause === "constant" && !part.draws),
  ) && branches.every(({ cases }) => cases.every(({ varies }) => varies === "constant"));

/** The join takes only some of the salts, as where the code joins once for each. */
const isFilteredBySalt = ({ branches }: SaltSide): boolean =>
  branches.some(({ route, salt }) =>
    route.filters.some((test) => someExpr(test, (part) => exprKey(part) === exprKey(withoutCasts(salt)))),
  );

const isMadeBy = (plan: Plan, column: Attribute, definition: Definition | undefined): boolean =>
  lineageOf(plan, [column]).some(({ definitions }) => definitions.some(({ step }) => step === definition?.step));

/** The faults that show in how each side's salt varies, whatever its values. */
function shapeFault(salt: Salt, type: JoinType): SaltFault | undefined {
  const nested = SIDES.find((side) => salt[side].branches.some(({ route }) => route.definitions.some(nestsGenerator)));
  if (nested) return { kind: "nested-generator", side: nested };
  const [spread, other] = [salt[salt.spread], salt[otherSide(salt.spread)]];
  if (spread.varies === "copies") return { kind: "both-copied" };
  if (other.varies === "copies" && spread.varies && isKept({ type }, otherSide(salt.spread))) {
    return { kind: "kept-side-copied", side: otherSide(salt.spread) };
  }
  const across = other.varies === "copies" ? other.definition?.across : undefined;
  if (across?.kind === "distinct" && !across.keys.some((key) => isMadeBy(across.child, key, other.definition))) {
    return { kind: "copies-collapse", origin: across.origin };
  }
  if (spread.cases.some(({ values, varies }) => !values.whole && varies === "random")) {
    return { kind: "fractions", side: salt.spread };
  }
  if (!spread.varies || !other.varies || other.varies === "copies") return undefined;
  if (mayBeLoopCounter(other) || isFilteredBySalt(spread)) return undefined;
  if (other.varies === "constant" && spread.cases.some(({ when }) => when.length > 0)) return undefined;
  const drawnOnce = ({ branches }: SaltSide): string | undefined =>
    branches
      .map(({ salt: expr }) => expr)
      .filter((expr) => someExpr(expr, (part) => "draws" in part))
      .map(exprKey)[0];
  const drawsDiffer = drawnOnce(spread) !== undefined && drawnOnce(spread) !== drawnOnce(other);
  // The same function of columns that match anyway gives both sides the same number.
  const alike =
    spread.varies === "derived" &&
    exprText(spread.branches[0]?.salt as Expr) === exprText(other.branches[0]?.salt as Expr);
  return drawsDiffer || ((picksFreely(spread) || picksFreely(other)) && !alike) ? { kind: "both-pick" } : undefined;
}

function idleFault(salt: Salt): SaltFault | undefined {
  const spread = salt[salt.spread];
  if (!spread.varies || picksFreely(spread)) return undefined;
  return {
    kind: "spreads-nothing",
    cause: spread.cases.some(({ varies }) => varies === "derived") ? "key" : "constant",
  };
}

/** The gravest thing that is certainly wrong with a salt. `type` is the join's, once Spark has simplified it. */
export const saltFault = (salt: Salt, type: JoinType): SaltFault | undefined =>
  shapeFault(salt, type) ??
  (isFilteredBySalt(salt[salt.spread]) ? undefined : valueFault(salt)) ??
  combinationFault(salt) ??
  idleFault(salt);
