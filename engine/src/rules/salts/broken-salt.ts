import { code, lineOf, type Phrase, phrase } from "../../base";
import type { Catalog } from "../../catalog";
import { columnAt, declaredNulls, saltOf, straggler } from "../../detectors";
import type { FixId } from "../../fixes";
import { isSimulated, refusal, simulateFix, typeName } from "../../fixes";
import type { Program } from "../../logical";
import { isCall, otherSide, referencesOf, SIDES, type Side, someExpr } from "../../logical";
import type { JoinPrediction } from "../../runtime";
import { columnsUsedAbove, loneSuffix, type Salt, type SaltFault, saltFault, unjoinedSalt } from "../../salting";
import { salesJob } from "../example-tables";
import type { Report, Rule, RuleContext } from "../rule";
import { nameOf, percent } from "../wording";
import { rangeText, rowsWith, saltSteps, unlessShared } from "./salt-report";

function faultText(fault: SaltFault, salt: Salt, prediction: JoinPrediction): Phrase {
  const { factor } = salt;
  const name = (side: Side) => nameOf(prediction, side);
  switch (fault.kind) {
    case "nested-generator":
      return phrase`The job fails: Spark rejects the salt of ${name(fault.side)}, since ${code("explode")} stands inside another expression. Put the choice inside it.`;
    case "both-pick":
      return phrase`${factor ? `About ${percent(1 - 1 / factor)} of the` : "Most"} matches are lost: each side picks its own salt. One side needs a copy for every salt.`;
    case "both-copied":
      return phrase`Every match comes out ${factor ? `${factor} times` : "once for each salt"}: both sides are copied. One side must pick a single salt for each row.`;
    case "kept-side-copied":
      return phrase`Rows of ${name(fault.side)} come out up to ${factor ? `${factor} times` : "once for each salt"}: the salt copies the side that a ${typeName(prediction.type)} join keeps.`;
    case "fractions":
      return phrase`Almost every match is lost: the salt of ${name(fault.side)} is a fraction, never rounded to a whole number.`;
    case "values-differ": {
      const rows = fault.key === undefined ? [] : phrase` for ${rowsWith(fault.key)}`;
      const share = fault.lost === undefined ? "Some" : `About ${percent(fault.lost)} of the`;
      return phrase`${share} matches${rows} are lost: ${name(salt.spread)} is salted with ${rangeText(fault.picked)}, and ${name(otherSide(salt.spread))} is copied for ${rangeText(fault.copied)}.`;
    }
    case "repeated-copies":
      return phrase`Matches${fault.key === undefined ? [] : phrase` for ${rowsWith(fault.key)}`} are repeated: ${name(otherSide(salt.spread))} is copied more than once for the same salt.`;
    case "copies-collapse":
      return phrase`Most matches are lost: the deduplication on ${lineOf(fault.origin)} keeps only one of the copies of ${name(otherSide(salt.spread))}.`;
    case "null-salt":
      return phrase`Matches are lost: the salt of ${name(fault.side)} is NULL for the rows that its test does not pick. Give those a salt of 0.`;
    case "keys-collide":
      return fault.how === "sum"
        ? phrase`Wrong rows match: key 1 with salt 1 and key 2 with salt 0 can add up to the same number. Keep the salt a key of its own.`
        : phrase`Wrong rows match: with no separator, key 1 with salt 11 and key 11 with salt 1 are both ${code("111")}. Keep the salt a key of its own.`;
    case "separators-differ":
      return phrase`No rows match: one side puts ${code(`'${fault.left}'`)} between key and salt, and the other ${code(`'${fault.right}'`)}.`;
    case "written-differently":
      return phrase`No rows match: the salt of ${name(fault.side)} is a double, and is written ${code("3.0")} in the key where the other side writes ${code("3")}.`;
    case "spreads-nothing":
      return phrase`The salt spreads nothing: it is ${fault.cause === "key" ? "made from the join key alone" : "the same in every row"}, so a hot key still goes to one task.`;
  }
}

/** `concat_ws` leaves a NULL key out, so that NULL keys on the two sides become equal. */
function nullsStartToMatch(salt: Salt, catalog: Catalog): boolean {
  return SIDES.every((side) =>
    salt[side].branches.some(({ combination, keys, route }) => {
      if (combination?.kind !== "text" || !combination.skipsNulls || route.filters.length > 0) return false;
      return referencesOf(...keys).some((key) => declaredNulls(columnAt(route.sources.get(key.id), key, catalog)));
    }),
  );
}

function problem(salt: Salt, prediction: JoinPrediction, catalog: Catalog): Phrase | undefined {
  const fault = prediction.written?.written?.typeUnknown ? saltFault(salt, "inner") : saltFault(salt, prediction.type);
  if (fault) return faultText(fault, salt, prediction);
  if (nullsStartToMatch(salt, catalog)) {
    return phrase`Wrong rows match: ${code("concat_ws")} skips a NULL key, so the NULL keys of the two sides become equal. Keep the salt a key of its own.`;
  }
  const slow = straggler(prediction);
  const copied = otherSide(salt.spread);
  if (slow?.side !== copied || salt[copied].varies !== "copies" || slow.task.hotKeys.length === 0) return undefined;
  return phrase`The salt spreads nothing: the hot key is in ${nameOf(prediction, copied)}, which it copies, so each copy is as large as before.`;
}

/** The analyzer records a column that only one side has among the program's failures. */
function oneSidedColumn(prediction: JoinPrediction, lacking: Side, { failures }: Program): Phrase | undefined {
  const failure = failures.find(({ kind, origin }) => kind === "one-sided-column" && origin === prediction.origin);
  return (
    failure &&
    phrase`The job fails: ${nameOf(prediction, lacking)} has no column ${code(failure.column)}, since only the other side is salted.`
  );
}

function leftOut(prediction: JoinPrediction): Report | undefined {
  const { written, join, type, root } = prediction;
  const found =
    written && prediction.keys.left.length > 0 && !prediction.keys.uncertain ? unjoinedSalt(written) : undefined;
  if (!found || !written || type === "left_semi" || type === "left_anti") return undefined;
  const { copied, column, factor } = found;
  const isTested = [written, join].some(
    ({ condition }) => condition && referencesOf(condition).some(({ name }) => name === column.name),
  );
  if (isTested || columnsUsedAbove(root.plan, written, "read").has(column.id)) return undefined;
  return {
    message: phrase`Every match comes out ${factor} times: ${nameOf(prediction, copied)} is copied for each ${code(column.name)}, but the join does not compare the salts.`,
    fixes: () => [],
  };
}

function drawnInCondition({ written }: JoinPrediction): Report | undefined {
  if (!written?.condition || !someExpr(written.condition, (part) => isCall(part, "rand"))) return undefined;
  return {
    message: phrase`The job fails: Spark rejects ${code("rand()")} in a join's condition. Compute the salt as a column before the join.`,
    fixes: () => [],
  };
}

function suffixedAlone(prediction: JoinPrediction): Report | undefined {
  const found = prediction.written && loneSuffix(prediction.written);
  if (!found) return undefined;
  const [salted, bare] = [nameOf(prediction, found.salted), nameOf(prediction, otherSide(found.salted))];
  return {
    message: phrase`Matches are lost: the key of ${salted} has a salt added, and ${code(found.key.name)} of ${bare} has none. That side needs a copy for every salt.`,
    fixes: () => [],
  };
}

const FIXES: readonly FixId[] = ["repair-salt", "remove-salt"];

function saltReport(message: Phrase, salt: Salt, prediction: JoinPrediction, catalog: Catalog): Report {
  const fixes = (context: RuleContext) =>
    FIXES.map((id) => {
      const simulated = unlessShared(simulateFix(id, prediction, catalog), context);
      if (!isSimulated(simulated)) return simulated;
      if (nullsStartToMatch(salt, catalog)) return refusal(id, phrase`Join on the key and the salt as two columns.`);
      const leavesSkew = id === "remove-salt" && simulated.after && straggler(simulated.after);
      return leavesSkew ? refusal(id, phrase`A straggler would remain.`) : simulated;
    });
  return { message, related: saltSteps(salt), fixes };
}

function checkSalt(salt: Salt, prediction: JoinPrediction, catalog: Catalog): Report | undefined {
  const message = problem(salt, prediction, catalog);
  if (message) return saltReport(message, salt, prediction, catalog);
  return salt[otherSide(salt.spread)].varies ? undefined : suffixedAlone(prediction);
}

export const brokenSalt: Rule = {
  id: "broken-salt",
  severity: "error",
  summary: "A salt loses or repeats rows, fails to run, or spreads nothing.",
  explanation: `A salt is right when one side picks one value for each row, the other side has exactly one copy for each of
those values, and the join does not keep the copied side. JoinLens reads the values from the plan, however they are
spelled and whatever the column is called. This rule needs no statistics.

| Fault | Effect |
| --- | --- |
| Both sides pick a salt | All but 1 in N matches are lost |
| Both sides are copied, or the join leaves the salt out of its keys | Every match comes out N times |
| \`dropDuplicates\` on the key after the copies are made | All but 1 in N matches are lost |
| The kept side of an outer, semi or anti join is copied | Its rows are repeated |
| The values do not line up: \`round\`, \`ceil\`, \`hash(x) % N\`, \`randint(0, N)\`, a fraction | Some matches are lost |
| The two sides name different hot keys, or a \`when\` has no \`otherwise\` | Those keys lose matches |
| \`concat(key, salt)\` with no separator, \`key + salt\`, or \`concat_ws\` with NULL keys on both sides | Wrong rows match |
| A suffix on one side's key only | Those rows match nothing |
| \`explode\` inside \`when\`, \`rand()\` in the condition, or a salt column on one side only | The job fails |
| The salt is a constant or a hash of the key, or the hot side is the copied one | The skew stays |`,
  example: {
    language: "python",
    source: salesJob(`salted = events.withColumn("salt", (F.rand() * 32).cast("int"))
copies = customers.withColumn("salt", (F.rand() * 32).cast("int"))
result = salted.join(copies, ["customer_id", "salt"]).drop("salt")`),
    mended: { fix: "repair-salt" },
  },
  fixes: FIXES,
  checkJoinInProgram(prediction, catalog) {
    const rejected = drawnInCondition(prediction);
    const salt = rejected ? undefined : saltOf(prediction);
    const report = salt
      ? checkSalt(salt, prediction, catalog)
      : (rejected ?? leftOut(prediction) ?? suffixedAlone(prediction));
    const lacking = salt && SIDES.find((side) => salt.equality[side].kind === "opaque");
    if (!lacking) return report && (() => report);
    return ({ program }) => {
      const failure = oneSidedColumn(prediction, lacking, program);
      return failure ? saltReport(failure, salt, prediction, catalog) : report;
    };
  },
};
