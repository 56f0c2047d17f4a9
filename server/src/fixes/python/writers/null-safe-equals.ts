import { code, lineOf, phrase, sameName } from "@joinlens/engine/base";
import type { KeyPair } from "@joinlens/engine/detectors";
import type { NullSafeEquals } from "@joinlens/engine/fixes";
import { referencesOf, SIDES, type Side } from "@joinlens/engine/logical";
import type { TextEdit } from "../../../documents/mapped-text";
import type { Expression } from "../../../python/syntax/nodes";
import { descendantsOf } from "../../../python/syntax/walk";
import type { FixContext } from "../../context";
import { refuse } from "../../context";
import { laterReads } from "../../later-uses";
import { unusedColumnName } from "../../text";
import { requireKnownCallers } from "../callers";
import { addStepAfter, bracketed, unwrapped } from "../chain";
import { conjunctsOf, requireSpeltOut, spelledOn } from "../condition";
import { editsOfDrafts } from "../draft";
import { JoinCall } from "../join-call";

const SQL_EQUALITY = /(?<![\w.`])([\w.`]+)\s*(==?)\s*([\w.`]+)/dg;

/** Rewrites the key's `=` inside `F.expr("a.k = b.k AND …")`, and says whether it found just one. */
function inSqlText(call: JoinCall, on: Expression, { left, right }: KeyPair): boolean {
  const texts = descendantsOf([on]).filter((node) => node.kind === "literal" && !/\bor\b|\(/i.test(call.textOf(node)));
  const isNamed = (text: string | undefined, name: string): boolean =>
    sameName(text?.replaceAll("`", "").split(".").at(-1) ?? "", name);
  const places = texts.flatMap((node) =>
    [...call.textOf(node).matchAll(SQL_EQUALITY)]
      .filter(
        ([, a, , b]) =>
          (isNamed(a, left.name) && isNamed(b, right.name)) || (isNamed(a, right.name) && isNamed(b, left.name)),
      )
      .map(({ indices }) => (indices?.[2] ?? []).map((index) => node.start + index) as [number, number]),
  );
  for (const [start, end] of places.length === 1 ? places : []) call.replace({ start, end }, "<=>");
  return places.length === 1;
}

/** The `a == b` of a conjunct that is that, or `(a == b) | (a.isNull() & b.isNull())`. */
function equalityIn(node: Expression): (Expression & { kind: "binary" }) | undefined {
  const inner = unwrapped(node);
  if (inner.kind !== "binary") return undefined;
  if (inner.operator === "|") return equalityIn(inner.left) ?? equalityIn(inner.right);
  return inner.operator === "==" ? inner : undefined;
}

function inCondition(call: JoinCall, on: Expression, key: KeyPair): void {
  const ids = SIDES.map((side) => key[side].attribute.id);
  for (const { node, expr } of conjunctsOf(call)) {
    const read = referencesOf(expr);
    const equality = read.length === 2 && read.every(({ id }) => ids.includes(id)) ? equalityIn(node) : undefined;
    if (!equality) continue;
    call.replace(node, `${bracketed(call, equality.left)}.eqNullSafe(${call.textOf(equality.right)})`);
    return;
  }
  if (!inSqlText(call, on, key))
    refuse(phrase`The comparison of ${code(key.left.name)} is not spelt out on ${lineOf(call.origin)}.`);
}

/** `on="k"` has no null-safe form. It becomes a condition on renamed keys, which are then merged as `on="k"` does. */
function fromNames(call: JoinCall, on: Expression, using: readonly string[], keys: readonly KeyPair[]): void {
  const { written, join, context } = call;
  using.forEach(requireSpeltOut);
  const isSpeltOut = (on.kind === "list" ? on.items : [on]).every(({ kind }) => kind === "string");
  if (!isSpeltOut && context.runs?.some((run) => run.join.written?.using?.join() !== using.join())) {
    refuse(phrase`The keys on ${lineOf(call.origin)} differ from one run to the next.`);
  }
  requireKnownCallers(call, "on");
  requireKnownCallers(call, "how");
  const runs = [written, ...(context.runs ?? []).flatMap((run) => run.join.written ?? [])];
  if (runs.some(({ type }) => type !== written.type)) {
    refuse(
      phrase`The join on ${lineOf(call.origin)} runs with several types, which merge their keys differently. Write it with a condition first.`,
    );
  }
  const leftIsMerged =
    written.type !== "right_outer" &&
    written.type !== "full_outer" &&
    runs.every(
      ({ left }) =>
        // The order of a table's columns is only the config's word.
        left.every(({ attribute }) => attribute.type.kind !== "rest") &&
        using.every((name, index) => sameName(left[index]?.name ?? "", name)),
    );
  const renamed = leftIsMerged ? (["right"] as const) : SIDES;
  const lost = laterReads(join, context).find(({ parts }) =>
    ["*", ...using].some((name) => sameName(name, parts.at(-1) as string)),
  );
  if (lost)
    refuse(
      phrase`Later code reads ${code(lost.parts.join("."))} from one side. Write the join with a condition first.`,
    );

  const nameOn = (side: Side, name: string): string =>
    call.string(
      side === "left" && leftIsMerged
        ? name
        : unusedColumnName(`_${side}_${name.replace(/\W/g, "_")}`, written, call.source),
    );
  const columnOn = (side: Side, name: string): string => call.call("col", nameOn(side, name));
  for (const side of renamed)
    for (const name of using) call.addStep(side, `withColumnRenamed(${call.string(name)}, ${nameOn(side, name)})`);
  const comparisons = using.map((name) => {
    const [left, right] = [columnOn("left", name), columnOn("right", name)];
    return keys.some((key) => sameName(key.left.name, name)) ? `${left}.eqNullSafe(${right})` : `${left} == ${right}`;
  });
  call.replace(
    on,
    call.define("keys_match", comparisons.length > 1 ? `[${comparisons.join(", ")}]` : comparisons.join()),
  );

  const merged = (name: string): string =>
    written.type === "full_outer"
      ? call.call("coalesce", nameOn("left", name), nameOn("right", name))
      : columnOn(written.type === "right_outer" ? "right" : "left", name);
  if (!leftIsMerged) {
    addStepAfter(
      call,
      call.node,
      `select(${using.map((name) => `${merged(name)}.alias(${call.string(name)})`).join(", ")}, ${call.string("*")})`,
    );
  }
  const shown = renamed.filter(
    (side) => side === "left" || (written.type !== "left_semi" && written.type !== "left_anti"),
  );
  if (shown.length > 0)
    addStepAfter(
      call,
      call.node,
      `drop(${shown.flatMap((side) => using.map((name) => nameOn(side, name))).join(", ")})`,
    );
}

export function nullSafeEquals(fix: NullSafeEquals, context: FixContext): TextEdit[] {
  const call = new JoinCall(fix.join, context);
  call.requirePlainJoin();
  const { written } = call;
  const on = call.requireOn();
  if (written.using) fromNames(call, on, written.using, fix.keys);
  else for (const key of fix.keys) inCondition(call, spelledOn(call) ?? on, key);
  call.explainWith(fix);
  return editsOfDrafts([call]);
}
