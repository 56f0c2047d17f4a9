import type { Fix } from "@joinlens/engine/fixes";
import { otherSide, SIDES, type Side } from "@joinlens/engine/logical";
import type { TextEdit } from "../../documents/mapped-text";
import type { FixContext } from "../fix-context";
import { saltColumnName } from "../names";
import { requireKnownCallers } from "./callers";
import { addStepAfter, breakBefore, isMethodCall } from "./chain";
import { addEqualities, addKeyNames } from "./condition";
import { editsOf } from "./edits";
import { defineHotTests } from "./hot-test";
import { JoinCall } from "./join-call";
import { everySalt, hashedColumns, ifHot, oneSalt } from "./salt-columns";
import { hoistSide, replaceSide, selfJoinMentions } from "./sides";

type Salt = Extract<Fix, { id: "salt" | "salt-hot-keys" }>;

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

function addSalts(call: JoinCall, fix: Salt, columnOf: (side: Side) => string): void {
  const { spread, by, join } = fix;
  const factor = call.constant("salt_factor", String(fix.factor));
  const hot = "hot" in fix ? defineHotTests(call, fix.hot, spread) : undefined;
  const hoist = (): string | undefined => hoistSide(call, spread, call.variable("unsalted", spread));
  const hashed = hashedColumns(call, by, { node: call.sides[spread], plan: join[spread], hoist });
  const own = ifHot(call, hot?.[spread].test, call.define("row_salt", oneSalt(call, factor, hashed)));
  const copies = call.define("every_salt", everySalt(call, factor, hot?.[otherSide(spread)].test));
  for (const side of SIDES) {
    const step = `withColumn(${call.string(columnOf(side))}, ${side === spread ? own : copies})`;
    addSalt(call, side, side === spread, hot?.[side].around(step) ?? [step]);
  }
}

export function salt(fix: Salt, context: FixContext): TextEdit[] {
  const call = new JoinCall(fix.join, context);
  call.requirePlainJoin();
  requireKnownCallers(call, "how");
  if ("hot" in fix) requireKnownCallers(call, "on");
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
  return editsOf([call]);
}
