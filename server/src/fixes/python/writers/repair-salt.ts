import { code, lineOf, phrase, sameName } from "@joinlens/engine/base";
import type { HotList, RepairSalt } from "@joinlens/engine/fixes";
import { operatorsOf, otherSide, SIDES, type Side } from "@joinlens/engine/logical";
import type { TextEdit } from "../../../documents/mapped-text";
import type { PythonSite } from "../../../python/site";
import type { Statement } from "../../../python/syntax/nodes";
import type { FixContext } from "../../context";
import { refuse } from "../../context";
import { isAtPlaceOf, otherUsesOf } from "../../later-uses";
import { dotted } from "../../sql/expressions";
import type { Draft } from "../draft";
import { editsOfDrafts } from "../draft";
import type { SaltedRows } from "../expressions";
import { defineHotLists, hashedColumns, printPython } from "../expressions";
import { hoistSide, JoinCall } from "../join-call";
import { preludeScope } from "../prelude";
import { type SaltStep, saltStep } from "../salt-step";

/** The code for the factor and for the lists of hot values. */
interface Constants {
  readonly factor: string;
  readonly lists: ReadonlyMap<HotList, string>;
}

/** Defines the constants before the first draft if all can see them there. Otherwise the values are written inline. */
function defineConstants(drafts: readonly Draft[], { factor, hot }: RepairSalt): Constants {
  const [first] = drafts.toSorted((a, b) => a.around.statement.start - b.around.statement.start) as [Draft];
  const follows = ({ around }: Draft): boolean =>
    around.cell === first.around.cell &&
    preludeScope(around) === preludeScope(first.around) &&
    around.ancestors.some((node) => first.around.block.includes(node as Statement));
  const name: Draft["constant"] = drafts.every(follows) ? first.constant.bind(first) : (_, literal) => literal;
  return {
    factor: name("salt_factor", String(factor)),
    lists: hot ? defineHotLists({ string: first.string.bind(first), constant: name }, hot, false) : new Map(),
  };
}

function saltFor(draft: Draft, side: Side, fix: RepairSalt, { factor, lists }: Constants, rows: SaltedRows): string {
  const key = fix.hot && dotted(fix.hot.key[side].name);
  const row = (): string => hashedColumns(draft, fix.by, rows);
  return printPython(draft, fix.salts[side], { key, factor, row, defined: lists });
}

/** The step that makes a side's salt, if it serves this side alone and has the columns that the new salt needs. */
function editableStep(side: Side, fix: RepairSalt, context: FixContext): SaltStep | undefined {
  const { join, definitions, salt, hot } = fix;
  const origin = definitions[side];
  if (origin === undefined || operatorsOf(join[otherSide(side)]).some(isAtPlaceOf(context, origin))) return undefined;
  const onlyShows = (use: typeof origin): boolean =>
    /^(show|display|explain)$/.test((context.sites.get(use).syntax as PythonSite | undefined)?.api ?? "");
  const step = otherUsesOf(origin, join, context).every(onlyShows)
    ? saltStep(origin, salt[side].name, join, context)
    : undefined;
  const keys = step?.input.filter(({ name }) => hot && sameName(name, hot.key[side].name));
  return !hot || keys?.length === 1 ? step : undefined;
}

/** Where a definition cannot be changed, a step just before the join can add the column, or overwrite it. */
function defineAtJoin(call: JoinCall, side: Side, fix: RepairSalt, constants: Constants): void {
  const { name } = fix.salt[side];
  const origin = fix.definitions[side];
  const copies = operatorsOf(call.join[side]).some((plan) => plan.origin === origin && plan.kind !== "project");
  if (copies || !call.written.using?.some((key) => sameName(key, name))) {
    refuse(
      origin === undefined
        ? phrase`The ${side} side has no ${code(name)}, and one added here would not be the column that the condition names.`
        : phrase`The step on ${lineOf(origin)} that makes ${code(name)} also serves other code, or cannot be edited.`,
    );
  }
  // The row now holds the old salt, which may be random.
  const by = { ...fix.by, wholeRow: fix.by.wholeRow && origin === undefined };
  if (side === fix.spread && origin !== undefined && by.columns.length === 0)
    refuse(phrase`The step on ${lineOf(origin)} that makes ${code(name)} also serves other code, or cannot be edited.`);
  const hoist = (): string | undefined => hoistSide(call, side, call.variable("unsalted", side));
  const salt = saltFor(call, side, { ...fix, by }, constants, {
    node: call.sides[side],
    plan: call.join[side],
    hoist,
  });
  call.addStep(side, `withColumn(${call.string(name)}, ${salt})`);
}

export function repairSalt(fix: RepairSalt, context: FixContext): TextEdit[] {
  const call = new JoinCall(fix.join, context);
  const steps = SIDES.map((side) => editableStep(side, fix, context));
  const constants = defineConstants(
    steps.map((step) => step?.draft ?? call),
    fix,
  );
  for (const [index, side] of SIDES.entries()) {
    const step = steps[index];
    if (step) step.redefine(saltFor(step.draft, side, fix, constants, step.rows));
    else defineAtJoin(call, side, fix, constants);
  }
  call.explainWith(fix);
  return editsOfDrafts([...steps.flatMap((step) => step?.draft ?? []), call]);
}
