import type { AddSalt, FixExpr } from "@joinlens/engine/fixes";
import { otherSide, SIDES, type Side } from "@joinlens/engine/logical";
import type { TextEdit } from "../../../documents/mapped-text";
import type { FixContext } from "../../context";
import { saltColumnName } from "../../text";
import { requireKnownCallers } from "../callers";
import { addStepAfter, breakBefore, isMethodCall } from "../chain";
import { addEqualities, addKeyNames } from "../condition";
import { editsOfDrafts } from "../draft";
import { defineHotTests, hashedColumns, printPython } from "../expressions";
import { hoistSide, JoinCall, replaceSide, selfJoinMentions } from "../join-call";

/** A short side gets a variable. In a chain, the steps join the chain. */
function addSalt(call: JoinCall, side: Side, isSpread: boolean, steps: readonly string[]): void {
  const node = call.sides[side];
  const link = side === "left" ? call.node : node;
  const isChained = isMethodCall(link) && breakBefore(call, link) !== undefined;
  const hasMoved = call.changes.some(({ start, end }) => start === node.start && end === node.end);
  if (selfJoinMentions(call, side).length > 0 || (!hasMoved && !isChained && call.canHoist && call.isMovable(side))) {
    replaceSide(call, side, isSpread ? "salted" : "copied", [call.textOf(node), ...steps].join("."));
  } else call.addStep(side, ...steps);
}

function addSalts(call: JoinCall, fix: AddSalt, columnOf: (side: Side) => string): void {
  const { spread, by, join } = fix;
  const factor = call.constant("salt_factor", String(fix.factor));
  const hot = fix.hot && defineHotTests(call, fix.hot, spread);
  const defined = new Map<FixExpr, string>();
  if (fix.hot && hot) for (const side of SIDES) defined.set(fix.hot.tests[side], hot[side].test);
  const hoist = (): string | undefined => hoistSide(call, spread, call.variable("unsalted", spread));
  const hashed = hashedColumns(call, by, { node: call.sides[spread], plan: join[spread], hoist });
  const print = (expr: FixExpr): string => printPython(call, expr, { factor, row: () => hashed, defined });
  defined.set(fix.rowSalt, call.define("row_salt", print(fix.rowSalt)));
  const own = print(fix.salts[spread]);
  const copies = call.define("every_salt", print(fix.salts[otherSide(spread)]));
  for (const side of SIDES) {
    const step = `withColumn(${call.string(columnOf(side))}, ${side === spread ? own : copies})`;
    addSalt(call, side, side === spread, hot?.[side].around(step) ?? [step]);
  }
}

export function salt(fix: AddSalt, context: FixContext): TextEdit[] {
  const call = new JoinCall(fix.join, context);
  call.requirePlainJoin();
  requireKnownCallers(call, "how");
  if (fix.hot) requireKnownCallers(call, "on");
  const { on, written, source } = call;
  const condition = written.using ? undefined : on;
  const spread = saltColumnName(written, source);
  // A condition has to tell the two columns apart.
  const copy = condition ? saltColumnName(written, source, "_copy") : spread;
  addSalts(call, fix, (side) => (side === fix.spread ? spread : copy));

  const column = (name: string): string => call.call("col", call.string(name));
  const [left, right] = fix.spread === "left" ? [spread, copy] : [copy, spread];
  if (condition) addEqualities(call, condition, [`${column(left)} == ${column(right)}`]);
  else addKeyNames(call, [spread]);
  // Another run of the same line may be of another type.
  const showsRight = [fix, ...(context.runs ?? [])].some(
    ({ join }) => join.type !== "left_semi" && join.type !== "left_anti",
  );
  const dropped = new Set(showsRight ? [left, right] : [left]);
  addStepAfter(call, call.node, `drop(${[...dropped].map((name) => call.string(name)).join(", ")})`);
  call.explainWith(fix);
  return editsOfDrafts([call]);
}
