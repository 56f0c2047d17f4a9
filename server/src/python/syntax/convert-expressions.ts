import type { Argument, Clause, Comprehension, Constant, Expression, Parameter, Sequence } from "./nodes";
import { after, type Converter, expressionOf, expressionsOf, groupsOf, isGroup, nameOf, type Piece } from "./pieces";

const MAX_DIGITS = 400;

const constant =
  (value: Constant["value"]): Converter =>
  (_, start, end) => ({ kind: "constant", start, end, value });

const number: Converter = (_, start, end, text) => {
  const digits = text.slice(start, Math.min(end, start + MAX_DIGITS + 1)).replaceAll("_", "");
  const whole = /^(0x[\da-f]+|0o[0-7]+|0b[01]+|\d+)$/i.test(digits);
  if (digits.length > MAX_DIGITS || Number.isNaN(Number(digits))) return { kind: "other", start, end, parts: [] };
  return { kind: "constant", start, end, value: whole ? BigInt(digits) : Number(digits) };
};

const sequence =
  (kind: Sequence["kind"]): Converter =>
  (pieces, start, end) => ({ kind, start, end, items: expressionsOf(pieces) });

const starred: Converter = (pieces, start, end) => ({
  kind: "starred",
  start,
  end,
  stars: pieces[0] === "**" ? "**" : "*",
  value: expressionOf(pieces[1]),
});

/** The grammar reads `*a.b()` as `(*a).b()`. The star belongs around the whole. */
function hoistingStar(convert: Converter): Converter {
  return (pieces, start, end, text) => {
    const [first] = pieces;
    if (typeof first !== "object" || first.kind !== "starred") return convert(pieces, start, end, text);
    const value = expressionOf(convert([first.value, ...pieces.slice(1)], first.value.start, end, text));
    return { ...first, end, value };
  };
}

const binary: Converter = (pieces, start, end) => ({
  kind: "binary",
  start,
  end,
  operator: String(pieces[1]),
  left: expressionOf(pieces[0]),
  right: expressionOf(pieces.at(-1)),
});

const unary: Converter = (pieces, start, end) => ({
  kind: "unary",
  start,
  end,
  operator: String(pieces[0]),
  operand: expressionOf(pieces[1]),
});

const comparison: Converter = (pieces, start, end) => {
  const operands = expressionsOf(pieces);
  const operators = pieces.filter((piece) => typeof piece === "string");
  const links = operators.map((operator, index): Expression => {
    const [left, right] = [expressionOf(operands[index]), expressionOf(operands[index + 1])];
    return { kind: "binary", start: left.start, end: right.end, operator, left, right };
  });
  if (links.length === 0) return { kind: "other", start, end, parts: operands };
  return links.reduce((left, right) => ({ kind: "binary", start, end: right.end, operator: "and", left, right }));
};

const comprehension =
  (makes: Comprehension["makes"]): Converter =>
  (pieces, start, end) => ({
    kind: "comprehension",
    start,
    end,
    makes,
    element: expressionOf(pieces[1]),
    clauses: pieces.filter((piece): piece is Clause => typeof piece === "object" && piece.kind === "clause"),
  });

export function argumentsOf(list: Piece | undefined): Argument[] {
  if (!isGroup(list, "argument_list")) return list ? [expressionOf(list)] : [];
  const args: Argument[] = [];
  for (const piece of list.pieces) {
    if (typeof piece !== "string") args.push(piece.kind === "keyword" ? piece : expressionOf(piece));
  }
  return args;
}

function parameterOf(piece: Exclude<Piece, string>): Parameter | never[] {
  const { start, end } = piece;
  const pieces = piece.kind === "group" ? piece.pieces : [piece];
  if (pieces[0] === "/") return [];
  if (pieces[0] === "*") return { kind: "parameter", start, end, name: "", stars: "*" };
  const head = expressionOf(pieces[0]);
  return {
    kind: "parameter",
    start,
    end,
    name: nameOf(head.kind === "starred" ? head.value : head).id,
    stars: head.kind === "starred" ? head.stars : undefined,
    annotation: after(pieces, ":"),
    fallback: after(pieces, "="),
  };
}

export const parametersOf = (pieces: readonly Piece[], type: string): Parameter[] =>
  (groupsOf(pieces, type)[0]?.pieces ?? []).flatMap((piece) => (typeof piece === "string" ? [] : parameterOf(piece)));

const string: Converter = (pieces, start, end, text) => {
  const [, prefix = "", quote = '"'] = /^(\w*)('''|"""|.)/.exec(text.slice(start, start + 6)) ?? [];
  const holes = pieces.filter((piece) => typeof piece === "object" && piece.kind === "interpolation");
  return {
    kind: "string",
    start,
    end,
    literals: [{ kind: "literal", start, end, prefix: prefix.toLowerCase(), quote, holes }],
  };
};

function indexOf(pieces: readonly Piece[], end: number): Expression {
  const items = expressionsOf(pieces);
  const [first] = items;
  return first && !pieces.includes(",") ? first : { kind: "tuple", start: first?.start ?? end, end: end - 1, items };
}

const slice: Converter = (pieces, start, end) => {
  const bounds: (Expression | undefined)[] = [undefined];
  for (const piece of pieces) {
    if (piece === ":") bounds.push(undefined);
    else bounds[bounds.length - 1] = expressionOf(piece);
  }
  return { kind: "slice", start, end, lower: bounds[0], upper: bounds[1], step: bounds[2] };
};

const attribute: Converter = (pieces, start, end) => ({
  kind: "attribute",
  start,
  end,
  object: expressionOf(pieces[0]),
  name: nameOf(pieces.at(-1)),
});

const parenthesized: Converter = (pieces, start, end) => ({
  kind: "parenthesized",
  start,
  end,
  value: expressionOf(pieces[1]),
});

/** The converter of each kind of node, by the grammar's name for it. */
export const EXPRESSION_CONVERTERS: Readonly<Record<string, Converter>> = {
  identifier: (_, start, end, text) => ({ kind: "name", start, end, id: text.slice(start, end) }),
  none: constant(null),
  true: constant(true),
  false: constant(false),
  integer: number,
  float: number,
  string,
  concatenated_string: (pieces, start, end) => ({
    kind: "string",
    start,
    end,
    literals: expressionsOf(pieces).flatMap((part) => (part.kind === "string" ? part.literals : [])),
  }),
  interpolation: (pieces, start, end) => ({
    kind: "interpolation",
    start,
    end,
    value: expressionOf(pieces[1]),
    plain: pieces.length === 3,
  }),
  attribute: hoistingStar(attribute),
  member_type: attribute,
  subscript: hoistingStar((pieces, start, end) => ({
    kind: "subscript",
    start,
    end,
    object: expressionOf(pieces[0]),
    index: indexOf(pieces.slice(1), end),
  })),
  generic_type: (pieces, start, end) => ({
    kind: "subscript",
    start,
    end,
    object: expressionOf(pieces[0]),
    index: indexOf(groupsOf(pieces, "type_parameter")[0]?.pieces ?? [], end),
  }),
  slice,
  call: hoistingStar((pieces, start, end) => ({
    kind: "call",
    start,
    end,
    callee: expressionOf(pieces[0]),
    args: argumentsOf(pieces.at(-1)),
    open: (pieces.at(-1) as { start?: number }).start ?? end,
  })),
  keyword_argument: (pieces, start, end) => ({
    kind: "keyword",
    start,
    end,
    name: nameOf(pieces[0]),
    value: expressionOf(pieces.at(-1)),
  }),
  list_splat: starred,
  dictionary_splat: starred,
  list_splat_pattern: starred,
  dictionary_splat_pattern: starred,
  binary_operator: hoistingStar(binary),
  boolean_operator: binary,
  union_type: binary,
  comparison_operator: comparison,
  unary_operator: unary,
  not_operator: unary,
  conditional_expression: (pieces, start, end) => ({
    kind: "conditional",
    start,
    end,
    body: expressionOf(pieces[0]),
    test: expressionOf(pieces[2]),
    otherwise: expressionOf(pieces[4]),
  }),
  parenthesized_expression: parenthesized,
  await: parenthesized,
  type: (pieces) => expressionOf(pieces[0]),
  as_pattern_target: (pieces) => expressionOf(pieces[0]),
  list: sequence("list"),
  list_pattern: sequence("list"),
  set: sequence("set"),
  tuple: sequence("tuple"),
  tuple_pattern: sequence("tuple"),
  pattern_list: sequence("tuple"),
  expression_list: sequence("tuple"),
  dictionary: (pieces, start, end) => ({ kind: "dict", start, end, entries: expressionsOf(pieces) }),
  pair: (pieces, start, end) => ({
    kind: "pair",
    start,
    end,
    key: expressionOf(pieces[0]),
    value: expressionOf(pieces[2]),
  }),
  list_comprehension: comprehension("list"),
  set_comprehension: comprehension("set"),
  dictionary_comprehension: comprehension("dict"),
  generator_expression: comprehension("generator"),
  for_in_clause: (pieces, start, end) => ({
    kind: "clause",
    start,
    end,
    target: after(pieces, "for"),
    source: expressionOf(after(pieces, "in")),
  }),
  if_clause: (pieces, start, end) => ({ kind: "clause", start, end, source: expressionOf(pieces[1]) }),
  lambda: (pieces, start, end) => ({
    kind: "lambda",
    start,
    end,
    parameters: parametersOf(pieces, "lambda_parameters"),
    body: expressionOf(pieces.at(-1)),
  }),
  named_expression: (pieces, start, end) => ({
    kind: "walrus",
    start,
    end,
    target: nameOf(pieces[0]),
    value: expressionOf(pieces[2]),
  }),
  yield: (pieces, start, end) => ({
    kind: "yield",
    start,
    end,
    value: expressionsOf(pieces)[0],
    from: pieces.includes("from"),
  }),
};
