import { hasHole } from "../base";
import { type Attribute, type Expr, literal, referencesOf } from "../logical";
import { BOOLEAN, type DataType, UNKNOWN } from "../spark";
import type { Frame } from "./frame";
import { endsWithName, findByName, findOwned, findVisible, type Match, unknownOver } from "./names";
import { wholeRow } from "./projection";
import type { OuterScope } from "./session";
import { typedCall } from "./typing/typed-call";
import type { BoundExpr } from "./unresolved";

/** Names that are not columns of the input, by their lower case. */
export interface Aliases {
  /** These hide a column of the same name: a lambda's parameters, or the select list for `ORDER BY`. */
  readonly first?: ReadonlyMap<string, Expr>;
  /** These count only where no column has the name. */
  readonly last?: ReadonlyMap<string, Expr>;
}

function fieldType(type: DataType, name: string): DataType {
  if (type.kind === "map") return type.value;
  if (type.kind === "array") return { kind: "array", element: fieldType(type.element, name) };
  const fields = type.kind === "struct" ? type.fields : [];
  return fields.find((field) => field.name.toLowerCase() === name.toLowerCase())?.type ?? UNKNOWN;
}

export const fieldOf = (child: Expr, name: string): Expr => ({
  kind: "field",
  child,
  name,
  type: fieldType(child.type, name),
});

function findAlias(aliases: ReadonlyMap<string, Expr> | undefined, parts: readonly string[]): Match | undefined {
  const expr = aliases?.get(parts[0]?.toLowerCase() ?? "");
  return expr && { expr, fields: parts.slice(1) };
}

/** `depth` counts the queries around the current one, from the innermost. */
function noteCorrelated({ analyzer }: Frame, depth: number, read: readonly Attribute[]): void {
  analyzer.ask(({ demands, outerScopes }) => {
    for (const attribute of read) demands.add(outerScopes[depth] as OuterScope, attribute.id, attribute);
  });
}

function findOuter(frame: Frame, parts: readonly string[]): Match | undefined {
  for (const [depth, scope] of frame.session.outerScopes.entries()) {
    const match = findByName(scope.frame, parts, "columns");
    // `origin.id` is a field of the subquery's own table if it can be, even where the outer one has such a struct.
    const isUnqualified = match?.fields.length === parts.length - 1;
    if (!match || (isUnqualified && findVisible(frame, parts, "structs"))) continue;
    noteCorrelated(frame, depth, referencesOf(match.expr));
    return match;
  }
  return undefined;
}

/** Keeps the reads that reach back past `frame`, since a fix that rewrites a step in between can break them. */
function noteRead(frame: Frame, owner: Frame | undefined, parts: readonly string[]): void {
  const key = parts[0]?.toLowerCase() ?? "";
  const isShown = (): boolean =>
    key === "*" || frame.columns.some((column) => (column.open ? !column.open.removed.has(key) : column.key === key));
  if (frame.session.inQuery || owner === frame || (!owner && parts.length < 2 && isShown())) return;
  const read = { from: [frame.plan, ...frame.inputs.map((input) => input.frame.plan)], owner: owner?.plan, parts };
  frame.analyzer.record(({ facts }) => facts.qualifiedReads.push(read));
}

export function noteStar(frame: Frame, star: BoundExpr & { kind: "star" }): void {
  noteRead(frame, star.frame, [...(star.qualifier ?? []), "*"]);
}

/** What a name becomes when nothing has it. The tables that could have had it are then taken as partly listed. */
function standIn(frame: Frame, owner: Frame, parts: readonly string[]): Expr {
  const qualified =
    parts.length > 1 ? owner.columns.filter(({ qualifier }) => endsWithName(qualifier, parts.slice(0, -1))) : [];
  const suspects = qualified.length > 0 ? qualified : owner.columns;
  const present = new Set(frame.columns.map(({ attribute }) => attribute.id));
  const expr = unknownOver(
    parts.at(-1) ?? "",
    suspects.filter(({ attribute }) => present.has(attribute.id)),
  );
  // A name with an unknown part may be any of the listed columns.
  if (parts.some(hasHole)) return expr;
  const tables = [...new Set(suspects.flatMap(({ listedTable }) => listedTable ?? []))];
  frame.analyzer.record(({ listedTables }) => listedTables.lacked(expr, tables));
  return expr;
}

function resolveName(frame: Frame, { parts, frame: owner }: BoundExpr & { kind: "name" }, aliases: Aliases): Expr {
  const lateral = findAlias(aliases.last, parts);
  const hiding = findAlias(aliases.first, parts);
  if (owner || !(lateral ?? hiding)) noteRead(frame, owner, parts);
  const match = owner
    ? findOwned(frame, owner, parts)
    : (hiding ??
      (lateral ? (findVisible(frame, parts, "never") ?? lateral) : findByName(frame, parts, "columns")) ??
      findOuter(frame, parts) ??
      findVisible(frame, parts, "structs"));
  return match ? match.fields.reduce(fieldOf, match.expr) : standIn(frame, owner ?? frame, parts);
}

function resolveSubquery(unresolved: BoundExpr & { kind: "subquery" }, values: readonly Expr[]): Expr {
  const { frame, correlated } = unresolved.query;
  const type = unresolved.form === "scalar" ? frame.columns.find((column) => !column.open)?.attribute.type : BOOLEAN;
  const { plan } = wholeRow(frame, unresolved.origin);
  return {
    kind: "subquery",
    form: unresolved.form,
    values,
    plan,
    correlated,
    type: type ?? UNKNOWN,
    origin: unresolved.origin,
  };
}

/** A qualified star may name a table of the enclosing query. */
function starColumns(frame: Frame, name: readonly string[]): Attribute[] {
  const columnsOf = ({ columns }: Frame): Attribute[] =>
    columns.filter(({ qualifier }) => endsWithName(qualifier, name)).map(({ attribute }) => attribute);
  const own = columnsOf(frame);
  if (own.length > 0 || name.length === 0) return own;
  const read = frame.session.outerScopes.map((scope) => columnsOf(scope.frame));
  const depth = read.findIndex((columns) => columns.length > 0);
  if (depth >= 0) noteCorrelated(frame, depth, read[depth] as Attribute[]);
  return read[depth] ?? own;
}

/**
 * In a subquery's `l_orderkey = o_orderkey`, either name may be an unlisted column of its own tables. Where a run has
 * shown what is read of those, the one that only the enclosing query has is that query's.
 */
function correlatedOperands(frame: Frame, { name, args }: BoundExpr & { kind: "call" }): Expr[] | undefined {
  const [scope] = frame.session.outerScopes;
  if (!scope || name !== "=" || frame.columns.some(({ open }) => open && !open.source.listsAllRead)) return undefined;
  const names = args.flatMap((arg) => (arg.kind === "name" && !arg.frame ? [arg.parts] : []));
  const own = names.map((parts) => findByName(frame, parts, "never"));
  const lacking = names.filter((_, at) => !own[at]);
  if (names.length !== 2 || lacking.length !== 1 || lacking[0]?.length !== 1) return undefined;
  const outer = findVisible(scope.frame, lacking[0], "never");
  if (!outer) return undefined;
  noteCorrelated(frame, 0, referencesOf(outer.expr));
  return own.map((match = outer) => match.fields.reduce(fieldOf, match.expr));
}

function resolveArguments(frame: Frame, call: BoundExpr & { kind: "call" }, aliases: Aliases): Expr[] {
  const correlated = aliases.first || aliases.last ? undefined : correlatedOperands(frame, call);
  if (correlated) return correlated;
  if (call.args.every(({ kind }) => kind !== "star")) return call.args.map((arg) => resolve(frame, arg, aliases));
  return call.args.flatMap((arg) => {
    if (arg.kind !== "star") return resolve(frame, arg, aliases);
    if (call.name.toLowerCase() === "count" && !call.distinct) return literal(1n);
    noteStar(frame, arg);
    return starColumns(frame, arg.qualifier ?? []);
  });
}

export function resolve(frame: Frame, unresolved: BoundExpr, aliases: Aliases = {}): Expr {
  const one = (operand: BoundExpr): Expr => resolve(frame, operand, aliases);
  switch (unresolved.kind) {
    case "literal":
      return unresolved;
    case "name":
      return resolveName(frame, unresolved, aliases);
    case "star":
      noteStar(frame, unresolved);
      return unknownOver(
        "*",
        frame.columns.filter(({ qualifier }) => endsWithName(qualifier, unresolved.qualifier ?? [])),
      );
    case "unknown-columns":
      return unknownOver("*", frame.columns);
    case "call":
      return typedCall(
        unresolved.name,
        resolveArguments(frame, unresolved, aliases),
        frame.session.dialect,
        unresolved.distinct,
      );
    case "cast":
      return { kind: "cast", child: one(unresolved.child), type: unresolved.type, implicit: false };
    case "field":
      return fieldOf(one(unresolved.child), unresolved.name);
    case "alias":
      return one(unresolved.child);
    case "windowed": {
      const call = one(unresolved.call);
      return {
        kind: "windowed",
        call,
        partitionBy: unresolved.partitionBy.map(one),
        orderBy: unresolved.orderBy.map(one),
        frame: unresolved.frame,
        type: call.type,
        origin: unresolved.origin,
      };
    }
    case "lambda": {
      const parameters = unresolved.parameters.map((name) => [name.toLowerCase(), unknownOver(name, [])] as const);
      const body = resolve(frame, unresolved.body, {
        ...aliases,
        first: new Map([...(aliases.first ?? []), ...parameters]),
      });
      return { kind: "call", name: "lambda", args: [body], type: body.type };
    }
    case "subquery":
      return resolveSubquery(unresolved, unresolved.values.map(one));
    case "opaque": {
      const anyColumn = unresolved.cause === "unknown" ? frame.columns.map(({ attribute }) => attribute) : [];
      return { ...unresolved, args: unresolved.args?.map(one) ?? anyColumn, type: unresolved.type ?? UNKNOWN };
    }
  }
}
