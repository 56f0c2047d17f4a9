import { lineOf, phrase } from "@joinlens/engine/base";
import type { TextEdit } from "../../documents/mapped-text";
import { editOf } from "../../documents/mapping";
import { refuse } from "../refusal";
import type { Change, Draft } from "./draft";
import { reflowed } from "./reflow";

/** Editors differ on the order of edits that touch, so those become one. */
function merged(changes: readonly Change[], { origin }: Draft): Change[] {
  const result: Change[] = [];
  for (const change of changes.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    if (change.start === change.end && change.text === "") continue;
    const end = result.at(-1)?.end ?? -1;
    if (change.start < end)
      refuse(phrase`The steps on ${lineOf(origin)} are nested in one another. Give each a statement of its own.`);
    const last = end === change.start ? result.pop() : undefined;
    result.push(last ? { start: last.start, end: change.end, text: last.text + change.text } : change);
  }
  return result;
}

function editsOfCell(drafts: readonly Draft[]): TextEdit[] {
  const [first] = drafts as [Draft];
  const imports = new Map(
    drafts.flatMap((draft) => draft.importChanges()).map((change) => [`${change.start}:${change.text}`, change]),
  );
  const made = merged(
    drafts.flatMap((draft) => draft.changes),
    first,
  );
  const rewrites = drafts
    .filter((draft) => draft.changes.length > 0)
    .reduce((all, draft) => reflowed(draft, all), made);
  const changes = [...imports.values(), ...drafts.map((draft) => draft.preludeChange()), ...rewrites];
  return merged(changes, first).map(
    ({ start, end, text }) =>
      editOf(first.around.cell.code, start, end, text) ??
      refuse(
        phrase`The code on ${lineOf(first.origin)} shares its line with a notebook magic. Put it on a line of its own.`,
      ),
  );
}

/** The edits of drafts that make up one fix. Of changes at one place, the earlier draft's comes first. */
export function editsOf(drafts: readonly Draft[]): TextEdit[] {
  const cells = new Set(drafts.map(({ around }) => around.cell));
  return [...cells].flatMap((cell) => editsOfCell(drafts.filter(({ around }) => around.cell === cell)));
}
