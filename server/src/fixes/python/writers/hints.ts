import { lineOf, type Origin, phrase } from "@joinlens/engine/base";
import type { AddHint, CorrectHint } from "@joinlens/engine/fixes";
import type { TextEdit } from "../../../documents/mapped-text";
import { placeKey } from "../../../sites/sites";
import type { FixContext } from "../../context";
import { refuse } from "../../context";
import { isMethodCall, removeCall, unwrapped } from "../chain";
import { Draft, editsOfDrafts } from "../draft";
import { JoinCall, replaceSide, selfJoinMentions } from "../join-call";

function hintRemoved(hint: Origin, context: FixContext): Draft {
  const draft = new Draft(hint, context);
  const { receiver, arguments: passed } = draft.around;
  const kept = draft.site.api === "broadcast" ? passed.get("df") : receiver;
  if (!kept || !draft.site.direct)
    refuse(phrase`The hint on ${lineOf(hint)} is not called directly, so it cannot be taken out.`);
  removeCall(draft, kept);
  return draft;
}

export const removeHint = (hint: Origin, context: FixContext): TextEdit[] =>
  editsOfDrafts([hintRemoved(hint, context)]);

export function correctHint({ hint, part, to }: CorrectHint, context: FixContext): TextEdit[] {
  const draft = new Draft(hint, context);
  const { call, arguments: passed } = draft.around;
  const wrong = part === "name" ? passed.get("name") : call.args.length === 2 ? call.args[1] : undefined;
  if (draft.site.api !== "hint" || wrong?.kind !== "string") {
    refuse(phrase`The hint's ${part} on ${lineOf(hint)} is not one plain string, so it cannot be corrected here.`);
  }
  const wasUpper = !/[a-z]/.test(draft.textOf(wrong));
  draft.replace(wrong, draft.string(part === "parameter" ? to : wasUpper ? to.toUpperCase() : to.toLowerCase()));
  return editsOfDrafts([draft]);
}

export function addHint(fix: AddHint, context: FixContext): TextEdit[] {
  const call = new JoinCall(fix.join, context);
  const { side } = fix;
  const node = call.sides[side];
  const isLongChain = isMethodCall(unwrapped(node)) && call.textOf(node).includes("\n");
  const step = `hint(${call.string(fix.strategy)})`;
  const wraps = fix.id === "broadcast" && !isLongChain && (side === "right" || call.isSimple(side));
  if (selfJoinMentions(call, side).length > 0) {
    replaceSide(
      call,
      side,
      "hinted",
      wraps ? call.call("broadcast", call.textOf(node)) : `${call.textOf(node)}.${step}`,
    );
  } else if (wraps) {
    call.insert(node.start, `${call.function("broadcast")}(`);
    call.insert(node.end, ")");
  } else call.addStep(side, step);
  call.explainWith(fix);
  const places = new Map(fix.replaces.map((hint) => [placeKey(context.sites.get(hint).span), hint]));
  return editsOfDrafts([call, ...[...places.values()].map((hint) => hintRemoved(hint, context))]);
}
