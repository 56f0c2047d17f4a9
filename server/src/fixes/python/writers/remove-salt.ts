import { code, lineOf, phrase, sameName } from "@joinlens/engine/base";
import type { RemoveSalt } from "@joinlens/engine/fixes";
import {
  childrenOf,
  expressionsOf,
  isPassed,
  operatorsOf,
  otherSide,
  outputOf,
  type Plan,
  referencesOf,
  SIDES,
  type Side,
} from "@joinlens/engine/logical";
import type { TextEdit } from "../../../documents/mapped-text";
import type { PythonSite } from "../../../python/site";
import type { Expression, Node, Range, Statement } from "../../../python/syntax/nodes";
import { descendantsOf } from "../../../python/syntax/walk";
import { saltRemarks, uncovered } from "../../comments";
import type { FixContext } from "../../context";
import { refuse } from "../../context";
import { isAtPlaceOf, otherUsesOf } from "../../later-uses";
import { removeCall } from "../chain";
import { conjunctsOf, spelledOn } from "../condition";
import { Draft, editsOfDrafts } from "../draft";
import { requireAllUsesSeen } from "../escapes";
import { JoinCall } from "../join-call";
import { saltStep } from "../salt-step";
import { closesLine, itemsRemoved, lineEnd, lineStart, opensLine, plainString } from "../text";

/** The variables that a salt's fix defines. Any other may be one that another file imports. */
const OWN_VARIABLE =
  /^(salt_factor|hot_(keys|large_keys|days|texts|key_hashes)|is_hot(_left|_right)?|may_match_hot|row_id|row_salt|every_salt)(_\d+)?$/i;

const contains = (outer: Range, inner: Range): boolean => outer.start <= inner.start && inner.end <= outer.end;

/** The statements before the draft's own whose variables only the removed code read, nearest first. */
function deadStatements({ around, source }: Draft, removed: readonly Range[]): Statement[] {
  const dead: Statement[] = [];
  const candidates = around.block.slice(0, around.block.indexOf(around.statement)).reverse();
  for (const statement of candidates) {
    const [target, another] = statement.kind === "assign" ? statement.targets : [];
    if (target?.kind !== "name" || another || !OWN_VARIABLE.test(target.id)) continue;
    const isRead = around.cells.some((cell) =>
      descendantsOf(cell.statements).some(
        (node) =>
          node.kind === "name" &&
          node.id === target.id &&
          node !== target &&
          !(cell === around.cell && [...removed, ...dead].some((range) => contains(range, node))),
      ),
    );
    if (!isRead && opensLine(source, statement.start) && closesLine(source, statement.end)) dead.push(statement);
  }
  return dead;
}

/** Takes out what served only a salt that the drafts have removed: its variables, and the comments on it. */
function removeLeftovers(drafts: readonly Draft[]): void {
  for (const draft of drafts) {
    const { around, source } = draft;
    const changes = (): Range[] => drafts.flatMap((other) => (other.around.cell === around.cell ? other.changes : []));
    const dead = deadStatements(draft, changes());
    const lines = dead.map(({ start, end }) => ({ start: lineStart(source, start), end: lineEnd(source, end) + 1 }));
    const remarks = saltRemarks(source, around.cell.comments, [around.statement, ...dead]);
    for (const range of [...lines, ...remarks]) for (const part of uncovered(range, changes())) draft.move(part, "");
  }
}

/** Steps that pass the columns on without naming them. */
const PASSING =
  /^(withColumns?|withColumnRenamed|drop|filter|where|alias|hint|broadcast|cache|persist|repartition|coalesce|join|crossJoin)$/;

const apiOf = ({ origin }: Plan, { sites }: FixContext): string =>
  (sites.get(origin).syntax as PythonSite | undefined)?.api ?? "";

const holds = (plan: Plan, ids: ReadonlySet<number>): boolean => outputOf(plan).some(({ id }) => ids.has(id));

const allPlans = ({ program }: FixContext): Plan[] => [
  ...new Set(program.roots.flatMap(({ plan }) => operatorsOf(plan))),
];

/** The operators that are given one of the columns. */
const carrying = (plans: readonly Plan[], ids: ReadonlySet<number>): Plan[] =>
  plans.filter((plan) => childrenOf(plan).some((input) => holds(input, ids)));

function namesSalt(plan: Plan, ids: ReadonlySet<number>, context: FixContext): boolean {
  const computed =
    plan.kind === "project"
      ? plan.columns.filter((column) => !isPassed(column)).map(({ expr }) => expr)
      : expressionsOf(plan);
  const selects = holds(plan, ids) && plan.kind !== "cache" && !PASSING.test(apiOf(plan, context));
  return selects || referencesOf(...computed).some(({ id }) => ids.has(id));
}

function removeDefinition(
  side: Side,
  { join, salt, definitions }: RemoveSalt,
  drops: readonly Draft[],
  context: FixContext,
): Draft {
  const { name, attribute } = salt[side];
  const origin = definitions[side];
  const step = origin === undefined ? undefined : saltStep(origin, name, join, context);
  if (origin === undefined || !step || step.input.some((column) => sameName(column.name, name))) {
    refuse(phrase`${code(name)} is not made in one step that could be taken out.`);
  }
  const ids = new Set([attribute.id]);
  const reader = carrying(allPlans(context), ids).find(
    (plan) => plan.origin !== origin && plan.origin !== join.origin && namesSalt(plan, ids, context),
  );
  const isShared = operatorsOf(join[otherSide(side)]).some(isAtPlaceOf(context, origin));
  const use = reader?.origin ?? otherUsesOf(origin, join, context)[0] ?? (isShared ? join.origin : undefined);
  if (use !== undefined) refuse(phrase`${code(name)} is also needed on ${lineOf(use)}.`);
  // What a helper returns is followed in the plans, as far as the join and its drops.
  const isInHelper = context.sites.get(origin).calls.length > context.sites.get(join.origin).calls.length;
  if (!isInHelper) requireAllUsesSeen(step.draft, context, (call) => drops.some(({ around }) => around.call === call));
  step.remove();
  return step.draft;
}

function removeFromList(draft: Draft, items: readonly Expression[], item: Expression | undefined): boolean {
  if (!item || items.length < 2) return false;
  for (const range of itemsRemoved(items, [item])) draft.replace(range, "");
  return true;
}

function removeKeyName(call: JoinCall, on: Expression, name: string): boolean {
  const using = call.written.using ?? [];
  const isSalt = (item: Expression): boolean => sameName(plainString(call, item) ?? "", name);
  if (on.kind === "binary" && on.operator === "+") {
    const operands = [on.left, on.right];
    return removeFromList(
      call,
      operands,
      operands.find((list) => list.kind === "list" && list.items.length === 1 && list.items.every(isSalt)),
    );
  }
  const items = on.kind === "list" ? on.items : [];
  const linesUp = items.length === using.length && items.every(({ kind }) => kind !== "starred");
  return removeFromList(
    call,
    items,
    items.find(isSalt) ?? (linesUp ? items[using.findIndex((key) => sameName(key, name))] : undefined),
  );
}

function removeEquality(call: JoinCall, on: Expression, { salt }: RemoveSalt): boolean {
  const node = conjunctsOf(call).find(({ expr }) =>
    referencesOf(expr).some(({ id }) => id === salt.left.attribute.id),
  )?.node;
  const items = on.kind === "list" ? on.items : [];
  if (node && items.includes(node)) return removeFromList(call, items, node);
  // Only the operands of one `&` are sure to have no bracket between them.
  const and = descendantsOf([on]).find((each) => each.kind === "binary" && (each.left === node || each.right === node));
  if (and?.kind !== "binary") return false;
  const kept = and.left === node ? and.right : and.left;
  if (and !== on || kept.kind !== "parenthesized" || call.textOf(on).includes("\n"))
    return removeFromList(call, [and.left, and.right], node);
  call.replace(on, call.textOf(kept.value));
  return true;
}

/** A `drop` of a missing name does nothing, but `drop(df.salt)` would fail. */
function removeFromDrops({ join, salt }: RemoveSalt, context: FixContext): Draft[] {
  const ids = new Set(SIDES.map((side) => salt[side].attribute.id));
  const plans = allPlans(context);
  const drops = new Set(
    carrying(plans, ids)
      .filter((plan) => apiOf(plan, context) === "drop")
      .map(({ origin }) => origin),
  );
  return [...drops].map((origin) => {
    const draft = new Draft(origin, context);
    const { call, receiver } = draft.around;
    const isSaltName = (name: string | undefined): boolean =>
      SIDES.some((side) => sameName(name?.split(".").at(-1) ?? "", salt[side].name));
    const isSalt = (node: Node): boolean =>
      isSaltName(node.kind === "attribute" ? node.name.id : plainString(draft, node));
    const named = call.args.filter((arg) => descendantsOf([arg]).some(isSalt) && arg.kind !== "starred");
    const servesOthers = plans
      .filter(isAtPlaceOf(context, origin))
      .some((plan) => !operatorsOf(plan).some(isAtPlaceOf(context, join.origin)));
    if (servesOthers && named.some(({ kind }) => kind !== "string"))
      refuse(phrase`The salt is also needed on ${lineOf(origin)}.`);
    if (servesOthers || named.length === 0 || !receiver) return draft;
    if (named.length === call.args.length) removeCall(draft, receiver);
    else for (const range of itemsRemoved(call.args, named)) draft.replace(range, "");
    return draft;
  });
}

export function removeSalt(fix: RemoveSalt, context: FixContext): TextEdit[] {
  const call = new JoinCall(fix.join, context);
  call.requirePlainJoin();
  const drops = removeFromDrops(fix, context);
  const definitions = SIDES.map((side) => removeDefinition(side, fix, drops, context));
  const on = spelledOn(call);
  const removed =
    on && (call.written.using ? removeKeyName(call, on, fix.salt.left.name) : removeEquality(call, on, fix));
  if (!removed)
    refuse(phrase`The salt cannot be told apart from the other keys in how ${lineOf(call.origin)} spells them.`);
  removeLeftovers([...definitions, call]);
  return editsOfDrafts([...definitions, call, ...drops]);
}
