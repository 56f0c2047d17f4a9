import type { Attribute, Expr } from "../logical";
import { UNKNOWN } from "../spark";
import type { Frame, FrameColumn, FrameInput } from "./frame";
import type { OpenColumns } from "./open-columns";

/** A column, and the parts of the name that are left over for its struct fields. */
export interface Match {
  readonly expr: Expr;
  readonly fields: readonly string[];
}

/** `t` matches `db.t`, but not the other way round. */
export function endsWithName(name: readonly string[], suffix: readonly string[]): boolean {
  const offset = name.length - suffix.length;
  return offset >= 0 && suffix.every((part, index) => part.toLowerCase() === name[offset + index]?.toLowerCase());
}

export const unknownOver = (label: string, columns: readonly FrameColumn[]): Expr => ({
  kind: "opaque",
  cause: "unknown",
  label,
  args: columns.map((column) => column.attribute),
  type: UNKNOWN,
  repeatable: true,
});

/** The first of the open schemas among `columns` of which the code has already read that name. */
export function firstToHaveSeen(
  { analyzer }: Frame,
  columns: readonly FrameColumn[],
  key: string,
): OpenColumns | undefined {
  if (!columns.some(({ open }) => open)) return undefined;
  return analyzer.ask((session) => columns.find(({ open }) => open?.seenIn(session).has(key))?.open);
}

function fromOpenSchemas(frame: Frame, columns: readonly FrameColumn[], name: string): Expr | undefined {
  const key = name.toLowerCase();
  const candidates = columns.filter(({ open }) => open && !open.removed.has(key));
  const holder = candidates.length === 1 ? candidates[0]?.open : firstToHaveSeen(frame, candidates, key);
  if (holder) return holder.take(name);
  return candidates.length > 0 ? unknownOver(name, candidates) : undefined;
}

/** How readily an unqualified name is taken to be an unlisted column of an open schema. */
export type Inventing = "never" | "columns" | "structs";

export function findVisible(frame: Frame, parts: readonly string[], inventing: Inventing): Match | undefined {
  for (let split = parts.length - 1; split >= 0; split--) {
    const name = parts[split] as string;
    const key = name.toLowerCase();
    const fields = parts.slice(split + 1);
    const qualifier = parts.slice(0, split);
    const isQualified = (column: FrameColumn): boolean => split === 0 || endsWithName(column.qualifier, qualifier);
    const listed = frame.columns.find((column) => column.key === key && !column.open && isQualified(column));
    if (listed) return { expr: listed.attribute, fields };
    const columns = frame.columns.filter(isQualified);
    const mayInvent =
      split > 0 ||
      inventing === "structs" ||
      (inventing === "columns" && fields.length === 0) ||
      firstToHaveSeen(frame, columns, key) !== undefined;
    const expr = mayInvent ? fromOpenSchemas(frame, columns, name) : undefined;
    if (expr) return { expr, fields };
  }
  return undefined;
}

interface Route {
  readonly frame: Frame;
  readonly step?: { readonly input: FrameInput; readonly from: Route };
}

function carryUp(route: Route, attribute: Attribute): Attribute | undefined {
  let carried: Attribute | undefined = attribute;
  for (let { step } = route; step && carried; step = step.from.step) carried = step.input.carry(carried);
  return carried;
}

/** Searches what `frame` was made from, nearest and leftmost first, and brings the column that it finds up to `frame`. */
function findInInputs(
  frame: Frame,
  enters: (input: FrameInput) => boolean,
  find: (frame: Frame) => Match | undefined,
): Match | undefined {
  const routes: Route[] = [{ frame }];
  const seen = new Set([frame]);
  for (const route of routes) {
    const match = find(route.frame);
    if (match && match.expr.kind !== "attribute" && !route.step) return match;
    const expr = match?.expr.kind === "attribute" ? carryUp(route, match.expr) : undefined;
    if (match && expr) return { expr, fields: match.fields };
    for (const input of route.frame.inputs) {
      if (seen.has(input.frame) || !enters(input)) continue;
      seen.add(input.frame);
      routes.push({ frame: input.frame, step: { input, from: route } });
    }
  }
  return undefined;
}

/** A visible column, or one that a projection dropped, such as the right key of a `USING` join. */
export const findByName = (frame: Frame, parts: readonly string[], inventing: Inventing): Match | undefined =>
  findVisible(frame, parts, inventing) ??
  findInInputs(
    frame,
    (input) => input.showsNames,
    (below) => (below === frame ? undefined : findVisible(below, parts, "never")),
  );

/** The column that `owner[name]` means in `frame`. */
export function findOwned(frame: Frame, owner: Frame, parts: readonly string[]): Match | undefined {
  const owned = findByName(owner, parts, "structs");
  if (!owned) return undefined;
  const { expr } = owned;
  if (expr.kind === "opaque") {
    // It may be in any of the owner's open schemas, but is not another frame's column of that name.
    const args = expr.args.filter((arg) => frame.columns.some(({ attribute }) => attribute === arg));
    if (args.length > 0) return { ...owned, expr: { ...expr, args } };
  }
  const holds = (below: Frame): boolean =>
    expr.kind === "attribute" && below.columns.some(({ attribute }) => attribute.id === expr.id);
  const anyInput = (): boolean => true;
  return (
    findInInputs(frame, anyInput, (below) => (below === owner ? owned : undefined)) ??
    findInInputs(frame, anyInput, (below) => (holds(below) ? owned : undefined)) ??
    findByName(frame, parts, "structs")
  );
}
