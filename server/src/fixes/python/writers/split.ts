import { code, lineOf, phrase, sameName } from "@joinlens/engine/base";
import type { SplitHotKeys, SplitNullKeys } from "@joinlens/engine/fixes";
import { type Join, operatorsOf, otherSide, SIDES, type Side, type WrittenJoin } from "@joinlens/engine/logical";
import type { TextEdit } from "../../../documents/mapped-text";
import type { Expression } from "../../../python/syntax/nodes";
import { descendantsOf } from "../../../python/syntax/walk";
import type { FixContext } from "../../context";
import { refuse } from "../../context";
import { laterReads, runsOf, unknownReadersOf } from "../../later-uses";
import { requireKnownCallers } from "../callers";
import { addStepAfter, addStepBefore, isMethodCall, shared } from "../chain";
import { columnOf } from "../condition";
import { editsOfDrafts } from "../draft";
import { defineHotTests } from "../expressions";
import { hoistSide, isRepeatable, JoinCall, selfJoinMentions } from "../join-call";

/** Longer code gets a variable instead of being written twice. */
const MAX_REPEATED_LENGTH = 40;

/** Whether `alias.k` or `alias.*` reads a key that `on="k"` has hidden. */
function readsHiddenKey({ using = [], type, left, right }: WrittenJoin, parts: readonly string[]): boolean {
  const hidden = type === "full_outer" ? [...left, ...right] : type === "right_outer" ? left : right;
  return (
    using.some((key) => [key, "*"].some((name) => sameName(name, parts.at(-1) as string))) &&
    hidden.some(({ qualifier }) => sameName(qualifier.at(-1) ?? "", parts.at(-2) as string))
  );
}

/** After a union, Spark loses the hidden keys of all joins beneath, and Spark Connect loses every `df["x"]`. */
function checkLaterReads(call: JoinCall): void {
  const isHiddenKey = (join: Join, parts: readonly string[]): boolean =>
    operatorsOf(join).some((plan) => plan.kind === "join" && plan.written && readsHiddenKey(plan.written, parts));
  const lost = laterReads(call.join, call.context).find(
    ({ owner, parts, join }) => owner || parts.includes("_metadata") || isHiddenKey(join, parts),
  );
  if (lost) {
    refuse(
      phrase`Later code reads ${code(lost.parts.join("."))} from one side of this join, which it could not do through the union of a split.`,
    );
  }
  const hasAlias = operatorsOf(call.join).some((plan) => plan.kind === "alias" && plan.of === "alias");
  const runs = call.written.using && hasAlias ? runsOf(call.join, call.context) : [];
  if (runs.some(({ join, program }) => unknownReadersOf(join, program).length > 0)) {
    refuse(
      phrase`Later code has an expression that is not known. It may read a side's key by its alias, which it could not do through the union of a split.`,
    );
  }
  if (SIDES.some((side) => selfJoinMentions(call, side).length > 0)) {
    refuse(
      phrase`The condition of this self-join could not tell the filtered sides apart. Give both an alias() first.`,
    );
  }
}

function sharedSide(call: JoinCall, side: Side): string {
  const node = call.sides[side];
  // A second copy of a hint would do nothing in the branch that is broadcast.
  const hasHint = descendantsOf([node]).some((each) => isMethodCall(each) && each.callee.name.id === "hint");
  const isShort = node.end - node.start <= MAX_REPEATED_LENGTH && !hasHint;
  // Each call of `table` may see another version of it.
  const readsTable = descendantsOf([node]).some((each) => isMethodCall(each) && each.callee.name.id === "table");
  if (!readsTable && (call.canHoist ? isShort && call.isMovable(side) : call.isSimple(side))) return call.textOf(node);
  return (
    hoistSide(call, side, `${side}_side`) ??
    refuse(
      phrase`A split reads the ${side} side twice, and on ${lineOf(call.origin)} it cannot be given a variable. Move it into one first.`,
    )
  );
}

function sharedArgument(call: JoinCall, name: "on" | "how"): string | undefined {
  const node = call.around.arguments.get(name);
  if (!node) return undefined;
  const text = call.textOf(node);
  const repeats = isRepeatable([node]);
  const isLong = text.length > MAX_REPEATED_LENGTH || text.includes("\n");
  if (call.canHoist) return isLong || !repeats ? shared(call, node, `join_${name}`) : text;
  return repeats
    ? text
    : refuse(
        phrase`A split would work out ${code(name)} on ${lineOf(call.origin)} twice. Move it into a variable first.`,
      );
}

/** The steps that make a branch from a side's code. */
type Branch = (side: Side, frame: string) => string;

/** The join stays where it is, with `steps` on one side, and a second one over the other rows is added to it. */
function split(
  call: JoinCall,
  name: string,
  plan: () => { side: Side; steps: readonly string[]; branch: Branch },
): void {
  call.requirePlainJoin();
  call.requireOn();
  requireKnownCallers(call, "on");
  checkLaterReads(call);
  const [left, right] = SIDES.map((side) => sharedSide(call, side)) as [string, string];
  const { node } = call;
  const others = new Map<Expression | undefined, string | undefined>(
    (["on", "how"] as const).map((name) => [call.around.arguments.get(name), sharedArgument(call, name)]),
  );
  const { side, steps, branch } = plan();
  const args = node.args.map((arg) => {
    const value = arg.kind === "keyword" ? arg.value : arg;
    const text = value === call.sides.right ? branch("right", right) : (others.get(value) ?? call.textOf(value));
    return arg.kind === "keyword" ? `${arg.name.id}=${text}` : text;
  });
  const second = call.define(name, `${branch("left", left)}.${node.callee.name.id}(${args.join(", ")})`);

  if (side === "left") for (const step of steps) addStepBefore(call, node, step);
  else call.insert(call.sides.right.end, steps.map((step) => `.${step}`).join(""));
  addStepAfter(call, node, `union(${second})`);
}

export function splitHotKeys(fix: SplitHotKeys, context: FixContext): TextEdit[] {
  const call = new JoinCall(fix.join, context);
  const { hot, hotSide } = fix;
  split(call, "hot_rows", () => {
    // Without the coalesce, a NULL key would fail both the test and its negation.
    const isHot = defineHotTests(call, hot, hotSide, (test) => call.call("coalesce", test, call.call("lit", "False")));
    return {
      side: hotSide,
      steps: isHot[hotSide].around(`where(~${isHot[hotSide].test})`),
      branch: (side, frame) => {
        const rows = [frame, ...isHot[side].around(`where(${isHot[side].test})`)].join(".");
        return side === otherSide(hotSide) ? call.call("broadcast", rows) : rows;
      },
    };
  });
  call.explainWith(fix);
  return editsOfDrafts([call]);
}

export function splitNullKeys(fix: SplitNullKeys, context: FixContext): TextEdit[] {
  const call = new JoinCall(fix.join, context);
  split(call, "keyless_rows", () => {
    const tests = fix.keys.map((key) => `${columnOf(call, fix.side, key[fix.side])}.isNotNull()`);
    const hasKey = call.define("has_key", tests.join(" & "));
    const lacksKey = tests.length > 1 && !call.canHoist ? `~(${hasKey})` : `~${hasKey}`;
    return {
      side: fix.side,
      steps: [`where(${hasKey})`],
      // Spark drops a join with no rows on one side. What stays is the padding, in the right order and types.
      branch: (side, frame) => (side === fix.side ? `${frame}.where(${lacksKey})` : `${frame}.limit(0)`),
    };
  });
  call.explainWith(fix);
  return editsOfDrafts([call]);
}
