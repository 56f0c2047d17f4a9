import { code, lineOf, phrase } from "@joinlens/engine/base";
import type { ExistingSalt } from "@joinlens/engine/fixes";
import type { Side, VisibleColumn } from "@joinlens/engine/logical";
import { SIDES } from "@joinlens/engine/logical";
import type { Expression, Join, LateralView, Range, Select } from "../../sql/syntax/nodes";
import { unaliased } from "../../sql/syntax/walk";
import { refuse } from "../context";
import { otherUsesOf } from "../later-uses";
import type { Draft, Drafts } from "./draft";
import { dotted, identifier } from "./expressions";
import { joinsOf, outputName, sameName } from "./from-clause";
import type { JoinPlace } from "./join-place";

export type Copier = LateralView | Join;

/** Where a hand-written salt column is made: by an item of a select list, or by a part of `FROM` that copies rows. */
export interface Definition {
  readonly draft: Draft;
  readonly select: Select;
  readonly name: string;
  /** The item that computes the salt or, with `copier`, passes it on. */
  readonly item: Expression | undefined;
  readonly copier: Copier | undefined;
}

function definitionAt(draft: Draft, name: string): Definition {
  const { node, block, statement } = draft.site;
  const copier = node?.kind === "lateral-view" || (node?.kind === "join" && !node.criteria) ? node : undefined;
  const select = block?.select;
  const item = select?.items.find((each) => sameName(outputName(each), name));
  if (!select || statement.damaged || select.grouping || (!copier && item?.kind !== "aliased"))
    refuse(phrase`The step that makes ${code(name)} is not a plain column of a SELECT.`);
  if (
    copier?.kind === "join" &&
    copier.right.source.kind === "table" &&
    copier.left.kind === "primary" &&
    copier.left.source.kind !== "table"
  )
    refuse(phrase`The salts stand before the table that they copy. Put the table first.`);
  if (copier?.kind === "lateral-view" && copier.names.length > 1)
    refuse(phrase`The generator that makes ${code(name)} makes other columns too.`);
  return { draft, select, name, item, copier };
}

/** The definition of each side's salt. The fix is refused where another query reads one. */
export function saltDefinitions(fix: ExistingSalt, drafts: Drafts): { readonly [side in Side]?: Definition } {
  const [left, right] = SIDES.map((side) => {
    const origin = fix.definitions[side];
    if (origin === undefined) return undefined;
    const [use] = otherUsesOf(origin, fix.join, drafts.context);
    if (use !== undefined) refuse(phrase`The query on ${lineOf(use)} also reads the salted rows, which would change.`);
    return definitionAt(drafts.at(origin), fix.salt[side].name);
  });
  return { left, right };
}

/** The join that adds the columns of `select`, where that is a lateral subquery over the row before it. */
export const lateralJoinOf = ({ block }: JoinPlace, select: Select): Join | undefined =>
  joinsOf(block.select.from).find(
    ({ right: { lateral, source }, criteria }) =>
      lateral && !criteria && !select.from && source.kind === "derived" && source.query.body === select,
  );

/** The text that copies the rows, without what it copies. */
export const copierRange = (copier: Copier): Range => ({
  start: copier.kind === "join" ? copier.operator.start : copier.keyword.start,
  end: copier.end,
});

/** How the defining `SELECT` spells a column of its own result. */
export function spellIn({ draft, select }: Definition, { name }: VisibleColumn): string {
  const item = select.items.find((each) => sameName(outputName(each), name));
  const source = item && unaliased(item);
  if (source) return source.kind === "name" ? draft.textOf(source) : `(${draft.textOf(source)})`;
  const [star, other] = select.items.filter((each) => each.kind === "star");
  if (!star) refuse(phrase`The column ${code(name)} is made after the salt, so the salt cannot read it.`);
  return other ? identifier(name) : dotted(...star.qualifier, name);
}
