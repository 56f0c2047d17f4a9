import { concatMap } from "@joinlens/engine/base";
import { argumentsOf, parametersOf } from "./convert-expressions";
import type { Arm, Block, Expression, Imported, Jump, Name, Statement, WithItem } from "./nodes";
import {
  after,
  type Converter,
  expressionOf,
  expressionsOf,
  type Group,
  groupsOf,
  isGroup,
  isStatement,
  nameOf,
  namesOf,
  type Piece,
} from "./pieces";

/** The statements among the pieces, with whatever can be saved from a part that the parser gave up on. */
export function statementsOf(pieces: readonly Piece[]): Statement[] {
  return concatMap(pieces, (piece): Statement | Statement[] => {
    if (typeof piece === "string") return [];
    if (isStatement(piece)) return piece;
    if (isGroup(piece, "ERROR") || isGroup(piece, "block")) return statementsOf(piece.pieces);
    return { kind: "other-statement", start: piece.start, end: piece.end, parts: expressionsOf([piece]) };
  });
}

const bodyOf = (pieces: readonly Piece[] = []): Block => statementsOf(groupsOf(pieces, "block")[0]?.pieces ?? []);
const clauseBody = (pieces: readonly Piece[], type: string): Block => bodyOf(groupsOf(pieces, type)[0]?.pieces);

const jump =
  (how: Jump["how"]): Converter =>
  (pieces, start, end) => ({ kind: "jump", start, end, how, value: expressionsOf(pieces)[0] });

const other: Converter = (pieces, start, end) => ({
  kind: "other-statement",
  start,
  end,
  parts: expressionsOf(pieces),
});

const assignment: Converter = (pieces, start, end) => {
  const [target, last] = [expressionOf(pieces[0]), pieces.at(-1)];
  if (typeof last === "object" && last.kind === "assign") return { ...last, start, targets: [target, ...last.targets] };
  return { kind: "assign", start, end, targets: [target], annotation: after(pieces, ":"), value: after(pieces, "=") };
};

const expressionStatement: Converter = (pieces, start, end) => {
  const [first] = pieces;
  if (typeof first === "object" && isStatement(first)) return first;
  const value: Expression =
    pieces.length === 1 ? expressionOf(first) : { kind: "tuple", start, end, items: expressionsOf(pieces) };
  return { kind: "expression", start, end, value };
};

const ifStatement: Converter = (pieces, start, end) => {
  const branch = (own: readonly Piece[], from: number, otherwise: Block, chained: boolean): Statement => ({
    kind: "if",
    start: from,
    end,
    test: expressionOf(own[1]),
    body: bodyOf(own),
    otherwise,
    chained,
  });
  const otherwise = groupsOf(pieces, "elif_clause").reduceRight(
    (rest: Block, clause) => [branch(clause.pieces, clause.start, rest, true)],
    clauseBody(pieces, "else_clause"),
  );
  return branch(pieces, start, otherwise, false);
};

function leavesOf(piece: Piece): Piece[] {
  return typeof piece === "object" && piece.kind === "group" ? piece.pieces.flatMap(leavesOf) : [piece];
}

function handlerOf({ pieces, start, end }: Group): Arm {
  const header = pieces.filter((piece) => !isGroup(piece, "block")).flatMap(leavesOf);
  const alias = after(header, "as");
  return { kind: "arm", start, end, binds: alias?.kind === "name" ? [alias] : [], body: bodyOf(pieces) };
}

function caseOf({ pieces, start, end }: Group): Arm {
  const leaves = groupsOf(pieces, "case_pattern").flatMap(leavesOf);
  const values = expressionsOf(leaves);
  const guarded = pieces.some((piece) => typeof piece === "object" && piece.kind === "clause");
  const plain =
    !guarded &&
    !pieces.includes(",") &&
    leaves.every((leaf) => leaf === "|" || leaf === "_" || typeof leaf === "object") &&
    values.every(({ kind }) => kind === "constant" || kind === "string");
  const binds: Name[] = leaves.includes(".") || leaves.includes("(") ? [] : namesOf(leaves);
  return { kind: "arm", start, end, binds, values: plain ? values : undefined, body: bodyOf(pieces) };
}

function withItemOf({ pieces, start, end }: Group): WithItem {
  const parts = isGroup(pieces[0], "as_pattern") ? pieces[0].pieces : pieces;
  return { kind: "with-item", start, end, value: expressionOf(parts[0]), target: after(parts, "as") };
}

const pathOf = (piece: Piece | undefined): string =>
  leavesOf(piece ?? "")
    .map((leaf) => (typeof leaf === "string" ? leaf : nameOf(leaf).id))
    .join("");

function importedOf(piece: Piece): Imported | never[] {
  if (typeof piece === "string") return [];
  const parts = isGroup(piece, "aliased_import") ? piece.pieces : [piece];
  const { start, end } = piece;
  return { kind: "imported", start, end, path: pathOf(parts[0]), alias: parts[2] ? nameOf(parts[2]).id : undefined };
}

const importStatement: Converter = (pieces, start, end) => ({
  kind: "import",
  start,
  end,
  from: pieces[0] === "from" ? pathOf(pieces[1]) : undefined,
  names: pieces.slice(pieces.indexOf("import")).flatMap(importedOf),
});

const decorated: Converter = (pieces, start, end, text) => {
  const definition = pieces.at(-1);
  if (typeof definition !== "object" || (definition.kind !== "function" && definition.kind !== "class"))
    return other(pieces, start, end, text);
  const decorators = groupsOf(pieces, "decorator").map((decorator) => expressionOf(decorator.pieces[1]));
  return { ...definition, start, decorators };
};

/** The converter of each kind of node, by the grammar's name for it. */
export const STATEMENT_CONVERTERS: Readonly<Record<string, Converter>> = {
  expression_statement: expressionStatement,
  assignment,
  augmented_assignment: (pieces, start, end) => ({
    kind: "augmented",
    start,
    end,
    operator: String(pieces[1]).slice(0, -1),
    target: expressionOf(pieces[0]),
    value: expressionOf(pieces[2]),
  }),
  return_statement: (pieces, start, end) => ({ kind: "return", start, end, value: expressionsOf(pieces)[0] }),
  break_statement: jump("break"),
  continue_statement: jump("continue"),
  raise_statement: jump("raise"),
  pass_statement: other,
  assert_statement: other,
  delete_statement: other,
  print_statement: other,
  if_statement: ifStatement,
  for_statement: (pieces, start, end) => ({
    kind: "for",
    start,
    end,
    target: expressionOf(after(pieces, "for")),
    source: expressionOf(after(pieces, "in")),
    body: bodyOf(pieces),
    otherwise: clauseBody(pieces, "else_clause"),
  }),
  while_statement: (pieces, start, end) => ({
    kind: "while",
    start,
    end,
    test: expressionOf(pieces[1]),
    body: bodyOf(pieces),
    otherwise: clauseBody(pieces, "else_clause"),
  }),
  try_statement: (pieces, start, end) => ({
    kind: "try",
    start,
    end,
    body: bodyOf(pieces),
    handlers: groupsOf(pieces, "except_clause").map(handlerOf),
    otherwise: clauseBody(pieces, "else_clause"),
    cleanup: clauseBody(pieces, "finally_clause"),
  }),
  match_statement: (pieces, start, end) => ({
    kind: "match",
    start,
    end,
    subject: expressionOf(pieces[1]),
    cases: groupsOf(groupsOf(pieces, "block")[0]?.pieces ?? [], "case_clause").map(caseOf),
  }),
  with_statement: (pieces, start, end) => ({
    kind: "with",
    start,
    end,
    items: groupsOf(groupsOf(pieces, "with_clause")[0]?.pieces ?? [], "with_item").map(withItemOf),
    body: bodyOf(pieces),
  }),
  function_definition: (pieces, start, end) => ({
    kind: "function",
    start,
    end,
    name: nameOf(after(pieces, "def")),
    decorators: [],
    parameters: parametersOf(pieces, "parameters"),
    returns: after(pieces, "->"),
    body: bodyOf(pieces),
  }),
  class_definition: (pieces, start, end) => ({
    kind: "class",
    start,
    end,
    name: nameOf(pieces[1]),
    decorators: [],
    bases: argumentsOf(groupsOf(pieces, "argument_list")[0]),
    body: bodyOf(pieces),
  }),
  decorated_definition: decorated,
  import_statement: importStatement,
  import_from_statement: importStatement,
  future_import_statement: importStatement,
  global_statement: (pieces, start, end) => ({ kind: "global", start, end, names: namesOf(pieces) }),
  nonlocal_statement: (pieces, start, end) => ({ kind: "nonlocal", start, end, names: namesOf(pieces) }),
};
