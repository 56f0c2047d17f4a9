import fc from "fast-check";
import { expect, test } from "vitest";
import { readPastedPlan } from "../../server/src/logs/plans/pasted-plan";
import { readPlanInfo } from "../../server/src/logs/plans/plan-info";
import { MODES, PLANTED, RECORDED } from "../../server/src/logs/plans/testing/recorded-plans";
import { type RunPlan, sourceOf, UnreadableRun } from "../../server/src/runs";
import { anyDamage, damaged, NO_TIMEOUT, runs } from "./damage";

const CASES = RECORDED.flatMap(({ cases }) => Object.values(cases));
const anyText = fc.constantFrom(...CASES.flatMap(({ info: _, ...texts }) => Object.values(texts)));
const damages = fc.array(anyDamage, { minLength: 1, maxLength: 6 });

/** Each operator comes once and after its inputs, every figure is a number, and every key can be followed. */
function expectSound({ operators, root }: RunPlan) {
  const earlier = new Set();
  for (const operator of operators) {
    expect([...operator.children, ...operator.subqueries].every((input) => earlier.has(input))).toBe(true);
    expect(Object.values(operator.metrics).every(Number.isFinite)).toBe(true);
    earlier.add(operator);
    if (operator.kind !== "join") continue;
    expect(operator.keys.left).toHaveLength(operator.keys.right.length);
    for (const { columns } of operator.keys.left) sourceOf(operator, columns[0]);
  }
  expect([earlier.size, operators.at(-1)]).toEqual([operators.length, root]);
}

function readSoundly(text: string) {
  try {
    const run = readPastedPlan(text);
    for (const { plan, initialPlan } of run?.executions ?? [])
      for (const each of [plan, initialPlan]) expectSound(each);
    return run;
  } catch (error) {
    if (!(error instanceof UnreadableRun)) throw error;
    return error.message;
  }
}

test("damaged plan text gives a sound plan or a refusal", NO_TIMEOUT, () => {
  fc.assert(
    fc.property(anyText, damages, (text, harm) => void readSoundly(damaged(text, harm))),
    runs(1500),
  );
});

test("damaged lines of a log's plan give a sound plan", NO_TIMEOUT, () => {
  const property = fc.property(fc.constantFrom(...CASES), damages, fc.nat(3), ({ info }, harm, turn) => {
    let count = turn;
    const harmed = (_: string, value: unknown) =>
      typeof value === "string" && count++ % 4 === 0 ? damaged(value, harm) : value;
    expectSound(readPlanInfo(JSON.parse(JSON.stringify(info), harmed)).plan);
  });
  fc.assert(property, runs(300));
});

test("a plan that is cut off anywhere gives away no planted value", NO_TIMEOUT, () => {
  const property = fc.property(anyText, fc.noBias(fc.nat(100_000)), (text, length) => {
    expect(JSON.stringify(readSoundly(text.slice(0, length % text.length)) ?? "")).not.toMatch(PLANTED);
  });
  fc.assert(property, runs(500));
});

const PIECES = [
  "SECRET",
  "SECRET#7012",
  "(",
  ")",
  "[",
  "]",
  ", ",
  " ",
  "\n",
  "\n\n",
  " AND ",
  ": ",
  "=",
  "`",
  "/",
  "Inner",
  "+- ",
];
const anyLiteral = fc
  .array(fc.constantFrom(...PIECES), { minLength: 1, maxLength: 6 })
  .map((pieces) => `x${pieces.join("")}`);

test("no literal is kept, and none changes what a join is said to be", NO_TIMEOUT, () => {
  const keysOf = (plan: RunPlan) =>
    plan.operators.flatMap((operator) =>
      operator.kind === "join" ? [{ type: operator.type, keys: operator.keys }] : [],
    );
  const idsOf = (keys) => [...keys.left, ...keys.right].map(({ columns }) => columns.map(({ id }) => id));
  const property = fc.property(fc.constantFrom(...RECORDED), anyLiteral, ({ cases: { literals } }, literal) => {
    const planted = (text: string) =>
      text.replaceAll("SECRET], [x#7012], Inner", literal).replaceAll("SECRET], SECRET#7012 (", literal);
    const info = JSON.parse(JSON.stringify(literals.info), (_, value) =>
      typeof value === "string" ? planted(value) : value,
    );
    const pasted = MODES.flatMap((mode) => readPastedPlan(planted(literals[mode])).executions.map(({ plan }) => plan));
    const [truth] = keysOf(readPlanInfo(literals.info).plan);
    for (const plan of [readPlanInfo(info).plan, ...pasted]) {
      expect(JSON.stringify(plan)).not.toMatch(PLANTED);
      for (const { type, keys } of keysOf(plan)) {
        expect(type).toBe("left_outer");
        expect([[], idsOf(truth.keys)]).toContainEqual(idsOf(keys));
      }
    }
  });
  fc.assert(property, runs(150));
});
