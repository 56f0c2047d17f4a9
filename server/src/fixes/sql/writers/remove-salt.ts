import { code, phrase } from "@joinlens/engine/base";
import type { KeyPair } from "@joinlens/engine/detectors";
import type { RemoveSalt } from "@joinlens/engine/fixes";
import type { TextEdit } from "../../../documents/mapped-text";
import type { Range } from "../../../sql/syntax/nodes";
import { isCallOf, nodesOf, ungrouped } from "../../../sql/syntax/walk";
import { saltRemarks, uncovered } from "../../comments";
import { refuse } from "../../context";
import { conditionsAt, equates } from "../conditions";
import type { Draft, Drafts } from "../draft";
import { expressionsOf, sameName } from "../from-clause";
import { JoinPlace } from "../join-place";
import { copierRange, type Definition, lateralJoinOf, saltDefinitions } from "../salt-definitions";

function removeEquality({ draft, node }: JoinPlace, salt: KeyPair): Range {
  const lists = conditionsAt(draft.site)
    .map(ungrouped)
    .filter((condition) => isCallOf(condition, "and"));
  const using = node.criteria?.kind === "using" && node.criteria.names.length > 1 ? node.criteria.names : [];
  const name = using.find(({ parts }) => sameName(parts[0], salt.left.name));
  if (name) draft.removeEntry(using, name);
  if (name) return name;
  for (const { args } of lists) {
    const equality = args.find((part) => equates(ungrouped(part), salt));
    if (equality) draft.removeEntry(args, equality);
    if (equality) return equality;
  }
  return refuse(phrase`The salt is not compared by itself in this join's condition.`);
}

/** `WITH f(a, b)` and `(…) f(a, b)` name columns by their places, which would shift without the salt. */
function namesByPosition({ site: { statement } }: Draft): boolean {
  const nodes = nodesOf(statement);
  const ctes = [...statement.ctes, ...nodes.flatMap((node) => (node.kind === "query" ? node.ctes : []))];
  const aliases = nodes.flatMap((node) => (node.kind === "primary" ? (node.alias ?? []) : []));
  return [...ctes, ...aliases].some(({ columns }) => columns.length > 1);
}

function removeDefinition(place: JoinPlace, { draft, select, item, copier }: Definition): Range[] {
  const lateral = lateralJoinOf(place, select);
  if (lateral && select.items.length === 1) {
    draft.remove(copierRange(lateral));
    return [copierRange(lateral)];
  }
  if (item && select.items.length === 1) refuse(phrase`The salt is all that its SELECT gives.`);
  if (item) draft.removeEntry(select.items, item);
  if (copier) draft.remove(copierRange(copier));
  return [item ?? [], copier ? copierRange(copier) : []].flat();
}

/** Takes the salt out of each `* EXCEPT (…)`. */
function removeExclusions({ draft, block }: JoinPlace, isSalt: (name: string | undefined) => boolean): void {
  for (const star of expressionsOf(block).filter((node) => node.kind === "star")) {
    const kept = star.except.filter(({ parts }) => !isSalt(parts.at(-1)));
    if (kept.length === star.except.length) continue;
    const start = draft.text.indexOf("*", star.start) + 1;
    const list = kept.map((name) => draft.textOf(name)).join(", ");
    draft.replace({ start, end: star.end }, kept.length > 0 ? draft.sql` EXCEPT (${list})` : "");
  }
}

export function removeSalt(fix: RemoveSalt, drafts: Drafts): TextEdit[] {
  const { salt } = fix;
  const definitions = Object.values(saltDefinitions(fix, drafts)).filter((definition) => definition !== undefined);
  const place = new JoinPlace(drafts.main, fix.join);
  const isSalt = (name: string | undefined): boolean =>
    sameName(name, salt.left.name) || sameName(name, salt.right.name);
  const removals: { draft: Draft; ranges: Range[] }[] = [
    { draft: place.draft, ranges: [removeEquality(place, salt)] },
    ...definitions.map((definition) => ({ draft: definition.draft, ranges: removeDefinition(place, definition) })),
  ];
  if (removals.some(({ draft }) => namesByPosition(draft)))
    refuse(phrase`The query names columns by their positions, which would shift without the salt.`);
  removeExclusions(place, isSalt);
  for (const { draft } of removals) {
    const gone = removals.flatMap((other) => (other.draft.text === draft.text ? other.ranges : []));
    const isGone = ({ start }: Range): boolean => gone.some((range) => range.start <= start && start < range.end);
    if (
      nodesOf(draft.site.statement).some((node) => node.kind === "name" && isSalt(node.parts.at(-1)) && !isGone(node))
    )
      refuse(phrase`The query reads ${code(salt.left.name)} elsewhere too.`);
  }
  const places = [
    place.node.operator,
    ...removals.flatMap(({ draft, ranges }) => (draft.text === place.draft.text ? ranges : [])),
  ];
  const { text, site } = place.draft;
  const changed = (): Range[] => removals.flatMap(({ draft }) => (draft.text === text ? draft.changedRanges : []));
  for (const remark of saltRemarks(text, site.script.comments, places).filter((range) => place.draft.isLiteral(range)))
    for (const part of uncovered(remark, changed())) place.draft.replace(part, "");
  return drafts.finish();
}
