import { phrase } from "@joinlens/engine/base";
import type { PlacedHint } from "../../sql/site";
import type { Hint, HintComment, Select } from "../../sql/syntax/nodes";
import { refuse } from "../refusal";
import type { Draft } from "./draft";

/** Puts a hint first, where it wins over the others on its table. */
export function addHint(draft: Draft, { keyword, comments }: Select, hint: string): void {
  const first = comments?.flatMap(({ hints }) => hints)[0];
  if (first) draft.insert(first.start, `${hint}, `);
  else if (keyword) draft.insert(keyword.end, ` /*+ ${hint} */`);
  else refuse(phrase`There is no SELECT for the hint to follow.`);
}

/** Takes hints or single parameters out of one comment. `added` goes first among those that stay. */
export function rewriteComment(
  draft: Draft,
  comment: HintComment,
  removed: readonly PlacedHint[],
  added?: string,
): void {
  const remains = (hint: Hint): string[] => {
    const own = removed.filter((placed) => placed.hint === hint);
    if (own.length === 0) return [draft.textOf(hint)];
    const kept = hint.parameters.filter(({ start }) =>
      own.every(({ parameter }) => parameter && parameter.start !== start),
    );
    return kept.length > 0 ? [`${hint.name.text}(${kept.map((parameter) => draft.textOf(parameter)).join(", ")})`] : [];
  };
  const hints = [...(added ? [added] : []), ...comment.hints.flatMap(remains)];
  const [first, last] = [comment.hints[0], comment.hints.at(-1)];
  if (hints.length > 0 && first && last) draft.replace({ start: first.start, end: last.end }, hints.join(", "));
  else draft.remove(comment);
}
