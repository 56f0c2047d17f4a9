import type { Attribute, Expr } from "../logical";
import { exprText } from "../logical";
import { type Frame, type FrameColumn, frameColumn } from "./frame";
import { endsWithName, findOwned } from "./names";
import type { Projected } from "./projection";
import { fieldOf, resolve } from "./resolve";
import type { Term } from "./unresolved";

/** An entry of a select list. `aliases` are the names as written, of which a generator may have several. */
export type Selected =
  | FrameColumn
  | { readonly name: string; readonly expr: Expr; readonly aliases?: readonly string[] }
  | "unknown-columns";

export const exprOf = (item: Projected): Expr => ("expr" in item ? item.expr : item.attribute);

function ownedColumns(frame: Frame, owner: Frame): Selected[] {
  return owner.columns.map((column) => {
    if (column.open) return frame.columns.find(({ open }) => open?.seen === column.open?.seen) ?? "unknown-columns";
    const match = findOwned(frame, owner, [column.name]);
    return match?.expr.kind === "attribute" ? frameColumn(match.expr, column.name) : "unknown-columns";
  });
}

/** The relation that `alias.*` names. Under a `USING` join it still has its own keys, which come first. */
function qualifiedColumns(frame: Frame, qualifier: readonly string[]): Selected[] {
  const matching = (below: Frame): FrameColumn[] =>
    below.columns.filter((column) => endsWithName(column.qualifier, qualifier));
  const [input] = frame.inputs;
  const underUsing =
    frame.plan.kind !== "join" &&
    input?.showsNames &&
    input.frame.plan.kind === "join" &&
    input.frame.plan.written?.using;
  if (frame.plan.kind === "filter" && input) return qualifiedColumns(input.frame, qualifier);
  if (!underUsing) return matching(frame);
  const own = matching(input.frame);
  const keys = underUsing.flatMap((name) => own.filter(({ key }) => key === name.toLowerCase()));
  return [...new Set([...keys, ...own])].map((column) => {
    if (column.open) return matching(frame).find(({ open }) => open) ?? "unknown-columns";
    return { ...column, attribute: input.carry(column.attribute) as Attribute };
  });
}

function expandStar(frame: Frame, star: Term & { kind: "star" }): Selected[] {
  frame.session.noteStar(frame, star);
  if (star.frame) return ownedColumns(frame, star.frame);
  if (!star.qualifier?.length) return [...frame.columns];
  const columns = qualifiedColumns(frame, star.qualifier);
  if (columns.length > 0) return columns;
  const struct = resolve(frame, { kind: "name", parts: star.qualifier });
  if (struct.type.kind !== "struct") return ["unknown-columns"];
  return struct.type.fields.map(({ name }) => ({ name, expr: fieldOf(struct, name) }));
}

function selectedTerm(frame: Frame, term: Term, earlier: ReadonlyMap<string, Expr>): Selected {
  const expr = resolve(frame, term, { last: earlier });
  if (term.kind === "alias") return { name: term.names[0] ?? "col", expr, aliases: term.names };
  const name = term.kind === "name" ? term.parts.at(-1) : undefined;
  if (expr.kind !== "attribute" || name === undefined) return { name: name ?? defaultName(expr), expr };
  const qualifier = frame.columns.find(({ attribute }) => attribute.id === expr.id)?.qualifier ?? [];
  return { ...frameColumn(expr, name), qualifier };
}

function defaultName(expr: Expr): string {
  if (expr.kind === "cast" && expr.child.kind === "attribute") return expr.child.name;
  return expr.kind === "field" ? expr.name : exprText(expr);
}

/** Resolves a select list. `aliases` gains each alias, which later entries and clauses may use. */
export function resolveSelectList(frame: Frame, terms: readonly Term[], aliases: Map<string, Expr>): Selected[] {
  return terms.flatMap((term) => {
    if (term.kind === "unknown-columns") return term.kind;
    if (term.kind === "star") {
      const except = new Set(term.except?.map((name) => name.toLowerCase()));
      return expandStar(frame, term).filter((item) => typeof item === "string" || !except.has(item.name.toLowerCase()));
    }
    const item = selectedTerm(frame, term, aliases);
    if (typeof item !== "string" && "aliases" in item) aliases.set(item.name.toLowerCase(), item.expr);
    return item;
  });
}
