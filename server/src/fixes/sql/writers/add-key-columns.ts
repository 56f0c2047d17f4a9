import type { KeyPair } from "@joinlens/engine/detectors";
import type { AddKeyColumns } from "@joinlens/engine/fixes";
import type { Side } from "@joinlens/engine/logical";
import type { TextEdit } from "../../../documents/mapped-text";
import { appendConditions, appendToWhere } from "../conditions";
import type { Drafts } from "../draft";
import { dotted, identifier } from "../expressions";
import { sameName } from "../from-clause";
import { JoinPlace } from "../join-place";
import { starsOf } from "../stars";
import { usingToOn } from "../using";

export function addKeyColumns({ join, keys }: AddKeyColumns, drafts: Drafts): TextEdit[] {
  const draft = drafts.main;
  const { node } = draft.site;
  if (node?.kind === "merge") {
    const spell = (key: KeyPair, side: Side): string => dotted(key[side].qualifier.at(-1), key[side].name);
    const parts = keys.map((key) => `${spell(key, "right")} = ${spell(key, "left")}`);
    appendConditions(draft, node.criteria.condition, node.criteria.start, parts);
    return drafts.finish();
  }
  const place = new JoinPlace(draft, join);
  const { criteria, operator, type } = place.node;
  const parts = keys.map((key) => `${place.column("left", key.left)} = ${place.column("right", key.right)}`);
  if (!criteria && (type === "inner" || type === "cross")) appendToWhere(draft, place.block.select, parts);
  else if (criteria?.kind === "on")
    appendConditions(
      draft,
      criteria.condition,
      draft.startsLine(criteria.start) ? criteria.start : operator.start,
      parts,
    );
  // A longer `USING` merges more columns, which only a star would show.
  else if (
    criteria?.kind === "using" &&
    keys.every(({ left, right }) => sameName(left.name, right.name)) &&
    starsOf(place).length === 0
  )
    draft.insert(criteria.names.at(-1)?.end ?? criteria.end, ...keys.map(({ left }) => `, ${identifier(left.name)}`));
  else usingToOn(place, keys, (using) => [...using.map(({ left, right }) => `${left} = ${right}`), ...parts]);
  return drafts.finish();
}
